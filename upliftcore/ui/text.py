"""Putting text on a page. Streamlit reads Markdown nearly everywhere, so text from a file passes through here."""

import html
import re
import time
from contextlib import AbstractContextManager
from typing import Literal

import plotly.graph_objects as go
import streamlit as st

from upliftcore.report.sheet import Sheet

Place = AbstractContextManager[object]
"""A container on the page, to write into by `with`."""

# No more than needed, since screen readers are given a label's source.
_MARKUP = re.compile(r"[\\`*\[\]<>$~|&#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|:(?! )")
# Emoji codes, arrows, dashes and bare links are spotted after backslashes are gone. An empty span breaks them up.
_SPOTTED = re.compile(r"(?<=:)(?=\S)|(?<=[<>-])(?=[-=>])|(?<=~)(?==)|(?<=www)(?=\.)|(?<=@)", re.IGNORECASE)


def escape(text: str) -> str:
    text = re.sub(r"−(?=[^\d\s])", "−\u2060", text)  # or a line may end between a minus and its currency sign
    pieces = _SPOTTED.split(re.sub(r"[\r\n]+", " ", text))
    return ":gray[]".join(_MARKUP.sub(r"\\\g<0>", piece) for piece in pieces)


def answer(sentence: str) -> None:
    st.subheader(escape(sentence), anchor=False)


def named_detail(name: str, detail: str) -> None:
    """A name, over a line of small print that is cut to fit."""
    st.html(f'<div class="uc-named"><b>{html.escape(name)}</b><small>{html.escape(detail)}</small></div>')


def heading(title: str, help: str | None = None) -> None:
    st.markdown(f"#### {escape(title)}", help=help and escape(help), anchors=False)


def say(*sentences: str | None) -> None:
    if any(sentences):
        st.markdown(escape(" ".join(filter(None, sentences))))


def caption(*sentences: str | None) -> None:
    if any(sentences):
        st.caption(escape(" ".join(filter(None, sentences))))


def alert(kind: Literal["info", "warning", "error"], sentence: str | None) -> None:
    if sentence:
        getattr(st, kind)(escape(sentence))


def metric_row() -> Place:
    """Figures take the width that they need, and wrap on a narrow screen."""
    return st.container(horizontal=True, gap="medium")


def metric(label: str, value: str, detail: str | None = None, help: str | None = None) -> None:
    with st.container(gap=None, width="content"):
        st.metric(escape(label), escape(value), help=help and escape(help), width="content")
        caption(detail)


def table(sheet: Sheet) -> None:
    st.html(sheet.html())


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False})


def script(source: str) -> None:
    """Run our own JavaScript in the browser, when this element is first drawn."""
    st.html(f'<script class="uc-unseen">{source}</script>', unsafe_allow_javascript=True)


def scroll_to_answer() -> None:
    """For an answer that has appeared far above the button that asked for it."""
    script(f'document.querySelector("h3")?.scrollIntoView({{block: "end"}}) // {time.time()}')  # never the same element
