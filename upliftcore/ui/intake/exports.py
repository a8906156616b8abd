"""Starting from the exports: the guesses about them, the table that comes of them, and its uplift by day."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from upliftcore.analysis.cache import Same
from upliftcore.data.exports.choices import ANSWERS, AS_WRITTEN, DETAILS, MOST_DAYS, NONE, ExportChoices
from upliftcore.data.exports.inputs.layout import ROLE_COLUMNS, TITLES, Layout
from upliftcore.data.exports.orders.features import feature_names
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError, Question
from upliftcore.lists.policy import Policy
from upliftcore.reading import Table
from upliftcore.reading.formats.layout import unique_names
from upliftcore.reading.wording import counted, listed
from upliftcore.report.charts import days
from upliftcore.report.spreadsheet import csv_bytes
from upliftcore.report.words import export_sentences
from upliftcore.ui import controls, downloads, text
from upliftcore.ui.intake import reading, uploads
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.shelf import Upload
from upliftcore.ui.session.store import STORE
from upliftcore.ui.setting import Setting

NEEDS = "No such table? Drop the send log, the orders and any customer table together, or as one workbook."
_LABELS = {
    "sends_table": "Send log",
    "orders_table": "Orders",
    "customers_table": "Customer table",
    "sends_key": "Customer in the send log",
    "orders_key": "Customer in the orders",
    "customers_key": "Customer in that table",
    "treatment": "Who got the offer",
    "send_date": "Date of the send",
    "order_date": "Date of the order",
    "amount": "Amount spent",
    "order_id": "Order number",
    "quantity": "Quantity, if the amount is a price",
    "order_currency": "Currency",
    "status": "Status, such as cancelled",
    "other_status": "A second status",
    "cancelled": "Cancelled, or when",
    "refund": "Refunded",
}
_BOX = 230
_MAY_BE_NONE = {"customers_table", "send_date", *DETAILS}
_ANSWERED = {
    "ids": ("IDs such as 007 and 7 are", "different customers", "the same customer"),
    "duplicates": ("Order rows that repeat another", "count once", "all count"),
    "amount_per": ("The amount is that of", "each row", "the whole order"),
    "resends": ("Of a customer's several sends", "the first counts", "each counts"),
}
_ACCEPTED = {"skip_incomplete": "Leave out orders with no date or amount", "accept_gaps": "The exports are complete"}


def of_the_test(dataset: Dataset) -> None:
    """For the Data page. It draws nothing for an ordinary file."""
    layout, table = _layout_and_table(dataset)
    if layout is None:
        return
    with suppress(InputError):
        if uplift := dataset.uplift_by_day():
            money = dataset.units().money
            text.heading("Did it make new sales, or bring them forward?")
            text.say(*export_sentences.by_day(uplift, money))
            text.chart(days.by_day(uplift, money), "by day")
    text.heading("How the table was built")
    choices = dataset.setting(lambda s: s.exports)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Spend and orders are counted from each customer's send, for this many days."
        controls.number("Window (days)", choices.part(lambda c: c.days), 1, max_value=MOST_DAYS, help=help, width=160)
        if not layout.choices.send_date or layout.choices.sent_on:
            day("Day of the send", choices.part(lambda c: c.sent_on), "The send log has no dates of its own.")
        if table:
            downloads.download("The table", lambda: csv_bytes(table.written), "table.csv")
    _account(table)
    # Folded once the guesses have made a table, under a title that names those that no sentence above does.
    settled, used = table is not None and len(layout.tables) == len(layout.pools), layout.choices
    title = f'The exports: "{used.amount}" is added up by "{used.order_date}"' if settled else "The exports"
    with st.expander(text.escape(title), not settled, key=f"{dataset.id}.exports.{settled}"):
        _columns(dataset, layout, table)
    _answers(choices)


def needs_today(policy: Policy) -> str | None:
    """What to upload for a model that was trained on exports."""
    if (recipe := policy.scorer.recipe) is None:
        return None
    others = [name for name in policy.kinds if name not in feature_names(recipe.history)]
    customers = f"a customer table with {listed(others, most=30)}" if others else "the customers to choose from"
    return (
        f"Drop a fresh orders export that goes back {counted(recipe.history.days, 'day')}, together with {customers}. "
        + ("" if others else "Without them, the list is made from everyone in the orders.")
    )


def todays_table(upload: Upload, policy: Policy) -> Table:
    """The file to score, or what the model's recipe makes of the exports."""
    if upload.exports is None:
        return upload.table(policy.kinds)
    if policy.scorer.recipe and upload.exports.recipe != policy.scorer.recipe:
        upload.source = replace(upload.exports, recipe=policy.scorer.recipe)
    built = upload.table()
    return upload.cached("to score", (Same(built), policy.kinds), lambda: policy.scorer.read(built, None, policy.kinds))


def of_today(upload: Upload, *, unsettled: bool = False) -> None:
    """For the Send list page. It draws nothing for a file that has the features already."""
    layout, table = _layout_and_table(upload)
    if layout is not None:
        with st.expander(f"Built from the exports, as of {table.as_of}" if table else "The exports", unsettled):
            as_of = _field(upload, "as_of").starting_at(table.as_of if table else None)
            day("History as of", as_of, "Orders before this day count. It starts as the day after the last order.")
            _account(table)
            _columns(upload, layout, table)
            _answers(upload.setting(lambda s: s.exports))


def _layout_and_table(upload: Upload) -> tuple[Layout | None, Assembled | None]:
    layout = table = None
    with suppress(InputError):
        layout = upload.layout()
        table = upload.table()
    return layout, table if isinstance(table, Assembled) else None


