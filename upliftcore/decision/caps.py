"""Cutting a list down to a budget or a head count. Ties go by lot: with no seed, they are already in its order."""

import math
from typing import NamedTuple

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints


class Caps(NamedTuple):
    sends: float = math.inf
    budget: float = math.inf

    def times(self, factor: float) -> "Caps":
        return Caps(self.sends * factor, self.budget * factor)


def lottery(seed: int, purpose: int) -> np.random.Generator:
    """Unrelated to `default_rng(seed)`, which may well have drawn the test's own arms or features."""
    return np.random.default_rng([seed, purpose, 0x5EED])


def top(priority: Floats, count: float, seed: int | None, among: Bools | None = None) -> Bools:
    """The best `count` customers."""
    wanted = np.ones(len(priority), dtype=bool) if among is None else among
    if np.count_nonzero(wanted) <= count + 1e-6:
        return wanted
    whole = int(count + 1e-6)
    first_out = np.partition(priority if among is None else priority[among], -whole - 1)[-whole - 1]
    chosen = wanted & (priority > first_out)
    chosen[_by_lot(wanted & (priority == first_out), seed)[: whole - np.count_nonzero(chosen)]] = True
    return np.asarray(chosen)


def within_budget(priority: Floats, cost: Floats, budget: float, seed: int | None) -> Bools:
    """The best, up to the first that the budget does not cover."""
    order = np.argsort(-priority)
    covered = np.searchsorted(np.cumsum(cost[order]), budget, "right")
    if covered == len(order):
        return np.ones(len(order), dtype=bool)
    first_out = priority[order[covered]]
    chosen, tied = priority > first_out, _by_lot(priority == first_out, seed)
    chosen[tied] = np.cumsum(cost[tied]) <= budget - cost @ chosen
    return np.asarray(chosen)


def _by_lot(tied: Bools, seed: int | None) -> Ints:
    rows = np.flatnonzero(tied)
    return rows if seed is None else lottery(seed, 1).permutation(rows)
