"""The transformed outcome, Y · (T − p) / (p · (1 − p)), whose mean is the uplift."""

import numpy as np

from upliftcore.models.learners import Predictor
from upliftcore.models.learners.parts import effect_trees, shortlist
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> Predictor:
    p, features = training.propensity, shortlist(training, outcome)
    target = training.y * (training.t - p) / (p * (1 - p))
    trees = effect_trees(training).fit(features(training.x), target, sample_weight=training.weight)
    return lambda x, _: np.asarray(trees.booster_.predict(features(x), num_threads=trees.n_jobs))
