from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from tests.support import fitted, with_ids
from upliftcore.decision.allocation import order_sends
from upliftcore.decision.caps import Caps
from upliftcore.lists.contact.screening import Screened
from upliftcore.lists.ids import Lot, draw, keys_of
from upliftcore.lists.picking import ScoredBatch, pick_sends
from upliftcore.lists.status import NOT_CHOSEN
from upliftcore.metrics.estimate import Estimate
from upliftcore.report.words import list_sentences
from upliftcore.storage.saved_model import model_bytes


@cache
def policy():
    return uc.make_policy(uc.recommend(fitted(), uc.Economics(0.3, 5)))


def today(n=3000):
    return with_ids(uc.simulate("coupon", n, seed=7).drop("treated", "outcome"))


def with_status(made, status):
    return set(made.frame.filter(status=status)["customer_id"])


def test_the_control_group_outlasts_a_change_of_file():
    options, later = uc.ListOptions(holdout=0.1, explore=0.1), today().sample(fraction=0.95, shuffle=True, seed=1)
    before, after = (uc.send_list(policy(), frame, options) for frame in (today(), later))
    for status in ("held back", "explore"):
        assert with_status(after, status) == with_status(before, status) & set(later["customer_id"]) != set()


def test_ties_at_a_cap_do_not_depend_on_row_order():
    alike = with_ids(today()[[int(np.argmax(policy().predict(today())))] * 400])
    first, second = (uc.send_list(policy().at(max_sends=50), frame) for frame in (alike, alike.reverse()))
    assert with_status(first, "send") == with_status(second, "send")
    assert first.sends == 50


@pytest.mark.parametrize("offers", [1, 3])
@pytest.mark.parametrize("caps", [Caps(sends=70), Caps(budget=150), Caps(120, 150), Caps(budget=1e6), Caps(0, 0)])
def test_pruning_batch_by_batch_picks_what_one_pass_would(offers, caps):
    rng, n = np.random.default_rng(offers), 2000
    profit, cost = rng.integers(-4, 9, (offers, n)) / 2, rng.integers(1, 6, (offers, n)) / 1  # many ties
    wanted, ids = profit.max(axis=0) > 0, pl.int_range(n, eager=True)
    parts = [slice(start, start + 100) for start in range(0, n, 100)]
    batches = [ScoredBatch(ids[p], wanted[p], None, None, profit[:, p], cost[:, p]) for p in parts]
    screened = Screened([keys_of(ids[p]) for p in parts], np.full(n, NOT_CHOSEN, np.int8), None)
    by_lot = np.argsort(draw(keys_of(ids), 0, Lot.TIE))
    expected = order_sends(profit[:, by_lot], cost[:, by_lot], wanted[by_lot], caps, None).sent
    assert np.array_equal(pick_sends(batches, screened, caps, uc.ListOptions()).offer[by_lot], expected)


def test_blank_ids_are_left_off_and_counted():
    frame = today(50)
    made = uc.send_list(
        policy().at(coupon_cost=0), frame.with_columns(frame["customer_id"].scatter([0, 1, 2], [None, " ", "NULL"]))
    )
    assert made.frame["status"].head(3).to_list() == ["blank ID"] * 3
    assert (made.excluded, made.frame["send"].head(3).sum()) == (3, 0)


def test_suppression_comes_before_the_cap(tmp_path):
    capped = policy().at(max_sends=100)
    best = uc.send_list(capped, today()).chosen["customer_id"]
    best.head(60).cast(int).to_frame("Customer ID").write_csv(tmp_path / "complaints.csv")
    made = uc.send_list(
        capped, today(), uc.ListOptions(suppress=[tmp_path / "complaints.csv", best.tail(40).to_frame()])
    )
    assert (made.sends, with_status(made, "do not contact")) == (100, set(best))
    assert "writes some IDs differently" in " ".join(list_sentences.contact_warnings(made))
    with pytest.raises(uc.Question, match="matches none") as caught:
        uc.send_list(capped, today(), uc.ListOptions(suppress=b"email\nann@example.com\n"))
    assert (
        uc.send_list(capped, today(), uc.ListOptions(suppress=next(iter(caught.value.choices.values())))).sends == 100
    )


def test_it_is_said_when_nothing_shows_who_may_be_contacted():
    assert "No opt-out or consent column" in list_sentences.contact_warnings(uc.send_list(policy(), today(20)))[0]
    made = uc.send_list(policy(), today(20).with_columns(opt_in=pl.int_range(20) > 4))
    assert list_sentences.contact_warnings(made) == []
    assert list_sentences.checked(made) == ['Left off by "opt_in" (consent, 5 rows).']


def test_an_opt_out_on_a_row_that_the_test_dropped_still_holds():
    frame = with_ids(uc.simulate("coupon", 600)).with_columns(opt_out=False)
    frame = pl.concat([frame, frame.head(1).with_columns(outcome=None, opt_out=True)], how="vertical_relaxed")
    comparison = uc.compare_models(uc.load_campaign(frame, blank_outcome="drop", features=[]))
    made = uc.own_list(uc.recommend(comparison, uc.Economics(0.3, 0)))
    assert (with_status(made, "do not contact"), made.sends) == ({"000000"}, 599)


def tiered(frame):
    return frame.with_columns(
        tier=pl.when(pl.int_range(pl.len()) % 4 == 0).then(pl.lit("VIP")).otherwise(pl.lit("Gold"))
    )


