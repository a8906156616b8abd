"""The multiple-choice knapsack: which offer each customer gets as the budget grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.decision.caps import within_caps
from upliftcore.parallel import in_chunks

_FREE = 1e-12  # stands in for a cost of nothing


@dataclass(frozen=True)
class Upgrades:
    """Moves of one customer from one offer (0 is none) to a dearer one that earns more."""

    customer: Ints
    start: Ints
    to: Ints
    cost: Floats
    ratio: Floats
    """Extra profit for each unit of extra cost. It falls with each of a customer's moves."""


def pick(values: Floats, offer: Ints, customer: Ints | None = None) -> Floats:
    """Each customer's value under their offer, from a row per offer. No offer gives 0."""
    if len(values) == 1:
        return np.asarray((values[0] if customer is None else values[0, customer]) * (offer > 0))
    place = (offer - 1).astype(np.intp) * values.shape[1]
    place += np.arange(len(offer)) if customer is None else customer
    return np.asarray(values.ravel().take(place) * (offer > 0))


def upgrades(profit: Floats, cost: Floats) -> Upgrades:
    """The steps along each customer's upper convex hull of (cost, profit), starting from no offer."""

    def steps(rows: slice) -> list[tuple[Any, ...]]:
        return [(customer + rows.start, *rest) for customer, *rest in _hull(profit[:, rows], cost[:, rows])]

    found = chain.from_iterable(in_chunks(steps, profit.shape[1]))
    return Upgrades(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _hull(profit: Floats, cost: Floats) -> Iterator[tuple[Ints, Ints, Ints, Floats, Floats]]:
    customer, last = np.arange(profit.shape[1]), np.full(profit.shape[1], 1e300)
    at: Ints = np.zeros(len(customer), dtype=np.int8)
    for _ in range(len(profit)):  # profit and cost are counted from the offer that each customer is at
        going = np.flatnonzero(profit.max(axis=0) > 0)
        customer, profit, cost = customer.take(going), profit.take(going, 1), cost.take(going, 1)
        slopes = profit / np.maximum(cost, _FREE)
        to = best_offers(slopes)
        last = np.minimum(slopes.max(axis=0), last.take(going) * (1 - 1e-15))  # rounding must not reorder the steps
        spent = pick(cost, to)
        yield customer, at.take(going), to, spent, last
        profit -= pick(profit, to)
        cost -= spent
        at = to


def best_offers(profit: Floats) -> Ints:
    """The most profitable offer, or 0 where none pays."""
    offer, best = np.zeros(profit.shape[1], dtype=np.int8), np.zeros(profit.shape[1])
    for i, row in enumerate(profit):
        np.maximum(offer, (row > best) * np.int8(i + 1), out=offer)
        np.maximum(best, row, out=best)
    return offer


def choose_offers(profit: Floats, cost: Floats, sends: float, budget: float, seed: int) -> Ints:
    """The most expected profit within the caps. Taking upgrades best first is optimal, but for the last one."""
    offer = best_offers(profit)
    if np.count_nonzero(offer) > sends:
        kept = within_caps(offer > 0, pick(profit, offer), np.zeros(len(offer)), sends, np.inf, seed)
        offer, profit = offer * kept, profit * kept
    if budget == np.inf or pick(cost, offer).sum() <= budget:
        return offer
    # Customers join in the order of their best return, and cost at least their cheapest offer. Few may be in reach.
    first, cheapest = (profit / np.maximum(cost, _FREE)).max(axis=0), cost.min(axis=0)
    if len(profit) == 1:
        return within_caps(offer > 0, first, cheapest, np.inf, budget, seed).view(np.int8)
    rows = np.flatnonzero(within_caps(offer > 0, first, cheapest, np.inf, budget + cheapest.max(), seed))
    steps = upgrades(profit.take(rows, 1), cost.take(rows, 1))
    taken = within_caps(np.ones(len(steps.to), dtype=bool), steps.ratio, steps.cost, np.inf, budget, seed)
    offer = np.zeros_like(offer)
    offer[rows[steps.customer[taken]]] = steps.to[taken]  # a customer's later steps come later, and so prevail
    return offer
