"""Every offer against every outcome."""

import numpy as np
import polars as pl
import pytest

import upliftcore as uc
from tests.outcomes.worlds import behaviour, coupon_test, customers
from tests.support import public_file
from upliftcore.report import outcomes
from upliftcore.report.units import Units


def row(table, offer, outcome):
    return table.row(by_predicate=(pl.col("offer") == offer) & (pl.col("outcome") == outcome), named=True)


def test_hillstrom_matches_a_pivot_table_and_names_both_offers():
    path = public_file("hillstrom.csv")
    campaign, arms = (
        uc.load_campaign(path, outcome="spend"),
        pl.read_csv(path, infer_schema_length=None).partition_by("segment", as_dict=True),
    )
    table = uc.offer_effects(campaign)
    assert table.height == 6
    for found in table.iter_rows(named=True):
        sent, control = (arms[arm,][found["outcome"]] for arm in (found["offer"], "No E-Mail"))
        assert (found["without"], found["with_offer"]) == pytest.approx((control.mean(), sent.mean()))
        assert found["change_se"] == pytest.approx(np.sqrt(sent.var() / len(sent) + control.var() / len(control)))
    assert outcomes.offers_headline(table, campaign, Units.of(campaign.trial)) == (
        'The 2 offers raised "spend" by $0.77 a customer (95% range $0.49 to $1.05) for "Mens E-Mail" and '
        '$0.42 ($0.17 to $0.68) for "Womens E-Mail".'
    )


def test_a_harm_is_found_though_only_an_offer_that_is_not_studied_does_it():
    frame = customers(6000, 0)
    arm = np.random.default_rng(0).choice(["control", "gentle", "pushy"], 6000)
    frame = frame.with_columns(pl.DataFrame({"group": arm, **behaviour(frame, arm == "pushy", 0)}))
    campaign = uc.load_campaign(frame, offer="gentle")
    table = uc.offer_effects(campaign)
    assert "unsubscribed" not in campaign.features
    assert [row(table, offer, "unsubscribed")["verdict"] for offer in ("gentle", "pushy")] == [
        "too close to call",
        "harm",
    ]
    [warning] = outcomes.offer_harms(table, campaign, Units.of(campaign.trial))
    assert warning.startswith('"pushy" raised "unsubscribed" from ')


@pytest.mark.parametrize(
    "design", [{"strata": "touchy"}, {"propensity": "chance"}, {"unit": "store", "strata": "touchy"}, {"adjust": True}]
)
def test_another_outcome_is_measured_as_it_would_be_as_the_outcome(design):
    frame = customers(3000, 1).with_columns(chance=0.3 + 0.4 * pl.col("touchy"))
    frame = frame.with_columns(store=2 * (pl.int_range(3000) % 150) + pl.col("touchy"))
    draw = np.random.default_rng([1, 2]).random(3000)[frame["store"] if "unit" in design else np.arange(3000)]
    sent = draw < frame["chance"].to_numpy()
    frame = frame.with_columns(
        pl.DataFrame({"group": np.where(sent, "coupon", "control"), **behaviour(frame, sent, 1)})
    )
    frame = frame.drop({"chance", "store"} - set(design.values()))
    found = row(
        uc.offer_effects(uc.load_campaign(frame, other_outcomes="unsubscribed", **design)), "coupon", "unsubscribed"
    )
    own = uc.load_campaign(frame, outcome="unsubscribed", exclude="spend", **design).effect
    close = {"abs": 0.2 * own.se} if "adjust" in design else {}
    assert (found["change"], found["change_se"]) == pytest.approx((-own.value, own.se), **close)
    assert found["change_lower"] < 0.06 < found["change_upper"]


def test_unknown_cells_neither_dilute_the_change_nor_narrow_its_range():
    frame = coupon_test(8000).with_columns(pl.when(pl.int_range(8000) % 2 == 0).then("unsubscribed"))
    found, known = (
        row(uc.offer_effects(uc.load_campaign(one, other_outcomes="unsubscribed")), "coupon", "unsubscribed")
        for one in (frame, frame.drop_nulls())
    )
    assert (found["change"], found["change_se"]) == pytest.approx((known["change"], known["change_se"]), rel=0.03)


def test_an_outcome_that_never_happened_has_no_figure():
    campaign = uc.load_campaign(coupon_test(500).with_columns(complained=0), other_outcomes="complained")
    found = row(uc.offer_effects(campaign), "coupon", "complained")
    assert (found["change"], found["verdict"]) == (None, "cannot estimate")
