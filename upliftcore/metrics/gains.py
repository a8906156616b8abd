"""Gains, lift and KS of a response score."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from upliftcore.arrays import Floats, Ints
from upliftcore.metrics import checks
from upliftcore.metrics.estimate import Z95, Estimate
from upliftcore.metrics.order import Order
from upliftcore.metrics.sums import CONTROL, Sample, Statistics, Sums

_WINDOW = 0.025  # either side of a cut-off, for the response rate there


@dataclass(frozen=True)
class KS(Estimate):
    share: float = 0.0
    """The first share of customers at which the gap is largest."""
    beyond_chance: bool = False
    """By the one-sided Kolmogorov–Smirnov test at 5%. The interval alone would flatter a maximum."""

    @property
    def decile(self) -> int:
        return max(1, math.ceil(round(10 * self.share, 9)))


class Gains:
    """Customers in score order, and how early the responders come. `unit` links rows of one customer."""

    def __init__(self, y: ArrayLike, score: ArrayLike, *, unit: Ints | None = None) -> None:
        self.responded = checks.flags("y", y, None, ("no response", "response"))
        self.customers, self.responders = len(self.responded), int(np.count_nonzero(self.responded))
        self.order = Order(checks.numbers("score", score, self.customers))
        self.sample = Sample(self.responded.astype(np.float32), np.zeros(self.customers, dtype=bool), None, unit)

    @property
    def rate(self) -> float:
        return self.responders / self.customers

    def table(self, bins: int = 10) -> pl.DataFrame:
        """A row per bin, best first. `gain`, `lift` and `ks` run from the top; `bin_lift` is the bin's own."""
        edges = checks.bins(bins)
        sums, gain = self._gain(edges)
        in_bin = gain.mix(np.diff(np.eye(bins + 1), axis=0))
        share, reach, margin = edges[1:], gain.value[1:], Z95 * np.sqrt(sums.variance(gain))[1:]
        bin_margin = Z95 * np.sqrt(sums.variance(in_bin))
        columns = {
            "bin": np.arange(1, bins + 1),
            "customers": np.full(bins, self.customers / bins),
            "responders": (in_bin.value * self.responders).round(6),
            "gain": reach,
            "lift": reach / share,
            "ks": (reach - share) / (1 - self.rate),
            "share": share,
            "gain_lower": (reach - margin).clip(0),
            "gain_upper": (reach + margin).clip(max=1),
            "bin_lift": in_bin.value * bins,
            "bin_lift_lower": (in_bin.value - bin_margin).clip(0) * bins,
            "bin_lift_upper": (in_bin.value + bin_margin) * bins,
        }
        return pl.DataFrame(columns)

    @cached_property
    def curve(self) -> pl.DataFrame:
        """The table at every percent."""
        return self.table(100)

    def gain_at(self, share: float) -> Estimate:
        """The share of all responders found in the top `share` of customers."""
        sums, gain = self._gain(np.array([checks.share("share", share)]))
        return sums.estimate(gain)

    def lift_at(self, share: float) -> Estimate:
        return self.gain_at(share).times(1 / share)

    def ks_at(self, share: float) -> Estimate:
        return self.gain_at(share).plus(-share).times(1 / (1 - self.rate))

    def gain_over(self, other: "Gains", share: float) -> Estimate:
        """This score's gain minus another's on the same customers, with the paired error."""
        shares = np.array([checks.share("share", share)])
        (sums, gain), (other_sums, other_gain) = self._gain(shares), other._gain(shares)
        se = self.sample.spread(sums.influence(gain) - other_sums.influence(other_gain))
        return Estimate.of(gain.value[0] - other_gain.value[0], se)

    def ks(self) -> KS:
        """The largest gap over every cut-off. It can only peak just after a responder."""
        return self._peak

    @cached_property
    def reversed(self) -> "Gains":
        """The same customers, lowest score first."""
        return Gains(self.responded, -self.order.score, unit=self.sample.unit)

    @property
    def runs_backwards(self) -> bool:
        """Whether the lowest scores find the responders beyond chance, and better than the highest do."""
        return self.reversed.ks().beyond_chance and self.reversed.ks().value > self.ks().value

    @cached_property
    def _peak(self) -> KS:
        responders = Order(self.order.score[self.responded])
        cut_offs = np.sort(responders.score)
        reached, called = responders.at_least(cut_offs)[::-1], self.order.at_least(cut_offs)[::-1]
        gap = reached * self.customers - called * self.responders  # whole numbers, so that equal peaks are equal
        peak = int(gap.argmax())
        if gap[peak] <= 0:
            return KS(0.0, 0.0, 0.0, 0.0, 0.0)
        others = self.customers - self.responders
        hit, false_alarm = reached[peak] / self.responders, (called[peak] - reached[peak]) / others
        variance = hit * (1 - hit) / self.responders + false_alarm * (1 - false_alarm) / others
        share = float(called[peak] / self.customers)
        se = np.sqrt(variance) if self.sample.unit is None else self.ks_at(share).se
        rows_each = 1 if self.sample.unit is None else self.customers / len(np.unique(self.sample.unit))
        critical = np.sqrt(-np.log(0.05) / 2 * (1 / self.responders + 1 / others) * rows_each)
        found = Estimate.of(hit - false_alarm, se)
        return KS(**vars(found), share=share, beyond_chance=bool(found.value > critical))

    @cached_property
    def _grid_sums(self) -> Sums:
        return Sums(self.sample, self.order.grid.label, len(self.order.grid.size))

    def _gain(self, shares: Floats) -> tuple[Sums, Statistics]:
        cells = self.order.cells(shares)
        sums = self._grid_sums if cells is self.order.grid else Sums(self.sample, cells.label, len(cells.size))
        member = cells.top(shares)
        gain = member @ _responders(sums) / self.responders
        # The cut-off moves with the sample: one more customer above it pushes out one who responds at the rate there.
        on_y = (member - gain[:, None]) / self.responders
        displaced = (member - shares[:, None]) * self._rate_near(shares)[:, None] / self.responders
        terms = np.zeros((*member.shape, 2, 3))
        terms[:, :, CONTROL, 0], terms[:, :, CONTROL, 2] = on_y, on_y * sums.centre - displaced
        return sums, Statistics(gain, terms, np.ones(len(shares), dtype=bool))

    def _rate_near(self, shares: Floats) -> Floats:
        grid = self.order.grid
        window = grid.top(shares + _WINDOW) - grid.top(shares - _WINDOW)
        return np.asarray(window @ _responders(self._grid_sums) / (window @ grid.size))


def _responders(sums: Sums) -> Floats:
    return np.asarray(sums.wy[:, CONTROL] + sums.centre * sums.n[:, CONTROL])


def gains_table(y: ArrayLike, score: ArrayLike, bins: int = 10) -> pl.DataFrame:
    """Gain, lift and KS in each bin of a response score, best first."""
    return Gains(y, score).table(bins)


def ks_statistic(y: ArrayLike, score: ArrayLike) -> KS:
    """The largest gap between the shares of responders and of others reached, and where it lies."""
    return Gains(y, score).ks()
