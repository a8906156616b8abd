import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from tests.support import arms, public_file


def test_columns_from_after_the_send_are_left_out_under_any_name():
    frame, rng = arms(coupon=(400, 2000), control=(200, 2000)), np.random.default_rng(1)
    bought, treated = frame["converted"].to_numpy(), (frame["group"] == "coupon").to_numpy()
    late = {
        "a": bought * rng.gamma(2, 20, 4000) * (rng.random(4000) < 0.5),
        "b": treated & (rng.random(4000) < 0.2),
        "c": 1 - bought,
        "d": bought | (rng.random(4000) < 0.2 + 0.1 * treated),
        "e": np.where(treated, "wave x", "wave y"),
    }
    frame = frame.with_columns(**late, past=bought + rng.normal(size=4000) / 2 - 0.1 * treated)
    campaign = uc.load_campaign(frame, outcome="converted", exclude=["b", "d", "e"])
    assert campaign.features == ["noise", "past"]
    assert "one arm" in campaign.left_out["b"]
    assert "way to buying" in campaign.left_out["d"]
    assert set(campaign.left_out) == set(late)


def test_a_copy_of_an_amount_is_a_suspect_but_a_strong_predictor_is_not():
    frame = uc.simulate("flat", 3000).with_columns(with_tax=pl.col("outcome") * 1.2)
    assert set(uc.load_campaign(frame).left_out) == {"with_tax", "true_uplift"}


def waves():
    first, second = arms(T=(20, 200), C=(80, 800)), arms(1, T=(240, 800), C=(60, 200))
    return pl.concat([first.with_columns(wave=1), second.with_columns(wave=2)])


def test_waves_are_asked_about_then_adjusted():
    with pytest.raises(uc.Question, match=r'"wave".*before the send'):
        uc.load_campaign(waves())
    assert uc.load_campaign(waves(), exclude=["wave"]).effect.value == approx(0.12)
    campaign = uc.load_campaign(waves(), adjust=True)
    assert campaign.effect.value == approx(0, abs=0.01)
    assert uc.compare_models(campaign, ["auto", "dr"]).effect.value == approx(0, abs=0.01)


def test_a_difference_that_no_single_column_shows():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 6000))
    frame = pl.DataFrame(
        {
            "a": a,
            "b": b,
            "treated": rng.random(6000) < 0.3 + 0.4 * (a ^ b),
            "spend": 20 + 9 * (a ^ b) + 3 * a + rng.normal(size=6000),
        }
    )
    with pytest.raises(uc.Question, match="same chance"):
        uc.compare_models(uc.load_campaign(frame), ["auto"])
    assert uc.load_campaign(frame, adjust=True).effect.value == approx(0, abs=0.15)


def test_acic():
    with pytest.raises(uc.Question):
        uc.load_campaign(public_file("acic2016.csv"))
    with pytest.raises(uc.Question, match="x_44"):  # one column does not explain who got the offer
        uc.load_campaign(public_file("acic2016.csv"), strata=["x_23"])
    campaign = uc.load_campaign(public_file("acic2016.csv"), adjust=True)
    # The published true effects average 2.13 over everyone, and 2.80 over the half who have look-alikes.
    assert campaign.effect.value == approx(2.80, abs=0.2)
    assert (campaign.customers, campaign.unbalanced) == (approx(2500, abs=200), [])
    assert statuses(campaign)["Overlap"] == "problem"


def statuses(campaign, intended=None):
    return {check.name: check.status for check in uc.health_checks(campaign, intended)}


def test_a_clean_test_is_healthy():
    frame = uc.simulate("coupon", 4000).with_row_index("customer_id")
    assert set(statuses(uc.load_campaign(frame), 0.5).values()) == {"healthy"}


def test_each_problem_is_found():
    frame = uc.simulate("coupon", 4000).with_columns(customer_id=pl.int_range(4000) % 3900)
    outcome = frame["outcome"].scatter(500, 1e6).scatter(range(100, 200), None)
    found = statuses(uc.load_campaign(frame.with_columns(outcome), blank_outcome="drop", repeats="add"), 0.6)
    problems = {"Arm sizes", "Customers in two arms", "Missing outcomes", "Outliers"}
    assert {name for name, status in found.items() if status == "problem"} == problems


def test_too_few_buyers():
    found = statuses(uc.load_campaign(arms(coupon=(6, 300), control=(4, 300))))
    assert found["Enough buyers"] == found["Smallest detectable effect"] == "too little data"


def test_repeated_customers_stay_together_and_count_once():
    once = uc.simulate("flat", 1000).with_row_index("customer_id")
    single, triple = uc.load_campaign(once), uc.load_campaign(pl.concat([once] * 3), repeats="apart")
    assert triple.effect.se == approx(single.effect.se, rel=0.01)
    fold = uc.compare_models(triple, ["auto"]).predictions.fold.reshape(3, -1)
    assert (fold == fold[0]).all()


def test_a_score_that_decided_who_got_the_offer():
    rng = np.random.default_rng(0)
    score = rng.random(8000)
    frame = pl.DataFrame(
        {
            "propensity_score": score,
            "treated": rng.random(8000) < 0.2 + 0.6 * score,
            "bought": rng.random(8000) < 0.3 * score,
        }
    )
    with pytest.raises(uc.Question, match="propensity_score"):
        uc.load_campaign(frame)
    campaign = uc.load_campaign(frame, adjust=True)
    assert (campaign.features, campaign.effect.clear) == ([], False)
    assert uc.compare_models(campaign).effect.value == approx(campaign.effect.value)


def test_a_trace_of_leaving_when_the_outcome_is_staying():
    frame = arms(T=(1700, 2000), C=(1600, 2000)).rename({"converted": "retained"})
    frame = frame.with_columns(
        reason=pl.when((pl.col("retained") == 0) & (pl.col("noise") > -0.5)).then(pl.lit("price"))
    )
    assert "reason" in uc.load_campaign(frame).left_out
