"""Grouping related sequences, by ungapped alignments that grow from shared words."""

from collections.abc import Sequence

import numpy as np

from sklearn_ssp.alphabet import UNKNOWN, encode_sequence
from sklearn_ssp.nn.mutation import blosum62
from sklearn_ssp.runtime.compiled import kernel, step

_WORD = 4
_END = UNKNOWN + 1
_DROP = 25  # An alignment stops growing this far below its best score.
# Chance reaches neither, and a purification tag is too short.
_LOWEST_SCORE, _SHORTEST = 80, 30
_MOST_TRIES = 48  # For each occurrence of a word, which keeps the time linear.


def group_relatives(sequences: Sequence[str]) -> np.ndarray:
    """For each sequence, the index of the first one that a chain of alignments links it to."""
    distinct, inverse = np.unique(np.array(sequences, dtype=object), return_inverse=True)
    end = np.array([_END], dtype=np.int8)
    codes = np.concatenate([end, *(np.append(encode_sequence(one), end) for one in distinct)])
    owners = np.cumsum(codes == _END, dtype=np.int32) - 1
    words = np.lib.stride_tricks.sliding_window_view(np.append(codes, end.repeat(_WORD)), _WORD)
    starts = np.flatnonzero(words.max(axis=1) < UNKNOWN)
    keys = words[starts] @ UNKNOWN ** np.arange(_WORD)
    order = np.argsort(keys, kind="stable")
    scores = np.pad(blosum62().astype(np.int64), (0, 1), constant_values=-1)
    roots = _link(codes, owners, starts[order], keys[order], scores)[inverse]
    _, first, group = np.unique(roots, return_index=True, return_inverse=True)
    return first[group]


@step
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@step
def _extend(codes: np.ndarray, scores: np.ndarray, a: int, b: int, way: int) -> tuple[int, int]:
    """The best score from these two places on, and its length."""
    score = best = length = count = 0
    while codes[a] != _END and codes[b] != _END and score > best - _DROP:
        score += scores[codes[a], codes[b]]
        a, b, count = a + way, b + way, count + 1
        if score > best:
            best, length = score, count
    return best, length


@kernel
def _link(
    codes: np.ndarray, owners: np.ndarray, starts: np.ndarray, keys: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    parents = np.arange(owners[-1])
    for k, a in enumerate(starts):
        for other in range(k + 1, min(k + 1 + _MOST_TRIES, len(starts))):
            if keys[other] != keys[k]:
                break
            b = starts[other]
            first, second = _root(parents, owners[a]), _root(parents, owners[b])
            if first != second:
                after, n_after = _extend(codes, scores, a, b, 1)
                before, n_before = _extend(codes, scores, a - 1, b - 1, -1)
                if before + after >= _LOWEST_SCORE and n_before + n_after >= _SHORTEST:
                    parents[second] = first
    return np.array([_root(parents, node) for node in range(len(parents))])
