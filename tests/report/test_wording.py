from functools import cache

import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from tests.support import arms, fitted
from upliftcore.metrics.estimate import Estimate
from upliftcore.reading.wording import counted
from upliftcore.report import tables
from upliftcore.report.units import Units
from upliftcore.report.words import design_sentences, money_sentences, sentences


@cache
def churn(helped, harmed):
    """The offer lowers churn by `helped` for three customers in ten, and raises it by `harmed` for the rest."""
    rng, n = np.random.default_rng(0), 6000
    new, t = rng.random(n) < 0.3, rng.integers(0, 2, n)
    churned = rng.random(n) < 0.5 + t * np.where(new, -helped, harmed)
    campaign = uc.load_campaign(pl.DataFrame({"tenure": 1.0 - new, "treated": t, "churned": churned}))
    return uc.compare_models(campaign, ["auto"]), Units.of(campaign.trial)


def test_churn_tables_say_avoided():
    comparison, units = churn(0.2, 0.3)
    deciles = tables.deciles(comparison.deciles, units).frame
    board = tables.leaderboard(comparison, 0.3, units).frame
    assert not [title for title in deciles.columns + board.columns if "uplift" in title.lower()]
    assert deciles["Avoided (plain)"].to_list() == approx(deciles["Control mean"] - deciles["Treated mean"], abs=0.2)


def test_the_terminal_keeps_the_avoided_column():
    analysis = uc.Analysis(churn(0.2, 0.3)[0].campaign.trial.table, uc.Settings(fitting=uc.Fitting(("auto",))))
    assert "Avoided per 100" in uc.Report.of(analysis).text()


def test_harm_is_called_harm():
    comparison, units = churn(0.2, 0.3)
    verdict = sentences.verdict(comparison, units)
    assert "the offer avoids " in verdict and "while for everyone it adds " in verdict and "which is harm" in verdict
    everyone = sentences.top_share(comparison, 1.0, units)
    assert " adds " in everyone and everyone.endswith("That is harm.")
    assert "−" not in verdict + everyone


def test_curves_give_the_models_page_s_figure_too_and_name_the_model():
    comparison = fitted(models=("auto", "response"))
    units = Units.of(comparison.campaign.trial)
    each = {key: f"{units.uplift.show(one.uplift_at_k(0.2))} a customer" for key, one in comparison.rankings.items()}
    assert each["auto"] in sentences.verdict(comparison, units, 0.2)
    for key, figure in each.items():
        sentence = sentences.top_share(comparison, 0.2, units, key)
        assert figure in sentence and f"by {sentences.model_name(key)} (1,600 customers)" in sentence


@pytest.mark.parametrize(("offer", "control"), [("No", "Yes"), ("0", "1"), ("FALSE", "TRUE")])
def test_the_arm_that_was_not_held_out_is_the_offer(offer, control):
    frame = arms(**{offer: (300, 1000), control: (100, 1000)}).rename({"group": "holdout"})
    campaign = uc.load_campaign(frame)
    assert sentences.effect(campaign, Units.of(campaign.trial)).startswith('The offer raised "converted"')
    assert sentences.offer_name(offer, among=[offer, "2"]) == f'"{offer}"'


def test_the_opening_says_when_it_counts_only_some_arms():
    frame = arms(control=(100, 1000), coupon=(300, 1000), gift=(200, 1000))
    assert design_sentences.how_it_was_run(uc.load_campaign(frame, offer="gift")) == (
        """2,000 of the test's 3,000 customers (those with "gift" or "control"), split by coin flip."""
    )


def test_an_outcome_of_two_labels_names_the_one_that_is_counted():
    status = pl.when(pl.col("converted") == 1).then(pl.lit("Cancelled")).otherwise(pl.lit("Active"))
    frame = arms(control=(300, 1000), coupon=(100, 1000)).with_columns(account=status).drop("converted")
    campaign = uc.load_campaign(frame, outcome="account", success="cancelled", lower_is_better=True)
    assert 'lowered "account: Cancelled" by 20' in sentences.effect(campaign, Units.of(campaign.trial))


def test_a_count_of_one():
    assert [counted(n, "person", "people") for n in (0, 1, 1.2, 1200)] == [
        "0 people",
        *["1 person"] * 2,
        "1,200 people",
    ]
    assert sentences.capacity(uc.Gains([1, 0, 0, 1], [4, 3, 2, 1]), 0.25, "won").startswith("If we can call 1 person ")


def test_a_free_coupon_is_ruled_out_only_by_the_whole_range():
    said = money_sentences.coupon_limit(Estimate.of(-1, 3), Estimate.of(-1, 0.1), uc.Economics(0.3, 2))
    assert said == (
        "This list may not pay even with a free coupon. Sending to everyone does not pay even with a free coupon."
    )


def test_the_verdict_of_a_half_holdout_names_what_it_rests_on():
    frame = uc.simulate("coupon", 3000)
    frame = frame.with_columns(outcome=pl.col("outcome") + 3 * pl.col("age") * pl.col("treated"))
    comparison = uc.compare_models(uc.load_campaign(frame), ["auto"], holdout=True)
    assert 'This rests mainly on "age"' in uc.Report(comparison).text()
