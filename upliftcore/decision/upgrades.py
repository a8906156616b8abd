"""The multiple-choice knapsack: which offer each customer gets as the budget grows."""

from dataclasses import dataclass

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.decision.caps import within_caps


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
    best = profit.max(axis=0)
    customer = np.flatnonzero(best > 0)
    at: Ints = np.zeros(len(customer), dtype=np.int8)
    earned: Floats = np.zeros(len(customer))
    spent, last, found = earned, np.full(len(customer), 1e300), []
    for _ in profit:
        slopes = (profit.take(customer, 1) - earned) / np.maximum(cost.take(customer, 1) - spent, 1e-12)
        to = best_offers(slopes)
        last = np.minimum(slopes.max(axis=0), last * (1 - 1e-15))  # rounding must not put a step before its start
        earned, now = pick(profit, to, customer), pick(cost, to, customer)
        found.append((customer, at, to, now - spent, last))
        going = np.flatnonzero(earned < best[customer])
        customer, at, earned, spent, last = customer[going], to[going], earned[going], now[going], last[going]
    return Upgrades(*(np.concatenate(column) for column in zip(*found, strict=True)))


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
    if len(profit) == 1:
        return within_caps(offer > 0, profit[0] / np.maximum(cost[0], 1e-12), cost[0], np.inf, budget, seed).view(
            np.int8
        )
    steps = upgrades(profit, cost)
    taken = within_caps(np.ones(len(steps.to), dtype=bool), steps.ratio, steps.cost, np.inf, budget, seed)
    offer = np.zeros_like(offer)
    offer[steps.customer[taken]] = steps.to[taken]  # a customer's later steps come later, and so prevail
    return offer
