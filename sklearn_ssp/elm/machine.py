"""The extreme learning machine: a fixed sigmoid layer, and output weights by least squares.

Inputs end in a column of ones, so the last row of the input weights is the biases. A hidden unit
is computed as tanh(z / 2) = 2 sigmoid(z) - 1. Beside the output's offset that is the same model,
and its normal equations are far better conditioned.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_BLOCK_ROWS = 1024
# Single-precision products cannot resolve anything below this, for each row.
_LEAST_RIDGE = 1e-6


class Machine(NamedTuple):
    input_weights: np.ndarray  # (features + 1, neurons)
    output_weights: np.ndarray  # (neurons + 1, classes)


def _blocks(inputs: np.ndarray) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, len(inputs), _BLOCK_ROWS)]


def _hidden(inputs: np.ndarray, weights: np.ndarray, n_spare: int = 0) -> np.ndarray:
    """The hidden layer, then a column of ones, then any spare columns."""
    size = weights.shape[1]
    halved = np.zeros((len(weights), size + 1 + n_spare), dtype=inputs.dtype)
    np.multiply(weights, 0.5, out=halved[:, :size])
    hidden = inputs @ halved
    np.tanh(hidden, out=hidden)
    hidden[:, size] = 1
    return hidden


def solve(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    ridge: float,
    map_tasks: Callable = map,
) -> Machine:
    """The output weights that minimise the squared error plus `ridge` times their own squares."""
    size, n_classes = weights.shape[1] + 1, targets.shape[1]

    def products(rows: slice) -> np.ndarray:
        # With the targets beside the hidden layer, one product gives both sides of the equations.
        block = _hidden(inputs[rows], weights, n_classes)
        block[:, size:] = targets[rows]
        return block.T @ block

    gram = np.eye(size + n_classes) * max(ridge, _LEAST_RIDGE * len(inputs))
    for product in map_tasks(products, _blocks(inputs)):
        gram += product
    return Machine(weights, np.linalg.solve(gram[:size, :size], gram[:size, size:]))


def outputs(inputs: np.ndarray, machine: Machine) -> np.ndarray:
    first, second = machine.input_weights, machine.output_weights.astype(inputs.dtype)
    return np.vstack([_hidden(inputs[rows], first) @ second for rows in _blocks(inputs)])
