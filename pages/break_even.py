"""Whom does it pay to send to?"""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from upliftcore.decision.allocation import Allocation
from upliftcore.decision.recommendation import Recommendation
from upliftcore.report import glossary, sentences, tables
from upliftcore.report.charts import money as charts
from upliftcore.report.spreadsheet import csv_bytes
from upliftcore.ui import controls, frame, money, state, text, whatif
from upliftcore.ui.dataset import Dataset


def one_offer(dataset: Dataset, chosen: Recommendation, headline: DeltaGenerator) -> None:
    units = dataset.units()
    with headline:
        text.answer(sentences.recommendation(chosen))
        text.alert("info", sentences.why_not_targeted(chosen))
    bars, curve = st.columns(2)
    with bars:
        text.heading(sentences.break_even(chosen, units), glossary.BREAK_EVEN)
        text.chart(charts.decile_bars(chosen, units), "deciles")
    with curve:
        text.heading("Profit by size of list", f"The profit at the top of the page: {glossary.HONEST}")
        text.chart(charts.profit_curve(chosen, units), "profit")
    if not chosen.comparison.campaign.features:
        text.caption("With nothing to rank customers by, each decile shows the result of the whole test.")
    deciles = tables.deciles(chosen, units)
    text.table(deciles)
    with st.container(horizontal=True):
        controls.download("Decile table", lambda: csv_bytes(deciles.frame), "deciles.csv")
        help = "Those in this test, with nobody held back. For today's customers, use the Send list page."
        controls.download(
            "Chosen customers", lambda: csv_bytes(dataset.chosen_customers(chosen).chosen), "chosen.csv", help=help
        )
    money.noise_switch(dataset)
    whatif.other_ways(dataset, chosen)
    whatif.other_costs(dataset, chosen)


def several_offers(dataset: Dataset, chosen: Allocation, headline: DeltaGenerator) -> None:
    units = dataset.units()
    with headline:
        text.answer(sentences.allocation(chosen))
        if not chosen.comparison.targeting_helps:
            text.alert(
                "info",
                "There is no evidence that customers respond differently to any offer, so all are treated alike.",
            )
    text.table(tables.offers(chosen, units))
    text.heading("Profit as the budget grows")
    text.caption(
        "Each extra amount goes where it is expected to earn most. A line ends when no further send would pay."
    )
    text.chart(charts.gain_by_spend(chosen, units), "spend")


@frame.redrawn_alone
def page() -> None:
    dataset, comparison = state.require_comparison()
    headline = st.container()
    offers = money.economics(dataset, comparison.campaign)
    decision = state.require_decision(dataset, comparison)
    if isinstance(decision, Allocation):
        several_offers(dataset, decision, headline)
    else:
        one_offer(dataset, decision, headline)
    with headline:
        state.warn_of_guesses(dataset, offers, beside_sliders=True)
        state.caveats(comparison)
    state.next_page("pages/segments.py", "who these people are")


page()
