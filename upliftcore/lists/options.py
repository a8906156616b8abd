"""The analyst's choices about a list."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import polars as pl

from upliftcore.data import guessing
from upliftcore.data.contact_words import Side
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError
from upliftcore.lists.contact.columns import ContactAnswers
from upliftcore.lists.status import OWN_COLUMNS
from upliftcore.reading import Source, Table, read_table

Names = str | tuple[str, ...] | None


def _named(given: Names) -> tuple[str, ...] | None:
    if given is None:
        return None
    return tuple(dict.fromkeys(filter(None, [given] if isinstance(given, str) else given)))


@dataclass(frozen=True)
class ListOptions:
    """Who may be listed, and how many to hold back. Contact columns that are named add to those found."""

    customer_id: str | None = None
    """None is "guess", and "" is "there is none"."""
    do_not_contact: Names = None
    """Columns in which a yes, a date or a status such as "unsubscribed" leaves a customer off."""
    holdout: float = 0.0
    """Each chosen customer's chance of being held back, so that the campaign can be measured."""
    seed: int = 0
    consent: Names = None
    """Columns in which a customer needs a yes, a date or a status such as "subscribed". A blank is not consent."""
    send_by: str | None = None
    """The channel, such as "email", where contact columns differ by channel."""
    allow_values: Names = None
    """Unfamiliar values in contact columns that allow contact. Once it is given, any others forbid it."""
    suppress: object = ()
    """A file of people to leave off, or a list of such files."""
    respell: tuple[tuple[str, str, str], ...] = ()
    """A column, a new label in it, and the test's label for the same thing: "" for a blank. "*" is any new label."""
    explore: float = 0.0
    """The chance that a customer who was not chosen is sent the offer anyway, to learn whether they would pay."""
    ignore_contact: Names = None
    """Columns that look like contact columns, and are not to be applied. This is never saved."""

    def __post_init__(self) -> None:
        for share, what in ((self.holdout, "hold back"), (self.explore, "explore")):
            if not 0 <= share < 1:
                raise InputError(f"The share to {what} must be at least 0 and below 1, not {share}. Write 10% as 0.1.")
        if any(isinstance(one, str) or len(one) != 3 for one in self.respell):
            raise InputError('`respell` is a list of (column, new label, old label), as in [("tier", "AU", "Gold")].')
        files: Sequence[Any] = self.suppress if isinstance(self.suppress, list | tuple) else [self.suppress]
        files = [one for one in files if not isinstance(one, str | None) or one]
        # A frame cannot be compared with another, as options must be.
        files = [one if isinstance(one, str | Path | bytes | Table) else read_table(one) for one in files]
        object.__setattr__(self, "suppress", tuple(files))
        _ = self.contact

    @property
    def suppression_files(self) -> tuple[Source | Table, ...]:
        """Paths, bytes or tables."""
        return cast(tuple[Source | Table, ...], self.suppress)

    @property
    def contact(self) -> ContactAnswers:
        """What has been said about the contact columns."""
        allowed, ignored = _named(self.allow_values), _named(self.ignore_contact) or ()
        return ContactAnswers(_named(self.consent), _named(self.do_not_contact), self.send_by, allowed, ignored)

    def choosing(self, side: Side, shown: Sequence[str], chosen: Sequence[str]) -> Self:
        """With the columns on one side changed from those shown. Taking a column out says to ignore it."""
        ignored = tuple(name for name in dict.fromkeys([*self.contact.ignore_contact, *shown]) if name not in chosen)
        changes: dict[str, Any] = {side: tuple(chosen) or None, "ignore_contact": ignored or None}
        return replace(self, **changes)

    def with_id(self, table: Table, usual_id: str | None, taken: Collection[str]) -> Self:
        """With the ID column settled: the one named, or the test's, or one whose name shows it."""
        if self.customer_id is not None:
            return self
        usual_id = table.key if isinstance(table, Assembled) else usual_id
        found = usual_id in table.frame.columns
        name = usual_id if found else guessing.guess_customer_id(table, taken, by_name_only=True)
        return replace(self, customer_id=name or "")

    def ids(self, table: Table) -> pl.Series:
        """Each customer's ID as typed, or else their row in the file, under its name in the list."""
        name = self.customer_id
        if not name:
            return table.row_numbers.alias("row")
        return table.as_typed(name).alias(f"{name}_id" if name in (*OWN_COLUMNS, "score") else name)
