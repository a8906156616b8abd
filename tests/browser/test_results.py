"""The second month."""

import io

import polars as pl

import upliftcore as uc
from tests.support import with_ids


def test_a_list_is_followed_up_and_learnt_from(arrive, campaign_file, save):
    analyst = arrive()
    analyst.upload(campaign_file)
    analyst.fit()
    analyst.go("4. Break-even")
    analyst.type("Margin", 31)
    analyst.type("Coupon cost", 4.5)
    analyst.go("6. Send list")
    month = with_ids(uc.simulate("coupon", 12_000, 1, treated_share=1e-9))
    today = save(month.drop("treated", "outcome", "true_uplift"), "today.csv")
    analyst.upload(today, "Today's customers")
    analyst.type("Hold back", 15)
    record = pl.read_csv(io.BytesIO(analyst.download("Full record")), schema_overrides={"customer_id": pl.String})
    spend = month["outcome"] + month["true_uplift"] * record["send"]

    analyst.go("7. Results")
    analyst.upload(save(record.filter(send=1), "crm.csv"), "The list's full record")
    analyst.sees("no control group")
    analyst.upload(save(record, "record.csv"), "The list's full record")
    analyst.upload(save(month.select("customer_id", spend=spend).filter(spend > 60), "buyers.csv"), "What happened")
    analyst.click("count the others as zero")
    assert analyst.answer.inner_text().startswith("The list earned $")
    analyst.press("The figures behind the chart")
    assert sum(int(row["Sent"].replace(",", "")) for row in analyst.table("Decile")) == record["send"].sum()
    assert b"The list earned $" in analyst.download("Report")

    analyst.page.get_by_role("button", name="Add these results and retrain").dblclick()
    analyst.sees("1 list so far earned")
    analyst.settle()
    assert [row["List"] for row in analyst.table("List")] == ["Month 2"]
    for page in ("1. Data", "2. Models", "3. Curves", "4. Break-even", "5. Segments", "6. Send list"):
        analyst.go(page)
        assert analyst.page.get_by_test_id("stAlertContentError").count() == 0, analyst.text
    analyst.sees("Upload today's customers")  # last month's file has last month's consent
    analyst.upload(save(pl.read_csv(today, infer_schema=False).with_columns(new=1), "next.csv"), "Today's customers")
    again = pl.read_csv(io.BytesIO(analyst.download("Full record")))
    assert again["chance"].max() == 0.85
    assert (again["holdout"] & record["holdout"]).sum() < 0.3 * record["holdout"].sum()
