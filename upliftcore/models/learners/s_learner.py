"""EconML's S-learner."""

from econml.metalearners import SLearner

from upliftcore.models.learners import Predictor
from upliftcore.models.learners.parts import fit_metalearner, outcome_trees
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> Predictor:
    return fit_metalearner(SLearner(overall_model=outcome_trees(training), allow_missing=True), training, outcome)
