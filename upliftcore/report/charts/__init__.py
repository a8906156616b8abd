"""Plotly figures, the same in the dashboard and the report."""
