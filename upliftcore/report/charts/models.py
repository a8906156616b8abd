"""The models and their curves."""

import numpy as np
import plotly.graph_objects as go

from upliftcore.evaluation.comparison import Comparison
from upliftcore.metrics.ranking import CurveKind, Ranking
from upliftcore.models.learners import LEARNERS
from upliftcore.report.charts import parts
from upliftcore.report.charts.parts import GREY, VIOLET, Trace, axis, errors, figure, label, line, values
from upliftcore.report.units import Units, percent
from upliftcore.report.words.sentences import model_name


def _colour(comparison: Comparison, key: str) -> str:
    return parts.model_colour(key, [name for name in comparison.models if name not in LEARNERS])


def leaderboard(comparison: Comparison, units: Units) -> go.Figure:
    """Each model's lead over random."""
    table, factor = comparison.leaderboard.reverse(), units.uplift.factor
    names = [model_name(key) for key in table["model"]]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values(table["qini_area"], factor),
        "y": list(range(len(names))),
        "error_x": errors(table["qini_area"], table["qini_lower"], table["qini_upper"], factor),
        "marker": {"color": [_colour(comparison, key) for key in table["model"]]},
        "hovertemplate": "Qini area %{x}<extra></extra>",
    }
    title = "Lead over random picking (Qini area, 95% range)"
    return figure(
        [bars],
        axis(title, units.uplift, showgrid=True, zeroline=True),
        parts.named_axis("", names),
        90 + 32 * len(names),
    )


def curves(
    comparison: Comparison, kind: CurveKind, units: Units, top: float | None = None, banded: str | None = None
) -> go.Figure:
    """In totals for the campaign's customers. One model has its band, by default the first."""
    customers, banded = comparison.campaign.customers, banded or comparison.primary

    def trace(name: str, ranking: Ranking, colour: str, dash: str = "solid", width: float = 1.5) -> Trace:
        curve = ranking.curve(kind)
        hover = f"Top %{{x}}: %{{customdata:,.0f}} customers<br>{label(units.extra)}: %{{y}}"
        return line(
            name,
            curve.share,
            curve.value * customers,
            colour,
            dash,
            width,
            customdata=values(curve.share, customers),
            hovertemplate=hover,
        )

    main = comparison.rankings[banded].curve(kind)
    traces = [parts.band(main.share, main.lower * customers, main.upper * customers, _colour(comparison, banded))]
    for key, ranking in comparison.rankings.items():
        traces.append(trace(model_name(key), ranking, _colour(comparison, key), width=3 if key == banded else 1.5))
    if comparison.oracle is not None:
        traces.append(trace("Oracle (knows the true uplift)", comparison.oracle, VIOLET, "dash"))
    traces.append(line("Random", [0, 1], [0, main.value[-1] * customers], GREY, "dot", hoverinfo="skip"))
    mark = {} if top is None else parts.marker(top, f"top {percent(top)}", right=top > 0.8)
    return figure(traces, parts.share_axis("Share targeted, best first"), axis(units.extra, units.total), 440, **mark)


def calibration(comparison: Comparison, model: str, units: Units) -> go.Figure:
    """Measured against predicted uplift, by decile."""
    table, factor = comparison.calibration(model), units.uplift.factor
    predicted = table["predicted"].to_numpy() * factor
    points = {
        "type": "scatter",
        "mode": "markers",
        "name": "Deciles",
        "x": values(predicted),
        "y": values(table["uplift"], factor),
        "error_y": errors(table["uplift"], table["lower"], table["upper"], factor),
        "marker": {"color": _colour(comparison, model), "size": 9},
        "customdata": table["decile"].to_list(),
        "hovertemplate": "Decile %{customdata}: predicted %{x}, measured %{y}<extra></extra>",
    }
    ends = np.array([predicted.min(), predicted.max()])
    perfect = line("Measured equals predicted", ends, ends, GREY, "dot", hoverinfo="skip")
    return figure(
        [perfect, points],
        axis(f"{units.heading('predicted')} {units.per}", units.uplift),
        axis(units.heading("measured"), units.uplift),
    )
