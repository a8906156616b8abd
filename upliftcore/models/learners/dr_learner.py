"""EconML's DR-learner, on the shared outcome model and the known propensity."""

import numpy as np
from econml.dr import DRLearner

from upliftcore.models.learners.parts import GivenOutcome, GivenPropensity, effect_trees, shortlist
from upliftcore.models.learners.trees import FittedLearner, Regressor
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> FittedLearner:
    surprise, features = training.t - training.propensity, shortlist(training, outcome)
    average = float(surprise @ (training.y - outcome.out_of_fold) / (surprise @ surprise))
    learner = DRLearner(
        model_propensity=GivenPropensity(),
        model_regression=GivenOutcome(average),
        model_final=effect_trees(training),
        cv=1,  # the outcome predictions are already out of fold
        allow_missing=True,
        random_state=training.seed,
    )
    known = np.column_stack([outcome.out_of_fold, training.propensity])
    x = features(training.x)
    learner.fit(training.y, training.t.astype(int), X=x, W=known, sample_weight=training.weight, inference=None)
    return FittedLearner(features, learner.const_marginal_effect, [Regressor(learner.fitted_models_final[0])])
