"""Threads that give the same numbers however many there are."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from sklearn_ssp.runtime.forks import BLAS_LIMIT

_GROUP_RESIDUES = 2000
_users = 0
_limit = ExitStack()
_controller = cache(ThreadpoolController)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS rounds differently on different numbers of threads, so hold it to one.

    The limit is process-wide: the last of several overlapping users lifts it.
    """
    global _users
    with BLAS_LIMIT:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with BLAS_LIMIT:
            _users -= 1
            if not _users:
                _limit.close()


def count_threads(n_jobs: int | None) -> int:
    """Threads to start in this process. Inside a joblib worker, "all" means that worker's share."""
    backend, _ = get_active_backend()
    if n_jobs == -1 and (backend.nesting_level or _in_dask_task()):
        # joblib gives each process its share of the cores this way. Threads and tasks have one.
        is_process = not _in_dask_task() and threading.current_thread() is threading.main_thread()
        return int(os.environ.get("OMP_NUM_THREADS", "1").split(",")[0]) if is_process else 1
    if getattr(backend, "supports_sharedmem", False):
        return effective_n_jobs(n_jobs)
    with parallel_config(backend="threading"):  # A cluster would count all its machines' cores.
        return effective_n_jobs(n_jobs)


def _in_dask_task() -> bool:
    """joblib reports no nesting there, so each task would start a thread for every core."""
    worker = sys.modules.get("distributed.worker")
    return hasattr(getattr(worker, "thread_state", None), "execution_state")


def uses_other_processes() -> bool:
    """Whether the user has chosen a joblib backend of processes, and this is not its worker."""
    backend, _ = get_active_backend(prefer="threads")
    return not (getattr(backend, "supports_sharedmem", False) or _in_dask_task())


@contextmanager
def thread_map(n_jobs: int | None) -> Iterator[Callable]:
    """A `map` on threads, for tasks of a millisecond: joblib polls only every ten."""
    n_threads = 1 if n_jobs == 1 else count_threads(n_jobs)
    with single_threaded_blas(), ThreadPoolExecutor(n_threads) as pool:
        try:
            yield pool.map if n_threads > 1 else map
        finally:
            pool.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for every task.


class _SentOnce:
    """A function that joblib sends to a Dask cluster once, with the model that it is bound to.

    joblib does so for arguments that look large. Otherwise it pickles the model for every task.
    """

    def __init__(self, function: Callable) -> None:
        self.function = function

    def __sizeof__(self) -> int:
        return 1 << 20


def _map_share(sent: _SentOnce, items: Sequence[Any]) -> list[Any]:
    with single_threaded_blas():
        return [sent.function(item) for item in items]


def _count_workers(n_jobs: int | None, shared: bool = False) -> int:
    return (count_threads if shared or not uses_other_processes() else effective_n_jobs)(n_jobs)


def map_in_groups(
    function: Callable[[list], Iterable],
    items: Sequence[Any],
    n_jobs: int | None,
    size: Callable = len,
) -> list[Any]:
    """Like `parallel_map`, for a function from a list of proteins to a result for each.

    A step of a network takes microseconds on one protein, less than passing the interpreter's lock
    between threads. On a group it takes long enough for threads to pay.
    """
    sizes = np.array([size(item) for item in items])
    limit = min(_GROUP_RESIDUES, sizes.sum() / (2 * _count_workers(n_jobs)))
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // limit, prepend=-1)).tolist()
    groups = [list(items[start:stop]) for start, stop in pairwise([*starts, len(items)])]

    def of_group(group: list) -> list:
        return list(function(group))

    if uses_other_processes() or len(groups) < 2:
        results = parallel_map(of_group, groups, n_jobs)
    else:
        with thread_map(n_jobs) as map_tasks:
            results = list(map_tasks(of_group, groups))
    return [result for group in results for result in group]


def parallel_map(
    function: Callable, items: Iterable[Any], n_jobs: int | None, shared: bool = False
) -> list[Any]:
    """``list(map(function, items))`` on joblib's workers, which `shared` holds to threads."""
    items, sent = list(items), _SentOnce(function)
    elsewhere = not shared and uses_other_processes()
    n_workers = min(_count_workers(n_jobs, shared), len(items))
    if n_workers <= 1:
        return _map_share(sent, items)
    size = max(1, len(items) // (16 * n_workers))
    shares = Parallel(n_workers, backend=None if elsewhere else "threading")(
        delayed(_map_share)(sent, items[start : start + size])
        for start in range(0, len(items), size)
    )
    return [result for share in shares for result in share]
