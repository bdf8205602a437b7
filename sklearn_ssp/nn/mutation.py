"""Random substitutions, which keep a network from memorising its training set."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from sklearn_ssp.alphabet import AMINO_ACIDS, UNKNOWN
from sklearn_ssp.runtime.compiled import kernel
from sklearn_ssp.runtime.streams import uniform

# A few substitutions give X, so that the networks learn an encoding for it.
_SHARE_UNKNOWN = 0.02


@cache
def blosum62() -> np.ndarray:
    from Bio.Align import substitution_matrices  # Slow to import, and prediction never needs it.

    return np.array(substitution_matrices.load("BLOSUM62").select(AMINO_ACIDS))


def substitution_table(proteins: Iterable[np.ndarray]) -> np.ndarray:
    """For each amino acid, the cumulative probabilities of what replaces it, by BLOSUM62."""
    background = sum(np.bincount(codes, minlength=UNKNOWN)[:UNKNOWN] for codes in proteins) + 1
    return cumulative(background * 2 ** (blosum62() / 2) * (1 - np.eye(UNKNOWN)))


def cumulative(odds: np.ndarray) -> np.ndarray:
    """A table for `mutate`, from rows of odds for the twenty amino acids."""
    return (odds / odds.sum(axis=1, keepdims=True)).cumsum(axis=1) * (1 - _SHARE_UNKNOWN)


@kernel
def mutate(
    codes: np.ndarray, table: np.ndarray, rows: np.ndarray, rate: float, stream: np.ndarray
) -> None:
    """Replace a share `rate` of the residues, each by a draw from its row of the table."""
    for i in range(len(codes)):
        if codes[i] != UNKNOWN and uniform(stream) < rate:
            draw, substitute = uniform(stream), 0
            while substitute < UNKNOWN and table[rows[i], substitute] < draw:
                substitute += 1
            codes[i] = substitute
