"""The Results page's files, and adding a follow-up to the earlier tests."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from upliftcore.analysis.cache import Same
from upliftcore.data.exports.choices import MOST_DAYS, ExportChoices
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError, Question
from upliftcore.lists.follow_up import following
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.follow_up.record import KINDS, Record, read_record, unzipped
from upliftcore.lists.follow_up.result import FollowUp
from upliftcore.lists.follow_up.results import UndatedOrders, guess_key
from upliftcore.lists.follow_up.simulation import ONE_OFFER, simulate_send
from upliftcore.lists.options import ListOptions
from upliftcore.lists.policy import Policy
from upliftcore.reading import Table
from upliftcore.reading.wording import listed
from upliftcore.report.words import export_sentences
from upliftcore.ui import controls, text
from upliftcore.ui.intake import exports, reading, simulator, uploads
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.shelf import Upload
from upliftcore.ui.session.store import SPENT, STORE, Workspace
from upliftcore.ui.setting import Setting

LIST, RESULTS, CUSTOMERS = SLOTS = ("sent list", "results", "scored customers")
OTHERS = "other results"
_DEMO_CUSTOMERS = 40_000


def files(workspace: Workspace, policy: Policy) -> None:
    """Three uploaders side by side, each with what it holds."""
    for slot, place in zip(SLOTS, st.columns(3, border=True), strict=True):
        with place:
            if slot == CUSTOMERS:
                uploads.list_uploader("The customers that were scored", slot, policy.kinds, policy.scorer.recipe)
            else:
                _uploader(workspace, slot, "The list's full record" if slot == LIST else "What happened")
            _held(workspace, slot, policy)


def other_results(workspace: Workspace, policy: Policy) -> None:
    """A place for the priced outcomes that the results lack."""
    names = listed(list(policy.economics.prices)) or "other outcomes"
    with st.container(border=True):
        _uploader(workspace, OTHERS, f"The customers with {names}")
        _held(workspace, OTHERS, policy)


def _uploader(workspace: Workspace, slot: str, label: str) -> None:
    uploads.uploader(label, slot, partial(_take, workspace, slot))
    uploads.show_refusal(slot)


def _held(workspace: Workspace, slot: str, policy: Policy) -> None:
    if (upload := workspace.lists.get(slot)) is None:
        text.caption(_needs(slot, policy))
        return
    label = text.escape(f'Remove "{upload.name}"')
    st.button(label, f"remove.{slot}", on_click=_remove, args=(workspace, slot), icon=":material/close:")
    exports.of_today(upload)
    if isinstance(upload.source, bytes):
        reading.options(upload)


def _remove(workspace: Workspace, *slots: str) -> None:
    for slot in slots:
        workspace.lists.pop(slot, None)


def _needs(slot: str, policy: Policy) -> str:
    days = following.usual_days(policy)
    period = f"in the {days} days from the send" if policy.scorer.recipe else "over as many days as in the test"
    return {
        LIST: "From Send list, with those who were held back: the zip file, or the full record in it.",
        RESULTS: f'A row per customer with their ID and "{policy.scorer.outcome}" {period}, or an orders export.',
        CUSTOMERS: "As they were before the send, unless they are still on Send list. Retraining needs them.",
        OTHERS: f"Their IDs, {period}. Those who were held back count too.",
    }[slot]


def _take(workspace: Workspace, slot: str, name: str, data: bytes) -> None:
    upload = Upload(name, unzipped(data) if slot == LIST else data)
    STORE.admit(upload.nbytes, workspace.lists.get(slot))
    with suppress(Question):
        _ = _record(upload) if slot == LIST else upload.table()
        STORE.admit(upload.nbytes, workspace.lists.get(slot))
    workspace.lists[slot] = upload
    if slot == OTHERS and (results := workspace.lists.get(RESULTS)):  # that answer was about the file before
        results.setting(lambda s: s.follow_up.rows_are).set(None)


def _record(upload: Upload) -> Record:
    table = upload.table(KINDS)
    return upload.cached("record", Same(table), lambda: read_record(table))


def measured(workspace: Workspace, policy: Policy) -> FollowUp | None:
    """The follow-up, or else what stands in its way is drawn. Each question goes to the file that it is about."""
    sent, results, scored = map(workspace.lists.get, SLOTS)
    if sent is None or results is None:
        return None
    asked, result = sent, None
    try:
        with st.spinner("Measuring…"):
            record = _record(sent)
            asked = scored or results
            customers = exports.todays_table(scored, policy) if scored else None
            asked = (others := workspace.lists.get(OTHERS)) or results
            more = others.table() if others else None
            asked = results
            table, options = _happened(results, policy, record), results.settings.follow_up
            earlier = None if scored else _from_send_list(workspace, policy)

            def measure() -> FollowUp:
                if earlier is not None:  # it is used only if it gives the list's own scores
                    try:
                        strict = replace(options, accept_scores=False)
                        return following.measure_list(policy, record, table, earlier, strict, more)
                    except following.EarlySend:
                        raise
                    except InputError:
                        pass
                return following.measure_list(policy, record, table, customers, options, more)

            key = (Same(policy), Same(record), Same(table), Same(customers or earlier), Same(more), options)
            result = results.cached("follow-up", key, measure)
    except UndatedOrders as orders:
        asking = Question(orders.question.replace("(`sent_on`)", "below"), option="sent_on", answers=orders.answers)
        controls.explain(asking, results.setting(lambda s: s.follow_up))
    except InputError as error:
        parts = (asked.setting(lambda s: s.reading), asked.setting(lambda s: s.follow_up))
        controls.explain(error, *parts, asked.setting(lambda s: s.exports))
    return result


def how_read(workspace: Workspace, policy: Policy, result: FollowUp | None) -> None:
    """The guesses about the results, and the answers given, to be changed."""
    if LIST in workspace.lists and RESULTS in workspace.lists:
        with suppress(InputError):
            _how_read(workspace.lists[RESULTS], policy, _record(workspace.lists[LIST]), result)


def _happened(results: Upload, policy: Policy, record: Record) -> Table:
    """The results as they stand or, given the day of the send, added up from orders."""
    given, options, source = results.settings.exports, results.settings.reading, results.source
    if given.sent_on is None or not isinstance(source, bytes):
        return results.table()
    orders = results.cached("orders", (Same(record), Same(policy)), lambda: following.orders_of(policy, record, source))
    choices = following.order_choices(policy, record, given)
    return results.cached("added up", (orders, options, choices), lambda: orders.build(options, choices))


def _from_send_list(workspace: Workspace, policy: Policy) -> Table | None:
    with suppress(InputError):
        if upload := workspace.lists.get("customers"):
            return exports.todays_table(upload, policy)
    return None


def _how_read(results: Upload, policy: Policy, record: Record, result: FollowUp | None) -> None:
    options, orders = results.setting(lambda s: s.follow_up), results.setting(lambda s: s.exports)
    table, columns = results.table(), results.table().frame.columns

    def forget() -> None:
        options.set(FollowUpOptions())
        orders.set(ExportChoices())

    def start_afresh() -> None:
        options.set(FollowUpOptions())
        if orders.get().days == ExportChoices().days:
            orders.part(lambda c: c.days).set(following.usual_days(policy))

    with st.expander("How the results are read", result is None):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if orders.get().sent_on is None:
                _column("Customer ID", options.part(lambda o: o.customer_id), guess_key(record, table), columns)
                _column("Outcome", options.part(lambda o: o.outcome), result.outcomes.name if result else None, columns)
            if any(dtype.is_temporal() for dtype in table.frame.dtypes):
                help = "Give it if the results are an orders export. Only orders from this day on are counted."
                exports.day("Day of the send", orders.part(lambda c: c.sent_on).then(start_afresh), help)
            if orders.get().sent_on:
                help = "The same window as in the test, or earned and promised cannot be compared."
                days = orders.part(lambda c: c.days)
                controls.number("Window (days)", days, 1, max_value=MOST_DAYS, help=help, width=160)
            if options.get() != FollowUpOptions() or orders.get() != ExportChoices():
                st.button("Forget my answers", on_click=forget, type="tertiary")
        if orders.get().sent_on and isinstance(built := results.peek("added up"), Assembled):
            with st.container(horizontal=True):
                for name, label in (("orders_key", "Customer"), ("order_date", "Date"), ("amount", "Amount")):
                    one = orders.part(partial(lambda name, c: getattr(c, name), name))
                    _column(label, one, getattr(built.choices, name), columns)
            reading.notes(export_sentences.built(built))


def _column(label: str, setting: Setting[str | None], guess: str | None, columns: list[str]) -> None:
    shown = replace(setting, get=lambda: setting.get() or guess)
    controls.select(label, shown, columns, optional=True, placeholder="Choose", width=220)


def add_and_retrain(workspace: Workspace, dataset: Dataset, result: FollowUp) -> None:
    """Pool the results with the earlier tests, and start fitting. The page's files are then done with."""
    if RESULTS not in workspace.lists:  # a second click
        return
    workspace.refusals.pop("wave", None)
    try:
        wave = result.wave(f"Month {len(dataset.waves) + 2}")
        STORE.admit(wave.nbytes)
        dataset.add_wave(wave)
    except InputError as error:
        workspace.refusals["wave"] = f"The results were not added. {error}"
        return
    _remove(workspace, *SLOTS, OTHERS)
    if today := workspace.lists.get("customers"):  # or the same people would be held back again
        today.setting(lambda s: s.lists.seed).change(lambda seed: (seed + 1) % 2**31)
        table = _from_send_list(workspace, result.policy)
        if table and result.customers and table.frame.equals(result.customers.table.frame):
            workspace.lists[SPENT] = workspace.lists.pop("customers")
    workspace.saved_model = None
    dataset.fit()


