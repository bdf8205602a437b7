"""Progress bars, on standard error."""

from typing import Any

from tqdm import tqdm
from tqdm.std import TqdmDefaultWriteLock

from sklearn_ssp.runtime.forks import hold_over_forks

_QUIET_SECONDS = 2
hold_over_forks(TqdmDefaultWriteLock.th_lock)  # Even a hidden bar takes it.


def progress_bar(verbose: bool | None, description: str, **options: Any) -> tqdm:
    """With `verbose` None, a bar shows only on a terminal, and only once the work proves long."""
    return tqdm(
        desc=description,
        disable=None if verbose is None else not verbose,
        delay=0 if verbose else _QUIET_SECONDS,
        leave=False,
        **options,
    )


def fraction_bar(verbose: bool | None, description: str, total: float) -> tqdm:
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    # The margin keeps rounding in the sum of many small updates from passing the total.
    return progress_bar(verbose, description, total=total * (1 + 1e-6), bar_format=layout)
