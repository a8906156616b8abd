"""Cutting a list down to a budget or a head count."""

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.metrics.order import Order


def lottery(seed: int, purpose: int) -> np.random.Generator:
    """Unrelated to `default_rng(seed)`, which may well have drawn the test's own arms or features."""
    return np.random.default_rng([seed, purpose, 0x5EED])


def within_caps(wanted: Bools, priority: Floats, cost: Floats, sends: float, budget: float, seed: int) -> Bools:
    """The best of the wanted customers who fit both caps. Ties are drawn by lot, never by file order."""
    rows = np.flatnonzero(wanted)
    if len(rows) <= sends and cost[rows].sum() <= budget:
        return wanted
    chosen = np.zeros(len(wanted), dtype=bool)
    if len(rows) > 10_000:  # whole cells are settled from their totals, and only the one at the cap is put in order
        cells = Order(priority[rows]).grid
        count, spend = (np.append(0, np.cumsum(column)) for column in (cells.size, cells.total(cost[rows])))
        whole = np.count_nonzero((count <= sends) & (spend <= budget)) - 1
        chosen[rows] = cells.label < whole
        rows, sends, budget = rows[cells.label == whole], sends - count[whole], budget - spend[whole]
    rows = lottery(seed, 1).permutation(rows)
    rows = rows[np.argsort(-priority[rows], kind="stable")]
    affordable = int(np.searchsorted(np.cumsum(cost[rows], dtype=np.float64), budget * (1 + 1e-9), "right"))
    chosen[rows[: int(min(sends + 1e-6, affordable))]] = True
    return chosen
