"""The Gains and lift page's controls."""

from dataclasses import replace

import streamlit as st

from upliftcore.analysis.cache import Same
from upliftcore.analysis.settings import ResponseSettings
from upliftcore.data.checks.checklist import ColumnChoices
from upliftcore.data.responses import Responses, guess_response_roles
from upliftcore.data.trial import Roles
from upliftcore.errors import InputError
from upliftcore.evaluation.response_model import ResponseComparison
from upliftcore.lists.building import SendList
from upliftcore.lists.call_list import Capacity, call_list_for, own_call_list
from upliftcore.lists.options import ListOptions
from upliftcore.metrics.gains import Gains
from upliftcore.reading.wording import listed
from upliftcore.report.units import RATIO, percent_estimate, percent_range
from upliftcore.report.words import glossary, list_sentences, sentences
from upliftcore.ui import controls, state, text
from upliftcore.ui.intake import reading, roles, uploads
from upliftcore.ui.panels import lists
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.setting import Setting

_SOURCES = ["A new file", "This file's customers"]
_ASKED = "asked for a response model"


def set_up(dataset: Dataset, top: text.Place) -> ResponseComparison | None:
    """The outcome, the scores and the checklist. Questions go in `top`."""
    given = dataset.setting(lambda s: s.responses)
    try:
        file = _file(dataset)
        if file is None:
            with top:
                text.answer("Gains and lift need a yes/no outcome. Choose one below, if this file has one.")
            return None
        fit, task = _scores(dataset, file), dataset.responses_task()
    except InputError as error:
        with top:
            controls.explain(error, dataset.setting(lambda s: s.reading), given.part(lambda r: r.roles))
            reading.options(dataset)
        return None
    if fit and st.button("Confirm and fit a response model", type="primary"):
        dataset.start(task)
        st.session_state[_ASKED] = True
    job = dataset.job(task) if fit else dataset.started(task)  # the file's own scores need no checklist
    with st.container() if fit else top:
        controls.watch(job, lambda _: "Fitting a response model" if fit else "Judging the scores")
        if job and not job.running and st.session_state.pop(_ASKED, False) and job.result:
            text.scroll_to_answer()
    if job is None or (fit and job.result is None):
        with top:
            text.answer(f'To see how well "{file.outcome}" can be predicted, confirm the columns below.')
    with (section := st.expander("What was read", key="gains_read", on_change="rerun")):
        if section.open:
            roles.preview(file.table)
            reading.notes([*file.table.notes, *sentences.no_outcome(file)])
            reading.options(dataset, file.table.sheet)
            roles.ask_again(given.part(lambda r: r.roles))
    return job.result if job else None


def _file(dataset: Dataset) -> Responses | None:
    table, campaign, given = dataset.table(), state.campaign_if_any(), dataset.setting(lambda s: s.responses)

    def start_from(chosen: Roles) -> None:
        """What was unknown before sending is unknown here too."""
        unknown = tuple(name for name in table.frame.columns if campaign and name not in campaign.features)
        given.set(ResponseSettings(chosen, ColumnChoices(exclude=unknown), capacity=given.get().capacity))

    if given.get().roles.outcome is None and campaign is not None and campaign.trial.kind == "yes/no":
        start_from(replace(dataset.settings.roles, outcome=campaign.outcome))
    now = given.get().roles
    guess = dataset.cached("response guess", (Same(table), now), lambda: guess_response_roles(table, now))
    first, second = st.columns(2)
    with first:
        likely = now.outcome if campaign is not None else guess.outcome
        setting = Setting(f"{given.key}.outcome", lambda: likely, lambda name: start_from(Roles(outcome=name)))
        outcome = controls.select("Yes/no outcome", setting, table.frame.columns)
    with second:
        customer_id = given.part(lambda r: r.roles.customer_id)
        roles.column_choice("Customer ID", customer_id, table, guess.customer_id, "Carried into the call list.")
    return dataset.response_file() if outcome else None


