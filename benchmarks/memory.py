"""Memory on the worst cases: `python -m benchmarks.memory [stray server]`."""

import sys
import tempfile
from pathlib import Path

import psutil
import xlsxwriter

from benchmarks import timing
from tests.browser.driver import Analyst, chromium, serve


def stray(folder: Path) -> None:
    """A small table, alone and with one more cell: far below it, and far to its right as well."""
    rows = timing.campaign(600, 2).drop("customer_id")
    for cell in (None, "A990000", "D990000", "AX990000"):
        with xlsxwriter.Workbook(path := folder / "test.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([rows.columns, *rows.rows()]):
                sheet.write_row(number, 0, row)
            if cell:
                sheet.write(cell, "checked by Jo")
        took, peak = timing.command("analyze", path, "--models", "auto", may_refuse=True)
        print(f"A workbook with {cell or 'no'} stray cell: {took:.1f} s, {peak:.2f} GB", flush=True)


def server(folder: Path) -> None:
    timing.campaign(700_000).write_csv(path := folder / "test.csv")
    with serve() as url:
        (process,) = psutil.Process().children()
        with chromium() as browser:
            analyst, held = Analyst(browser, url), []
            for _ in range(7):
                analyst.upload(path)
                analyst.sees("700,000 customers")
                analyst.click("Clear my data")
                analyst.click("Yes, clear it all")
                analyst.sees("Run the demo")
                analyst.page.wait_for_timeout(2000)
                held.append(f"{process.memory_info().rss / 1e6:.0f}")
    print(f"The server's MB after each upload and clearing of {path.stat().st_size / 1e6:.0f} MB: {', '.join(held)}")


if __name__ == "__main__":
    for part in (stray, server):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
