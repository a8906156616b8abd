"""Rows that share a customer ID: orders to add up, or separate sends."""

from dataclasses import replace

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Ints
from upliftcore.data.assignment import Repeats
from upliftcore.data.trial import Trial
from upliftcore.errors import Question
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.sums import Sample
from upliftcore.reading.series import each_column
from upliftcore.reading.wording import counted, quoted

SAME_RESULT = 0.25
"""Two readings of a file agree if their effects are within this many standard errors."""
FEW = 0.01
"""The share of customers that two readings may treat differently, and still agree."""
_VARIES = 0.05  # of repeated rows; a customer's own details may have been corrected now and then


def settle_repeats(trial: Trial, repeats: Repeats | None) -> Trial:
    """Add up each customer's rows or keep them apart, and ask if that matters and has not been said.

    Unless rows are said to be separate sends, a customer in two arms is set aside.
    """
    if trial.person is None or repeats == "apart":
        return trial
    _, first, person, size = np.unique(trial.person, return_index=True, return_inverse=True, return_counts=True)
    mixed = np.bincount(person, trial.arm != trial.arm[first][person]) > 0
    added = _added(trial, first, person, ~mixed)
    if repeats == "add":
        return added
    kept = ~mixed[person]
    arrays = {name: getattr(trial, name)[kept] for name in ("rows", "arm", "y", "person")}
    apart = replace(trial, **arrays, in_two_arms=added.in_two_arms)
    if len(person) - len(first) <= FEW * len(first):
        one, other = _effect(apart), _effect(added)
        if not abs(one.value - other.value) > SAME_RESULT * one.se:
            return apart
    found = f"{counted(int(np.sum(size > 1)), 'customer')} in {quoted(trial.customer_id)} had more than one row"
    both = f", and {added.in_two_arms:,} of them appear in more than one arm" if mixed.any() else ""
    raise Question(
        f"{found}{both}. What is a row?",
        option="repeats",
        choices={
            "An order: add up each customer's rows" + ", and set aside those in two arms" * bool(both): "add",
            "A separate send: keep the rows apart": "apart",
        },
        column=trial.customer_id,
    )


def _added(trial: Trial, first: Ints, person: Ints, kept: Bools) -> Trial:
    """A customer's first row stands for them. A yes in any row is a yes."""
    total = np.asarray(np.bincount(person, trial.y), dtype=float)
    order = np.flatnonzero(kept)[np.argsort(first[kept])]
    place = np.empty(len(first), dtype=np.intp)
    place[order] = np.arange(len(order))
    return replace(
        trial,
        rows=trial.rows[first[order]],
        arm=trial.arm[first[order]],
        y=(np.sign(total) if trial.kind == "yes/no" else total)[order],
        person=None,
        in_two_arms=int(np.count_nonzero(~kept)),
        order_columns=_varying(trial, first[person]),
        added=(trial.rows[kept[person]], place[person[kept[person]]]),
    )


def _varying(trial: Trial, first: Ints) -> tuple[str, ...]:
    later = np.flatnonzero(first != np.arange(len(first)))[:20_000]
    frame = trial.table.frame

    def varies(column: pl.Series) -> bool:
        own, firsts = (column.gather(trial.rows[rows]) for rows in (later, first[later]))
        return own.ne_missing(firsts).sum() > max(_VARIES * len(later), 2)

    taken = (trial.treatment, trial.outcome, trial.customer_id)
    return tuple(name for name, column in each_column(frame) if name not in taken and varies(column))


def _effect(trial: Trial) -> Estimate:
    return Sample(trial.y, trial.arm > 0, unit=trial.person).effect()
