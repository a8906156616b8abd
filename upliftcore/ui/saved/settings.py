"""A settings file in the dashboard: applying it to an export, and saying what that did."""

from contextlib import suppress
from dataclasses import dataclass, replace

import streamlit as st

from upliftcore.analysis.reuse import Misfit, drop_misfits, lasting_lists, unvouched
from upliftcore.analysis.settings import Settings
from upliftcore.errors import InputError
from upliftcore.lists.options import ListOptions
from upliftcore.report.words import saved_sentences
from upliftcore.ui import text
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.shelf import STARTING_SETTINGS, Upload
from upliftcore.ui.session.store import Workspace
from upliftcore.ui.setting import Setting


@dataclass
class Applied:
    """What became of some saved settings on one export."""

    name: str
    before: Settings
    misfits: list[Misfit] | None = None
    """None until the export can be read."""
    agreed: bool = False


def _applied(dataset: Dataset) -> Setting[Applied | None]:
    return dataset.view("applied settings", None)


def apply(dataset: Dataset, name: str, saved: Settings) -> None:
    """Settings from the terminal say nothing of lists, and then the dashboard's holdback stays."""
    applied = Applied(name, dataset.settings)
    _switch(dataset, replace(saved, lists=dataset.settings.lists) if saved.lists == ListOptions() else saved)
    _applied(dataset).set(applied)
    _check(dataset, applied)


def _switch(dataset: Dataset, settings: Settings) -> None:
    """Fitted models outlast a change of the fitting options, and would be taken for the new options' own."""
    if settings.fitting != dataset.settings.fitting:
        dataset.drop_jobs()
    dataset.settings = settings


def apply_to_list(workspace: Workspace, upload: Upload) -> None:
    """Start today's customers with the list options chosen for the last file, or else those of the settings file."""
    saved = workspace.settings_file[1].lists if workspace.settings_file else ListOptions()
    if (last := workspace.last_customers) and lasting_lists(last.settings.lists) != STARTING_SETTINGS.lists:
        saved = lasting_lists(last.settings.lists)
    if saved == ListOptions() or upload.settings != STARTING_SETTINGS:
        return
    upload.settings = replace(upload.settings, lists=saved)


def _check(dataset: Dataset, applied: Applied) -> None:
    if applied.misfits is None:
        with suppress(InputError):
            applied.misfits = drop_misfits(dataset)


def notice(workspace: Workspace) -> None:
    """For the top of a page that takes a test. It ends the page until the analyst agrees to any serious misfit."""
    dataset = workspace.dataset
    applied = _applied(dataset).get() if dataset else None
    if dataset is None or applied is None:
        if workspace.settings_file:
            with st.container(horizontal=True, vertical_alignment="center"):
                text.alert("info", f'The settings in "{workspace.settings_file[0]}" will apply to the next upload.')
                st.button("Do not use them", on_click=_forget, args=(workspace,))
        return
    _check(dataset, applied)
    findings = [one.finding for one in applied.misfits or ()]
    if not applied.agreed and any(one.serious for one in applied.misfits or ()):
        text.answer(f'The settings from "{applied.name}" do not all fit this file.')
        text.alert("warning", " ".join(findings))
        with st.container(horizontal=True):
            st.button("Go on without what is missing", on_click=setattr, args=(applied, "agreed", True))
            st.button("Do not use these settings", on_click=_forget, args=(workspace,))
        st.stop()
    with suppress(InputError):
        findings.append(saved_sentences.unvouched(unvouched(dataset), "You can change that below.") or "")
    with st.container(horizontal=True, vertical_alignment="center"):
        said = [f'The settings from "{applied.name}" are in use.', saved_sentences.choices(dataset.settings)]
        text.alert("info", " ".join(filter(None, said)))
        st.button("Do not use these settings", on_click=_forget, args=(workspace,))
    text.alert("warning", " ".join(findings).strip())


def _forget(workspace: Workspace) -> None:
    workspace.settings_file = None
    if (dataset := workspace.dataset) and (applied := _applied(dataset).get()):
        _switch(dataset, applied.before)
        _applied(dataset).set(None)
