"""Means, column by column, of what the networks say of a family's members."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from sklearn_ssp.alignment import NO_COLUMN
from sklearn_ssp.estimators.family_rows import Member
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier, likely_pairs_of
from sklearn_ssp.pairing.listed import listed_scorer
from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.pairing.scorer import PairScorer


class Means(NamedTuple):
    members: Sequence[Member]
    weights: np.ndarray  # A row for each member, with 0 for the query's residues that it lacks.

    @classmethod
    def of(cls, members: Sequence[Member], query_weight: float) -> Means:
        weights = np.zeros((len(members), len(members[0].sequence)))
        for own, (_, places) in zip(weights, members, strict=True):
            own[places[places != NO_COLUMN]] = 1
        weights[0] = query_weight
        return cls(members, weights)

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
        states = self.of_residues([side for _, side in found])
        return listed_scorer(pairs, logit(means.clip(1e-6, 1 - 1e-6)), sheet.correction_, states)
