"""Sharing array work among the cores. NumPy and polars release the interpreter while they compute."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

A = TypeVar("A")
T = TypeVar("T")
_CHUNK = 1 << 16  # rows that stay in the processor's cache
_FEWEST_ROWS = 20_000  # below this the time is Python's, and threads only add to it


def cores() -> int:
    return min(int(cpu_count()), 8)


def in_parallel(work: Callable[[A], T], items: Iterable[A], rows: int) -> list[T]:
    """The results in order. `rows` is how many each item covers."""
    if rows < _FEWEST_ROWS:
        return list(map(work, items))
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))


def hand_back_memory() -> None:
    """The C library keeps what each thread has freed for that thread. Have it return that, where it can."""
    import pyarrow

    pyarrow.system_memory_pool().release_unused()


def one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item while the caller works on this one."""
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = worker.submit(next, items, None)
            yield item


def chunks(rows: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, max(rows, 1), _CHUNK)]


def in_chunks(work: Callable[[slice], T], rows: int) -> list[T]:
    parts = chunks(rows)
    return in_parallel(work, parts, _CHUNK) if len(parts) > 3 else list(map(work, parts))
