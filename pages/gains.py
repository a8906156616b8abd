"""How good is my response model?"""

from functools import partial

import streamlit as st

from upliftcore.decision.whatif import strategies
from upliftcore.evaluation.response_model import ResponseComparison
from upliftcore.report import tables
from upliftcore.report.charts import gains as charts
from upliftcore.report.spreadsheet import csv_bytes
from upliftcore.report.words import glossary, money_sentences, sentences
from upliftcore.ui import controls, downloads, state, text
from upliftcore.ui.intake import uploads
from upliftcore.ui.panels import responses
from upliftcore.ui.saved import settings as saved_settings
from upliftcore.ui.session.dataset import Dataset

RANDOM = "Random"

saved_settings.notice(state.workspace())
dataset = state.workspace().dataset
if dataset is None:
    text.answer("How good is a response model? Upload a file with a yes/no outcome to find out.")
    text.say(
        "For churn calls, leads or fraud review: one row per customer, and no control group needed. Bring a score "
        "column, or have a model fitted."
    )
    uploads.campaign_uploader("Response file")
    uploads.show_refusal("campaign")
    st.stop()

with st.expander("Use another file", type="compact", key=f"another.{dataset.id}"):
    uploads.campaign_uploader("Response file")
with st.container():
    uploads.offer_other_file()


def results(dataset: Dataset, judged: ResponseComparison) -> None:
    headline, names = st.container(), list(judged.gains)
    calls, ranking, rival = st.columns([2, 1, 1])
    with ranking:
        name = controls.select("Score", dataset.view("gains.score", names[0]), names)
    with rival:
        baseline = controls.select(
            "Baseline", dataset.view("gains.baseline", RANDOM), [RANDOM, *(one for one in names if one != name)]
        )
    gains = judged.gains[name]
    with calls:
        capacity = responses.capacity(dataset, gains.customers)
    with headline:
        if judged.runs_backwards(name):
            responses.offer_reversal(dataset, name, gains)
            return
        text.answer(sentences.capacity(gains, capacity.share_of(gains.customers), judged.responses.outcome))
        text.caption(
            f'"{name}" is read lowest first.' if name in judged.responses.reverse else None, glossary.REACH_ONLY
        )
    share = capacity.share_of(gains.customers)
    responses.figures(gains, share)
    if baseline != RANDOM:
        text.say(sentences.against_baseline(gains.gain_over(judged.gains[baseline], share), baseline))
    text.heading("Cumulative gains", glossary.GAIN)
    text.chart(charts.cumulative_gains(judged.gains, name, share), "gains")
    bins = dataset.view("gains.bins", 10)
    by_bin = dataset.cached("gains_table", (gains, bins.get()), lambda: gains.table(bins.get()))
    lift, ks = st.columns(2)
    with lift:
        text.heading("Lift", glossary.LIFT)
        text.chart(charts.lift(by_bin), "lift")
    with ks:
        text.heading("KS", glossary.KS)
        text.chart(charts.ks(gains), "ks")
    text.say(sentences.ks_peak(gains))
    table = tables.gains(by_bin)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.number("Bins", bins, 2, max_value=100, width=160)
        downloads.download("Gains table", lambda: csv_bytes(table.frame), "gains.csv")
    text.table(table)
    text.heading("Call list")
    responses.call_list(dataset, judged, name, capacity)


top = st.container()
text.heading("What to judge")
judged = responses.set_up(dataset, top)
if judged is not None:
    with top:
        results(dataset, judged)

comparison = state.comparison_if_any()
if comparison and comparison.campaign.features and (chosen := state.decision_if_any(dataset)):
    text.heading("Likely buyers are not the same as persuadable ones")
    earned = dataset.cached("buyers", chosen, partial(strategies, chosen))
    text.say(money_sentences.buyers_against_persuadables(earned, dataset.units()))
    text.table(tables.strategies(earned, dataset.units()))
