"""Reading back one of our own lists: who was sent what, and with what chance."""

import io
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats
from upliftcore.data import guessing
from upliftcore.data.assignment import Design
from upliftcore.data.checks.cells import flag_column, number_column
from upliftcore.data.trial import Roles
from upliftcore.errors import InputError, Question
from upliftcore.lists.status import HELD_BACK, NOT_CHOSEN, OWN_COLUMNS, SEND, STATUSES
from upliftcore.reading import Kind, Source, Table, limits, read_table
from upliftcore.reading.wording import listed, quoted

NO_OFFER = "no offer"
FULL_RECORD_SUFFIX = "_full_record.csv"
_FIGURES = ("uplift", "expected_profit", "decile")
_COLUMNS = tuple(name for name in OWN_COLUMNS if name != "chance")  # which the first release did not write
KINDS: dict[str, Kind] = {name: "number" if name in (*_FIGURES, "chance") else "text" for name in OWN_COLUMNS}
_CHOSEN = (STATUSES[SEND], STATUSES[HELD_BACK])
_CONTACTABLE = STATUSES[: NOT_CHOSEN + 1]
_FULL_RECORD = "Give the full record, which was downloaded with the CRM's list and has a row for every customer."


@dataclass(frozen=True, eq=False)
class Record:
    """A list as it was made. The arrays and `frame` cover every row of `table`."""

    table: Table
    frame: pl.DataFrame
    """The list's own columns, with `chance` worked out for a list that has none."""

    @cached_property
    def key(self) -> str:
        """The column of IDs, or of row numbers. A list is made with it first."""
        others = [name for name in self.table.frame.columns if name not in OWN_COLUMNS]
        if not others:
            raise InputError(f"The list has no column of customer IDs. {_FULL_RECORD}")
        first = self.table.frame.columns[0]
        return first if first in others else guessing.guess_customer_id(self.table, OWN_COLUMNS) or others[0]

    @property
    def customer_id(self) -> str | None:
        return None if self.key == "row" else self.key

    @cached_property
    def ids(self) -> pl.Series:
        return self.table.as_typed(self.key)

    @cached_property
    def sent(self) -> Bools:
        return (self.frame["send"] == 1).to_numpy()

    @cached_property
    def chance(self) -> Floats:
        return self.frame["chance"].to_numpy()

    @cached_property
    def contactable(self) -> Bools:
        """Not left off as an opt-out, a repeat or the like."""
        return self.frame["status"].is_in(_CONTACTABLE).to_numpy()

    @cached_property
    def chosen(self) -> Bools:
        """By the model, whether then sent to or held back."""
        return self.frame["status"].is_in(_CHOSEN).to_numpy()

    def arms(self, control: str) -> pl.Series:
        """The offer that each customer got. Those who were left off the list are in no arm."""
        arm = pl.when(send=1).then("offer").when(pl.Series(self.contactable)).then(pl.lit(control))
        return self.frame.select(arm).to_series()

    def chances(self) -> dict[str, pl.Series]:
        """Each customer's chance of each offer that was sent. Nobody had a chance of two."""
        offers = self.frame.filter(send=1)["offer"].unique().sort()
        return {name: self.frame["chance"] * self.frame["offer"].eq_missing(name) for name in offers}


