"""What the networks and the annealer say of one protein, before it is weighed."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from sklearn_ssp.alphabet import STRAND
from sklearn_ssp.energy.search import Annealing
from sklearn_ssp.energy.terms import (
    EXTENDED_RULES,
    N_TERMS,
    NEIGHBOUR,
    PAIR_BIAS,
    PAPER_RULES,
    Configuration,
    Rules,
    impose,
    make_configuration,
)
from sklearn_ssp.nn.calibration import binary_inputs
from sklearn_ssp.pairing.rows import NONE, can_pair, find_rows
from sklearn_ssp.pairing.scorer import PairScorer

_TINY = 1e-6
_RARE = 0.02


class Variant(NamedTuple):
    """A form of the energy."""

    rules: Rules
    learned: slice  # The weights that are fitted.
    corrected: bool  # Whether pairs are scored by probability, or by the networks' own outputs.
    floor: float  # The probability below which a pair is no candidate.
    strand_floor: float  # The probability of E below which a residue has none.


VARIANTS = {
    "paper": Variant(PAPER_RULES, slice(0, PAIR_BIAS), corrected=False, floor=0, strand_floor=0),
    "extended": Variant(
        EXTENDED_RULES, slice(NEIGHBOUR, N_TERMS), corrected=True, floor=0.005, strand_floor=0.05
    ),
}


class Evidence(NamedTuple):
    opinions: np.ndarray  # Log-probabilities of H, E, C: the local network's, then any others.
    pairs: np.ndarray  # The candidates, as rows (i, j, direction).
    log_odds: np.ndarray
    scores: np.ndarray  # The energy's q.

    def configuration(self) -> Configuration:
        return make_configuration(self.opinions[:, :3], self.pairs, self.scores)

    def only(self, kept: np.ndarray) -> Evidence:
        """With just the candidates that the mask keeps."""
        return Evidence(self.opinions, self.pairs[kept], self.log_odds[kept], self.scores[kept])

    def _expected_partners(self) -> np.ndarray:
        ends, probabilities = self.pairs[:, :2].ravel(), expit(self.log_odds).repeat(2)
        return np.log(np.bincount(ends, probabilities, len(self.opinions)) + _RARE)

    def state_inputs(self, annealing: Annealing) -> np.ndarray:
        """For each residue and state, the features from which its probability is calibrated."""
        local, *others = np.hsplit(self.opinions, self.opinions.shape[1] // 3)
        visits = np.log(annealing.state_frequencies + _RARE)
        pairing = np.outer(self._expected_partners(), np.arange(3) == STRAND)
        offsets = [np.broadcast_to(row, local.shape) for row in np.eye(3)]
        return np.dstack([local, *(other - local for other in others), visits, pairing, *offsets])

    def pair_inputs(self, annealing: Annealing) -> np.ndarray:
        """The same for each candidate."""
        i, j, direction = self.pairs.T
        rivals, strand = self._expected_partners(), self.opinions[:, STRAND]
        visits = np.log(annealing.link_frequencies + _RARE)
        features = [self.log_odds, direction, rivals[i] + rivals[j], strand[i] + strand[j], visits]
        return binary_inputs(np.column_stack(features))


def gather(
    probabilities: np.ndarray, scorer: PairScorer, variant: Variant, n_candidates: int
) -> Evidence:
    opinions = np.log(np.hstack([probabilities, scorer.state_probabilities]) + _TINY)
    eligible = probabilities[:, STRAND] >= variant.strand_floor
    pairs = scorer.candidates(n_candidates, logit(variant.floor), eligible)
    return _score_pairs(opinions, pairs, scorer, variant)


def true_configuration(
    evidence: Evidence, scorer: PairScorer, variant: Variant, states: np.ndarray, pairs: np.ndarray
) -> Configuration:
    """The chain in its true structure, less whatever breaks the rules."""
    pairs = pairs[can_pair(pairs) & (pairs[:, 2] < 2)]
    rows = np.vstack([evidence.pairs, pairs[find_rows(evidence.pairs, pairs) == NONE]])
    configuration = _score_pairs(evidence.opinions, rows, scorer, variant).configuration()
    impose(*configuration, variant.rules, states, find_rows(rows, pairs))
    return configuration


def _score_pairs(
    opinions: np.ndarray, pairs: np.ndarray, scorer: PairScorer, variant: Variant
) -> Evidence:
    logits = scorer.logits(pairs)
    log_odds = scorer.correct(pairs, logits)
    return Evidence(opinions, pairs, log_odds, log_expit(log_odds if variant.corrected else logits))
