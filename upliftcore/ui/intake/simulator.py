"""The demo, and the other simulated tests."""

from functools import partial

import streamlit as st

from upliftcore.analysis.settings import Costs, OfferCosts
from upliftcore.data.exports import simulation
from upliftcore.data.exports.assembling import Exports
from upliftcore.data.simulation import SCENARIOS, Outline, demo, simulate
from upliftcore.report.spreadsheet import csv_bytes
from upliftcore.ui import controls, downloads, state, text
from upliftcore.ui.intake import uploads
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.store import STORE

_OUTLINES: dict[str, Outline] = {**SCENARIOS, simulation.SCENARIO: simulation.SHOP}


def scenario_of(dataset: Dataset) -> str | None:
    """The simulation that a test came from. Its name says, so that a saved project knows too."""
    found = (scenario for scenario in _OUTLINES if _name(scenario) == dataset.name)
    return None if isinstance(dataset.source, bytes) else next(found, None)


def _name(scenario: str) -> str:
    return f"Simulated: {_OUTLINES[scenario].title.lower()}"


def _open(scenario: str, n: int, seed: int, share: float) -> None:
    from_exports = scenario == simulation.SCENARIO
    STORE.admit((3000 if from_exports else 500) * n, state.workspace().least_missed())
    dataset = Dataset(
        _name(scenario),
        Exports(simulation.simulate_exports(n, seed, treated_share=share))
        if from_exports
        else simulate(scenario, n, seed, treated_share=share),
    )
    dataset.simulated = True
    uploads.open_dataset(dataset)


def _run_demo() -> None:
    """The coupon scenario, with its own economics, fitted at once: its features all predate the send."""
    dataset = Dataset(_name("coupon"), demo())
    dataset.simulated = True
    dataset.setting(lambda s: s.costs).set(Costs(margin=0.3, any_offer=OfferCosts(5.0)))
    uploads.open_dataset(dataset)
    dataset.fit()
    st.switch_page("pages/break_even.py")


def show() -> None:
    """The demo's button, over the other scenarios."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Run the demo", icon=":material/play_arrow:"):
            _run_demo()
        text.caption(
            f"No file to hand? See a $5 coupon, tested on {SCENARIOS['coupon'].customers:,} made-up customers."
        )
    with st.expander("Simulate another kind of test", type="compact"):
        _scenarios()


def _scenarios() -> None:
    shelf = state.workspace()
    chosen = shelf.view("scenario", "coupon").then(lambda: shelf.forget("simulate."))
    with st.container(horizontal=True):
        name = controls.select("Scenario", chosen, {key: one.title for key, one in _OUTLINES.items()}, width=320)
        scenario = _OUTLINES[name]
        size, split = shelf.view("simulate.n", scenario.customers), shelf.view("simulate.share", scenario.treated_share)
        n = controls.number("Customers", size, 100, max_value=5_000_000, step=1000, width=160)
        share = controls.percentage("Got the offer (%)", split, 1.0, 99.0, width=160)
        help = "Another seed draws other customers."
        seed = controls.number("Seed", shelf.view("simulate.seed", 0), 0, max_value=2**31 - 1, width=160, help=help)
    text.caption(scenario.description)
    with st.container(horizontal=True):
        if st.button("Simulate"):
            with st.spinner("Simulating…"):
                uploads.attempt(shelf, "campaign", scenario.title, lambda: _open(name, n, seed, share))
            st.rerun()
        if name in SCENARIOS:
            downloads.download(
                "CSV, also a template", lambda: csv_bytes(simulate(name, n, seed, treated_share=share)), f"{name}.csv"
            )
            return
        draw = partial(simulation.simulate_exports, min(n, simulation.MOST_CUSTOMERS), seed, treated_share=share)
        for part in ("sends", "orders", "customers"):
            downloads.download(part.capitalize(), partial(lambda part: csv_bytes(draw()[part]), part), f"{part}.csv")
