import urllib.error
import urllib.request

import polars as pl
import pytest
from playwright.sync_api import expect

import upliftcore as uc
from tests.browser import driver
from tests.support import arms


def test_work_survives_reloads_and_failures_but_not_a_change(arrive, campaign_file, save, tmp_path):
    analyst = arrive()
    analyst.page.add_init_script(
        "window.WebSocket = class extends WebSocket { constructor(...a) { super(...a); window.line = this } }"
    )
    analyst.upload(campaign_file)
    analyst.fit()
    analyst.go("Break-even")
    analyst.type("Coupon cost", 3.21)
    analyst.click("These are my figures")
    answer = analyst.answer.inner_text()

    analyst.page.reload()
    expect(analyst.answer).to_have_text(answer)
    analyst.page.evaluate("window.before = window.line; window.line.close()")
    analyst.page.wait_for_function("window.line !== window.before && window.line.readyState === 1")
    analyst.settle()
    expect(analyst.main.get_by_role("spinbutton", name="Coupon cost")).to_have_value("3.21")
    stranger = arrive("break_even")
    stranger.sees("This page needs a file")

    analyst.go("Data")
    (tmp_path / "scan.csv").write_bytes(b"%PDF-1.7\n\xe2\xe3\xcf\xd3\n")
    for bad, cause in ((tmp_path / "scan.csv", "pdf"), (save(arms(coupon=(9, 50)), "one.csv"), "only one arm")):
        analyst.upload(bad)
        analyst.sees(cause)
    analyst.go("Break-even")
    expect(analyst.answer).to_have_text(answer)

    for role, expected in (("Came after the send", "needs fitted models"), ("Feature: known before", answer)):
        analyst.go("Data")
        analyst.give_role("age", role)
        analyst.go("Break-even")
        analyst.sees(expected)

    analyst.click("Clear my data")
    analyst.click("Yes, clear it all")
    analyst.page.reload()
    analyst.sees("This page needs a file")


def test_files_that_differ_only_in_the_middle(arrive, save):
    frame, analyst = arms(coupon=(30_000, 60_000), control=(30_000, 60_000)), arrive()
    middle = pl.int_range(120_000).is_between(55_000, 65_000)
    analyst.upload(save(frame))
    expect(analyst.answer).to_contain_text("Too close to call")
    analyst.upload(
        save(frame.with_columns(converted=pl.when(middle).then(pl.col("group") == "coupon").otherwise("converted")))
    )
    expect(analyst.answer).to_contain_text('raised "converted"')


def test_five_fit_at_once_and_each_gets_their_own(arrive, save):
    analysts = [arrive() for _ in range(5)]
    for i, analyst in enumerate(analysts):
        analyst.upload(save(uc.simulate("coupon", 4000, seed=i).rename({"outcome": f"spend {i}"})))
    for analyst in analysts:
        analyst.page.get_by_role("button", name="Confirm and compare").click()
    analysts[0].go("Plan a test")
    analysts[0].go("Models")
    for i, analyst in enumerate(analysts):
        expect(analyst.main.locator("table tbody tr")).to_have_count(6)
        expect(analyst.answer).to_contain_text(f'"spend {i}"')


def test_a_cancelled_fit_leaves_the_last_one(arrive, campaign_file):
    analyst = arrive()
    analyst.upload(campaign_file)
    analyst.fit()
    before = analyst.table("Qini area")
    analyst.press("Fitting options")
    analyst.choose("Models to compare with Auto", "Causal forest")
    analyst.page.keyboard.press("Escape")
    analyst.settle()
    analyst.page.get_by_role("button", name="Fit again").click()
    analyst.main.get_by_test_id("stExpander").get_by_role("button", name="Cancel").click()
    analyst.settle()
    analyst.sees("Fitting was cancelled")
    assert analyst.table("Qini area") == before


def test_names_appear_as_typed(arrive, save):
    outcome = "**$a$** <img src=x> :smile: www.a.io"
    feature = '![x](http://127.0.0.1:9/x) -> $b$ "q" \\ %{y}'
    offer = "<b>`%`</b> :red[off] a@b.io -- :material/home:"
    frame = uc.simulate("coupon", 3000).with_columns(pl.col("treated").replace_strict({1: offer, 0: "None"}))
    analyst = arrive()
    analyst.upload(save(frame.rename({"outcome": outcome, "past_spend": feature, "age": "^a.*$"})))
    analyst.choose("Outcome", outcome)
    expect(analyst.answer).to_contain_text(f'"{offer}" raised "{outcome}"')
    analyst.sees(feature)
    analyst.fit()
    analyst.go("Break-even")
    analyst.click("These are my figures")
    for page, name in (("Curves", outcome), ("Break-even", outcome), ("Segments", feature)):
        analyst.go(page)
        expect(analyst.main.locator("svg text", has_text=name).first).to_be_attached()
        assert analyst.main.locator("img, .katex, a[href*='a.io'], a[href^=mailto]").count() == 0
    expect(analyst.answer).to_contain_text(feature)
    assert feature in analyst.table("Who")[0]["Who"]


def test_memory_is_capped_and_work_expires_and_none_touches_the_disk(arrive, save, tmp_path):
    """The server notes every file that Python opens for writing, and its clock moves on two hours when told to."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "sys.addaudithook(lambda event, a: event == 'open' and a[2] & (os.O_WRONLY | os.O_RDWR)"
        " and print('WROTE', a[0], flush=True))\n"
        f"time.monotonic = lambda now=time.monotonic: now() + 7200 * os.path.exists({str(tmp_path / 'later')!r})"
    )
    path = save(uc.simulate("coupon", 30_000))
    settings = {
        "PYTHONPATH": str(tmp_path),
        "PYTHONDONTWRITEBYTECODE": "1",
        "UPLIFTCORE_EXPIRY_HOURS": "1",
        "UPLIFTCORE_MEMORY_GB": "0.03",
    }
    with (tmp_path / "log").open("w") as log, driver.serve(env=settings, log=log) as url:
        analyst, other = arrive(at=url), arrive(at=url)
        before = (tmp_path / "log").read_text().count("WROTE")
        analyst.upload(path)
        expect(analyst.answer).to_contain_text("raised")
        other.upload(save(uc.simulate("coupon", 90_000), "large.csv"))
        other.sees("raise UPLIFTCORE_MEMORY_GB")
        analyst.page.goto("about:blank")
        (tmp_path / "later").touch()
        analyst.page.goto(url)
        analyst.sees("Run the demo")
        expect(analyst.page.get_by_test_id("stToast")).to_contain_text("after 1 hour without use")
    assert (tmp_path / "log").read_text().count("WROTE") == before


def test_another_site_is_turned_away(url):
    request = urllib.request.Request(f"{url}/_stcore/health", headers={"Origin": "http://localhost:1"})
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
