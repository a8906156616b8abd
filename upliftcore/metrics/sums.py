"""The one set of weighted sums, from which every curve, bin, gain and profit and its error are read."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.metrics import few_units
from upliftcore.metrics.estimate import Estimate
from upliftcore.parallel import chunks

CONTROL, TREATED = 0, 1
FEWEST_EVENTS = 4


@dataclass(frozen=True)
class Sample:
    """Outcomes by arm."""

    y: Floats
    arm: Ints | Bools
    """0 for control, 1 for the first offer, and so on."""
    weight: Floats | None = None
    """Left out when every weight is 1."""
    unit: Ints | None = None
    """Numbers what was randomised, where that was not each row. A unit counts as one piece of evidence."""
    arms: int = 2

    @property
    def t(self) -> Bools:
        return self.arm.astype(bool, copy=False)

    def of(self, y: Floats) -> Self:
        return replace(self, y=y)

    def take(self, rows: Ints | slice) -> "Sample":
        weight, unit = (None if column is None else column[rows] for column in (self.weight, self.unit))
        return Sample(self.y[rows], self.arm[rows], weight, unit, self.arms)  # type: ignore[arg-type]

    @cached_property
    def event_size(self) -> float:
        """The typical square of a surprise in the outcome: about 1 for a rare yes, or a basket squared for spend."""
        some = slice(None, None, len(self.y) // 50_000 + 1)
        y, arm = self.y[some], self.arm[some].astype(np.intp)
        squares = (y - (np.bincount(arm, y) / np.bincount(arm).clip(1))[arm]) ** 2
        large = squares[squares > squares.mean()]
        return float(np.median(large)) if len(large) else 0.0

    def whole(self) -> "Sums":
        return Sums(self, np.zeros(len(self.y), dtype=np.int8), 1)

    def effect(self, offer: int = 1) -> Estimate:
        """The difference in means between an offer and the control group."""
        sums = self.whole().giving(np.array([offer]))
        return sums.estimate(sums.difference(np.ones((1, 1))))

    def spread(self, influence: Floats) -> float:
        """The standard error of a statistic, given each row's contribution to its error."""
        if self.unit is None:
            return float(np.linalg.norm(influence))
        sizes = np.bincount(self.unit).astype(float)
        units = max(sizes.sum() ** 2 / (sizes @ sizes), 3)
        raw = np.linalg.norm(np.bincount(self.unit, influence))
        return float(raw * np.sqrt(units / (units - 2)) * few_units.widening(units - 2))


def arm_weights(arm: Ints | Bools, chance: Floats) -> Floats:
    """One over each customer's chance of the arm that they were in, scaled to average 1 in each arm."""
    arm = arm.astype(np.intp)
    return np.asarray(1 / chance / (np.bincount(arm, 1 / chance) / np.bincount(arm).clip(1))[arm])


@dataclass(frozen=True)
class Statistics:
    """Some statistics, each with its error written as a sum over rows.

    A row with weight w and outcome y in a given cell and arm adds `terms[statistic, cell, arm] @ (w·y, w, 1)` to the
    error. Sums and differences of statistics carry their terms along, so paired errors come out right.
    """

    value: Floats
    terms: Floats
    measurable: Bools
    """Whether there are enough customers to put an error on the value."""

    def mix(self, weights: Floats) -> "Statistics":
        """One weighted sum of the statistics for each row of `weights`."""
        used = weights != 0
        value = np.where(used @ np.isnan(self.value), np.nan, weights @ np.nan_to_num(self.value))
        return Statistics(value, np.tensordot(weights, self.terms, 1), ~(used @ ~self.measurable))

    def times(self, factor: Floats) -> "Statistics":
        """Each statistic times its own factor. Nothing times an unknown is nothing."""
        nothing = factor == 0
        value = np.where(nothing, 0.0, self.value * factor)
        return Statistics(value, self.terms * factor[:, None, None, None], self.measurable | nothing)

    def __sub__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.value - other.value, self.terms - other.terms, self.measurable & other.measurable)


