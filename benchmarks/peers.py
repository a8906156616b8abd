"""Uplift learners that tune themselves to the data, which the default learner must beat on real campaigns.

Each is a recipe as in `baselines.py`.
"""

import numpy as np
from catboost import CatBoostRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from stochtree import BCFModel

from benchmarks.baselines import Predict, Recipe, dr_learner


def _early_stopped(x, y, weight, seed, workers) -> tuple[Predict, np.ndarray]:
    """The mean of five CatBoost fits, each stopped by the fold that it left out, and their predictions for those."""
    models, out_of_fold = [], np.empty(len(y))
    settings = {"iterations": 500, "learning_rate": 0.06, "depth": 4, "border_count": 32, "early_stopping_rounds": 25}
    for learn, held in KFold(5, shuffle=True, random_state=seed).split(x):
        model = CatBoostRegressor(**settings, random_seed=seed, thread_count=workers, allow_writing_files=False)
        models.append(
            model.fit(x[learn], y[learn], sample_weight=weight[learn], eval_set=(x[held], y[held]), verbose=0)
        )
        out_of_fold[held] = model.predict(x[held])
    return lambda fresh: np.mean([model.predict(fresh) for model in models], axis=0), out_of_fold


def _r_learner_target(x, t, y, seed, workers) -> tuple[np.ndarray, np.ndarray]:
    """And its weights."""
    arm, (_, expected) = t - t.mean(), _early_stopped(x, y, np.ones(len(y)), seed, workers)
    return (y - expected) / arm, arm**2 / t.var()


def catboost_r_learner(x, t, y, seed, workers) -> Predict:
    return _early_stopped(x, *_r_learner_target(x, t, y, seed, workers), seed, workers)[0]


def ridge_r_learner(x, t, y, seed, workers) -> Predict:
    """A linear effect, with the penalty picked by leave-one-out error."""
    target, weight = _r_learner_target(x, t, y, seed, workers)
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1, 1e6, 25)))
    return ridge.fit(x, target, ridgecv__sample_weight=weight).predict


def bayesian_causal_forest(x, t, y, seed, workers) -> Predict:
    """stochtree's default priors and chain: five warm-start sweeps, then 100 draws."""
    model, share = BCFModel(), t.mean()
    settings = {"propensity_covariate": "none", "random_seed": seed, "num_threads": workers}
    model.sample(x, t.astype(float), y, np.full(len(t), share), general_params=settings)
    return lambda fresh: model.predict(
        fresh, np.ones(len(fresh)), np.full(len(fresh), share), type="mean", terms="cate"
    )


PEERS: dict[str, Recipe] = {
    "CatBoost R": catboost_r_learner,
    "Bayesian causal forest": bayesian_causal_forest,
    "Ridge R": ridge_r_learner,
    "DR": dr_learner,
}
