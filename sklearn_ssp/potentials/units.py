"""The check that coordinates are in angstroms."""

import numpy as np

from sklearn_ssp.errors import InputError

_MEDIAN_STEP = (2.5, 4.5)  # Between neighbouring C-alpha atoms, with a wide margin.
_FEWEST_STEPS = 4  # With fewer, chain breaks could decide the median.


def check_angstroms(alpha_carbons: np.ndarray, advice: str) -> None:
    """Refuse a chain in another unit. NaN marks a missing atom, and `advice` ends the message."""
    steps = np.linalg.norm(np.diff(alpha_carbons, axis=0), axis=1)
    steps = steps[np.isfinite(steps)]
    if len(steps) >= _FEWEST_STEPS and not _MEDIAN_STEP[0] < np.median(steps) < _MEDIAN_STEP[1]:
        raise InputError(
            f"neighbouring C-alpha atoms lie {np.median(steps):.2f} apart, not 3.8: "
            f"the coordinates must be in angstroms, {advice}"
        )
