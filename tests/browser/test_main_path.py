import io

import openpyxl
import polars as pl
from playwright.sync_api import expect

import upliftcore as uc
from tests.browser import driver
from tests.support import public_file, with_ids
from upliftcore.report.units import Units
from upliftcore.report.words import list_sentences, money_sentences, sentences


def test_from_upload_to_a_send_list(arrive, campaign_file, save, tmp_path):
    campaign = uc.load_campaign(campaign_file)
    comparison, units, analyst = uc.compare_models(campaign, ["auto"]), Units.of(campaign.trial), arrive()
    analyst.sees("One row per customer")
    analyst.upload(campaign_file)
    expect(analyst.answer).to_contain_text(f'raised "spend" by ${campaign.effect.value:.2f}')

    analyst.fit()
    expect(analyst.answer).to_contain_text("Targeting helps")
    board = {row["Model"]: row for row in analyst.table("Qini area")}
    assert len(board) == 6
    assert "AUUC" not in analyst.text
    analyst.press("Show all 7 columns")
    analyst.sees("AUUC")
    assert board["Auto"]["Qini area"].startswith(f"${comparison.leaderboard['qini_area'][0]:.2f}")
    analyst.slide("Top share", 1)

    analyst.go("Curves")
    expect(analyst.answer).to_have_text(sentences.top_share(comparison, 0.31, units))
    expect(analyst.main.get_by_test_id("stSliderThumbValue")).to_have_text("31")
    expect(analyst.main.locator(".legendtext", has_text="Oracle")).to_have_count(2)

    analyst.go("Break-even")
    analyst.sees("set the margin and the coupon cost")
    expect(analyst.answer).to_contain_text("for each 10% of margin")
    analyst.type("Coupon cost", 4.8)
    analyst.slide("Coupon cost", 1)
    analyst.sees("set the margin.")
    analyst.slide("Margin", 2)
    cost = float(analyst.main.get_by_role("spinbutton", name="Coupon cost").input_value())
    chosen = uc.recommend(comparison, uc.Economics(0.32, cost))
    assert 4.8 < cost <= 5
    assert "guess" not in analyst.text
    expect(analyst.answer).to_have_text(money_sentences.decision(chosen))
    analyst.sees(f"Break-even uplift: ${cost / 0.32:.2f}")
    assert list(analyst.table("Decile")[0]) == ["Decile", "Send", "Verdict", "Uplift", "SE", "Profit", "Profit so far"]
    analyst.press("Show all 15 columns")
    shown, table = analyst.table("Decile"), pl.read_csv(analyst.download("Decile table"))
    assert table.columns == list(shown[0])
    assert table["Uplift"].to_list() == chosen.deciles["uplift"].round(2).to_list()
    assert [float(row["Uplift"].replace("−", "-").replace("$", "")) for row in shown] == table["Uplift"].to_list()
    analyst.sees("This file has no opt-out or consent column")
    assert pl.read_csv(analyst.download("Chosen customers")).height == chosen.sends
    analyst.press("Compare with other ways to choose")
    assert [row["Plan"] for row in analyst.table("Return on spend")][-1] == "Response model"
    analyst.press("What if the coupon or the margin were different?")
    analyst.sees("This list pays up to a coupon of")

    analyst.go("Segments")
    expect(analyst.answer).to_contain_text("past_spend")
    assert len(analyst.table("Who")) == len(uc.find_segments(comparison).rules)
    assert "Persuadables" not in analyst.text
    analyst.press("The four types of customer")
    analyst.sees("Persuadables")

    analyst.go("Send list")
    today = with_ids(uc.simulate("coupon", 500, seed=1)).with_columns(do_not_contact=pl.col("age") > 60)
    analyst.upload(save(today.drop("age"), "short.csv"), "Today's customers")
    analyst.sees('The model needs "age"')
    analyst.upload(save(today, "today.csv"), "Today's customers")
    expected = uc.send_list(uc.make_policy(chosen), today, uc.ListOptions(holdout=0.1))
    expect(analyst.answer).to_have_text(list_sentences.headline(expected))
    assert pl.read_csv(analyst.download("CSV"), schema=expected.frame.schema).equals(expected.chosen)
    sheet = openpyxl.load_workbook(io.BytesIO(analyst.download("Excel")))["Full record"]
    assert [cell.value for cell in sheet["A"][1:]] == today["customer_id"].to_list()
    (tmp_path / "model").write_bytes(analyst.download("Save the model"))
    (tmp_path / "report.html").write_bytes(analyst.download("Report"))

    analyst.go("Gains and lift")
    analyst.sees("With the same number of sends, the uplift list makes")
    analyst.go("Plan a test")
    analyst.sees("come from your campaign")

    later = arrive("send_list")
    later.upload(tmp_path / "model", "Saved model")
    later.upload(tmp_path / "today.csv", "Today's customers")
    assert pl.read_csv(later.download("CSV"), schema=expected.frame.schema).equals(expected.chosen)
    later.page.goto((tmp_path / "report.html").as_uri())
    expect(later.page.locator("h1")).to_have_text(money_sentences.decision(chosen))
    expect(later.page.locator(".js-plotly-plot")).to_have_count(5)


