"""Which columns are other outcomes, and what their cells mean."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import upliftcore as uc
from tests.outcomes.worlds import coupon_test
from tests.support import public_file
from upliftcore.analysis.column_roles import Role, with_role
from upliftcore.analysis.reuse import lasting_settings
from upliftcore.data.exports.simulation import simulate_exports
from upliftcore.storage.settings_file import settings_bytes

FRAME = coupon_test(2000)
LEFT = FRAME["unsubscribed"].to_numpy()


def test_a_named_outcome_is_read_as_it_stands_and_is_no_feature():
    campaign = uc.load_campaign(FRAME, other_outcomes=["age", "unsubscribed", "spend"])
    assert campaign.features == ["keen", "touchy"]
    assert list(campaign.other_outcomes) == ["age", "unsubscribed"]
    assert (campaign.other_outcomes["unsubscribed"] == LEFT).all()
    assert [one.lower_is_better for one in campaign.others.values()] == [None, True]
    with pytest.raises(uc.InputError, match="known before sending"):
        campaign.values("age")


def test_outcomes_are_found_unless_the_analyst_says_which():
    opened = FRAME.with_columns(opened=(pl.col("group") == "coupon") & (pl.col("age") > 40))
    assert list(uc.load_campaign(opened).other_outcomes) == ["unsubscribed"]
    assert list(uc.load_campaign(opened, exclude=["unsubscribed", "age"]).other_outcomes) == ["unsubscribed"]
    none = uc.load_campaign(opened, other_outcomes=[])
    assert none.other_outcomes == {} and "unsubscribed" not in none.features


def test_unsubscribes_that_the_offer_does_not_move_are_no_feature_and_still_keep_people_off_lists():
    frame = FRAME.with_columns(unsubscribed=pl.int_range(2000) % 25 == 0)
    analysis = uc.Analysis(
        frame, uc.Settings(fitting=uc.Fitting(("auto",)), costs=uc.Costs(1, any_offer=uc.OfferCosts(0)))
    )
    assert (analysis.campaign().features, list(analysis.campaign().others)) == (
        ["keen", "touchy", "age"],
        ["unsubscribed"],
    )
    assert analysis.own_list().counts["do not contact"] == 80


def test_opt_outs_who_were_kept_from_the_offer_are_not_taken_for_an_outcome():
    frame = FRAME.with_columns(unsubscribed=pl.int_range(2000) % pl.when(group="control").then(5).otherwise(50) == 0)
    with pytest.raises(uc.Question, match="unsubscribed"):
        uc.load_campaign(frame)


def test_spend_keeps_its_currency_when_it_is_not_the_outcome():
    frame = FRAME.with_columns(spend=pl.format("€{}", "spend"))
    assert uc.load_campaign(frame.write_csv().encode(), outcome="unsubscribed").trial.currency() == "€"


@pytest.mark.parametrize(
    ("name", "sign"), [("Revenue (€)", "€"), ("spend_gbp", "£"), ("SPEND", "$"), ("NET SALES", "$")]
)
def test_a_currency_in_the_outcomes_name_counts(name, sign):
    assert uc.load_campaign(FRAME.rename({"spend": name}), outcome=name).trial.currency() == sign


def test_hillstrom_needs_no_hunting():
    campaign = uc.load_campaign(public_file("hillstrom.csv"), outcome="spend")
    assert list(campaign.other_outcomes) == ["visit", "conversion"]


def test_exports_give_their_orders_and_buyers():
    table = uc.assemble(**{name.split(".")[0]: one for name, one in simulate_exports(800, 0).items()})
    campaign = uc.load_campaign(table)
    assert set(campaign.other_outcomes) == {"orders", "bought"}
    assert (campaign.other_outcomes["orders"] == table.frame["orders"].to_numpy()).all()


@pytest.mark.parametrize(("yes", "no"), [("Yes", "no"), ("Y", None), (True, False), (1, None), ("2026-03-04", None)])
def test_ways_to_write_yes_and_no(yes, no):
    frame = FRAME.with_columns(unsubscribed=pl.Series([yes if one else no for one in LEFT]))
    other = uc.load_campaign(frame.write_csv().encode(), other_outcomes="unsubscribed").others["unsubscribed"]
    assert other.kind == "yes/no" and (other.values == LEFT).all()


def test_a_blank_beside_a_no_is_not_known_and_drops_nobody():
    frame = FRAME.with_columns(pl.when(pl.col("age") > 30).then("unsubscribed"))
    campaign, young = uc.load_campaign(frame, other_outcomes=["unsubscribed"]), FRAME["age"].to_numpy() <= 30
    assert campaign.customers == 2000 and (np.isnan(campaign.others["unsubscribed"].values) == young).all()
    assert (campaign.other_outcomes["unsubscribed"] == LEFT * ~young).all()
    assert f"not known for {young.sum()} customers" in campaign.others["unsubscribed"].note


def test_a_customers_rows_are_added_up():
    first = FRAME.with_columns(items=2, calls=pl.col("age") % 4)
    second = first.head(500).with_columns(items=3, unsubscribed=pl.col("keen"))
    frame = pl.concat([second.reverse(), first], how="vertical_relaxed")
    campaign = uc.load_campaign(frame, repeats="add", other_outcomes=["items", "calls", "unsubscribed"])
    expected = frame.group_by("customer_id", maintain_order=True).agg(
        pl.col("items").sum(), pl.col("calls").first(), pl.col("unsubscribed").max()
    )
    assert {name: list(one) for name, one in campaign.other_outcomes.items()} == expected[:, 1:].to_dict(
        as_series=False
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"other_outcomes": ["unsubscribd"]}, 'Did you mean "unsubscribed"'),
        ({"other_outcomes": ["group"]}, "treatment or the customer ID"),
        ({"other_outcomes": ["mood"]}, "yes/no, an amount or a date"),
        ({"other_outcomes": ["age"], "features": ["age"]}, "known before the send"),
    ],
)
def test_what_cannot_be_an_outcome_is_refused(given, message):
    with pytest.raises(uc.InputError, match=message):
        uc.load_campaign(FRAME.with_columns(mood=pl.Series(["glad", "sad"] * 1000)), **given)


def test_pooling_keeps_an_outcome_that_one_wave_lacks_as_not_known():
    later = uc.load_campaign(coupon_test(1000, 1).drop("unsubscribed"))
    values = uc.pool([uc.load_campaign(FRAME), later]).others["unsubscribed"].values
    assert (values[:2000] == LEFT).all() and np.isnan(values[2000:]).all()


def test_found_outcomes_are_saved_and_can_be_changed():
    analysis = uc.Analysis(FRAME)
    saved = uc.load_settings(settings_bytes(lasting_settings(analysis)))
    assert saved.columns.other_outcomes == ("unsubscribed",)
    more = with_role(analysis.settings, "age", Role.OTHER_OUTCOME, ["unsubscribed"])
    assert more.columns == replace(analysis.settings.columns, other_outcomes=("unsubscribed", "age"))
    analysis.settings = with_role(analysis.settings, "unsubscribed", Role.AFTER, ["unsubscribed"])
    assert analysis.campaign().other_outcomes == {}
