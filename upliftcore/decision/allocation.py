"""Who gets which offer within the caps: a multiple-choice knapsack (Sverdrup, Wu, Athey and Wager, 2023)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.decision.caps import Caps, top, within_budget
from upliftcore.parallel import chunks, in_chunks

_FREE = 1e-12  # stands in for a cost of nothing
_STRIDE = 101  # of the sample that shows roughly where a budget runs out


@dataclass(frozen=True)
class SendOrder:
    """Every customer's offer and place in the queue, and who in it is sent to."""

    offer: Ints
    """From 1. For those not chosen, the one that they would get."""
    chosen: Bools
    rank: Callable[[], Floats]

    @cached_property
    def rank_key(self) -> Floats:
        """Highest first: expected profit or, under a budget that binds, the profit on each unit of it."""
        return self.rank()

    @cached_property
    def sent(self) -> Ints:
        """Each customer's offer, or 0 for none."""
        return self.offer * self.chosen

    def mean(self, values: Floats) -> float:
        """Over all customers, of the values of the offers sent. `values` has a row per offer."""
        return _total(values, self.sent) / len(self.chosen)


@dataclass(frozen=True)
class Upgrades:
    """Moves of one customer from no offer, or from one, to a dearer one that earns more."""

    customer: Ints
    to: Ints
    cost: Floats
    ratio: Floats
    """Extra profit for each unit of extra cost. It falls with each of a customer's moves."""


def pick(values: Floats, offer: Ints) -> Floats:
    """Each customer's value under their offer, from a row per offer. No offer gives 0."""
    picked = np.zeros(len(offer), dtype=values.dtype)
    for rows in chunks(len(offer)):
        for i, row in enumerate(values, start=1):
            picked[rows] += row[rows] * (offer[rows] == i)
    return picked


def _total(values: Floats, offer: Ints) -> float:
    """The sum of `pick`."""
    given = ((row, offer == i) for i, row in enumerate(values, start=1))
    return float(sum(np.einsum("i,i", row, own, dtype=float) for row, own in given if own.any()))


def upgrades(profit: Floats, cost: Floats) -> Upgrades:
    """The steps along each customer's upper convex hull of (cost, profit), starting from no offer."""
    return Upgrades(*(np.concatenate(column) for column in zip(*_hull(profit, cost), strict=True)))


def _hull(profit: Floats, cost: Floats) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    customer, last = np.arange(profit.shape[1]), np.full(profit.shape[1], 1e300)
    for _ in range(len(profit)):  # profit and cost are counted from the offer that each customer is at
        going = np.flatnonzero(profit.max(axis=0) > 0)
        customer, profit, cost = customer.take(going), profit.take(going, 1), cost.take(going, 1)
        slopes = profit / np.maximum(cost, _FREE)
        to = best_offers(slopes)
        last = np.minimum(slopes.max(axis=0), last.take(going) * (1 - 1e-15))  # rounding must not reorder the steps
        spent = pick(cost, to)
        yield customer, to, spent, last
        profit -= pick(profit, to)
        cost -= spent


def highest(values: Floats) -> Floats:
    """Each customer's highest value, from a row per offer. One row is not copied."""
    return np.asarray(reduce(np.maximum, values))


def best_offers(profit: Floats) -> Ints:
    """Each customer's most profitable offer, from 1. It is `argmax`, which is slow across a few long rows."""
    offer, best = np.ones(profit.shape[1], dtype=np.int8), profit[0]
    for i, row in enumerate(profit[1:], start=2):
        offer, best = np.maximum(offer, (row > best) * np.int8(i)), np.maximum(best, row)
    return offer


