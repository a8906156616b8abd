"""Sending to those who are expected to pay, with the best of all the offers or with only one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.decision.allocation import SendOrder, highest, order_sends, pick
from upliftcore.decision.caps import Caps, top
from upliftcore.decision.ledger import Ledger


@dataclass(frozen=True, eq=False)
class Strategy:
    """It is applied twice: to held-out predictions, to be measured, and to the same on one scale, to make the list."""

    ledger: Ledger
    only: str | None = None

    @cached_property
    def caps(self) -> Caps:
        """For the list, per customer in the base."""
        return self.ledger.economics.caps(self.overrun).times(1 / self.ledger.base)

    @property
    def overrun(self) -> float:
        """How much dearer than expected the customers within a budget turned out. The list is cut to allow for it."""
        return 1.0 if self.ledger.economics.budget is None else max(1.0, self.cost_ratio)

    @cached_property
    def cost_ratio(self) -> float:
        """What the chosen customers were measured to cost, over what they were expected to."""
        ledger = self.ledger
        if not ledger.depends_on_purchases or self.spend == 0:
            return 1.0
        return float(np.nan_to_num(ledger.measure(ledger.cost, self.held_out.sent).value / self.spend, nan=1.0))

    @property
    def rows(self) -> slice:
        """Those of the offers in play."""
        return offer_rows(self.ledger.comparison.offers, self.only)

    @cached_property
    def _paying(self) -> Bools:
        return np.asarray(highest(self.ledger.held_out[0][self.rows]) > 0)

    @cached_property
    def paying_share(self) -> float:
        """Of customers whose send is expected to pay, before any cap."""
        return int(np.count_nonzero(self._paying)) / len(self._paying)

    @cached_property
    def held_out(self) -> SendOrder:
        return self._order(
            *self.ledger.held_out, self._paying, self.ledger.economics.caps().times(1 / self.ledger.base)
        )

    @cached_property
    def wanted(self) -> Bools:
        """The list before any cap: as many as pay on the held-out predictions."""
        profit = highest(self.ledger.expected[0][self.rows])
        return top(profit, round(self.paying_share * len(profit)), self.ledger.comparison.seed)

    @cached_property
    def order(self) -> SendOrder:
        return self._order(*self.ledger.expected, self.wanted, self.caps)

    @cached_property
    def share(self) -> float:
        """Of customers on the list."""
        n = self.ledger.comparison.campaign.customers
        if self.caps.budget < np.inf:
            return int(np.count_nonzero(self.order.chosen)) / n
        return min(round(self.paying_share * n), int(min(self.caps.sends, 1) * n + 1e-6)) / n

    @cached_property
    def spend(self) -> float:
        """Expected, per customer in the base and before the fixed cost."""
        return self.held_out.mean(self.ledger.held_out[1])

    @property
    def expected_profit(self) -> float:
        """Per customer in the base, before the fixed cost."""
        return self.held_out.mean(self.ledger.held_out[0])

    @property
    def affordable_share(self) -> float:
        """Of customers whom the caps would allow, picked at random."""
        sends, budget = self.caps
        cost = float(pick(self.ledger.held_out[1], self.held_out.offer).mean()) if budget < np.inf else 0
        return min(1.0, sends, budget / cost if cost > 0 else 1.0)

    def _order(self, profit: Floats, cost: Floats, wanted: Bools, caps: Caps) -> SendOrder:
        rows, seed = self.rows, self.ledger.comparison.seed
        order = order_sends(profit[rows], cost[rows], wanted, caps.times(len(wanted)), seed)
        return replace(order, offer=order.offer + np.int8(self.rows.start))


def offer_rows(offers: tuple[str, ...], only: str | None) -> slice:
    """Picks all the offers, or only one, from an array with a row for each."""
    return slice(0, len(offers)) if only is None else slice(offers.index(only), offers.index(only) + 1)
