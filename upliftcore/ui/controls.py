"""Widgets whose values live on the server, so that they survive page switches, reloads and dropped connections."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st

from upliftcore.analysis.settings import changed
from upliftcore.decision.costs.sliders import Span
from upliftcore.errors import Changes, InputError, Question
from upliftcore.report.sheet import Sheet
from upliftcore.ui import text
from upliftcore.ui.session.jobs import Job
from upliftcore.ui.session.server import browser_token
from upliftcore.ui.session.shelf import Shelf
from upliftcore.ui.session.store import STORE
from upliftcore.ui.setting import Setting

T = TypeVar("T")


def bind(
    widget: Callable[..., Any],
    label: str,
    setting: Setting[T],
    *,
    scale: float = 1,
    optional: bool = False,
    **options: Any,
) -> T:
    """Show a setting, times `scale` as for a percentage. An `optional` one can be emptied."""
    name = f"{setting.key}.{widget.__name__}"
    value: Any = setting.get()
    is_float = value is not None and isinstance(options.get("min_value"), float)
    shown = round(float(value * scale), 10) if is_float else value
    # A browser that draws a widget afresh shows its default, so the default is the current value. A widget that can be
    # emptied must have None as its default, and is told its value on every run.
    start = None if optional else shown
    if widget in (st.selectbox, st.radio):
        options["index"] = None if start is None else options["options"].index(start)
    else:
        options["default" if widget == st.multiselect else "value"] = start
    # A widget that has fallen behind its setting, as a slider does when its box is typed in, is replaced. If it were
    # only updated, a click already on its way would report the old value as a change.
    turns, bound = _widgets()
    turn = turns.setdefault(name, 0)
    if st.session_state.get(f"{name}.{turn}", shown) != shown:
        turns[name] = turn = turn + 1
    key = f"{name}.{turn}"
    if start != shown:
        st.session_state[key] = shown
    bound[name] = setting

    # A browser reports a choice by its wording. If that has changed since, Streamlit hands on the wording itself.
    allowed = [*options["options"], None] if widget in (st.selectbox, st.radio) else None

    def changed() -> None:
        new = st.session_state.get(key)
        if turns[name] == turn and name in bound and (allowed is None or new in allowed):
            bound[name].set(new if scale == 1 or new is None else round(new / scale, 12))

    if widget in (st.checkbox, st.toggle):
        options["wrap"] = True
    if "help" in options:
        options["help"] = text.escape(options["help"])
    widget(text.escape(label), key=key, on_change=changed, **options)
    return setting.get()


def _widgets() -> tuple[dict[str, int], dict[str, Setting[Any]]]:
    """How often this tab has replaced each widget, and what each changes.

    They share one entry, since Streamlit goes through all of the session's state for each box that it draws.
    """
    if "widgets" not in st.session_state:
        st.session_state["widgets"] = {}, STORE.open(browser_token()).bound
    turns, bound = st.session_state["widgets"]
    return turns, bound


def select(label: str, setting: Setting[T], choices: Sequence[T] | Mapping[T, str], **options: Any) -> T:
    """One of the choices. A value that is no longer among them shows as the first, or as empty if it may be."""
    listed, value = list(choices), setting.get()
    shown: Any = (
        value if value is None or value in listed else None if options.get("optional") else next(iter(listed), None)
    )
    show = choices.__getitem__ if isinstance(choices, Mapping) else str
    return bind(st.selectbox, label, replace(setting, get=lambda: shown), options=listed, format_func=show, **options)


def several(label: str, setting: Setting[tuple[str, ...]], choices: Sequence[str], **options: Any) -> tuple[str, ...]:
    as_list = Setting(
        setting.key, lambda: [one for one in setting.get() if one in choices], lambda new: setting.set(tuple(new))
    )
    return tuple(bind(st.multiselect, label, as_list, options=list(choices), **options))


def number(label: str, setting: Setting[T], low: float = 0.0, **options: Any) -> T:
    """A whole number if `low` is one."""
    if isinstance(low, float):
        options = {"format": "%.10g", "max_value": 1e14, **options}
    return bind(st.number_input, label, setting, min_value=low, **options)


def percentage(label: str, setting: Setting[T], low: float = 0.0, high: float = 100.0, **options: Any) -> T:
    return number(label, setting, low, **{"scale": 100, "max_value": high, "step": 5.0} | options)


def slider(label: str, setting: Setting[float], span: Span, typed: Callable[[], None], scale: float, help: str) -> None:
    """A slider, with a box for an exact value. `typed` is called when the box is used."""
    drag, box = st.columns([5, 2], vertical_alignment="center")
    top, step = span.top * scale, round(span.step * scale, 12)
    with drag:
        bind(st.slider, label, setting, scale=scale, min_value=0.0, max_value=top, step=step, format="%g", help=help)
    with box:
        most, exact = span.most * scale, setting.then(typed)
        number(f"{label}, exactly", exact, scale=scale, max_value=most, step=step, label_visibility="collapsed")


def folded_table(sheet: Sheet, whole: Setting[bool]) -> None:
    """A table's main columns, with a switch for the rest."""
    brief = sheet.brief()
    text.table(sheet if whole.get() else brief)
    bind(st.toggle, f"Show all {len(sheet.columns)} columns", whole)


def shown_share(shelf: Shelf) -> Setting[float]:
    """One setting, so that the verdict, the leaderboard and the curves speak of the same customers."""
    return shelf.view("top", 0.3)


def top_share(label: str, shelf: Shelf, **options: Any) -> float:
    options |= {"min_value": 1.0, "max_value": 100.0, "step": 1.0, "format": "%g"}
    return bind(st.slider, label, shown_share(shelf), scale=100, **options)


def explain(error: InputError, *parts: Setting[Any]) -> None:
    """Show an error, or ask its question. The answer goes to the first of these parts of the settings to take it."""
    if not isinstance(error, Question):
        text.alert("error", str(error))
        return

    def answer(changes: Changes) -> None:
        for keyword, value in changes.items():
            part = next(one for one in parts if hasattr(one.get(), keyword))
            part.set(changed(part.get(), keyword, value))

    text.alert("warning", error.question)
    with st.container(horizontal=True, key=f"once-{parts[0].key}"):
        for wording, changes in error.answers.items():
            st.button(text.escape(wording), f"{parts[0].key}.{changes}", on_click=answer, args=(changes,))


def watch(job: Job[Any] | None, describe: Callable[[str], str], place: str = "") -> None:
    """A job's progress, with a button to cancel, once in each `place`. The page is redrawn for each new result."""
    if job is None:
        return
    if not job.running:
        text.alert("error", _failure(job.error) if job.error else None)
        text.caption("Fitting was cancelled." if job.cancelled else None)
        return
    shown = job.result

    @st.fragment(run_every=0.3)
    def progress() -> None:
        if not job.running or job.result is not shown:
            st.rerun()
        bar, stop = st.columns([6, 1], vertical_alignment="bottom")
        bar.progress(job.done, text.escape(describe(job.doing) if job.doing else "Starting…"))
        stop.button("Cancel", f"cancel.{id(job)}.{place}", on_click=job.cancel, width="stretch")

    progress()


def _failure(error: InputError) -> str:
    return f"{error.question} Answer that on the Data page." if isinstance(error, Question) else str(error)
