"""Splits that keep related proteins together."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator, GroupKFold

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.features import as_features
from sklearn_ssp.tracks import list_labels


def cluster_codes(sequences: Sequence[str], labels: Sequence[Any]) -> np.ndarray:
    """Number the clusters from 0. A protein without one is related only to copies of itself."""
    codes: dict[tuple, int] = {}
    keys = [
        ("cluster", str(label.cluster))
        if isinstance(label, Annotation) and label.cluster is not None
        else ("sequence", sequence)
        for sequence, label in zip(sequences, labels, strict=True)
    ]
    return np.array([codes.setdefault(key, len(codes)) for key in keys])


def cluster_folds(clusters: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The indices in each of `n_folds` random folds of whole clusters."""
    if (n_clusters := len(np.unique(clusters))) < n_folds:
        raise InputError(
            f"{n_folds} folds need as many unrelated proteins, but there are only {n_clusters}"
        )
    folds = GroupKFold(n_folds, shuffle=True, random_state=int(rng.integers(2**31)))
    return [test for _, test in folds.split(clusters, groups=clusters)]


def held_out_folds(clusters: np.ndarray, cv: float, rng: np.random.Generator) -> list[np.ndarray]:
    """An integer `cv` gives that many folds, and a fraction one fold of about that share."""
    n_folds = int(cv) if cv > 1 else round(1 / cv)
    folds = cluster_folds(clusters, max(2, min(n_folds, clusters.max() + 1)), rng)
    return folds if cv > 1 else folds[:1]


class ClusterKFold(BaseCrossValidator):
    """Shuffled K-fold splits in which no cluster straddles two folds.

    The clusters are read from the annotations in `y`, unless `groups` is given. A protein with
    no cluster stays with the proteins that have the same sequence.

    Parameters
    ----------
    n_splits : int, default=5
    random_state : int, default=0
        Decides which clusters share a fold.

    Examples
    --------
    >>> y = [Annotation("C", cluster=cluster) for cluster in "abab"]
    >>> sorted(test.tolist() for _, test in ClusterKFold(2).split(list("MKVL"), y))
    [[0, 2], [1, 3]]
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, n_splits: int = 5, *, random_state: int = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test indices of each fold."""
        if groups is None:
            sequences = [protein.sequence for protein in as_features(X)]
            groups = cluster_codes(sequences, list_labels(y))
        everyone = np.arange(len(groups))
        for fold in cluster_folds(groups, self.n_splits, np.random.default_rng(self.random_state)):
            yield np.setdiff1d(everyone, fold), fold