class Sums:
    """Sums of a sample by cell and arm. A slice of customers is given as the fraction that it takes of each cell.

    Every comparison has two sides, without an offer and with one. `sides[side, cell, arm]` is how much a row counts
    towards each: at first, the control group against the first offer.
    """

    def __init__(self, sample: Sample, label: Ints, cells: int) -> None:
        self.sample, self.label = sample, label
        # Squares are summed around a typical outcome, or a large offset would swallow the variance.
        self.centre = float(np.median(sample.y[:: len(sample.y) // 255 + 1]))
        self.n, self.wy, wwyy, self.w, self.ww, wwy = self._add_up(cells)
        gram = [[wwyy, wwy, self.wy], [wwy, self.ww, self.w], [self.wy, self.w, self.n]]
        self._gram = np.array(gram).transpose(2, 3, 0, 1)
        self.sides: Floats = np.broadcast_to(np.eye(2, sample.arms)[:, None], (2, *self.n.shape))

    def giving(self, offer: Ints) -> Self:
        """The same sums, comparing each cell's own offer with none.

        A row counts for one over its arm's share, so the few who got an offer stand for all who would.
        """
        given = np.eye(self.sample.arms)[offer.clip(1)] * len(self.label) / self.n.sum(axis=0).clip(1)
        return self._with(np.stack([self.sides[CONTROL], given]))

    def stratified(self, strata: Floats) -> Self:
        """The same sums, reweighted so that both sides are spread over these slices as all the customers are.

        This is post-stratification. The result for several strata together is then the sum of their own.
        """
        size, weight = strata @ self.n.sum(axis=1), self._by_side(strata, self.w)
        factor = np.divide(size[:, None], weight, out=np.zeros_like(weight), where=weight > 0)
        return self._with(self.sides * (strata.T @ factor).T[:, :, None])

    def counts(self, member: Floats) -> Floats:
        """The rows on each side of each slice."""
        return np.asarray(member @ ((self.sides > 0) * self.n).sum(axis=2).T)

    def means(self, member: Floats) -> Floats:
        """The mean outcome of each slice, for control and treated."""
        return self._centred_means(member) + self.centre

    def difference(self, member: Floats) -> Statistics:
        """Treated minus control in each slice. Its variance is s²t/Nt + s²c/Nc, with sample variances."""
        return self.contrast(member, np.array([-1.0, 1.0]))

    def contrast(self, member: Floats, signs: Floats) -> Statistics:
        """Each slice's control and treated means, times `signs` and added up."""
        mean, weight, used = self._centred_means(member), self._by_side(member, self.w), signs != 0
        with np.errstate(divide="ignore", invalid="ignore"):
            effective = weight**2 / (member**2 @ (self.sides**2 * self.ww).sum(axis=2).T)
            enough = effective > 1 + 1e-9
            scale = np.where(enough, signs * np.sqrt(effective / (effective - 1)) / weight, 0)
        slope = np.stack([scale, -scale * np.nan_to_num(mean), np.zeros_like(scale)], axis=-1)
        terms = (self.sides.reshape(2, -1).T @ slope).reshape(*member.shape, -1, 3)
        terms *= member[:, :, None, None]
        value = mean[:, used] @ signs[used] + self.centre * signs.sum()
        return Statistics(value, terms, np.asarray(enough[:, used].all(axis=1)))

    def uplift(self, member: Floats) -> Statistics:
        """The uplift curve's height: a slice's difference in means, times its share of all customers."""
        return self.difference(member).times(self.share(member))

    def qini(self, member: Floats) -> Statistics:
        """The Qini curve's height: (Yt − Yc · Nt/Nc) / n."""
        difference, weight, n = self.difference(member), member @ self.w, len(self.label)
        scaled = difference.times(np.where(member.any(axis=1), weight[:, TREATED].clip(1e-300) / n, 0))
        # Nt varies by chance too: a treated row adds the slice's uplift, less what its place adds on average.
        uplift = np.nan_to_num(difference.value)[:, None] / n
        treated_share = weight[:, TREATED] / (self.share(member) * n).clip(1e-300)
        scaled.terms[:, :, TREATED, 1] += member * uplift
        scaled.terms[:, :, :, 2] -= (member * uplift * treated_share[:, None])[:, :, None]
        return scaled

    def share(self, member: Floats) -> Floats:
        return np.asarray(member @ self.n.sum(axis=1) / len(self.label))

    def variance(self, statistics: Statistics) -> Floats:
        return np.asarray(self.variances(statistics)[0])

    def variances(self, statistics: Statistics) -> Floats:
        """The sample variance of each statistic, above a cautious one for its interval.

        An arm in which nobody happened to buy looks free of noise. So the cautious variance gives each arm at least
        the noise of four events, which puts the bound on none in n at about the exact 3.7 in n. Both are
        widened where they rest on few units.
        """
        terms = statistics.terms
        by_cell = terms.transpose(1, 2, 0, 3)
        by_arm = np.einsum("camk,camk->ma", by_cell @ self._gram, by_cell)
        on_y = terms[..., 0] ** 2
        reach = np.einsum("mca,ca->ma", on_y, self.ww)
        one_event = np.einsum("mca,mca,ca->ma", on_y, on_y, self.ww**2 / self.n.clip(1)) / reach.clip(1e-300)
        floor = self.sample.event_size * np.minimum(FEWEST_EVENTS * one_event, reach / 4)
        variance = by_arm.sum(axis=1)
        widening: Floats | float = 1.0
        if self.sample.unit is not None:
            variance, widening = self._between_units(terms, reach, one_event)
        both = np.stack([variance, variance + (floor - by_arm).clip(0).sum(axis=1)]) * widening
        return np.where(statistics.measurable, both.clip(0), np.nan)

    def unit_covariance(self, statistics: Statistics) -> Floats:
        """The cluster-robust covariance of the statistics, before any widening for few units."""
        flat = statistics.terms.reshape(len(statistics.terms), -1)
        return np.asarray(flat @ (self._by_unit.T @ self._by_unit) @ flat.T)

    def estimate(self, statistic: Statistics) -> Estimate:
        return self.estimates(statistic)[0]

    def estimates(self, statistics: Statistics) -> list[Estimate]:
        return [Estimate.of(*one) for one in zip(statistics.value, *np.sqrt(self.variances(statistics)), strict=True)]

    def influence(self, statistic: Statistics) -> Floats:
        """Each row's contribution to the error of one statistic, for pairing it with one from another ranking."""
        on_wy, on_w, constant = statistic.terms[0].reshape(-1, 3).T
        sample, influence = self.sample, np.empty(len(self.label))
        for rows in chunks(len(influence)):
            group, weight = self._group(rows), 1.0 if sample.weight is None else sample.weight[rows]
            influence[rows] = (on_wy[group] * (sample.y[rows] - self.centre) + on_w[group]) * weight + constant[group]
        return influence

    def _add_up(self, cells: int) -> Floats:
        sample, moments = self.sample, np.zeros((6, self.sample.arms * cells))
        for rows in chunks(len(self.label)):
            group, y = self._group(rows), sample.y[rows] - self.centre
            w = None if sample.weight is None else sample.weight[rows]
            columns = (1.0, y, y * y) if w is None else (1.0, w * y, (w * y) ** 2, w, w * w, w * w * y)
            for moment, column in zip(moments, columns, strict=False):
                np.add.at(moment, group, np.asarray(column, dtype=float))  # mixed types take a far slower path
        if sample.weight is None:
            moments[3:] = moments[[0, 0, 1]]
        return moments.reshape(6, cells, -1)

    def _group(self, rows: slice) -> Ints:
        group = np.multiply(self.label[rows], self.sample.arms, dtype=np.int32) + self.sample.arm[rows]
        return np.asarray(group, dtype=np.intp)

    def _with(self, sides: Floats) -> Self:
        other = copy(self)
        other.sides = sides
        return other

    def _by_side(self, member: Floats, moment: Floats) -> Floats:
        return np.asarray(member @ (self.sides * moment).sum(axis=2).T)

    def _centred_means(self, member: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self._by_side(member, self.wy) / self._by_side(member, self.w))

    def _between_units(self, terms: Floats, reach: Floats, one_event: Floats) -> tuple[Floats, Floats]:
        """The cluster-robust variance, in which a unit's rows are added up before squaring, and its widening."""
        by_unit, flat, arms = self._by_unit, terms.reshape(len(terms), -1), self.sample.arms
        if by_unit.shape[0] < by_unit.shape[1]:
            variance = np.square(by_unit @ flat.T).sum(axis=0)
        else:
            variance = np.einsum("mk,mk->m", flat @ (by_unit.T @ by_unit), flat)
        (largest, squared_weights), whole = self._largest_units, reach.T.clip(1e-300)
        mass = np.array([squared_weights[:, arm::arms] @ terms[:, :, arm, 0].T ** 2 for arm in range(arms)])
        added, widening = few_units.correct(largest @ flat.T, mass / whole[:, None], reach.T, one_event.T / whole)
        return variance + added, widening

    @cached_property
    def _largest_units(self) -> tuple[Any, Any]:
        """Their rows of `_by_unit`, and their sums of squared weights by cell and arm."""
        from scipy import sparse

        unit, weight = np.asarray(self.sample.unit), self.sample.weight
        largest = np.argsort(-np.bincount(unit), kind="stable")[: few_units.LARGEST_UNITS]
        squares = np.ones(len(unit)) if weight is None else weight**2
        by_cell = sparse.csr_array((squares, (unit, self._group(slice(None)))), shape=(unit.max() + 1, self.n.size))
        return self._by_unit[largest], by_cell[largest]

    @cached_property
    def _by_unit(self) -> Any:
        from scipy import sparse

        sample, ones = self.sample, np.ones(len(self.label))
        w = ones if sample.weight is None else sample.weight
        values = np.concatenate([w * (sample.y - self.centre), w, ones])
        columns = (3 * self._group(slice(None)) + np.arange(3)[:, None]).ravel()
        rows = np.tile(np.asarray(sample.unit), 3)
        return sparse.csr_array((values, (rows, columns)), shape=(rows.max() + 1, self.n.size * 3))
