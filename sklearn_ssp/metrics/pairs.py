"""Scores for beta pairing, by residue and by strand."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import matthews_corrcoef

from sklearn_ssp.alphabet import DIRECTIONS
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.metrics.matching import match, required
from sklearn_ssp.topology import strand_indices


class PairScores(NamedTuple):
    """A score whose denominator is empty is 0."""

    precision: float
    recall: float
    f1: float


def pair_precision_recall_f1(
    y_true: Any,
    y_pred: Any,
    *,
    level: str = "residue",
    direction: str | None = None,
    sample_weight: Any = None,
) -> PairScores:
    """Precision, recall and F1 of the pairs between scored residues, pooled over proteins.

    Parameters
    ----------
    y_true, y_pred : sequence of Annotation
    level : {"residue", "strand"}, default="residue"
        By residue, both positions must be exact. By strand, two predicted strands that pair are
        right if one of their pairs joins two true strands that pair, in any register. Each
        true pairing can be claimed once.
    direction : {"antiparallel", "parallel"}, optional
        Count the pairs of one direction only. By default direction is ignored.
    sample_weight : array of shape (n_proteins,), optional
    """
    if level not in ("residue", "strand"):
        raise ValueError(f"level must be 'residue' or 'strand', not {level!r}")
    count = count_residue_pairs if level == "residue" else count_strand_pairs
    right, true, predicted = np.sum(
        [
            np.multiply(weight, count(truth, prediction, direction))
            for truth, prediction, weight in match(y_true, y_pred, sample_weight)
        ],
        axis=0,
    ).tolist()
    if not right:
        return PairScores(0.0, 0.0, 0.0)
    return PairScores(right / predicted, right / true, 2 * right / (true + predicted))


def pair_f1_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None, **options: Any) -> float:
    """The F1 of `pair_precision_recall_f1`, which takes the same options.

    Examples
    --------
    >>> truth = Annotation("EECCEE", [(0, 5), (1, 4)])
    >>> pair_f1_score([truth], [Annotation("EECCEE", [(0, 5), (1, 5)])])
    0.5
    """
    return pair_precision_recall_f1(y_true, y_pred, sample_weight=sample_weight, **options).f1


def pair_mcc_score(
    y_true: Any, y_pred: Any, *, direction: str | None = None, sample_weight: Any = None
) -> float:
    """Matthews' correlation coefficient over all unordered pairs of scored residues."""
    cells = np.zeros(4)
    for truth, prediction, weight in match(y_true, y_pred, sample_weight):
        right, true, predicted = count_residue_pairs(truth, prediction, direction)
        n_scored = int(truth.scored.sum())
        neither = n_scored * (n_scored - 1) // 2 - true - predicted + right
        cells += weight * np.array([right, true - right, predicted - right, neither])
    return float(matthews_corrcoef([1, 1, 0, 0], [1, 0, 1, 0], sample_weight=cells))


def _positions(
    annotation: Annotation, mask: np.ndarray | None, direction: str | None
) -> set[tuple[int, int]]:
    if direction is not None and direction not in DIRECTIONS:
        raise ValueError(f"direction must be one of {DIRECTIONS} or None, not {direction!r}")
    found = {(i, j) for i, j, own, _ in required(annotation, "pairs") if direction in (None, own)}
    return found if mask is None else {(i, j) for i, j in found if mask[i] and mask[j]}


def count_residue_pairs(
    truth: Annotation, prediction: Annotation, direction: str | None
) -> tuple[int, int, int]:
    true, predicted = (_positions(one, truth.mask, direction) for one in (truth, prediction))
    return len(true & predicted), len(true), len(predicted)


def count_strand_pairs(
    truth: Annotation, prediction: Annotation, direction: str | None
) -> tuple[int, int, int]:
    true, predicted = (_positions(one, truth.mask, direction) for one in (truth, prediction))
    true_strand, predicted_strand = (
        strand_indices(truth.strands),
        strand_indices(prediction.strands),
    )
    pairings = {(true_strand[i], true_strand[j]) for i, j in true if {i, j} <= true_strand.keys()}
    claims: dict[tuple[int, int], set] = {}
    for i, j in sorted(predicted):
        if {i, j} <= predicted_strand.keys():
            claimed = claims.setdefault((predicted_strand[i], predicted_strand[j]), set())
            claimed |= {(true_strand.get(i), true_strand.get(j))} & pairings
    found: set[tuple[int, int]] = set()
    for claimed in claims.values():
        found.update(sorted(claimed - found)[:1])
    return len(found), len(pairings), len(claims)
