"""The stored form of a fitted function: sums of products of per-column tables, and small trees."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.models.outcome.bins import Axis, BinnedFeatures

MAX_LEAVES = 8
_ROWS_AT_ONCE = 32_768
_FIRST_CLEAR_BIT = np.array([((mask + 1) & ~mask).bit_length() - 1 for mask in range(2**MAX_LEAVES)])

Bins = Mapping[int, Ints]


@dataclass(frozen=True)
class BinLookup:
    column: int
    values: Floats
    """One for each bin of the column's axis."""


@dataclass(frozen=True)
class Term:
    """The product of its tables."""

    tables: tuple[BinLookup, ...]

    def evaluate(self, bins: Bins) -> Floats:
        first, *others = self.tables
        product = first.values.take(bins[first.column])
        for table in others:
            product *= table.values.take(bins[table.column])
        return product


@dataclass(frozen=True)
class Tree:
    """Laid out as bit masks (the QuickScorer scheme), so that no row has to walk down it.

    A row whose bin in `columns[i]` is above `cuts[i]` cannot end in the leaves whose bits are set in `left[i]`. It ends
    in the first leaf that no split rules out.
    """

    columns: tuple[int, ...]
    cuts: tuple[int, ...]
    left: tuple[int, ...]
    leaves: Floats

    def evaluate(self, bins: Bins) -> Floats:
        ruled_out = np.zeros(len(bins[self.columns[0]]), dtype=np.uint8)
        for column, cut, left in zip(self.columns, self.cuts, self.left, strict=True):
            ruled_out |= (bins[column] > cut).view(np.uint8) * np.uint8(left)
        return self.leaves.take(_FIRST_CLEAR_BIT, mode="clip").take(ruled_out)


@dataclass(frozen=True)
class Surface:
    """A constant, plus every term, plus every tree."""

    axes: tuple[Axis, ...]
    constant: float
    terms: tuple[Term, ...] = ()
    trees: tuple[Tree, ...] = ()

    @classmethod
    def over(
        cls, columns: BinnedFeatures, constant: float, terms: Iterable[Term] = (), trees: Iterable[Tree] = ()
    ) -> Self:
        """Keep only the axes in use, and add up the terms that differ only in their last table."""
        merged: dict[object, Term] = {}
        for term in terms:
            *leading, last = term.tables
            key = (*((table.column, table.values.tobytes()) for table in leading), last.column)
            earlier = merged[key].tables[-1].values if key in merged else 0
            merged[key] = Term((*leading, BinLookup(last.column, last.values + earlier)))
        trees = tuple(trees)
        used = {table.column for term in merged.values() for table in term.tables}.union(*(t.columns for t in trees))
        return cls(tuple(columns[j].axis for j in sorted(used)), float(constant), tuple(merged.values()), trees)

    @classmethod
    def blend(cls, columns: BinnedFeatures, weights: Iterable[float], surfaces: Iterable[Self]) -> Self:
        """A weighted sum."""
        parts = [one.times(float(weight)) for weight, one in zip(weights, surfaces, strict=True) if weight]
        terms, trees = (term for one in parts for term in one.terms), (tree for one in parts for tree in one.trees)
        return cls.over(columns, sum(one.constant for one in parts), terms, trees)

    def times(self, factor: float) -> Self:
        terms = (
            Term((*t.tables[:-1], BinLookup(t.tables[-1].column, factor * t.tables[-1].values))) for t in self.terms
        )
        trees = (replace(tree, leaves=factor * tree.leaves) for tree in self.trees)
        return replace(self, constant=factor * self.constant, terms=tuple(terms), trees=tuple(trees))

    def evaluate(self, bins: Bins, rows: int) -> Floats:
        total = np.full(rows, self.constant, dtype=np.float64)
        parts: tuple[Term | Tree, ...] = (*self.terms, *self.trees)
        for part in parts:
            total += part.evaluate(bins)
        return total

    def fitted(self, columns: BinnedFeatures, rows: int) -> Floats:
        """The value at each training row."""
        return self.evaluate({axis.column: columns[axis.column].bins for axis in self.axes}, rows)

    def predict(self, column: Callable[[int], Floats], rows: int) -> Floats:
        """The value at new rows, given a way to get each of their columns."""
        total = np.empty(rows)
        for start in range(0, rows, _ROWS_AT_ONCE):
            chunk = slice(start, min(start + _ROWS_AT_ONCE, rows))
            bins = {axis.column: axis.locate(column(axis.column)[chunk]) for axis in self.axes}
            total[chunk] = self.evaluate(bins, chunk.stop - start)
        return total
