"""The amounts that offers' labels state, such as "10% off", and the order that they give the offers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from upliftcore.data.guessing import vocabulary, words
from upliftcore.reading.cells import numbers

_SPELLED = {
    "%": vocabulary("pct pc perc percent percentage prozent"),
    "$": vocabulary("usd dollar dollars"),
    "€": vocabulary("eur euro euros"),
    "£": vocabulary("gbp pound pounds"),
}
_SIGNS = {word: sign for sign, spellings in _SPELLED.items() for word in spellings}
_SAVING = vocabulary("off save discount rabatt remise cashback")
_WORTH = _SAVING | vocabulary("amount value depth")  # in a column's name: "coupon" 1, 2 and 3 may be only numbered
_DISCOUNTS = vocabulary("offer discount coupon voucher incentive promo rabatt gutschein")
_NO_COST = vocabulary("price fee apr interest second 2nd bogo")
_A_GROUP = vocabulary("test treatment treated target group cell control holdout sample")  # "Test 90%" is its size
_UNIT = numbers.UNIT.replace(r"[A-Z]{0,2}\p{Sc}", r"(?:\b[A-Z]{1,2})?[$¢-¥฿₠-₿]")  # `re` has no class of currency signs
_FIGURE = re.compile(rf"(?P<before>(?:{_UNIT}) ?)?(?P<number>\d+(?:[.,]\d+)*)(?P<after> ?(?:{_UNIT})(?!\d))?")
_BAND = re.compile(r"under .+|\D{0,3}(\d+(?:\.\d+)?)\D{0,4} (?:to .+|or more)")
_CAP = re.compile(r"(?i)\b(?:under|max|maximum|up to|capped|first)\b")
_CONDITION = re.compile(r"(?i)(?:\b(?:over|above|under|spend|min|minimum|of|from|ab|dès|max|up to)\b\W*|>=? ?)$")


@dataclass(frozen=True)
class OfferAmount:
    """What an offer is said to take off the price."""

    value: float
    """A percentage is a share: 10% is 0.1."""
    unit: str | None
    """The percent sign or a currency. None if only a number is stated, as in "SAVE15"."""
    conditional: bool = False
    """Whether it comes with a minimum spend or a cap, as in "£10 off £50"."""
    minimum: tuple[float, str] | None = None
    """The spend that it takes and its currency, if that is the only condition."""


def stated_amounts(labels: Sequence[str], column: str = "") -> dict[str, OfferAmount]:
    """The amount of each label that states one. Bare numbers take their unit from the name of their `column`."""
    name = words(column)
    if name & _NO_COST:
        return {}
    found = {label: amount for label in labels if (amount := stated_amount(label))}
    bare = {label: value for label in labels if re.fullmatch(r"[\d.,]+", label) and (value := _number(label))}
    if (unit := column_unit(column)) or name & _WORTH:
        found |= numbers_as_amounts(bare, unit, max(bare.values(), default=0) >= 1)
    return found


def numbers_as_amounts(values: Mapping[str, float], unit: str | None, in_hundredths: bool) -> dict[str, OfferAmount]:
    """A column of percentages holds either 10 or 0.1 for a tenth."""
    scale = 100 if unit == "%" and in_hundredths else 1
    return {label: OfferAmount(round(value / scale, 12), unit) for label, value in values.items()}


def names_a_discount(column: str) -> bool:
    """Whether a column is named like `discount_pct` or `coupon_value`, and nothing more."""
    name = words(column) - {*_SIGNS, "amount", "value", "depth", "size", "off"}
    return bool(name) and name <= _DISCOUNTS


def column_unit(column: str) -> str | None:
    """The unit in a name such as `discount_pct` or `Voucher (€)`."""
    found = re.search(rf"(?<![A-Za-z])(?:{_UNIT})(?![A-Za-z])", column)
    return _sign(found[0]) if found else next((_SIGNS[word] for word in sorted(words(column)) if word in _SIGNS), None)


def stated_amount(label: str) -> OfferAmount | None:
    """The one amount that a label offers. "Mailer2", "10% off + $5" and "Free delivery over $50" have none."""
    text = re.sub(r"[^\W\d_]+", lambda word: _SIGNS.get(word[0].lower(), word[0]), label.replace("_", " "))
    said = words(re.sub(r"(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\dn])", " ", label))
    is_range = re.search(r"\d(?:-|–| to )\d+ ?%", text)
    if is_range or said & _NO_COST or (said & _A_GROUP and "%" in text and not said & _SAVING):
        return None
    figures = list(_FIGURE.finditer(text))
    figures = [one for one in figures if one["before"] or one["after"]] or figures * bool(said & _SAVING)
    offered = [one for one in figures if not _is_condition(one, text, first=one is figures[0])]
    if len(offered) != 1 or not (value := _number(offered[0]["number"])):
        return None
    unit, conditions = _unit_of(offered[0]), [one for one in figures if one is not offered[0]]
    minimum = _money(conditions[0]) if len(conditions) == 1 and not _CAP.search(text) else None
    return OfferAmount(value / 100 if unit == "%" else value, unit, bool(conditions), minimum)


def _unit_of(figure: re.Match[str]) -> str | None:
    return _sign(figure["after"] or figure["before"] or "")


def _money(figure: re.Match[str]) -> tuple[float, str] | None:
    value, unit = _number(figure["number"]), _unit_of(figure)
    return (value, unit) if value and unit and unit != "%" else None


def _is_condition(figure: re.Match[str], text: str, *, first: bool) -> bool:
    before, after = text[: figure.start()], text[figure.end() :]
    off_a_basket = not first and re.search(r"(?i)\b(?:off|on)( an?)? $", before)
    return bool(_CONDITION.search(before) or off_a_basket or re.match(r"(?i)\+(?! ?\W?\d)| or more", after))


def _number(text: str) -> float | None:
    """A mark before three digits is for thousands, whichever it is."""
    read = [number for reading in numbers.readings(pl.Series([text])) for number in reading.drop_nulls()]
    return max(read, default=None)


def _sign(unit: str) -> str | None:
    sign: str | None = numbers.units(pl.Series([unit])).item()
    return sign


def in_natural_order(offers: Sequence[str], amounts: Mapping[str, OfferAmount]) -> list[str]:
    """By amount within each unit, then the others as they came, but with "Mailer2" before "Mailer10"."""
    if all(bands := [_BAND.fullmatch(offer) for offer in offers]):
        starts = [float(band[1] or 0) for band in bands if band]
        return [offer for _, offer in sorted(zip(starts, offers, strict=True))]
    stems = [re.sub(r"\d+", "", offer) for offer in offers]

    def place(offer: str) -> tuple[int, str, list[float]]:
        if amount := amounts.get(offer):
            return int(amount.unit is None), amount.unit or "", [amount.value]
        return 2, "", [stems.index(stems[offers.index(offer)]), *map(float, re.findall(r"\d+", offer))]

    return sorted(offers, key=place)
