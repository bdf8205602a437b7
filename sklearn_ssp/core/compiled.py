"""How kernels are compiled, and the random numbers that they draw."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numba import njit
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from sklearn_ssp.core.kernel_cache import add_checks
from sklearn_ssp.forks import hold_over_forks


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


def new_stream(seed: int | np.integer) -> np.ndarray:
    """The state of a SplitMix64 generator, which kernels can inline, unlike NumPy's."""
    return np.array([seed], dtype=np.uint64)


@step
def uniform(stream: np.ndarray) -> float:
    """The next number in [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@step
def below(stream: np.ndarray, stop: int) -> int:
    """The next integer in [0, stop)."""
    return int(uniform(stream) * stop)
