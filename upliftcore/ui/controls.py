"""Widgets whose values live on a shelf, so that they survive page switches, reloads and dropped connections."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from upliftcore.decision.sliders import Span
from upliftcore.errors import InputError, Question
from upliftcore.ui import text
from upliftcore.ui.jobs import Job
from upliftcore.ui.shelf import READ_OPTIONS, Shelf

T = TypeVar("T")


def bind(
    widget: Callable[..., Any],
    label: str,
    shelf: Shelf,
    name: str,
    default: Any,
    *,
    resets: Sequence[str] = (),
    scale: float = 1,
    **options: Any,
) -> Any:
    """Show a setting. It is stored only once the analyst changes it, which also forgets the settings in `resets`.

    The widget shows the value times `scale`, as for a percentage.
    """
    key, value = f"{shelf.id}.{widget.__name__}.{name}", shelf.settings.get(name, default)
    shown = value if scale == 1 or value is None else round(float(value * scale), 10)
    # A browser that draws a widget afresh shows its default, so the default is the current value. A widget that can be
    # emptied must have None as its default, and is told its value on every run.
    start = None if default is None else shown
    if widget in (st.selectbox, st.radio):
        options["index"] = None if start is None else options["options"].index(start)
    else:
        options["default" if widget == st.multiselect else "value"] = start
    if st.session_state.get(key, start) != shown or start != shown:
        st.session_state[key] = shown

    def changed() -> None:
        new = st.session_state[key]
        if resets:
            shelf.forget(*resets)
        shelf.settings[name] = new if scale == 1 or new is None else round(new / scale, 12)

    if widget in (st.checkbox, st.toggle):
        options["wrap"] = True
    if "help" in options:
        options["help"] = text.escape(options["help"])
    widget(text.escape(label), key=key, on_change=changed, **options)
    return value


def select(
    label: str,
    shelf: Shelf,
    name: str,
    choices: Sequence[T] | Mapping[T, str],
    default: T | None = None,
    **options: Any,
) -> Any:
    """One of the choices. With no default, it can be left empty."""
    if shelf.settings.get(name) not in choices and (shelf.settings.get(name) is not None or default is not None):
        shelf.settings.pop(name, None)
    show = choices.__getitem__ if isinstance(choices, Mapping) else str
    options |= {"options": list(choices), "format_func": show}
    return bind(st.selectbox, label, shelf, name, default, **options)


def several(
    label: str, shelf: Shelf, name: str, choices: Sequence[str], default: Sequence[str], **options: Any
) -> list[str]:
    if name in shelf.settings:
        shelf.settings[name] = [one for one in shelf.settings[name] if one in choices]
    return list(bind(st.multiselect, label, shelf, name, list(default), options=list(choices), **options))


def number(label: str, shelf: Shelf, name: str, default: float | None, low: float = 0.0, **options: Any) -> Any:
    """A whole number if `low` is one. With no default, it can be left empty."""
    if isinstance(low, float):
        options = {"format": "%.10g", "max_value": 1e14, **options}
    return bind(st.number_input, label, shelf, name, default, min_value=low, **options)


def slider(label: str, shelf: Shelf, name: str, default: float, span: Span, scale: float = 1, help: str = "") -> None:
    """A slider, with a box for an exact value."""
    drag, box = st.columns([5, 2], vertical_alignment="center")
    top, step = span.top * scale, round(span.step * scale, 12)
    with drag:
        bind(
            st.slider,
            label,
            shelf,
            name,
            default,
            scale=scale,
            min_value=0.0,
            max_value=top,
            step=step,
            format="%g",
            help=help,
        )
    with box:
        most = top if scale != 1 else 1e14
        number(
            f"{label}, exactly",
            shelf,
            name,
            default,
            scale=scale,
            max_value=most,
            step=step,
            label_visibility="collapsed",
        )


def top_share(label: str, shelf: Shelf, **options: Any) -> float:
    """One setting, so that the leaderboard and the curves speak of the same customers."""
    options |= {"min_value": 1.0, "max_value": 100.0, "step": 1.0, "format": "%g"}
    return float(bind(st.slider, label, shelf, "top", 0.3, scale=100, **options))


def explain(error: InputError, shelf: Shelf, prefix: str = "role") -> None:
    """Show an error, or ask its question."""
    if not isinstance(error, Question):
        text.alert("error", str(error))
        return
    name = f"{'read' if error.option in READ_OPTIONS else prefix}.{error.option}"
    text.alert("warning", error.question)
    with st.container(horizontal=True):
        for i, (wording, value) in enumerate(error.choices.items()):
            st.button(
                text.escape(wording), f"{shelf.id}.{name}.{i}", on_click=shelf.settings.__setitem__, args=(name, value)
            )


def watch(job: Job[Any] | None, describe: Callable[[str], str]) -> None:
    """A job's progress, with a button to cancel. The page is redrawn whenever there is a new result."""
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
        stop.button("Cancel", f"cancel.{id(job)}", on_click=job.cancel, width="stretch")

    progress()


def _failure(error: InputError) -> str:
    return f"{error.question} Answer that on the Data page." if isinstance(error, Question) else str(error)


def download(label: str, data: Callable[[], bytes], file_name: str, *, primary: bool = False, **options: Any) -> None:
    """Built only when clicked."""
    kind: Any = "primary" if primary else "secondary"
    st.download_button(label, data, file_name, on_click="ignore", type=kind, icon=":material/download:", **options)
