"""Gains, lift and KS of response models, and the power of a planned test."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
import polars as pl

from upliftcore.decision.planning.plan import Plan
from upliftcore.metrics.gains import Gains
from upliftcore.report.charts import parts
from upliftcore.report.charts.parts import (
    BLUE,
    GREY,
    ORANGE,
    OTHERS,
    VIOLET,
    axis,
    errors,
    figure,
    line,
    share_axis,
    values,
)

_CALLED = "Share called, best first"


def cumulative_gains(scores: Mapping[str, Gains], chosen: str, capacity: float) -> go.Figure:
    """The responders that each score reaches, between a perfect list and a random one."""
    traces = []
    for i, (name, gains) in enumerate(scores.items()):
        share, gain, lower, upper = (
            np.append(0, gains.curve[key]) for key in ("share", "gain", "gain_lower", "gain_upper")
        )
        colour = BLUE if name == chosen else OTHERS[i % len(OTHERS)]
        if name == chosen:
            traces.append(parts.band(share, lower, upper, colour))
        traces.append(line(name, share, gain, colour, width=2.5, hovertemplate="Top %{x} holds %{y} of responders"))
    traces.append(line("Perfect", [0, scores[chosen].rate, 1], [0, 1, 1], VIOLET, "dash", 1.5, hoverinfo="skip"))
    traces.append(line("Random", [0, 1], [0, 1], GREY, "dot", hoverinfo="skip"))
    mark = parts.marker(capacity, "capacity", ORANGE, right=capacity > 0.8)
    return figure(traces, share_axis(_CALLED), share_axis("Share of responders reached"), **mark)


def lift(table: pl.DataFrame) -> go.Figure:
    """In each bin, and so far."""
    bars = {
        "type": "bar",
        "name": "In each bin",
        "x": table["bin"].to_list(),
        "y": values(table["bin_lift"]),
        "error_y": errors(table["bin_lift"], table["bin_lift_lower"], table["bin_lift_upper"]),
        "marker": {"color": BLUE},
    }
    traces = [
        bars,
        line("So far", table["bin"], table["lift"], ORANGE),
        line("Random", [0.5, table.height + 0.5], [1, 1], GREY, "dot"),
    ]
    return figure(traces, axis("Bin, best first"), axis("Lift: times better than random", hoverformat=".2f"), 330)


def ks(gains: Gains) -> go.Figure:
    """Responders against the rest, with the widest gap marked."""
    share, gain, gap = (np.append(0, gains.curve[key]) for key in ("share", "gain", "ks"))
    peak = gains.ks()
    traces = [line("Responders", share, gain, BLUE), line("Non-responders", share, gain - gap, GREY)]
    mark = parts.marker(peak.share, f"KS {peak.value:.2f}, decile {peak.decile}", ORANGE, right=peak.share > 0.6)
    return figure(traces, share_axis(_CALLED), share_axis("Share reached"), 330, **mark)


def power_curve(plan: Plan) -> go.Figure:
    """The chance of finding the uplift, by the size of the test."""
    curve = plan.power_curve()
    trace = line(
        "Power",
        curve["customers"],
        curve["power"],
        BLUE,
        width=2.5,
        hovertemplate="%{x:,.0f} customers: %{y}<extra></extra>",
    )
    mark = parts.marker(plan.customers, f"{plan.customers:,} customers", ORANGE)
    return figure([trace], axis("Customers in the test"), share_axis("Chance of detecting the uplift"), 330, **mark)
