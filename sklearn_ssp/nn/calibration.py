"""Turning scores into probabilities, and probabilities into decisions."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from sklearn_ssp.nn.losses import cross_entropy
from sklearn_ssp.runtime.parallel import single_threaded_blas


def binary_inputs(inputs: np.ndarray) -> np.ndarray:
    """Rows for a yes-or-no question, with an offset, in the shape that `fit_logistic` takes."""
    yes = np.column_stack([inputs, np.ones(len(inputs))])
    return np.stack([np.zeros_like(yes), yes], axis=1)


def fit_logistic(
    inputs: np.ndarray, classes: np.ndarray, penalty: float, weights: np.ndarray | None = None
) -> np.ndarray:
    """Logistic regression on inputs of shape (rows, classes, features), with a weight a feature.

    The first feature is a log-probability already. The penalty pulls its weight to 1 and the others
    to 0, which leaves it as it is; scikit-learn's regression can only pull towards chance.
    """
    prior = np.eye(inputs.shape[2])[0]
    weights = np.ones(len(inputs)) if weights is None else weights
    # Classes come first, because NumPy is slow to sum along a short last axis.
    right = (np.arange(inputs.shape[1])[:, None] == classes) * weights
    flat = inputs.swapaxes(0, 1).reshape(-1, len(prior))

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((flat @ coefficients).reshape(right.shape), axis=0)
        slopes, shift = np.exp(logs) * weights - right, coefficients - prior
        value = penalty / 2 * shift @ shift - np.vdot(right, logs)
        return value, penalty * shift + slopes.ravel() @ flat

    with single_threaded_blas():
        return minimize(cost, prior, jac=True, method="L-BFGS-B").x


def apply_logistic(coefficients: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return softmax(np.einsum("rcf,f->rc", inputs, coefficients), axis=1)


def fit_temperature(logits: np.ndarray, allowed: np.ndarray) -> np.float32:
    """Temperature scaling: the factor on the logits that fits the labels best."""
    weights = np.ones(len(logits), dtype=np.float32)

    def cost(factor: float) -> float:
        return cross_entropy(np.float32(factor) * logits, allowed, weights)[0]

    return np.float32(minimize_scalar(cost, bounds=(0.5, 2), options={"xatol": 1e-3}).x)


def best_threshold(
    probabilities: np.ndarray, is_true: np.ndarray, n_true: float, weights: np.ndarray | None = None
) -> float:
    """Half of the best F1 that any cut reaches: for calibrated probabilities, the best cut."""
    order = np.argsort(-probabilities, kind="stable")
    weights = np.ones(len(order)) if weights is None else weights[order]
    halves = np.cumsum(weights * is_true[order]) / (np.cumsum(weights) + n_true)
    return float(halves.max()) if halves.any() else 0.5
