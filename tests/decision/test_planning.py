import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import power_proportions_2indep

import upliftcore as uc
from tests.support import buyers, fitted
from upliftcore.decision.planning.plan import plan_like
from upliftcore.metrics.sums import Sample


def test_by_hand():
    plan = uc.Plan(baseline=50, uplift=2, spread=40)  # 4 × (2.8016 × 40 / 2)²
    assert (plan.customers, plan.held_out) == (12_559, 6280)
    assert plan.profit_given_up(uc.Economics(0.5, 0.25)) == approx(6280 * 0.75)
    assert uc.Plan(50, 2, spread=40, noise_removed=0.5).customers == 6280


@pytest.mark.parametrize("holdout", [0.5, 0.1])
def test_amounts_against_statsmodels(holdout):
    held = NormalIndPower().solve_power(effect_size=0.05, alpha=0.05, power=0.9, ratio=(1 - holdout) / holdout)
    assert uc.Plan(50, 2, holdout, 40, power=0.9).customers == approx(held / holdout, rel=1e-3)


def test_rates_against_statsmodels():
    plan = uc.Plan(0.05, 0.01)
    assert power_proportions_2indep(0.01, 0.05, plan.customers / 2).power == approx(0.8, abs=0.002)


@pytest.mark.parametrize(
    "terms", [(0.005, 0.01, 0.1), (0.015, -0.01, 0.1), (0.99, -0.03, 0.05), (0.1, 0.15, 0.2), (0.3, -0.2), (0.001, 0.2)]
)
def test_rates_have_the_power_promised_in_the_test_that_is_run(terms):
    plan, rng = uc.Plan(*terms), np.random.default_rng(0)
    sizes = (plan.held_out, plan.customers - plan.held_out)
    t = np.repeat([False, True], sizes)
    draws = rng.binomial(sizes, (plan.baseline, plan.baseline + plan.uplift), (20_000, 2))
    seen, times = np.unique(draws, axis=0, return_counts=True)
    found = [Sample(np.concatenate([*map(buyers, counts, sizes)]) * 1.0, t).effect().clear for counts in seen]
    assert np.average(found, weights=times) == approx(plan.power_at(plan.customers), abs=0.015)
    assert plan.power_at(plan.customers - 1) < 0.8 <= plan.power_at(plan.customers) < 0.83


@pytest.mark.parametrize("uplift", [1e-3, 1e-5, 1e-9])
def test_very_large_plans_follow_the_normal_formula(uplift):
    assert uc.Plan(0.5, uplift).customers == approx((2.8016 / uplift) ** 2, rel=2e-3)


def test_prefilled_from_a_campaign_it_predicts_that_campaign_s_error():
    comparison = fitted()
    plan = plan_like(comparison.campaign, comparison)
    assert plan.uplift / 2.8016 * (plan.customers / 8000) ** 0.5 == approx(comparison.effect.se, rel=0.02)


@pytest.mark.parametrize("terms", [(0.05, 0), (5, 1), (0.99, 0.02), (0.05, 0.01, 20)])
def test_impossible_plans(terms):
    with pytest.raises(uc.InputError):
        uc.Plan(*terms)
