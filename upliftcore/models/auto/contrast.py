"""What an effect is learnt from: how each customer's treatment and outcome differed from what was expected."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.models.training import Training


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
        """One offer against the control group."""
        y, t, p = training.y, training.t, training.propensity
        unusual = 1 - np.unique(y, return_counts=True)[1].max() / len(y)
        return cls(
            t - p, p * (1 - p), t - t.mean(), y - expected, unusual, training.recency, training.unit, training.seed
        )
