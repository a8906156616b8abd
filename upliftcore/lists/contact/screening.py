"""Who is left off a list, whatever their score.

Customers may arrive in batches. Only a key and a few bits a row are kept between them.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Ints
from upliftcore.data.audience import Audience
from upliftcore.errors import InputError, Question
from upliftcore.lists.contact.addresses import SharedAddresses
from upliftcore.lists.contact.columns import EVERY_CHANNEL, ContactColumn, ContactColumns
from upliftcore.lists.contact.suppression import Suppressed, Suppression, read_suppression
from upliftcore.lists.ids import NO_KEY, keys_of
from upliftcore.lists.options import ListOptions
from upliftcore.lists.status import BLANK_ID, BLOCKED, NO_COMPARISON, NOT_CHOSEN, OUTSIDE, REPEATED
from upliftcore.reading import Table
from upliftcore.reading.wording import quoted

_CHUNK = 1_000_000


@dataclass(frozen=True)
class Exclusions:
    """What a list was checked against."""

    contact_columns: tuple[ContactColumn, ...]
    suppressed: tuple[Suppressed, ...]
    audience: Audience
    absent: tuple[tuple[str, str], ...]
    """Columns and values that the audience rules out, but that nobody in this file has."""
    same_address: int
    """Rows left off only for having the e-mail address of one that may not be contacted."""


@dataclass(frozen=True)
class Screened:
    """Each row's key, by batch, and its status: an exclusion, or else `NOT_CHOSEN`."""

    keys: list[Ints]
    status: Ints
    exclusions: Exclusions

    def take(self, rows: Ints) -> "Screened":
        """Some rows of a whole table. What the others say against a customer still holds."""
        keys, status = [self.keys[0][rows]], self.status[rows]
        status[status == REPEATED] = NOT_CHOSEN
        _join_repeats(keys, status)
        return Screened(keys, status, self.exclusions)


class Screen:
    """Checks customers against their contact columns, the suppression files, the audience and each other.

    `options` must have their ID column settled. `taken` are columns with another job, such as the outcome.
    """

    def __init__(self, options: ListOptions, audience: Audience, taken: Collection[str | None] = ()) -> None:
        self._options, self._audience = options, audience
        self._contact = ContactColumns(options.contact, {*taken, options.customer_id})
        self._addresses = SharedAddresses(options.customer_id)
        self._files = options.suppression_files
        self._suppressions = [Suppression(read_suppression(one), options.customer_id or "") for one in self._files]
        self._absent = {
            (one.column, value) for one in audience.conditions if one.never for value in one.values if value
        }
        self._keys: list[Ints] = []
        self._status: list[Ints] = []

    def add(self, table: Table, uncompared: Bools | None = None) -> pl.Series:
        """Look at the next rows, and give their IDs. The test had no comparison for the `uncompared`."""
        ids = self._options.ids(table)
        keys = keys_of(ids)
        status = np.where(keys == NO_KEY, np.int8(BLANK_ID), np.int8(NOT_CHOSEN))
        if uncompared is not None:
            status[uncompared] = NO_COMPARISON
        for condition in self._audience.conditions:
            inside, held = condition.matches(table)
            status[~inside] = OUTSIDE
            self._absent -= {(condition.column, value) for value in held}
        self._contact.add(table)
        if self._options.send_by in (None, EVERY_CHANNEL, "email"):
            self._addresses.add(table)
        for suppression in self._suppressions:
            suppression.add(table, ids)
        self._keys.append(keys)
        self._status.append(status)
        return ids

    def settle(self) -> Screened:
        """Once every row has been seen. Raises a `Question` where there is doubt."""
        if not any(keys.any() for keys in self._keys):
            raise InputError(f"The ID column {quoted(self._options.customer_id)} is all blank. Choose another.")
        blocked, columns = self._contact.settle()
        status = np.concatenate(self._status)
        self._status.clear()
        status[blocked] = BLOCKED
        reports = []
        for i, suppression in enumerate(self._suppressions):
            rows, report = suppression.settle()
            if not report.matched:
                raise _matches_nobody(report, self._files[:i] + self._files[i + 1 :])
            status[rows] = BLOCKED
            reports.append(report)
        shared = self._addresses.settle(status == BLOCKED)
        status[shared] = BLOCKED
        _join_repeats(self._keys, status)
        absent = tuple(sorted(self._absent))
        exclusions = Exclusions(columns, tuple(reports), self._audience, absent, int(np.count_nonzero(shared)))
        return Screened(self._keys, status, exclusions)


def _matches_nobody(report: Suppressed, others: tuple[object, ...]) -> Question:
    return Question(
        f"The suppression file {quoted(report.name)} matches none of these customers, by ID or by e-mail address. Its "
        f"first entry is {quoted(report.first)}. Check that it is the right file, and that both files identify people "
        "in the same way.",
        option="suppress",
        choices={"None of them is here: go on without it": others or ""},
    )


def _join_repeats(batches: list[Ints], status: Ints) -> None:
    """A customer's first row stands for them, and an exclusion on any of their rows holds for all."""
    starts, parts = np.cumsum([0, *map(len, batches)]), len(status) // _CHUNK + 1
    for part in range(parts):  # a slice of the IDs at a time
        found = [np.flatnonzero((keys % np.uint64(parts) == part) & (keys != NO_KEY)) for keys in batches]
        keys = np.concatenate([keys[where] for keys, where in zip(batches, found, strict=True)])
        ordered = np.sort(keys)
        if (ordered[1:] == ordered[:-1]).any():
            rows = np.concatenate([where + start for where, start in zip(found, starts, strict=False)])
            repeated = pl.when(~pl.col("key").is_first_distinct()).then(REPEATED)
            worst = pl.max_horizontal(pl.col("status").max().over("key"), repeated)
            status[rows] = pl.DataFrame({"key": keys, "status": status[rows]}).select(worst).to_series().to_numpy()
