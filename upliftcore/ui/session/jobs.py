"""Fitting in the background, so that a click or a page switch does not interrupt it."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from upliftcore.errors import InputError
from upliftcore.models.workers import Progress

T = TypeVar("T")
_places = threading.BoundedSemaphore(5)  # more jobs than this wait their turn


class Cancelled(Exception):
    pass


class Job(Generic[T]):
    """Work that yields better and better results. Until it ends well, `earlier` stays in place."""

    def __init__(self, key: object, work: Callable[[Progress], Iterable[T]], earlier: T | None = None) -> None:
        self.key, self.result = key, earlier
        self.done, self.doing = 0.0, ""
        self.running = True
        self.error: InputError | None = None
        self.cancelled = False
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def cancel(self) -> None:
        self.cancelled, self.running = self.running, False

    def discard(self) -> None:
        """Cancel, and let go of the result, since Streamlit keeps the job for as long as the tab is open."""
        self.cancel()
        self.key = self.result = self.error = None

    def _report(self, done: float, doing: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.done, self.doing = done, doing

    def _run(self, work: Callable[[Progress], Iterable[T]]) -> None:
        first_time, latest = self.result is None, self.result
        try:
            with _places:
                self._report(0.0, "")
                for latest in work(self._report):
                    self._report(self.done, self.doing)
                    if first_time:
                        self.result = latest
            self.result = latest
        except Cancelled:
            pass
        except InputError as error:
            self.error = error
        except Exception as error:  # nobody is waiting on this thread, so the page must be told
            logging.getLogger(__name__).exception("Fitting failed")
            self.error = InputError(f"Fitting failed ({type(error).__name__}). The server's log has the details.")
        finally:
            self.running = False
