"""Training sets from arrays."""

import numpy as np

from upliftcore.models.auto import fit_auto
from upliftcore.models.outcome.model import fit_outcome
from upliftcore.models.training import Training


def training(x, y, t, *, levels=None, propensity=None, **options):
    x, t = np.asarray(x, dtype=np.float32), np.asarray(t, dtype=bool)
    propensity = np.full(len(t), t.mean()) if propensity is None else propensity
    return Training(x, levels or (0,) * x.shape[1], np.asarray(y, dtype=np.float64), t, propensity, **options)


def scorer(rows):
    outcome = fit_outcome(rows)
    [model] = fit_auto([rows], outcome)
    return lambda x=rows.x: model.predict(x, outcome.model.predict(x))


def draw(n, columns, *, share=0.5, seed=0):
    """A generator, standard normal features and a coin flip."""
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(n, columns)), rng.random(n) < share


def error(predicted, truth):
    return np.sqrt(np.mean((predicted - truth) ** 2))
