from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from tests.support import arms, fitted, public_file
from upliftcore.decision.costs import sliders
from upliftcore.decision.measuring.deciles import judge_deciles, with_money
from upliftcore.decision.whatif import coupon_limits, profit_map

DEMO = uc.Economics(margin=0.3, coupon_cost=5)


def test_the_worked_decile_table():
    uplift = [41.3, 37.7, 26.8, 22.6, 19.0, 15.5, 10.1, 5.9, -1.9, -5.0]
    measured = [
        uc.Estimate.of(*pair) for pair in zip(uplift, [2.7, 2.5, 2.5, 2.7, 2.9, 2.8, 2.7, 2.8, 2.9, 3.2], strict=True)
    ]
    table = pl.DataFrame({"uplift": uplift, "upper": [one.upper for one in measured]})
    table = with_money(
        table, judge_deciles([one.times(0.3).plus(-5) for one in measured], np.repeat([1.0, 0.0], 5), 20_000)
    )
    assert DEMO.break_even(5) == approx(16.67, abs=0.005)
    assert table["verdict"].to_list() == ["pays"] * 4 + ["too close to call"] * 2 + ["loses"] * 4
    assert table["sleeping_dogs"].to_list() == [None] * 8 + ["possible"] * 2
    assert table["cumulative_profit"].gather([4, 9]).to_list() == approx([38_440, 3_200])
    assert table["cut_off"].arg_true().to_list() == [4]


def test_the_table_follows_the_measured_uplift():
    chosen = uc.recommend(fitted(), DEMO)
    assert chosen.break_even_uplift == approx(50 / 3)
    assert chosen.deciles["profit"].to_numpy() == approx((0.3 * chosen.deciles["uplift"].to_numpy() - 5) * 800)
    assert chosen.curve["profit"][-1] == approx(8000 * chosen.everyone.value)
    assert chosen.send.mean() == approx(chosen.share)


def test_it_earns_nearly_what_the_oracle_does():
    chosen, true_profit = uc.recommend(fitted(), DEMO), 0.3 * fitted().campaign.true_uplift - 5
    assert true_profit[chosen.send].sum() > 0.9 * true_profit.clip(0).sum()
    assert chosen.profit.lower < np.mean(true_profit * chosen.send) < chosen.profit.upper
    assert chosen.gain.lower > 0


def test_no_margin_and_no_cost():
    nothing = uc.recommend(fitted(), uc.Economics(0, 5))
    assert (nothing.share, nothing.profit.value, nothing.send.any()) == (0, 0, False)
    assert uc.recommend(fitted(), uc.Economics(0.3, 0)).break_even_uplift == 0


@pytest.mark.parametrize(("cost", "share"), [(0.5, 1), (6, 0)])
def test_far_from_break_even_customers_who_respond_alike_all_go_one_way(cost, share):
    chosen = uc.recommend(fitted("flat", 4000), uc.Economics(0.3, cost))
    assert (chosen.evidence, chosen.share, chosen.send.mean()) == (False, share, share)


def test_a_cap_on_equal_scores_is_drawn_by_lot():
    comparison = uc.compare_models(uc.load_campaign(arms(T=(300, 1000), C=(100, 1000)), features=[]))
    send = uc.recommend(comparison, uc.Economics(10, 1, max_sends=400)).send
    assert send.sum() == 400
    assert 150 < send[:1000].sum() < 250


def test_a_slice_that_cannot_be_estimated_is_never_the_cut_off():
    comparison = fitted(n=1000)
    assert comparison.targeting_helps
    assert uc.recommend(comparison, replace(DEMO, max_sends=2)).share == 0


@pytest.fixture(scope="module")
def two_groups():
    a, b = arms(T=(3000, 5000), C=(2500, 5000)), arms(T=(300, 5000), C=(50, 5000))
    frame = pl.concat([a.with_columns(kind=pl.lit("A")), b.with_columns(kind=pl.lit("B"))]).drop("noise")
    return uc.compare_models(uc.load_campaign(frame), ["auto"])


def test_a_coupon_paid_on_purchase_turns_the_order_round(two_groups):
    chosen, in_a = uc.recommend(two_groups, uc.Economics(30, 10, coupon="per_use")), np.arange(20_000) < 10_000
    assert np.array_equal(chosen.send, ~in_a)
    measured = [2 * chosen.ledger.measure(chosen.ledger.profit, group.astype(int)).value for group in (in_a, ~in_a)]
    assert measured == approx([-3, 0.9], abs=0.01)
    assert coupon_limits(chosen)[0].value == approx(25, abs=0.05)
    assert uc.recommend(two_groups, uc.Economics(30, 2)).send[in_a].all()


def test_redemption_contact_and_fixed_costs(two_groups):
    economics = uc.Economics(30, 10, 0.5, 1000, "per_use", redemption_rate=0.5, base_size=100_000)
    everyone = uc.strategies(uc.recommend(two_groups.plain, economics)).filter(strategy="everyone").row(0, named=True)
    cost = 100_000 * (0.5 + 5 * 0.33) + 1000
    assert (everyone["cost"], everyone["extra_outcome"]) == approx((cost, 7500), rel=0.002)
    assert (everyone["profit"], everyone["cost_per_extra"]) == approx((30 * 7500 - cost, cost / 7500), rel=0.02)
    assert everyone["return_on_spend"] == approx(30 * 7500 / cost - 1, rel=0.02)


