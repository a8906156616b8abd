"""Who responds."""

import plotly.graph_objects as go
import polars as pl

from upliftcore.explain.customer_types import TYPES
from upliftcore.metrics.estimate import Z95
from upliftcore.report.charts.parts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    axis,
    errors,
    figure,
    line,
    named_axis,
    values,
)
from upliftcore.report.units import Units


def drivers(table: pl.DataFrame, units: Units) -> go.Figure:
    """How far the uplift swings with each column."""
    table, factor = table.reverse(), units.uplift.factor
    spread, margin = table["spread"], Z95 * table["se"]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values(spread, factor),
        "y": list(range(table.height)),
        "error_x": errors(spread, (spread - margin).clip(0), spread + margin, factor),
        "marker": {"color": BLUE},
        "hovertemplate": "%{x}<extra></extra>",
    }
    across = axis(f"Typical swing in uplift, {units.per}", units.uplift, showgrid=True)
    return figure([bars], across, named_axis("", table["feature"].to_list()), min(340, 130 + 45 * table.height))


def uplift_across(table: pl.DataFrame, feature: str, overall: float, units: Units) -> go.Figure:
    """Measured uplift in each group of one column."""
    factor = units.uplift.factor
    bars = {
        "type": "bar",
        "name": units.heading("measured"),
        "x": list(range(table.height)),
        "y": values(table["uplift"], factor),
        "error_y": errors(table["uplift"], table["lower"], table["upper"], factor),
        "marker": {"color": BLUE},
        "customdata": values(table["customers"]),
        "hovertemplate": "%{y} among %{customdata:,.0f} customers<extra></extra>",
    }
    average = line("Everyone", [-0.5, table.height - 0.5], [overall * factor] * 2, GREY, "dot", hoverinfo="y+name")
    return figure(
        [bars, average], named_axis(feature, table["group"].to_list()), axis(units.uplift_title, units.uplift), 320
    )


def type_map(points: pl.DataFrame, units: Units) -> go.Figure:
    """Some customers, by their uplift and their outcome without the offer."""
    traces = []
    for name, colour, symbol in zip(
        TYPES, (BLUE, GREEN, ORANGE, RED), ("circle", "square", "diamond", "x"), strict=True
    ):
        rows = points.filter(type=name)
        place = {"x": values(rows["without"], units.uplift.factor), "y": values(rows["uplift"], units.uplift.factor)}
        style = {"color": colour, "symbol": symbol, "size": 5, "opacity": 0.6}
        traces.append({"type": "scatter", "mode": "markers", "name": name, "marker": style} | place)
    across = axis(f'Predicted "{units.outcome}" without the offer, {units.per}', units.uplift)
    return figure(traces, across, axis(units.heading("predicted"), units.uplift, zeroline=True))
