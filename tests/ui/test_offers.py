import polars as pl

import upliftcore as uc
from tests.data.offers.test_bands import ONE_TO_FORTY, discounts
from tests.outcomes.worlds import coupon_test
from tests.ui.test_pages import click, finish, start, upload, visit, words
from upliftcore.data.trial import Roles
from upliftcore.ui.session.dataset import Dataset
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


def test_segments_are_about_the_offer_that_is_sent():
    frame, app = coupon_test(4000).drop("unsubscribed"), start()
    offer = pl.when(pl.int_range(4000) % 2 == 0).then(pl.lit("5% off")).otherwise(pl.lit("90% off"))
    frame = frame.with_columns(group=pl.when(group="coupon").then(offer).otherwise("group"))
    costs, fitting = uc.Costs(0.6, label_costs=True), uc.Fitting(("auto",))
    settings = uc.Settings(roles=Roles(offer="90% off"), fitting=fitting, all_offers=True, costs=costs)
    dataset = STORE.open(app.session_state["token"]).dataset = Dataset("test", frame, settings)
    dataset.fit()
    finish(dataset.jobs["models"])
    finish(dataset.started(dataset.offers_tasks()[0]))
    assert 'that of "5% off", which most of the list gets' in words(visit(app, "segments").caption)
