"""What stands between a file and its result, and the answers given so far."""

import streamlit as st

from upliftcore.data.roles.buyers import BuyersOnly, effect_with_non_buyers
from upliftcore.data.trial import match_arm
from upliftcore.errors import InputError, Question
from upliftcore.report.words import sentences
from upliftcore.report.words.answers import GivenAnswer, given_answers
from upliftcore.ui import controls, text
from upliftcore.ui.intake import roles
from upliftcore.ui.session.dataset import Dataset


def settle(error: InputError, dataset: Dataset) -> None:
    """Ask the question, or show the problem."""
    if isinstance(error, Question):
        text.heading("The result depends on your answer")
    parts = (lambda s: s.reading, lambda s: s.roles, lambda s: s.exports, lambda s: s.columns, lambda s: s.design)
    controls.explain(error, *map(dataset.setting, parts))
    if isinstance(error, BuyersOnly):
        _with_non_buyers(dataset)


def _with_non_buyers(dataset: Dataset) -> None:
    """The sizes of the arms give the overall effect, though nothing to target on."""
    trial, offer = dataset.trial(), dataset.settings.roles.offer
    arm = trial.arms.index(trial.largest_offer if offer is None else match_arm(offer, trial.offers, trial.treatment))
    text.say("Until then, the size of each arm, buyers or not, gives the overall effect of a coin-flip test.")
    with st.container(horizontal=True):
        held_back, sent = (
            controls.number(label, dataset.view(f"size.{trial.treatment}.{name}", None), 1, optional=True, width=240)
            for name, label in ((trial.control, "Customers held back"), (trial.arms[arm], "Customers sent the offer"))
        )
    if held_back and sent:
        try:
            effect = effect_with_non_buyers(trial, arm, held_back, sent)
            text.answer(
                sentences.overall_change(effect, sentences.offer_name(trial.arms[arm], trial.offers), dataset.units())
            )
        except InputError as error:
            text.alert("error", str(error))


def answers(dataset: Dataset) -> None:
    """Each with a button that takes it back, so that its question is asked again."""
    guessable = roles.guessable(dataset)
    given = [one for one in given_answers(dataset.settings) if one.keyword not in guessable]
    if not given:
        return

    def withdraw(answer: GivenAnswer) -> None:
        if answer.keyword in ("treatment", "control", "outcome", "bands"):
            roles.choose(dataset, answer.keyword, None)
        else:
            dataset.settings = answer.withdrawn(dataset.settings)

    turn = hash(tuple(one.sentence for one in given))  # new buttons whenever the list changes, as for a question
    with st.container(border=True, gap="xxsmall", key="once-answers"):
        st.markdown("**Your answers**")
        for i, answer in enumerate(given):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(text.escape(answer.sentence), width="content")
                key = f"{dataset.id}.answers.{turn}.{i}"
                st.button("Change", key, on_click=withdraw, args=(answer,), type="tertiary", icon=":material/edit:")
