"""What an effect is learnt from: how each customer's treatment and outcome differed from what was expected."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.models.training import Training

_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Contrast:
    """`surprise` = `arm` × effect + noise: the decomposition of Robinson (1988), on which the R-learner rests."""

    arm: Floats
    """The treatment, less its expectation given the features. It is yes or no for one offer, and a dose for several."""
    variance: Floats
    """Of the treatment, given the features."""
    usual: Floats
    """The treatment less its mean: what `arm` would be had everyone had the same chances."""
    surprise: Floats
    """The outcome, less its held-out expectation."""
    unusual: float
    """The share of rows whose outcome is not the commonest one."""
    recency: Floats | float
    unit: Ints | None
    seed: int

    @classmethod
    def of(cls, training: Training, expected: Floats) -> Self:
        """One offer against the control group. Rows of other offers count for nothing."""
        t, p = training.t, training.propensity
        return cls.of_dose(training, expected, t * 1.0, np.where(training.allowed, p, t), p * (1 - p))

    @classmethod
    def of_dose(cls, training: Training, expected: Floats, dose: Floats, mean: Floats, variance: Floats) -> Self:
        """Given each customer's dose, and its mean and variance for someone with their chances."""
        y, arm = training.y, dose - mean
        arm[arm == 0] = _NEGLIGIBLE  # it is a divisor, and its square is the row's weight
        unusual = 1 - np.unique(y, return_counts=True)[1].max() / len(y)
        rest = training.recency, training.unit, training.seed
        return cls(arm, variance + _NEGLIGIBLE**2, dose - dose.mean(), y - expected, unusual, *rest)

    def slope(self, effect: Floats) -> tuple[float, float]:
        """What the data would multiply a supposed effect by, and the precision of that, robust to uneven noise."""
        term = self.arm * effect
        weighted = term * self.recency
        if (size := float(weighted @ term)) == 0:
            return 0.0, 0.0
        slope = float(weighted @ self.surprise) / size
        parts = weighted * self.surprise / size
        variance = np.square(parts if self.unit is None else np.bincount(self.unit, parts)).sum()
        return slope, 1 / (float(variance) + _NEGLIGIBLE)

    def shortfall(self, effect: Floats) -> float:
        """What must be added to an effect for its mean to be the measured one."""
        return replace(self, surprise=self.surprise - self.arm * effect).slope(np.ones_like(effect))[0]

    def centred(self, effect: Floats) -> Floats:
        """Less its mean, over the rows as they count here."""
        return effect - np.average(effect, weights=self.arm**2 * self.recency)

    def evidence(self, effect: Floats) -> float:
        """How much a fitted effect's differences between customers explain, as a squared z-score."""
        slope, precision = self.slope(self.centred(effect))
        return max(slope * precision, 0)
