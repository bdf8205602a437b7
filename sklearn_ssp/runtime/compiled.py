"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba import njit
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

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


def _kernel(**options: Any) -> Callable[[Callable], Any]:
    # Without the GIL, kernels run side by side on plain threads.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def decorate(function: Callable) -> Any:
        dispatcher = njit(function, cache=CAN_CACHE, **options)
        if CAN_CACHE:
            add_checks(dispatcher)
        return dispatcher

    return decorate


def _step(fastmath: Any = False, forceinline: bool = False) -> Callable[[Callable], Any]:
    """A step is compiled only as part of the kernels that call it, which shortens the first run.

    It allocates nothing, so it skips reference counting, which would cost more than it does.
    """
    return register_jitable(
        _nrt=False, error_model="numpy", fastmath=fastmath, forceinline=forceinline
    )


# Sums may be reordered into vector instructions. The order is fixed at compile time.
_REORDER = {"reassoc", "contract", "nsz"}

kernel, vector_kernel = _kernel(), _kernel(fastmath=_REORDER)
step, vector_step = _step(), _step(_REORDER, forceinline=True)
inline_step = _step(forceinline=True)  # For those that take less time than passing their arrays.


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
