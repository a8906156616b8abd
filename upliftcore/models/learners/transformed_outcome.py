"""The transformed outcome, Y · (T − p) / (p · (1 − p)), whose mean is the uplift."""

from upliftcore.models.learners.parts import effect_trees, shortlist
from upliftcore.models.learners.trees import FittedLearner, Regressor
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> FittedLearner:
    p, features = training.propensity, shortlist(training, outcome)
    target = training.y * (training.t - p) / (p * (1 - p))
    trees = effect_trees(training).fit(features(training.x), target, sample_weight=training.weight)
    return FittedLearner(features, lambda x: trees.booster_.predict(x, num_threads=trees.n_jobs), [Regressor(trees)])
