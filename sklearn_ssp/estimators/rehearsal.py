"""Made-up sequences on which a warm start must keep its earlier answers.

Without them, tuning on one kind of protein, such as helical ones, biases all other answers.
"""

import zlib

import numpy as np
from scipy.special import expit

from sklearn_ssp.alphabet import AMINO_ACIDS, decode_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.features import Features, as_features
from sklearn_ssp.pairing.scorer import PairScorer

# Each amino acid's percentage in proteins, roughly, in the order of `AMINO_ACIDS`.
_COMPOSITION = np.array([8, 5, 4, 6, 1.5, 4, 7, 7, 2, 6, 9, 6, 2, 4, 5, 6, 6, 1.5, 3.5, 7])
_LENGTHS, _MOST_PROTEINS = (50, 250), 200
_LEAST_LOG_ODDS = -7.0


def rehearsal_proteins(proteins: list[Features], rng: np.random.Generator) -> list[Features]:
    """About twice their residues, or none if they have features, which cannot be made up."""
    if proteins[0].per_residue.shape[1] or proteins[0].per_pair.shape[1]:
        return []
    count = min(_MOST_PROTEINS, round(2 * sum(map(len, proteins)) / np.mean(_LENGTHS)))
    letters = np.array(list(AMINO_ACIDS))
    return as_features(
        "".join(rng.choice(letters, length, p=rng.dirichlet(_COMPOSITION)))
        for length in rng.integers(*_LENGTHS, size=count)
    )


def draw_states(scorer: PairScorer, protein: Features) -> Annotation:
    """States as often as a pair network expects them, by its side task or else by its pairs."""
    if not (probabilities := scorer.state_probabilities).size:
        rows = scorer.candidates(2, _LEAST_LOG_ODDS)
        ends, chances = rows[:, :2].ravel(), expit(scorer.log_odds(rows)).repeat(2)
        paired = np.bincount(ends, chances, len(protein)).clip(0, 1)
        probabilities = np.column_stack([np.zeros_like(paired), paired, 1 - paired])
    draws = np.random.default_rng(zlib.crc32(protein.sequence.encode())).random((len(protein), 1))
    return Annotation(decode_states(np.sum(draws > probabilities.cumsum(axis=1)[:, :2], axis=1)))
