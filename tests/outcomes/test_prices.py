"""Side effects and their prices. A send to a keen customer makes 2, and to a touchy one loses 4 at a price of 20."""

import json
import re
from functools import cache

import polars as pl
import pytest

import upliftcore as uc
from tests.outcomes.worlds import coupon_test, customers, truth
from upliftcore.cli import commands
from upliftcore.decision.segment_value import value_segments
from upliftcore.report import outcomes
from upliftcore.storage.saved_model import model_bytes

FRAME, FREE, PRICED = coupon_test(8000), uc.Economics(0.3, 1), uc.Economics(0.3, 1, outcome_costs={"unsubscribed": 20})
TODAY = customers(6000, 7)


@cache
def comparison():
    return uc.compare_models(uc.load_campaign(FRAME), ["auto"])


@cache
def policy():
    return uc.load_model(model_bytes(uc.make_policy(uc.recommend(comparison(), PRICED))))


def true_profit(frame, send, price=20):
    effect = truth(frame)
    return float((0.3 * effect["spend"] - 1 - price * effect["unsubscribed"]) @ send)


def figures(sentence):
    return [
        float(one.replace(",", "").replace("−", "-").replace("$", "")) for one in re.findall(r"−?\$[\d,]*\d", sentence)
    ]


def test_an_unpriced_harm_is_measured_and_leads_the_warnings():
    chosen = uc.recommend(comparison(), FREE)
    [found] = chosen.side_effects.to_dicts()
    assert found["verdict"] == "harm" and found["cost"] is None
    assert found["total_lower"] < truth(FRAME)["unsubscribed"] @ chosen.send < found["total_upper"]
    report = uc.Report(chosen)
    assert report.warnings[0].startswith('The list raises "unsubscribed" from ')
    assert report.warnings[0] in report.text() and "⚠ harm" in report.html() and "Side effects" in report.sheets


def test_a_price_changes_who_is_sent_to_and_the_profit():
    chosen = uc.recommend(comparison(), PRICED)
    best = (FRAME["keen"] * (1 - FRAME["touchy"])).to_numpy()
    earned, profit = true_profit(FRAME, chosen.send), chosen.profit.times(chosen.base)
    assert earned > 0.95 * true_profit(FRAME, best) > 1.5 * true_profit(FRAME, uc.recommend(comparison(), FREE).send)
    assert profit.lower < earned < profit.upper
    assert chosen.everyone.lower < true_profit(FRAME, 1 + 0 * best) / 8000 < chosen.everyone.upper
    assert chosen.break_even_uplift == pytest.approx((1 + 20 * 0.06) / 0.3, rel=0.1)


@pytest.mark.parametrize("price", [3, 20])
def test_the_profit_is_margin_less_coupons_less_the_side_effects_shown(price):
    chosen = uc.recommend(comparison(), PRICED).at(outcome_costs={"unsubscribed": price})
    plan, [found] = uc.strategies(chosen).row(0, named=True), chosen.side_effects.to_dicts()
    assert plan["profit"] == pytest.approx(0.3 * plan["extra_outcome"] - chosen.sends - found["cost"])
    assert plan["outcome_costs"] == pytest.approx(found["cost"])
    _, cost, before, after = figures(sentence := outcomes.net_profit(chosen))
    cost *= -1 if "saves" in sentence else 1
    [shown] = outcomes.side_effects_sheet(chosen).frame.to_dicts()
    assert cost == shown["Cost"] == price * shown["In all"] and before - cost == after
    assert after == figures(uc.Report(chosen).headline)[0]


def test_the_priced_outcome_is_fitted_once():
    first, second = (uc.recommend(comparison(), PRICED).at(coupon_cost=cost).ledger for cost in (1, 2))
    assert first.priced["unsubscribed"] is second.priced["unsubscribed"]


def test_segments_are_charged_too():
    segments = uc.find_segments(comparison())
    free, priced = (value_segments(segments, uc.recommend(comparison(), one)).table for one in (FREE, PRICED))
    assert (free["profit_per_send"] - priced["profit_per_send"]).dot(free["share"]) == pytest.approx(1.2, abs=0.3)


@pytest.mark.parametrize("price", [20, 4, 0])
def test_a_saved_model_lists_and_promises_net_of_the_price(price):
    made = uc.send_list(policy().at(outcome_costs={"unsubscribed": price}), TODAY)
    send, promise = made.frame["send"].to_numpy(), made.promise.profit
    best = (TODAY["keen"] * (1 - TODAY["touchy"] * (price > 10))).to_numpy()
    assert true_profit(TODAY, send, price) > 0.95 * true_profit(TODAY, best, price)
    assert promise.lower < true_profit(TODAY, send, price) < promise.upper


def test_each_offer_has_its_own_effect_on_the_priced_outcome():
    gentle = coupon_test(8000, 3).filter(group="coupon")
    gentle = gentle.with_columns(
        group=pl.lit("gentle"), unsubscribed=(pl.int_range(pl.len()) % 100 == 0).cast(pl.Int64)
    )
    offers = uc.compare_offers(uc.load_campaign(frame := pl.concat([FRAME, gentle]).drop("customer_id")))
    chosen = uc.allocate(offers, {"coupon": PRICED, "gentle": PRICED.changed(coupon_cost=2)})
    keen = frame.with_columns(offer=chosen.mix.order.sent).filter(keen=1)
    assert (keen["offer"] == 1 + keen["touchy"]).mean() > 0.85


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"unsubscribd": 1}, 'Did you mean "unsubscribed"'),
        ({"age": 1}, "add it to `other_outcomes`"),
        ({"spend": 1}, "the outcome itself"),
        ({"unsubscribed": -1}, "0 or more"),
        (20, "must be like"),
    ],
)
def test_a_price_that_makes_no_sense_is_refused(prices, message):
    with pytest.raises(uc.InputError, match=message):
        uc.recommend(comparison(), uc.Economics(0.3, 1, outcome_costs=prices))


def test_a_saved_model_cannot_price_what_it_never_learnt():
    with pytest.raises(uc.InputError, match='no price on "complained"'):
        policy().at(outcome_costs={"complained": 5})


def test_the_terminal_and_a_settings_file_give_the_same_profit(tmp_path, capsys):
    FRAME.write_csv(file := tmp_path / "test.csv")
    options = "--models auto --margin 0.3 --coupon-cost 1 --other-outcomes unsubscribed --outcome-cost unsubscribed 20"
    saving = ["--json", "--save-settings", str(tmp_path / "settings.json")]
    commands(["analyze", str(file), *options.split(), *saving], standalone_mode=False)
    found = json.loads(capsys.readouterr().out)
    assert found["recommendation"]["profit"]["value"] == pytest.approx(uc.recommend(comparison(), PRICED).profit.value)
    again = uc.Analysis(FRAME.drop("unsubscribed"), uc.load_settings(tmp_path / "settings.json"))
    assert again.settings.costs.outcome_costs == {"unsubscribed": 20}
    assert [one.serious for one in uc.drop_misfits(again) if "price" in one.finding] == [True]