def test_a_deep_link_on_a_fresh_server_then_the_demo(arrive):
    with driver.serve() as fresh:
        analyst = arrive("break_even", at=fresh)
        analyst.sees("This page needs a file")
        expect(analyst.page.get_by_test_id("stSidebarNavLink")).to_have_count(9)
        analyst.main.get_by_role("link", name="Go to Data").click()
        analyst.click("Run the demo")
        analyst.sees("Break-even uplift: $16.67")
        analyst.sees('Margin (% of "spend")')
        assert "guess" not in analyst.text


def test_planning_needs_no_file(arrive):
    analyst = arrive("plan")
    analyst.type("Uplift to find", 2)
    expect(analyst.answer).to_contain_text(f"Test on {uc.Plan(0.05, 0.02).customers:,} customers")


def test_hillstrom(arrive):
    path, analyst = public_file("hillstrom.csv"), arrive()
    analyst.upload(path)
    analyst.choose("Outcome", "visit")
    expect(analyst.answer).to_contain_text('for "Mens E-Mail" and 4.52 per 100 (3.89 to 5.16) for "Womens E-Mail"')
    analyst.fit()
    expect(analyst.answer).to_contain_text("Targeting helps")
    analyst.go("Break-even")
    analyst.press('Give each customer the best of the 2 offers, not only "Womens E-Mail"')
    for label, value in (("Margin", 5), ('Cost of "Mens E-Mail"', 0.2), ('Cost of "Womens E-Mail"', 0.1)):
        analyst.type(label, value)
    expect(analyst.answer).to_contain_text('and "Mens E-Mail" to')
    analyst.press("Compare with other ways to choose")
    assert sum(row["Plan"].endswith("alone") for row in analyst.table("Plan")) == 2


def test_starbucks(arrive):
    path, analyst = public_file("starbucks.csv"), arrive()
    analyst.upload(path)
    expect(analyst.answer).to_contain_text('raised "purchase" by 0.945 per 100')
    analyst.fit()
    analyst.go("Break-even")
    analyst.slide("Coupon cost", 10)
    analyst.click("These are my figures")
    expect(analyst.main.get_by_role("spinbutton", name="Coupon cost")).to_have_value("0.15")
    expect(analyst.answer).to_contain_text("Sending to everyone loses money")


def test_a_value_column_with_blanks_is_refused_and_the_controls_stay(arrive, save):
    frame, analyst = uc.simulate("rare_conversion", 3000), arrive()
    analyst.upload(save(frame.with_columns(price=pl.when(pl.col("age") > 20).then("past_spend"))))
    analyst.fit()
    analyst.go("Break-even")
    analyst.press("Other costs, a budget and the size of your base")
    analyst.choose("Each customer's value", "price")
    analyst.sees('Column "price" is blank')
    expect(analyst.answer).to_contain_text("Sent to everyone")
    analyst.choose("Each customer's value", "past_spend")
    analyst.sees('Margin (% of "past_spend")')
