"""Downloads, built by the same run of the page that draws the screen, and served only to their owner.

Streamlit's own button serves a file from an earlier run, so it misses a value that was typed just before the click. An
ordinary button's click reaches the server after that value.
"""

import secrets
from collections.abc import Callable

import streamlit as st

from upliftcore.errors import InputError
from upliftcore.ui import text
from upliftcore.ui.session.server import DOWNLOAD, browser_token, has_cookie
from upliftcore.ui.session.store import STORE, Download

# Leaving a box redraws the page, which can move the button between the press and the release. Holding the pointer
# keeps the click. A ticket is fetched once, however often its element is drawn.
_SCRIPT = f"""
if (!window.fetchDownload) {{
  const fetched = new Set();
  window.fetchDownload = ticket => {{
    if (fetched.has(ticket)) return;
    fetched.add(ticket);
    Object.assign(document.createElement("a"), {{href: "?{DOWNLOAD}=" + ticket, download: ""}}).click();
  }};
  document.addEventListener("pointerdown", event => {{
    event.target.closest("[class*=st-key-download-] button")?.setPointerCapture(event.pointerId);
  }});
}}
"""


def prepare() -> None:
    """Give the browser its part, once for each page."""
    text.script(_SCRIPT)


def download(
    label: str,
    data: Callable[[], bytes],
    file_name: str,
    *,
    primary: bool = False,
    disabled: bool = False,
    help: str | None = None,
) -> None:
    """A button that saves `data()`, which is called only on a click. No two on a page may share a `file_name`."""
    with st.container(width="content"):
        clicked = st.button(
            text.escape(label),
            key=f"download-{file_name}",
            help=help and text.escape(help),
            type="primary" if primary else "secondary",
            icon=":material/download:",
            disabled=disabled,
        )
        if not clicked or disabled:
            return
        try:
            with st.spinner("Making the file…"):
                ticket = _keep(file_name, data)
        except InputError as error:
            text.alert("error", str(error))
        else:
            text.script(f'{_SCRIPT}fetchDownload("{ticket}");')


def _keep(file_name: str, data: Callable[[], bytes]) -> str:
    if not has_cookie():
        raise InputError("Downloads need a cookie, to keep them yours. Allow cookies for this site, and reload.")
    waiting = STORE.open(browser_token()).downloads  # before the work, so that clearing meanwhile takes this file too
    waiting[file_name] = made = Download(secrets.token_hex(16), file_name, data())
    return made.ticket
