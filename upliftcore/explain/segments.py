"""A handful of readable segments: found on one half of the customers, to be measured on the other."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.evaluation.comparison import Comparison
from upliftcore.explain.drivers import Signal, group_moments, mean_and_variance, stepwise_drivers, uplift_signal
from upliftcore.explain.exported import ExportedColumn
from upliftcore.explain.grouping import Grouped, group_column
from upliftcore.explain.rules import Clause, Labels, Range, nulls_as_blank
from upliftcore.models.folds import assign_folds
from upliftcore.reading import Table
from upliftcore.reading.series import each_column, unnamed

if TYPE_CHECKING:
    from upliftcore.explain.sql import Dialect

_ALPHA = 0.003  # for each split, over all the columns and cuts tried
_ALPHA_FOR_DRIVERS = 0.05  # over the cuts of a column that is already known to matter
_MOST_SEGMENTS = 7
_MOST_COLUMNS = 3  # in one segment's description
_SMALLEST = 0.04
_CUTS = 24


@dataclass(frozen=True, eq=False)
class Segments:
    """Rules that part the customers by their uplift."""

    comparison: Comparison = field(repr=False)
    rules: list[list[Clause]]
    """Highest uplift first. Each customer meets exactly one. Empty if none was found."""
    found_on: Ints = field(repr=False)
    measured_on: Ints = field(repr=False)

    @cached_property
    def member(self) -> Ints:
        """Each judged customer's segment."""
        return self.assign(self.comparison.frame)

    @cached_property
    def sizes(self) -> Ints:
        """How many rows of the whole file's audience each segment has, which is what the SQL returns."""
        member = self.assign(self._table.frame)[self.comparison.campaign.trial.audience.mask(self._table)]
        return np.bincount(member, minlength=len(self.rules))[: len(self.rules)]

    @cached_property
    def names(self) -> list[str]:
        """Each rule in words."""
        frame = self._table.frame
        return [", and ".join(one.words(_column(frame, one.feature)) for one in rule) for rule in self.rules]

    @property
    def letters(self) -> list[str]:
        """Each segment's label."""
        return [chr(ord("A") + i) for i in range(len(self.rules))]

    def sql(self, dialect: "Dialect" = "standard") -> str:
        """An expression that gives each customer their segment's letter."""
        from upliftcore.explain.sql import case_sql  # sqlglot is slow to import

        return case_sql(dict(zip(self.letters, self.rules, strict=True)), self._exported, dialect, self._outside)

    @property
    def _table(self) -> Table:
        return self.comparison.campaign.trial.table

    @cached_property
    def _exported(self) -> dict[str, ExportedColumn]:
        names = dict.fromkeys(one.feature for rule in self.rules for one in rule)
        return {
            name: ExportedColumn.of(name, _column(self._table.frame, name), self._table.as_typed(name))
            for name in names
        }

    @cached_property
    def _outside(self) -> list[tuple[ExportedColumn, Labels]]:
        """Who fails each of the audience's conditions, which go by a column's text."""
        found = []
        for one in self.comparison.campaign.trial.audience.conditions:
            typed, named = self._table.as_typed(one.column), one.matches(self._table)[0] != one.never
            text = typed.str.strip_chars().replace("", None)
            labels, blank = frozenset(text.filter(named).drop_nulls().unique()), ("" in one.values) == one.never
            found.append((ExportedColumn.of(one.column, text, typed), Labels(one.column, labels, not one.never, blank)))
        return found

    def assign(self, frame: pl.DataFrame) -> Ints:
        """Each row's segment."""
        member = np.zeros(frame.height, dtype=np.int8)
        for i, rule in enumerate(self.rules):
            member[np.all([one.holds(_column(frame, one.feature)) for one in rule], axis=0)] = i
        return member


def _column(frame: pl.DataFrame, name: str) -> pl.Series:
    return nulls_as_blank(unnamed(frame, name))


@dataclass(frozen=True)
class _Split:
    z_squared: float
    conditions: tuple[Clause, Clause]
    first: Bools
    """Which groups of the column meet the first condition."""


@dataclass(frozen=True)
class _Leaf:
    rule: dict[str, Clause]
    rows: Ints
    split: _Split | None


def finding_half(comparison: Comparison) -> Bools:
    """Which of the judged customers segments are looked for among."""
    sample = comparison.plain_sample
    return np.asarray(assign_folds(sample.arm.astype(np.int8), sample.y, sample.unit, 2, comparison.seed + 1) == 0)


