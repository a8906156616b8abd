"""Did it earn what was promised, and what should change?"""

from functools import partial

import streamlit as st

from upliftcore.errors import InputError
from upliftcore.lists.follow_up.result import FollowUp
from upliftcore.lists.policy import Policy
from upliftcore.reading.wording import joined
from upliftcore.report import follow_up as words
from upliftcore.report.charts import days
from upliftcore.report.charts import follow_up as charts
from upliftcore.report.words import design_sentences, export_sentences
from upliftcore.ui import downloads, state, text
from upliftcore.ui.intake import uploads
from upliftcore.ui.panels import follow_up, report
from upliftcore.ui.saved import model as saved_model
from upliftcore.ui.session.dataset import Dataset

workspace = state.workspace()
dataset = workspace.dataset


def model() -> Policy:
    """The one that made the list: a saved model, or else the campaign's."""
    if workspace.saved_model is not None:
        return workspace.saved_model
    if state.comparison_if_any() is None and not (dataset and dataset.waves):
        text.say("Results are set against the model that made the list: a campaign's, or one that you saved.")
        uploads.model_uploader()
    fitted, _ = state.require_comparison()
    if state.decision_if_any(fitted) is None:
        needs = f"Profit needs {joined(fitted.missing_costs())}, as they were when the list was made."
        state.missing(needs, "pages/break_even.py", "Set your costs on Break-even")
    try:
        with st.spinner("Training the model on the whole test…"):
            return fitted.policy()
    except InputError as error:
        state.missing(str(error), "pages/data.py", "Go to Data")


def show(result: FollowUp) -> None:
    money = words.units_of(result).money
    for note in words.notes(result):
        text.alert("info", note)
    chart, account = st.columns([3, 2])
    with chart:
        text.chart(charts.by_decile(result, money), "promised and earned")
    with account:
        for sentence in words.details(result):
            text.say(sentence)
    text.say(*export_sentences.by_day(result.by_day, money) if result.by_day else ())
    text.heading("What to do")
    text.say(*words.why(result), words.advice(result))
    campaign = state.campaign_if_any()
    lacking = "the earlier test, on the Data page" if campaign is None else "the customers that were scored, below"
    results = workspace.lists[follow_up.RESULTS]
    report.title_and_note(results, words.usual_title(result))
    with st.container(horizontal=True):
        ready = campaign is not None and result.customers is not None
        if st.button("Add these results and retrain", type="primary", disabled=not ready) and dataset:
            with st.spinner("Pooling…"):
                follow_up.add_and_retrain(workspace, dataset, result)
            st.rerun()
        page = partial(words.follow_up_report, result, title=results.settings.title, note=results.settings.note)
        help = "One page for a director, then the detail. No customer rows."
        downloads.download("Report", lambda: page().encode(), "follow_up.html", help=help)
    text.caption(None if ready else f"Retraining needs {lacking}.")
    uploads.show_refusal("wave")
    with st.expander("The figures behind the chart"):
        for table in words.breakdowns(result):
            text.table(table)
        text.caption(words.breakdown_note(result), words.METHOD)
    if result.by_day:
        with st.expander("Day by day"):
            text.chart(days.by_day(result.by_day, money), "by day")


def months(dataset: Dataset) -> None:
    waves, campaign, money = dataset.waves, state.campaign_if_any(), dataset.units().money
    pooled = campaign.trial.waves if campaign else None
    text.say(design_sentences.learnt_from(campaign) if campaign else None)
    text.chart(charts.by_month(words.months_table(waves), [wave.name for wave in waves], money), "months")
    text.table(words.months(waves, money, pooled.recency if pooled else ()))
    with st.container(horizontal=True, vertical_alignment="center"):
        state.next_page("pages/break_even.py", "whom the retrained model sends to")
        label, args = f'Take out "{waves[-1].name}"', (dataset, len(waves))
        st.button(text.escape(label), on_click=follow_up.remove_last_wave, args=args, icon=":material/close:")


headline, body, history = st.empty(), st.container(), st.container()
pending = follow_up.LIST in workspace.lists and follow_up.RESULTS in workspace.lists
if dataset and dataset.waves:
    so_far = words.so_far(dataset.waves, dataset.units().money)
    with history:
        if pending:
            text.heading("Earlier months")
            text.say(so_far)
        months(dataset)
with headline:
    asking = "Upload a list that was sent, and what happened, to see whether it earned what it promised."
    text.answer(
        "These results need an answer from you." if pending else so_far if dataset and dataset.waves else asking
    )

policy = model()
with body:
    result = follow_up.measured(workspace, policy)
    if result is not None:
        with headline:
            text.answer(words.headline(result))
    if wanted := (bool(result.unmeasured) if result else follow_up.OTHERS in workspace.lists):
        follow_up.other_results(workspace, policy)
    if result is not None:
        show(result)
    follow_up.how_read(workspace, policy, result)
    stage = result is not None, len(dataset.waves) if dataset else 0
    if st.session_state.get("results shown", stage) != stage:
        text.scroll_to_answer()
    st.session_state["results shown"] = stage

text.heading("The next month" if dataset and dataset.waves and not pending else "The files")
if dataset and follow_up.scenario_of(dataset) and workspace.saved_model is None and not pending:
    help = "The list goes to new simulated customers. A tenth are held back, and 5% of the rest are explored."
    if st.button("Simulate the next month", type="primary", icon=":material/play_arrow:", help=help):
        with st.spinner("Sending…"):
            follow_up.simulate_month(workspace, dataset, policy)
        st.rerun()
follow_up.files(workspace, policy)
if follow_up.OTHERS in workspace.lists and not wanted:
    follow_up.other_results(workspace, policy)
if workspace.saved_model is None:
    with st.expander("Was the list made by a saved model?"):
        uploads.model_uploader()
else:
    saved_model.show(workspace, workspace.saved_model)
