"""A saved model on the Send list page: where it came from, and controls for its costs and caps."""

from dataclasses import replace
from typing import Any

import streamlit as st

from upliftcore.decision.costs.economics import PER_OFFER, Economics
from upliftcore.errors import InputError
from upliftcore.lists.policy import Policy
from upliftcore.report.words import glossary, saved_sentences
from upliftcore.ui import controls, text
from upliftcore.ui.panels.money import PAID
from upliftcore.ui.session.store import Workspace
from upliftcore.ui.setting import Setting


def show(workspace: Workspace, policy: Policy) -> None:
    """`policy` is the workspace's saved model."""
    text.alert("info", " ".join(saved_sentences.model(policy)))
    text.caption(saved_sentences.costs(policy))
    with st.expander("Change costs and caps", type="compact", key=f"{workspace.id}.model_costs"):
        _controls(workspace, policy)
        text.alert("error", workspace.refusals.pop("model costs", None))
        if policy is not (opened := _opened(workspace, policy)):
            st.button("Back to the saved costs", on_click=setattr, args=(workspace, "saved_model", opened))
    st.button("Stop using the saved model", on_click=setattr, args=(workspace, "saved_model", None), type="tertiary")


def _opened(workspace: Workspace, policy: Policy) -> Policy:
    """The model as it was opened. Every change starts from it, so that undoing one gives the same list as before."""
    kept = workspace.view("opened model", policy)
    if kept.get().scorer is not policy.scorer or kept.get() is policy:
        kept.set(policy)
    return kept.get()


def _term(workspace: Workspace, name: str, offer: int = 0) -> Setting[Any]:
    def current() -> Policy:
        assert workspace.saved_model is not None
        return workspace.saved_model

    def change(value: object) -> None:
        if (policy := workspace.saved_model) is None:  # another tab has stopped using it
            return
        changes: dict[str, Any] = {name: value}
        try:
            wanted = policy.at(offers={policy.offers[offer]: changes}) if name in PER_OFFER else policy.at(**changes)
            workspace.saved_model = _opened(workspace, policy).with_terms(wanted.terms)
        except InputError as error:
            workspace.refusals["model costs"] = str(error)

    return Setting(f"{workspace.id}.model.{offer}.{name}", lambda: getattr(current().terms[offer], name), change)


def _controls(workspace: Workspace, policy: Policy) -> None:
    scorer, economics = policy.scorer, policy.economics
    _opened(workspace, policy)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        margin = _term(workspace, "margin")
        if scorer.outcome_kind == "money" or economics.value_column:
            most = 1e6 if economics.value_column else 100.0
            controls.percentage(f'Margin (% of "{economics.value_column or scorer.outcome}")', margin, high=most)
        else:
            controls.number(f'Margin ({economics.currency} per "{scorer.outcome}")', margin, step=1.0)
        controls.number("Fixed cost", _term(workspace, "fixed_cost"), step=100.0)
        no_cap: dict[str, Any] = {"optional": True, "placeholder": "no cap"}
        controls.number("Budget", _term(workspace, "budget"), step=1000.0, help="Includes the fixed cost.", **no_cap)
        controls.number("Most sends", _term(workspace, "max_sends"), 0, step=1000, **no_cap)
        for one in scorer.priced:
            price = _term(workspace, "outcome_costs").entry(one.name, 0.0)
            controls.number(f'Cost of one "{one.name}" ({economics.currency})', price, step=1.0)
    for i, (offer, terms) in enumerate(zip(policy.offers, policy.terms, strict=True)):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _offer_controls(workspace, i, f'Cost of "{offer}"' if policy.offers[1:] else "Coupon cost", terms)


def _offer_controls(workspace: Workspace, offer: int, title: str, terms: Economics) -> None:
    cost = _term(workspace, "coupon_cost", offer)
    if terms.coupon == "percent":
        cost = replace(cost, key=f"{cost.key}.percent")
        controls.percentage(f"{title} (% of spend)", cost, high=95.0, step=1.0, help=glossary.WHAT_IF)
    else:
        controls.number(f"{title} ({terms.currency})", cost, step=0.5, help=glossary.WHAT_IF)
    if terms.coupon != "percent" and not terms.spend_is_net:
        ways = {way: wording for way, wording in PAID.items() if way != "percent"}
        controls.select("The coupon is paid", _term(workspace, "coupon", offer), ways)
    if terms.coupon != "per_send" and not terms.spend_is_net:
        controls.percentage("Share who use it (%)", _term(workspace, "redemption_rate", offer))
    controls.number("Contact cost per send", _term(workspace, "contact_cost", offer), step=0.01)
