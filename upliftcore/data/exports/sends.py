"""The send log as one row for each send, and the customer table as one row for each customer."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Ints
from upliftcore.data import guessing
from upliftcore.data.contact_words import read_heading
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.exports.clocks import DAY, MOMENT, day_number, moments
from upliftcore.data.exports.inputs.sources import Export
from upliftcore.data.exports.keys import UNKNOWN, Match, Roster
from upliftcore.errors import InputError, Question
from upliftcore.reading import Table, yes_no
from upliftcore.reading.ids import id_text
from upliftcore.reading.series import each_column
from upliftcore.reading.wording import counted, quoted

SEND_MOMENT = [f"send_{name}" for name in MOMENT]


def read_sends(export: Export, choices: ExportChoices) -> tuple[Table, Roster, pl.DataFrame, list[str]]:
    """The log, its customers, notes, and for each send its `position` in the log, `who`, `arm` and moment."""
    table = export.read({choices.send_date: "date"} if choices.send_date else {})
    with export.blamed():
        roster = Roster(table.as_typed(str(choices.sends_key)), choices.ids)
        arm = table.labels(str(choices.treatment)).cast(pl.String)
        sends = pl.DataFrame({"who": roster.rows, "arm": arm}).with_row_index("position")
        if choices.send_date:
            sends = sends.hstack(moments(table, choices.send_date, choices.zone))
        else:
            sends = sends.with_columns(**dict.fromkeys(MOMENT, pl.lit(None, pl.Int32)))
        if choices.sent_on:
            sends = sends.with_columns(pl.col("day").fill_null(day_number(choices.sent_on)))
        sends = sends.filter(pl.col("who") != UNKNOWN)
        if sends.is_empty():
            raise InputError(f'"{choices.sends_key}" is blank in every row. Choose the column of IDs.')
        if not sends["day"].count():
            raise InputError("No row has a send date. Give the day of the send (`sent_on`).")
        notes = []
        if sends.height > len(roster):
            every, sends = sends, _without_repeats(sends, table, choices)
            if (dropped := every.join(sends, on="position", how="anti")).height:
                for name in (name for name in table.frame.columns if read_heading(name).sides):
                    _disagreeing(table, name, every.join(dropped, on="who", how="semi"), may_be_consent=True)
                notes.append(f"Left out {counted(dropped.height, 'later row')} for the same customer's send.")
    return table, roster, sends.rename(dict(zip(MOMENT, SEND_MOMENT, strict=True))), notes


def _without_repeats(sends: pl.DataFrame, table: Table, choices: ExportChoices) -> pl.DataFrame:
    """A customer who is in two arms at once keeps both rows, for the campaign's own check to find."""
    sends = sends.unique(["who", "arm", *MOMENT], keep="first", maintain_order=True)
    instant = pl.col("day").cast(pl.Int64) * DAY + pl.col("second").fill_null(0) - pl.col("offset").fill_null(0)
    again = sends.filter(instant.n_unique().over("who") > 1)
    if again.height and choices.resends is None:
        raise Question(
            f"{counted(again['who'].n_unique(), 'customer')} stand in the log with more than one date, the first in "
            f"row {table.row_number(again['position'][0])}. Which sends count?",
            option="resends",
            choices={"The first: later ones are reminders": "first", "Each: they are separate tests": "each"},
        )
    if choices.resends == "first":
        sends = sends.filter((instant == instant.min().over("who")).fill_null(True))
        sends = sends.sort("day", nulls_last=True).unique(["who", "arm"], keep="first").sort("position")
    return sends


