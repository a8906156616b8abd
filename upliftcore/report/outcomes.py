"""Every outcome in words and tables: what each offer did to it, and what the recommended list does."""

import math
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from upliftcore.data.campaign import Campaign
from upliftcore.decision.recommendation import Decision
from upliftcore.metrics.estimate import Estimate
from upliftcore.reading.wording import joined, quoted
from upliftcore.report.sheet import Sheet, SheetColumn, amount, stacked, text
from upliftcore.report.units import PERCENT, Unit, Units, money
from upliftcore.report.words import sentences
from upliftcore.report.words.sentences import capital, offer_name

_MOST_IN_A_SENTENCE = 3
_VERDICT = "By the 95% range. Whether more is good or bad is taken from the column's name, or from its price."


@dataclass(frozen=True)
class _Effect:
    """A row of a table of effects, in its outcome's own units."""

    row: dict[str, Any]
    units: Units

    def __getitem__(self, name: str) -> Estimate:
        found = Estimate(*(self.number(name + end) for end in ("", "_se", "_lower", "_upper")))
        return replace(found, se=max(found.se, found.cautious_se / 2))  # with next to no events, for sensible digits

    def number(self, name: str) -> float:
        return math.nan if self.row[name] is None else float(self.row[name])

    @property
    def levels(self) -> tuple[float, float]:
        """Without the offer and with it, rounded so that they differ by the change as it is shown."""
        unit = self.units.uplift
        places = unit.places_for(self["change"])
        without, change = (round(self.number(name) * unit.factor, places) for name in ("without", "change"))
        return without / unit.factor, (without + change) / unit.factor

    @property
    def moving(self) -> str:
        unit = PERCENT if self.units.kind == "yes/no" else self.units.total
        without, with_offer = (unit.bare(one, unit.places_for(self["change"])) + unit.suffix for one in self.levels)
        return f"{quoted(self.units.outcome)} from {without} to {with_offer}"

    @property
    def count(self) -> float:
        """The total, as it is shown."""
        return round(self["total"].value, _in_all(self.units).places_for(self["total"]))

    def measured(self, title: str, name: str, help: str) -> SheetColumn:
        """A cell with its range."""
        found, unit = self[name], self.units.uplift if name == "change" else _in_all(self.units)
        value, lower, upper = (_cell(one) for one in (found.value, found.lower, found.upper))
        return amount(title, value, unit, found.se, help, (lower, upper))

    def level(self, title: str, value: float) -> SheetColumn:
        """A cell with the digits of the change."""
        return amount(title, _cell(value), self.units.uplift, self["change"].se, missing="–")


def _in_all(units: Units) -> Unit:
    return units.total if units.kind == "money" else Unit(most_places=0)


def _cell(value: float) -> pl.Series:
    return pl.Series([value], dtype=pl.Float64).fill_nan(None)


def _effects(table: pl.DataFrame, campaign: Campaign, currency: str | None) -> list[_Effect]:
    main = Units.of(campaign.trial, currency)
    return [
        _Effect(row, main if own else replace(main, outcome=row["outcome"], kind=row["kind"]))
        for row in table.iter_rows(named=True)
        for own in [row["outcome"] == campaign.outcome]
    ]


def _names(effects: list[_Effect]) -> list[SheetColumn]:
    per = [one.units.per.removeprefix("per ") for one in effects]
    return [text("Outcome", [one.units.outcome for one in effects], tight=True), text("Per", per, tight=True)]


def more(total: Estimate, units: Units) -> str:
    """Such as "120 more (95% range 80 to 160)"."""
    if not total.clear:
        return f"a change of {_in_all(units).both(total)}"
    word, size = ("more", total) if total.value > 0 else ("less" if units.kind == "money" else "fewer", total.times(-1))
    return f"{_in_all(units).show(size)} {word} (95% range {_in_all(units).range(size)})"