def _scores(dataset: Dataset, file: Responses) -> bool:
    """Whether a model is to be fitted."""
    given = dataset.setting(lambda s: s.responses)
    numbers = [name for name in file.checklist.columns if file.table.frame.schema[name].is_numeric()]
    chosen = given.part(lambda r: r.columns.scores)
    if chosen.get() is None:
        chosen.set(tuple(file.likely_scores))
    help = "From a legacy or vendor model."
    scores = controls.several("Score columns in the file", chosen.starting_at(()), numbers, help=help)
    reverse = given.part(lambda r: r.reverse)
    reverse.change(lambda names: tuple(name for name in names if name in scores))
    if reverse.get():
        controls.several("Scores in which lower means likelier", reverse, scores)
    fit = not scores or controls.bind(st.checkbox, "Also fit a LightGBM response model", given.part(lambda r: r.fit))
    if fit:
        text.heading("Which columns did you know before the call?")
        text.caption("How long the call lasted, for one, is known only afterwards.")
        roles.response_columns(dataset, file)
    return fit


def offer_reversal(dataset: Dataset, score: str, gains: Gains) -> None:
    """The page's answer for a score that runs backwards."""
    reverse = dataset.setting(lambda s: s.responses.reverse)
    text.answer(sentences.ks_peak(gains))
    turned = tuple(sorted({*reverse.get()} ^ {score}))
    st.button(text.escape(f'Reverse "{score}"'), type="primary", on_click=reverse.set, args=(turned,))


def capacity(dataset: Dataset, customers: int) -> Capacity:
    calls = dataset.setting(lambda s: s.responses.capacity)
    count = calls.part(lambda c: c.count)
    as_count = Setting(
        calls.key, lambda: count.get() is not None, lambda yes: count.set(min(2000, customers) if yes else None)
    )
    how, size = st.columns(2)
    with how:
        controls.select("Capacity as", as_count, {False: "a share (%)", True: "a count"})
    with size:
        if as_count.get():
            controls.number("People we can call", count, 1, step=100)
        else:
            controls.percentage("Share we can call", calls.part(lambda c: c.share), 0.1)
    return calls.get()


def figures(gains: Gains, share: float) -> None:
    gain, lift, ks = gains.gain_at(share), gains.lift_at(share), gains.ks_at(share)
    with text.metric_row():
        text.metric("Responders reached", percent_estimate(gain), f"95% range {percent_range(gain)}", glossary.GAIN)
        text.metric("Lift", RATIO.show(lift), f"95% range {RATIO.range(lift)}", glossary.LIFT)
        text.metric("KS at this capacity", RATIO.show(ks), f"95% range {RATIO.range(ks)}", glossary.KS)


def call_list(dataset: Dataset, judged: ResponseComparison, score: str, calls: Capacity) -> None:
    kinds = judged.kinds(score)
    source = dataset.view("call source", _SOURCES[0])
    own = controls.bind(st.radio, "Make the list from", source, options=_SOURCES, horizontal=True) == _SOURCES[1]
    upload = dataset if own else uploads.list_uploader("People to rank", "calls", kinds)
    if upload is None:
        text.caption(f"One row per person, with an ID and these columns: {listed(list(kinds), most=30)}.")
        return
    try:
        table = upload.table(None if own else kinds)
    except InputError as error:
        controls.explain(error, upload.setting(lambda s: s.reading))
        reading.options(upload)
        return

    def make(options: ListOptions) -> SendList:
        how = replace(options, holdout=0.0, explore=0.0)
        return upload.cached(
            "calls",
            (judged, Same(table), score, calls, how),
            lambda: (
                own_call_list(judged, score, calls, how) if own else call_list_for(judged, score, table, calls, how)
            ),
        )

    headline = st.container()
    if made := lists.list_page(upload, table, make, "call_list"):
        with headline:
            text.say(list_sentences.headline(made, "Call"))