def unzipped(source: Source) -> Source:
    """The full record from the dashboard's "List and record" download. Any other source is left as it is."""
    if isinstance(source, bytes | str | Path):
        with suppress(OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
            size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
            with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
                for member in archive.infolist()[:2]:
                    if member.filename.endswith(FULL_RECORD_SUFFIX):
                        limits.check_size(size, member.file_size, limits.MAX_UPLOAD_BYTES)
                        with archive.open(member) as file:
                            return file.read(member.file_size)
    return source


def is_record(table: Table) -> bool:
    """Whether a table has the columns of one of our lists, perhaps among others."""
    return all(name in table.frame for name in _COLUMNS)


def read_record(table: Table) -> Record:
    """Raises unless the list has a control group."""
    if missing := [name for name in _COLUMNS if name not in table.frame]:
        raise InputError(f"{quoted(table.name)} is not a whole send list: it lacks {listed(missing)}. {_FULL_RECORD}")
    rows = np.arange(table.frame.height)
    status = table.as_typed("status").str.strip_chars().fill_null("")
    if (odd := (~status.is_in(STATUSES)).arg_true()).len():
        raise InputError(
            f"Row {table.row_number(odd[0])} of the list has the status {quoted(status[odd[0]])}, which is not one of "
            "a list's. Give the record as it was downloaded."
        )
    sent, held = flag_column(table, "send"), flag_column(table, "holdout")
    if not sent.any():
        raise InputError("Nobody on this list was sent the offer, so there is nothing to measure.")
    if sent.all():
        raise InputError(
            f"Everyone in {quoted(table.name)} was sent the offer, so it has no control group to measure them against. "
            f"{_FULL_RECORD}"
        )
    if not held.any():
        raise InputError(
            "Nobody chosen for this list was held back, so what they would have done without the offer is not known. "
            "Those not chosen are different customers, and no control group. Hold some back from the next list."
        )
    chosen = status.is_in(_CHOSEN).to_numpy()
    share = sent[chosen].mean() if chosen.any() else 0.0
    chance = number_column(table, "chance", rows) if "chance" in table.frame else chosen * share
    offer = table.as_typed("offer").str.strip_chars().replace("", None)
    if (wrong := (sent | held) & ~((chance > 0) & (chance < 1) & offer.is_not_null().to_numpy()) | (sent & held)).any():
        raise InputError(
            f"Row {table.row_number(int(wrong.argmax()))} of the list contradicts itself on whether the customer could "
            "be sent an offer. Give the record as it was downloaded: one edited by hand is no longer a random split."
        )
    for name in _FIGURES:  # they may be blank only for those who were left off
        number_column(table, name, rows[status.is_in(_CONTACTABLE).to_numpy()])
    numbers = {name: table.column(name).cast(pl.Float64) for name in _FIGURES}
    frame = pl.DataFrame(numbers | {"offer": offer, "send": sent.astype(np.int8), "status": status, "chance": chance})
    return Record(table, frame.with_columns(pl.col("decile").clip(1, 10).cast(pl.Int8)))


@dataclass(frozen=True, eq=False)
class RecordedTest:
    """A list with an outcome beside it, as the test that it is."""

    table: Table
    """With each customer's arm in `offer`, and their chances in place of the list's other columns."""
    chances: dict[str, str]

    def roles(self, given: Roles) -> Roles:
        """The arm is not open to choice."""
        return replace(given, treatment="offer", control=NO_OFFER)

    def design(self, given: Design) -> Design:
        """Nor are the chances."""
        return replace(given, propensity=self.chances, adjust=False)


def as_test(table: Table, treatment: str | None) -> RecordedTest | None:
    """None for any other file, and where the analyst has named an arm that is right as it stands."""
    if not is_record(table) or treatment not in (None, "offer", "send", "holdout", "status"):
        return None
    record = read_record(table)
    if treatment not in (None, "offer") and record.chosen.all():
        return None
    if not guessing.outcome_candidates(table, {*OWN_COLUMNS, record.key}):
        raise no_outcome(table, {*OWN_COLUMNS, record.key})
    chances = record.chances()
    names = {offer: "chance" if len(chances) == 1 else f"chance of {offer}" for offer in chances}
    new = pl.DataFrame({"offer": record.arms(NO_OFFER)} | {names[offer]: one for offer, one in chances.items()})
    kept = [column for column in table.frame if column.name not in {*OWN_COLUMNS, *names.values()}]
    added = read_table(new, kinds={"offer": "text"})
    note = "This is a send list. Those sent the offer are compared with those who had the same chance of it."
    joined = replace(
        table,
        frame=pl.DataFrame([*kept, *added.frame]),
        notes=(*table.notes, note),
        _as_typed=lambda name: (added if name in new else table).as_typed(name),
    )
    return RecordedTest(joined, names)


def no_outcome(table: Table, taken: set[str | None]) -> InputError:
    """What to say when no column is plainly the outcome."""
    if found := list(guessing.outcome_candidates(table, taken))[:8]:
        question = f"Which column of {quoted(table.name)} says what each customer did after the send?"
        return Question(question, option="outcome", choices={name: name for name in found})
    return InputError(
        f"{quoted(table.name)} does not say what the customers did. Add a column of their outcome after the send, "
        "as an amount or yes/no."
    )
