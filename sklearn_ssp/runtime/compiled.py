"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba import njit
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from sklearn_ssp.runtime.forks import hold_over_forks
from sklearn_ssp.runtime.kernel_cache import add_checks


def _can_cache() -> bool:
    """Numba tries NUMBA_CACHE_DIR, the package's folder and the user's cache, and then raises."""
    try:
        njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CAN_CACHE = _can_cache()
hold_over_forks(global_compiler_lock)


def _compile(**options: Any) -> Callable[[Callable], Any]:
    def decorate(function: Callable) -> Any:
        # Without the GIL, kernels run side by side on plain threads.
        dispatcher = njit(function, cache=CAN_CACHE, nogil=True, error_model="numpy", **options)
        if CAN_CACHE:
            add_checks(dispatcher)
        return dispatcher

    return decorate


# Sums may be reordered into vector instructions. The order is fixed at compile time.
_REORDER = {"reassoc", "contract", "nsz"}

kernel = _compile()
vector_kernel = _compile(fastmath=_REORDER)
# Steps allocate nothing, so they skip reference counting, which would cost more than they do.
step = _compile(_nrt=False)
vector_step = _compile(_nrt=False, fastmath=_REORDER, forceinline=True)


def on_first_compilation(notify: Callable[[], None]) -> AbstractContextManager:
    """Within the context, call `notify` once if a kernel is missing from the cache."""
    pending = [notify]

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
