"""What an order of sending earned: the headline, the curve and the decile table, from one set of sums."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from upliftcore.arrays import Floats
from upliftcore.decision.allocation import SendOrder, pick
from upliftcore.decision.ledger import Ledger
from upliftcore.decision.measuring.deciles import judge_deciles, with_money
from upliftcore.evaluation.comparison import DECILES
from upliftcore.metrics.estimate import Z95, Estimate
from upliftcore.metrics.order import Order, ScoreBins
from upliftcore.metrics.ranking import heights, slice_table
from upliftcore.metrics.sums import Sample, Sums
from upliftcore.parallel import in_parallel

STEPS = np.arange(101) / 100


@dataclass(frozen=True, eq=False)
class Valuation:
    """Of the judged customers, in an order that their own outcomes had no part in.

    Each decile is measured on its own treated and control customers, and a list earns the sum of its deciles.
    """

    ledger: Ledger
    order: SendOrder
    share: float
    """How far down the list goes."""
    hindsight: float = 0.0
    """Taken off the list's profit. Less is taken off a shorter or longer list, and nothing off sending to everyone."""

    @cached_property
    def bins(self) -> ScoreBins:
        """Cut at every percent and at the end of the list, with a cell for each offer in each."""
        ranks, offers = Order(self.order.rank_key).cut(np.append(STEPS, self.share)), len(self.ledger.terms)
        return ranks.divided(self.order.offer - 1, offers)

    def sums(self, sample: Sample) -> Sums:
        cells = len(self.bins.size)
        return Sums(sample, self.bins.label, cells).giving(1 + np.arange(cells) % len(self.ledger.terms))

    def measure(self, sample: Sample, share: float) -> Estimate:
        """What sending to the top `share` adds to `sample`, per customer in the base."""
        return self.added(self.by_decile(sample), share)

    def by_decile(self, sample: Sample) -> Sums:
        """In which every decile is measured on its own treated and control customers."""
        return self.sums(sample).stratified(self._deciles)

    def added(self, sums: Sums, share: float) -> Estimate:
        """`measure`, given the sample's sums `by_decile`."""
        return Estimate.of(*self._heights(sums, np.array([share]))[:, 0])

    def profit(self, share: float) -> Estimate:
        """Per customer in the base, after the fixed cost."""
        return self.added(self._profit, share).plus(-self.ledger.fixed_cost * (share > 0))

    def lead(self, at_random: float) -> Estimate:
        """The list's profit over that of sending to a share picked at random, with the paired error."""
        value, *errors = self._heights(self._profit, np.array([self.share]), at_random)[:, 0]
        return Estimate.of(value - self.ledger.fixed_cost * (np.sign(self.share) - np.sign(at_random)), *errors)

    @cached_property
    def curve(self) -> pl.DataFrame:
        """Expected spend and measured profit for the whole base, by share sent to, with the profit's band."""
        parts = np.array_split(STEPS, len(self.ledger.terms))  # the error terms grow with the square of the offers
        value, _, se = np.hstack([self._heights(self._profit, part) for part in parts]) * self.ledger.base
        cost = self.bins.total(pick(self.ledger.held_out[1], self.order.offer)) / len(self.order.offer)
        fixed = self.ledger.economics.fixed_cost * (STEPS > 0)
        spend, value = self.bins.top(STEPS) @ cost * self.ledger.base + fixed, value - fixed
        band = {"lower": value - Z95 * se, "upper": value + Z95 * se}
        return pl.DataFrame({"share": STEPS, "spend": spend, "profit": value} | band)

    @cached_property
    def decile_money(self) -> pl.DataFrame:
        """Profit and verdict for each tenth of the send order."""
        sums, base = self._profit, self.ledger.base
        whole, listed = (np.diff(sums.uplift(self.bins.top(np.minimum(DECILES, end))).value) for end in (1, self.share))
        # The two are equal unless tied scores span deciles. Then the steps of the curve are what adds up.
        own = [one.widened(self._decile_widening) for one in sums.estimates(sums.difference(self._deciles))]
        per_send = [one.plus(np.nan_to_num(10 * step - one.value)) for one, step in zip(own, whole, strict=True)]
        sent = (10 * self.share - np.arange(10)).clip(0, 1).round(9)
        money = judge_deciles(per_send, sent, base, self.ledger.economics.fixed_cost)
        return money.with_columns(list_profit=pl.Series(listed * base, nan_to_null=True))

    @cached_property
    def deciles(self) -> pl.DataFrame:
        """Tenths of the send order. Counts are of the test's customers; profit is for the whole base."""
        comparison = self.ledger.comparison
        sums, plain = in_parallel(self.sums, (comparison.sample, comparison.plain_sample), len(self.bins.label))
        table, uplift = slice_table(sums, plain, self._deciles), pl.col("uplift")
        table = table.with_columns(
            **{end: uplift + (pl.col(end) - uplift) * self._decile_widening for end in ("lower", "upper")}
        )
        predicted, truth = (
            None if uplift is None else pick(uplift[:, comparison.judged], self.order.offer)
            for uplift in (comparison.predictions.held_out, comparison.campaign.true_uplifts)
        )
        table = comparison.describe_deciles(table, self.bins, predicted, truth)
        return with_money(table.insert_column(0, pl.Series("decile", range(1, 11))), self.decile_money)

    @property
    def _decile_widening(self) -> float:
        """The less stable the ranking, the more a decile is one fold, placed there by the other folds' luck."""
        return float(np.sqrt(1 + (self.ledger.comparison.predictions.instability or 0) / 2))

    @cached_property
    def _deciles(self) -> Floats:
        return np.diff(self.bins.top(DECILES), axis=0)

    @cached_property
    def _profit(self) -> Sums:
        return self.by_decile(self.ledger.profit)

    def _heights(self, sums: Sums, shares: Floats, less: float = 0.0) -> Floats:
        found = heights(sums, self.bins, shares, self.ledger.comparison.predictions.instability, less=less)
        if self.hindsight and sums is self._profit:
            found[0] -= self.hindsight * np.interp(shares, [0, self.share, 1], [0, 1, self.share == 1])
        return found
