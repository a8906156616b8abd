"""Who are these people?"""

import streamlit as st

from upliftcore.decision.segment_value import value_segments
from upliftcore.evaluation.compare_models import one_offer
from upliftcore.explain.customer_types import customer_types
from upliftcore.explain.drivers import find_drivers, uplift_across
from upliftcore.explain.reliance import ranking_columns
from upliftcore.explain.segments import find_segments
from upliftcore.explain.sql import DIALECTS
from upliftcore.report import tables
from upliftcore.report.charts import segments as charts
from upliftcore.report.findings import Findings
from upliftcore.report.words import glossary, sentences
from upliftcore.ui import controls, state, text

dataset, _ = state.require_comparison()
comparison = state.require_chosen(dataset)
decision = state.decision_if_any(dataset) if dataset.settings.all_offers else None
if decision and (offer := Findings.of(dataset).most_sent) != comparison.campaign.offer:
    with st.spinner("Looking at the offer that most customers get…"):
        among = decision.comparison
        comparison = dataset.cached("most sent", (among, offer), lambda: one_offer(among, offer))
units, features = dataset.units(), comparison.campaign.features
if not features:
    state.missing("Segments need features, and none is chosen.", "pages/data.py", "Go to Data")

with st.spinner("Looking for segments…"):
    drivers = dataset.cached("drivers", comparison, lambda: find_drivers(comparison))
    segments = dataset.cached("segments", comparison, lambda: find_segments(comparison))
names = drivers["feature"].to_list()

text.answer(sentences.drivers(names, comparison))
if len(comparison.campaign.trial.offers) > 1:
    which = ", which most of the list gets." if decision and decision.share else ". Choose the offer on Data."
    text.caption(f'Every uplift on this page is that of "{comparison.campaign.offer}"{which}')
state.caveats(comparison)
ranking, across = st.columns([2, 3]) if names else (st.container(), st.container())
if names:
    with ranking:
        text.heading("What drives the uplift", "Not what predicts buying, but what predicts being moved by the offer.")
        text.chart(charts.drivers(drivers, units), "drivers")
with across:
    telling = names or (ranking_columns(comparison) if comparison.targeting_helps else features)
    feature = controls.select(f"{units.heading('measured')} across", dataset.view("across", telling[0]), features)
    groups = dataset.cached("across", (comparison, feature), lambda: uplift_across(comparison, feature))
    text.chart(charts.uplift_across(groups, feature, comparison.effect.value, units), "across")

if not comparison.targeting_helps:
    text.caption("Some bars will stand out by chance. Do not build a segment on them without a new test.")
elif not segments.rules:
    text.alert("info", "No simple rule stands out from the noise, so use the model's own list.")
else:
    chosen = state.decision_if_any(dataset)
    value = dataset.cached("segment_value", (segments, chosen), lambda: value_segments(segments, chosen))
    text.heading("Segments in simple rules", "Found on one half of the customers, and measured on the other.")
    text.say(sentences.rules_kept(value))
    text.table(tables.segments(value, units))
    with (section := st.expander("As SQL for the warehouse", key="sql", on_change="rerun")):
        if section.open:
            dialect = controls.select("Warehouse", dataset.view("dialect", next(iter(DIALECTS))), DIALECTS, width=400)
            st.code(segments.sql(dialect), None, wrap_lines=True)  # the highlighter's colours are too faint
            text.caption("This only sorts customers into segments. Opt-outs and caps are applied by the send list.")

with (section := st.expander("The four types of customer", key="four types", on_change="rerun")):
    if section.open:
        text.caption(
            "No test can tell one person's type, since nobody both gets the offer and goes without. These are "
            "tendencies of groups, whatever the offer costs: Break-even says whom it pays to send to."
        )
        if comparison.targeting_helps:
            types = dataset.cached("types", comparison, lambda: customer_types(comparison))
            text.chart(charts.type_map(types.points, units), "types")
            text.table(tables.customer_types(types.table, units))
        else:
            for name, meaning in glossary.TYPES.items():
                st.markdown(f"**{name}.** {meaning}")
            text.caption("This test cannot tell them apart.")

state.next_page("pages/send_list.py", "the list for the CRM")
