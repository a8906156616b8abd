"""The default uplift learner."""

from dataclasses import dataclass

from upliftcore.arrays import Floats
from upliftcore.models.outcome import OutcomeFit, OutcomeModel, ridge
from upliftcore.models.training import Training


@dataclass(frozen=True)
class AutoModel:
    linear: OutcomeModel

    def predict(self, x: Floats, expected: Floats) -> Floats:
        return self.linear.predict(x)


def fit_auto(training: Training, outcome: OutcomeFit) -> AutoModel:
    p = training.propensity
    return AutoModel(ridge(training.x, (training.y - outcome.out_of_fold) * (training.t - p) / (p * (1 - p))))
