"""The one set of weighted sums, from which every curve, bin, gain and profit and its error are read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.metrics.estimate import Estimate
from upliftcore.parallel import chunks

CONTROL, TREATED = 0, 1
FEWEST_EVENTS = 4


@dataclass(frozen=True)
class Sample:
    """Outcomes by arm."""

    y: Floats
    t: Bools
    weight: Floats | None = None
    """Left out when every weight is 1."""
    customer: Ints | None = None
    """Numbers the customers from 0 when some have several rows, which then count as one piece of evidence."""

    def of(self, y: Floats) -> Self:
        return replace(self, y=y)

    def take(self, rows: Ints | slice) -> "Sample":
        weight, customer = (None if column is None else column[rows] for column in (self.weight, self.customer))
        return Sample(self.y[rows], self.t[rows], weight, customer)  # type: ignore[arg-type]

    @cached_property
    def event_size(self) -> float:
        """The typical square of a surprise in the outcome: about 1 for a rare yes, or a basket squared for spend."""
        some = slice(None, None, len(self.y) // 50_000 + 1)
        y, t = self.y[some], self.t[some]
        squares = (y - (np.bincount(t, y, 2) / np.bincount(t, minlength=2).clip(1))[t.view(np.int8)]) ** 2
        large = squares[squares > squares.mean()]
        return float(np.median(large)) if len(large) else 0.0

    def whole(self) -> "Sums":
        return Sums(self, np.zeros(len(self.y), dtype=np.int8), 1)

    def effect(self) -> Estimate:
        """The difference in means between the arms."""
        sums = self.whole()
        return sums.estimate(sums.difference(np.ones((1, 1))))

    def spread(self, influence: Floats) -> float:
        """The standard error of a statistic, given each row's contribution to its error."""
        return float(np.linalg.norm(influence if self.customer is None else np.bincount(self.customer, influence)))


def arm_weights(t: Bools, propensity: Floats) -> Floats:
    """Inverse-propensity weights, scaled to average 1 in each arm."""
    weight = 1 / np.where(t, propensity, 1 - propensity)
    return np.asarray(weight / np.where(t, weight[t].mean(), weight[~t].mean()))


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
    """Sums of a sample by cell and arm. A slice of customers is given as the fraction that it takes of each cell."""

    def __init__(self, sample: Sample, label: Ints, cells: int, moments: Floats | None = None) -> None:
        self.sample, self.label = sample, label
        # Squares are summed around a typical outcome, or a large offset would swallow the variance.
        self.centre = float(np.median(sample.y[:: len(sample.y) // 255 + 1]))
        self._moments = self._add_up(cells) if moments is None else moments
        self.n, self.w, self.wy, self.ww, wwy, wwyy = self._moments
        gram = [[wwyy, wwy, self.wy], [wwy, self.ww, self.w], [self.wy, self.w, self.n]]
        self._gram = np.array(gram).transpose(2, 3, 0, 1)

    def merged(self, label: Ints, run: int) -> "Sums":
        """The same sums with every `run` neighbouring cells joined into one, as `label` has them."""
        moments = self._moments.reshape(6, -1, run, 2).sum(axis=2)
        return Sums(self.sample, label, moments.shape[1], moments)

    def means(self, member: Floats) -> Floats:
        """The mean outcome of each slice, for control and treated."""
        return self._centred_means(member) + self.centre

    def difference(self, member: Floats) -> Statistics:
        """Treated minus control in each slice. Its variance is s²t/Nt + s²c/Nc, with sample variances."""
        return self.contrast(member, np.array([-1.0, 1.0]))

    def contrast(self, member: Floats, arms: Floats) -> Statistics:
        """Each slice's control and treated means, times `arms` and added up."""
        mean, weight, used = self._centred_means(member), member @ self.w, arms != 0
        with np.errstate(divide="ignore", invalid="ignore"):
            effective = weight**2 / (member**2 @ self.ww)
            enough = effective > 1 + 1e-9
            scale = np.where(enough, arms * np.sqrt(effective / (effective - 1)) / weight, 0)
        slope = np.stack([scale, -scale * np.nan_to_num(mean), np.zeros_like(scale)], axis=-1)
        value = mean[:, used] @ arms[used] + self.centre * arms.sum()
        return Statistics(value, member[:, :, None, None] * slope[:, None], np.asarray(enough[:, used].all(axis=1)))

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
        the noise of four events, which puts the bound on none in n at about the exact 3.7 in n.
        """
        terms = statistics.terms
        by_cell = terms.transpose(1, 2, 0, 3)
        by_arm = np.einsum("camk,camk->ma", by_cell @ self._gram, by_cell)
        variance = by_arm.sum(axis=1)
        if self.sample.customer is not None:
            flat = terms.reshape(len(terms), -1)
            variance = np.einsum("mk,mk->m", flat @ self._customer_gram, flat)
        on_y = terms[..., 0] ** 2
        reach = np.einsum("mca,ca->ma", on_y, self.ww)
        one_event = np.einsum("mca,mca,ca->ma", on_y, on_y, self.ww**2 / self.n.clip(1)) / reach.clip(1e-300)
        floor = self.sample.event_size * np.minimum(FEWEST_EVENTS * one_event, reach / 4)
        both = np.stack([variance, variance + (floor - by_arm).clip(0).sum(axis=1)])
        return np.where(statistics.measurable, both.clip(0), np.nan)

    def estimate(self, statistic: Statistics) -> Estimate:
        return self.estimates(statistic)[0]

    def estimates(self, statistics: Statistics) -> list[Estimate]:
        return [Estimate.of(*one) for one in zip(statistics.value, *np.sqrt(self.variances(statistics)), strict=True)]

    def influence(self, statistic: Statistics) -> Floats:
        """Each row's contribution to the error of one statistic, for pairing it with one from another ranking."""
        on_wy, on_w, constant = statistic.terms[0].reshape(-1, 3).T
        group = self._group(slice(None))
        influence = on_wy[group] * (self.sample.y - self.centre) + on_w[group]
        return np.asarray(
            (influence if self.sample.weight is None else influence * self.sample.weight) + constant[group]
        )

    def _add_up(self, cells: int) -> Floats:
        sample = self.sample
        moments = np.zeros((6, 2 * cells))
        for rows in chunks(len(self.label)):
            group, y = self._group(rows), sample.y[rows] - self.centre
            if sample.weight is None:
                n, wy, wyy = (np.bincount(group, column, 2 * cells) for column in (None, y, y * y))
                moments += (n, n, wy, n, wy, wyy)
            else:
                w = sample.weight[rows]
                columns = (None, w, w * y, w * w, w * w * y, (w * y) ** 2)
                moments += [np.bincount(group, column, 2 * cells) for column in columns]
        return moments.reshape(6, cells, 2)

    def _group(self, rows: slice) -> Ints:
        return 2 * self.label[rows].astype(np.intp) + self.sample.t[rows]

    def _centred_means(self, member: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(member @ self.wy / (member @ self.w))

    @cached_property
    def _customer_gram(self) -> Any:
        """As `_gram`, but with each customer's rows added up before squaring: the cluster-robust variance."""
        from scipy import sparse

        sample, ones = self.sample, np.ones(len(self.label))
        w = ones if sample.weight is None else sample.weight
        values = np.concatenate([w * (sample.y - self.centre), w, ones])
        columns = (3 * self._group(slice(None)) + np.arange(3)[:, None]).ravel()
        rows = np.tile(np.asarray(sample.customer), 3)
        by_customer = sparse.csr_array((values, (rows, columns)), shape=(rows.max() + 1, self.n.size * 3))
        return by_customer.T @ by_customer
