"""Analysts' work, held in the server's memory and nowhere else."""

import gc
import math
import os
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from upliftcore.analysis.settings import Settings
from upliftcore.errors import InputError
from upliftcore.lists.policy import Policy
from upliftcore.parallel import hand_back_memory
from upliftcore.reading.wording import counted
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.shelf import Shelf, Upload
from upliftcore.ui.setting import Setting

_RESTARTED = "The server has restarted, so any earlier files and settings are gone: it keeps nothing on disk."
_RAISE = "have whoever runs the server raise UPLIFTCORE_MEMORY_GB"
_IN_USE_SECONDS = 60
SPENT = "last month's customers"
"""The slot of a file whose list has been followed up. Its consent is out of date, so it only hands on its settings."""


@dataclass(frozen=True)
class Download:
    """A file that waits for its owner's browser to fetch it."""

    ticket: str
    name: str
    data: bytes


class Workspace(Shelf):
    """One browser's work."""

    def __init__(self) -> None:
        super().__init__()
        self.last_seen = 0.0
        self.notice: str | None = None
        """Why earlier work is gone, until that has been said."""
        self.dataset: Dataset | None = None
        self.aside: Dataset | None = None
        """An earlier analysis, which one click brings back."""
        self.refused: Dataset | None = None
        """A file that could be read but not analysed, and that other roles might yet suit."""
        self.lists: dict[str, Upload] = {}
        self.saved_model: Policy | None = None
        self.settings_file: tuple[str, Settings] | None = None
        """The name and content of one that is applied to each test that is uploaded."""
        self.downloads: dict[str, Download] = {}
        """The latest under each file name."""
        self.refusals: dict[str, str] = {}
        """Why the last file given to each uploader was not loaded."""
        self.bound: dict[str, Setting[Any]] = {}
        """What each widget changes. Its callback looks here, since Streamlit would keep whatever it referred to."""
        self._drawn: list[Upload] = []

    @property
    def uploads(self) -> list[Upload]:
        return [one for one in (self.dataset, self.aside, self.refused, *self.lists.values()) if one is not None]

    @property
    def last_customers(self) -> Upload | None:
        """The file that the latest send list was made from."""
        return self.lists.get("customers") or self.lists.get(SPENT)

    @property
    def holds_data(self) -> bool:
        """Whether there is anything to clear but how its pages are set."""
        about_pages = ("id", "_views", "bound", "last_seen", "notice")
        return any(value for name, value in vars(self).items() if name not in about_pages)

    @property
    def nbytes(self) -> int:
        waiting = sum(len(made.data) for made in list(self.downloads.values()))
        return waiting + sum(upload.nbytes for upload in self.uploads)

    def least_missed(self) -> Dataset | None:
        """The analysis that a new one would push out. A simulation never pushes out work on the analyst's own file."""
        if self.dataset is None or not self.dataset.has_work:
            return self.dataset
        if self.aside is None:
            return None
        return min(self.aside, self.dataset, key=lambda one: (not one.simulated, bool(one.jobs)))

    def switch_to(self, dataset: Dataset) -> None:
        """Make this the analysis, and keep one other aside."""
        if dataset.discarded:  # a button in another tab has outlived it
            return
        dropped = None if dataset in (self.aside, self.dataset) else self.least_missed()
        kept = (one for one in (self.dataset, self.aside) if one not in (dataset, dropped, None))
        self.dataset, self.aside, self.saved_model = dataset, next(kept, None), None
        self.dismiss("campaign")
        if dropped is not None:
            dropped.drop_jobs()

    def dismiss(self, slot: str) -> None:
        """Forget that a file was refused."""
        self.refusals.pop(slot, None)
        if slot == "campaign":
            self.refused = None

    def discard_dropped(self) -> None:
        """Call before drawing a page. Streamlit never forgets a widget's callback, nor the file that it refers to."""
        earlier, self._drawn = self._drawn, self.uploads
        if dropped := [upload for upload in earlier if upload not in self._drawn]:
            self._discard(dropped)

    def clear(self, notice: str | None = None) -> None:
        """Remove everything. It is done in place, since a tab that is still open may yet hand it a file."""
        held = [*self.uploads, *self._drawn]
        self.bound.clear()
        vars(self).update(vars(Workspace()), notice=notice, last_seen=self.last_seen, bound=self.bound)
        self._discard(held)

    def _discard(self, uploads: list[Upload]) -> None:
        for name in [name for name in list(self.bound) if name.startswith(tuple(one.id for one in uploads))]:
            self.bound.pop(name, None)
        for upload in uploads:
            upload.discard()
        gc.collect()
        hand_back_memory()


