import os

import pytest

import upliftcore as uc
from tests.browser import driver
from tests.support import with_ids


@pytest.fixture(scope="session")
def browser():
    if driver.chromium_path() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH, or its path in CHROMIUM")
    with driver.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def url():
    with driver.serve() as url:
        yield url


@pytest.fixture
def arrive(browser, url):
    """Opens a new browser. None may have asked anything of another host."""
    analysts = []

    def arrive(path="", at=url):
        analysts.append(driver.Analyst(browser, at, path))
        return analysts[-1]

    yield arrive
    for analyst in analysts:
        analyst.context.close()
        assert [one for one in analyst.requests if not one.startswith((analyst.url, "blob:", "data:", "file:"))] == []


@pytest.fixture
def save(tmp_path):
    def save(frame, name="test.csv"):
        frame.write_csv(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def campaign_file(save):
    return save(with_ids(uc.simulate("coupon", 3000)).rename({"outcome": "spend"}))
