"""Each customer's chance of the offer, for tests that were not a coin flip."""

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.data.guessing import sample_rows
from upliftcore.models.crossfit import FOLDS, in_batches, most_training_rows
from upliftcore.models.dummies import Filled
from upliftcore.models.training import Training
from upliftcore.models.workers import single_threaded_blas

_MOST_ODDS = 50  # times or over the overall odds: no one customer may stand in for more than that many
_SHORT_SCALE = 12


def fit_propensity(training: Training, eligible: Bools | None = None) -> Floats:
    """Cross-fitted logistic regression, clipped. Only `eligible` rows are trained on; all are scored."""
    from sklearn.linear_model import LogisticRegression

    eligible = np.ones(len(training.t), dtype=bool) if eligible is None else eligible
    design, fold, log_odds = _Design(training), training.folds(FOLDS), np.empty(len(training.t))
    with single_threaded_blas():
        for k in range(FOLDS):
            rows, held_out = np.flatnonzero((fold != k) & eligible), np.flatnonzero(fold == k)
            rows = rows[sample_rows(len(rows), most_training_rows(training.x.shape[1]) // 2)]
            model = LogisticRegression(C=0.1, max_iter=500).fit(design(training.x[rows]), training.t[rows])
            log_odds[held_out] = in_batches(lambda x, m=model: m.decision_function(design(x)), training.x, held_out)
    share = training.t[eligible].mean()
    centre, limit = np.log(share / (1 - share)), np.log(_MOST_ODDS)
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(centre - limit, centre + limit))))


class _Design:
    """Standardised columns with their far tails trimmed. A short scale, such as a wave number, gets a flag per value."""

    def __init__(self, training: Training) -> None:
        self._filled = Filled(training)
        x = self._filled(training.x[sample_rows(len(training.x), 20_000)])
        values = [np.unique(column) for column in x.T]
        flagged = [(j, value) for j, some in enumerate(values) if 2 < len(some) <= _SHORT_SCALE for value in some]
        self._columns, self._values = [j for j, _ in flagged], np.array([value for _, value in flagged])
        wide = self._widen(x).astype(np.float64)
        self._mean, self._scale = wide.mean(axis=0), np.where(wide.std(axis=0) > 0, wide.std(axis=0), 1)

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(((self._widen(self._filled(x)) - self._mean) / self._scale).clip(-5, 5))

    def _widen(self, x: Floats) -> Floats:
        return np.hstack([x, x[:, self._columns] == self._values])
