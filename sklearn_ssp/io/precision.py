"""How many decimals a file gives to the tracks whose unit is known."""

import numpy as np

from sklearn_ssp.tracks import Track

# Far finer than any prediction is right. Other tracks may have any scale, so they stay whole.
_DECIMALS = {"rsa": 3, "phi": 1, "psi": 1, "disorder": 4}


def rounded(name: str, track: Track) -> Track:
    if isinstance(track, str) or name not in _DECIMALS:
        return track
    return track.astype(np.float64).round(_DECIMALS[name]) + 0.0  # The sum turns -0.0 into 0.0.
