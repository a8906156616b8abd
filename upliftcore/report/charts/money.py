"""Deciles against break-even, and profit."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from upliftcore.decision.costs.economics import Economics
from upliftcore.decision.recommendation import Decision
from upliftcore.report.charts import parts
from upliftcore.report.charts.parts import BLUE, ORANGE, RED, axis, errors, figure, label, line, values
from upliftcore.report.units import PERCENT, Units, decimals, percent

_VERDICTS = {"pays": BLUE, "too close to call": parts.PALE, "loses": RED}


def decile_bars(chosen: Decision, units: Units) -> go.Figure:
    """Uplift against the break-even line or, where each customer has their own, profit against zero."""
    if chosen.one_break_even:
        unit, title, level = units.uplift, units.uplift_title, chosen.break_even_uplift
        table = chosen.deciles.select("uplift", "lower", "upper")
    else:
        unit, title, level = units.money, "Profit per send", 0.0
        table = chosen.valuation.decile_money.select(
            "profit_per_send", "profit_per_send_lower", "profit_per_send_upper"
        )
    traces, heights, verdicts = [], table.to_numpy(), chosen.valuation.decile_money["verdict"].to_numpy()
    for verdict, colour in _VERDICTS.items():
        rows = np.flatnonzero(verdicts == verdict)
        value, lower, upper = heights[rows].T
        bars = {
            "x": values(rows + 1),
            "y": values(value, unit.factor),
            "error_y": errors(value, lower, upper, unit.factor),
        }
        style = {"marker": {"color": colour}, "width": 0.75, "hovertemplate": "Decile %{x}: %{y}"}
        traces.append({"type": "bar", "name": verdict.capitalize().removesuffix(" to call")} | bars | style)
    if np.isfinite(level):
        traces.append(line("Break-even", [0.4, 10.6], [level * unit.factor] * 2, ORANGE, "dash", hoverinfo="y+name"))
    across = axis("Decile, best first", tickvals=list(range(1, 11)), range=[0.4, 10.6])
    return figure(traces, across, axis(title, unit), 340, barmode="overlay")


def profit_curve(chosen: Decision, units: Units) -> go.Figure:
    """Profit by the size of the list."""
    curve = chosen.valuation.curve
    hover = "Top %{x}: %{customdata[0]:,.0f} customers<br>Cost: %{customdata[1]:,.0f}<br>Profit: %{y}<extra></extra>"
    traces = [
        parts.band(curve["share"], curve["lower"], curve["upper"], BLUE),
        line(
            "Profit, with its 95% range",
            curve["share"],
            curve["profit"],
            BLUE,
            width=2.5,
            customdata=np.column_stack([curve["share"] * chosen.base, curve["spend"]]),
            hovertemplate=hover,
        ),
    ]
    mark = parts.marker(chosen.share, f"send to {percent(chosen.share)}", ORANGE, right=chosen.share > 0.6)
    return figure(
        traces,
        parts.share_axis("Share sent to, best first"),
        axis("Profit", units.money),
        340,
        showlegend=True,
        **mark,
    )


def profit_map(table: pl.DataFrame, economics: Economics, margin_is_share: bool, units: Units) -> go.Figure:
    """Profit by coupon cost and margin."""
    costs, margins = (table[name].unique(maintain_order=True).to_list() for name in ("coupon_cost", "margin"))
    top = max(float(table["profit"].abs().to_numpy().max()), 1e-9)
    cells = [
        label("nobody" if share == 0 else f"{units.money.bare(profit, decimals(top, 3))}{'' if clear else ' ?'}")
        + ("" if share == 0 else f"<br>send {percent(share)}")
        for share, profit, clear in table.select("share", "profit", "clear").iter_rows()
    ]
    heat = {
        "type": "heatmap",
        "z": table["profit"].to_numpy().reshape(len(margins), -1).tolist(),
        "text": np.array(cells).reshape(len(margins), -1).tolist(),
        "texttemplate": "%{text}",
        "hovertemplate": "%{text}<extra></extra>",
        "colorscale": [[0, "#F0A673"], [0.5, "#EEEEEE"], [1, "#6FB3EA"]],
        "textfont": {"color": "#111111"},
        "zmin": -top,
        "zmax": top,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    cost_unit, margin_unit = (
        PERCENT if flag else units.money for flag in (economics.coupon == "percent", margin_is_share)
    )
    across = parts.named_axis("Coupon cost", [cost_unit.exact(cost) for cost in costs])
    return figure([heat], across, parts.named_axis("Margin", [margin_unit.exact(margin) for margin in margins]), 360)
