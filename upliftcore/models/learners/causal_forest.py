"""EconML's causal forest, on the shared outcome model and the known propensity."""

from dataclasses import replace

import numpy as np
from econml.dml import CausalForestDML

from upliftcore.models.features.one_hot import Filled
from upliftcore.models.learners import Predictor
from upliftcore.models.learners.parts import GivenOutcome, GivenPropensity, shortlist
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> Predictor:
    kept = shortlist(training, outcome)
    narrow = replace(training, x=training.x[:, kept.columns], levels=kept.levels)
    filled = Filled(narrow)
    forest = CausalForestDML(
        model_y=GivenOutcome(),
        model_t=GivenPropensity(),
        discrete_treatment=True,
        cv=1,  # the outcome predictions are already out of fold
        min_samples_leaf=50,
        drate=False,
        n_jobs=1,  # more would add up the trees in a varying order
        random_state=training.seed,
    )
    known = np.column_stack([outcome.out_of_fold, training.propensity])
    x = filled(narrow.x)
    forest.fit(training.y, training.t.astype(int), X=x, W=known, sample_weight=training.weight, inference=None)
    return lambda x, _: np.asarray(forest.const_marginal_effect(filled(x[:, kept.columns]))).ravel()
