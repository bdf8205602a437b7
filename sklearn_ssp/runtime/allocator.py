"""Where arrays get their memory."""

from math import prod

import numpy as np

_JUST_UNDER_GLIBC_LIMIT = 30 << 20  # Bytes. A block of over 32 MiB has no effect.
_CACHE_LINE = 64


def keep_freed_memory() -> None:
    """Make glibc reuse freed arrays, instead of mapping new pages for each layer's output.

    It maps only blocks that are larger than any mapped block freed so far, so one call serves the
    whole process. Fitting a local network of width 64 then takes 1,300 page faults instead of
    130,000, and a fifth less CPU time. Other allocators are unaffected.
    """
    np.empty(_JUST_UNDER_GLIBC_LIMIT, dtype=np.uint8)


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An array that starts a cache line. In NumPy's own, every other vector may straddle two."""
    size = prod(shape) * dtype.itemsize
    block = np.empty(size + _CACHE_LINE, dtype=np.uint8)
    start = -block.ctypes.data % _CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)
