"""How the shipped screens are made: choosing heads, and fitting their weights."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import maximum_filter
from sklearn.linear_model import LogisticRegression

from sklearn_ssp.alphabet import DIRECTIONS
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.esm.screen import OFFSETS, Screen, log_paired
from sklearn_ssp.pairing.kernels import N_BINS, SEPARATION_BIN
from sklearn_ssp.pairing.rows import MIN_SEPARATION
from sklearn_ssp.runtime.parallel import parallel_map

# The chance that a pair is drawn: any pair, a near miss, and one of those most attended to.
_ANY, _NEAR, _ATTENDED = 0.006, 0.25, 0.25
_ATTENDED_QUANTILE = 0.98
_SCALE = 1 / 64  # Brings the maps' bytes to where one penalty suits them and the other inputs.


def fit_screen(
    encode: Callable, n_heads: int, n_kept: int, labels: Sequence[Annotation], seed: int = 0
) -> Screen:
    """Fit to short chains with pairs. `encode` is an `Encoder` that has `n_heads` in all."""

    def sample(k: int) -> tuple[np.ndarray, ...]:
        embeddings, maps = encode(labels[k].sequence, np.arange(n_heads))
        return embeddings, *_sample_pairs(labels[k], maps, np.random.default_rng([seed, k]))

    embeddings, pairs, patches, classes, weights = zip(
        *parallel_map(sample, range(len(labels)), -1, shared=True), strict=True
    )
    is_paired = [np.isin(range(len(one)), [p[:2] for p in one.pairs or ()]) for one in labels]
    fitted = LogisticRegression(C=0.03).fit(np.vstack(embeddings), np.concatenate(is_paired))
    probe = np.append(fitted.coef_, fitted.intercept_).astype(np.float32)
    paired = [
        log_paired(probe, one)[rows].sum(axis=1)
        for one, rows in zip(embeddings, pairs, strict=True)
    ]
    bins = SEPARATION_BIN[np.diff(np.vstack(pairs))[:, 0]]
    others = np.column_stack([np.concatenate(paired), bins[:, None] == range(N_BINS)])
    return _fit_pairs(
        np.concatenate(patches),
        np.concatenate(classes),
        np.concatenate(weights),
        others,
        probe,
        n_kept,
    )


def _sample_pairs(
    label: Annotation, maps: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Rows (i, j), their patches of attention, their classes (0 is unpaired) and their weights."""
    classes = np.zeros((len(label), len(label)), dtype=int)
    for pair in label.pairs or ():
        classes[pair.i, pair.j] = 1 + DIRECTIONS.index(pair.direction or DIRECTIONS[0])
    both = maps + maps.transpose(0, 2, 1).astype(np.uint16)
    attended = np.triu(both.sum(axis=0)[1:-1, 1:-1], 2 * MIN_SEPARATION)
    chances = np.select(
        [
            classes > 0,
            maximum_filter(classes, 5) > 0,
            attended > np.quantile(attended, _ATTENDED_QUANTILE),
        ],
        [1, _NEAR, _ATTENDED],
        _ANY,
    )
    i, j = np.nonzero(rng.random(chances.shape) < np.triu(chances, MIN_SEPARATION))
    patches = [
        sum(both[:, i + 1 + a, j + 1 + b] for a, b in {offset, offset[::-1]}) for offset in OFFSETS
    ]
    return np.column_stack([i, j]), np.transpose(patches), classes[i, j], 1 / chances[i, j]


def _fit_pairs(
    patches: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    others: np.ndarray,
    probe: np.ndarray,
    n_kept: int,
) -> Screen:
    """Fit, drop the half of the heads that matter least, and repeat."""
    heads = np.arange(patches.shape[1])
    while True:
        inputs = np.hstack([patches[:, heads].reshape(len(patches), -1), others], dtype=np.float32)
        n_attention = len(heads) * len(OFFSETS)
        inputs[:, :n_attention] *= _SCALE
        inputs -= (means := inputs.mean(axis=0))
        last = len(heads) <= n_kept
        # Heads are ranked on the sample as drawn, where the hard cases weigh most.
        model = LogisticRegression(
            C=0.01 if last else 0.1, max_iter=400, tol=1e-5 if last else 1e-3
        )
        model.fit(inputs, classes, weights if last else None)
        slopes = (model.coef_[1:] - model.coef_[0]).T
        attention = slopes[:n_attention].reshape(len(heads), len(OFFSETS), 2)
        if last:
            break
        effects = attention * inputs[::8, :n_attention].std(axis=0).reshape(len(heads), -1, 1)
        ranked = heads[np.argsort(-np.linalg.norm(effects, axis=(1, 2)))]
        heads = np.sort(ranked[: max(n_kept, len(heads) // 2)])
    offsets = model.intercept_[1:] - model.intercept_[0] - means @ slopes
    # The sample's chains are short: further separations take after the last common one.
    last_seen = np.flatnonzero(others[:, 1:].mean(axis=0) > 0.01)[-1]
    separation = slopes[n_attention + 1 :][np.minimum(range(N_BINS), last_seen)] + offsets
    arrays = attention * _SCALE, separation, probe, slopes[n_attention]
    return Screen(heads, *(np.ascontiguousarray(one, dtype=np.float32) for one in arrays))
