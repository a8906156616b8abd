"""What else customers did after the send: reported and learnt from, but never a feature."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.checks.cells import missing_code
from upliftcore.data.design import names
from upliftcore.data.guessing import EARLIER, guess_lower_is_better, guess_money, words
from upliftcore.data.outcome import OutcomeKind
from upliftcore.data.trial import Trial
from upliftcore.errors import InputError
from upliftcore.reading import Table, yes_no
from upliftcore.reading.wording import counted, quoted

_FEW = 0.005


@dataclass(frozen=True, eq=False)
class OtherOutcome:
    """One column, as it stands in the file. It is never negated."""

    name: str
    values: Floats = field(repr=False)
    """NaN is not known."""
    kind: OutcomeKind
    note: str | None = None
    """How its blanks were read, if that is open to doubt."""

    @property
    def lower_is_better(self) -> bool | None:
        """By its name. None if that does not say."""
        return guess_lower_is_better(self.name, usually=False if names.is_an_outcome(self.name) else None)

    def added_up(self, rows: Ints, customer: Ints, count: int) -> Floats:
        """These rows, for each of `count` customers. A yes in any row is a yes, and no value at all is not known."""
        values = self.values[rows]
        total, known = (np.bincount(customer, one, count) for one in (np.nan_to_num(values), ~np.isnan(values)))
        return np.where(known > 0, np.sign(total) if self.kind == "yes/no" else total, np.nan)

    def of_customers(self, values: Floats, control: Bools) -> Self:
        """With a value for each customer in place of each row's, and a note on those who have none."""
        unknown, name = np.isnan(values), quoted(self.name)
        if unknown[control].all():  # only a send could have set it
            note = f"{name} is blank without the offer, so a blank counts as zero."
            return replace(self, values=np.nan_to_num(values), note=note)
        note = (
            f"{name} is not known for {counted(int(unknown.sum()), 'customer')}, who are taken to have done as others "
            "like them did. If a blank means that nothing happened, fill it in with 0."
        )
        return replace(self, values=values, note=note if unknown.mean() > _FEW else self.note)


def read_column(table: Table, name: str) -> OtherOutcome:
    """A value for each row. A date is a yes. A blank means that nothing happened, unless other cells say that."""
    column = table.amounts(name)
    if not column.count():
        return OtherOutcome(name, np.zeros(len(column)), "yes/no")
    answers = column.is_not_null() if column.dtype.is_temporal() else yes_no(column)
    if answers is None and not column.dtype.is_numeric():
        raise InputError(
            f"{quoted(name)} must be yes/no, an amount or a date to be an outcome, but it holds "
            f"{quoted(column.drop_nulls().first())}. Correct it, or leave it out of the other outcomes."
        )
    values, note = (column if answers is None else answers).cast(pl.Float64), None
    if values.has_nulls() and not (values == 0).any():
        blanks, values = counted(values.null_count(), "row"), values.fill_null(0)
        note = f"{quoted(name)} is blank in {blanks}, and never zero, so a blank counts as zero."
    if (code := missing_code(values)) and code < 0:
        values = values.replace(code, None)
    array = values.to_numpy()
    if answers is not None:
        return OtherOutcome(name, array, "yes/no")
    return OtherOutcome(name, array, "money" if table.currency(name) or guess_money(name, array) else "count", note)


def read_other_outcome(trial: Trial, name: str) -> OtherOutcome:
    """A value for each of the trial's customers."""
    if name in (trial.treatment, trial.customer_id):
        raise InputError(f"{quoted(name)} is the treatment or the customer ID, so it cannot be an outcome.")
    whole = read_column(trial.table, name)
    values = whole.values[trial.rows]
    if trial.added is not None and (whole.kind == "yes/no" or name in (trial.order_columns or ())):
        # An amount that is the same on all of a customer's rows is already their total.
        values = whole.added_up(*trial.added, len(values))
    return whole.of_customers(values, trial.arm == 0)


def stand_in(values: Floats, group: Ints, weight: Floats, chance: Floats | float = 1.0) -> Floats:
    """Values with no NaN, whose weighted means are those of the known, and whose noise is no less.

    An unknown gets its group's mean, and a known one's distance from that is stretched to stand for the unknown:
    augmented inverse-probability weighting. `chance` is in proportion to each one's chance of being known.
    """
    stretch, known = ~np.isnan(values) / chance, np.nan_to_num(values)
    with np.errstate(divide="ignore", invalid="ignore"):
        stretch = stretch * (np.bincount(group, weight) / np.bincount(group, weight * stretch))[group]
        mean = (np.bincount(group, weight * stretch * known) / np.bincount(group, weight))[group]
    return np.asarray(mean + stretch * (known - mean))


def compares_arms(trial: Trial, name: str) -> bool:
    """Whether a column can be read as an outcome. An open or a redemption needs the offer, so it compares nothing."""
    try:
        values = read_other_outcome(trial, name).values
    except InputError:
        return False
    return bool(np.ptp(np.nan_to_num(values if _is_a_harm(name) else values[trial.arm == 0])) > 0)


def looks_like_an_outcome(trial: Trial, name: str, *, sure: bool) -> bool:
    """Whether to report a column unasked. Unless it is `sure` to be from after the send, only a yes/no harm is."""
    named = names.is_an_outcome(name) and not trial.table.frame.schema[name].is_temporal()
    if not (_is_a_harm(name) or (named and sure)) or not compares_arms(trial, name):
        return False
    return sure or read_column(trial.table, name).kind == "yes/no"


def _is_a_harm(name: str) -> bool:
    return bool(guess_lower_is_better(name)) and not words(name) & EARLIER
