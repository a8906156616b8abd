"""The LightGBM settings and EconML adapters that the standard learners share."""

import warnings
from collections.abc import Callable
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from upliftcore.arrays import Floats
from upliftcore.models.features.screening import Shortlist
from upliftcore.models.learners.trees import FittedLearner, Regressor
from upliftcore.models.outcome.boosting import BINNING_ROWS, lightgbm
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training

# A blank feature is harmless when the offer was randomised, and EconML would warn of it on every call.
warnings.filterwarnings("ignore", message=r"(X|Input) contains NaN\. Causal identification")
_shortlists = WeakKeyDictionary[Training, Shortlist]()


def shortlist(training: Training, outcome: OutcomeFit) -> Shortlist:
    """The columns that bear on the outcome or on the effect, found once for all the learners of a fold."""
    if training not in _shortlists:
        effect = (training.y - outcome.out_of_fold) * (training.t - training.propensity) * training.recency
        _shortlists[training] = Shortlist.screen(outcome.columns, training.levels, [training.y, effect])
    return _shortlists[training]


def outcome_trees(training: Training) -> Any:
    """A regressor even for yes/no outcomes: given a classifier, EconML would subtract hard labels."""
    return _trees(training, trees=200, leaves=15, leaf_rows=50)


def effect_trees(training: Training) -> Any:
    """Smaller, since a target for uplift is mostly noise."""
    return _trees(training, trees=100, leaves=4, leaf_rows=300)


def _trees(training: Training, trees: int, leaves: int, leaf_rows: int) -> Any:
    return lightgbm().LGBMRegressor(
        n_estimators=trees,
        learning_rate=0.05,
        num_leaves=leaves,
        min_child_samples=leaf_rows,
        subsample_for_bin=BINNING_ROWS,
        random_state=training.seed,
        n_jobs=training.workers,
        deterministic=True,
        force_col_wise=True,
        verbose=-1,
    )


def fit_metalearner(
    learner: Any, training: Training, outcome: OutcomeFit, regressors: Callable[[], list[Regressor]]
) -> FittedLearner:
    """`regressors` finds the learner's own, once they are fitted."""
    some, features = training.thinned(), shortlist(training, outcome)
    learner.fit(some.y, some.t.astype(int), X=features(some.x))
    return FittedLearner(features, learner.const_marginal_effect, regressors())


class GivenPropensity(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Reads the propensity from the last column, so that EconML does not learn what is already known."""

    def fit(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, x: Floats) -> Floats:
        return np.column_stack([1 - x[:, -1], x[:, -1]])

    def score(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> float:
        """EconML asks for a score, to choose among candidates. There is only this one."""
        return 0.0


class GivenOutcome(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Reads the shared outcome model's prediction from the column before the propensity.

    With `effect`, EconML has appended the arm, and the prediction is moved to that arm by the average effect.
    """

    def __init__(self, effect: float | None = None) -> None:
        self.effect = effect

    def fit(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        return self

    def predict(self, x: Floats) -> Floats:
        if self.effect is None:
            return x[:, -2]
        return np.asarray(x[:, -3] + (x[:, -1] - x[:, -2]) * self.effect)
