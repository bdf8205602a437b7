"""The random numbers that kernels draw."""

import numpy as np

from sklearn_ssp.runtime.compiled import step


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
