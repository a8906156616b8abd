"""A coupon that drives people to unsubscribe, from the upload to a list that allows for it."""

import polars as pl

from tests.outcomes.worlds import behaviour, coupon_test, customers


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
    analyst.sees('no clear effect on "unsubscribed": a change of')


def test_another_model_and_a_price_last_from_the_test_to_its_results(arrive, save):
    analyst, today = arrive(), customers(4000, 1)
    analyst.upload(save(coupon_test(3000)))
    analyst.fit()
    analyst.choose("Model for Break-even, the list and the saved model", "Doubly robust (DR)")
    analyst.go("Data")
    analyst.give_role("age", "Came after the send")
    analyst.fit()  # while which the choice is worded "not fitted"
    analyst.go("Break-even")
    analyst.type("Coupon cost", 1)
    analyst.click("These are my figures")
    analyst.sees("you chose, Doubly robust (DR);")

    for price, held in ((3, 60), (4, 0)):  # typed, and then straight to another page
        analyst.go("Break-even")
        analyst.main.get_by_role("spinbutton", name="Cost of one").fill(str(price))
        analyst.page.get_by_test_id("stSidebarNavLink").filter(has_text="Send list").click(delay=held)
        analyst.sees(f'Each "unsubscribed" costs ${price}.')
        analyst.settle()

    analyst.upload(save(today, "today.csv"), "Today's customers")
    record = pl.read_csv(analyst.download("Full record"))
    results = today.select("customer_id").hstack(pl.DataFrame(behaviour(today, record["send"].to_numpy(), 7)))
    analyst.go("Results")
    analyst.upload(save(record, "record.csv"), "The list's full record")
    analyst.upload(save(results.drop("unsubscribed"), "results.csv"), "What happened")
    analyst.sees("cannot be compared")
    analyst.upload(save(results.filter(unsubscribed=1).select("customer_id"), "left.csv"), "The customers with")
    analyst.click("Each of them counts as one")
    analyst.sees("against a promise")
