"""Checks an installed `upliftcore` command from an unrelated folder: `python -m tests.browser.smoke COMMAND`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import upliftcore as uc
from tests.browser.driver import Analyst, chromium, serve

command = sys.argv[1]
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "app.py").write_text("raise SystemExit('this is not the dashboard')")
    uc.simulate("coupon", 2000).write_csv(folder / "test.csv")
    analyze = [command, "analyze", "test.csv", "--json", "--report", "report.html"]
    assert json.loads(subprocess.run(analyze, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)["targeting_helps"]
    with (folder / "log").open("w") as log, serve([command], folder, log=log) as url, chromium() as browser:
        analyst = Analyst(browser, url)
        analyst.sees("2GB per file")  # the packaged configuration is in force
        analyst.upload(folder / "test.csv")
        analyst.fit()
        assert all(request.startswith((url, "blob:", "data:")) for request in analyst.requests)
    assert "Network URL" not in (folder / "log").read_text()
print("The installed command works.")
