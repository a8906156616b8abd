import polars as pl

import upliftcore as uc
from tests.data.offers.test_bands import ONE_TO_FORTY, discounts
from tests.ui.test_pages import click, finish, start, upload, visit, words
from upliftcore.ui.session.store import STORE


def test_bands_their_costs_and_another_model():
    app = upload(start(), discounts(ONE_TO_FORTY).with_columns(age=18 + pl.int_range(pl.len()) % 47))
    click(app, "where zero or blank")
    click(app, "under 20%")
    box = next(one for one in app.text_input if "bands" in one.label)
    assert "This box takes" in words(box.set_value("ten").run().error)
    next(one for one in app.text_input if "bands" in one.label).set_value("11").run()
    dataset = STORE.open(app.session_state["token"]).dataset
    dataset.setting(lambda s: s.fitting).set(uc.Fitting(("auto", "transformed_outcome")))
    click(app, "Confirm and compare")
    job = finish(dataset.jobs["models"])
    choice = next(one for one in visit(app, "models").selectbox if "saved model" in one.label)
    choice.set_value("transformed_outcome").run()
    assert '"11% or more" costs 25.5% of spend' in words(visit(app, "break_even").markdown)
    click(app, "These are my figures")
    assert (dataset.decision().economics.coupon, dataset.decision().economics.coupon_cost) == ("percent", 0.255)
    assert "you chose, Transformed outcome" in words(app.markdown)
    assert dataset.jobs["models"] is job
    dataset.setting(lambda s: s.use_model).set("x")
    assert "X-learner, which is not fitted" in words(visit(app, "break_even").info)
