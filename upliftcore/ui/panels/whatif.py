"""The Break-even page's comparisons, which are worked out only while they are open."""

from dataclasses import replace

import polars as pl
import streamlit as st

from upliftcore.decision import whatif
from upliftcore.decision.costs import sliders
from upliftcore.decision.recommendation import Decision
from upliftcore.report import tables
from upliftcore.report.charts import money as charts
from upliftcore.report.words import glossary, money_sentences
from upliftcore.ui import text
from upliftcore.ui.panels import money
from upliftcore.ui.session.dataset import Dataset


def other_ways(dataset: Dataset, chosen: Decision) -> None:
    with (section := st.expander("Compare with other ways to choose", key="other_ways", on_change="rerun")):
        if section.open:
            rule = money.current_rule(dataset, chosen.comparison.campaign)
            text.table(tables.strategies(whatif.strategies(chosen, rule), dataset.units()))
            text.caption(glossary.RANGE, "The response model sends to as many, picking the likeliest buyers.")


def other_costs(dataset: Dataset, chosen: Decision) -> None:
    with (
        section := st.expander("What if the coupon or the margin were different?", key="other_costs", on_change="rerun")
    ):
        if not section.open:
            return
        comparison, economics = chosen.comparison, chosen.economics
        text.say(money_sentences.coupon_limit(*whatif.coupon_limits(chosen), economics))
        costs, margins = sliders.map_grid(comparison.campaign, economics)
        rest = replace(
            economics, coupon_cost=0, margin=0, tested_coupon=economics.coupon_in_test * economics.spend_is_net
        )

        def work() -> pl.DataFrame:
            with st.spinner("Choosing the best list for each square…"):
                return whatif.profit_map(chosen, costs, margins)

        table = dataset.cached("profit_map", (comparison, rest, costs, margins), work)
        is_share = sliders.margin_is_share(comparison.campaign, economics.value_column)
        text.chart(charts.profit_map(table, economics, is_share, dataset.units()), "map")
        text.caption(
            "The profit of the best list at each cost and margin. A question mark is too close to call.",
            glossary.WHAT_IF,
        )
