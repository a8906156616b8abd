"""The profit that one list is expected to make, and what measuring it costs."""

import math
from dataclasses import dataclass

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.decision.allocation import pick
from upliftcore.decision.costs.economics import Economics
from upliftcore.lists.promise.calibration import Calibration
from upliftcore.lists.status import EXPLORE, HELD_BACK, SEND
from upliftcore.metrics.estimate import DETECTABLE, Z95, Estimate


@dataclass(frozen=True)
class Promise:
    """Totals for a list, against sending nothing. From a format 1 model, they have no range."""

    profit: Estimate
    """From all who are sent the offer, after the fixed cost."""
    holdback_cost: Estimate
    """What those held back would have made."""
    explore_cost: Estimate
    """The loss on those explored, and the profit of any whose place under a cap they took."""
    precision: float
    """How closely the holdback will measure the chosen customers' profit: half of a 95% range. NaN if unknown."""
    checkable: bool
    """Whether the holdback would tell the profit expected from none, four times in five."""
    holdout_needed: float | None
    """The least share held back that would. None if no share would."""
    currency: str | None


def total(calibration: Calibration | None, tally: Floats) -> Estimate:
    """The profit of the sends in a `tally_sends`, or in a sum of them."""
    return Estimate.of(tally[0], math.nan) if calibration is None else calibration.corrected(tally[0], tally[2:])


def tally_sends(calibration: Calibration | None, offer: Ints, profit: Floats) -> Floats:
    """Some sends' expected profit, their number, and then their number in each band."""
    bands = () if calibration is None else calibration.tally(offer, profit)
    return np.array([profit.sum(dtype=np.float64), len(profit), *bands])


class PromiseTally:
    """Adds up a list's promise, a batch at a time."""

    def __init__(self, calibration: Calibration | None, economics: Economics, holdout: float) -> None:
        self._calibration, self._economics, self._holdout = calibration, economics, holdout
        self._tallies: Floats = np.zeros((4, 1))

    def add(self, profit: Floats, status: Ints, offer: Ints, unexplored: Ints) -> None:
        """`profit` has a row per offer. `offer` is that of the chosen and the explored."""

        def tally(given: Ints) -> Floats:
            some = np.flatnonzero(given)
            return tally_sends(self._calibration, given[some], pick(profit[:, some], given[some]))

        sent, held, explored = (tally(offer * (status == one)) for one in (SEND, HELD_BACK, EXPLORE))
        chosen = offer * (status != EXPLORE)
        moved = chosen != unexplored
        self._tallies = self._tallies + np.array(
            [sent, held, explored, tally(unexplored * moved) - tally(chosen * moved)]
        )

    def promise(self) -> Promise:
        """Once every batch has been added."""
        calibration, (sent, held, explored, displaced) = self._calibration, self._tallies
        fixed = self._economics.fixed_cost * bool(sent[1] + explored[1])
        spread = math.nan if calibration is None else calibration.spread
        chosen, worth = sent[1] + held[1], total(calibration, sent + held).value
        error = spread * sent[1] * math.sqrt(1 / sent[1] + 1 / held[1]) if sent[1] and held[1] else math.nan
        # A share h of the chosen is enough when h(1 − h) reaches this.
        least = chosen * (DETECTABLE * spread / worth) ** 2 if worth > 0 else math.inf
        return Promise(
            profit=total(calibration, sent + explored).plus(-fixed),
            holdback_cost=total(calibration, held),
            explore_cost=total(calibration, (1 - self._holdout) * displaced - explored),
            precision=Z95 * error,
            checkable=bool(sent[1] * held[1] >= least * chosen**2) if chosen else False,
            holdout_needed=0.5 - math.sqrt(0.25 - least) if least <= 0.25 else None,
            currency=self._economics.currency,
        )
