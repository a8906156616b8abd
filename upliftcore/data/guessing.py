"""Guesses at what each column is, from its name and a look at its values."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.simulation import TRUTH
from upliftcore.reading import Table, yes_no
from upliftcore.reading.series import each_column


def vocabulary(text: str) -> frozenset[str]:
    """A set of words, written with spaces between."""
    return frozenset(text.split())


FILLER = vocabulary("is has was got received flag name type id ind e")
MONEY = vocabulary("spend spent revenue sales amount profit")
OFFERS = vocabulary(
    "promotion promo offer coupon voucher discount incentive gutschein rabatt campaign marketing mkt email mail sms "
    "push message newsletter mailer mailing catalog catalogue flyer letter postcard reminder ad action send sent "
    "mailed emailed exposed contacted targeted"
)
PREDATES = vocabulary("past prior prev previous history historical pre before")
EARLIER = PREDATES | vocabulary("last lifetime avg average since")
_LATER = vocabulary("next after post following subsequent during")
_REACTIONS = vocabulary("opened clicked redeemed delivered bounced used viewed")
_HARMS = vocabulary("refund refunds refunded returned returns bounced uninstalled uninstall chargeback complained")
_OUTCOMES = (  # likeliest first
    vocabulary("outcome y target label response responded"),
    vocabulary("conversion converted convert purchase purchased bought buy ordered booked churn churned exited"),
    MONEY,
    vocabulary("visit visited retention retained renewed renewal cancelled canceled unsubscribed subscribed signup"),
    vocabulary("click clicked orders fraud won redeemed") | _HARMS,
)
_ACTIVITY = frozenset().union(*_OUTCOMES, _REACTIONS, vocabulary("visits clicks opens purchases sessions logins"))
_ABOUT_BLANKS = vocabulary("missing isna isnull null imputed unknown")
_UNWANTED = re.compile(
    r"churn|attrit|exited|cancel|unsub|lapse|complain|default|optout|terminat|inactive|refund|bounce|uninstal|"
    r"chargeback|spam|deactivat|delinquen|overdue|^left$|^lost$|^quit$|^closed$"
)
_WANTED = re.compile(r"retain|retention|renew|^active$|^stay|convert|purchas|bought|^subscribed$")
_EITHER_WAY = vocabulary("return returns returned cost costs tickets claims")  # goods return, and so do customers
_NEGATING = vocabulary("no not non never without avoided prevented saved")
_DURATION = vocabulary("days weeks months years time until")
_PERSON = vocabulary("customer cust user client member subscriber person player visitor account contact lead")
_VAGUE_PERSON = vocabulary("account contact lead")  # "account_code" is as often a category
_KEY = vocabulary("id uuid guid key no nr number num code ref")
_HANDLE = vocabulary("email mail phone mobile msisdn telephone card")  # stands for a person, with no "id" in its name
_ABOUT_A_HANDLE = vocabulary("e loyalty membership address hash hashed")
_NOT_A_PERSON = vocabulary("order transaction txn invoice receipt")
_PLACE = vocabulary("postcode postal post zip zipcode plz city town")
_MODEL = vocabulary("score scores propensity uplift pred predicted prediction probability proba prob cate")
_TRAIT = vocabulary("credit fico nps satisfaction loyalty engagement rfm review")


def words(name: str) -> frozenset[str]:
    """`customerID`, `Customer id` and `customerid` all give {customer, id}."""
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()
    spaced = re.sub(r"\b(h[oe]ld)[\W_]?(out|back)", "holdout", spaced.replace("_", " "))
    spaced = re.sub(r"\bopt(ed)?\W?out", "optout", spaced)
    return frozenset(re.findall(r"[^\W_]+", re.sub(rf"({'|'.join(_PERSON)})id\b", r"\1 id", spaced)))


def sample_rows(height: int, most: int) -> Ints:
    """A fixed random choice of rows, in file order."""
    if height <= most:
        return np.arange(height)
    return np.sort(np.random.default_rng(0).choice(height, most, replace=False, shuffle=False))


def glance(table: Table, taken: Collection[str | None]) -> list[tuple[str, pl.Series]]:
    """A sample of each column that has no role yet."""
    sample = table.frame[sample_rows(table.frame.height, 5000)]
    return [(name, column) for name, column in each_column(sample) if name not in taken and not is_truth(name)]


def is_truth(name: str) -> bool:
    """Whether it names a simulation's answer key."""
    return name.lower().startswith(TRUTH)


def is_score(title: str, column: pl.Series) -> bool:
    """Whether a column looks like another model's output."""
    name = words(title)
    return column.dtype.is_numeric() and bool(name & _MODEL) and not name & _TRAIT


