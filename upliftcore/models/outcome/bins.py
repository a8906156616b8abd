"""Columns cut into bins, so that any curve along a column is a short table."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.metrics.binning import locate

QUANTILES = 128
EVEN_STEPS = 64
COMMON_LEVELS = 12
"""Categories that get a coefficient of their own in a regression. Rarer ones are pooled (see `pooled_levels`)."""


@dataclass(frozen=True)
class Axis:
    """How one column is cut. Bin i ends at `edges[i]`, and the bin after the highest one holds blanks."""

    column: int
    edges: Floats

    def locate(self, values: Floats) -> Ints:
        return locate(values, self.edges).astype(np.uint8 if len(self.edges) < 255 else np.uint16)


def _edges(known: Floats) -> Floats:
    """Cuts between the distinct values of a sorted column: at quantiles, and at even steps to resolve long tails."""
    distinct = np.append(known[:1], known[1:][known[1:] != known[:-1]])
    if len(distinct) > QUANTILES:
        quantiles = known[np.arange(1, QUANTILES) * len(known) // QUANTILES]
        cuts = np.concatenate([known[:1], quantiles, np.linspace(known[0], known[-1], EVEN_STEPS, dtype=np.float64)])
        below = np.unique(np.searchsorted(distinct[:-1], cuts, side="right") - 1)
    else:
        below = np.arange(len(distinct) - 1)
    return np.asarray((distinct[below].astype(np.float64) + distinct[below + 1]) / 2)


@dataclass(frozen=True)
class BinnedFeature:
    """A training column in bins."""

    axis: Axis
    is_category: bool
    bins: Ints
    share: Floats
    """Of the rows, in each bin."""
    value: Floats
    """The mean of each bin but the blank one, with far outliers pulled in."""

    @classmethod
    def cut(cls, column: int, values: Floats, levels: int = 0) -> Self:
        values = np.ascontiguousarray(values)
        # One sort gives the edges and the bins, in half the time of looking each row up.
        order = np.argsort(np.where(np.isnan(values), np.inf, values))
        known = values[order[: np.count_nonzero(~np.isnan(values))]]
        axis = Axis(column, np.arange(levels - 1) + 0.5 if levels else _edges(known))
        count = np.diff([0, *known.searchsorted(axis.edges, side="right"), len(known), len(values)])
        bins = np.empty(len(values), dtype=np.min_scalar_type(len(count) - 1))
        bins[order] = np.arange(len(count)).repeat(count)
        value = np.bincount(bins, values, len(count))[:-1] / np.maximum(count[:-1], 1)
        if len(known):
            low, high = (float(known[i]) for i in (len(known) // 100, -1 - len(known) // 100))
            if high > low:
                value = value.clip(low - 3 * (high - low), high + 3 * (high - low))
        return cls(axis, levels > 0, bins, count / len(values), value)

    @cached_property
    def rank(self) -> Floats:
        """The middle of each bin but the blank one, from 0 to 1 in the order of the rows."""
        share = self.share[:-1]
        return np.asarray((share.cumsum() - share / 2) / (share.sum() or 1))

    @cached_property
    def score(self) -> Floats:
        """Close to the normal score of each `rank`: a scale that suits skewed and symmetric columns alike."""
        return np.asarray(np.log((self.rank + 0.005) / (1.005 - self.rank)) / 1.7)

    @cached_property
    def lines(self) -> Floats:
        """The plainest tables, one to a row: the value itself or a flag for each common category, and blank or not."""
        size = len(self.share)
        flags = [*range(min(size - 1, COMMON_LEVELS) if self.is_category else 0), size - 1]
        tables = self.standardise((np.arange(size) == np.array(flags)[:, None]).astype(np.float64))
        if not self.is_category:
            value = self.fill_blank(self.value[None])
            tables = np.vstack([self.standardise(value, floor=0), tables])
        return np.asarray(tables[np.ptp(tables[:, self.share > 0], axis=1) > 1e-6])

    def fill_blank(self, tables: Floats) -> Floats:
        """Extend tables to the blank bin, which gets their average."""
        share = self.share[:-1]
        return np.column_stack([tables, tables @ share / (share.sum() or 1)])

    def standardise(self, tables: Floats, floor: float = 0.25) -> Floats:
        """Mean 0 and spread 1 over the rows. The `floor` on the spread keeps a rare flag from being blown up."""
        centred = tables - (tables @ self.share)[:, None]
        spread = np.maximum(np.sqrt(centred**2 @ self.share), floor)
        return np.asarray(centred / np.where(spread > 0, spread, 1)[:, None])

    def total(self, values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """The sum in each bin of `values`, which belong to `rows`."""
        return np.asarray(np.bincount(self.bins[rows], values, len(self.share)), dtype=np.float64)


BinnedFeatures = Mapping[int, BinnedFeature]


def cut_columns(x: Floats, levels: tuple[int, ...]) -> dict[int, BinnedFeature]:
    """The columns that vary, by their position in `x`."""
    columns = (BinnedFeature.cut(j, x[:, j], count) for j, count in enumerate(levels))
    return {column.axis.column: column for column in columns if len(column.lines)}


def relevance(column: BinnedFeature, weight: Floats, xty: Floats, rows: Ints | slice = slice(None)) -> float:
    """A quick score of what a column explains alone: about 1 for noise, and like a squared z-score for a signal.

    `xty` is a centred target times its `weight`, the inverse of its variance.
    """
    bins, lines = column.bins[rows].astype(np.intp), column.lines
    mass, total = (np.bincount(bins, sums, len(column.share)).astype(np.float64) for sums in (weight, xty))
    straight = (lines @ total) ** 2 / (lines**2 @ mass + 1)
    if not column.is_category:
        sixth = np.append((column.rank * 6).astype(np.intp), 6)
        mass, total = (np.bincount(sixth, sums).astype(np.float64) for sums in (mass, total))
    freedom = max(int(np.count_nonzero(mass)) - 1, 1)
    uneven = (np.sum(total**2 / (mass + 1)) - freedom) / np.sqrt(freedom)
    return float(max(straight.max(initial=0) - np.log(len(lines) or 1), uneven))
