"""Controls that the send list and the call list share."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from upliftcore.analysis.cache import Same
from upliftcore.data.contact_words import Side
from upliftcore.errors import InputError, Question
from upliftcore.lists.building import SendList
from upliftcore.lists.contact.columns import has_contact_columns
from upliftcore.lists.contact.suppression import read_suppression
from upliftcore.lists.follow_up.record import FULL_RECORD_SUFFIX
from upliftcore.lists.options import ListOptions, Names
from upliftcore.reading import Table
from upliftcore.reading.wording import quoted
from upliftcore.report import tables
from upliftcore.report.spreadsheet import EXCEL_ROWS, csv_bytes, csv_zip_bytes, excel_bytes
from upliftcore.report.words import list_sentences
from upliftcore.ui import controls, downloads, state, text
from upliftcore.ui.intake import roles, uploads
from upliftcore.ui.session.shelf import Upload
from upliftcore.ui.session.store import STORE
from upliftcore.ui.setting import Setting

_SUPPRESS = "suppress"
_HOLD_BACK = (
    "A random share of those chosen gets nothing, and is marked in its own column. They are next time's control group."
)
_EXPLORE = "A random share of those not chosen gets the offer anyway, to show whether they would have paid."
_SEED = "The same seed holds back the same people, even if the file changes. Use a new one for each campaign."
_ASKED = dict.fromkeys(["consent", "do_not_contact", "ignore_contact", "send_by", "allow_values"]) | {"respell": ()}


def _options(upload: Upload) -> ListOptions:
    """The suppression file is the browser's, and so holds for every list."""
    file = state.workspace().lists.get(_SUPPRESS)
    return replace(upload.settings.lists, suppress=file.table() if file else ())


def list_page(upload: Upload, table: Table, make: Callable[[ListOptions], SendList], name: str) -> SendList | None:
    """A list with its controls, or else what stands in its way. The controls stay either way."""
    made = None
    with st.container():
        try:
            with st.spinner("Making the list…"):
                made = make(_options(upload))
        except InputError as error:
            _explain(error, upload)
    result = st.container()
    if made and made.promise:
        _lots(upload.setting(lambda s: s.lists))
    _who_may_be_contacted(upload, table, made)
    if made:
        with result:
            _show(made, name)
    return made


def _explain(error: InputError, upload: Upload) -> None:
    if isinstance(error, Question) and error.option == _SUPPRESS:
        text.alert("warning", error.question)
        st.button(next(iter(error.choices)), on_click=_stop_suppressing)
    else:
        controls.explain(error, upload.setting(lambda s: s.reading), upload.setting(lambda s: s.lists))


def _lots(options: Setting[ListOptions]) -> None:
    hold, explore, seed = st.columns(3)
    with hold:
        controls.percentage("Hold back (%)", options.part(lambda o: o.holdout), high=90.0, step=1.0, help=_HOLD_BACK)
    with explore:
        controls.percentage("Explore (%)", options.part(lambda o: o.explore), high=90.0, step=1.0, help=_EXPLORE)
    with seed:
        controls.number("Seed", options.part(lambda o: o.seed), 0, max_value=2**31 - 1, help=_SEED)


def _who_may_be_contacted(upload: Upload, table: Table, made: SendList | None) -> None:
    options, columns = upload.setting(lambda s: s.lists), table.frame.columns
    used = [one for one in made.exclusions.contact_columns if one.used] if made else []
    text.heading("Who may be contacted")
    first, second, third = st.columns(3)
    with first:
        help = "Nobody is listed twice, or with a blank ID. With no ID column, the list gives row numbers."
        guess = (made.options if made else options.get().with_id(table, None, ())).customer_id
        roles.column_choice("Customer ID", options.part(lambda o: o.customer_id), table, guess, help)
    said = options.get().contact

    def choose(label: str, setting: Setting[Names], side: Side, help: str) -> None:
        shown = tuple(dict.fromkeys([*(said.named(side) or ()), *(one.name for one in used if one.side == side)]))
        empty = "(none)" if made else "(any that are found)"

        def pick(chosen: tuple[str, ...]) -> None:
            options.change(lambda now: now.choosing(side, shown, chosen))

        controls.several(label, Setting(setting.key, lambda: shown, pick), columns, help=help, placeholder=empty)

    with second:
        help = 'A yes, a date or "unsubscribed" here leaves a customer off.'
        choose("Do not contact", options.part(lambda o: o.do_not_contact), "do_not_contact", help)
    with third:
        help = 'A customer needs a yes, a date or "subscribed" here. A blank is not consent.'
        choose("Consent", options.part(lambda o: o.consent), "consent", help)
    if replace(options.get(), **_ASKED) != options.get():  # type: ignore[arg-type]
        text.caption(*list_sentences.answers(options.get()))
        forget = (lambda now: replace(now, **_ASKED),)
        st.button("Forget these choices", on_click=options.change, args=forget, type="tertiary", icon=":material/undo:")
    _suppression()


