"""Means, column by column, of what the networks say of a family's members."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr, logit

from sklearn_ssp.alignment import NO_COLUMN
from sklearn_ssp.alphabet import STATE_OF_STATE8, STATES
from sklearn_ssp.estimators.family_rows import Member
from sklearn_ssp.estimators.results import in_three_states
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier, likely_pairs_of
from sklearn_ssp.pairing.listed import listed_scorer
from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.pairing.scorer import PairScorer

# A query that the model is unsure of counts as three relatives. A sure one counts for far more,
# since its relatives' structures differ from it by more than the model errs.
_LEAST_QUERY_WEIGHT, _UNSURE_ENTROPY, _SUREST_ENTROPY = 3.0, 0.5, 0.1
# A mean is less confident than it should be, the more so the more the members disagree. These are
# the gains in calibration for each nat of that: the states' power, and the pairs' slope and offset.
_STATE_POWER, _PAIR_SLOPE, _PAIR_OFFSET = 6.3, 2.3, 11.0
_USUAL_DISAGREEMENT, _MOST_DISAGREEMENT = 0.1, 0.2


class Means(NamedTuple):
    members: Sequence[Member]
    weights: np.ndarray  # A row for each member, with 0 for the query's residues that it lacks.
    disagreement: float

    @classmethod
    def of(
        cls,
        members: Sequence[Member],
        query_weight: float | str,
        sharpening: float,
        states: Sequence[np.ndarray] = (),
    ) -> Means:
        """`states` are each member's probabilities of H, E and C, if the model has them."""
        entropies = [_entropy(one) for one in states]
        if query_weight == "auto":
            entropy = entropies[0].mean() if entropies else _UNSURE_ENTROPY
            ratio = _UNSURE_ENTROPY / np.clip(entropy, _SUREST_ENTROPY, _UNSURE_ENTROPY)
            query_weight = _LEAST_QUERY_WEIGHT * ratio**3
        weights = np.zeros((len(members), len(members[0].sequence)))
        for own, (_, places) in zip(weights, members, strict=True):
            own[places[places != NO_COLUMN]] = 1
        weights[0] = query_weight
        means = cls(members, weights, _USUAL_DISAGREEMENT * (1 - 1 / len(members)))
        if entropies:
            excess = _entropy(means.of_residues(states)) - means.of_residues(entropies)
            means = means._replace(disagreement=min(excess.mean(), _MOST_DISAGREEMENT))
        return means._replace(disagreement=sharpening * float(means.disagreement))

    def of_states(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        """From probabilities of three or eight states."""
        mean = self.of_residues(tables)
        gains = as_three_states(mean) ** np.float32(_STATE_POWER * self.disagreement)
        mean *= gains[:, STATE_OF_STATE8] if mean.shape != gains.shape else gains
        # The annealer divides by them.
        return np.maximum(mean / mean.sum(axis=1, keepdims=True), np.float32(1e-12))

    def of_residues(self, tables: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """From a table for each member, with a row for each of its residues."""
        shares = self.weights / self.weights.sum(axis=0)
        total = np.zeros(tables[0].shape)
        for (_, places), own, table in zip(self.members, shares, tables, strict=True):
            kept = places != NO_COLUMN
            total[places[kept]] += (own[places[kept]] * table[kept].T).T
        return total.astype(np.float32)

    def of_pairs(self, sheet: TwoWindowSheetClassifier, X: Any) -> PairScorer:
        """A pair's mean is over the members that have both its residues."""
        found = sheet.map_scorers(lambda one, _: (likely_pairs_of(one), one.state_probabilities), X)
        rows, values = [], []
        for (_, places), own, (likely, _) in zip(self.members, self.weights, found, strict=True):
            pairs = places[likely[0][:, :2]]
            kept = (pairs != NO_COLUMN).all(axis=1) & can_pair(pairs)
            rows.append(np.column_stack([pairs, likely[0][:, 2]])[kept])
            values.append(likely[1][kept] * own[pairs[kept, 0]])
        together = np.vstack(rows)
        pairs, which = np.unique(together[:, :2], axis=0, return_inverse=True)
        sums = np.zeros((len(pairs), 2))
        np.add.at(sums, (which.ravel(), together[:, 2]), np.concatenate(values))
        means = sums / np.minimum(*self.weights.T[pairs.T]).sum(axis=1, keepdims=True)
        log_odds = logit(means.clip(1e-6, 1 - 1e-6))
        log_odds += self.disagreement * (_PAIR_SLOPE * log_odds + _PAIR_OFFSET)
        sides = [side for _, side in found]
        states = self.of_states(sides) if sides[0].size else sides[0]
        return listed_scorer(pairs, log_odds, sheet.correction_, states)


def as_three_states(probabilities: np.ndarray) -> np.ndarray:
    is_three = probabilities.shape[1] == len(STATES)
    return probabilities if is_three else in_three_states(probabilities)


def _entropy(probabilities: np.ndarray) -> np.ndarray:
    return entr(probabilities).sum(axis=1)