def identifies(title: str, column: pl.Series) -> bool:
    """Whether nearly every row has its own value, in the way of an ID or of free text."""
    values = column.drop_nulls()
    if len(values) < 20 or not (column.dtype == pl.String or column.dtype.is_integer()):
        return False
    distinct, name = values.n_unique(), words(title)
    if column.dtype == pl.String:
        prose = values.head(200).str.len_chars().to_numpy().mean() > 15
        share = 0.5 if (prose or name & (_KEY | _HANDLE | _PERSON)) and not name & _PLACE else 0.9
        return distinct > max(share * len(values), 50) or distinct == len(values)
    if name & {"id", "uuid", "phone", "index", "row", "unnamed"}:
        return distinct > 0.5 * len(values)
    numbers = values.to_numpy()
    return distinct == len(values) and float(numbers.max()) - float(numbers.min()) < 1.5 * len(values)


def named_after_send(title: str) -> bool:
    """Whether a name says so by itself, as `opened` and `spend_next_30d` do, and `account_opened` does not."""
    name = words(title) - FILLER
    if name & (EARLIER | _MODEL | {"expected", "forecast", "date", "due", "to", "until", "tax", "discount"}):
        return False
    reaction = name & _REACTIONS and name <= _REACTIONS | OFFERS | {"link"}
    return bool(reaction or (name & _LATER and name & _ACTIVITY))


def outcome_candidates(
    table: Table, taken: Collection[str | None] = (), *, only_yes_no: bool = False
) -> dict[str, int]:
    """The columns that could be the outcome, likeliest first, with marks for their names. Later columns win ties."""
    found = {}
    for title, column in reversed(glance(table, taken)):
        name = {word for word in words(title) - FILLER if not word.isdigit()}
        marks = max((len(_OUTCOMES) - i for i, hints in enumerate(_OUTCOMES) if name & hints), default=0)
        two_valued = yes_no(column) is not None or (marks > 0 and column.drop_nulls().n_unique() == 2)
        if (two_valued or (column.dtype.is_numeric() and not only_yes_no)) and not is_score(title, column):
            marks = 0 if name & (EARLIER | _ABOUT_BLANKS) else 1 if name & _HARMS else marks
            plain = (len(name) == 1 or name & _LATER) and not name & _HARMS
            found[title] = marks + len(_OUTCOMES) if marks and plain else marks
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def guess_outcome(table: Table, taken: Collection[str | None] = (), *, only_yes_no: bool = False) -> str | None:
    """The column with the likeliest name. Where only yes/no will do, the only such column needs no telling name."""
    found = outcome_candidates(table, taken, only_yes_no=only_yes_no)
    return next((name for name, marks in found.items() if marks or (only_yes_no and len(found) == 1)), None)


def guess_money(outcome: str, values: Floats) -> bool:
    """An amount is money, unless it is made of small whole numbers, as a count of orders is."""
    some = np.nan_to_num(values[sample_rows(len(values), 5000)])
    return bool(words(outcome) & MONEY or (some != some.round()).any() or np.quantile(np.abs(some), 0.99) > 20)


def guess_lower_is_better(outcome: str, success: str | None = None, *, usually: bool | None = False) -> bool | None:
    """None if the name could mean either. The counted label says most: "Active" in "churn_status" is good."""
    for name in (words(str(success or "")), words(outcome)):
        negated = bool(name & _NEGATING)
        if any(map(_UNWANTED.search, name)):
            return not negated and not (name & _DURATION and name & {"to", "until", "before"})
        if any(map(_WANTED.search, name)):
            return negated
        if name & _EITHER_WAY:
            return None
    return usually


def _is_a_handle(name: frozenset[str], column: pl.Series) -> bool:
    named = name & _HANDLE and name <= _HANDLE | _ABOUT_A_HANDLE | _PERSON | _KEY
    usable = (column.dtype == pl.String or column.dtype.is_integer()) and column.count() > len(column) / 2
    return bool(named and usable and column.n_unique() > min(max(50, len(column) / 20), 0.9 * len(column)))


def guess_customer_id(table: Table, taken: Collection[str | None] = (), *, by_name_only: bool = False) -> str | None:
    """With `by_name_only`, a value of its own in every row is not enough."""
    best, best_marks = None, 0.0
    for title, column in glance(table, taken):
        name = words(title)
        fewest = max(10, len(column) / (20 if name & _KEY and not name & _VAGUE_PERSON else 2))
        if name & _PERSON and name <= _PERSON | _KEY and column.n_unique() > min(fewest, 0.9 * len(column)):
            marks = 4.0 if name & _VAGUE_PERSON else 5.0
        elif _is_a_handle(name, column):
            marks = 3.5 if column.drop_nulls().n_unique() < 0.8 * column.count() else 2.5  # then `id` numbers the rows
        elif name & _NOT_A_PERSON or not identifies(title, column):
            continue
        elif name & (_KEY | {"email"}):
            marks = 3 if len(name) == 1 else 2
        elif by_name_only:
            continue
        else:
            marks = int(column.dtype == pl.String and column.is_unique().all() and not column.str.contains(" ").any())
        if marks > best_marks:
            best, best_marks = title, marks
    return best
