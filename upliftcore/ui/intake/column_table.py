"""The table that gives each column its role."""

import math
from collections.abc import Callable, Sequence

import polars as pl
import streamlit as st

from upliftcore.analysis.column_roles import ColumnRole, Role
from upliftcore.reading import Table
from upliftcore.reading.series import unnamed
from upliftcore.reading.wording import counted, listed
from upliftcore.ui import controls, text
from upliftcore.ui.session.shelf import Shelf
from upliftcore.ui.setting import Setting

Assign = Callable[[Sequence[str], Role | None], None]
"""Gives columns a role. None takes back what was said of them."""

_ROWS = 12
_WIDTHS = (4, 4, 5)


def show(shelf: Shelf, key: str, table: Table, columns: Sequence[ColumnRole], assign: Assign) -> None:
    """Columns in which something was found come first. A change of role moves no row from under the pointer."""
    search, page = shelf.view(f"{key}.search", ""), shelf.view(f"{key}.page", 1)
    for column in [column for column in columns if column.risky][:3]:
        text.alert("warning", f'You made "{column.name}" a feature. {column.why} If so, the models will mislead.')
    bar = st.container(horizontal=True, vertical_alignment="center", key=f"once-{key}")
    with bar:
        wanted = controls.bind(
            st.text_input,
            "Search the columns",
            search.then(lambda: page.set(1)),
            type="search",
            live=True,
            placeholder="Search by name, role or reason",
            label_visibility="collapsed",
            width=300,
        )
    found = sorted(
        (column for column in columns if _matches(column, wanted)), key=lambda one: (one.name != wanted, one.usual)
    )
    with bar:
        _all_at_once(search.key, found, assign, searched=bool(wanted.strip()))
    pages = math.ceil(len(found) / _ROWS)
    start = _ROWS * (min(page.get(), pages) - 1)
    with st.container(key=f"column-table-{key}", gap=None):
        for column in found[start : start + _ROWS]:
            _row(f"{shelf.id}.{key}", column, table, assign)
    if pages > 1:
        turner = f"{page.key}.{pages}"
        st.session_state[turner] = min(page.get(), pages)
        st.pagination(pages, key=turner, on_change=lambda: page.set(st.session_state[turner]))
    text.caption(None if found else "No column matches that search.")


def summary(columns: Sequence[ColumnRole]) -> None:
    """What the analyst is about to confirm."""
    features = [column.name for column in columns if column.is_feature and not column.predates]
    built = sum(column.is_feature and column.predates for column in columns)
    history = f"The history ({counted(built, 'column')}) comes from orders before the send." if built else None
    if not features:
        text.say(history or "No column is a feature, so there will be nothing to target on.")
        return
    text.say(
        history,
        f"{counted(len(features), 'more column' if built else 'column')} will be taken as known in time: "
        f"{listed(features, most=40 if len(features) <= 40 else 10)}.",
        "Only you can be sure. Anything recorded later makes the models look better than they are.",
    )


def _matches(column: ColumnRole, wanted: str) -> bool:
    about = f"{column.name} {column.role.value} {column.why}" if column.why else column.name
    return all(word in about.casefold() for word in wanted.casefold().split())


def _all_at_once(key: str, found: Sequence[ColumnRole], assign: Assign, *, searched: bool) -> None:
    used = [column.name for column in found if column.role is Role.FEATURE]
    dropped = [column.name for column in found if column.usual and column.role is Role.UNUSED]
    late = used if searched else []
    actions = (
        (late, Role.AFTER, f"These {len(used):,} came after the send"),
        (used, Role.UNUSED, "Use none as a feature"),
        (dropped, None, f"Use {len(dropped):,} again"),
    )
    for names, role, label in actions:
        if len(names) > (role is Role.AFTER):
            st.button(label, f"{key}.all.{role}.{len(names)}", on_click=assign, args=(names, role), type="tertiary")


def _row(key: str, column: ColumnRole, table: Table, assign: Assign) -> None:
    name, role, why = st.columns(_WIDTHS, vertical_alignment="center")
    with name:
        text.named_detail(column.name, _examples(unnamed(table.frame, column.name)))
    with role:
        setting = Setting(
            f"{key}.{column.name}", lambda: column.role.value, lambda new: assign([column.name], Role(new))
        )
        choices, fixed = [one.value for one in column.choices], len(column.choices) == 1
        controls.select(f"Role of {column.name}", setting, choices, label_visibility="collapsed", disabled=fixed)
    with why:
        text.say(column.why)


def _examples(column: pl.Series) -> str:
    values = column.gather_every(len(column) // 1000 + 1).drop_nulls().unique(maintain_order=True).head(4).to_list()
    return ", ".join(f"{value:,.6g}" if isinstance(value, float) else str(value)[:40] for value in values)
