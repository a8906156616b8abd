"""One level of parallelism, with progress and a way to stop."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from upliftcore.parallel import cores

Progress = Callable[[float, str], None]
"""Told the share of the work done, and what is going on. It may raise, to stop the work."""

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


def quiet(done: float, doing: str) -> None:
    """The progress report that tells nobody."""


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


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """Tasks start in the order given. On an error, those not yet started are dropped."""
    pool = ThreadPoolExecutor(cores())
    with single_threaded_blas():
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
