"""Results kept beside the settings that they came from, so that none can go stale."""

import threading
from collections.abc import Callable
from typing import TypeVar, cast

from upliftcore.errors import InputError

T = TypeVar("T")


class Same:
    """In a key, stands for this very object, without comparing what is in it."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and other.value is self.value


class Cache:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, object]] = {}
        self._lock = threading.RLock()

    def cached(self, slot: str, key: object, compute: Callable[[], T]) -> T:
        """One result a slot, computed again when its key changes. An `InputError` is a result too."""
        with self._lock:
            if slot not in self._kept or self._kept[slot][0] != key:
                try:
                    self._kept[slot] = key, compute()
                except InputError as error:
                    self._kept[slot] = key, error
            value = self._kept[slot][1]
        if isinstance(value, InputError):
            raise value.with_traceback(None)
        return cast(T, value)

    def peek(self, slot: str) -> object:
        return self._kept.get(slot, (None, None))[1]
