"""One pass over the orders, which keeps the rows of the roster's customers and a tally of the whole export."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from upliftcore.arrays import Ints
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.exports.clocks import MOMENT, moments, zone_kinds
from upliftcore.data.exports.inputs.sources import Export
from upliftcore.data.exports.keys import UNKNOWN, Match, Roster
from upliftcore.data.exports.orders.lines import column_kinds, with_money
from upliftcore.data.exports.orders.parts import Parts
from upliftcore.errors import InputError
from upliftcore.parallel import one_ahead
from upliftcore.reading import Table
from upliftcore.reading.cells import numbers
from upliftcore.reading.ids import id_text
from upliftcore.reading.wording import listed

_STRAY_SHARE = 0.02
_LONGEST_LULL = 45


class Scan:
    """Fills `parts`. Beside the money, a row there has `who`, its `row` in the file, its moment, a hash of its `order`
    and one of all its cells, `copy`, and perhaps the `codes` of its `category` and `channel`.
    """

    def __init__(
        self,
        export: Export,
        choices: ExportChoices,
        roster: Roster,
        first_send: int | None,
        parts: Parts,
        carried: Sequence[str],
    ) -> None:
        self.export, self.choices, self.roster, self.first_send = export, choices, roster, first_send
        self.rows = self.guests = self.undated = 0
        self.first_undated: int | None = None
        self.sales_by_day = Counter[int]()
        self.zones: set[bool] = set()
        self.statuses: set[str] = set()
        self.found = np.zeros(len(roster), dtype=bool)
        self.codes: dict[str, int] = {}
        # Counted before the first send, so that nothing that came later has a say in which features there are.
        self.early_refunds = False
        self.early_labels = {"category": Counter[str](), "channel": Counter[str]()}
        self._latest: dict[str, list[pl.DataFrame]] = {name: [] for name in carried}
        self._currencies: set[str] = set()
        self._strangers = [pl.Series(dtype=pl.UInt64)]
        self._above: pl.DataFrame | None = None
        with export.blamed():
            self._kinds = column_kinds(export.glance, choices)
            for piece in export.pieces:
                with piece.blamed():
                    for rows in one_ahead(map(self._rows, one_ahead(piece.batches(self._kinds)))):
                        parts.add(rows)
            if not self.sales_by_day:
                raise InputError(f'No row has both a "{choices.order_date}" and a "{choices.amount}". Fill them in.')

    @property
    def match(self) -> Match:
        """How many of the roster have orders, and how many others do."""
        both = int(self.found.sum())
        return Match(self.export.name, len(self.roster), both + pl.concat(self._strangers).n_unique(), both)

    @property
    def currency(self) -> str | None:
        """The sign that the amounts were typed with, or else what the currency column says."""
        code = numbers.units(pl.Series(list(self._currencies), dtype=pl.String)).first()
        return self.export.glance.currency(str(self.choices.amount)) or (None if code is None else str(code))

    @property
    def span(self) -> tuple[int, int]:
        """The first and last day of the export. A few rows far outside, such as 1970-01-01, do not stretch it."""
        early = {day: n for day, n in self.sales_by_day.items() if self.first_send is None or day < self.first_send}
        return _span(early or self.sales_by_day)[0], _span(self.sales_by_day)[1]

    def latest(self, who: pl.Series) -> dict[str, pl.Series]:
        """For each column that is carried, what these customers' latest orders hold, blanks aside."""
        said = {name: _latest(found) for name, found in self._latest.items()}
        return {
            name: who.replace_strict(one["who"], one["cell"], default=None, return_dtype=pl.String)
            for name, one in said.items()
        }

    def _rows(self, table: Table) -> pl.DataFrame:
        choices = self.choices
        rows = moments(table, str(choices.order_date), choices.zone).with_columns(
            id=id_text(table.as_typed(str(choices.orders_key))),
            order=table.as_typed(choices.order_id) if choices.order_id else pl.lit(None, pl.String),
        )
        cells = [column.cast(pl.Float64) if column.dtype.is_numeric() else column for column in table.frame]
        copy = pl.DataFrame([one.alias(str(i)) for i, one in enumerate([*cells, rows["second"]])]).hash_rows()
        rows = with_money(self._continued(rows), table, choices, self._kinds, self.statuses)
        who = self.roster.find(rows["id"])
        self._tally(rows, who, table)
        labels = {kind: table.as_typed(name) for kind in self.early_labels if (name := getattr(choices, kind))}
        rows = rows.drop("id").with_columns(who=who, row=table.row_numbers, copy=copy, **labels)
        order = pl.when(pl.col("order").is_not_null()).then(rows.select("order", "who").hash_rows())
        rows = rows.with_columns(order=order).filter(pl.col("who") != UNKNOWN)
        if rows["day"].has_nulls():
            undated = rows.filter(pl.col("day").is_null(), pl.col("amount").is_not_null())["row"]
            self.undated += len(undated)
            self.first_undated = self.first_undated or next(iter(undated), None)
        return self._coded(rows.drop_nulls("day"))

    def _continued(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Some exports give the customer and the date on an order's first line only."""
        height = rows.height
        if self.choices.order_id and (rows["id"].has_nulls() or rows["day"].has_nulls()):
            rows = rows if self._above is None else pl.concat([self._above, rows])
            new_order = (pl.col("order") != pl.col("order").shift()).fill_null(True)
            for names in (("id",), MOMENT):
                source = pl.when(new_order | pl.col(names[0]).is_not_null()).then(pl.int_range(pl.len()))
                rows = rows.with_columns(pl.col(names).gather(source.forward_fill()))
        self._above = rows.tail(1)
        return rows.tail(height)

    def _coded(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Count what the early rows hold, and keep a number in place of each label."""
        early = pl.col("day") < (np.iinfo(np.int32).max if self.first_send is None else self.first_send - 1)
        self.early_refunds |= bool(rows.select((early & (pl.col("amount") < 0)).any()).item())
        for kind, counts in self.early_labels.items():
            if kind in rows:
                codes = {}
                for spelling, count in rows.group_by(kind).agg(early.sum()).drop_nulls().iter_rows():
                    if label := " ".join(spelling.lower().split()):
                        counts[label] += count
                        codes[spelling] = self.codes.setdefault(label, len(self.codes))
                rows = rows.with_columns(pl.col(kind).replace_strict(codes, default=None, return_dtype=pl.Int32))
        return rows

    def _tally(self, rows: pl.DataFrame, who: Ints, table: Table) -> None:
        self.rows += rows.height
        self.guests += rows["id"].null_count()
        self.zones |= zone_kinds(rows)
        self.found[who[who != UNKNOWN]] = True
        self.sales_by_day.update(dict(rows["day"].filter(rows["amount"] >= 0).drop_nulls().value_counts().iter_rows()))
        self._strangers.append(rows["id"].filter(who == UNKNOWN).drop_nulls().hash())
        if sum(map(len, self._strangers[1:])) > max(len(self._strangers[0]), 4_000_000):
            self._strangers = [pl.concat(self._strangers).unique()]
        for column, found in self._latest.items():
            cells = rows.select("day", "second", who=who, cell=table.as_typed(column).str.strip_chars())
            found.append(cells.filter(pl.col("who") != UNKNOWN, pl.col("cell") != ""))
            if sum(map(len, found)) > 2 * len(self.roster):
                found[:] = [_latest(found)]
        if name := self.choices.order_currency:
            self._currencies |= {code.strip().upper() for code in table.as_typed(name).unique().drop_nulls()} - {""}
            if len(self._currencies) > 1:
                raise InputError(
                    f'Column "{name}" has {listed(sorted(self._currencies))}, which cannot be added up. Export the '
                    'amounts in one currency. If they already are, give "" as `order_currency`.'
                )


def _latest(cells: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(cells).sort("day", "second", maintain_order=True).unique("who", keep="last")


def _span(by_day: dict[int, int]) -> tuple[int, int]:
    days, counts = np.array(sorted(by_day.items())).T
    stretch = np.cumsum(np.diff(days, prepend=days[0]) > _LONGEST_LULL)
    real = days[np.bincount(stretch, counts)[stretch] >= min(_STRAY_SHARE * counts.sum(), counts.max())]
    return int(real[0]), int(real[-1])
