"""From scored customers to sends: the caps, then the holdback, then exploring.

Customers may arrive in batches. Between them, only those who could still fit under the caps are remembered.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.decision.allocation import best_offers, in_reach, order_sends, pick
from upliftcore.decision.caps import Caps
from upliftcore.lists.contact.screening import Screened
from upliftcore.lists.ids import Lot, draw
from upliftcore.lists.options import ListOptions
from upliftcore.lists.status import EXPLORE, HELD_BACK, NOT_CHOSEN, SEND


@dataclass(frozen=True)
class ScoredBatch:
    """A batch of customers. `uplift`, `profit` and `cost` have a row per offer."""

    ids: pl.Series
    wanted: Bools
    """Before exclusions and caps."""
    decile: Ints
    """0 where nothing was measured of such customers, whose figures are then left blank."""
    uplift: Floats
    profit: Floats
    cost: Floats


@dataclass(frozen=True)
class Picks:
    """What becomes of each customer."""

    status: Ints
    """Positions in `STATUSES`."""
    offer: Ints
    """Of those chosen, from 1."""
    unexplored: Ints
    """The same, had no part of the caps been kept for exploring."""
    explore: float
    """The chance of the offer for those not chosen. A cap may make it less than was asked for."""


@dataclass(frozen=True)
class _Contenders:
    """Some customers, with their lots."""

    rows: Ints
    lot: Floats
    profit: Floats
    cost: Floats

    @classmethod
    def by_lot(cls, parts: list["_Contenders"]) -> "_Contenders":
        joined = cls(*(np.hstack(column) for column in zip(*(vars(one).values() for one in parts), strict=True)))
        return joined.take(np.argsort(joined.lot))

    def take(self, some: Ints | Bools) -> "_Contenders":
        return _Contenders(self.rows[some], self.lot[some], self.profit[:, some], self.cost[:, some])

    def offers(self, caps: Caps, customers: int) -> Ints:
        offer = np.zeros(customers, dtype=np.int8)
        if len(self.rows):
            offer[self.rows] = order_sends(self.profit, self.cost, np.ones(len(self.rows), bool), caps, None).sent
        return offer


def pick_sends(batches: Iterable[ScoredBatch], screened: Screened, caps: Caps, options: ListOptions) -> Picks:
    """Every lot comes from the customer's own ID, so neither the order of rows nor the batches play any part."""
    status, seed = screened.status.copy(), options.seed
    offer: Ints = np.zeros(len(status), dtype=np.int8)
    contenders: list[_Contenders] = []
    explorers: list[_Contenders] = []
    start = 0
    for batch, keys in zip(batches, screened.keys, strict=True):
        rows = np.arange(start, start := start + len(keys))
        allowed = status[rows] == NOT_CHOSEN
        if caps == Caps():
            offer[rows] = best_offers(batch.profit) * (batch.wanted & allowed)
        else:
            everyone = _Contenders(rows, draw(keys, seed, Lot.TIE), batch.profit, batch.cost)
            contenders = _pruned([*contenders, everyone.take(batch.wanted & allowed)], caps)
        if options.explore:
            everyone = _Contenders(rows, draw(keys, seed, Lot.EXPLORE), batch.profit, batch.cost)
            explorers.append(everyone.take(allowed & (everyone.lot < options.explore)))
    unexplored, room = offer, caps
    if contenders:
        ranked = _Contenders.by_lot(contenders)
        unexplored = offer = ranked.offers(caps, len(status))
        if options.explore:
            offer = ranked.offers(caps.times(1 - options.explore), len(status))
            spent = float(pick(ranked.cost, offer[ranked.rows]).sum())
            room = Caps(caps.sends - int(np.count_nonzero(offer)), caps.budget - spent)
    status[offer > 0] = SEND
    _hold_back(status, screened.keys, options)
    explore = _explore(status, _Contenders.by_lot(explorers), room, options.explore) if explorers else 0.0
    return Picks(status, offer, unexplored, explore)


def _pruned(parts: list[_Contenders], caps: Caps) -> list[_Contenders]:
    """Drops those who are out of reach, whenever newcomers outnumber those kept before."""
    if len(parts) < 2 or sum(len(one.rows) for one in parts[1:]) <= len(parts[0].rows):
        return parts
    joined = _Contenders.by_lot(parts)
    return [joined.take(in_reach(joined.profit, joined.cost, caps))]


def _hold_back(status: Ints, batches: list[Ints], options: ListOptions) -> None:
    start = 0
    for keys in batches if options.holdout else ():
        part = status[start : (start := start + len(keys))]
        part[(part == SEND) & (draw(keys, options.seed, Lot.HOLDBACK) < options.holdout)] = HELD_BACK


def _explore(status: Ints, drawn: _Contenders, room: Caps, share: float) -> float:
    """Takes the lowest lots that fit, and gives the chance that this leaves: the first lot that does not fit."""
    drawn = drawn.take(status[drawn.rows] == NOT_CHOSEN)
    spend = np.cumsum(pick(drawn.cost, best_offers(drawn.profit)), dtype=np.float64)
    fit = int(max(0, min(room.sends, int(np.count_nonzero(spend <= room.budget)))))
    status[drawn.rows[:fit]] = EXPLORE
    return share if fit == len(drawn.rows) else float(drawn.lot[fit]) * bool(fit)
