"""One level of parallelism, with progress and a way to stop."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Progress = Callable[[float, str], None]
"""Told the share of the work done, and what is going on. It may raise, to stop the work."""

A = TypeVar("A")
T = TypeVar("T")
_CHUNK = 1 << 16
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


def quiet(done: float, doing: str) -> None:
    """The progress report that tells nobody."""


def cores() -> int:
    return min(int(cpu_count()), 8)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is process-wide, so it is lifted when the last of several fits ends. It also fixes the rounding."""
    global _users
    with _lock:
        _users += 1
        if _users == 1:
            _limit.enter_context(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()


def in_parallel(work: Callable[[A], T], items: Iterable[A]) -> list[T]:
    """For NumPy's arithmetic, which releases the interpreter."""
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))


def in_chunks(work: Callable[[slice], T], rows: int) -> list[T]:
    """Work on runs of rows that are short enough to stay in the processor's cache."""
    return in_parallel(work, [slice(start, start + _CHUNK) for start in range(0, max(rows, 1), _CHUNK)])


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """Tasks start in the order given. On an error, those not yet started are dropped."""
    pool = ThreadPoolExecutor(cores())
    with single_threaded_blas():
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
