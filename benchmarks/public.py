"""Public randomised tests, and worlds built on public tables. None is shipped: docs/auto.md says where each is from."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.baselines import one_hot, reg
from benchmarks.worlds import ROLES

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"

Draw = Callable[[np.random.Generator], tuple[pl.DataFrame, np.ndarray]]
"""Gives a campaign, and each row's uplift or an unbiased estimate of it."""


def _campaign(frame: pl.DataFrame, arm: str, offer: object, outcome: pl.Expr, *unused: str) -> pl.DataFrame:
    roles = {"treated": (pl.col(arm) == offer).cast(pl.Int8), "outcome": outcome.cast(pl.Float64)}
    return frame.with_columns(**roles).drop(arm, *outcome.meta.root_names(), *unused)


def read(path: Path, separator: str = ",") -> pl.DataFrame:
    return pl.read_csv(path, separator=separator, infer_schema_length=None, null_values=["", " "])


def hillstrom(folder: Path, offer: str, outcome: str) -> pl.DataFrame:
    arms = read(folder / "hillstrom.csv").filter(pl.col("segment").is_in([f"{offer} E-Mail", "No E-Mail"]))
    return _campaign(arms, "segment", f"{offer} E-Mail", pl.col(outcome), *{"visit", "conversion", "spend"} - {outcome})


def starbucks(folder: Path) -> pl.DataFrame:
    return _campaign(read(folder / "starbucks.csv"), "Promotion", "Yes", pl.col("purchase"), "ID")


def real(campaign: pl.DataFrame) -> Draw:
    """A test as it was run, with each row's doubly robust outcome from models that left the row out."""
    x, t, y = one_hot(campaign.drop(ROLES)), campaign["treated"].to_numpy(), campaign["outcome"].to_numpy()
    usual = np.empty((2, len(y)))
    for learn, held in KFold(5, shuffle=True, random_state=0).split(x):
        for arm in (0, 1):
            rows = learn[t[learn] == arm]
            usual[arm, held] = reg(0, 1).set_params(n_estimators=60).fit(x[rows], y[rows]).predict(x[held])
    estimate = usual[1] - usual[0] + (y - np.choose(t, usual)) * (t - t.mean()) / t.var()
    return lambda _: (campaign, estimate)


def black_box(table: pl.DataFrame, model) -> Draw:
    """Real features, with arms and outcomes drawn afresh from a model of the table's outcome.

    The uplift is how far the model moves with the column in the role of `treated`, which need not have been random.
    """
    x, y = one_hot(table.drop(ROLES)), table["outcome"].to_numpy()
    model.fit(np.column_stack([x, table["treated"]]), y)
    means = np.array([model.predict(np.column_stack([x, np.full(len(y), arm)])) for arm in (0, 1)])
    means = means.clip(y.min(), y.max())

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, np.ndarray]:
        t = rng.binomial(1, 0.5, len(y))
        mean = np.choose(t, means)
        outcome = rng.binomial(1, mean) if np.isin(y, (0, 1)).all() else rng.normal(mean, y.std())
        return table.with_columns(treated=t, outcome=outcome), means[1] - means[0]

    return draw


def bank(folder: Path) -> Draw:
    table = _campaign(read(folder / "bank-full.csv", ";"), "housing", "no", pl.col("y") == "yes", "duration")
    return black_box(table, LGBMRegressor(n_estimators=150, learning_rate=0.05, n_jobs=1, verbose=-1))


def telco(folder: Path) -> Draw:
    table = read(folder / "telco-churn.csv")
    table = _campaign(table, "Contract", "Month-to-month", pl.col("Churn") == "Yes", "customerID")
    network = MLPRegressor(hidden_layer_sizes=(32, 16), alpha=0.3, early_stopping=True, random_state=0)
    return black_box(table, make_pipeline(StandardScaler(), network))


def acic(folder: Path) -> Draw:
    table = _campaign(read(folder / "acic2016.csv"), "z", 1, pl.col("y"))
    return black_box(table, RandomForestRegressor(60, min_samples_leaf=10, max_features=0.5, random_state=0))
