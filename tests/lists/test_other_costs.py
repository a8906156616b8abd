"""A trained model at costs other than those that it was made with."""

from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import upliftcore as uc
from tests.support import ROOT, fitted, with_ids
from upliftcore.cli import commands
from upliftcore.lists.policy import fit_scorer
from upliftcore.report.words import saved_sentences
from upliftcore.storage.saved_model import model_bytes

OLD = ROOT / "tests" / "fixtures" / "format-1"
START = uc.Economics(0.3, 5)


@cache
def trained(economics=START):
    return uc.make_policy(uc.recommend(fitted(), economics), reference())


@cache
def reference():
    return fit_scorer(fitted().predictions)


@cache
def today():
    return with_ids(uc.simulate("coupon", 3000, seed=7).drop("treated", "outcome"))


def listed(policy):
    return uc.send_list(policy, today()).frame


@pytest.mark.parametrize(
    "changes",
    [
        {"coupon_cost": 2},
        {"coupon_cost": 7},
        {"margin": 0.5, "contact_cost": 1},
        {"coupon": "percent", "coupon_cost": 0.03},
        {"coupon_cost": 3, "budget": 1500},
        {"coupon_cost": 500},
        {"fixed_cost": 1e6},
    ],
    ids=str,
)
def test_other_costs_give_the_list_that_the_test_would(changes):
    changed = listed(uc.load_model(model_bytes(trained())).at(**changes))
    afresh = listed(trained(replace(START, **changes)))
    assert changed["expected_profit"].equals(afresh["expected_profit"])
    assert not changed["send"].equals(listed(trained())["send"])
    assert (changed["send"] != afresh["send"]).mean() < 0.02
    assert (changed["decile"] != afresh["decile"]).mean() < 0.06


def test_other_costs_with_a_value_for_each_customer():
    test = uc.simulate("coupon", 5000).with_columns(outcome=pl.col("outcome") > 170)
    comparison = uc.compare_models(uc.load_campaign(test), ["auto"])
    start = uc.Economics(0.3, 1, value_column="past_spend")
    before, afresh = (uc.make_policy(uc.recommend(comparison, one)) for one in (start, replace(start, coupon_cost=4)))
    sent = listed(before.at(coupon_cost=4))["send"]
    assert (sent != listed(afresh)["send"]).mean() < 0.02 < (sent != listed(before)["send"]).mean()


def test_a_cap_leaves_the_cut_off_alone():
    capped = trained().at(max_sends=100)
    assert (capped.cut_off, capped.decile_edges) == (trained().cut_off, trained().decile_edges)
    assert listed(capped)["send"].sum() == 100
    assert listed(capped.at(max_sends=None)).equals(listed(trained()))


@pytest.mark.parametrize("dear", [{"coupon_cost": 500}, {"fixed_cost": 1e6}, {"budget": 0}], ids=str)
def test_a_model_for_nobody_sends_once_it_pays(dear):
    nobody = trained(replace(START, **dear))
    assert listed(nobody)["send"].sum() == 0
    revived = nobody.at(coupon_cost=5, fixed_cost=0, budget=None)
    assert (listed(revived)["send"] != listed(trained())["send"]).mean() < 0.005


def test_a_list_that_lost_money_in_the_test_is_not_revived():
    loser = replace(trained(), cut_off=np.inf, origin=replace(trained().origin, why_nobody="measured loss"))
    assert listed(loser.at(coupon_cost=4.9))["send"].sum() == 0


def test_the_coupon_in_the_test_is_not_rewritten():
    net = trained(replace(START, spend_is_net=True))
    assert net.at(coupon_cost=2).at(coupon_cost=3).economics.coupon_in_test == 5
    with pytest.raises(uc.InputError, match="net of its coupon"):
        net.at(coupon="per_use")


def test_one_offer_of_several_is_repriced():
    campaign = uc.load_campaign(uc.simulate("two_offers", 3000))
    policy = uc.make_policy(uc.allocate(uc.compare_offers(campaign), dict.fromkeys(campaign.trial.offers, START)))
    for start in (replace(policy, only=None), replace(policy, only="coupon")):
        changed = start.at(coupon_cost=0.5, offers={"Coupon": {"coupon_cost": 900}})
        assert set(uc.send_list(changed, uc.simulate("two_offers", 500)).chosen["offer"]) == {"free shipping"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"margin": 30}, "Write 30% as 0.3"),
        ({"budgett": 1}, "budgett"),
        ({"value_column": "age"}, "cannot be changed"),
        ({"coupon": "percent"}, "coupon_cost"),
        ({"budget": -1}, "0 or more"),
        ({"offers": {"gift": {"coupon_cost": 1}}}, "gift"),
        ({"offers": {"1": {"margin": 0.2}}}, "not in `margin`"),
    ],
)
def test_bad_changes(changes, cause):
    with pytest.raises(uc.InputError, match=cause):
        trained().at(**changes)


@pytest.mark.parametrize("name", ["nobody", "everyone", "paid-on-use", "value-column", "several-offers"])
def test_format_1_goes_by_expected_profit_at_other_costs(name):
    old = uc.load_model(OLD / f"{name}.upliftcore")
    changed = uc.load_model(model_bytes(old.at(coupon_cost=0.7, coupon="per_send")))
    before, after = (uc.send_list(one, OLD / "customers.csv").frame for one in (old, changed))
    assert after["send"].to_list() == (after["expected_profit"] >= 0).to_list()
    assert after["decile"].equals(before["decile"])
    assert "did not record when" in " ".join(saved_sentences.model(changed))


def test_a_model_records_its_test():
    decision, origin = uc.recommend(fitted(), START), uc.load_model(model_bytes(trained())).origin
    assert (origin.customers, origin.share, origin.profit) == (8000, decision.share, decision.profit.times(8000))
    assert abs((date.today() - origin.trained_on).days) <= 1


def test_score_takes_other_costs(tmp_path):
    model, customers, out = (str(tmp_path / name) for name in ("model", "today.csv", "list.csv"))
    uc.save_model(trained(replace(START, budget=100)), model)
    today().write_csv(customers)
    done = CliRunner().invoke(commands, ["score", model, customers, "--out", out, "--coupon-cost", "2", "--no-caps"])
    assert "on 8,000 customers" in done.output
    assert "Coupon: $2 on every send" in done.output
    assert pl.read_csv(out)["send"].to_list() == listed(trained().at(coupon_cost=2))["send"].to_list()
