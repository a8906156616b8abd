"""Reading the outcome column and the customer IDs, for campaigns and response files alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.checks.cells import missing_code
from upliftcore.data.guessing import guess_money
from upliftcore.errors import InputError, Question
from upliftcore.reading import Table, label_key, labels, yes_no
from upliftcore.reading.series import commonest_first, unnamed

BlankOutcome = Literal["zero", "drop"]
OutcomeKind = Literal["yes/no", "money", "count"]
_LARGEST = 1e15


@dataclass(frozen=True)
class Outcome:
    """An outcome column as numbers."""

    values: Floats
    """One per row of the file. NaN where the row is to be dropped."""
    kind: OutcomeKind
    blanks: int
    event: str | None = None
    """The label that is counted, where the analyst chose one of two."""


def read_outcome(
    table: Table, name: str, blank: BlankOutcome | None, success: str | None, money: bool | None = None
) -> Outcome:
    """Asks about blanks, and about which of two labels counts."""
    if blank not in (None, "zero", "drop"):
        raise InputError(f'`blank_outcome` must be "zero" or "drop", not "{blank}".')
    column = table.amounts(name)
    if column.null_count() == len(column):
        raise InputError(f'The outcome "{name}" is blank in every row. Choose another column.')
    answers = yes_no(column) if success is None else None
    event = None
    if answers is None and (success is not None or not column.dtype.is_numeric()):
        answers, event = _two_labels(table, name, success)
    values = (column if answers is None else answers).cast(pl.Float64)
    code = missing_code(values)
    coded = code is not None and code < 0  # 9999 can be a real price
    if coded:
        values = values.replace(code, None)
    blanks = values.null_count()
    if blank is None and (coded or blanks > max(3, 0.005 * len(values))):
        what = f"{code}{' or blank' * column.has_nulls()}" if coded else "blank"
        raise Question(
            f'The outcome "{name}" is {what} in {blanks:,} of {len(values):,} rows, the first in row '
            f"{table.row_number(values.is_null().arg_max() or 0)}. What does {'that' if coded else 'a blank'} mean?",
            option="blank_outcome",
            choices={"Nothing happened: count it as zero": "zero", "Not known: leave those rows out": "drop"},
        )
    array = (values.fill_null(0) if blank == "zero" else values).to_numpy()
    low, high = np.nanmin(array), np.nanmax(array)
    if low == high:
        raise InputError(
            f'The outcome "{name}" is {low:g} for everyone, so there is nothing to compare. '
            "The file needs every customer, those who did not buy included."
        )
    if max(-low, high) > _LARGEST:
        row = table.row_number(int(np.nanargmax(np.abs(array))))
        raise InputError(f'The outcome "{name}" is too large to be an amount in row {row}. Correct or empty that cell.')
    if answers is not None:
        return Outcome(array, "yes/no", blanks, event)
    is_money = (bool(table.currency(name)) or guess_money(name, array)) if money is None else money
    return Outcome(array, "money" if is_money else "count", blanks)


def _two_labels(table: Table, name: str, success: str | None) -> tuple[pl.Series, str]:
    merged = labels(table.column(name)).cast(pl.String)
    found = commonest_first(merged).to_list()
    if len(found) > 2:
        row = table.row_number((merged == found[2]).arg_max() or 0)
        raise InputError(
            f'The outcome "{name}" must be yes/no or an amount, but it has {len(found):,} different values, '
            f'such as "{found[0]}", "{found[1]}" and, in row {row}, "{found[2]}". Correct them or choose '
            "another column."
        )
    for label in found:
        if success is not None and label_key(label) == label_key(success):
            return merged.is_in([label]), label
    raise Question(
        f'Which value of "{name}" is the event to count?',
        option="success",
        choices={label: label for label in found},
    )


def number_people(table: Table, customer_id: str | None) -> Ints | None:
    """A number for each row's customer, or None if no ID repeats. A blank ID is a customer of its own."""
    if customer_id is None:
        return None
    if customer_id not in table.frame.columns:
        table.column(customer_id)  # raises, with the nearest names
    stored = unnamed(table.frame, customer_id).drop_nulls()
    in_order = stored.dtype.is_integer() and bool((stored[1:] > stored[:-1]).all())
    if len(stored) == table.frame.height and (in_order or stored.n_unique() == len(stored)):
        return None
    ids = table.as_typed(customer_id).str.strip_chars().replace("", None)
    if ids.drop_nulls().n_unique() == ids.count():
        return None
    return number_values(ids)


def number_values(column: pl.Series) -> Ints:
    """Numbers the different values from 0. Each blank gets a number of its own."""
    number = column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return np.asarray(np.where(number < 0, number.max() + np.cumsum(number < 0), number))