def order_sends(profit: Floats, cost: Floats, wanted: Bools, caps: Caps, seed: int | None) -> SendOrder:
    """The most expected profit from the wanted customers. Taking upgrades best first is optimal, but for the last."""
    offer, best = best_offers(profit), highest(profit)
    kept = top(best, caps.sends, seed, wanted)
    order, budget = SendOrder(offer, kept, lambda: best), caps.budget * (1 + 1e-9)
    if budget == np.inf:
        return order
    for high, low in (_likely_cut(profit, cost, kept, budget), (np.inf, 0.0)):  # the second, if the sample misled
        if low == 0 and _total(cost, order.sent) <= budget:
            return order
        # Most customers get the same offer wherever between the two the budget runs out. Only the rest are queued.
        sent, at_most = (_offers_above(profit, cost, ratio) * kept for ratio in (high, low))
        rows = np.flatnonzero(sent != at_most)
        sent[rows] = 0
        steps, left = _upgrades_of(profit, cost, rows), budget - _total(cost, sent)
        if steps.cost @ (steps.ratio > high) <= left < steps.cost @ (steps.ratio > low):
            break
    taken = within_budget(steps.ratio, steps.cost, left, seed)
    sent[rows[steps.customer[taken]]] = steps.to[taken]  # a customer's later steps come later, and so prevail
    return SendOrder(sent + offer * (sent == 0), sent > 0, partial(_returns, profit, cost, kept))


def _upgrades_of(profit: Floats, cost: Floats, rows: Ints) -> Upgrades:
    return upgrades(*(np.array([row[rows] for row in values], dtype=float) for values in (profit, cost)))


def _likely_cut(profit: Floats, cost: Floats, kept: Bools, budget: float) -> tuple[float, float]:
    """Two ratios of profit to cost, between which a sample says that the budget will run out."""
    steps = _upgrades_of(profit, cost, np.flatnonzero(kept[::_STRIDE]) * _STRIDE)
    order = np.argsort(-steps.ratio)
    covered = int(np.searchsorted(np.cumsum(steps.cost[order]), budget / _STRIDE))
    margin, ratios = int(4 * np.sqrt(covered)) + 10, np.concatenate([[np.inf], steps.ratio[order], [0]])
    high, low = ratios.take([covered - margin, covered + margin], mode="clip")
    return float(high) * 1.0001, float(low) * 0.9999  # clear of any block of ties


def _offers_above(profit: Floats, cost: Floats, ratio: float) -> Ints:
    """Where each customer ends up, 0 being no offer, after all the upgrades that return more than `ratio`."""

    def choose(rows: slice) -> Ints:
        surplus = profit[:, rows] - ratio * _costs(cost, rows, profit)
        return np.asarray(best_offers(surplus) * (highest(surplus) > 0))

    return np.concatenate(in_chunks(choose, profit.shape[1]))


def _returns(profit: Floats, cost: Floats, kept: Bools) -> Floats:
    """The best profit on a unit of cost for those kept. The others follow, and last those who would lose money."""

    def rank(rows: slice) -> Floats:
        returns = highest(profit[:, rows] / _costs(cost, rows, profit))
        return np.asarray(np.maximum(returns, 0) * kept[rows] + np.minimum(highest(profit[:, rows]), 0))

    return np.concatenate(in_chunks(rank, len(kept)))


def _costs(cost: Floats, rows: slice, like: Floats) -> Floats:
    """Above zero, and ready to broadcast: a cost that is the same for everyone stays one column."""
    return np.asarray(np.maximum(cost[:, rows] if cost.strides[1] else cost[:, :1], _FREE, dtype=like.dtype))


def in_reach(profit: Floats, cost: Floats, caps: Caps) -> Bools:
    """Those whom `order_sends` might choose with no seed, however many others were added."""
    if caps.sends < np.inf:
        return top(highest(profit), caps.sends, None)
    # Customers join in the order of their best return, and cost at least their cheapest offer.
    returns, cheapest = _returns(profit, cost, np.ones(profit.shape[1], dtype=bool)), cost.min(axis=0)
    return within_budget(returns, cheapest, caps.budget * (1 + 1e-9) + cheapest.max(), None)
