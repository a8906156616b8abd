"""Controls for the economics."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from upliftcore.analysis.settings import OfferCosts
from upliftcore.data.campaign import Campaign, usable_offers
from upliftcore.decision.costs.economics import Coupon
from upliftcore.decision.costs.label_costs import label_minimum
from upliftcore.decision.costs.sliders import Span, cost_span, margin_is_share, margin_span
from upliftcore.errors import InputError
from upliftcore.reading.wording import joined
from upliftcore.report.words import glossary, offer_sentences
from upliftcore.ui import controls, text
from upliftcore.ui.panels import outcomes
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.setting import Setting

PAID: dict[Coupon, str] = {
    "per_send": "On every send",
    "per_use": "Only when used: an amount",
    "percent": "Only when used: % of spend",
}


def economics(dataset: Dataset, campaign: Campaign) -> None:
    """Every control, for each offer that the decision is among."""
    _drop_unusable_value(dataset, campaign)
    available = dataset.cached("usable offers", dataset.trial(), lambda: usable_offers(campaign.trial))
    if len(available) > 1:
        label = f'Give each customer the best of the {len(available)} offers, not only "{campaign.offer}"'
        controls.bind(st.toggle, label, dataset.setting(lambda s: s.all_offers))
    offers = dataset.offers()
    with st.container(border=True):
        if len(offers) == 1:
            left, right = st.columns(2, gap="large")
            with left:
                _coupon(dataset, campaign, campaign.offer)
            with right:
                _margin(dataset, campaign)
            _coupon_terms(dataset, campaign, campaign.offer)
        else:
            _margin(dataset, campaign)
            for offer in offers:
                left, right = st.columns(2, gap="large")
                with left:
                    _coupon(dataset, campaign, offer, f'Cost of "{offer}"')
                with right:
                    _coupon_terms(dataset, campaign, offer)
        outcomes.prices(dataset, campaign, unwanted=True)
        title = "Other costs, a budget and the size of your base"
        with (section := st.expander(title, type="compact", key=f"{dataset.id}.more_costs", on_change="rerun")):
            if section.open:
                _more(dataset, campaign)


def ask_for_costs(dataset: Dataset) -> None:
    """The sliders must start somewhere, but nothing is decided on where they start."""

    def accept() -> None:
        for offer in dataset.offers():
            shown = dataset.starting_economics(offer)
            dataset.setting(lambda s: s.costs.margin).set(shown.margin)
            _coupon_cost(dataset, offer).set(shown.coupon_cost)

    with st.container(horizontal=True, vertical_alignment="center"):
        missing = joined(dataset.missing_costs())
        start = "The sliders only start at a guess."
        if dataset.label_costs():
            start = "What was read from the file is shown under its slider. The others start at a guess."
        text.alert("info", f"To see whom it pays to send to, set {missing}. {start}")
        st.button("These are my figures", on_click=accept)


def _own(dataset: Dataset, offer: str) -> Setting[OfferCosts]:
    return dataset.setting(lambda s: s.costs.offers).entry(offer, dataset.settings.costs.any_offer)


def _coupon_cost(dataset: Dataset, offer: str) -> Setting[float]:
    """Setting it also settles the way of paying and the minimum spend that are shown beside it."""
    own, shown = _own(dataset, offer), dataset.starting_economics(offer)
    cost = own.part(lambda it: it.coupon_cost).starting_at(shown.coupon_cost)

    def settled(it: OfferCosts) -> OfferCosts:
        least = shown.minimum_spend or None if it.minimum_spend is None else it.minimum_spend
        return replace(it, coupon=it.coupon or shown.coupon, minimum_spend=least)

    return cost.then(lambda: own.change(settled))


def _drop_unusable_value(dataset: Dataset, campaign: Campaign) -> None:
    """The sliders need this column, so its error would hide the control that changes it."""
    name = dataset.settings.costs.value_column
    try:
        dataset.cached("value", (campaign, name), lambda: name and campaign.values(name))
    except InputError as error:
        dataset.setting(lambda s: s.costs).change(lambda costs: replace(costs, value_column=None, margin=None))
        text.alert("error", f"{error} Until then, every conversion is worth the same.")


def _margin(dataset: Dataset, campaign: Campaign) -> None:
    terms = dataset.starting_economics(campaign.offer)
    margin = dataset.setting(lambda s: s.costs.margin).starting_at(terms.margin)
    span = _steady(dataset, margin, (campaign, terms.value_column), lambda: margin_span(campaign, terms))
    if margin_is_share(campaign, terms.value_column):
        label = f'Margin (% of "{terms.value_column or campaign.outcome}")'
        help = "The share that is profit, before the coupon is taken off."
        help += " For six months of a monthly value, type 600." * (span.most > 1)
        controls.slider(label, margin, span, partial(_rescale, dataset), 100, help)
    else:
        label = f'Margin ({terms.currency} per "{campaign.outcome}"{" avoided" * campaign.trial.lower_is_better})'
        controls.slider(label, margin, span, partial(_rescale, dataset), 1, "The profit on one, before the coupon.")


def _coupon(dataset: Dataset, campaign: Campaign, offer: str, title: str = "Coupon cost") -> None:
    terms = dataset.starting_economics(offer)
    unit, scale = ("% of spend", 100) if terms.coupon == "percent" else (terms.currency, 1)
    cost = _coupon_cost(dataset, offer)
    cost, basis = replace(cost, key=f"{cost.key}.{scale}"), (terms.coupon, terms.redemption_rate, terms.value_column)
    span = _steady(dataset, cost, (campaign, basis), lambda: cost_span(campaign, terms))
    controls.slider(f"{title} ({unit})", cost, span, partial(_rescale, dataset), scale, glossary.WHAT_IF)
    text.say(offer_sentences.label_costs(dataset).get(offer))


def _steady(dataset: Dataset, setting: Setting[float], basis: object, fitted: Callable[[], Span]) -> Span:
    """A slider's range, which no drag changes. It is fitted afresh on another `basis`, or when a figure is typed."""
    span = dataset.cached(f"span.{setting.key}", (basis, dataset.view("typed", 0).get()), fitted)
    if setting.get() > span.top:  # as from a settings file
        _rescale(dataset)
        return fitted()
    return span


