"""Small builders that several test files use."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import upliftcore as uc

ROOT = Path(__file__).resolve().parents[1]


def public_file(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is other people's data and is not shipped; put it in ../shared/data to run this test")
    return path


def buyers(count, among):
    return [1] * count + [0] * (among - count)


def blocks(*tied):
    """y, t and score for blocks of tied scores, best first, each (treated buyers, treated, control buyers, control)."""
    y, t, score = [], [], []
    for place, (treated_buyers, treated, control_buyers, control) in enumerate(tied):
        y += buyers(treated_buyers, treated) + buyers(control_buyers, control)
        t += [1] * treated + [0] * control
        score += [-place] * (treated + control)
    return np.array(y), np.array(t), np.array(score)


def arms(seed=0, **counts):
    """A frame from `label=(buyers, customers)`, shuffled, with one useless feature."""
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "group": [label for label, (_, among) in counts.items() for _ in range(among)],
            "converted": [y for pair in counts.values() for y in buyers(*pair)],
        }
    )
    return frame.with_columns(noise=rng.normal(size=frame.height))[rng.permutation(frame.height)]


@cache
def fitted(scenario="coupon", n=8000, models=("auto",), seed=0):
    """Shared between tests, which is safe because results are frozen."""
    return uc.compare_models(uc.load_campaign(uc.simulate(scenario, n, seed)), models)


def with_ids(frame):
    return frame.with_columns(customer_id=pl.Series([f"{i:06d}" for i in range(frame.height)]))
