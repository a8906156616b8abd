"""A test's other outcomes on the Data and Break-even pages. A file with none shows nothing of this."""

import streamlit as st

from upliftcore.analysis.column_roles import Role, with_role
from upliftcore.data.campaign import Campaign
from upliftcore.decision.recommendation import Decision
from upliftcore.report import outcomes
from upliftcore.report.words import glossary, money_sentences
from upliftcore.ui import controls, text
from upliftcore.ui.session.dataset import Dataset

_MOST_OFFERED = 6


def headline(dataset: Dataset, campaign: Campaign) -> None:
    """What every offer did to the outcome, and any harm that one did to another."""
    text.answer(outcomes.offers_headline(dataset.offer_effects(), campaign, dataset.units()))
    harms(dataset, None)


def harms(dataset: Dataset, chosen: Decision | None) -> None:
    """Those of the list, to stand under its headline. Until there is one, those of the offers."""
    if chosen is None:
        for harm in outcomes.offer_harms(dataset.offer_effects(), dataset.first_campaign(), dataset.units()):
            text.alert("warning", harm)
        return
    text.say(outcomes.net_profit(chosen))
    for harm in outcomes.harms(chosen):
        text.alert("warning", harm)


def harms_in_the_test(chosen: Decision) -> None:
    """For a page whose headline is about another list than the one that they were measured on."""
    if prices := money_sentences.prices(chosen.economics):
        text.caption(*(f"{line}." for line in prices), "The profit allows for that.")
    for harm in outcomes.harms(chosen, "In the test, a list like this"):
        text.alert("warning", harm)


def every_offer(dataset: Dataset, campaign: Campaign) -> None:
    """Every offer against every outcome, and a button for each column that could join them."""
    table = dataset.offer_effects()
    if sheet := outcomes.offers_sheet(table, campaign, dataset.units()):
        text.table(sheet)
        text.caption(glossary.OUTCOME_TABLES["Offers and outcomes"], "The small figures are 95% ranges.")
    for note in outcomes.notes(table, campaign):
        text.alert("info", note)

    def report(name: str) -> None:
        dataset.settings = with_role(dataset.settings, name, Role.OTHER_OUTCOME, tuple(campaign.others))

    if offered := campaign.unreported[:_MOST_OFFERED]:
        with st.container(horizontal=True, vertical_alignment="center", key="once-other-outcomes"):
            for name in offered:
                label = text.escape(f'Show what happened to "{name}"')
                st.button(label, f"{dataset.id}.report.{name}", on_click=report, args=(name,), icon=":material/add:")


def prices(dataset: Dataset, campaign: Campaign, *, unwanted: bool) -> None:
    """A box for each outcome that is a harm or, if not `unwanted`, for each of the rest."""
    costs = dataset.setting(lambda s: s.costs.outcome_costs)
    if stale := [name for name in costs.get() if name not in campaign.others]:  # its error would hide these boxes
        costs.change(lambda given: {name: price for name, price in given.items() if name not in stale})
        text.alert("warning", f'"{stale[0]}" is no longer among the outcomes, so its price has been dropped.')
    if names := [name for name, one in campaign.others.items() if bool(one.lower_is_better) == unwanted]:
        with st.container(horizontal=True):
            for name in names:
                label, price = f'Cost of one "{name}" ({dataset.currency()})', costs.entry(name, 0.0)
                controls.number(label, price, step=1.0, help=glossary.OUTCOME_COST, width=240)


def side_effects(chosen: Decision) -> None:
    """What the list does to each other outcome."""
    if sheet := outcomes.side_effects_sheet(chosen):
        text.heading("Side effects", glossary.OUTCOME_TABLES["Side effects"])
        text.say(outcomes.side_effects(chosen))
        text.table(sheet)