def offers_headline(table: pl.DataFrame, campaign: Campaign, units: Units) -> str:
    """What the offers did to the outcome, best first. `table` is from `offer_effects`."""
    main = _effects(table.filter(outcome=pl.lit(campaign.outcome)).drop_nulls("change"), campaign, units.currency)
    changes = {one.row["offer"]: one["change"] for one in main}
    if len(changes) < 2 or campaign.unbalanced:
        return sentences.effect(campaign, units)
    offers = sorted(changes, key=lambda offer: -campaign.sign * changes[offer].value)
    shown = offers if len(offers) <= _MOST_IN_A_SENTENCE else [offers[0], offers[-1]]
    ways = {one.value > 0 if one.clear else None for one in changes.values()}
    verb, sign = ("raised", 1) if ways == {True} else ("lowered", -1) if ways == {False} else ("changed", 1)
    parts = [
        f"{units.uplift.show(change)}{units.each * first} ({'95% range ' * first}{units.uplift.range(change)}) "
        f"for {quoted(offer)}"
        for offer in shown
        for change, first in [(changes[offer].times(sign), offer == shown[0])]
    ]
    unclear = [quoted(offer) for offer in offers if not changes[offer].clear]
    who = "each" if len(unclear) == len(offers) else joined(unclear) if shown is offers else f"{len(unclear)} of them"
    chance = f" For {who}, that could be chance." * bool(unclear)
    between = "" if shown is offers else "between "
    return f"The {len(offers)} offers {verb} {quoted(units.outcome)} by {between}{joined(parts)}.{chance}"


def offer_harms(table: pl.DataFrame, campaign: Campaign, units: Units) -> list[str]:
    """A warning for each other outcome that some offer clearly made worse."""
    harmed = table.filter(pl.col("outcome") != pl.lit(campaign.outcome), pl.col("verdict") == "harm")
    found = []
    for rows in harmed.sort(pl.col("change").abs(), descending=True).partition_by("outcome"):
        worst, *others = _effects(rows, campaign, units.currency)
        change, offer = worst["change"], offer_name(worst.row["offer"], campaign.trial.offers)
        found.append(
            f"{capital(offer)} {'raised' if change.value > 0 else 'lowered'} {worst.moving}, a change of "
            f"{worst.units.uplift.show(change)}{worst.units.each} (95% range {worst.units.uplift.range(change)})."
            + f" {joined([quoted(one.row['offer']) for one in others])} did harm there too."
            * bool(others)
        )
    return found


def offers_sheet(table: pl.DataFrame, campaign: Campaign, units: Units) -> Sheet | None:
    """Every offer against every outcome. None for one of each, which the headline covers."""
    if table.height < 2 or campaign.unbalanced:
        return None
    offers = {rows["offer"][0]: _effects(rows, campaign, units.currency) for rows in table.partition_by("offer")}
    studied, help = offers[campaign.offer], "Against the control group, with its 95% range."
    columns = [*_names(studied), stacked([one.level("With no offer", one.number("without")) for one in studied])]
    for offer, effects in offers.items():
        title = f"Change with {offer_name(offer, campaign.trial.offers)}"
        columns.append(stacked([one.measured(title, "change", help) for one in effects]))
    return Sheet(columns)


def notes(table: pl.DataFrame, campaign: Campaign) -> list[str]:
    """How blanks were read, and why a figure is missing."""
    problems = table.drop_nulls("problem").select("offer", "problem").unique(maintain_order=True).iter_rows()
    unsettled = [f"Some figures for {quoted(offer)} wait until you study it. {problem}" for offer, problem in problems]
    return [] if campaign.unbalanced else [*(one.note for one in campaign.others.values() if one.note), *unsettled]


def _of_list(decision: Decision) -> list[_Effect]:
    campaign = decision.comparison.campaign
    return [] if campaign.unbalanced else _effects(decision.side_effects, campaign, decision.economics.currency)


def _places(decision: Decision) -> int:
    """Of the profit, but whole amounts at least, so that a count times its price comes out as shown."""
    return max(money(None).places_for(decision.profit.times(decision.base)), 0)


