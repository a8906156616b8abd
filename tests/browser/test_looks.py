import polars as pl
from playwright.sync_api import expect

import upliftcore as uc
from tests.browser import driver, legibility


def test_pages_are_legible_on_a_phone_and_controls_answer_where_they_are(arrive, campaign_file):
    analyst = arrive()
    expect(analyst.page.get_by_test_id("stSidebarLogo")).to_be_visible()
    analyst.upload(campaign_file)
    analyst.fit()

    analyst.press("Fitting options")
    analyst.main.get_by_role("button", name="Fit again").click()
    options = analyst.main.get_by_test_id("stExpander").filter(has_text="Fit again")
    expect(options.get_by_test_id("stProgress")).to_be_attached()
    expect(options).to_contain_text("The results above are up to date")

    analyst.go("Break-even")
    coupon = analyst.main.get_by_role("slider", name="Coupon cost")
    analyst.type("Coupon cost", 400)
    expect(coupon).to_have_attribute("max", "500")
    for label, key in (("Coupon cost", "Home"), ("Margin", "End")):
        analyst.main.get_by_role("slider", name=label).press(key)
        analyst.settle()
        expect(coupon).to_have_attribute("max", "500")
    analyst.type("Coupon cost", 15)
    expect(coupon).to_have_attribute("max", "100")

    analyst.page.set_viewport_size({"width": 390, "height": 800})
    for title, scheme in (("Data", "light"), ("Models", "dark"), ("Break-even", "light"), ("Segments", "dark")):
        analyst.page.emulate_media(color_scheme=scheme)
        analyst.go(title)
        expect(analyst.page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
        words, faintest = legibility.contrasts(analyst.page)[0]
        assert faintest >= 4.5, (title, words)
        assert legibility.cut_off(analyst.page) == [], title


def test_the_measures_catch_faint_and_clipped_text(browser):
    page = browser.new_page()
    page.set_content(
        '<div data-testid="stMain"><p style="opacity: .5">faint</p>'
        '<p style="width: 20px; overflow: hidden">clipped</p></div>'
    )
    assert [(words, round(ratio)) for words, ratio in legibility.contrasts(page)] == [("faint", 4), ("clipped", 21)]
    assert legibility.cut_off(page) == ["clipped"]
    page.close()


def test_gains_takes_another_file_and_streamlit_keeps_neither(arrive, save):
    frame = uc.simulate("flat", 500).select(responded=pl.col("outcome") > 200, score="past_spend")
    with driver.serve() as url:
        analyst = arrive("gains", at=url)
        analyst.upload(save(frame), "Response file")
        analyst.press("Use another file")
        analyst.upload(save(frame.rename({"responded": "bought"}), "other.csv"), "Response file")
        expect(analyst.answer).to_contain_text('with "bought"')
        metrics = analyst.context.request.get(f"{url}/_stcore/metrics").text()
        assert "cache_memory_bytes" in metrics
        assert "UploadedFileManager" not in metrics
