"""The default learner, which is in `upliftcore.models.auto`."""

from collections.abc import Sequence

from upliftcore.models.auto import fit_auto
from upliftcore.models.learners import Predictor
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit_offers(trainings: Sequence[Training], outcome: OutcomeFit) -> list[Predictor]:
    return [model.predict for model in fit_auto(trainings, outcome)]