def _rescale(dataset: Dataset) -> None:
    dataset.view("typed", 0).change(lambda times: times + 1)


def _coupon_terms(dataset: Dataset, campaign: Campaign, offer: str) -> None:
    trial, own = campaign.trial, _own(dataset, offer)
    spend, before = trial.kind == "money" and not trial.lower_is_better, own.get()
    terms = dataset.starting_economics(offer)

    def forget_other_units() -> None:
        if (own.get().coupon == "percent") != (terms.coupon == "percent"):
            own.change(lambda it: replace(it, coupon_cost=None, tested_coupon=None))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        ways = {way: wording for way, wording in PAID.items() if way != "percent" or spend}
        help = "When it is paid only on use, customers who would have bought anyway cost money, so the order changes."
        paid = own.part(lambda it: it.coupon).starting_at(terms.coupon).then(forget_other_units)
        way = controls.select("The coupon is paid", paid, ways, help=help, width=240)
        if way != "per_send":
            who = "Stayers" if trial.lower_is_better else "Buyers"
            controls.percentage(f"{who} who use it (%)", own.part(lambda it: it.redemption_rate), width=160)
            if label_minimum(trial, offer) or before.minimum_spend:
                least = own.part(lambda it: it.minimum_spend).starting_at(terms.minimum_spend)
                help = "Buyers who spend less cost nothing. The share who use it is of the others."
                controls.number(f"Minimum spend ({terms.currency})", least, step=5.0, help=help, width=160)
        help = "Tick it if the file's spend is after the coupon came off. It is added back, not counted twice."
        net = own.part(lambda it: it.spend_is_net)
        if spend and controls.bind(st.checkbox, "Spend is already net of it", net, help=help):
            if before.tested_coupon is None:  # from here on, the slider must not rewrite the past
                stated = dataset.label_costs().get(offer)
                own.change(lambda it: replace(it, tested_coupon=stated[1] if stated else it.coupon_cost))
            limits: dict[str, Any] = {"scale": 100, "max_value": 95.0} if way == "percent" else {}
            tested = own.part(lambda it: it.tested_coupon).starting_at(dataset.starting_economics(offer).coupon_cost)
            controls.number("Coupon in the test", replace(tested, key=f"{tested.key}.{way}"), width=160, **limits)


def _more(dataset: Dataset, campaign: Campaign) -> None:
    costs, offers = dataset.setting(lambda s: s.costs), dataset.offers()
    with st.container(horizontal=True):
        for offer in offers:
            label = "Contact cost per send" + (f' of "{offer}"' if len(offers) > 1 else "")
            contact = _own(dataset, offer).part(lambda own: own.contact_cost)
            controls.number(label, contact, step=0.01, help="Postage, or the fee for a message.")
        controls.number(
            "Fixed cost", costs.part(lambda c: c.fixed_cost), step=100.0, help="Paid once, if anything is sent."
        )
        controls.bind(
            st.text_input, "Currency", costs.part(lambda c: c.currency).starting_at(dataset.currency()), max_chars=4
        )
    with st.container(horizontal=True):
        help = "How many customers the next campaign can reach. Totals are scaled to it."
        base = costs.part(lambda c: c.base_size)
        controls.number("Size of the base", base, 1, optional=True, placeholder="as the test", step=1000, help=help)
        no_cap: dict[str, Any] = {"optional": True, "placeholder": "no cap"}
        controls.number(
            "Budget", costs.part(lambda c: c.budget), step=1000.0, help="Includes the fixed cost.", **no_cap
        )
        controls.number("Most sends", costs.part(lambda c: c.max_sends), 0, step=1000, **no_cap)
    outcomes.prices(dataset, campaign, unwanted=False)
    if campaign.trial.kind == "yes/no":
        schema, checklist = campaign.trial.table.frame.schema, campaign.trial.checklist
        numbers = [
            name
            for name in checklist.columns
            if schema[name].is_numeric() and name not in (*checklist.leaks, *campaign.others)
        ]
        help = "What a conversion is worth for each customer, such as their price. The margin is then a share of it."
        value = costs.part(lambda c: c.value_column).then(lambda: costs.part(lambda c: c.margin).set(None))
        controls.select(
            "Each customer's value", value, numbers, optional=True, placeholder="the same for all", help=help
        )


def current_rule(dataset: Dataset, campaign: Campaign) -> str | None:
    rule, help = dataset.setting(lambda s: s.current_rule), "A yes/no column that marks whom you would send to today."
    columns = [name for name in campaign.trial.yes_no_columns if name not in campaign.others]
    return controls.select("Your current rule", rule, columns, optional=True, placeholder="none", help=help, width=320)


def noise_switch(dataset: Dataset) -> None:
    setting = dataset.setting(lambda s: s.noise_reduction)
    if not controls.bind(st.toggle, "Reduce noise with customer history", setting, help=glossary.NOISE):
        text.caption("Plain differences, as a pivot table gives them. They are noisier, so ranges are wider.")