def test_the_audience_limits_the_analysis_the_model_and_every_list():
    test = tiered(with_ids(uc.simulate("coupon", 3000)))
    campaign = uc.load_campaign(test, where={"tier": {"not": "vip"}})
    assert campaign.effect == uc.load_campaign(test.filter(tier="Gold")).effect
    assert (campaign.trial.outside, campaign.trial.audience_follows_arm) == (750, False)
    decision = uc.recommend(uc.compare_models(campaign, ["auto"]), uc.Economics(0.3, 5))
    assert decision.base == uc.own_list(decision).frame.height == 2250
    saved = uc.load_model(model_bytes(uc.make_policy(decision)))
    made = uc.send_list(saved, tiered(today(400)), uc.ListOptions(explore=0.9))
    assert made.frame.gather_every(4).select("status", "send", "chance").unique().rows() == [("outside audience", 0, 0)]
    assert made.counts["outside audience"] == 100
    with pytest.raises(uc.InputError, match='"tier"'):
        uc.send_list(saved, today(400))
    renamed = uc.send_list(saved, tiered(today(20)).with_columns(pl.col("tier").replace("VIP", "Platinum")))
    assert 'rules out "vip" in "tier", but nobody here has it' in " ".join(list_sentences.contact_warnings(renamed))


def test_an_audience_cannot_rest_on_the_results():
    test = uc.simulate("coupon", 3000).with_columns(used=(pl.col("treated") == 1) & (pl.col("outcome") > 60))
    with pytest.raises(uc.InputError, match="known before sending"):
        uc.load_campaign(test, where={"treated": 1})
    assert (
        uc.Analysis(
            test, uc.Settings.from_dict({"roles": {"where": {"conditions": [{"column": "used", "values": ["no"]}]}}})
        )
        .trial()
        .audience_follows_arm
    )


def test_a_respelled_category_is_asked_about_when_common_and_counted_when_rare():
    model = uc.make_policy(uc.recommend(fitted("segments", 20_000), uc.Economics(0.3, 1)))
    clean = uc.simulate("segments", 500, seed=3)
    messy = clean.with_columns(pl.col("region").replace("east", "Eastern"))
    with pytest.raises(uc.Question, match='"Eastern"') as caught:
        uc.send_list(model, messy)
    choices = caught.value.choices
    assert uc.send_list(model, messy, uc.ListOptions(respell=choices['It is "east"'])).frame.equals(
        uc.send_list(model, clean).frame
    )
    blank = uc.send_list(model, messy, uc.ListOptions(respell=[("region", "*", "")]))
    assert blank.new_labels == {"region": (clean["region"] == "east").sum()}
    rare = uc.send_list(model, clean.with_columns(clean["region"].scatter([0, 1], "Mars")))
    assert list_sentences.model_warnings(rare) == [
        'Labels that the model never saw count as blank: 2 rows of "region".'
    ]


@pytest.mark.parametrize("caps", [{}, {"max_sends": 300}, {"budget": 2000}, {"max_sends": 1500}])
def test_exploring_keeps_to_consent_and_caps_and_records_its_odds(caps):
    frame, model = today().with_columns(opt_in=pl.int_range(3000) % 3 > 0), policy().at(**caps)
    lists = [uc.send_list(model, frame, uc.ListOptions(holdout=0.2, explore=0.1, seed=seed)) for seed in range(20)]
    for made in lists:
        assert made.frame.gather_every(3).select("send", "chance").unique().rows() == [(0, 0)]
        assert made.sends + made.counts["held back"] <= min(caps.get("max_sends", 3000), caps.get("budget", 15000) / 5)
        assert made.frame.filter(pl.col("chance") > 0)["offer"].null_count() == 0
    rows = pl.concat([made.frame for made in lists])
    for statuses in (["send", "held back"], ["explore", "not chosen"]):
        some = rows.filter(pl.col("status").is_in(statuses))
        assert some["send"].mean() == approx(some["chance"].mean(), rel=0.06)
    assert uc.send_list(model, frame).counts["explore"] == 0


def test_a_call_list_is_best_first():
    frame = pl.DataFrame(
        {"score": np.random.default_rng(0).random(200), "responded": [0, 1] * 100, "dnc": [1] + [0] * 199}
    )
    made = uc.call_list(uc.compare_responses(uc.load_responses(with_ids(frame))), uc.Capacity(20))
    assert made.frame["score"].is_sorted(descending=True)
    assert made.chosen["score"].to_list() == frame[1:]["score"].sort(descending=True).head(20).to_list()


def test_a_refusal_holds_for_another_record_with_the_same_address():
    email = ["ann@x.com", " ANN@x.com", "bo@x.com", "bo@x.com", None, None, *["none@shop.com"] * 14]
    frame = today(20).with_columns(
        pl.Series("Email", email),
        pl.lit("rep@shop.com").alias("Owner Email"),
        opt_out=pl.int_range(20).is_in([1, 4, 6]),
    )

    def barred(**options):
        made = uc.send_list(policy(), frame, uc.ListOptions(customer_id="customer_id", **options))
        return (made.frame["status"] == "do not contact").arg_true().to_list(), list_sentences.checked(made)[-1]

    assert barred() == ([0, 1, 4, 6], "Also left off: 1 row with the same e-mail address as one of those.")
    assert barred(send_by="post")[0] == [1, 4, 6]


@pytest.mark.parametrize(("se", "said"), [(10, "Expect a loss"), (500, "too close to call, at a profit of −$100")])
def test_a_loss_is_promised_only_if_the_whole_range_is_one(se, said):
    made = uc.send_list(policy(), today(200))
    made = replace(made, promise=replace(made.promise, profit=Estimate.of(-100, se)))
    assert said in list_sentences.headline(made)
