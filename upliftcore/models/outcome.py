"""The expected outcome, ignoring the arm."""

from dataclasses import dataclass

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.training import Training


@dataclass(frozen=True)
class OutcomeModel:
    centre: Floats
    slopes: Floats
    intercept: float

    def predict(self, x: Floats) -> Floats:
        return np.asarray((np.nan_to_num(x - self.centre) * self.slopes).sum(axis=1) + self.intercept)


@dataclass(frozen=True)
class OutcomeFit:
    model: OutcomeModel
    out_of_fold: Floats


def ridge(x: Floats, y: Floats) -> OutcomeModel:
    centre = np.nansum(x, axis=0, dtype=np.float64) / np.maximum((~np.isnan(x)).sum(axis=0), 1)
    z = np.nan_to_num(x - centre)
    scale = z.std(axis=0) + 1e-12
    z /= scale
    slopes = np.linalg.solve(z.T @ z + 50 * np.eye(z.shape[1]), z.T @ (y - y.mean()))
    return OutcomeModel(centre, slopes / scale, float(y.mean()))


def fit_outcome(training: Training) -> OutcomeFit:
    x, y, fold = training.x, training.y, training.folds(5)
    out_of_fold = np.empty(len(y))
    for k in range(5):
        out_of_fold[fold == k] = ridge(x[fold != k], y[fold != k]).predict(x[fold == k])
    return OutcomeFit(ridge(x, y), out_of_fold)
