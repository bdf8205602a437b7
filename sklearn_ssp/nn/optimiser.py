"""The optimiser that trains every network."""

import numpy as np

from sklearn_ssp.nn.layers import Weights
from sklearn_ssp.runtime.compiled import vector_kernel

_MOMENTUM, _SMOOTHING = 0.9, 0.99
# A step moves a sum over n features n times as far as it moves each weight. This caps that product.
_LONGEST_FEATURE_STEP = 1.0


class Optimiser:
    """Adam with decoupled weight decay, and Muon's orthogonal steps inside residual blocks.

    `weights` are views of one flat array, and gradients come in the same layout.
    """

    def __init__(self, weights: Weights, weight_decay: float, peak_rate: float = 1.0) -> None:
        self.flat = np.concatenate([array.ravel() for array in weights.values()])
        ends = np.cumsum([array.size for array in weights.values()])
        self._layout = {
            name: (slice(end - array.size, end), array.shape)
            for (name, array), end in zip(weights.items(), ends, strict=True)
        }
        self.weights = self.views(self.flat)
        self._mean, self._square, self._step, self._decay = np.zeros((4, len(self.flat)), "f4")
        for name, decay in self.views(self._decay).items():
            decay[...] = 0 if name.endswith("bias") else weight_decay
        self._shares = np.ones_like(self.flat)
        if (shares := self.views(self._shares).get("features")) is not None:
            shares[...] = min(1, _LONGEST_FEATURE_STEP / (peak_rate * len(shares)))
        means, steps = self.views(self._mean), self.views(self._step)
        self._orthogonal = [
            (means[name], steps[name])
            for name in weights
            if name.startswith("block") and name.endswith("matrix")
        ]
        self._count = 0

    def views(self, flat: np.ndarray) -> Weights:
        return {name: flat[part].reshape(shape) for name, (part, shape) in self._layout.items()}

    def scale_rates(self, factors: Weights) -> None:
        shares = self.views(self._shares)
        for name, factor in factors.items():
            shares[name] *= factor

    def update(self, gradient: np.ndarray, learning_rate: float) -> None:
        self._count += 1
        _adam_step(gradient, self._mean, self._square, self._count, self._step)
        for mean, step in self._orthogonal:
            # This factor gives the entries about the size that Adam's would have.
            step[...] = orthogonalise(mean) * (0.2 * max(mean.shape) ** 0.5)
        change = self._shares * self._step + self._decay * self.flat
        self.flat -= np.float32(learning_rate) * change


@vector_kernel
def _adam_step(
    gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, count: int, out: np.ndarray
) -> None:
    unbiased = np.float32((1 - _SMOOTHING**count) ** 0.5 / (1 - _MOMENTUM**count))
    for k in range(len(gradient)):
        # The tiny terms keep idle weights' averages from becoming subnormal, which is slow.
        value = gradient[k] + np.float32(1e-15)
        mean[k] += np.float32(1 - _MOMENTUM) * (value - mean[k])
        square[k] += np.float32(1 - _SMOOTHING) * (value * value - square[k])
        out[k] = unbiased * mean[k] / (np.sqrt(square[k]) + np.float32(1e-8))


def orthogonalise(matrix: np.ndarray) -> np.ndarray:
    """Bring all singular values near 1, by Muon's five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / (np.linalg.norm(matrix) + np.float32(1e-7))
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * (gram @ gram) - 4.7750 * gram) @ x
    return x
