"""EconML's S-learner."""

from econml.metalearners import SLearner

from upliftcore.models.learners.parts import fit_metalearner, outcome_trees
from upliftcore.models.learners.trees import FittedLearner, Regressor
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> FittedLearner:
    learner = SLearner(overall_model=outcome_trees(training), allow_missing=True)

    def regressors() -> list[Regressor]:  # EconML appends a flag for each arm, the control group's first
        return [Regressor(learner.overall_model, 1, (0, 1)), Regressor(learner.overall_model, -1, (1, 0))]

    return fit_metalearner(learner, training, outcome, regressors)
