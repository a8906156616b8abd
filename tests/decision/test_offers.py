from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.optimize import linprog

import upliftcore as uc
from tests.support import public_file
from upliftcore.decision.allocation import order_sends, pick, upgrades
from upliftcore.decision.caps import Caps, top
from upliftcore.evaluation.verdict import judge
from upliftcore.storage.saved_model import model_bytes

TERMS = {"coupon": uc.Economics(0.3, 5), "free shipping": uc.Economics(0.3, 3)}


def choose_offers(profit, cost, sends, budget, seed):
    return order_sends(profit, cost, profit.max(axis=0) > 0, Caps(sends, budget), seed).sent


@pytest.mark.parametrize("seed", range(6))
def test_against_linear_programming(seed):
    rng, offers, n = np.random.default_rng(seed), 2 + seed % 3, 60
    profit, cost = rng.normal(0.5, 1, (offers, n)), rng.uniform(0.1, 2, (offers, n))

    def best(budget):
        limits = np.vstack([cost.ravel(), np.tile(np.eye(n), offers)])
        return -linprog(-profit.ravel(), limits, [budget, *np.ones(n)]).fun

    for budget in (3, 20, 1000):
        offer = choose_offers(profit, cost, np.inf, budget, 0)
        earned, spent = pick(profit, offer).sum(), pick(cost, offer).sum()
        assert spent <= budget
        assert earned == approx(best(spent))
        assert earned >= best(budget) - profit.max()


@pytest.fixture(scope="module")
def scenario():
    frame = uc.simulate("two_offers", 15_000)
    offers = uc.compare_offers(uc.load_campaign(frame))
    return (
        frame,
        offers,
        np.array([0.3 * frame[f"true_uplift_{name}"] - TERMS[name].coupon_cost for name in offers.offers]),
    )


def test_the_mix_beats_even_the_oracle_of_a_single_offer(scenario):
    _, offers, truth = scenario
    chosen = uc.allocate(offers, TERMS)
    earned = pick(truth, chosen.offer).mean()
    assert earned > truth.clip(0).mean(axis=1).max()
    assert chosen.profit.lower < earned < chosen.profit.upper
    assert chosen.curve()["profit"][-1] == approx(chosen.everyone.value * 15_000)
    assert chosen.gain.value == approx(chosen.profit.value - max(one.value for one in chosen.alone.values()))


def test_the_budget_holds_in_the_list_too(scenario):
    frame, offers, _ = scenario
    chosen = uc.allocate(offers, {name: replace(one, budget=9000) for name, one in TERMS.items()})
    for made in (uc.own_list(chosen), uc.send_list(uc.load_model(model_bytes(uc.make_policy(chosen))), frame)):
        assert 8990 < made.chosen["offer"].replace_strict({"coupon": 5, "free shipping": 3}).sum() <= 9000
        assert made.chosen["offer"].n_unique() == 2


def test_terms_must_be_whole_and_agree(scenario):
    with pytest.raises(uc.InputError, match="free shipping"):
        uc.allocate(scenario[1], {"coupon": TERMS["coupon"]})
    with pytest.raises(uc.InputError, match="share everything else"):
        uc.allocate(scenario[1], TERMS | {"coupon": uc.Economics(0.5, 5)})


def test_offers_that_were_not_a_coin_flip(scenario):
    frame = scenario[0].filter((pl.col("offer") != "none") | (pl.col("past_spend") < 120) | (pl.col("age") % 3 == 0))
    chosen = uc.allocate(uc.compare_offers(uc.load_campaign(frame, adjust=True)), TERMS)
    truth = np.array(
        [0.3 * frame[f"true_uplift_{name}"] - TERMS[name].coupon_cost for name in chosen.comparison.offers]
    )
    assert chosen.profit.value == approx(pick(truth, chosen.offer).mean(), abs=3 * chosen.profit.se)


def test_hillstrom_uses_both():
    offers = uc.compare_offers(uc.load_campaign(public_file("hillstrom.csv"), outcome="visit"))
    chosen = uc.allocate(offers, {"Mens E-Mail": uc.Economics(5, 0.2), "Womens E-Mail": uc.Economics(5, 0.1)})
    assert min(chosen.shares.values()) > 0.2
    assert chosen.profit.value > max(alone.value for alone in chosen.alone.values())


@pytest.mark.parametrize("count", [0, 4321, 30_000])
def test_a_head_count_matches_a_full_sort(count):
    rng = np.random.default_rng(0)
    priority, wanted = rng.normal(size=40_000).round(2), rng.random(40_000) < 0.7
    rows = np.flatnonzero(wanted)[np.argsort(-priority[wanted], kind="stable")]
    assert set(np.flatnonzero(top(priority, count, None, wanted))) == set(rows[:count])


