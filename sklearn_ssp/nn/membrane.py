"""From each residue's probabilities to membrane segments that can exist."""

from typing import NamedTuple

import numpy as np

from sklearn_ssp.nn.segments import best_labels

LETTERS = "-BHS"
_NONE, _STRAND, _HELIX, _SIGNAL = range(len(LETTERS))
_SHORTEST, _LONGEST = np.array([1, 6, 12, 12]), np.array([2**31, 20, 45, 70])
_SHORTEST_TURN = 2
# What a segment must gain in log-probability, since its residues' estimates err together.
_COSTS = np.array([0.0, 1.0, 2.0, 2.0])
_BARREL_COST = 10.0
# Three chains of four strands make one barrel. Only the mitochondrial porins have an odd number.
_BARREL_SIZES = (4, 8, 10, 12, 14, 16, 18, 19, 20)
# It makes no barrel, but it competes, so that strands are not invented to complete it.
_HAIRPIN = 2
_FIRST_LABELS = 3  # A chain starts with a signal peptide, a loop, or its first crossing.


class _Grammar(NamedTuple):
    """Labels for `best_labels`, of which several may stand for one letter."""

    letters: np.ndarray
    shortest: np.ndarray
    transitions: np.ndarray
    as_first: np.ndarray  # What each label gains at the chain's first residue,
    as_last: np.ndarray  # and at its last.


def _grammar(
    letters: np.ndarray, shortest: np.ndarray, steps: list[tuple[int, int]], last: list[int]
) -> _Grammar:
    labels, (before, after) = np.arange(len(letters)), np.transpose(steps)
    transitions = np.where(labels[:, None] == labels, 0, -np.inf)
    transitions[before, after] = -_COSTS[letters[after]]
    as_first = np.where(labels < _FIRST_LABELS, -_COSTS[letters], -np.inf)
    as_last = np.where(np.isin(labels, last), 0, -np.inf)
    return _Grammar(letters, shortest, transitions, as_first, as_last)


def _helical() -> _Grammar:
    letters = np.array([_SIGNAL, _NONE, _HELIX])
    return _grammar(letters, _SHORTEST[letters], [(0, 1), (1, 2), (2, 1)], [0, 1, 2])


def _barrel() -> _Grammar:
    """Label 2k is the k-th strand and 2k + 1 the loop after it, so that the labels count."""
    most = _BARREL_SIZES[-1]
    letters = np.array([_SIGNAL, _NONE, *[_STRAND, _NONE] * (most + 1)])
    steps = [(label, label + 1) for label in range(len(letters) - 1)]
    steps.append((len(letters) - 1, 2 * most))  # Larger barrels grow by two strands at a time.
    last = [2 * count + end for count in (_HAIRPIN, *_BARREL_SIZES) for end in (0, 1)]
    return _grammar(letters, np.maximum(_SHORTEST[letters], _SHORTEST_TURN), steps, last)


_HELICAL, _BARREL = _helical(), _barrel()


def best_segments(probabilities: np.ndarray) -> np.ndarray:
    """Each residue's index in `LETTERS`, which are also the columns of `probabilities`.

    A signal peptide comes only first. A chain crosses the membrane with helices or as a barrel.
    """
    with np.errstate(divide="ignore"):
        gains = np.log(probabilities, dtype=np.float64)
    total, labels = _best_in(_HELICAL, gains)
    # Strands cannot gain more than this, so most chains are spared the larger search.
    if np.maximum(gains[:, _STRAND] - gains[:, _NONE], 0).sum() > _BARREL_COST:
        as_barrel, counted = _best_in(_BARREL, gains)
        if as_barrel - _BARREL_COST > total and counted[-1] // 2 > _HAIRPIN:
            return _BARREL.letters[counted]
    return _HELICAL.letters[labels]


def _best_in(grammar: _Grammar, gains: np.ndarray) -> tuple[float, np.ndarray]:
    letters, transitions = grammar.letters, grammar.transitions
    gains = np.take(gains, letters, axis=1)
    gains[0] += grammar.as_first
    gains[-1] += grammar.as_last
    places = np.arange(len(gains))
    earliest = np.maximum(places[:, None] + 1 - _LONGEST[letters], 0)
    path = best_labels(gains, transitions, grammar.shortest, earliest)
    return gains[places, path].sum() + transitions[path[:-1], path[1:]].sum(), path
