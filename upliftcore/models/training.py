"""What every learner is given."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.models.folds import assign_folds

_BY_ROW = ("x", "y", "t", "propensity", "unit", "eligible", "weight", "steps")


@dataclass(frozen=True, eq=False)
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
    unit: Ints | None = None
    """Which rows were randomised together, when some were."""
    seed: int = 0
    workers: int = 1
    """Threads that the learner may keep busy. Results never depend on it."""
    eligible: Bools | None = None
    """Who may be learnt from, where some rows belong to other offers. A test's offers have the same rows."""
    weight: Floats | None = None
    """How much each row says about today's uplift, from 0 to 1, where old waves count for less."""
    steps: Floats | None = None
    """A column for each other outcome that may lie on the way to `y`, such as a visit. They are never features."""
    depth: float | None = None
    """The size of the discount, where the test's offers are depths of one."""

    @property
    def recency(self) -> Floats | float:
        """The weights, or 1 if there are none."""
        return 1.0 if self.weight is None else self.weight

    @property
    def allowed(self) -> Bools:
        """`eligible`, spelt out where that is everyone."""
        return np.ones(len(self.y), dtype=bool) if self.eligible is None else self.eligible

    def take(self, rows: Ints) -> Self:
        columns = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: one[rows] for name, one in columns.items() if one is not None})

    def thinned(self) -> Self:
        """For a learner that takes no weights: each row is kept with the chance of its weight."""
        if self.weight is None:
            return self
        kept = np.flatnonzero(np.random.default_rng(self.seed).random(len(self.y)) < self.weight)
        return replace(self.take(kept), weight=None)

    def folds(self, count: int) -> Ints:
        return assign_folds(self.t.astype(np.int8), self.y, self.unit, count, self.seed)
