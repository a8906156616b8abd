import numpy as np
import polars as pl
import pytest

import upliftcore as uc
from upliftcore.models.features.screening import FEWEST_KEPT, Shortlist
from upliftcore.models.outcome.bins import cut_columns


def screened(x, *targets):
    levels = (0,) * x.shape[1]
    return Shortlist.screen(cut_columns(x.astype(np.float32), levels), levels, targets).columns


def test_noise_is_dropped_but_not_a_curve_or_a_pure_product():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(4000, 200)), rng.normal(size=(2, 4000))
    kept = screened(x, 0.2 * np.abs(x[:, 7]) + noise[0], 0.15 * x[:, 150] * x[:, 199] + noise[1])
    assert len(kept) == FEWEST_KEPT
    assert {7, 150, 199} <= set(kept)


def test_many_weak_drivers_are_all_kept():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 150))
    assert set(range(80)) <= set(screened(x, x[:, :80].sum(axis=1) + rng.normal(size=5000)))


def test_a_narrow_table_is_kept_whole():
    x = np.random.default_rng(0).normal(size=(200, FEWEST_KEPT))
    assert screened(x, x[:, 0]) == tuple(range(FEWEST_KEPT))


@pytest.mark.parametrize("model", ["t", "dr"])
def test_a_learner_finds_a_column_that_only_moves_the_effect(model):
    rng = np.random.default_rng(1)
    x, treated = rng.normal(size=(3000, 80)), rng.integers(0, 2, 3000)
    rows = pl.DataFrame(x).with_columns(treated=treated, outcome=(treated - 0.5) * x[:, 77] + rng.normal(size=3000))
    uplift = uc.fit_model(uc.load_campaign(rows), model).predict(rows)
    assert np.corrcoef(uplift, x[:, 77])[0, 1] > 0.7
