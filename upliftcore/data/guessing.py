"""Guesses at what each column is, from its name and a look at its values."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.reading import Table, label_key, labels, yes_no
from upliftcore.data.series import each_column
from upliftcore.data.simulation import TRUTH

MAX_ARMS = 30


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARM = _set("treatment treated treat trt arm variant holdout control")
_MAYBE_ARM = _set(
    "group segment version promotion promo offer coupon voucher cell test campaign bucket condition experiment ab "
    "mailed emailed sent exposed contacted targeted assignment assigned"
)
_LETTERS = _set("t w z")
_HELD_BACK = _set("control holdout ctrl ctl untreated placebo baseline")
_NOTHING = _set("none nothing no not without 0 false n c")
_FILLER = _set("is has was got received flag name type id ind")
_MONEY = _set("spend spent revenue sales amount profit")
_OUTCOMES = (  # likeliest first
    _set("outcome y target label response responded"),
    _set("conversion converted convert purchase purchased bought buy ordered churn churned exited subscribed"),
    _MONEY,
    _set("visit visited retention retained renewed cancelled canceled unsubscribed click clicked orders fraud"),
)
_EARLIER = _set("past prior prev previous history historical last pre before lifetime avg average since")
_UNWANTED = _set(
    "churn churned churner attrition exited cancel cancelled canceled cancellation unsubscribe unsubscribed unsub "
    "lapsed complaint complaints complained default defaulted optout"
)
_REVERSING = _set("no not non without until to before avoided prevented saved")
_PERSON = _set("customer cust user client member subscriber account contact person player visitor lead")
_KEY = _set("id uuid guid key no nr number num code ref")
_MODEL = _set("score scores propensity uplift pred predicted prediction probability proba prob cate")
_TRAIT = _set("credit fico nps satisfaction loyalty engagement rfm review")


def words(name: str) -> frozenset[str]:
    """`customerID`, `Customer id` and `customerid` all give {customer, id}."""
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()
    return frozenset(re.findall(r"[^\W_]+", re.sub(rf"({'|'.join(_PERSON)})id\b", r"\1 id", spaced)))


def sample_rows(height: int, most: int) -> Ints:
    """A fixed random choice of rows, in file order."""
    if height <= most:
        return np.arange(height)
    return np.sort(np.random.default_rng(0).choice(height, most, replace=False, shuffle=False))


def _glance(table: Table, taken: Collection[str | None]) -> list[tuple[str, pl.Series]]:
    sample = table.frame[sample_rows(table.frame.height, 5000)]
    return [(name, column) for name, column in each_column(sample) if name not in taken and not is_truth(name)]


def is_truth(name: str) -> bool:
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
    distinct = values.n_unique()
    if column.dtype == pl.String:
        return distinct > max(0.5 * len(values), 50) or distinct == len(values)
    if words(title) & {"id", "uuid", "phone", "index", "row", "unnamed"}:
        return distinct > 0.5 * len(values)
    numbers = values.to_numpy()
    return distinct == len(values) and float(numbers.max()) - float(numbers.min()) < 1.5 * len(values)


def guess_treatment(table: Table, taken: Collection[str | None] = ()) -> str | None:
    """A column needs a telling name or a telling label: being split in half, as gender is, is not enough."""
    best, best_marks = None, 0
    for title, column in _glance(table, taken):
        name = words(title) - _FILLER
        could_be = column.dtype == pl.String or name & (_ARM | _MAYBE_ARM | _LETTERS)
        if not could_be or name & _EARLIER or column.n_unique() > 3 * MAX_ARMS:
            continue
        found = [words(label) for label in labels(column).drop_nulls().unique()]
        if column.dtype != pl.String and len(found) > 5 and not name & _ARM:
            continue  # a count, such as of earlier campaigns
        marks = 4 if name & _ARM else 2 if name and (name <= _MAYBE_ARM or name <= _LETTERS) else 0
        marks += 4 * any(label & _HELD_BACK for label in found)
        if marks or name & _MAYBE_ARM:
            marks += any(label & _NOTHING for label in found)
        if marks > best_marks:
            best, best_marks = title, marks
    return best


def guess_control(treatment: str, arms: Sequence[str]) -> str | None:
    answers = yes_no(pl.Series(arms, dtype=pl.String))
    name = words(treatment)
    if answers is not None and len(arms) == 2:
        if name & _HELD_BACK and name & {"treatment", "treated", "test", "target"}:
            return None
        return arms[answers.to_list().index(bool(name & (_HELD_BACK | {"no", "not"})))]
    keys = {arm: label_key(arm) for arm in arms}
    for matches in (
        [arm for arm in arms if words(arm) & _HELD_BACK or words(arm) in ({"hold", "out"}, {"held", "out"})],
        [
            arm
            for arm, key in keys.items()
            if key == label_key(0) or re.match(r"(no|not|none|nothing|without)(\b|_)", key)
        ],
        [arm for arm in arms if arm.lower() == "c" and {other.lower() for other in arms} == {"c", "t"}],
    ):
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def guess_outcome(table: Table, taken: Collection[str | None] = (), *, only_yes_no: bool = False) -> str | None:
    """The column with the likeliest name, or else the last that could be one."""
    best, best_marks = None, -1
    for title, column in _glance(table, taken):
        name = words(title)
        marks = max((len(_OUTCOMES) - i for i, hints in enumerate(_OUTCOMES) if name & hints), default=0)
        two_valued = yes_no(column) is not None or (marks > 0 and column.drop_nulls().n_unique() == 2)
        if not (two_valued or (column.dtype.is_numeric() and not only_yes_no)) or is_score(title, column):
            continue
        marks = 0 if name & _EARLIER else 2 * marks + (marks > 0 and len(name) == 1)
        if marks >= best_marks:
            best, best_marks = title, marks
    return best


def guess_money(outcome: str, values: Floats) -> bool:
    """An amount is money, unless it is made of small whole numbers, as a count of orders is."""
    some = np.nan_to_num(values[sample_rows(len(values), 5000)])
    return bool(words(outcome) & _MONEY or (some != some.round()).any() or np.quantile(np.abs(some), 0.99) > 20)


def guess_lower_is_better(outcome: str) -> bool:
    name = words(outcome)
    return bool(name & _UNWANTED) and not name & _REVERSING


def guess_customer_id(table: Table, taken: Collection[str | None] = (), *, by_name_only: bool = False) -> str | None:
    best, best_marks = None, 0
    for title, column in _glance(table, taken):
        name = words(title)
        if name & _PERSON and name <= _PERSON | _KEY and column.n_unique() > (10 if name & _KEY else len(column) / 2):
            marks = 4
        elif not identifies(title, column):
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


def guess_do_not_contact(columns: Sequence[str]) -> str | None:
    pattern = r"do.?not.?(contact|e?.?mail|call|send)|\bdnc\b|opt(ed)?.?out|unsubscribed|suppress"
    return next((name for name in columns if re.search(pattern, name.lower().replace("_", " "))), None)
