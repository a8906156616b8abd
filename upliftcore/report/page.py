"""Turning a template and its charts into one HTML file that opens offline."""

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from upliftcore.reading.wording import dated
from upliftcore.report import sheet

if TYPE_CHECKING:
    import plotly.graph_objects as go

_TALLEST = 340


def render(template: str, figures: Mapping[str, "go.Figure"], *, title: str, note: str, **values: Any) -> str:
    """`template` is a file in templates/, which extends page.html."""
    from jinja2 import Environment, PackageLoader
    from plotly.io import templates
    from plotly.offline import get_plotlyjs

    charts = {}
    for name, figure in figures.items():
        figure.update_layout(template=templates["plotly_white"], height=min(figure.layout.height, _TALLEST))
        config = {"displayModeBar": False, "responsive": True}
        charts[name] = figure.to_html(full_html=False, include_plotlyjs=False, div_id=name, config=config)
    page = Environment(autoescape=True, loader=PackageLoader("upliftcore.report")).get_template(template)
    cover = {"title": title, "note": note.strip(), "date": dated(date.today())}
    return page.render(charts=charts, script=get_plotlyjs(), table_style=sheet.STYLE, **cover, **values)