def day(label: str, setting: Setting[date | None], help: str, width: int = 170) -> None:
    """A date that may be left empty."""
    limits: dict[str, Any] = {"min_value": date(1990, 1, 1), "max_value": date(2100, 1, 1)}
    controls.bind(st.date_input, label, setting, optional=True, help=help, format="YYYY-MM-DD", width=width, **limits)


def _account(table: Assembled | None) -> None:
    if table:
        reading.notes(export_sentences.built(table))


def _columns(upload: Upload, layout: Layout, table: Assembled | None) -> None:
    choices, pools = upload.setting(lambda s: s.exports), layout.pools
    roles = [role for role in ROLE_COLUMNS if role in pools]
    for role, place in zip(roles, st.columns(len(roles), border=True), strict=True):
        with place:
            names = [export.name for export in pools[role]]
            if role not in layout.tables and len(names) <= len(layout.tables):
                uploads.uploader(f"Add the {TITLES[role]}", role, partial(_add, upload, role))
                uploads.show_refusal(role)
                continue
            _choice(_table_setting(choices, layout, role), role, layout, names)
            # Once there is a table, the page has a control of its own for the arm.
            elsewhere = (*DETAILS, "treatment" if table else None)
            for name in (name for name in ROLE_COLUMNS[role] if name not in elsewhere and role in layout.tables):
                _choice(_field(upload, name), name, layout, layout.tables[role].glance.frame.columns)
    if "orders_table" in layout.tables:
        used = [f'"{column}"' for name in DETAILS if (column := getattr(layout.choices, name))]
        title = f"More about the orders: also using {', '.join(used)}" if used else "More about the orders"
        with st.expander(text.escape(title), key=f"{upload.id}.more about the orders"):
            _details(upload, layout, table)


def _add(upload: Upload, role: str, name: str, data: bytes) -> None:
    if exports := upload.exports:
        STORE.admit(len(data))
        more = replace(exports, files={**exports.files, unique_names([*exports.files, name])[-1]: data})
        with suppress(Question):
            more.pools(upload.settings.reading)
        upload.source = more
        upload.setting(lambda s: getattr(s.exports, role)).set(None)


def _field(upload: Upload, name: str) -> Setting[Any]:
    if name == "treatment":  # the campaign's own choice, so that there is only one
        return replace(upload.setting(lambda s: s.roles.treatment), key=f"{upload.id}.exports.treatment")
    return upload.setting(lambda s: getattr(s.exports, name))


def _table_setting(choices: Setting[ExportChoices], layout: Layout, role: str) -> Setting[Any]:
    """Another table has other columns, and cannot keep a second role."""

    def choose(name: str) -> None:
        roles = [role, *(other for other in ROLE_COLUMNS if name and getattr(layout.choices, other) == name)]
        forgotten: dict[str, Any] = {field: None for one in roles for field in (one, *ROLE_COLUMNS[one])}
        forgotten |= {role: name, "accept_gaps": False}
        choices.set(replace(choices.get(), **forgotten))

    return replace(choices.part(lambda c: getattr(c, role)), set=choose)


def _choice(setting: Setting[Any], name: str, layout: Layout, among: Sequence[str], **options: Any) -> None:
    shown: Mapping[str, str] = ({NONE: "(none)"} if name in _MAY_BE_NONE else {}) | {one: one for one in among}
    guess = getattr(layout.choices, name)
    guessed = replace(setting, get=lambda: guess if guess in shown else None)
    controls.select(_LABELS.get(name, name.capitalize()), guessed, shown, placeholder="Choose", **options)


def _answers(choices: Setting[ExportChoices]) -> None:
    """Answers that were given stay in sight, and can be changed."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, (label, *meanings) in _ANSWERED.items():
            if getattr(choices.get(), name):
                answer: Setting[str] = choices.part(lambda c: getattr(c, name))  # noqa: B023
                controls.select(label, answer, dict(zip(ANSWERS[name], meanings, strict=True)), width=260)
        for name, label in _ACCEPTED.items():
            if getattr(choices.get(), name):
                controls.bind(st.checkbox, label, choices.part(lambda c: getattr(c, name)))  # noqa: B023


def _details(upload: Upload, layout: Layout, table: Assembled | None) -> None:
    columns = layout.tables["orders_table"].glance.frame.columns
    with st.container(horizontal=True):
        for name in DETAILS:
            _choice(_field(upload, name), name, layout, columns, width=_BOX)
        left_out = layout.choices.leave_out or ()
        if statuses := sorted({*(table.statuses if table else ()), *left_out}):
            chosen = _field(upload, "leave_out").starting_at(left_out)
            controls.several("More statuses to leave out", chosen, statuses, placeholder="(none)", width=_BOX)
        zones = {AS_WRITTEN: "Times as written"} | {zone: zone for zone in _zones()}
        help = "Times that name a zone are moved to this one. Times that do not are taken to be in it."
        zone = _field(upload, "zone")
        controls.select("The shop's time zone", zone, zones, optional=True, help=help, placeholder="(none)", width=_BOX)
        day("Exported on", _field(upload, "exported_on"), "Needed only if nothing was sold just before it.", _BOX)
        if isinstance(upload.source, bytes):
            sheets = [piece.name for export in layout.pools["orders_table"] for piece in export.pieces]
            help = "For a sheet that already has a row per customer, with the outcome."
            sheet = upload.setting(lambda s: s.reading.sheet)
            controls.select("Or use one sheet as it is", sheet, sheets, help=help, width=_BOX)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
