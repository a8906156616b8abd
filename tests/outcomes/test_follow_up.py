"""What a list earned, where its promise was net of a priced outcome."""

from functools import cache, partial

import numpy as np
import polars as pl
import pytest

import upliftcore as uc
from tests.outcomes.test_prices import FRAME, PRICED, TODAY, comparison, policy, true_profit
from tests.outcomes.worlds import behaviour
from upliftcore.report import follow_up as words
from upliftcore.storage.project_file import Project, load_project, project_bytes


@cache
def sent():
    """At a price of 4 the touchy are still sent to, so the list does cause unsubscribes."""
    model = policy().at(outcome_costs={"unsubscribed": 4})
    made = uc.send_list(model, TODAY, uc.ListOptions(holdout=0.3))
    results = TODAY.select("customer_id").hstack(pl.DataFrame(behaviour(TODAY, made.frame["send"].to_numpy(), 7)))
    return model, made, results


def test_what_was_earned_is_net_of_the_priced_outcome():
    model, made, results = sent()
    net, gross = (uc.follow_up(model, made, one) for one in (results, results.drop("unsubscribed")))
    left = net.side_effects["unsubscribed"]
    assert left.lower > 0 and net.earned.value == pytest.approx(gross.earned.value - 4 * left.value)
    assert net.earned.lower < true_profit(TODAY, made.frame["send"].to_numpy(), 4) < net.earned.upper
    assert net.verdict == "in line" and 'In "unsubscribed" the list brought' in words.as_text(net)


@pytest.mark.parametrize("buyers_only", [False, True])
def test_results_that_lack_it_are_not_set_against_the_promise(buyers_only):
    model, made, results = sent()
    results = results.filter(pl.col("spend") > 0) if buyers_only else results.drop("unsubscribed")
    result = uc.follow_up(model, made, results, missing="zero")
    assert (result.verdict, result.unmeasured, result.gap.known) == ("not comparable", ["unsubscribed"], False)
    assert "cannot be compared" in words.headline(result) and words.headline(result) in words.as_text(result)
    assert result.deciles["promised"].is_null().all() and not result.wave("March").earned.known
    assert words.as_dict(result)["gap"]["value"] is None and "cannot be compared" in words.follow_up_report(result)


@pytest.mark.parametrize("form", ["IDs", "dated", "everyone"])
def test_a_second_file_can_say_who_unsubscribed(form):
    model, made, results = sent()
    left = results.filter(unsubscribed=1).select("customer_id")
    more = {
        "IDs": pl.concat([left, left.head(9)]).rename({"customer_id": "who"}),
        "dated": left.with_columns(unsubscribed=pl.date(2026, 3, 4)),
        "everyone": results.drop("spend").reverse(),
    }[form]
    buyers = results.filter(pl.col("spend") > 0).drop("unsubscribed")
    measure = partial(uc.follow_up, model, made, buyers, missing="zero", other_results=more)
    if form == "IDs":
        with pytest.raises(uc.Question, match="Who are they"):
            measure()
    result, whole = measure(rows_are="unsubscribed"), uc.follow_up(model, made, results)
    assert (result.earned, result.verdict) == (whole.earned, "in line")
    assert result.wave("March").frame["unsubscribed"].sum() == left.height


def test_a_second_file_from_before_the_send_is_refused():
    model, made, results = sent()
    with pytest.raises(uc.InputError, match="from before the send"):
        uc.follow_up(model, made, results.drop("unsubscribed"), other_results=TODAY.with_columns(unsubscribed=0))


def test_a_wave_keeps_the_outcome_from_the_results_and_not_the_status_before():
    model, made, results = sent()
    analysis = uc.Analysis(FRAME)
    analysis.add_wave(uc.follow_up(model, made, results, TODAY.with_columns(unsubscribed=0)).wave("March"))
    pooled = load_project(project_bytes(Project(analysis))).test.campaign()
    later = pooled.trial.waves.number == 1
    assert (pooled.others["unsubscribed"].values[later] == results["unsubscribed"].to_numpy()).all()


def test_a_wave_without_the_outcome_does_not_bend_its_effect_on_anyone():
    made = uc.send_list(policy(), TODAY, uc.ListOptions(holdout=0.5))
    results = TODAY.select("customer_id", spend=behaviour(TODAY, made.frame["send"].to_numpy(), 7)["spend"])
    pooled = uc.pool([comparison().campaign, uc.follow_up(policy(), made, results, TODAY).campaign])
    uplift = uc.recommend(uc.compare_models(pooled, ["auto"]), PRICED).ledger.priced["unsubscribed"].uplift[0]
    touchy = pooled.frame()["touchy"].to_numpy() == 1
    assert np.array([uplift[touchy].mean(), uplift[~touchy].mean()]) == pytest.approx([0.2, 0], abs=0.025)
