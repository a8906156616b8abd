"""Getting files in. One that fails leaves the work in place."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from upliftcore.data.exports.assembling import Exports
from upliftcore.data.exports.choices import Recipe
from upliftcore.errors import InputError, Question
from upliftcore.models.features.encoding import require_columns
from upliftcore.reading import Kind, ReadOptions
from upliftcore.reading.formats.layout import unique_names
from upliftcore.storage.saved_model import load_model
from upliftcore.ui import state, text
from upliftcore.ui.saved import opening, settings
from upliftcore.ui.session import carry_over, received
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.shelf import Upload
from upliftcore.ui.session.store import SPENT, STORE, Workspace

_ARRIVED = "files that have arrived"


def uploader(label: str, slot: str, take: Callable[[str, bytes], None], help: str | None = None) -> None:
    """Hands each upload to `take`, then empties itself. If `take` refuses the file, its reason stays on screen."""
    files_uploader(label, slot, lambda files: take(*files.popitem()), help, several=False)


def files_uploader(
    label: str, slot: str, take: Callable[[dict[str, bytes]], None], help: str | None = None, *, several: bool = True
) -> None:
    """The same for files that are dropped together, which `take` gets by name."""
    # The key is this tab's own, and a callback takes the files: the next run may be of another analysis or of none, and
    # may not draw this uploader at all.
    turn = st.session_state.setdefault(f"upload.{slot}", 0)
    key = f"upload.{slot}.{turn}"

    def arrived() -> None:
        given = st.session_state[key]
        if files := (given if isinstance(given, list) else [given] if given else []):
            st.session_state[f"upload.{slot}"] = turn + 1
            st.session_state[_ARRIVED] = slot, take, files

    st.file_uploader(label, accept_multiple_files=several, key=key, help=help, on_change=arrived)
    receive()  # for a page that is redrawn without its frame


def receive() -> None:
    """Load the files that this tab has just uploaded, before any page is drawn."""
    if _ARRIVED not in st.session_state:
        return
    with st.container(key="reading"), st.spinner("Reading the file…"):
        slot, take, files = st.session_state.pop(_ARRIVED)
        named = dict(zip(unique_names([one.name for one in files]), (one.getvalue() for one in files), strict=True))
        attempt(state.workspace(), slot, " + ".join(named), lambda: take(named))
        for file in files:
            received.release(file.file_id)
    st.rerun()


def attempt(workspace: Workspace, slot: str, name: str, action: Callable[[], None]) -> None:
    workspace.dismiss(slot)
    try:
        action()
    except InputError as error:
        workspace.refusals[slot] = f'"{name}" was not loaded. {error}'


def show_refusal(slot: str) -> bool:
    """Why the last file was not loaded, until it is dismissed."""
    workspace = state.workspace()
    if refusal := workspace.refusals.get(slot):
        reason, button = st.columns([7, 1], vertical_alignment="center")
        with reason:
            text.alert("error", refusal)
        button.button("Dismiss", f"dismiss.{slot}", on_click=workspace.dismiss, args=(slot,))
    return bool(refusal)


def open_dataset(dataset: Dataset) -> None:
    """Make this the analysis. If it cannot be one and there is already another, it is held as refused instead."""
    workspace = state.workspace()
    current, dropped = workspace.dataset, workspace.least_missed()
    STORE.admit(dataset.nbytes, dropped)
    carry_over.inherit_analysis(dataset, current)
    with suppress(Question):
        _read(dataset)
        STORE.admit(dataset.nbytes, dropped)
        try:
            dataset.campaign()
        except InputError as error:
            if current and not dataset.exports and not isinstance(error, Question) and not _is_response_file(dataset):
                workspace.refused = dataset
                raise
    workspace.switch_to(dataset)


def _read(upload: Upload) -> None:
    """Refuse what cannot be read. Exports need only open, since a page has controls for all else that can be wrong."""
    try:
        upload.table()
    except InputError:
        if upload.exports is None:
            raise
        upload.layout()


def _is_response_file(dataset: Dataset) -> bool:
    with suppress(InputError):
        return dataset.lacks_treatment() and bool(dataset.response_file())
    return False


def campaign_uploader(label: str) -> None:
    """For a test, or for saved work."""

    def take(files: dict[str, bytes]) -> None:
        workspace = state.workspace()
        if tables := opening.open_saved(workspace, files):
            dataset = _dataset_of(tables)
            if workspace.settings_file:
                settings.apply(dataset, *workspace.settings_file)
            open_dataset(dataset)

    files_uploader(label, "campaign", take)


def _dataset_of(files: dict[str, bytes]) -> Dataset:
    """Several files are exports. So are a send log and orders that come one after the other."""
    current = state.workspace().dataset
    if len(files) == 1 and current and isinstance(current.source, bytes) and current.name not in files:
        pair = {current.name: current.source} | files
        if not current.jobs and Exports(pair).are_a_test(ReadOptions()):
            files = pair
    name = " + ".join(files)
    return Dataset(name, Exports(files) if len(files) > 1 else files[name])


def offer_other_file() -> None:
    """A way into a file that was refused, a way back to the earlier analysis, and a way out of inherited settings."""
    workspace = state.workspace()
    dataset = workspace.dataset
    if show_refusal("campaign") and dataset is not None:
        text.caption(f'Your analysis of "{dataset.name}" is unchanged.')
    if dataset is not None and dataset.inheritance and not dataset.jobs:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.alert("info", dataset.inheritance)
            st.button("Start afresh", on_click=dataset.start_afresh)
    ways = ((workspace.refused, 'Open "{}" and choose its columns'), (workspace.aside, 'Go back to "{}"'))
    with st.container(horizontal=True):
        for other, wording in ways:
            if other is not None:
                label, switch = text.escape(wording.format(other.name)), partial(workspace.switch_to, other)
                st.button(label, f"open.{other.id}", on_click=switch, type="tertiary", icon=":material/swap_horiz:")


def model_uploader() -> None:
    """A saved model, to use in place of the campaign's."""
    workspace = state.workspace()
    uploader("Saved model", "model", lambda _, data: setattr(workspace, "saved_model", load_model(data)))
    show_refusal("model")