def comparable_dates(sends: pl.DataFrame, ids: pl.Series, known: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """Give sends with no date the dates of the others, in the same proportions, and say so.

    Where a column of `known`, such as a wave, goes with the date, the proportions are those of the customer's own wave.
    Who gets which date is a fixed shuffle of their IDs, so neither the order of the rows nor their orders play a part.
    """
    undated = sends["send_day"].is_null().to_numpy()
    name, group = _what_sets_the_date(sends["send_day"], known)
    sends = sends.with_columns(group=group, id=ids.gather(sends["who"])).with_row_index("index")
    dated = sends.filter(~undated).sort(*SEND_MOMENT)
    waiting = sends.filter(undated).sort("id", "arm")
    waiting = waiting[np.random.default_rng(0).permutation(waiting.height)]
    peers = dated.partition_by("group", as_dict=True)
    waiting = waiting.with_columns(group=pl.when(pl.col("group").is_in(dated["group"].implode())).then("group"))
    donor = np.arange(sends.height)
    for level, some in waiting.partition_by("group", as_dict=True).items():
        among = peers.get(level, dated)["index"]
        donor[some["index"]] = among.gather(((np.arange(some.height) + 0.5) * len(among) / some.height).astype(int))
    within = f' with the same "{name}"' if name else ""
    note = f"Gave {counted(waiting.height, 'customer')} with no send date the dates of the others{within}."
    return sends.with_columns(pl.col(SEND_MOMENT).gather(donor)).drop("group", "id", "index"), note


def _what_sets_the_date(day: pl.Series, known: pl.DataFrame) -> tuple[str | None, Ints]:
    """The column that best explains the send dates, if any does so beyond chance, and each row's level of it."""
    from scipy.stats import f as f_distribution

    dated, days = day.is_not_null().to_numpy(), day.drop_nulls().to_numpy().astype(float)
    best: tuple[float, str | None, Ints] = (0.0, None, np.zeros(len(day), dtype=np.int64))
    for name, column in each_column(known if days.std() else known.select()):
        level = column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
        sizes = np.bincount(level[dated], minlength=level.max() + 1)
        levels = np.count_nonzero(sizes)
        # A column that the undated lack, such as a message's ID or whether it was opened, says nothing about them.
        shared = (sizes[level[~dated]] > 0).mean() > 0.9 and (level[~dated] > 0).mean() > 0.5
        if not shared or not 1 < levels <= len(days) / 3:
            continue
        means = np.bincount(level[dated], days, len(sizes)) / sizes.clip(1)
        left = float(np.mean((days - means[level[dated]]) ** 2) / days.var())
        ratio = (1 - left) / (levels - 1) / max(left / (len(days) - levels), 1e-300)
        explained = 1 - left * (len(days) - 1) / (len(days) - levels)
        # So does one that is the same for all of them, unless it is their wave, which all but fixes the date.
        is_trace = len(np.unique(level[~dated])) == 1 and explained < 0.9
        if f_distribution.sf(ratio, levels - 1, len(days) - levels) < 1e-4 and explained > best[0] and not is_trace:
            best = (explained, name, level)
    return best[1], best[2]


@dataclass(frozen=True)
class CustomerRows:
    """Where each of the roster's customers stands in the customer table."""

    position: pl.Series
    """Null for one who is not in it."""
    disputed: dict[str, pl.Series]
    """For each column on which some customer's rows disagree, who they are."""
    match: Match


def find_customers(export: Export, key: str, roster: Roster) -> CustomerRows:
    """A customer with several rows gets one, which is blank where they disagree."""
    table = export.table
    with export.blamed():
        text = id_text(table.as_typed(key))
        rows = pl.DataFrame({"who": roster.find(text)}).with_row_index("position").filter(pl.col("who") != UNKNOWN)
        first = rows.unique("who", keep="first")
        repeated, disputed = rows.filter(pl.col("who").is_duplicated()), dict[str, pl.Series]()
        for name in (name for name in table.frame.columns if repeated.height and name != key):
            heading = read_heading(name)
            unsure = "status" in guessing.words(name) or yes_no(table.frame[name]) is not None
            who = _disagreeing(table, name, repeated, may_be_consent=bool(heading.sides or heading.leans or unsure))
            disputed |= {name: who} if len(who) else {}
    position = pl.Series(dtype=pl.UInt32).clear(len(roster)).scatter(first["who"], first["position"])
    theirs = (
        first.height + text.filter(~pl.Series(np.isin(np.arange(len(text)), rows["position"]))).drop_nulls().n_unique()
    )
    return CustomerRows(position, disputed, Match(export.name, len(roster), theirs, first.height))


def _disagreeing(table: Table, name: str, rows: pl.DataFrame, *, may_be_consent: bool) -> pl.Series:
    """The customers whose several `rows` differ in a column. Losing an opt-out would put someone on a list."""
    cells = table.as_typed(name) if name in table.problems else table.frame[name].alias("")
    differing = rows.with_columns(cell=cells.gather(rows["position"])).filter(pl.col("cell").n_unique().over("who") > 1)
    if may_be_consent and differing.height:
        first, *_, last = differing.filter(pl.col("who") == pl.first("who"))["position"]
        raise InputError(
            f"Rows {table.row_number(first)} and {table.row_number(last)} are the same customer, but disagree on "
            f"{quoted(name)}, which may say who can be contacted. Keep one row for each customer."
        )
    return differing["who"]
