"""Conditions on one column: who meets them, and in words."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from upliftcore.arrays import Bools
from upliftcore.explain.grouping import show_edge
from upliftcore.metrics.binning import physical

# What database clients write for NULL.
_NULL_WORDS = ["NULL", "null", "Null", "(null)", "(NULL)", "[NULL]", "<null>", "\\N"]


def nulls_as_blank(column: pl.Series) -> pl.Series:
    """The column as rules see it. No rule parts NULL from empty, since a file cannot show which the warehouse has."""
    return column.replace(_NULL_WORDS, None) if column.dtype == pl.String else column


@dataclass(frozen=True)
class Range:
    """Above `low`, up to and including `high`."""

    feature: str
    low: float
    high: float
    blank: bool

    def both(self, other: Self) -> "Range":
        """What meets this condition and the other."""
        return Range(self.feature, max(self.low, other.low), min(self.high, other.high), self.blank and other.blank)

    def holds(self, column: pl.Series) -> Bools:
        """Which values meet the condition."""
        values = physical(column)
        return np.asarray((values > self.low) & (values <= self.high) | (np.isnan(values) & self.blank))

    def words(self, column: pl.Series) -> str:
        """The condition as briefly as this column's values allow."""
        is_date, known = column.dtype == pl.Date, column.filter(self.holds(column)).drop_nulls()
        if known.is_empty():
            return f"{self.feature} is blank"
        if known.n_unique() == 1:
            parts = [f"is {show_edge(physical(known)[0], is_date)}"]
        else:
            bounds = (("after" if is_date else "over", self.low), ("up to", self.high))
            parts = [f"{word} {show_edge(edge, is_date)}" for word, edge in bounds if math.isfinite(edge)]
        blank = " or blank" if self.blank and column.has_nulls() else ""
        return f"{self.feature} {' and '.join(parts) or 'is filled in'}{blank}"


@dataclass(frozen=True)
class Labels:
    """One of these labels or, if `negated`, any other."""

    feature: str
    labels: frozenset[str]
    negated: bool
    blank: bool

    def both(self, other: Self) -> "Labels":
        """What meets this condition and the other."""
        if self.negated and other.negated:
            labels = self.labels | other.labels
        elif self.negated or other.negated:
            labels = other.labels - self.labels if self.negated else self.labels - other.labels
        else:
            labels = self.labels & other.labels
        return Labels(self.feature, labels, self.negated and other.negated, self.blank and other.blank)

    def holds(self, column: pl.Series) -> Bools:
        """Which values meet the condition."""
        return (column.is_in(list(self.labels)) ^ self.negated).fill_null(self.blank).to_numpy()

    def words(self, column: pl.Series) -> str:
        """The condition as briefly as this column's values allow."""
        inside = sorted(column.filter(self.holds(column)).drop_nulls().unique())
        blank = ["blank"] if self.blank and column.has_nulls() else []
        if self.negated and len(inside) > max(3, len(self.labels)):
            excluded = sorted(self.labels) + (["blank"] if column.has_nulls() and not self.blank else [])
            return f"{self.feature} is not {' or '.join(excluded)}"
        return f"{self.feature} is {' or '.join(inside + blank)}"


Clause = Range | Labels