def _stop_suppressing() -> None:
    state.workspace().lists.pop(_SUPPRESS, None)


def _suppression() -> None:
    workspace = state.workspace()

    def take(name: str, data: bytes) -> None:
        STORE.admit(len(data), workspace.lists.get(_SUPPRESS))
        read_suppression(data)
        workspace.lists[_SUPPRESS] = Upload(name, data)

    if file := workspace.lists.get(_SUPPRESS):
        label = text.escape(f"Stop using the suppression file {quoted(file.name)}")
        st.button(label, on_click=_stop_suppressing, icon=":material/close:")
        return
    with st.expander("Leave off everyone in a suppression file"):
        uploads.uploader("Suppression file", _SUPPRESS, take, "Matched by customer ID or by e-mail address.")
    uploads.show_refusal(_SUPPRESS)


def _show(made: SendList, name: str) -> None:
    """The counts, the downloads and the first rows."""
    for note in list_sentences.model_warnings(made):
        text.alert("warning", note)
    counts, held = made.counts, made.counts["held back"]
    explored = f"{counts['explore']:,} of them to explore" if counts["explore"] else None
    with text.metric_row():
        text.metric("Customers", f"{made.frame.height:,}")
        text.metric("Excluded", f"{made.excluded:,}", list_sentences.excluded(made))
        text.metric("Not chosen", f"{counts['not chosen']:,}")
        if made.promise:
            text.metric("Held back", f"{held:,}")
        text.metric("Send" if made.promise else "Call", f"{made.sends:,}", explored)
    text.say(*list_sentences.checked(made))
    for note in list_sentences.contact_warnings(made):
        text.alert("warning", note)
    sheets = {"List": made.chosen, "Full record": made.frame}
    files = {f"{name}.csv": made.chosen, name + FULL_RECORD_SUFFIX: made.frame}
    with st.container(horizontal=True, vertical_alignment="center"):
        if made.promise:
            help = "Two CSV files: the list for the CRM, and the full record, which measuring this campaign will need."
            downloads.download("List and record", lambda: csv_zip_bytes(files), f"{name}.zip", primary=True, help=help)
        downloads.download("List only (CSV)", lambda: csv_bytes(made.chosen), f"{name}.csv", primary=not made.promise)
        downloads.download("Full record", lambda: csv_bytes(made.frame), name + FULL_RECORD_SUFFIX)
        too_long = made.frame.height > EXCEL_ROWS
        help = "Too many rows for an Excel sheet." if too_long else "The list and the full record, a sheet each."
        downloads.download("Excel", lambda: excel_bytes(sheets), f"{name}.xlsx", disabled=too_long, help=help)
    text.say(*list_sentences.measuring(made))
    if made.sends:
        with st.expander(f"The first rows of {made.sends:,}", type="compact"):
            text.table(tables.preview(made.chosen))


def chosen_download(dataset: Upload) -> None:
    """The test's own chosen customers. Nothing is worked out until the click."""
    if dataset.waves:
        st.page_link("pages/send_list.py", label="Make the list from today's customers", icon=":material/list:")
        return

    def chosen() -> bytes:
        try:
            return csv_bytes(dataset.own_list(replace(_options(dataset), holdout=0.0, explore=0.0)).chosen)
        except Question as error:
            raise InputError(f"{error.question} Answer on Send list, under the test's own customers.") from None

    downloads.download("Chosen customers", chosen, "chosen.csv", help="Those in this test, with nobody held back.")
    table, answers = dataset.test_table(), dataset.settings.lists.contact
    if not dataset.cached("has contact columns", (Same(table), answers), lambda: has_contact_columns(table, answers)):
        text.caption("This file has no opt-out or consent column. To send a campaign, use the Send list page.")
