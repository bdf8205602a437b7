"""Losses, summed over rows, with their gradients."""

import numpy as np

from sklearn_ssp.nn.kernels import softmax
from sklearn_ssp.runtime.compiled import kernel

Loss = tuple[float, np.ndarray]
_LARGEST_LOGIT = 30.0
_SMOOTH_BELOW = 0.1


def cross_entropy(logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
    """Targets are probabilities, or mark the allowed classes. Each row has a weight."""
    if targets.dtype == bool:
        return _allowed_loss(logits, targets, weights)
    found, targets = softmax(logits), targets * weights[:, None]
    return -float(np.vdot(targets, np.log(found))), found * targets.sum(axis=1)[:, None] - targets


@kernel
def _allowed_loss(logits: np.ndarray, allowed: np.ndarray, weights: np.ndarray) -> Loss:
    """The -log probability of each row's allowed classes.

    One formula serves exact labels, three-state labels of an eight-state output (several classes
    are allowed) and unscored residues (all are).
    """
    gradient, loss = softmax(logits), 0.0
    for i in range(len(logits)):
        right = np.float32(0)
        for k in range(logits.shape[1]):
            right += gradient[i, k] * allowed[i, k]
        loss -= weights[i] * np.log(right)
        for k in range(logits.shape[1]):
            gradient[i, k] = weights[i] * (gradient[i, k] - gradient[i, k] * allowed[i, k] / right)
    return loss, gradient


def logistic_loss(logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
    logits = np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)
    odds = np.exp(logits)
    loss = np.vdot(weights, np.log1p(odds) - targets * logits)
    return float(loss), weights * (odds / (1 + odds) - targets)


def distance_loss(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
    """The length of each row's gap, smoothed near zero. It aims at the median, not the mean."""
    gaps = outputs - targets
    distances = np.sqrt(np.einsum("rc,rc->r", gaps, gaps) + np.float32(_SMOOTH_BELOW**2))
    return float(weights @ (distances - _SMOOTH_BELOW)), gaps * (weights / distances)[:, None]


def squared_loss(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
    gaps = outputs - targets
    return float(np.vdot(weights * gaps, gaps)) / 2, weights * gaps
