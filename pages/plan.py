"""How big must the next test be?"""

import streamlit as st

from upliftcore.data.outcome import OutcomeKind
from upliftcore.decision.costs.economics import Economics
from upliftcore.decision.planning.plan import Plan, flat_terms, plan_like
from upliftcore.report.charts import gains as charts
from upliftcore.report.units import Units, percent
from upliftcore.report.words import sentences
from upliftcore.ui import controls, state, text

KINDS: dict[OutcomeKind, str] = {
    "yes/no": "Yes or no, such as buying",
    "money": "Money, such as spend",
    "count": "A count, such as orders",
}
EXAMPLES = {"yes/no": Plan(0.05, 0.01), "money": Plan(50.0, 2.0, spread=40.0), "count": Plan(2.0, 0.1, spread=2.0)}

workspace, campaign, comparison = state.workspace(), state.campaign_if_any(), state.comparison_if_any()
dataset = workspace.dataset if campaign else None
shelf, headline = dataset or workspace, st.container()

first, second, third = st.columns(3, vertical_alignment="bottom")
with first:
    kind = controls.select(
        "Outcome",
        shelf.view("plan.kind", campaign.trial.kind if campaign else "yes/no").then(
            lambda: shelf.forget("plan.figure")
        ),
        KINDS,
    )
start, costs = EXAMPLES[kind], Economics(0.3 if kind == "money" else 10.0)
prefilled = dataset is not None and campaign is not None and kind == campaign.trial.kind
if dataset and campaign and prefilled:
    start, costs = (
        plan_like(campaign, comparison),
        flat_terms(dataset.starting_economics(campaign.offer), campaign),
    )
units, scale = Units("", kind, False, costs.currency), 100 if kind == "yes/no" else 1

with second:
    baseline = controls.number(
        "Rate without the offer (%)" if scale == 100 else "Mean without the offer",
        shelf.view("plan.figure.baseline", start.baseline),
        -1e14,
        scale=scale,
    )
with third:
    help = "The smallest change that would be worth acting on. Negative for a fall, as with churn."
    uplift = controls.number(
        "Uplift to find" + " (percentage points)" * (scale == 100),
        shelf.view("plan.figure.uplift", start.uplift),
        -1e14,
        scale=scale,
        help=help,
    )
first, second, third = st.columns(3, vertical_alignment="bottom")
with first:
    holdout = controls.percentage(
        "Holdout share (%)",
        shelf.view("plan.figure.holdout", start.holdout),
        1.0,
        high=99.0,
        help="Those who get no offer.",
    )
with second:
    help = (
        "The share of the outcome's variance that customer history explains. Upliftcore takes it out, so the test "
        "can be smaller."
    )
    removed = controls.percentage(
        "Noise removed by history (%)", shelf.view("plan.figure.removed", start.noise_removed), high=99.0, help=help
    )
with third:
    spread = (
        None
        if start.spread is None
        else controls.number("Spread (standard deviation)", shelf.view("plan.figure.spread", start.spread))
    )
with st.expander("Whole stores or households", expanded=start.unit_size > 1), st.container(horizontal=True):
    unit_size = controls.number(
        "Customers in each group",
        shelf.view("plan.figure.unit_size", start.unit_size),
        1.0,
        help="If whole groups get the offer or not. Leave it at 1 if each customer has a coin flip of their own.",
    )
    similarity = controls.percentage(
        "Variation that lies between groups (%)",
        shelf.view("plan.figure.similarity", start.similarity if start.unit_size > 1 else 0.05),
        help="How alike the customers of one group are: the intraclass correlation.",
    )
with st.expander("Power and costs"), st.container(horizontal=True):
    power = controls.percentage(
        "Power (%)",
        shelf.view("plan.figure.power", 0.8),
        10.0,
        high=99.9,
        help="The chance of detecting the uplift, if it is there.",
    )
    margin = controls.number(
        "Profit on each unit of outcome",
        shelf.view("plan.figure.margin", costs.margin),
        help="For spend, 0.3 is a margin of 30%.",
    )
    cost = controls.number("Cost of a send", shelf.view("plan.figure.cost", costs.coupon_cost))

plan = Plan(baseline, uplift, holdout, spread, removed, power, unit_size, similarity)
with headline:
    text.answer(sentences.plan(plan, units.uplift))
    text.caption(
        "The starting values come from your campaign."
        if prefilled
        else "The starting values are examples. Put in your own."
    )

text.chart(charts.power_curve(plan), "power")
text.say(sentences.holdout_cost(plan, Economics(margin, cost, currency=costs.currency)))
if plan.noise_removed:
    text.say(
        f"History removes {percent(plan.noise_removed)} of the noise. A plain difference would need "
        f"{plan.customers_without_history:,} customers."
    )
text.caption(
    "This sizes a test of the overall effect. Finding out whom to target usually takes several times as many customers."
)