@pytest.mark.parametrize(("coupon", "cost"), [("per_use", 8), ("percent", 0.1)])
def test_net_spend_is_not_charged_twice(coupon, cost):
    gross = uc.simulate("sparse_spend", 3000).with_columns(pl.col("outcome") + 10 * (pl.col("outcome") > 0))
    taken = pl.col("treated") * (cost * pl.col("outcome") if coupon == "percent" else cost * (pl.col("outcome") > 0))
    profits = [
        uc.recommend(
            uc.compare_models(uc.load_campaign(frame, features=[])),
            uc.Economics(0.4, cost, coupon=coupon, spend_is_net=net),
        ).everyone.value
        for frame, net in ((gross, False), (gross.with_columns(pl.col("outcome") - taken), True))
    ]
    assert profits[0] == approx(profits[1])


def test_valuable_subscribers_are_saved_first():
    frame = arms(T=(1000, 5000), C=(1500, 5000)).rename({"converted": "churned"})
    frame = frame.with_columns(price=pl.when(pl.col("noise") > 0).then(119).otherwise(18)).drop("noise")
    chosen = uc.recommend(
        uc.compare_models(uc.load_campaign(frame), ["auto"]), uc.Economics(1, 5, value_column="price")
    )
    assert np.array_equal(chosen.send, frame["price"] == 119)
    assert chosen.profit.value == approx((11.9 - 5) / 2, abs=1)


@pytest.mark.parametrize("coupon", ["per_send", "percent"])
def test_caps_hold(coupon):
    economics = replace(DEMO, coupon=coupon, coupon_cost=5 if coupon == "per_send" else 0.03)
    assert uc.recommend(fitted(), replace(economics, max_sends=777)).send.sum() == 777
    chosen = uc.recommend(fitted(), replace(economics, budget=5000, fixed_cost=1000))
    assert 3950 < chosen.ledger.expected[1][0, chosen.send].sum() <= 4000.001
    assert uc.recommend(fitted(), replace(economics, fixed_cost=1e6)).share == 0


def test_strategies_and_what_ifs():
    chosen = uc.recommend(fitted(), DEMO)
    table = uc.strategies(chosen, "app_user")
    profit, sends = (dict(table.select("strategy", name).iter_rows()) for name in ("profit", "sends"))
    assert profit["recommended"] > profit["everyone"] > profit["response model"]
    assert (sends["response model"], sends["current rule"]) == (chosen.sends, fitted().frame["app_user"].sum())
    assert coupon_limits(chosen)[1].value == approx(0.3 * fitted().effect.value, rel=0.005)
    squares = profit_map(chosen, [5, 50], [0.3])
    assert squares["profit"].to_list() == approx([profit["recommended"], 0])


@pytest.mark.parametrize(
    "terms",
    [{"margin": -1}, {"margin": 30}, {"margin": float("nan")}, {"margin": 0.3, "coupon": "percent", "coupon_cost": 10}],
)
def test_impossible_economics(terms):
    with pytest.raises(uc.InputError):
        uc.recommend(fitted(), uc.Economics(**terms))


def test_starbucks():
    campaign, economics = uc.load_campaign(public_file("starbucks.csv")), uc.Economics(10, 0.15)
    chosen = uc.recommend(uc.compare_models(campaign, ["auto"]), economics)
    assert (campaign.effect.value, campaign.effect.se) == approx((0.00945, 0.00076), abs=5e-6)
    assert chosen.everyone.upper < 0
    assert 0.25 <= chosen.share <= 0.55
    assert chosen.profit.value >= 0.01
    span = sliders.cost_span(campaign, uc.Economics(sliders.usual_margin(campaign, None)))
    assert (span.top, span.step) == (0.5, 0.005)


def test_a_control_group_with_no_buyers_is_not_free_of_noise():
    campaign = uc.load_campaign(arms(T=(40, 2000), C=(0, 50)))
    chosen = uc.recommend(uc.compare_models(campaign, ["auto"]), uc.Economics(50, 0.1))
    assert campaign.effect.se == approx((0.02 * 0.98 / 1999) ** 0.5)
    assert not campaign.effect.clear
    assert not chosen.profit.clear
    assert "pays" not in chosen.deciles["verdict"]


def test_a_value_known_only_afterwards_is_refused():
    frame = arms(T=(300, 1000), C=(100, 1000)).with_columns(order_value=pl.col("converted") * (50 + pl.col("noise")))
    with pytest.raises(uc.InputError, match="known before sending"):
        uc.recommend(
            uc.compare_models(uc.load_campaign(frame), ["auto"]), uc.Economics(0.3, 2, value_column="order_value")
        )


def test_totals_and_caps_count_repeated_customers_once():
    frame = pl.concat([uc.simulate("coupon", 2000).with_row_index("customer_id")] * 3)
    comparison = uc.compare_models(uc.load_campaign(frame, repeats="apart"), ["auto"])
    chosen = uc.recommend(comparison, replace(DEMO, max_sends=300))
    assert (chosen.base, chosen.sends, uc.own_list(chosen).counts["send"]) == (2000, 300, 300)


def test_the_own_list_keeps_to_a_cap_on_a_smaller_base():
    assert uc.own_list(uc.recommend(fitted(), replace(DEMO, base_size=2000, max_sends=500))).counts["send"] == 500


def test_with_few_regions_the_table_runs_the_way_of_the_ranking():
    rng, region = np.random.default_rng(3), np.arange(6000) % 12
    x, treated = rng.normal(size=6000), region % 2
    spend = 80 + rng.normal(0, 10, 12)[region] + treated * (8 + 6 * x) + rng.normal(0, 10, 6000)
    frame = pl.DataFrame({"x": x, "region": [f"R{one}" for one in region], "treated": treated, "spend": spend})
    comparison = uc.compare_models(uc.load_campaign(frame, unit="region"), ["auto"])
    table = uc.recommend(comparison, uc.Economics(0.3, 2)).deciles
    assert table["uplift"].to_list() == approx(comparison.deciles["uplift"].to_list())
