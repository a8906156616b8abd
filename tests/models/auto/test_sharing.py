"""Learning from the steps of a funnel, and from a test's other offers."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from tests.models.auto.building import draw, error, scorer, training
from upliftcore.models.auto import fit_auto, funnel, sharing
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.sharing import _Offers
from upliftcore.models.outcome.model import fit_outcome


def visits(n=20_000, seed=0, *, extra_visitors_buy=True):
    """Visits go from 10% to 40% where x0 is positive. One visitor in twenty buys, and spends 100 on average."""
    rng, x, t = draw(n, 4, seed=seed)
    keenness, more = rng.random(n), 0.3 * (x[:, 0] > 0)
    visit = keenness < 0.1 + more * t
    may_buy = visit if extra_visitors_buy else keenness < 0.1
    spend = may_buy * (rng.random(n) < 0.05) * rng.gamma(2, 50, n)
    return training(x, spend, t, steps=visit[:, None] * 1.0), 5 * more * extra_visitors_buy


def errors_with_and_without_steps(**how):
    worlds = [visits(seed=seed, **how) for seed in range(3)]
    both = [[error(scorer(one)(), truth) ** 2 for one in (rows, replace(rows, steps=None))] for rows, truth in worlds]
    return np.mean(both, axis=0)


def test_visits_sharpen_the_uplift_in_spend():
    with_steps, without = errors_with_and_without_steps()
    assert with_steps < 0.6 * without


def test_a_step_that_misleads_is_not_believed():
    with_steps, without = errors_with_and_without_steps(extra_visitors_buy=False)
    assert with_steps < without + 0.02  # believing it would add about 0.14


def test_an_offer_that_moves_more_than_the_chance_of_buying_is_fitted_directly(monkeypatch):
    rng, x, t = draw(10_000, 4)
    rate = np.exp(0.8 * x[:, 0])
    rows, truth = training(x, rng.poisson(rate * 1.4**t), t), 0.4 * rate
    by_default = error(scorer(rows)(), truth)
    monkeypatch.setattr(funnel, "MAX_STEPS", 0)
    assert by_default < 1.05 * error(scorer(rows)(), truth)


def test_the_mean_uplift_is_the_one_measured_on_the_real_outcome():
    rows, _ = visits(8000)
    arm = rows.t - rows.propensity
    surprise = rows.y - fit_outcome(rows).out_of_fold
    assert np.average(scorer(rows)(), weights=arm**2) == approx(arm @ surprise / (arm @ arm), rel=0.01)


def test_steps_are_those_that_both_arms_can_take_and_that_bear_on_the_outcome():
    rows, _ = visits()
    visit, noise = rows.steps[:, 0], np.random.default_rng(1).random(len(rows.y))
    given = np.column_stack([visit * rows.t, noise < 0.2, visit, rows.y > 0, 3 * visit])
    bought, visited = funnel._steps([replace(rows, steps=given)], rows.y - rows.y.mean())
    assert np.array_equal(bought, rows.y > 0) and np.array_equal(visited, visit > 0)
    assert len(funnel._steps([replace(rows, steps=None)], rows.y - rows.y.mean())) == 1
    assert funnel._steps([replace(rows, y=visit, steps=None)], visit - noise) == []


def test_a_stage_is_what_a_step_is_worth():
    rows, _ = visits()
    visit, bought = rows.steps[:, 0] > 0, rows.y > 0
    by_visit, by_purchase, spend = funnel._stages(rows, [bought, visit])
    assert by_visit[visit].mean() == approx(rows.y[visit].mean(), rel=0.05) and not by_visit[~visit].any()
    assert by_purchase[bought].mean() == approx(rows.y[bought].mean(), rel=0.05) and spend is rows.y


def test_a_slope_worked_by_hand():
    contrast = Contrast.of(training(np.zeros((4, 1)), [3, 1, -1, -1], [1, 1, 0, 0]), np.zeros(4))
    # Terms of ±½ have squares that add up to 1, and products with the outcome of 1.5, 0.5, 0.5 and 0.5.
    assert contrast.slope(np.ones(4)) == approx((3, 1 / 3))
    assert contrast.shortfall(np.full(4, 2.0)) == approx(1)


def several(effects, seed, n=9000, noise=4, depths=None):
    rng, x, _ = draw(n, 6, seed=seed)
    uplift = np.array(effects(x))
    arm = rng.integers(0, len(uplift) + 1, n)
    y = x[:, 5] + np.where(arm, uplift[arm - 1, np.arange(n)], 0) + rng.normal(0, noise, n)
    return [
        training(x, y, arm == k, propensity=np.full(n, 0.5), eligible=np.isin(arm, [0, k]), depth=depth)
        for k, depth in enumerate(depths or [None] * len(uplift), start=1)
    ], uplift


def together_and_alone(trainings, truth):
    outcome, x = fit_outcome(trainings[0]), trainings[0].x
    together = np.array([model.predict(x, outcome.model.predict(x)) for model in fit_auto(trainings, outcome)])
    alone = np.array([scorer(one.take(np.flatnonzero(one.eligible)))(x) for one in trainings])
    return error(together, truth) ** 2, error(alone, truth) ** 2


def test_depths_of_one_discount_learn_from_each_other():
    def effects(x):
        return np.outer([1, 1.5, 2], 0.5 + 0.25 * x[:, :4].sum(axis=1))

    together, alone = np.mean([together_and_alone(*several(effects, i, depths=[1, 2, 3])) for i in range(3)], axis=0)
    assert together < 0.8 * alone


@pytest.mark.parametrize("noise", [4, 0.2])
def test_offers_that_appeal_to_different_people_stay_apart(noise):
    def effects(x):
        return [1 + x[:, 0], 1 - x[:, 0], 2.0 * (x[:, 1] > 0)]

    together, alone = together_and_alone(*several(effects, 0, noise=noise))
    assert together < 1.2 * alone + 0.002


def test_a_very_large_test_fits_each_offer_once(monkeypatch):
    trainings, truth = several(lambda x: [1 + x[:, 0], 1 - x[:, 0]], 0, n=3000, noise=1)
    monkeypatch.setattr(sharing, "MOST_SHARED", 5000)
    monkeypatch.setattr(sharing, "_fit_shared", None)
    assert together_and_alone(trainings, truth)[0] < 0.05


def test_the_differences_are_uncorrelated_with_the_common_dose():
    trainings, _ = several(lambda x: np.ones((3, len(x))), 0, n=600)
    offers, loadings = _Offers(trainings, np.zeros(600)), np.array([1, 2, -0.5])
    doses = np.vstack([loadings, offers.differences(loadings)]) @ offers.arms
    products = doses @ doses.T
    assert products == approx(np.diag(products.diagonal()), abs=1e-9)


def test_other_outcomes_reach_the_model_and_are_not_needed_to_score():
    rows, truth = visits()
    frame = pl.DataFrame(rows.x).with_columns(treated=rows.t, visit=rows.steps[:, 0], spend=rows.y)
    model = uc.fit_model(uc.load_campaign(frame, outcome="spend", other_outcomes=["visit"]))
    assert model.predict(frame.drop("visit", "spend", "treated")) == approx(scorer(rows)(), abs=1e-5)
    assert np.corrcoef(model.predict(frame), truth)[0, 1] > 0.9