def _charge(effect: _Effect, decision: Decision) -> float:
    return round(effect.count * effect.number("price"), _places(decision))


def side_effects_sheet(decision: Decision) -> Sheet | None:
    """What the list does to each other outcome. None if there are none."""
    if not (effects := _of_list(decision)):
        return None
    columns, unit = _names(effects)[: 2 if decision.share else 1], money(decision.economics.currency)
    if decision.share:
        columns += [
            stacked([one.level("With no offer", one.levels[0]) for one in effects]),
            stacked([one.level("With the offer", one.levels[1]) for one in effects]),
            stacked([one.measured("Change", "change", "Among those on the list.") for one in effects]),
            text("Verdict", [one.row["verdict"].replace("harm", "⚠ harm") for one in effects], _VERDICT, tight=True),
            stacked([one.measured("In all", "total", "From the whole list.") for one in effects]),
        ]
    if decision.share and decision.economics.prices:
        costs, places = pl.Series([_charge(one, decision) for one in effects]).fill_nan(None), _places(decision)
        help = "The total times its price. It is already taken off the profit."
        columns.append(amount("Cost", costs, unit, 10.0 ** (1 - places), help, missing="–"))
    if decision.share < 1:
        columns.append(stacked([one.measured("If sent to everyone", "everyone", "In all.") for one in effects]))
    return Sheet(columns)


def side_effects(decision: Decision) -> str | None:
    """What the list does to each other outcome."""
    known = [one for one in _of_list(decision) if one["change"].known]
    clear = joined([one.moving for one in known if one["change"].clear])
    unclear = joined([quoted(one.units.outcome) for one in known if not one["change"].clear])
    said = f"Among those on the list, the offer moves {clear}. " * bool(clear)
    return (said + f"The list has no clear effect on {unclear}." * bool(unclear)).strip() or None


def net_profit(decision: Decision) -> str | None:
    """How the priced outcomes come off the list's profit."""
    unit, profit = money(decision.economics.currency), decision.profit.times(decision.base)
    priced = [one for one in _of_list(decision) if one.row["price"] and one["change"].known]
    if not priced or not profit.known:
        return None
    costs, places = [_charge(one, decision) for one in priced], _places(decision)
    each = [
        f"The list moves {one.moving}. That is {more(one['total'], one.units)}, which {_costing(one, cost, decision)}."
        if one["change"].clear
        else f"The list has no clear effect on {quoted(one.units.outcome)}: {more(one['total'], one.units)}. "
        f"That is counted as measured, and {_costing(one, cost, decision)}."
        for one, cost in zip(priced, costs, strict=True)
    ]
    net = round(profit.value, unit.places_for(profit))
    before, after = (unit.bare(one, places) for one in (net + sum(costs), net))
    return f"{' '.join(each)} Its profit is {before} before that, and {after} after."


def _costing(effect: _Effect, cost: float, decision: Decision) -> str:
    unit = money(decision.economics.currency)
    price, total = unit.exact(effect.number("price")), unit.bare(abs(cost), _places(decision))
    return f"at {price} each {'saves' if cost < 0 else 'costs'} {total}"


def harms(decision: Decision, whose: str = "The list") -> list[str]:
    """A warning for each outcome that the list clearly makes worse, and that the profit does not allow for."""
    return [
        f"{whose} {'raises' if one['change'].value > 0 else 'lowers'} {one.moving} among those who get the offer. "
        f"That is {more(one['total'], one.units)}, and the profit does not count it.{_limit(one, decision)}"
        for one in _of_list(decision)
        if one.row["verdict"] == "harm" and not one.row["price"]
    ]


def _limit(harm: _Effect, decision: Decision) -> str:
    unit, profit = money(decision.economics.currency), decision.profit.times(decision.base)
    if not (harm.count > 0 and profit.value > 0):
        return ""
    each = round(profit.value, unit.places_for(profit)) / harm.count
    return f" At a price of about {unit.exact(float(f'{each:.2g}'))} each, no profit would be left."