def list_uploader(label: str, slot: str, kinds: dict[str, Kind], recipe: Recipe | None = None) -> Upload | None:
    """A file of customers to score, with the columns in `kinds`; or exports, for a `recipe` to build them from."""
    workspace = state.workspace()

    def take(files: dict[str, bytes]) -> None:
        exports, earlier = Exports(files, today=True, recipe=recipe), workspace.lists.get(slot)
        if recipe and not exports.are_built(ReadOptions()):
            exports = (earlier and earlier.exports and earlier.exports.completed_by(files, ReadOptions())) or exports
            upload = Upload(" + ".join(exports.files), exports)
        else:
            upload = Upload(*files.popitem())
        STORE.admit(upload.nbytes, workspace.lists.get(slot))
        last = workspace.last_customers if slot == "customers" else earlier
        if not carry_over.inherit(upload, last, kinds) and slot == "customers":
            settings.apply_to_list(workspace, upload)
        if workspace.dataset and not upload.settings.lists.seed:
            upload.setting(lambda s: s.lists.seed).set(len(workspace.dataset.waves))  # a new holdback each month
        with suppress(Question):
            if upload.exports:
                _read(upload)
            else:
                require_columns(upload.table(kinds), kinds)
            STORE.admit(upload.nbytes, workspace.lists.get(slot))
        workspace.lists[slot] = upload
        if slot == "customers":
            workspace.lists.pop(SPENT, None)

    files_uploader(label, slot, take, several=recipe is not None)
    show_refusal(slot)
    return workspace.lists.get(slot)
