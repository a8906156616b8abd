"""Whom does it pay to send to?"""

import streamlit as st

from upliftcore.decision.recommendation import Decision
from upliftcore.report import tables
from upliftcore.report.charts import money as charts
from upliftcore.report.report import Report
from upliftcore.report.spreadsheet import csv_bytes
from upliftcore.report.words import glossary, money_sentences
from upliftcore.ui import controls, downloads, frame, state, text
from upliftcore.ui.panels import lists, money, outcomes, whatif
from upliftcore.ui.session.dataset import Dataset


def deciles(dataset: Dataset, chosen: Decision) -> None:
    units = dataset.units()
    bars, curve = st.columns(2)
    with bars:
        text.heading(money_sentences.break_even(chosen, units), glossary.BREAK_EVEN)
        text.chart(charts.decile_bars(chosen, units), "deciles")
    with curve:
        text.heading("Profit by size of list", glossary.HONEST)
        text.chart(charts.profit_curve(chosen, units), "profit")
    controls.folded_table(tables.deciles(chosen.deciles, units), dataset.view("whole deciles", False))
    text.caption(money_sentences.list_in_table(chosen))


def details(dataset: Dataset, chosen: Decision) -> None:
    units, ranked = dataset.units(), bool(chosen.comparison.campaign.features)
    with st.container() if ranked else st.expander("By decile: with nothing to rank by, all ten are alike"):
        deciles(dataset, chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.download(
            "Decile table", lambda: csv_bytes(tables.deciles(dataset.decision().deciles, units).frame), "deciles.csv"
        )
        lists.chosen_download(dataset)
    if ranked:
        money.noise_switch(dataset)
    outcomes.side_effects(chosen)
    whatif.other_ways(dataset, chosen)
    if len(chosen.terms) == 1:
        whatif.other_costs(dataset, chosen)


@frame.redrawn_alone
def page() -> None:
    dataset, comparison = state.require_comparison()
    headline = st.container()
    money.economics(dataset, comparison.campaign)
    with st.container():
        chosen = state.decision_if_any(dataset)
    with headline:
        text.answer(Report.of(dataset).headline)
        if chosen is None:
            money.ask_for_costs(dataset)
        else:
            text.say(
                money_sentences.model_choice(chosen),
                money_sentences.simpler_plan(chosen),
                money_sentences.spending(chosen),
            )
            text.alert("info", money_sentences.other_offers(chosen))
            text.alert("info", money_sentences.unproven(chosen))
        outcomes.harms(dataset, chosen)
        state.caveats(comparison)
    if chosen is None:
        text.heading("Uplift by decile", glossary.DECILE)
        controls.folded_table(tables.deciles(comparison.deciles, dataset.units()), dataset.view("whole deciles", False))
    else:
        details(dataset, chosen)
    state.next_page("pages/segments.py", "who these people are")


page()
