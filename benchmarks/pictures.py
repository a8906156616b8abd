"""Retake the manual's pictures: `python -m benchmarks.pictures`."""

from tests.browser.driver import ROOT, Analyst, chromium, serve

PAGES = {"Data": "data", "Models": "models", "Curves": "curves", "Break-even": "break-even", "Segments": "segments"}

with serve() as url, chromium() as browser:
    analyst = Analyst(browser, url)

    def take(name: str) -> None:
        analyst.screenshot(ROOT / "docs" / "images" / f"{name}.png", whole=False)

    take("start")
    analyst.click("Run the demo")
    for title, name in (PAGES | {"Plan a test": "plan"}).items():
        analyst.go(title)
        take(name)
    analyst.go("Send list")
    analyst.press("The test's own customers")
    take("send-list")
    analyst.go("Results")
    analyst.click("Simulate the next month")
    analyst.sees("against a promise")
    analyst.settle()
    take("results")

    analyst = Analyst(browser, url)
    analyst.press("Simulate another kind of test")
    analyst.choose("Scenario", "Few customers buy")
    analyst.click("Simulate")
    analyst.go("Gains and lift")
    analyst.click("Confirm and fit")
    take("gains")
