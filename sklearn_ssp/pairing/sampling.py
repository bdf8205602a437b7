"""Krogh and Riis's training examples: the true pairs, and three kinds of negative.

A negative's kind is the number of its residues that lie in a sheet: 0, 1 or 2.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sklearn_ssp.pairing.rows import MAX_SEPARATION, MIN_SEPARATION
from sklearn_ssp.runtime.compiled import kernel
from sklearn_ssp.runtime.streams import new_stream, uniform

POSITIVE = 3


class PairLabels(NamedTuple):
    in_sheet: np.ndarray  # 1 or 0 for each residue, or -1 where its pairs are unknown.
    pairs: np.ndarray  # Distinct rows (i, j), sorted.
    targets: np.ndarray  # Each pair's probability in either direction.


class Examples(NamedTuple):
    pairs: np.ndarray
    targets: np.ndarray
    represented: np.ndarray  # How many pairs of the whole set each example stands for.


def make_pair_labels(in_sheet: np.ndarray, rows: np.ndarray, values: np.ndarray) -> PairLabels:
    """Gather rows (i, j, direction) by pair. Direction 2, unknown, counts half for each."""
    keys, pair = np.unique(rows[:, 0] * len(in_sheet) + rows[:, 1], return_inverse=True)
    targets = np.zeros((len(keys), 2), dtype=np.float32)
    np.add.at(targets, pair, values[:, None] * np.array([[1, 0], [0, 1], [0.5, 0.5]])[rows[:, 2]])
    pairs = np.column_stack(np.divmod(keys, len(in_sheet))).astype(np.int32)
    return PairLabels(in_sheet.astype(np.int8), pairs, np.minimum(targets, 1))


def sampling_rates(
    labels: Sequence[PairLabels], directions: np.ndarray, n_negatives: int
) -> np.ndarray:
    """The chances that draw `n_negatives` of each kind for each positive, and then 1."""
    counts, n_positives = np.zeros(POSITIVE + 1), 0.0
    for label in labels:
        _, targets, kinds = _draw(*label, directions, np.ones(POSITIVE + 1), new_stream(0))
        counts += np.bincount(kinds, minlength=len(counts))
        n_positives += targets[kinds == POSITIVE].sum(axis=0) @ directions
    rates = n_negatives * max(n_positives, 1) / np.maximum(counts[:POSITIVE], 1)
    return np.append(np.minimum(rates, 1), 1)


def draw_examples(
    labels: Sequence[PairLabels], directions: np.ndarray, rates: np.ndarray, stream: np.ndarray
) -> Examples:
    """A fresh sample from proteins that lie end to end."""
    drawn, offset = [], 0
    for label in labels:
        pairs, targets, kinds = _draw(*label, directions, rates, stream)
        drawn.append((pairs + offset, targets, kinds))
        offset += len(label.in_sheet)
    pairs, targets, kinds = map(np.concatenate, zip(*drawn, strict=True))
    return Examples(pairs, targets, (1 / rates).astype(np.float32)[kinds])


@kernel
def _draw(
    in_sheet: np.ndarray,
    pairs: np.ndarray,
    targets: np.ndarray,
    directions: np.ndarray,
    rates: np.ndarray,
    stream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs, targets and kinds. `directions` marks those whose pairs are positives."""
    length = len(in_sheet)
    drawn = []
    listed = np.full(length, -1)
    n_read = 0
    for i in range(length):
        first = n_read
        while n_read < len(pairs) and pairs[n_read, 0] == i:
            listed[pairs[n_read, 1]] = n_read
            n_read += 1
        if in_sheet[i] < 0:
            continue
        for j in range(i + MIN_SEPARATION, min(i + MAX_SEPARATION + 1, length)):
            row, kind = -1, in_sheet[i] + in_sheet[j]
            if listed[j] >= first:
                row = listed[j]
                if targets[row, 0] * directions[0] + targets[row, 1] * directions[1] > 0:
                    kind = POSITIVE
            if in_sheet[j] >= 0 and uniform(stream) < rates[kind]:
                drawn.append((i, j, row, kind))

    drawn_pairs = np.empty((len(drawn), 2), dtype=np.int32)
    drawn_targets = np.zeros((len(drawn), 2), dtype=np.float32)
    kinds = np.empty(len(drawn), dtype=np.int64)
    for n in range(len(drawn)):
        drawn_pairs[n, 0], drawn_pairs[n, 1], row, kinds[n] = drawn[n]
        if row >= 0:
            drawn_targets[n, 0], drawn_targets[n, 1] = targets[row, 0], targets[row, 1]
    return drawn_pairs, drawn_targets, kinds
