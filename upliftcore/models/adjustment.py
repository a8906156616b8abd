"""Correcting for who got the offer, in tests that were not a coin flip."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.data.campaign import Adjustment, Campaign
from upliftcore.data.guessing import sample_rows
from upliftcore.errors import InputError
from upliftcore.metrics.sums import arm_weights
from upliftcore.models.boosting import lightgbm
from upliftcore.models.crossfit import FOLDS, in_batches, training_rows
from upliftcore.models.dummies import Filled
from upliftcore.models.fitting import encode_campaign
from upliftcore.models.outcome import fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.workers import single_threaded_blas, thread_pool

_MOST_ODDS = 50  # times or over the overall odds: no one customer may stand in for more than that many
_SHORT_SCALE = 12
_STRENGTHS = (0.01, 0.3)  # of the fit against its penalty; the one that predicts held-out arms best is kept
_MOST_ROWS = 100_000


def adjust(campaign: Campaign) -> Campaign:
    if not campaign.features:
        raise InputError("Adjusting needs the columns that decided who got the offer, and no feature is ticked.")
    return replace(campaign, adjustment=_fit_adjustment(encode_campaign(campaign, seed=0)[1]))


def _fit_adjustment(training: Training) -> Adjustment:
    """The doubly robust estimate is right if either the propensities or the outcome models are."""
    t, propensity, fold = training.t, fit_propensity(training), training.folds(FOLDS)
    expected = np.empty((2, len(t)))

    def fit_arm(k: int, arm: int) -> None:
        rows = training_rows(training, fold != k)
        rows, held_out = rows[t[rows] == arm], np.flatnonzero(fold == k)
        part = replace(training.take(rows), propensity=np.full(len(rows), 0.5), workers=1)
        expected[arm, held_out] = in_batches(fit_outcome(part).model.predict, training.x, held_out)

    lightgbm()
    with thread_pool() as pool:
        list(pool.map(fit_arm, *zip(*product(range(FOLDS), (0, 1)), strict=True)))
    # Chosen so that the weighted difference in (outcome − baseline) is the mean predicted uplift over all customers,
    # plus the weighted difference in what the two models missed.
    share = np.where(t, t.mean(), t.mean() - 1) / arm_weights(t, propensity)
    return Adjustment(propensity, np.where(t, expected[1], expected[0]) - share * (expected[1] - expected[0]))


def fit_propensity(training: Training, eligible: Bools | None = None) -> Floats:
    """Cross-fitted logistic regression, clipped. Only `eligible` rows are trained on; all are scored."""
    from sklearn.linear_model import LogisticRegression

    eligible = np.ones(len(training.t), dtype=bool) if eligible is None else eligible
    design, fold = _Design(training), training.folds(FOLDS)
    log_odds = np.empty((len(_STRENGTHS), len(training.t)))
    with single_threaded_blas():
        for k in range(FOLDS):
            rows, held_out = training_rows(training, (fold != k) & eligible), np.flatnonzero(fold == k)
            rows = rows[sample_rows(len(rows), _MOST_ROWS)]
            x, model = design(training.x[rows]), LogisticRegression(max_iter=500, warm_start=True)
            for i, strength in enumerate(_STRENGTHS):
                model.set_params(C=strength).fit(x, training.t[rows])
                log_odds[i, held_out] = in_batches(partial(design.log_odds, model), training.x, held_out)
    loss = np.logaddexp(0, np.where(training.t, -log_odds, log_odds))[:, eligible].sum(axis=1)
    share = training.t[eligible].mean()
    centre, limit = np.log(share / (1 - share)), np.log(_MOST_ODDS)
    return np.asarray(1 / (1 + np.exp(-log_odds[loss.argmin()].clip(centre - limit, centre + limit))))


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

    def log_odds(self, model: Any, x: Floats) -> Floats:
        return np.asarray(model.decision_function(self(x)))

    def _widen(self, x: Floats) -> Floats:
        return np.hstack([x, x[:, self._columns] == self._values])
