"""EconML's T-learner."""

from econml.metalearners import TLearner

from upliftcore.models.learners.parts import fit_metalearner, outcome_trees
from upliftcore.models.learners.trees import FittedLearner, Regressor
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> FittedLearner:
    learner = TLearner(models=outcome_trees(training), allow_missing=True)
    return fit_metalearner(
        learner, training, outcome, lambda: [Regressor(learner.models[1]), Regressor(learner.models[0], -1)]
    )
