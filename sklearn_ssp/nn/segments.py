"""The best labelling of a chain whose segments have limits on their length."""

import numpy as np

from sklearn_ssp.runtime.compiled import kernel


@kernel
def best_labels(
    gains: np.ndarray, transitions: np.ndarray, shortest: np.ndarray, earliest: np.ndarray
) -> np.ndarray:
    """The labels with the largest sum of `gains` (length, labels) and `transitions` (from, to).

    A segment of label s spans ``shortest[s]`` residues or more. If it holds residue t, it starts at
    ``earliest[t, s]`` or later, which must not fall along the chain. This is Viterbi's algorithm
    over segments.
    """
    length, n_labels = gains.shape
    # For a segment that starts at t: the best total before it, and the label that ends there.
    opening, before = np.zeros((length, n_labels)), np.zeros((length, n_labels), dtype=np.int64)
    # For one that ends at t: the best total, and where it starts.
    total, start = np.zeros((length, n_labels)), np.zeros((length, n_labels), dtype=np.int64)
    for t in range(length):
        for s in range(n_labels):
            if t:
                opening[t, s] = -np.inf
                for other in range(n_labels):
                    value = total[t - 1, other] + transitions[other, s]
                    if other != s and value > opening[t, s]:
                        opening[t, s], before[t, s] = value, other
            first, last = earliest[t, s], t + 1 - shortest[s]
            total[t, s], start[t, s] = -np.inf, t
            if t and start[t - 1, s] >= first:  # Then only one start has not been tried.
                total[t, s] = total[t - 1, s] + transitions[s, s] + gains[t, s]
                start[t, s], first = start[t - 1, s], max(first, last)
            inside = -transitions[s, s]
            for place in range(t, first - 1, -1):
                inside += gains[place, s] + transitions[s, s]
                if place <= last and opening[place, s] + inside > total[t, s]:
                    total[t, s], start[t, s] = opening[place, s] + inside, place

    labels, label = np.zeros(length, dtype=np.int64), 0
    for s in range(n_labels):
        if total[length - 1, s] > total[length - 1, label]:
            label = s
    stop = length
    while stop:
        first = start[stop - 1, label]
        for t in range(first, stop):
            labels[t] = label
        stop, label = first, before[first, label]
    return labels