def remove_last_wave(dataset: Dataset, count: int) -> None:
    """`count` is how many there were when the button was drawn, so that a double click removes only one."""
    if len(dataset.waves) == count:
        dataset.waves = dataset.waves[:-1]
        with suppress(InputError):
            dataset.fit()


def scenario_of(dataset: Dataset | None) -> str | None:
    """The simulation that the test came from, if it can go on to another month."""
    name = simulator.scenario_of(dataset) if dataset else None
    return name if name in ONE_OFFER else None


def simulate_month(workspace: Workspace, dataset: Dataset, policy: Policy) -> None:
    """Send the model's list to new simulated customers, and put the three files in place."""
    month = len(dataset.waves) + 2
    # A seed that no simulated test is likely to have had, or these would be the same customers.
    options = ListOptions(holdout=0.1, explore=0.05, seed=1_000_000 + month)

    def run() -> None:
        STORE.admit(500 * _DEMO_CUSTOMERS)
        frames = simulate_send(policy, scenario_of(dataset) or "", _DEMO_CUSTOMERS, options)
        for slot, frame in zip(SLOTS, frames, strict=True):
            workspace.lists[slot] = Upload(f"Month {month} {slot}", frame)

    uploads.attempt(workspace, RESULTS, f"Month {month}", run)
