"""The usual uplift learners, from EconML and causalml, set up as a careful user would.

Each recipe is `fit(x, t, y, seed, workers)` on one-hot features, and returns a function from features to uplift.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from causalml.inference.meta import BaseRLearner
from econml.dml import CausalForestDML, LinearDML
from econml.dr import DRLearner
from econml.metalearners import SLearner, TLearner, XLearner
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.dummy import DummyClassifier

Predict = Callable[[np.ndarray], np.ndarray]
Recipe = Callable[[np.ndarray, np.ndarray, np.ndarray, int, int], Predict]

_REG = {"n_estimators": 200, "learning_rate": 0.05, "num_leaves": 15, "min_child_samples": 50, "verbose": -1}
_SMALL = _REG | {"n_estimators": 100, "num_leaves": 4, "min_child_samples": 300}


def one_hot(features: pl.DataFrame, like: pl.DataFrame | None = None) -> np.ndarray:
    """A float matrix with the categories of `like` (by default its own). A blank gets the mean and a flag."""
    columns = []
    for known in features if like is None else like:
        column = pl.col(known.name)
        if known.dtype == pl.String:
            columns += [column.eq_missing(label) for label in known.drop_nulls().unique().sort()]
        else:
            columns += [column.fill_null(known.mean()), *[column.is_null()] * known.has_nulls()]
    return features.select(column.cast(pl.Float64).alias(str(j)) for j, column in enumerate(columns)).to_numpy()


def reg(seed: int, workers: int) -> LGBMRegressor:
    return LGBMRegressor(**_REG, random_state=seed, n_jobs=workers)


def small(seed: int, workers: int) -> LGBMRegressor:
    return LGBMRegressor(**_SMALL, random_state=seed, n_jobs=workers)


def s_learner(x, t, y, seed, workers) -> Predict:
    return SLearner(overall_model=reg(seed, workers)).fit(y, t, X=x).effect


def t_learner(x, t, y, seed, workers) -> Predict:
    return TLearner(models=reg(seed, workers)).fit(y, t, X=x).effect


def transformed_outcome(x, t, y, seed, workers) -> Predict:
    p = t.mean()
    return small(seed, workers).fit(x, y * (t - p) / (p * (1 - p))).predict


def dr_learner(x, t, y, seed, workers) -> Predict:
    """The textbook set-up, which learns the propensity."""
    learner = DRLearner(
        model_propensity=LGBMClassifier(**_REG, random_state=seed, n_jobs=workers),
        model_regression=reg(seed, workers),
        model_final=small(seed, workers),
        cv=5,
        random_state=seed,
    )
    return learner.fit(y, t, X=x).effect


def x_learner(x, t, y, seed, workers) -> Predict:
    learner = XLearner(models=reg(seed, workers), cate_models=small(seed, workers), propensity_model=DummyClassifier())
    return learner.fit(y, t, X=x).effect


def r_learner(x, t, y, seed, workers) -> Predict:
    learner = BaseRLearner(
        outcome_learner=reg(seed, workers), effect_learner=small(seed, workers), random_state=seed, cv_n_jobs=1
    )
    learner.fit(X=x, treatment=t, y=y, p=np.full(len(t), t.mean()), verbose=False)
    return lambda fresh: learner.predict(fresh).ravel()


def _residual_models(seed: int, workers: int) -> dict:
    return {"model_y": reg(seed, workers), "model_t": DummyClassifier(), "discrete_treatment": True, "cv": 5}


def linear_dml(x, t, y, seed, workers) -> Predict:
    return LinearDML(**_residual_models(seed, workers), random_state=seed).fit(y, t, X=x, inference=None).effect


def causal_forest(x, t, y, seed, workers) -> Predict:
    learner = CausalForestDML(**_residual_models(seed, workers), min_samples_leaf=50, n_jobs=workers, random_state=seed)
    return learner.fit(y, t, X=x).effect


BASELINES: dict[str, Recipe] = {
    "S": s_learner,
    "T": t_learner,
    "Transformed outcome": transformed_outcome,
    "DR": dr_learner,
    "X": x_learner,
    "R": r_learner,
    "LinearDML": linear_dml,
    "Causal forest": causal_forest,
}
