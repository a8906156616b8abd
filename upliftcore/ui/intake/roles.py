"""Controls for what a file's columns mean."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from upliftcore.analysis.cache import Same
from upliftcore.analysis.column_roles import Role, checklist_roles, trial_roles, with_choice, with_role
from upliftcore.analysis.settings import Costs
from upliftcore.data.assignment import Design
from upliftcore.data.campaign import Answer, Campaign, said_of_columns
from upliftcore.data.guessing import guess_lower_is_better
from upliftcore.data.responses import Responses
from upliftcore.data.roles.amounts import in_natural_order, stated_amounts
from upliftcore.data.roles.arms import guess_control
from upliftcore.data.trial import BLANK, NO_ID, Roles, Trial, guess_roles, numeric_offer, read_arms
from upliftcore.errors import InputError
from upliftcore.reading import Table
from upliftcore.ui import controls, text
from upliftcore.ui.intake import column_table
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.setting import Setting

_MAIN_ROLES = {Role.TREATMENT: "treatment", Role.OUTCOME: "outcome", Role.CUSTOMER_ID: "customer_id"}


def column_choice(label: str, setting: Setting[str | None], table: Table, guess: str | None, help: str) -> str:
    """A column, or none."""
    choices = {NO_ID: "(none)"} | {column: column for column in table.frame.columns}
    return controls.select(label, setting.starting_at(guess or NO_ID), choices, help=help)


def _forget_arms(dataset: Dataset, *, control: bool = True) -> None:
    now = dataset.settings
    roles = replace(now.roles, offer=None, control=None, bands=None) if control else replace(now.roles, offer=None)
    costs, design = replace(now.costs, offers={}), Design() if control else now.design
    dataset.settings = replace(now, roles=roles, design=design, all_offers=False, costs=costs)


def _forget_costs(dataset: Dataset) -> None:
    dataset.setting(lambda s: s.costs).change(lambda costs: Costs(currency=costs.currency))
    dataset.forget("plan.")


def choose(dataset: Dataset, keyword: str, value: Any) -> None:
    """Set one of the roles, and forget what was said of the column that had it."""
    if keyword == "outcome":
        dataset.choose_outcome(value)
        return
    if keyword == "bands":  # they take the place of any others, and name the control group
        dataset.setting(lambda s: s.roles).change(lambda roles: replace(roles, bands=None, control=None))
    dataset.settings = dataset.settings.answered({keyword: value})
    if keyword in ("treatment", "control", "bands"):
        _forget_arms(dataset, control=keyword == "treatment")
    elif keyword == "customer_id":
        dataset.setting(lambda s: s.design.repeats).set(None)


def _arms(dataset: Dataset, table: Table, treatment: str | None) -> tuple[list[str], str | None]:
    """The treatment's labels, and the one that looks like the control group."""
    with suppress(InputError):
        if treatment:
            bands = dataset.settings.roles.bands
            arms = dataset.cached(
                "arms", (Same(table), treatment, bands), lambda: read_arms(table, treatment, bands)[1]
            )
            named = [arm for arm in arms if arm != BLANK]
            return arms, guess_control(treatment, named) if len(named) > 1 else None
    return [], None


def guessable(dataset: Dataset) -> set[str]:
    """The roles that need no question in this file. Choosing another is then no answer to one."""
    with suppress(InputError):
        table, now = dataset.table(), dataset.guess()
        unaided = dataset.cached("unaided guess", Same(table), lambda: guess_roles(table, Roles()))
        guesses = {
            "treatment": unaided.treatment,
            "outcome": unaided.outcome,
            "control": _arms(dataset, table, now.treatment)[1],
            "lower_is_better": guess_lower_is_better(now.outcome or "", now.success),
        }
        return {keyword for keyword, guess in guesses.items() if guess is not None}
    return set()


def campaign_roles(dataset: Dataset, table: Table) -> None:
    """The arm, the outcome and the ID."""
    guess, columns, roles = dataset.guess(), table.frame.columns, dataset.setting(lambda s: s.roles)

    def role(keyword: str) -> Setting[Any]:
        return replace(roles.part(lambda r: getattr(r, keyword)), set=partial(choose, dataset, keyword))

    with st.container(horizontal=True, vertical_alignment="bottom", key="main-roles"):
        setting = replace(role("treatment"), get=lambda: guess.treatment or None)
        treatment = controls.select("Treatment", setting, columns, help="The column that says who got the offer.")
        arms, likely = _arms(dataset, table, treatment)
        help, banded = "Those who got no offer.", bool(guess.bands)
        control = controls.select(
            "Control group", role("control").starting_at(likely), arms, help=help, disabled=banded
        )
        if control and len(offers := [arm for arm in arms if arm not in (control, BLANK)]) > 1:
            ordered = in_natural_order(offers, stated_amounts(offers, treatment or ""))
            controls.select("Offer", role("offer").starting_at(offers[0]), ordered, help="One is studied at a time.")
        help = "What the offer was meant to change: yes/no, or an amount."
        controls.select("Outcome", role("outcome").starting_at(guess.outcome), columns, help=help)
        help = "Carried into the send list exactly as typed."
        column_choice("Customer ID", role("customer_id"), table, guess.customer_id, help)
    if treatment:
        _bands(dataset, table, treatment)
    lower = role("lower_is_better").starting_at(bool(guess.lower_is_better))
    controls.bind(st.checkbox, "Lower is better, as with churn", lower)


