"""The ladders that a membrane barrel must have, where the pair network has missed them.

A language model hardly sees the ladder between a barrel's first and last strands, which lie
hundreds of residues apart. The membrane track shows that it exists, and geometry places it.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.tracks import Track

_FEWEST_STRANDS = 8
_MOST_MISSING = 0.25  # Of the ladders. With fewer to go by, the barrel itself is in doubt.
_FEWEST_RUNGS = 2  # Inside the membrane. A ladder with fewer has only its end, and is completed.
_OVERHANG = 2  # Residues by which a ladder may reach beyond the membrane.
# The strands are tilted, so each lies this many residues further along than the one before it.
_USUAL_RISE, _CLOSING_RISE, _RISE_DEVIATION = 1.1, 2.0, 1.3
# The rises add up to the shear number. It is the count of strands plus two, except for these.
_SHEAR_NUMBERS = {16: 20, 18: 22, 19: 20, 26: 30}
# For the rise that the shear or a ladder's end leads one to expect, and for agreeing faces.
_EXPECTED_LOG_ODDS, _FACE_LOG_ODDS = 2.5, 2.5
_RIGHT_RUNGS = 0.85  # Of a ladder in the right register. Bulges and frayed ends spoil the rest.


class _Crossing(NamedTuple):
    """A membrane strand."""

    start: int
    stop: int
    sense: int  # Up (1) or down (-1).

    def height(self, residues: np.ndarray) -> np.ndarray:
        """Above the middle of the membrane."""
        return self.sense * (residues - (self.start + self.stop - 1) / 2)

    def holds(self, residues: np.ndarray, reach: int) -> np.ndarray:
        return (residues >= self.start - reach) & (residues < self.stop + reach)


def missing_pairs(
    tracks: Mapping[str, Track], pairs: np.ndarray, of_pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows (i, j, direction) that would close the barrel of `pairs`, and their probabilities."""
    membrane, rsa = tracks.get("membrane"), tracks.get("rsa")
    rows, probabilities = [np.empty((0, 3), dtype=pairs.dtype)], [np.empty(0)]
    runs = list(re.finditer("B+", membrane)) if isinstance(membrane, str) else []
    if len(runs) < _FEWEST_STRANDS or not isinstance(rsa, np.ndarray):
        return rows[0], probabilities[0]
    strands = [_Crossing(*run.span(), (-1) ** k) for k, run in enumerate(runs)]
    links = list(zip(strands, [*strands[1:], strands[0]], strict=True))
    rises, n_rungs = np.array([_rise_and_rungs(*link, pairs) for link in links]).T
    missing = np.flatnonzero(n_rungs < _FEWEST_RUNGS)
    if (unknown := np.isnan(rises)).sum() == 1:
        rises[unknown] = _SHEAR_NUMBERS.get(len(strands), len(strands) + 2) - np.nansum(rises)
    # Partners point to the same side: both to the lipids, or both into the pore.
    outward = np.sign(np.nan_to_num(np.convolve(rsa, [-0.5, 1, -0.5], "same")))
    for k in missing if len(missing) <= _MOST_MISSING * len(links) else ():
        usual = _CLOSING_RISE if k == len(links) - 1 else _USUAL_RISE
        rungs, probability = _likeliest_ladder(*links[k], usual, rises[k], outward)
        rows.append(rungs)
        # The register follows from the other ladders, and is no surer than they are.
        inside = (pairs[:, 0] >= strands[0].start) & (pairs[:, 1] < strands[-1].stop)
        probabilities.append(np.full(len(rungs), probability * of_pairs[inside].mean()))
    return np.vstack(rows), np.concatenate(probabilities)


def _rise_and_rungs(first: _Crossing, second: _Crossing, pairs: np.ndarray) -> tuple[float, int]:
    """The rise, or NaN if no pair joins them, and how many pairs do so inside the membrane."""
    pairs = pairs[pairs[:, 2] == (first.sense == second.sense)]
    own, other = pairs.T[:2] if first < second else pairs.T[1::-1]
    joins, inside = (
        first.holds(own, reach) & second.holds(other, reach) for reach in (_OVERHANG, 0)
    )
    rises = np.sort(second.height(other[joins]) - first.height(own[joins]))
    return rises[len(rises) // 2] if len(rises) else np.nan, inside.sum()


def _likeliest_ladder(
    first: _Crossing, second: _Crossing, usual: float, expected: float, outward: np.ndarray
) -> tuple[np.ndarray, float]:
    i, j = (one.ravel() for one in np.mgrid[first.start : first.stop, second.start : second.stop])
    rises, register = np.unique(second.height(j) - first.height(i), return_inverse=True)
    agreement = np.bincount(register, outward[i] * outward[j]) / np.bincount(register)
    log_odds = -0.5 * ((rises - usual) / _RISE_DEVIATION) ** 2
    log_odds += _EXPECTED_LOG_ODDS * (rises == expected) + _FACE_LOG_ODDS / 2 * agreement
    best = register == log_odds.argmax()
    rungs = np.column_stack(
        [np.minimum(i, j), np.maximum(i, j), 0 * i + (first.sense == second.sense)]
    )
    return rungs[best & can_pair(rungs)], _RIGHT_RUNGS * softmax(log_odds).max()