@pytest.mark.parametrize("budget", [0, 300, 9000, 25_000])
@pytest.mark.parametrize("case", ["costs vary", "one cost an offer", "ties", "a free offer", "a misleading sample"])
def test_a_budget_on_a_long_list_matches_taking_every_upgrade_in_order(case, budget):
    rng, shape = np.random.default_rng(0), (3, 40_000)
    profit, cost = rng.normal(size=shape), rng.uniform(0.1, 2, shape)
    if case != "costs vary":
        cost = np.broadcast_to([[0 if case == "a free offer" else 0.5], [1], [2]], shape)
    if case == "ties":
        profit = rng.normal(size=(3, 20))[:, rng.integers(0, 20, shape[1])]
    if case == "a misleading sample":
        profit[:, ::101] += 3
    steps, expected = upgrades(profit, cost), np.zeros(shape[1], dtype=int)
    order = np.argsort(-steps.ratio, kind="stable")
    for step in order[np.cumsum(steps.cost[order]) <= budget]:
        expected[steps.customer[step]] = steps.to[step]
    assert np.array_equal(choose_offers(profit, cost, np.inf, budget, None), expected)


@pytest.mark.parametrize("budget", [None, 5000])
def test_single_precision_moves_no_figure_by_a_tenth_of_its_error(budget):
    fitted = uc.compare_offers(uc.load_campaign(uc.simulate("two_offers", 3000)))
    rng, made = np.random.default_rng(0), []
    scores = fitted.campaign.true_uplifts + rng.normal(size=(2, 3000))
    for precision in (np.float64, np.float32):
        fits = [
            replace(fit, score=one.astype(precision)) for fit, one in zip(fitted.predictions.fits, scores, strict=True)
        ]
        comparison = replace(fitted, predictions=replace(fitted.predictions, fits=fits))
        made.append(uc.allocate(comparison, {name: replace(one, budget=budget) for name, one in TERMS.items()}))
    exact, single = made
    assert single.profit.value == approx(exact.profit.value, abs=exact.profit.se / 10)
    assert ((single.deciles["profit"] - exact.deciles["profit"]).abs() < exact.deciles["profit_se"] / 10).all()


def test_offers_that_cannot_be_told_apart_are_not_mixed():
    frame = uc.simulate("flat", 3000).with_columns(treated=pl.col("treated") * (1 + pl.int_range(3000) % 2))
    chosen = uc.allocate(uc.compare_offers(uc.load_campaign(frame)), dict.fromkeys("12", uc.Economics(0.3, 0.5)))
    assert sorted(chosen.shares.values()) == [0, 1]
    assert uc.send_list(uc.make_policy(chosen), frame).frame["offer"].equals(uc.own_list(chosen).frame["offer"])


def test_blank_outcomes_in_the_largest_arm_do_not_swap_the_offers():
    rng = np.random.default_rng(0)
    arm = np.repeat(["control", "A", "B", "C"], [1000, 1500, 1000, 900])
    spend = pl.Series(100 + 20 * (arm == "B") - 20 * (arm == "C") + rng.normal(0, 10, 4400))
    frame = pl.DataFrame({"group": arm, "x": rng.normal(size=4400), "spend": spend.scatter(range(1000, 2497), None)})
    offers = uc.compare_offers(uc.load_campaign(frame, offer="B", blank_outcome="drop"))
    assert uc.allocate(offers, dict.fromkeys("BC", uc.Economics(0.3, 1))).shares == {"B": 1, "C": 0}


def test_the_half_holdout_and_plain_differences_are_used(scenario):
    campaign = uc.load_campaign(scenario[0])
    usual, plain = (uc.allocate(offers, TERMS) for offers in (scenario[1], scenario[1].plain))
    half = uc.allocate(uc.compare_offers(campaign, holdout=True), TERMS)
    assert plain.deciles["uplift"].to_list() == approx(plain.deciles["plain_uplift"].to_list())
    assert min(plain.profit.se, half.profit.se) > 1.2 * usual.profit.se
    assert half.deciles["customers"].sum() == approx(7500, abs=3)


def test_the_verdict_allows_for_several_offers():
    assert [judge([2.2], offers) for offers in (1, 4, 20)] == ["helps", "might help", "no sign"]


def test_a_mix_is_valued_as_the_plain_weighted_difference(scenario):
    frame, offers, _ = scenario
    ledger, arm = uc.allocate(offers.plain, TERMS).ledger, offers.campaign.assignment.arm
    offer = np.random.default_rng(0).integers(0, 3, 15_000)
    money = 0.3 * frame["outcome"].to_numpy() - np.array([0, *(TERMS[name].coupon_cost for name in offers.offers)])[arm]
    matched, control = (offer > 0) & (arm == offer), (offer > 0) & (arm == 0)
    gap = np.average(money[matched], weights=1 / np.bincount(arm)[arm[matched]]) - money[control].mean()
    assert ledger.measure(ledger.profit, offer).value == approx(gap * np.mean(offer > 0))


def test_a_few_customers_who_happened_not_to_buy_are_not_a_sure_loss():
    frame = uc.simulate("rare_conversion", 6000).with_columns(treated=pl.col("treated") * (1 + pl.int_range(6000) % 2))
    offers = uc.compare_offers(uc.load_campaign(frame))
    chosen = uc.allocate(offers, dict.fromkeys("12", uc.Economics(100, 0.01, max_sends=40)))
    assert chosen.offer.any()
    assert not any(one.clear for one in (chosen.profit, *chosen.alone.values()))
    assert chosen.profit.upper - chosen.profit.value > 100 / 6000  # more than one conversion