def _bands(dataset: Dataset, table: Table, treatment: str) -> None:
    """Only for a numeric offer."""
    numeric = dataset.cached("numeric offer", (Same(table), treatment), lambda: numeric_offer(table, treatment))
    if numeric is None:
        return
    refusal = dataset.view("bands refused", "")

    def typed(edges: str) -> None:
        refusal.set("")
        try:
            bands = Roles(bands=tuple(found)).bands if (found := re.findall(r"[^\s,;]+", edges)) else None
        except InputError as error:
            refusal.set(str(error).replace("`bands`", "This box"))
        else:
            choose(dataset, "bands", bands)

    def shown(edges: Sequence[float] | None) -> str:
        return ", ".join(f"{edge:.10g}" for edge in edges or ())

    setting = Setting(f"{dataset.id}.bands", lambda: shown(dataset.settings.roles.bands), typed)
    help = "Each number starts a new band. Zero or blank is the control group. Empty the box for no bands."
    example = f"such as {shown(numeric.edges(3))}"
    controls.bind(st.text_input, "Put the offer in bands, split at", setting, placeholder=example, help=help, width=320)
    text.alert("error", refusal.get())


def more_roles(dataset: Dataset, trial: Trial) -> None:
    first, second = st.columns(2)
    with first:
        help = "Corrects for differences in the known columns between those who got the offer and those who did not."
        adjust = dataset.setting(lambda s: s.design.adjust)
        known = bool(dataset.settings.design.propensity)
        controls.bind(st.checkbox, "Not everyone had the same chance of the offer", adjust, help=help, disabled=known)
    with second:
        help = "Of this offer's and the control group's customers. It is checked against the file."
        share = dataset.setting(lambda s: s.design.intended_share)
        controls.percentage("Share meant to get the offer (%)", share, 0.1, 99.9, optional=True, help=help)
        if trial.kind != "yes/no":
            help = "Untick it for a count, such as orders. The margin is then the profit on each one."
            money = dataset.setting(lambda s: s.roles.money).starting_at(trial.kind == "money")
            controls.bind(st.checkbox, "The outcome is money", money.then(lambda: _forget_costs(dataset)), help=help)


def ask_again(roles: Setting[Roles]) -> None:
    """A way to take back the answers to questions about the outcome."""
    if (unanswered := replace(roles.get(), blank_outcome=None, success=None)) != roles.get():
        st.button("Ask me about the outcome again", on_click=roles.set, args=(unanswered,))


def preview(table: Table) -> None:
    st.dataframe(table.frame[:4, :200], hide_index=True, row_height=28)


def trial_columns(dataset: Dataset, trial: Trial, campaign: Campaign | None, asked: str | None) -> None:
    """The table of a test's columns. `asked` is the one that a question is waiting on."""

    def assign(names: Sequence[str], role: Role | None) -> None:
        for name in names:
            dataset.settings = with_role(dataset.settings, name, role, others)
        if role and (keyword := _MAIN_ROLES.get(role)):
            choose(dataset, keyword, names[0])

    settings = dataset.settings
    others = tuple(campaign.others if campaign else settings.columns.other_outcomes or ())
    found = campaign.answers if campaign else said_of_columns(trial, settings.columns, settings.design)
    waiting = {asked: Answer("either", "Waiting for your answer to the question above.", said=False)} if asked else {}
    columns = trial_roles(trial, settings, found | waiting, others)
    with st.container():
        if campaign is not None:
            column_table.summary(columns)
    column_table.show(dataset, "campaign", trial.table, columns, assign)


def response_columns(dataset: Dataset, file: Responses) -> None:
    """The table of a response file's columns."""
    choices = dataset.setting(lambda s: s.responses.columns)

    def assign(names: Sequence[str], role: Role | None) -> None:
        choices.set(with_choice(choices.get(), names, role))

    columns = checklist_roles(file.checklist, choices.get())
    column_table.summary(columns)
    column_table.show(dataset, "responses", file.table, columns, assign)
