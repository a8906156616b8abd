"""A table for people, which is shown as HTML and downloaded with the same columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import polars as pl

from upliftcore.report.units import UNKNOWN, Unit, percent

STYLE = """
.uc-scroll { overflow-x: auto; }
.uc-table { border-collapse: collapse; width: 100%; font-size: .85rem; font-variant-numeric: tabular-nums; }
.uc-table th, .uc-table td { padding: .35rem .4rem; border-bottom: 1px solid #8884; text-align: right; }
.uc-table td { white-space: nowrap; vertical-align: top; }
.uc-table th { font-weight: 600; vertical-align: bottom; line-height: 1.2; }
.uc-table th[title] { text-decoration: underline dotted #888; text-underline-offset: 3px; cursor: help; }
@media print { .uc-table th[title] { text-decoration: none; } }
.uc-table .text { text-align: left; white-space: pre-wrap; overflow-wrap: break-word; }
@media screen and (min-width: 900px) { .uc-table:not(.dense) :not(.text) + .text { padding-left: 1.5rem; } }
.uc-table td.tight { white-space: pre; }
.uc-table.dense { font-size: .8rem; }
.uc-table.dense th, .uc-table.dense td { padding: .35rem .3rem; }
.uc-table small { display: block; opacity: .7; font-size: .74rem; }
.uc-table small span { white-space: nowrap; }
.uc-table tr.marked td { background: #2b8cd81f; }
.uc-table tr.last td { border-bottom: 2px solid #2b8cd8; }
/* On a phone each row is a block of labelled cells, so that no column is out of sight. */
@media screen and (max-width: 640px) {
  .uc-stack, .uc-stack tbody { display: block; }
  .uc-stack thead { display: none; }
  .uc-stack tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); border-bottom: 1px solid #8888; }
  .uc-table.uc-stack tr td { border: 0; text-align: left; white-space: pre-wrap; overflow-wrap: anywhere; }
  .uc-stack td:first-child, .uc-stack td.text:not(.tight) { grid-column: 1 / -1; }
  .uc-stack td:first-child { font-weight: 600; }
  .uc-stack td:empty { display: none; }
  .uc-stack td::before { content: attr(data-title); display: block; font-size: .9em; font-weight: 400; opacity: .75; }
  .uc-stack tr.marked { background: #2b8cd81f; }
  .uc-table.uc-stack tr.marked td { background: none; }
}
"""
_FEW_COLUMNS = 3


@dataclass(frozen=True)
class SheetColumn:
    """Values, and how to show them."""

    title: str
    values: pl.Series
    show: Callable[[Any], str] | None = None
    """None for text."""
    help: str = ""
    interval: tuple[pl.Series, pl.Series] | None = None
    missing: str = UNKNOWN
    tight: bool = False
    """Text that is never wrapped."""
    excel: str = ""
    """The number format that shows the values as `show` does."""
    suffix: str = ""
    """Their unit, such as " per 100". A workbook adds it to a title that lacks it."""
    rows: Sequence["SheetColumn"] = ()
    """Where each row has its own unit, the columns that say how to show them."""
    detail: bool = False
    """Left out of the brief table."""

    @property
    def style(self) -> str:
        return "" if self.show else "text tight" if self.tight else "text"

    def spread(self) -> list["SheetColumn"]:
        """For a file, in which the ends of a range have columns of their own."""
        ends = zip(("low", "high"), self.interval or (), strict=False)
        return [self, *(replace(self, title=f"{self.title} (95% {end})", values=bound) for end, bound in ends)]


def text(title: str, values: pl.Series | Sequence[str | None], help: str = "", *, tight: bool = False) -> SheetColumn:
    """A column of words."""
    return SheetColumn(title, pl.Series(values, dtype=pl.String), None, help, missing="", tight=tight)


def count(title: str, values: pl.Series, help: str = "") -> SheetColumn:
    """A column of whole numbers."""
    return SheetColumn(title, values.cast(pl.Float64).round().cast(pl.Int64), "{:,}".format, help, excel="#,##0")


def share(
    title: str, values: pl.Series, help: str = "", interval: tuple[pl.Series, pl.Series] | None = None
) -> SheetColumn:
    """A column of fractions, as percentages."""
    bounds = interval and (interval[0] * 100, interval[1] * 100)
    return SheetColumn(title, values * 100, lambda value: percent(value / 100, 1), help, bounds, excel='0.0"%"')


def amount(
    title: str,
    values: pl.Series,
    unit: Unit,
    scale: Any,
    help: str = "",
    interval: tuple[pl.Series, pl.Series] | None = None,
    missing: str = UNKNOWN,
) -> SheetColumn:
    """Rounded to suit an error of about `scale`."""
    places = unit.places(scale)

    def rounded(column: pl.Series) -> pl.Series:
        scaled = column.cast(pl.Float64) * unit.factor
        return (scaled.round(places) if places >= 0 else (scaled / 10**-places).round() * 10**-places) + 0.0

    bounds = interval and (rounded(interval[0]), rounded(interval[1]))

    def show(value: float) -> str:
        return unit.bare(value / unit.factor, places)

    return SheetColumn(
        title, rounded(values), show, help, bounds, missing, excel=unit.excel(places), suffix=unit.suffix
    )


def stacked(cells: Sequence[SheetColumn]) -> SheetColumn:
    """Columns of one row each, one above the other. Each keeps its own unit and rounding."""
    ends = [pl.concat(end) for end in zip(*(one.interval for one in cells if one.interval), strict=True)]
    column = replace(cells[0], values=pl.concat(one.values for one in cells), rows=cells)
    return replace(column, interval=(ends[0], ends[1]) if ends else None, suffix="")


@dataclass(frozen=True)
class Sheet:
    """Columns of equal length."""

    columns: list[SheetColumn]
    marked: Sequence[bool] = ()
    """Rows to highlight."""
    dense: bool = False

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([part.values.alias(part.title) for column in self.columns for part in column.spread()])

    def html(self) -> str:
        head = "".join(_heading(column) for column in self.columns)
        cells = zip(*(_cells(column) for column in self.columns), strict=True)
        marked = [*self.marked, False]
        rows = []
        for i, row in enumerate(cells):
            kind = "" if i >= len(self.marked) or not marked[i] else "marked" if marked[i + 1] else "marked last"
            rows.append(f'<tr class="{kind}">{"".join(row)}</tr>')
        style = "uc-table" + " dense" * self.dense + " uc-stack" * (len(self.columns) > _FEW_COLUMNS)
        table = f'<table class="{style}"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>'
        return f'<div class="uc-scroll">{table}</div>'

    def plain(self) -> str:
        """Lined up for a terminal."""
        columns = [
            [column.title, *(_shown(column, i, value).replace("\n", ", ") for i, value in enumerate(column.values))]
            for column in self.columns
        ]
        aligned = [
            [(cell.rjust if column.show else cell.ljust)(max(map(len, cells))) for cell in cells]
            for column, cells in zip(self.columns, columns, strict=True)
        ]
        return "\n".join("  ".join(row).rstrip() for row in zip(*aligned, strict=True))

    def with_ranges(self) -> "Sheet":
        """For a terminal, where a range is written out beside its figure."""
        return Sheet([_with_range(column) for column in self.columns])

    def brief(self) -> "Sheet":
        """Without the columns of detail."""
        return Sheet([column for column in self.columns if not column.detail], self.marked)

    def only(self, *starts: str) -> "Sheet":
        return Sheet([column for column in self.columns if column.title.startswith(starts)], self.marked)


def _heading(column: SheetColumn) -> str:
    tip = f' title="{escape(column.help)}"' if column.help else ""
    return f'<th scope="col" class="{column.style}"{tip}>{escape(column.title)}</th>'


def _shown(column: SheetColumn, row: int, value: Any) -> str:
    show = (column.rows[row] if column.rows else column).show
    return column.missing if value is None else (show or str)(value)


def _ranges(column: SheetColumn) -> list[str]:
    ends = zip(*column.interval, strict=True) if column.interval else [(None, None)] * len(column.values)
    return [
        "" if low is None or low == high else f"{_shown(column, i, low)} to {_shown(column, i, high)}"
        for i, (low, high) in enumerate(ends)
    ]


def _with_range(column: SheetColumn) -> SheetColumn:
    each = enumerate(zip(column.values, _ranges(column), strict=True))
    cells = [_shown(column, i, value) + f" ({ends})" * bool(ends) for i, (value, ends) in each]
    return text(f"{column.title} (95% range)", cells) if column.interval else column


def _cells(column: SheetColumn) -> list[str]:
    cells = [escape(_shown(column, i, value)) for i, value in enumerate(column.values)]
    for i, ends in enumerate(_ranges(column)):
        # Each end is kept whole, or a narrow cell would break its line between a minus and a currency sign.
        cells[i] += f"<small><span>{escape(ends).replace(' to ', '</span> to <span>')}</span></small>" * bool(ends)
    return [f'<td class="{column.style}" data-title="{escape(column.title)}">{cell}</td>' for cell in cells]
