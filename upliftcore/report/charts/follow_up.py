"""Promised against earned."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from upliftcore.lists.follow_up.result import FollowUp
from upliftcore.report.charts.parts import BLUE, PALE, axis, errors, figure, named_axis, values
from upliftcore.report.units import Unit


def by_decile(result: FollowUp, money: Unit) -> go.Figure:
    """For one send, so that deciles of different sizes can be compared."""
    table = result.deciles
    each = table.select(pl.col("^(promised|earned).*$") / pl.col("sent"))
    return _pairs(each, "Decile, best first", [str(decile) for decile in table["decile"]], "Profit per send", money)


def by_month(table: pl.DataFrame, names: Sequence[str], money: Unit) -> go.Figure:
    """Each send's totals, oldest first."""
    return _pairs(table, "", names, "Profit", money)


def _pairs(table: pl.DataFrame, across: str, names: Sequence[str], title: str, money: Unit) -> go.Figure:
    traces = [
        {
            "type": "bar",
            "name": name.capitalize(),
            "x": values(np.arange(len(names))),
            "y": values(table[name]),
            "error_y": errors(table[name], table[f"{name}_lower"], table[f"{name}_upper"]),
            "marker": {"color": colour},
            "hovertemplate": "%{y}",
        }
        for name, colour in (("promised", PALE), ("earned", BLUE))
        if table[name].count()
    ]
    room = max(0, 4 - len(names)) / 2  # or a single pair of bars would fill the chart
    sides = [-0.5 - room, len(names) - 0.5 + room]
    return figure(traces, named_axis(across, names, range=sides), axis(title, money), 320, barmode="group")
