"""Threads that give the same numbers however many there are."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users = 0
_limit = ExitStack()
_controller = cache(ThreadpoolController)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS rounds differently on different numbers of threads, so hold it to one.

    The limit is process-wide: the last of several overlapping users lifts it.
    """
    global _users
    with _lock:
        if not _users:
            # Freeing one large block teaches glibc to keep freed memory, instead of mapping and
            # faulting in every layer's output afresh. It saves a quarter of the time.
            np.empty(30 << 20, dtype=np.uint8)
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@contextmanager
def thread_map(n_jobs: int | None) -> Iterator[Callable]:
    """A `map` on threads, for tasks of a millisecond: joblib waits ten between looks."""
    n_threads = effective_n_jobs(n_jobs)
    with single_threaded_blas(), ThreadPoolExecutor(n_threads) as pool:
        try:
            yield pool.map if n_threads > 1 else map
        finally:
            pool.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for every task.


def _run_share(function: Callable, items: Sequence[Any]) -> list[Any]:
    with single_threaded_blas():
        return [function(item) for item in items]


def parallel_map(
    function: Callable, items: Iterable[Any], n_jobs: int | None, shared: bool = False
) -> list[Any]:
    """``list(map(function, items))`` on joblib's workers, which `shared` holds to threads."""
    items = list(items)
    n_workers = min(effective_n_jobs(n_jobs), len(items))
    if n_workers <= 1:
        return _run_share(function, items)
    size = max(1, len(items) // (16 * n_workers))
    shares = Parallel(n_workers, prefer="threads", require="sharedmem" if shared else None)(
        delayed(_run_share)(function, items[start : start + size])
        for start in range(0, len(items), size)
    )
    return [result for share in shares for result in share]
