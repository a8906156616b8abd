import time
from dataclasses import replace

import polars as pl
import pytest
from streamlit.testing.v1 import AppTest

import upliftcore as uc
from tests.support import ROOT, arms
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.jobs import Job
from upliftcore.ui.session.store import STORE, Store

RESULT_PAGES = ["models", "curves", "break_even", "segments", "send_list", "results"]


def start():
    return AppTest.from_file(str(ROOT / "app.py"), default_timeout=120).run()


def words(elements):
    shown = " ".join(element.value for element in elements)
    return shown.replace("\\", "").replace(":gray[]", "").replace("\u2060", "")


def upload(app, data):
    app.file_uploader[0].upload("test.csv", data if isinstance(data, bytes) else data.write_csv().encode()).run()
    assert not app.exception
    return app


def click(app, label):
    next(button for button in app.button if label in button.label.replace("\\", "")).click().run()
    assert not app.exception


def visit(app, page):
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


def finish(job):
    while job.running:
        time.sleep(0.02)
    return job


def fit(app):
    dataset = STORE.open(app.session_state["token"]).dataset
    dataset.settings = replace(dataset.settings, fitting=uc.Fitting(("auto", "response")))
    click(app, "Confirm and compare")
    assert finish(dataset.jobs["models"]).error is None
    return dataset


@pytest.mark.parametrize("page", RESULT_PAGES)
def test_a_page_says_what_is_missing(page):
    app = start()
    assert "needs a file" in words(visit(app, page).info)
    upload(visit(app, "data"), arms(coupon=(30, 100), control=(10, 100)))
    assert "needs fitted models" in words(visit(app, page).info)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (arms(coupon=(9, 50)), "only one arm"), (arms(T=(1, 5), C=(2, 5)), "Too few")],
    ids=["empty", "one arm", "ten rows"],
)
def test_bad_files_get_a_message(data, cause):
    app = upload(start(), data)
    assert cause in words(app.error)
    for page in [*RESULT_PAGES, "gains", "plan"]:
        visit(app, page)


def test_questions_come_with_controls():
    frame = arms(A=(30, 100), B=(10, 100)).select(
        "group", spend=pl.when(converted=1).then(50), day=pl.format("0{}/02/2026", pl.int_range(200) % 9 + 1)
    )
    app = upload(start(), frame)
    for question, answer in (
        ("control group", "B"),
        ("What does a blank mean", "count it as zero"),
        ("day", "ay first"),
    ):
        assert question in words(app.warning)
        assert not app.subheader
        click(app, answer)
    assert "$10" in words(app.subheader)


def test_no_result_until_the_coin_flip_question_is_answered():
    first, second = arms(T=(20, 200), C=(80, 800)), arms(1, T=(240, 800), C=(60, 200))
    app = upload(start(), pl.concat([first.with_columns(wave=1), second.with_columns(wave=2)]))
    assert "before the send" in words(app.warning)
    assert not app.metric
    click(app, "Before: it set the odds")
    assert "Too close to call" in words(app.subheader)


def test_every_page_says_who_was_set_aside():
    frame = pl.concat([arms(T=(90, 300), C=(30, 300)).with_columns(vip=0), arms(T=(90, 100)).with_columns(vip=1)])
    app = upload(start(), frame)
    click(app, "Before: it set the odds")
    fit(app)
    of_the_test = [page for page in RESULT_PAGES if page != "results"]  # which is about a later send
    assert all("Set aside: 100 customers" in words(visit(app, page).info) for page in of_the_test)


def test_a_dropped_row_is_counted_on_screen():
    frame = arms(coupon=(30, 100), control=(10, 100))
    assert "1 row left out" in words(upload(start(), frame.with_columns(frame["converted"].scatter(3, None))).caption)


def test_with_no_features_there_is_still_a_break_even():
    app = upload(start(), arms(coupon=(300, 1000), control=(100, 1000)))
    click(app, "Use none as a feature")
    dataset = fit(app)
    limit = 'each "converted" is worth $10. Sent to everyone, "coupon" pays if it costs less than $2.00 a send'
    assert limit in words(visit(app, "break_even").subheader)
    assert "needs the margin and the coupon cost" in words(visit(app, "send_list").subheader)
    dataset.settings = replace(dataset.settings, costs=uc.Costs(10, any_offer=uc.OfferCosts(1)))
    assert "Send to everyone" in words(visit(app, "break_even").subheader)
    assert "Curves need features" in words(visit(app, "curves").info)
    assert "Send to 1,791 of these 2,000" in words(visit(app, "send_list").subheader)
    for page in [*RESULT_PAGES, "gains", "plan"]:
        assert not visit(app, page).error


def test_every_way_of_costing():
    app = upload(start(), uc.simulate("sparse_spend", 2000))
    dataset = fit(app)
    for coupon in ("per_use", "percent", "per_send"):
        own = uc.OfferCosts(0.1, coupon=coupon, spend_is_net=True)
        dataset.settings = replace(dataset.settings, costs=uc.Costs(0.3, budget=500.0, currency="€", any_offer=own))
        app.session_state["other_ways"] = app.session_state["other_costs"] = True
        assert "€" in words(visit(app, "break_even").subheader)
        assert not any(visit(app, page).error for page in ["break_even", "segments", "send_list", "gains", "plan"])


def test_a_failed_job_keeps_the_earlier_result():
    def work(progress):
        yield "half done"
        raise MemoryError

    job = finish(Job("key", work, earlier="earlier"))
    assert (job.result, "MemoryError" in str(job.error)) == ("earlier", True)


def test_the_store_expires_idle_work_and_refuses_what_does_not_fit():
    now = [0]
    store = Store(expiry_seconds=100, most_bytes=1000, clock=lambda: now[0])
    store.open("a").dataset = Dataset("a.csv", b"x" * 800)
    with pytest.raises(uc.InputError, match="too little left"):
        store.admit(300)
    now[0] = 99
    assert store.open("a").dataset is not None
    now[0] = 200
    assert store.open("a").dataset is None
    store.admit(300)
