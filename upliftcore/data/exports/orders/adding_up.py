"""Adds up the orders for each send, a part at a time, and stops where they cannot give true totals."""

from collections import Counter
from pathlib import Path

import polars as pl

from upliftcore.data.exports.choices import History, Recipe
from upliftcore.data.exports.clocks import ask_for_zone, day_number, spoken, zone_kinds
from upliftcore.data.exports.inputs.layout import Layout
from upliftcore.data.exports.keys import Roster
from upliftcore.data.exports.orders import features
from upliftcore.data.exports.orders.merging import Merger
from upliftcore.data.exports.orders.parts import Parts
from upliftcore.data.exports.orders.scanning import Scan
from upliftcore.data.exports.table import DailySpend
from upliftcore.errors import InputError, Question
from upliftcore.parallel import one_ahead
from upliftcore.reading.wording import counted, listed

_PARTS = 64
_TOP = 3
_STALE_DAYS = 7
_ENOUGH_HISTORY = 0.9


class OrderTotals:
    """`frame` has a row for each of `sends`, which gives `who` and the moment of the send.

    Sends that have no moment are today's customers: they get history as of one day, and no outcomes.
    """

    def __init__(self, layout: Layout, roster: Roster, sends: pl.DataFrame, recipe: Recipe | None) -> None:
        export, choices = layout.tables["orders_table"], layout.choices
        self.choices, self.is_test = choices, "send_day" in sends
        first_send = sends.select(pl.min("send_day")).item() if self.is_test else None
        may_spill = all(isinstance(piece.source, str | Path) for piece in export.pieces)
        with (
            Parts(1 if export.is_short and not export.parts else _PARTS, may_spill=may_spill) as parts,
            export.blamed(),
        ):
            self.scan = Scan(export, choices, roster, first_send, parts, layout.contact_columns)
            self.start, self.end = self.scan.span
            if choices.exported_on:
                self.end = max(self.end, day_number(choices.exported_on) - 1)
            if not self.scan.found.any():
                raise InputError(
                    f'No "{choices.orders_key}" is among the customers, whose IDs are like "{roster.ids[0]}". '
                    "Choose the column that holds the same IDs in both tables."
                )
            self.as_of = self.end + 1 if choices.as_of is None else day_number(choices.as_of)
            if not self.is_test:
                no_time = pl.lit(None, pl.Int32)
                sends = sends.with_columns(send_day=self.as_of, send_second=no_time, send_offset=no_time)
            self.sends = sends.select("who", "send_day", "send_second", "send_offset").with_row_index("send")
            self.first, self.last = sends.select(pl.min("send_day"), last=pl.max("send_day")).row(0)
            self.history = recipe.history if recipe else self._history()
            self._check_window() if self.is_test else self._check_freshness()
            self.merger = Merger(choices)
            self.frame, self.daily = self._add_up(parts)
            self._check_rows()

    @property
    def notes(self) -> list[str]:
        """What was read, and what was done to it."""
        scan, skipped = self.scan, self.scan.undated + self.merger.tally["unpriced"]
        return [
            f'"{scan.export.name}" has {counted(scan.rows, "row")}, from {spoken(self.start)} to {spoken(self.end)}.',
            *([] if self.choices.order_id else ["The orders have no number, so each row counts as one order."]),
            *([f"Left out {counted(scan.guests, 'row')} of orders with no customer."] if scan.guests else []),
            *([f"Left out {counted(skipped, 'row')} of orders with no date or no amount."] if skipped else []),
            *([f"Took the status {listed(sorted(scan.statuses), 'or')} for a sale."] if len(scan.statuses) > 1 else []),
            *self.merger.notes(),
        ]

    def _history(self) -> History:
        def top(counts: Counter[str]) -> tuple[str, ...]:
            ranked = sorted(+counts, key=lambda label: (-counts[label], label))
            return tuple(ranked[: min(_TOP, len(ranked) - 1)])  # the last one's share is what the others leave

        labels, choices = self.scan.early_labels, self.choices
        days = self.last - self.start + bool(self.sends["send_second"].count())
        refunds = self.scan.early_refunds or bool(choices.refund)
        return History(max(days, 0), refunds, bool(choices.discount), top(labels["category"]), top(labels["channel"]))

    @property
    def _days_covered(self) -> int:
        """For how many whole days after their send every customer's orders are known."""
        begun = pl.col("send_day") + pl.col("send_second").is_not_null()
        return int(self.end + 1 - self.sends.select(begun.max()).item())

    def _check_window(self) -> None:
        sent = self.sends.select(second="send_second", offset="send_offset")
        ask_for_zone(zone_kinds(sent), self.scan.zones)
        days, covered = self.choices.days, self._days_covered
        if covered >= days:
            return
        finding = (
            f"The orders end on {spoken(self.end)}, but the {days} days after the last send run to "
            f"{spoken(self.end + days - covered)}. Export them again once that day is over, or if nothing was sold "
            "since, give the day of the export (`exported_on`)."
        )
        if covered < 1:
            raise InputError(finding)
        shorter = {f"Measure over {counted(covered, 'day')}": covered}
        raise Question(f"{finding} Or measure over a shorter time?", option="days", choices=shorter)

    def _check_freshness(self) -> None:
        if self.as_of - self.end > _STALE_DAYS:
            raise InputError(
                f"The orders end on {spoken(self.end)}, so as of {spoken(self.as_of)} every customer would seem to "
                "have stopped buying. Export them again, or choose an earlier day (`as_of`)."
            )
        if self.as_of - self.start < max(_ENOUGH_HISTORY * self.history.days, 1):
            raise InputError(
                f"The orders start on {spoken(self.start)}, but the features need {counted(self.history.days, 'day')} "
                f"of history. Export the orders from {spoken(self.as_of - max(self.history.days, 1))} on."
            )
        needs = {"discount": self.history.discounts, "category": self.history.categories}
        for name, needed in (needs | {"channel": self.history.channels}).items():
            if needed and not getattr(self.choices, name):
                raise InputError(f"The model uses each order's {name}, and no column gives it. Export that column too.")

    def _check_rows(self) -> None:
        self.merger.ask()
        gaps = {
            self.choices.order_date: (self.scan.undated, self.scan.first_undated),
            self.choices.amount: (self.merger.tally["unpriced"], self.merger.first.get("unpriced")),
        }
        for name, (count, first) in gaps.items():
            if count and not self.choices.skip_incomplete:
                raise Question(
                    f'"{name}" is blank in {counted(count, "row")}, the first in row {first}. Fill them in, or go on '
                    "without them?",
                    option="skip_incomplete",
                    choices={"Leave those rows out": True},
                )

    def _add_up(self, parts: Parts) -> tuple[pl.DataFrame, DailySpend | None]:
        days = self.choices.days if self.is_test else None
        before = max(0, min(self.choices.days, self.first - self.start - 1))
        after = min(2 * self.choices.days, self._days_covered)
        sends = self.sends.with_columns(part=pl.col("who") % parts.count).partition_by("part", as_dict=True)
        sums, daily = [], []
        for part, rows in one_ahead((part, self.merger.merged(rows)) for part, rows in parts.drain()):
            placed = features.placed(rows.lazy(), sends[(part,)].lazy(), self.history)
            queries = [features.totals(placed, self.history, self.scan.codes, days)]
            if self.is_test:
                near = placed.filter(pl.col("after").is_between(-before, after - 1), pl.col("spend") != 0)
                queries.append(near.select("send", pl.col("after").cast(pl.Int16), "spend"))
            found = pl.collect_all(queries, engine="streaming")
            sums.append(found[0])
            daily += found[1:]
        every = self.sends.select("send").join(pl.concat(sums), on="send", how="left", maintain_order="left")
        frame = features.finished(every, self.history, outcomes=self.is_test)
        return frame, DailySpend(pl.concat(daily), every.height, before, after, days) if days else None
