"""From scores to the best structure that can exist.

In such a structure a helix has three residues or more, a strand does not pair with itself, and no
pair crosses a ladder. Annealing chooses the pairs. Given those, the best states are exact.
"""

import numpy as np

from sklearn_ssp.alphabet import COIL, HELIX, STRAND
from sklearn_ssp.energy.search import descend, sweep
from sklearn_ssp.energy.terms import (
    LOCAL,
    N_TERMS,
    NEIGHBOUR,
    PAIR,
    PAIR_BIAS,
    STACK,
    UNPAIRED,
    Configuration,
    Rules,
    make_configuration,
)
from sklearn_ssp.nn.segments import best_labels
from sklearn_ssp.runtime.streams import new_stream

_SHORTEST = np.array([3, 1, 1])  # Of H, E and C. A lone E is a bridge.
_NO_PAIRS, _NO_TRANSITIONS = np.empty((0, 2), dtype=np.int64), np.zeros((3, 3))
_CONSENSUS_TEMPERATURES = np.geomspace(0.8, 0.02, 30)
# For two rungs in a row, as a share of the cut. Of two close registers, the unbroken one wins.
_LADDER_BONUS = 0.15


def best_states(
    gains: np.ndarray, pairs: np.ndarray = _NO_PAIRS, transitions: np.ndarray = _NO_TRANSITIONS
) -> np.ndarray:
    """The possible states with the largest sum of gains, given the rows (i, j) of `pairs`."""
    gains, earliest = gains.astype(np.float64, order="C"), np.zeros(gains.shape, dtype=np.int64)
    if len(pairs):
        gains[pairs.reshape(-1, 1), [HELIX, COIL]] = -np.inf
        np.maximum.at(earliest[:, STRAND], pairs[:, 1], pairs[:, 0] + 1)
        earliest = np.maximum.accumulate(earliest)
    return best_labels(gains, transitions, _SHORTEST, earliest)


def lowest_energy(
    configuration: Configuration,
    weights: np.ndarray,
    rules: Rules,
    temperatures: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The possible structure of lowest energy: its states, and the indices of its links."""
    sites, links = configuration
    if len(links):
        rules = rules._replace(possible_sheets=True)
        sweep(sites, links, weights, rules, temperatures, new_stream(seed))
        descend(sites, links, weights, rules)
    chosen = np.flatnonzero(links["on"])
    gains = sites["score"] * weights[LOCAL:PAIR]
    gains[sites["degree"] == 0, STRAND] -= np.inf if rules.strands_must_pair else weights[UNPAIRED]
    pairs = np.column_stack([links["i"][chosen], links["j"][chosen]])
    return best_states(gains, pairs, -weights[NEIGHBOUR:PAIR_BIAS].reshape(3, 3)), chosen


def most_probable(
    state_gains: np.ndarray,
    pairs: np.ndarray,
    probabilities: np.ndarray,
    cut: float,
    pair_weight: float,
    rules: Rules,
) -> tuple[np.ndarray, np.ndarray]:
    """The possible structure with the largest sum of gains: its states, and its indices in `pairs`.

    A pair gains `pair_weight` times the excess of its probability over `cut`. This is the energy
    with fixed weights, so the same search serves.
    """
    worthwhile = np.flatnonzero((probabilities > cut) | rules.strands_must_pair)
    configuration = make_configuration(
        state_gains, pairs[worthwhile], probabilities[worthwhile] - cut
    )
    weights = np.zeros(N_TERMS)
    weights[LOCAL:PAIR], weights[PAIR:NEIGHBOUR] = 1, pair_weight
    weights[STACK:UNPAIRED] = pair_weight * _LADDER_BONUS * cut
    states, chosen = lowest_energy(configuration, weights, rules, _CONSENSUS_TEMPERATURES, seed=0)
    return states, worthwhile[chosen]
