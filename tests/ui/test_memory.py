import gc

import pytest

import upliftcore as uc
from tests.ui.test_keeping_work import workspace_of
from tests.ui.test_pages import RESULT_PAGES, click, fit, start, upload, visit
from upliftcore.reading import Table
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.store import Store, Workspace


def tables_held(rows):
    gc.collect()
    return sum(type(one) is Table and one.frame.height == rows for one in gc.get_objects())


def test_clearing_frees_a_file_that_every_page_has_drawn():
    app = upload(start(), uc.simulate("rare_conversion", 3001))
    fit(app)
    click(visit(app, "break_even"), "These are my figures")
    for page in [*RESULT_PAGES, "gains", "plan", "data"]:
        visit(app, page)
    assert tables_held(3001)
    workspace_of(app).clear()
    visit(app, "data")
    assert not tables_held(3001)


def test_a_replaced_file_is_freed():
    app = upload(start(), uc.simulate("coupon", 1003))
    assert tables_held(1003)
    workspace_of(app).discard_dropped()  # as the frame does, which AppTest leaves out
    upload(app, uc.simulate("coupon", 1004))
    workspace_of(app).discard_dropped()
    assert not tables_held(1003)


def test_a_button_in_another_tab_cannot_bring_back_what_was_cleared():
    workspace, dataset = Workspace(), Dataset("a.csv", b"x")
    workspace.switch_to(dataset)
    workspace.clear()
    workspace.switch_to(dataset)
    assert not workspace.uploads


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        (300, "left in other browsers.* room in 9 hours 30 minutes"),
        (600, "left in other browsers.* room in 11 hours\\."),
        (900, "work that is open now"),
        (1001, "may hold only"),
    ],
)
def test_a_refusal_for_lack_of_room_gives_its_cause_and_when_it_will_end(size, cause):
    now = [0]
    store = Store(expiry_seconds=12 * 3600, most_bytes=1000, clock=lambda: now[0])
    for now[0] in (0, 5400, 9000):
        store.open(str(now[0])).dataset = Dataset("a.csv", b"x" * 300)
    with pytest.raises(uc.InputError, match=cause):
        store.admit(size)
