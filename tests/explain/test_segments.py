import polars as pl
from pytest import approx

import upliftcore as uc
from tests.support import fitted
from upliftcore.decision.segment_value import value_segments
from upliftcore.explain.customer_types import customer_types
from upliftcore.explain.drivers import uplift_across
from upliftcore.explain.grouping import group_column

REAL = {"days_since_order", "app_user", "region", "tenure_months"}


def test_the_real_drivers_and_no_noise():
    comparison = fitted("segments", 20_000)
    assert set(uc.find_drivers(comparison)["feature"]) == REAL
    segments = uc.find_segments(comparison)
    assert 3 <= len(segments.rules) <= 7
    assert {condition.feature for rule in segments.rules for condition in rule} <= REAL
    assert not set(segments.found_on) & set(segments.measured_on)
    value = value_segments(segments, uc.recommend(comparison, uc.Economics(1, 7)))
    assert value.table["customers"].sum() == 10_000
    assert value.table["size"].sum() == 20_000
    assert 0.6 < value.kept.value < 1.1


def test_there_are_none_on_flat():
    comparison = fitted("flat", 4000)
    assert uc.find_drivers(comparison).is_empty()
    assert uc.find_segments(comparison).rules == []


def test_uplift_across_a_feature_is_the_difference_within_each_group():
    comparison = fitted()
    table = uplift_across(comparison.plain, "region")
    north, campaign = (comparison.frame["region"] == "north").to_numpy(), comparison.campaign
    difference = campaign.y[north & campaign.t].mean() - campaign.y[north & ~campaign.t].mean()
    assert table.filter(group="north")["uplift"].item() == approx(difference)
    assert uplift_across(comparison, "past_spend")["customers"].sum() == 8000


def test_bands_of_whole_numbers_do_not_share_their_ends():
    visits = pl.Series([0, 1, 1, 2, 2, 2, 3, 4, 4, 5, 8, 9, None])
    grouped = group_column(visits, 4)
    assert [grouped.names[one] for one in grouped.group] == [
        *["≤ 1"] * 3,
        *["2"] * 3,
        *["3–4"] * 3,
        *["> 4"] * 3,
        "(blank)",
    ]
    assert group_column(visits + 0.5, 4).names[1].count("–") == 1


def test_types_are_measured_as_groups():
    table = customer_types(fitted()).table
    assert table["share"].sum() == approx(1)
    assert table["uplift"][0] > 20 > 3 > table["uplift"][3]
