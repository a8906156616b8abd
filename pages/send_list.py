"""What do I give the CRM?"""

from collections.abc import Callable

import streamlit as st

from upliftcore.analysis.cache import Same
from upliftcore.errors import InputError
from upliftcore.lists.building import SendList
from upliftcore.lists.options import ListOptions
from upliftcore.lists.policy import Policy
from upliftcore.lists.send_list import list_from_predictions, predict_list
from upliftcore.reading import Table
from upliftcore.reading.wording import joined, listed
from upliftcore.report.report import Report
from upliftcore.report.words import list_sentences, money_sentences
from upliftcore.storage.saved_model import model_bytes
from upliftcore.ui import controls, downloads, state, text
from upliftcore.ui.intake import exports, reading, uploads
from upliftcore.ui.panels import lists, outcomes, report
from upliftcore.ui.saved import model as saved_model
from upliftcore.ui.session.shelf import Upload

SOURCES = ["Today's customers", "The test's own customers"]
UNSETTLED = "There is no list until the point below is settled."
workspace = state.workspace()


def todays_list(policy: Policy) -> None:
    upload = uploads.list_uploader("Today's customers", "customers", policy.kinds, policy.scorer.recipe)
    if upload is None:
        text.caption(
            exports.needs_today(policy)
            or "One row per customer, with an ID and these columns, in any order: "
            f"{listed(list(policy.kinds), most=30)}."
        )
        return answer("Upload today's customers to get the list for the CRM.")
    if upload.from_a_project.get():
        text.alert(
            "warning", f'"{upload.name}" came with the project. Anyone who has opted out since is not marked in it.'
        )
        st.button("It is up to date: make the list", on_click=upload.from_a_project.set, args=(False,))
        return answer("Upload a fresh file of today's customers to get the list for the CRM.")
    try:
        table = exports.todays_table(upload, policy)
    except InputError as error:
        controls.explain(error, upload.setting(lambda s: s.reading), upload.setting(lambda s: s.exports))
        exports.of_today(upload, unsettled=True)
        reading.options(upload)
        return answer(UNSETTLED)

    def make(options: ListOptions) -> SendList:
        key = (Same(table), Same(policy.scorer), policy.depends_on_purchases, options.respell)
        predicted = upload.cached("predicted", key, lambda: predict_list(policy, table, options.respell))
        return upload.cached(
            "list", (Same(predicted), Same(policy), options), lambda: list_from_predictions(policy, predicted, options)
        )

    text.caption(*(() if upload.exports else (f'"{upload.name}":', *table.notes)))
    exports.of_today(upload)
    show(upload, table, make)
    return reading.options(upload)


def show(upload: Upload, table: Table, make: Callable[[ListOptions], SendList]) -> None:
    made = lists.list_page(upload, table, make, "send_list")
    answer(list_sentences.headline(made) if made else UNSETTLED)


def answer(sentence: str) -> None:
    with headline:
        text.answer(sentence)


if workspace.saved_model is not None:
    headline = st.container()
    saved_model.show(workspace, workspace.saved_model)
    todays_list(workspace.saved_model)
    st.stop()

if state.comparison_if_any() is None:
    text.say("A list comes from a campaign's models, or from a model that you saved earlier.")
    uploads.model_uploader()
dataset, comparison = state.require_comparison()
headline, decision, can_score = st.container(), state.decision_if_any(dataset), bool(comparison.campaign.features)
state.caveats(comparison)
if decision is None:
    with headline:
        text.answer(f"A list needs {joined(dataset.missing_costs())}.")
    st.page_link("pages/break_even.py", label="Set your costs on Break-even", icon=":material/arrow_forward:")
else:
    text.caption("From the test:", money_sentences.decision(decision), money_sentences.model_choice(decision))
    outcomes.harms_in_the_test(decision)
    source = dataset.view("source", SOURCES[0])
    if dataset.waves or (
        can_score
        and controls.bind(st.radio, "Make the list from", source, options=SOURCES, horizontal=True) == SOURCES[0]
    ):
        with st.spinner("Training the model on the whole test…"):
            policy = dataset.policy()
        todays_list(policy)
    else:
        show(dataset, dataset.trial().table, dataset.own_list)

text.heading("Share it and save it")
report.title_and_note(dataset, Report.of(dataset).heading)
with st.container(horizontal=True):
    help = "One page for a director, then the detail. No customer rows."
    downloads.download("Report", lambda: Report.of(dataset).html().encode(), "report.html", help=help)
    downloads.download("Tables for Excel", lambda: Report.of(dataset).workbook(), "tables.xlsx")
    if can_score and decision:
        help = "With its costs and cut-off, to make lists later without the test."
        downloads.download("Save the model", lambda: model_bytes(dataset.policy()), "model.upliftcore", help=help)
with st.expander("Use a model saved earlier"):
    uploads.model_uploader()
