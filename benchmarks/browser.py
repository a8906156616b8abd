"""The dashboard against a bare Streamlit page: `python -m benchmarks.browser [start sliders pages offers]`.

A slider move is timed inside the page, from the key press until every chart that follows it has been redrawn. The time
until the sentence at the top changes is given too.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import timing
from tests.browser.driver import ROOT, Analyst, chromium, serve

BARE = (sys.executable, "-m", "streamlit", "run", "benchmarks/bare_app.py")  # from the root, so with the same settings
PAGES = ["Data", "Models", "Curves", "Break-even", "Segments", "Send list", "Gains and lift", "Plan a test"]
_WATCH = """(event) => {
    const main = () => document.querySelector('[data-testid=stMain]');
    const plots = () => [...main().querySelectorAll('.js-plotly-plot')];
    const drawn = () => plots().map(plot => plot.querySelector('.cartesianlayer')?.innerHTML);
    const answer = () => main().querySelector('h3')?.textContent;
    const [oldAnswer, old] = [answer(), drawn()];
    window.took = new Promise(resolve => document.addEventListener(event, () => {
        const start = performance.now();
        let answered;
        const check = () => {
            if (answer() && answer() !== oldAnswer) answered ??= performance.now() - start;
            const idle = document.querySelector('[data-test-script-state=notRunning]')
                && !main().querySelector('[data-stale=true]');
            const ready = idle && plots().length == main().querySelectorAll('[data-testid=stPlotlyChart]').length
                && !main().querySelector('[data-testid=stSkeleton]') && answered
                && drawn().every((now, i) => now && now !== old[i]);
            ready ? resolve([performance.now() - start, answered]) : setTimeout(check, 4);
        };
        check();
    }, {once: true, capture: true}));
}"""


def timed(page, event: str, act) -> list[float]:
    page.wait_for_timeout(400)
    page.evaluate(_WATCH, event)
    act()
    return page.evaluate("Promise.race([window.took, new Promise(r => setTimeout(r, 60000, [NaN, NaN]))])")


def move(page, label: str, i: int) -> list[float]:
    slider = page.get_by_role("slider", name=label).first
    return timed(page, "keydown", lambda: slider.press("ArrowLeft" if i % 4 < 2 else "ArrowRight"))


def start(browser) -> None:
    def first_screen(wanted: str, **options) -> float:
        page, began = browser.new_page(), time.perf_counter()
        with serve(**options) as url:
            page.goto(url)
            page.locator(wanted).first.wait_for()
            took = time.perf_counter() - began
        page.close()
        return took

    runs = [(first_screen("text=No control group"), first_screen(".js-plotly-plot", command=BARE)) for _ in range(5)]
    ours, bare = np.median(runs, axis=0)
    print(f"Start to first screen: {ours:.2f} s against {bare:.2f} s, {ours / bare:.2f} times")


def moves(browser, rows: int, parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, serve() as url, serve(BARE, ROOT) as bare_url:
        bare = browser.new_page(viewport={"width": 1280, "height": 800})
        bare.goto(bare_url)
        bare.locator(".js-plotly-plot").wait_for()
        analyst = Analyst(browser, url)

        def report(what: str, ours) -> None:
            (whole, answer), (base, _) = np.median([(ours(i), move(bare, "Coupon cost", i)) for i in range(20)], axis=0)
            print(
                f"{what}: {whole:.0f} ms against {base:.0f} ms, {whole / base:.1f} times; the sentence {answer:.0f} ms",
                flush=True,
            )

        def slide(what: str) -> None:
            report(f"Slider, {what}", lambda i: move(analyst.page, "Margin", i))

        def load(frame) -> None:
            frame.write_csv(Path(folder) / "test.csv")
            analyst.go("Data")
            uploading, fitting = (
                timing.seconds(lambda: analyst.upload(Path(folder) / "test.csv")),
                timing.seconds(analyst.fit),
            )
            print(f"{frame.height:,} rows: upload {uploading:.1f} s, fit {fitting:.1f} s")
            analyst.go("Break-even")
            analyst.click("These are my figures")

        def switch(title: str) -> list[float]:
            analyst.go("Plan a test" if title != "Plan a test" else "Curves")
            return timed(
                analyst.page, "click", analyst.page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click
            )

        def budget() -> None:
            analyst.press("Other costs, a budget and the size of your base")
            analyst.type("Budget", rows / 20)

        if {"sliders", "pages"} & set(parts):
            load(timing.campaign(rows).with_columns(bought=pl.col("outcome") > 0))
        if "pages" in parts:
            analyst.go("Send list")
            analyst.press("The test's own customers")
            analyst.go("Gains and lift")
            analyst.choose("Yes/no outcome", "bought")
            analyst.click("Confirm and fit")
            analyst.sees("Cumulative gains")
            for title in PAGES:
                switch(title)
                report(f"Back to {title}", lambda i, title=title: switch(title))
            analyst.go("Break-even")
        if "sliders" in parts:
            slide("paid on every send")
            analyst.choose("The coupon is paid", "Only when used: an amount")
            slide("paid on use")
            analyst.choose("The coupon is paid", "Only when used: % of spend")
            analyst.click("These are my figures")
            analyst.press("Spend is already net of it")
            slide("a percentage, net spend")
            budget()
            slide("a percentage, with a budget")
        if "offers" in parts:
            load(timing.campaign(rows, money=False, offers=4))
            analyst.main.get_by_text("Give each customer the best").click()
            analyst.click("These are my figures")
            analyst.sees("Profit by size of list")
            slide("four offers")
            budget()
            slide("four offers, with a budget")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["start", "sliders", "pages", "offers"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with chromium() as browser:
        if "start" in given.parts:
            start(browser)
        if {"sliders", "pages", "offers"} & set(given.parts):
            moves(browser, given.rows, given.parts)
