"""Locks that a forked process can use."""

import os
from typing import Any


def hold_over_forks(lock: Any) -> Any:
    """Make a fork wait for the lock. No thread in the child could release it, or end its work."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
