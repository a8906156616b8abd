"""A coupon that drives people to unsubscribe, from the upload to a list that allows for it."""

import polars as pl

from tests.outcomes.worlds import coupon_test


def test_a_harm_is_shown_unasked_and_a_price_changes_the_list(arrive, save):
    analyst = arrive()
    analyst.upload(save(coupon_test().with_columns(calls=pl.int_range(6000) % 5)))
    analyst.give_role("calls", "Came after the send")
    analyst.sees('"coupon" raised "unsubscribed" from')
    analyst.click('Show what happened to "calls"')
    assert [row["Outcome"] for row in analyst.table("With no offer")] == ["spend", "unsubscribed", "calls"]
    analyst.fit()
    analyst.go("Break-even")
    analyst.type("Coupon cost", 1)
    analyst.click("These are my figures")
    analyst.sees("and the profit does not count it")
    assert analyst.table("In all")[0]["Verdict"] == "⚠ harm"
    analyst.type('Cost of one "unsubscribed"', 20)
    analyst.sees("at $20 each")
    assert analyst.table("In all")[0]["Verdict"] == "too close to call"
