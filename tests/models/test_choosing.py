"""Choosing a standard learner for the decision, the list and the saved model."""

import json
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from tests.support import ROOT, fitted
from upliftcore.decision.measuring.hindsight import luck_in
from upliftcore.models.learners import USABLE_MODELS
from upliftcore.report.words import money_sentences
from upliftcore.storage.saved_model import MODEL, model_bytes

STANDARD, COSTS = USABLE_MODELS[1:], uc.Economics(0.3, 5)
FIXTURE = ROOT / "tests" / "fixtures" / "format-2" / "dr-learner.upliftcore"


def compared():
    return fitted("coupon", 3000, USABLE_MODELS)


@cache
def policy_of(learner):
    return uc.make_policy(uc.recommend(compared().choose(learner), COSTS))


def awkward(rows, seed, blank=()):
    rng = np.random.default_rng(seed)
    a, b, sent, town = rng.normal(size=rows), rng.normal(size=rows), rng.random(rows) < 0.4, rng.integers(40, size=rows)
    gone = rng.random(rows) < 0.3
    spend = rng.normal(size=rows) + sent * (3 * gone + (b > -0.5) + (b > 0.5) + (a > 0) + town % 2)
    frame = pl.DataFrame({"treated": sent, "spend": spend, "a": a, "b": b, "town": [f"t{i}" for i in town]})
    return frame.with_columns(pl.when(pl.Series(~gone)).then(pl.col(name)) for name in ("a", *blank))


@pytest.mark.parametrize("learner", STANDARD)
def test_the_trees_predict_what_the_library_does(learner):
    model = uc.fit_model(uc.load_campaign(awkward(4000, 0)), learner)
    today = awkward(2000, 1, blank=("b", "town"))  # these had no blanks to learn from
    trees = model.predictor.as_trees().predict(model.encoder.encode(today))
    assert trees.std() > 0.3
    assert trees == approx(model.predict(today), abs=1e-9)


@pytest.mark.parametrize("learner", STANDARD)
def test_a_saved_learner_scores_the_same_and_matches_break_even(learner):
    policy, today = policy_of(learner), uc.simulate("coupon", 3000, 1)
    reopened, decision = uc.load_model(model_bytes(policy)), uc.recommend(compared().choose(learner), COSTS)
    assert reopened.scorer.learner == learner
    assert uc.send_list(reopened, today).frame.equals(uc.send_list(policy, today).frame)
    assert uc.own_list(decision).sends == decision.sends
    assert uc.send_list(reopened, today).sends == approx(decision.sends, abs=100)
    uplift, held_out = reopened.predict(today), decision.comparison.uplift
    assert (uplift.mean(), uplift.std()) == (approx(held_out.mean(), rel=0.1), approx(held_out.std(), rel=0.25))


def test_choosing_is_naming_in_advance_but_for_the_verdict_and_the_luck():
    chosen, named = compared().choose("dr"), fitted("coupon", 3000, ("dr",))
    assert np.array_equal(chosen.uplift, named.uplift)
    assert chosen.choose("auto") is compared()
    assert chosen.plain.named is compared().plain
    assert uc.recommend(named, COSTS).hindsight == 0


def test_luck_worked_by_hand():
    assert [luck_in(lead, 1) for lead in (-1, 1.5, 10)] == [0, 1.5, approx(0.2 * np.log(6))]


def test_a_lucky_winner_has_its_luck_taken_off_every_figure():
    comparison = fitted("flat", 2000, ("auto", "t", "dr"), 2)
    each = [uc.recommend(comparison.choose(key), uc.Economics(0.3, cost)) for key in ("t", "dr") for cost in (2, 3, 4)]
    lucky = max(each, key=lambda one: one.hindsight)
    raw = replace(lucky, comparison=replace(lucky.comparison, named=None))
    assert lucky.comparison.verdict == comparison.verdict
    assert raw.profit.value > lucky.profit.value >= lucky.as_named.profit.value - 1e-9
    assert lucky.everyone == raw.everyone
    taken = lucky.hindsight * lucky.base
    assert lucky.deciles["list_profit"].sum() - taken == approx(lucky.profit.value * lucky.base)
    for promise in (uc.own_list, lambda one: uc.send_list(uc.make_policy(one), uc.simulate("flat", 2000, 2))):
        assert promise(raw).promise.profit.value - promise(lucky).promise.profit.value == approx(taken, rel=0.1)
    assert "is taken off its profit" in money_sentences.model_choice(lucky)


def test_an_analysis_of_several_offers_keeps_its_fits_when_the_choice_changes():
    costs = uc.Costs(0.3, any_offer=uc.OfferCosts(3))
    settings = uc.Settings(fitting=uc.Fitting(("auto", "dr")), all_offers=True, costs=costs)
    analysis = uc.Analysis(uc.simulate("two_offers", 2400), settings)
    before, first = analysis.comparison(), analysis.offers_comparison()
    analysis.settings = replace(settings, use_model="dr")
    assert analysis.comparison() is before
    assert analysis.decision().comparison.named is first
    policy, today = analysis.policy(), uc.simulate("two_offers", 300, 1)
    assert (policy.scorer.learner, policy.predict(today).shape) == ("dr", (2, 300))
    assert np.array_equal(uc.load_model(model_bytes(policy)).predict(today), policy.predict(today))
    assert "Doubly robust (DR)" in " ".join(uc.Report.of(analysis).details)


@pytest.mark.parametrize(("model", "message"), [("response", "cannot be used"), ("x", "was not compared")])
def test_a_model_that_cannot_be_chosen(model, message):
    with pytest.raises(uc.InputError, match=message):
        fitted("coupon", 3000, ("dr",)).choose(model)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((), None),
        (("features", "columns", 0), 999),
        (("features", "columns"), []),
        (("trees", 0, "columns", 0), 999),
        (("trees", 0, "columns", 0), -1),
        (("trees", 0, "thresholds"), []),
        (("trees", 0, "thresholds", 0), 1e300),
        (("trees", 0, "left", 0), 255),
        (("trees", 0, "leaves", "dtype"), "float32"),
    ],
)
def test_damaged_trees_are_refused(path, value):
    body = json.loads(FIXTURE.read_bytes())["model"]
    place, (*steps, last) = body["offers"][0], ("trees", *path)
    for step in steps:
        place = place[step]
    place[last] = value
    with pytest.raises(uc.InputError, match="damaged"):
        uc.load_model(MODEL.seal(msgspec.Raw(json.dumps(body))))
