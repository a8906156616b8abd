"""Colours and building blocks. Figures start as dictionaries: Plotly's validation is slower than all the rest."""

from collections.abc import Sequence
from html import escape
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from upliftcore.arrays import Floats
from upliftcore.report.units import Unit, decimals, number

Trace = dict[str, Any]
# With no template, Plotly copies its whole default one into each figure. Pale bars let their error bars show.
_TEMPLATE = {"data": {"bar": [{"marker": {"opacity": 0.6}}]}}
_SHORT_NAME = 11  # characters: two such names share a line of the legend on a phone
_PHONE, _NARROW = 36, 24  # characters of an axis's title that fit on a phone, and fit there beside a column of names
_CLEAR, _GRID = "rgba(0,0,0,0)", "rgba(136,136,136,0.25)"

# Okabe and Ito's colour-blind safe palette, with the blue and yellow moved to show on both light and dark.
BLUE, ORANGE, GREEN, PINK, RED, SKY, OLIVE = "#2B8CD8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#B5A400"
GREY, PALE, VIOLET = "#8C8C8C", "#BDBDBD", "#8F7BE0"
_MODELS = {
    "auto": BLUE,
    "s": ORANGE,
    "t": GREEN,
    "transformed_outcome": PINK,
    "dr": RED,
    "x": SKY,
    "causal_forest": OLIVE,
}
OTHERS = ("#A6761D", "#5F9EA0", "#B0567A", ORANGE, GREEN, PINK, RED, OLIVE)


def model_colour(key: str, from_file: Sequence[str] = ()) -> str:
    """The same in every chart."""
    return OTHERS[from_file.index(key) % len(OTHERS)] if key in from_file else _MODELS.get(key, PALE)


def label(text: str) -> str:
    """Text that Plotly shows as typed, not as HTML, LaTeX or a hover template."""
    return escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def values(column: ArrayLike, factor: float = 1.0) -> Floats:
    """Plotly sends an array as bytes, but copies a list item by item. NaN leaves a gap."""
    return np.asarray(np.asarray(column, dtype=float) * factor)


def line(
    name: str, x: ArrayLike, y: ArrayLike, colour: str, dash: str = "solid", width: float = 2, **more: Any
) -> Trace:
    """`more` are Plotly's own keys."""
    style = {"color": colour, "dash": dash, "width": width}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": label(name),
        "x": values(x),
        "y": values(y),
        "line": style,
    } | more


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str, **more: Any) -> Trace:
    """A shaded 95% range."""
    across, low, high = (np.asarray(column, dtype=float) for column in (x, lower, upper))
    known = ~np.isnan(low)
    known[0] &= known[1:2].all()  # no wedge from the origin across a stretch that cannot be estimated
    outline = np.concatenate([across[known], across[known][::-1]]), np.concatenate([high[known], low[known][::-1]])
    return (
        line(
            "95% range",
            *outline,
            colour,
            width=0,
            fill="toself",
            opacity=0.18,
            fillcolor=colour,
            hoverinfo="skip",
            showlegend=False,
        )
        | more
    )


def errors(value: ArrayLike, lower: ArrayLike, upper: ArrayLike, factor: float = 1.0) -> Trace:
    """A trace's error bars."""
    middle, low, high = (np.asarray(column, dtype=float) for column in (value, lower, upper))
    above, below = values(high - middle, factor), values(middle - low, factor)
    return {"type": "data", "array": above, "arrayminus": below, "color": "#7A7A7A", "thickness": 1.8, "width": 3}


def axis(title: str, unit: Unit | None = None, **more: Any) -> Trace:
    """Plotly can put a minus sign before a dollar sign, but before no other, so other currencies go in the title."""
    prefix = unit.prefix.strip() if unit else ""
    sign, title = ("$", title) if prefix == "$" else ("", f"{title} ({prefix})" if prefix else title)
    formats = {"tickformat": f"{sign},.6~r", "hoverformat": f"{sign},.3~r"} if unit else {}
    return (
        {"title": {"text": label(title)}, "automargin": True, "fixedrange": True, "gridcolor": _GRID} | formats | more
    )


def share_axis(title: str, **more: Any) -> Trace:
    """From 0% to 100%."""
    return axis(title, tickformat=".0%", hoverformat=".1%", range=[0, 1.01]) | more


def named_axis(title: str, names: Sequence[str], **more: Any) -> Trace:
    """Positions 0, 1, 2 with text for ticks, so that Plotly never reads a label as a number or a date."""
    return (
        axis(
            title,
            tickvals=list(range(len(names))),
            ticktext=[label(name) for name in names],
            showgrid=False,
            zeroline=False,
        )
        | more
    )


def marker(x: float, text: str, colour: str = GREY, *, right: bool = False) -> Trace:
    """A labelled vertical line, as layout keywords."""
    shape = {
        "type": "line",
        "x0": x,
        "x1": x,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": colour, "dash": "dash", "width": 1.5},
    }
    note = {
        "x": x,
        "yref": "paper",
        "y": 0.07,
        "text": label(text),
        "showarrow": False,
        "xanchor": "right" if right else "left",
        "xshift": -4 if right else 4,
    }
    return {"shapes": [shape], "annotations": [note]}


def figure(traces: list[Trace], x: Trace, y: Trace, height: int = 380, **layout: Any) -> go.Figure:
    """With the layout that all charts share."""
    x, y = _wrapped(x, _NARROW if "ticktext" in y else _PHONE), _wrapped(y, _PHONE)
    frame = {
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "template": _TEMPLATE,
        # Streamlit leaves a chart's colours as they were when the page turns from light to dark.
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "hoverlabel": {"namelength": -1},
    }
    names = [trace["name"] for trace in traces if "name" in trace and trace.get("showlegend", True)]
    if "ticktext" not in x | y and len(names) <= (4 if all(len(name) <= _SHORT_NAME for name in names) else 2):
        frame |= _fixed_margins(traces, x, y)
    return go.Figure({"data": traces, "layout": frame | layout}, _validate=False)


def _wrapped(axis: Trace, width: int) -> Trace:
    lines = wrap(axis["title"]["text"], width, break_long_words=False, break_on_hyphens=False)
    return axis | {"title": {"text": " <br>".join(lines)}}  # with the space, for a screen reader or a copy


def _fixed_margins(traces: list[Trace], x: Trace, y: Trace) -> Trace:
    """To fit the margins to its labels, Plotly would draw the chart several times over."""
    heights = np.concatenate([np.zeros(1), *(trace["y"] for trace in traces)])
    heights = heights[np.isfinite(heights)]
    widest = number(-2 * np.abs(heights).max(), max(0, decimals(np.ptp(heights) / 10, 1)), "$")
    below, beside = (18 * one["title"]["text"].count("<br>") for one in (x, y))
    margin = {"l": 44 + beside + 7 * len(widest), "r": 24, "t": 48, "b": 56 + below, "autoexpand": False}
    return {"xaxis": x | {"automargin": False}, "yaxis": y | {"automargin": False}, "margin": margin}
