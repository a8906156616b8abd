"""What surrounds every page."""

from collections.abc import Callable
from functools import cache

import streamlit as st
from threadpoolctl import threadpool_limits

from upliftcore.errors import InputError
from upliftcore.report import sheet
from upliftcore.ui import brand, downloads, state, text
from upliftcore.ui.intake import uploads
from upliftcore.ui.saved import opening, saving

_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 3.6rem 2rem 4rem; max-width: 1240px; }
[data-testid="stHeading"] h3 { line-height: 1.35; padding-top: 0; }
/* Small print holds the ranges, so it needs a contrast of 4.5 to 1 like any other text. */
[data-testid="stCaptionContainer"], .stExpander summary { opacity: .8; }
.stPlotlyChart :is(.xtick, .ytick, .infolayer) text { fill: currentColor !important; }
[data-testid="stBaseButton-primary"]:enabled:not(:hover) { background: #1670b8; border-color: #1670b8; }
@media (max-width: 640px) {
  [data-testid="stMainBlockContainer"] { padding: 4.2rem 1rem 3rem; }
  [data-testid="stHeading"] h3 { font-size: 1.15rem; }
  .stMain [class*="st-key-column-table"] .stHorizontalBlock { row-gap: .3rem; padding: .6rem 0; }
}
/* A file may be dropped anywhere down a page, so its progress floats in view. */
.st-key-reading:has(.stSpinner) { position: fixed; z-index: 99; inset: auto 0 2rem; margin: auto; width: 14rem;
  padding: .7rem 1rem; border-radius: .5rem; background: #1670b8; color: #fff; }
.stElementContainer:has(.uc-unseen) { display: none; }
/* On a tablet, columns wrap before their contents are squeezed. */
.stColumn:has(.stSelectbox) { min-width: 165px; }
.stColumn:has(.stPlotlyChart), .stColumn:has(.stFileUploader), .stColumn:has(.stSlider):has(.stNumberInput),
.stColumn:has([class*="st-key-download-"]) { min-width: min(100%, 360px); }
@media (max-width: 640px) { .stColumn:has(.stSelectbox) { min-width: 100%; } }
.st-key-main-roles > div { min-width: 150px; }
[class*="st-key-column-table"] .stHorizontalBlock { padding: .25rem 0; border-top: 1px solid #8884; }
[class*="st-key-column-table"] p { font-size: .875rem; }
.uc-named { line-height: 1.25; overflow-wrap: anywhere; }
.uc-named small { display: block; opacity: .7; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
/* A button that has just appeared under the pointer ignores the second half of a double click. */
@keyframes uc-not-yet { from, to { pointer-events: none; } }
[class*="st-key-once"] button { animation: uc-not-yet .6s; }
"""
# Leaving a box sends its value, and a change of page straight after that cancels the run that would have stored it.
_KEEP_TYPING = """
if (!window.keepsTyping) {
  window.keepsTyping = true;
  let typed = false, left = -Infinity;
  document.addEventListener("input", () => { typed = true; }, true);
  document.addEventListener("focusout", () => { if (typed) left = performance.now(); typed = false; }, true);
  document.addEventListener("click", event => {
    const link = event.target.closest("[data-testid=stSidebarNavLink], [data-testid=stPageLink-NavLink]");
    if (!link || !event.isTrusted || event.ctrlKey || event.metaKey || performance.now() - left > 1000) return;
    event.preventDefault();
    event.stopPropagation();
    const start = performance.now();
    let ran = false;
    const waiting = setInterval(() => {
      const still = document.querySelector("[data-test-script-state=notRunning]");
      ran ||= !still;
      if (!(ran && still) && performance.now() - start < (ran ? 2000 : 700)) return;
      clearInterval(waiting);
      [link, ...document.links].find(one => one.isConnected && one.href === link.href)?.click();
    }, 20);
  }, true);
}
"""


@cache
def _still_blas() -> None:
    """After each small product its threads spin for a tenth of a second, on cores that the browser needs."""
    threadpool_limits(1, "blas")


def configure() -> None:
    _still_blas()
    st.set_page_config(brand.NAME, brand.MARK, layout="wide", initial_sidebar_state=210)
    st.logo(brand.LOGO, size="large")


def show(page: st.Page) -> None:
    st.html(f"<style>{_STYLE}{sheet.STYLE}</style>")
    downloads.prepare()
    text.script(_KEEP_TYPING)
    _redraw_on_reconnecting()
    uploads.receive()
    opening.arrive()
    workspace = state.workspace()
    workspace.discard_dropped()
    if workspace.notice:
        st.toast(workspace.notice, duration="infinite")
        workspace.notice = None
    if workspace.uploads or workspace.saved_model:
        with st.sidebar:
            text.caption(workspace.dataset.name if workspace.dataset else None)
            saving.buttons(workspace)
            with st.popover("Clear my data", icon=":material/delete:", key=f"clear.{workspace.id}"):
                text.say("This removes your files, models and settings from the server.")
                st.button("Yes, clear it all", on_click=_clear, type="primary")
    _run(page.run)


def _redraw_on_reconnecting() -> None:
    """A browser that finds a restarted server asks for the page again only if part of it is on a timer."""
    with st.sidebar:
        st.fragment(lambda: None, run_every=24 * 3600)()


def redrawn_alone(body: Callable[[], None]) -> Callable[[], None]:
    """A page whose controls redraw only the page, which is quicker than redrawing the navigation too."""
    return st.fragment(lambda: _run(body))


def _run(body: Callable[[], None]) -> None:
    try:
        body()
    except InputError as error:
        text.alert("error", str(error))


def _clear() -> None:
    state.workspace().clear()
    st.session_state.clear()
