"""The default uplift learner: a Bayesian average over simple explanations of the effect. See docs/auto.md."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.auto.atoms import EXPECTED
from upliftcore.models.auto.effect import with_expected
from upliftcore.models.auto.funnel import fit_funnel
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.outcome.surface import Surface
from upliftcore.models.training import Training


@dataclass(frozen=True)
class AutoModel:
    effect: Surface
    largest: float
    """No effect can exceed the range of the outcome."""

    def predict(self, x: Floats, expected: Floats) -> Floats:
        """The uplift of each row, given the outcome model's prediction for it."""
        uplift = self.effect.predict(lambda j: expected if j == EXPECTED else x[:, j], len(x))
        return np.clip(uplift, -self.largest, self.largest, out=uplift)


def fit_auto(trainings: Sequence[Training], outcome: OutcomeFit) -> list[AutoModel]:
    """A model for each offer."""
    largest = float(np.ptp(trainings[0].y))
    return [AutoModel(effect, largest) for effect in fit_funnel(trainings, with_expected(outcome))]
