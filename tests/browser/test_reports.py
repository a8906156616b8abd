"""The report as it is typed, printed and read on a phone."""

import upliftcore as uc

LETTER_PAGE = {"width": 703, "height": 965}  # inside the margins: as narrow as A4, and as short as Letter


def test_a_report_has_the_words_just_typed(arrive):
    analyst = arrive()
    analyst.click("Run the demo")
    analyst.sees("Break-even uplift")
    analyst.go("Send list")
    analyst.press("Give the report a title and a note")
    analyst.main.get_by_role("textbox", name="Title").fill("Spring <b>2027</b>")
    assert b"<title>Spring &lt;b&gt;2027&lt;/b&gt;</title>" in analyst.download("Report")
    analyst.settle()
    analyst.main.get_by_role("textbox", name="Note").fill("Finance has seen this.")
    assert b"Finance has seen this." in analyst.download("Report")


def test_page_one_fits_the_paper_and_nothing_is_cut_off_on_a_phone(browser):
    comparison = uc.compare_offers(uc.load_campaign(uc.simulate("two_offers", 3000)))
    chosen = uc.allocate(comparison, dict.fromkeys(comparison.offers, uc.Economics(0.3, 3, budget=4000)))
    html = uc.Report(chosen, title="A long title. " * 8, note="A long note. " * 40).html()
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_content(html)
    too_wide = (
        "[...document.querySelectorAll('html, .uc-scroll')].filter(one => one.scrollWidth > one.clientWidth).length"
    )
    assert page.evaluate(too_wide) == 0
    page.set_viewport_size(LETTER_PAGE)
    page.emulate_media(media="print")
    assert page.locator(".first").bounding_box()["height"] <= LETTER_PAGE["height"]
    assert page.evaluate(too_wide) == 0
    page.close()
