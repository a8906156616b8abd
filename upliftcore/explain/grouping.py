"""A column cut into a few groups that a person can read: ranges with round edges, or the commonest labels."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.guessing import sample_rows
from upliftcore.metrics.binning import locate, physical, quantile_edges
from upliftcore.reading.series import commonest_first

_MOST_LABELS = 20


@dataclass(frozen=True)
class Grouped:
    """Each row's group, and what the groups are."""

    group: Ints
    """The last group is the blanks."""
    names: list[str]
    edges: list[float]
    """For numbers and dates: the top of each group, which belongs to it."""
    labels: list[str]
    """For text: one for each group. The rest make one more."""


def show_edge(value: float, is_date: bool) -> str:
    """As a person or SQL would write it."""
    if is_date:
        return (date(1970, 1, 1) + timedelta(days=value)).isoformat()
    return np.format_float_positional(value, trim="-")


def group_column(column: pl.Series, count: int) -> Grouped:
    """Numbers and dates make about `count` groups."""
    if column.dtype == pl.String:
        labels = commonest_first(column).head(_MOST_LABELS).to_list()
        code = column.cast(pl.Enum(labels), strict=False).to_physical().cast(pl.Int16).fill_null(len(labels))
        return Grouped(code.to_numpy() + column.is_null().to_numpy(), [*labels, "(other)", "(blank)"], [], labels)
    values, is_date = physical(column), column.dtype == pl.Date
    some = values[sample_rows(len(values), 50_000)]
    distinct = np.unique(some[~np.isnan(some)])
    short = len(distinct) <= count
    edges = distinct[:-1].tolist() if short else _round_edges(some[~np.isnan(some)], count, is_date)
    if short and np.isin(values[~np.isnan(values)], distinct).all():
        names = [show_edge(value, is_date) for value in distinct] or ["(any)"]
    elif edges:
        names = _band_names(edges, is_date, whole=not np.any(values - np.floor(values) > 0))
    else:
        names = ["(any)"]
    group = locate(values, edges).astype(np.int16)
    return Grouped(group, [*names, "(blank)"], edges, [])


def _band_names(edges: list[float], is_date: bool, *, whole: bool) -> list[str]:
    """A band of whole numbers or of days starts at the one after the last band's end."""
    tops = np.floor(edges).tolist() if whole else edges
    to = " to " if is_date or tops[0] < 0 else "–"
    ends = (dict.fromkeys(show_edge(end, is_date) for end in (low + whole, high)) for low, high in pairwise(tops))
    return [f"≤ {show_edge(tops[0], is_date)}", *map(to.join, ends), f"> {show_edge(tops[-1], is_date)}"]


def _round_edges(values: Floats, count: int, is_date: bool) -> list[float]:
    cuts = quantile_edges(np.sort(values), np.arange(1, count) / count)
    if not is_date and len(cuts) > 1:
        gaps = np.minimum(np.diff(cuts, prepend=-np.inf), np.diff(cuts, append=np.inf))
        cuts = np.unique([round(float(cut), int(np.ceil(-np.log10(gap)))) for cut, gap in zip(cuts, gaps, strict=True)])
    return [float(cut) + 0.0 for cut in cuts if cut < values.max()]
