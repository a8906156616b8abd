"""What every learner is given."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.models.folds import assign_folds


@dataclass(frozen=True)
class Training:
    """Encoded customers of one offer and the control group. A higher outcome is always better."""

    x: Floats
    """float32, a column per feature. Blank is NaN. A category is its code: 0 for the commonest, then 1, and so on."""
    levels: tuple[int, ...]
    """For each column, its number of categories, or 0 for a number."""
    y: Floats
    t: Bools
    propensity: Floats
    """Each row's chance of getting the offer."""
    customer: Ints | None = None
    """Which rows belong to the same customer, when some do."""
    seed: int = 0
    workers: int = 1
    """Threads that the learner may keep busy. Results never depend on it."""

    def take(self, rows: Ints) -> Self:
        customer = None if self.customer is None else self.customer[rows]
        return replace(
            self, x=self.x[rows], y=self.y[rows], t=self.t[rows], propensity=self.propensity[rows], customer=customer
        )

    def folds(self, count: int) -> Ints:
        return assign_folds(self.t.astype(np.int8), self.y, self.customer, count, self.seed)
