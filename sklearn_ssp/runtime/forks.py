"""Locks that a forked process can use."""

import os
import threading
from collections.abc import Callable
from typing import Any


def hold_over_forks(lock: Any, then: Callable[[], None] = lambda: None) -> Any:
    """Make a fork wait for the lock. No thread in the child could release it, or end its work.

    `then` runs once the lock is held, before the fork.
    """

    def before() -> None:
        lock.acquire()
        then()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=before, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


# A fork takes the newest lock first. Loading takes the BLAS lock, so it must come after it.
BLAS_LIMIT = hold_over_forks(threading.Lock())
LOADING = hold_over_forks(threading.RLock())  # Held while a language model or its runtime loads.
