"""The demo's second month."""

import upliftcore as uc
from tests.ui.test_pages import click, finish, start, visit, words
from upliftcore.data.simulation import demo
from upliftcore.ui.panels import follow_up
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.store import STORE


def test_a_simulated_test_goes_on_to_a_second_month_and_back(monkeypatch):
    monkeypatch.setattr(follow_up, "_DEMO_CUSTOMERS", 4000)
    app = start()
    settings = uc.Settings(fitting=uc.Fitting(("auto",)), costs=uc.Costs(0.3, any_offer=uc.OfferCosts(5)))
    dataset = Dataset("Simulated: a coupon test", demo().head(3000), settings)
    STORE.open(app.session_state["token"]).dataset = dataset
    dataset.fit()
    finish(dataset.jobs["models"])
    click(visit(app, "results"), "Simulate the next month")
    assert words(app.subheader).startswith("The list earned $")
    click(app, "Add these results and retrain")
    assert finish(dataset.jobs["models"]).error is None
    assert words(app.run().subheader).startswith("1 list so far earned")
    assert dataset.decision().comparison.campaign.customers == 7000
    assert "2 waves" in words(visit(app, "break_even").info)
    click(visit(app, "results"), "Take out")
    assert finish(dataset.jobs["models"]).result.campaign.customers == 3000