class Store:
    def __init__(self, expiry_seconds: float, most_bytes: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.expiry_seconds, self.most_bytes, self._clock = expiry_seconds, most_bytes, clock
        self._workspaces: dict[str, Workspace] = {}
        self._lock = threading.Lock()
        self.id = secrets.token_hex(4)
        """Starts each token, so that one from before a restart is known."""
        self._sweeper: threading.Timer | None = None

    def open(self, token: str) -> Workspace:
        self.sweep()
        with self._lock:
            if (workspace := self._workspaces.get(token)) is None:
                workspace = self._workspaces[token] = Workspace()
                workspace.notice = None if token.startswith(self.id) else _RESTARTED
            workspace.last_seen = self._clock()
            if self._sweeper is None:
                self._sweep_later()
        return workspace

    def download(self, token: str, ticket: str) -> Download | None:
        """The file with this ticket, if it is this browser's."""
        workspace = self._workspaces.get(token)
        made = list(workspace.downloads.values()) if workspace else []
        return next((one for one in made if one.ticket == ticket), None)

    def sweep(self) -> None:
        """Remove work that has lain idle for too long."""
        for workspace in list(self._workspaces.values()):
            if self._clock() - workspace.last_seen > self.expiry_seconds and workspace.holds_data:
                idle = _duration(self.expiry_seconds)
                workspace.clear(
                    f"Your earlier files and settings were removed from the server after {idle} without use."
                )

    def admit(self, nbytes: int, replacing: Upload | None = None) -> None:
        """Refuse what does not fit. Nobody's work is dropped to make room."""
        held = sorted((one.last_seen, one.nbytes) for one in list(self._workspaces.values()))
        used = sum(size for _, size in held) - (replacing.nbytes if replacing else 0)
        if used + nbytes <= self.most_bytes:
            return
        needs, cap = f"This file needs about {nbytes / 1e6:,.0f} MB", f"{self.most_bytes / 1e6:,.0f} MB"
        if nbytes > self.most_bytes:
            raise InputError(f"{needs}, and the server may hold only {cap}. Use fewer rows or columns, or {_RAISE}.")
        full, now, freed = f"{needs}, and the server has too little left of its {cap}", self._clock(), 0
        for last_seen, size in held:  # in the order that they will expire
            freed += size
            if used - freed + nbytes <= self.most_bytes and now - last_seen > _IN_USE_SECONDS:
                raise InputError(
                    f"{full}, because it is keeping work that was left in other browsers. Unless they come back to it, "
                    f"there will be room in {_duration(last_seen + self.expiry_seconds - now)}. To go on sooner, "
                    f'ask colleagues to click "Clear my data", or {_RAISE}.'
                )
        raise InputError(
            f"{full}, because of work that is open now. Clear any data of your own, use fewer rows or columns, "
            f"or {_RAISE}."
        )

    def _sweep_later(self) -> None:
        def sweep_and_repeat() -> None:
            self.sweep()
            self._sweep_later()

        self._sweeper = threading.Timer(min(60, self.expiry_seconds), sweep_and_repeat)
        self._sweeper.daemon = True
        self._sweeper.start()


def _duration(seconds: float) -> str:
    """Such as "2 hours 5 minutes", rounded up."""
    hours, minutes = divmod(max(1, math.ceil(seconds / 60)), 60)
    return " ".join(counted(count, unit) for count, unit in ((hours, "hour"), (minutes, "minute")) if count)


STORE = Store(
    expiry_seconds=3600 * float(os.environ.get("UPLIFTCORE_EXPIRY_HOURS", "12")),
    most_bytes=1e9 * float(os.environ.get("UPLIFTCORE_MEMORY_GB", "12")),
)
