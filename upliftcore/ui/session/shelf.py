"""What a browser keeps on the server beside its analyses: how its pages are set, and its uploaded files."""

import secrets
from collections.abc import Callable
from typing import Any, TypeVar

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.settings import Settings
from upliftcore.data.exports.assembling import Exports
from upliftcore.lists.options import ListOptions
from upliftcore.reading import Source, Table
from upliftcore.ui.setting import Setting

T = TypeVar("T")
STARTING_SETTINGS = Settings(lists=ListOptions(holdout=0.1))


class Shelf:
    """For choices that change only what a page shows, and no result."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(4)
        self._views: dict[str, Any] = {}

    def view(self, name: str, default: T) -> Setting[T]:
        views = self._views
        return Setting(f"{self.id}.{name}", lambda: views.get(name, default), lambda new: views.__setitem__(name, new))

    def forget(self, prefix: str) -> None:
        for name in [name for name in self._views if name.startswith(prefix)]:
            del self._views[name]


class Upload(Analysis, Shelf):
    """A file, with settings that widgets can change."""

    name: str
    discarded = False

    def __init__(self, name: str, source: Source | Exports, settings: Settings = STARTING_SETTINGS) -> None:
        Analysis.__init__(self, source, settings, name=name)
        Shelf.__init__(self)

    def setting(self, pick: Callable[[Settings], T]) -> Setting[T]:
        return Setting(self.id, lambda: self.settings, lambda new: setattr(self, "settings", new)).part(pick)

    @property
    def from_a_project(self) -> Setting[bool]:
        """Whether it was saved earlier, so that its opt-outs may be out of date."""
        return self.view("from a project", False)

    @property
    def nbytes(self) -> int:
        """The table, with room for the scores and rankings that will be made from it."""
        table, exports = self.peek("assembled" if self.exports else "table"), self.exports.nbytes if self.exports else 0
        if isinstance(table, Table):
            return exports + table.nbytes + 300 * table.frame.height
        return exports or (len(self.source) if isinstance(self.source, bytes) else 0)

    def discard(self) -> None:
        """Let go of the file and of all that was made from it, even if something still refers to this object."""
        vars(self).update(vars(type(self)("", b"")), discarded=True)