def find_segments(comparison: Comparison) -> Segments:
    """Grow a small tree, taking a split only if it is beyond chance."""
    half = finding_half(comparison)
    found_on, measured_on = np.flatnonzero(half), np.flatnonzero(~half)
    if not comparison.targeting_helps or not comparison.campaign.features:
        return Segments(comparison, [], found_on, measured_on)
    signal = uplift_signal(comparison, found_on)
    columns = {name: group_column(nulls_as_blank(column), _CUTS) for name, column in each_column(signal.frame)}
    drivers = {name for name, _, _ in stepwise_drivers(signal)}

    def leaf(rule: dict[str, Clause], rows: Ints) -> _Leaf:
        usable = columns if len(rule) < _MOST_COLUMNS else rule
        alpha = {
            name: _ALPHA_FOR_DRIVERS if name in drivers or name in rule else _ALPHA / len(columns) for name in usable
        }
        splits = (_best_split(name, columns[name], signal, rows, alpha[name]) for name in usable)
        return _Leaf(rule, rows, max(filter(None, splits), key=lambda split: split.z_squared, default=None))

    leaves = [leaf({}, np.arange(len(signal.rows)))]
    while len(leaves) < _MOST_SEGMENTS:
        place = int(np.argmax([one.split.z_squared if one.split else 0 for one in leaves]))
        parent = leaves[place]
        if parent.split is None:
            break
        name = parent.split.conditions[0].feature
        first = parent.split.first[columns[name].group[parent.rows]]
        leaves[place : place + 1] = [
            leaf(parent.rule | {name: _narrow(parent.rule.get(name), condition)}, parent.rows[side])
            for condition, side in zip(parent.split.conditions, (first, ~first), strict=True)
        ]
    leaves.sort(key=lambda one: -signal.uplift[one.rows].mean())
    return Segments(comparison, [list(one.rule.values()) for one in leaves if one.rule], found_on, measured_on)


def _narrow(earlier: Clause | None, condition: Clause) -> Clause:
    return condition if earlier is None else earlier.both(condition)  # type: ignore[arg-type]  # one column, one type


def _best_split(name: str, column: Grouped, signal: Signal, rows: Ints, alpha: float) -> _Split | None:
    from scipy.special import chdtrc

    moments = group_moments(column.group[rows], signal.uplift[rows], len(column.names))
    place = np.arange(len(column.names))
    if column.labels:  # only the best-to-worst order can hold the best split, but it was chosen from all the subsets
        order = np.argsort(-mean_and_variance(moments)[0])
        order = order[moments[0, order] > 0]
        sides = np.array([np.isin(place, order[:count]) for count in range(len(order))])
        tries = 2.0 ** (len(order) - 1)
    else:
        below = place <= place[:-1, None]
        sides = np.vstack([below, below | (place == place[-1])]) if moments[0, -1] else below
        tries = len(sides)
    first: Floats = moments @ sides.T
    second = moments.sum(axis=1, keepdims=True) - first
    (mean, variance), (other_mean, other_variance) = mean_and_variance(first), mean_and_variance(second)
    pooled = 0.5 * signal.uplift[rows].var() * (1 / first[0].clip(1) + 1 / second[0].clip(1))
    large = np.minimum(first[0], second[0]) >= max(signal.fewest, _SMALLEST * len(signal.rows))
    z_squared = large * (mean - other_mean) ** 2 / np.maximum(variance + other_variance, pooled)
    best = int(z_squared.argmax())
    evidence = signal.tempered(float(z_squared[best]), sides[best][column.group[rows]], signal.uplift[rows], rows)
    if chdtrc(1, evidence) * tries >= alpha:
        return None
    return _Split(evidence, _conditions(name, column, sides[best]), sides[best])


def _conditions(name: str, column: Grouped, first: Bools) -> tuple[Clause, Clause]:
    blank = bool(first[-1])
    if column.labels:
        has_others = bool(first[-2])
        listed = frozenset(label for label, side in zip(column.labels, first, strict=False) if side != has_others)
        return Labels(name, listed, has_others, blank), Labels(name, listed, not has_others, not blank)
    edge = [*column.edges, math.inf][int(first[:-1].sum()) - 1]
    return Range(name, -math.inf, edge, blank), Range(name, edge, math.inf, not blank)
