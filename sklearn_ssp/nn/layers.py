"""Network layers with their gradients. Every network in the package is made of these.

A layer takes rows of residues and returns rows of residues. While training, it also leaves on the
tape a function that takes the gradient of its output to that of its input.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import UNKNOWN
from sklearn_ssp.nn import kernels

Weights = dict[str, np.ndarray]
Backward = Callable[[np.ndarray], np.ndarray]
_RIVAL_DAMPING = 0.25


class Listed(NamedTuple):
    """The listed pairs of a batch, by their places in it."""

    pairs: np.ndarray
    features: np.ndarray
    bounds: np.ndarray


class Batch(NamedTuple):
    """Whole proteins, end to end."""

    codes: np.ndarray
    features: np.ndarray
    bounds: np.ndarray
    listed: Any = None


class Proteins(NamedTuple):
    """A set of proteins' inputs, and the means and deviations that standardise the features."""

    codes: Sequence[np.ndarray]
    features: Sequence[np.ndarray]
    scaling: np.ndarray
    pairs: Sequence[np.ndarray] = ()
    pair_features: Sequence[np.ndarray] = ()
    pair_scaling: Any = None
    profiles: Sequence[np.ndarray] = ()  # For training: what may replace each residue.

    def batch(self, members: Sequence[int]) -> Batch:
        codes = np.concatenate([self.codes[k] for k in members])
        batch = Batch(codes, *_stack([self.features[k] for k in members], self.scaling))
        if not self.pairs:
            return batch
        starts = zip(members, batch.bounds, strict=False)
        pairs = np.concatenate([self.pairs[k] + start for k, start in starts], dtype=np.int64)
        tables = [self.pair_features[k] for k in members]
        return batch._replace(listed=Listed(pairs, *_stack(tables, self.pair_scaling)))


def _stack(tables: Sequence[np.ndarray], scaling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.array([0, *map(len, tables)]).cumsum()
    if all(table.dtype == np.float16 for table in tables):
        rows = np.empty((bounds[-1], tables[0].shape[1]), dtype=np.float32)
        for table, start in zip(tables, bounds, strict=False):
            kernels.standardise_halves(
                np.ascontiguousarray(table).view(np.uint16), scaling, rows[start:]
            )
        return rows, bounds
    rows = np.concatenate(tables, dtype=np.float32)
    if rows.size:
        rows -= scaling[0]
        rows /= scaling[1]
    return rows, bounds


@cache
def _decay_rates(count: int, dtype: np.dtype) -> np.ndarray:
    return np.geomspace(1 / 4, 1 / 64, count, dtype=dtype)


class Pass:
    """One pass of a batch through a network.

    Given `gradients`, the pass is a training pass, and `backward` adds to them. Given `rng`, the
    layers create the weights that they miss, so one function both defines and runs a network.
    """

    def __init__(
        self,
        weights: Weights,
        batch: Batch,
        gradients: Weights | None = None,
        rng: np.random.Generator | None = None,
        dropout: float = 0.0,
    ) -> None:
        self.weights, self.batch, self.rng, self.dropout = weights, batch, rng, dropout
        self.training = gradients is not None
        self.creating = not weights
        self.gradients = gradients or {}
        self._tape: list[Backward] = []
        self._dtype = batch.features.dtype
        self._lengths = (batch.bounds[1:] - batch.bounds[:-1]).astype(self._dtype)[:, None]

    def weight(
        self, name: str, shape: tuple[int, ...], deviation: float, mean: Any = 0
    ) -> np.ndarray:
        if name not in self.weights and self.rng is not None:
            self.weights[name] = self.rng.normal(mean, deviation, shape).astype(self._dtype)
        return self.weights[name]

    def record(self, backward: Backward) -> None:
        if self.training:
            self._tape.append(backward)

    def backward(self, gradient: np.ndarray) -> np.ndarray:
        while self._tape:
            gradient = self._tape.pop()(gradient)
        return gradient

    def _product(self, x: np.ndarray, matrix: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """BLAS rounds by a product's shape, on which a prediction must not depend."""
        if self.training:
            return x @ matrix
        return kernels.product_by_protein(np.ascontiguousarray(x), bounds, matrix)

    def over_pairs(self) -> Pass:
        """A pass with the same weights, whose rows are the batch's listed pairs."""
        gradients = self.gradients if self.training else None
        return Pass(self.weights, Batch(*self.batch.listed), gradients, self.rng, self.dropout)

    def encode(self, size: int) -> np.ndarray:
        """The encoding that all window positions share: of the residue, plus of its features."""
        codes, features = self.batch.codes, self.batch.features
        out = self.weight("encoding", (UNKNOWN + 1, size), 0.3).take(codes, axis=0)
        if n_features := features.shape[1]:
            matrix = self.weight("features", (n_features, size), n_features**-0.5)
            out += self._product(features, matrix, self.batch.bounds)

        def backward(gradient: np.ndarray) -> np.ndarray:
            kernels.sum_by_code(gradient, codes, self.gradients["encoding"])
            if n_features:
                self.gradients["features"] += features.T @ gradient
            return gradient

        self.record(backward)
        return out

    def windows(self, x: np.ndarray, size: int, stride: int = 1) -> np.ndarray:
        bounds = self.batch.bounds
        self.record(lambda gradient: kernels.windows_back(gradient, bounds, size, stride))
        return kernels.windows(x, bounds, size, stride)

    def gather(self, x: np.ndarray, places: np.ndarray) -> np.ndarray:
        self.record(lambda gradient: kernels.gather_back(gradient, places, len(x)))
        return kernels.gather(x, places)

    def merge(self, name: str, parts: np.ndarray, features: np.ndarray, size: int) -> np.ndarray:
        """The sum of the parts that stand side by side, and of a linear map of `features`."""
        n_parts, n_features = parts.shape[1] // size, features.shape[1]
        matrix = self.weight(f"{name}.matrix", (n_features, size), n_features**-0.5)
        out = self._product(features, matrix, self.batch.bounds)
        for part in np.hsplit(parts, n_parts):
            out += part

        def backward(gradient: np.ndarray) -> np.ndarray:
            self.gradients[f"{name}.matrix"] += features.T @ gradient
            return np.tile(gradient, n_parts)

        self.record(backward)
        return out

    def rivals(self, x: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """For either residue of each pair, a damped sum over that residue's other pairs."""

        def exchange(ends: np.ndarray) -> np.ndarray:  # Symmetric, and so its own gradient.
            sums = kernels.gather_back(ends, pairs, pairs.max(initial=0) + 1)
            return (kernels.gather(sums, pairs) - ends) * self._dtype.type(_RIVAL_DAMPING)

        self.record(lambda gradient: np.add(*np.hsplit(exchange(gradient), 2)))
        return exchange(np.tile(x, 2))

    def dense(
        self, name: str, x: np.ndarray, size: int, context: slice | None = None, gain: float = 1.0
    ) -> np.ndarray:
        """An affine map of each row, and of its protein's mean over the columns `context`."""
        bounds, n_inputs = self.batch.bounds, x.shape[1]
        matrix = self.weight(f"{name}.matrix", (n_inputs, size), gain * n_inputs**-0.5)
        offsets = self.weight(f"{name}.bias", (size,), 0.0)[None].repeat(len(bounds) - 1, axis=0)
        if context:
            means = kernels.sum_by_protein(x, bounds)[:, context] / self._lengths
            mixing = self.weight(f"{name}.context", (means.shape[1], size), 0.0)
            offsets += self._product(means, mixing, np.arange(len(bounds)))
        out = self._product(x, matrix, bounds)
        kernels.add_by_protein(out, bounds, offsets)

        def backward(gradient: np.ndarray) -> np.ndarray:
            sums = kernels.sum_by_protein(gradient, bounds)
            self.gradients[f"{name}.matrix"] += x.T @ gradient
            self.gradients[f"{name}.bias"] += np.add.reduce(sums)
            result = gradient @ matrix.T
            if context:
                self.gradients[f"{name}.context"] += means.T @ sums
                shares = np.zeros((len(sums), n_inputs), dtype=self._dtype)
                shares[:, context] = sums @ mixing.T / self._lengths
                kernels.add_by_protein(result, bounds, shares)
            return result

        self.record(backward)
        return out

    def rectify(self, x: np.ndarray) -> np.ndarray:
        self.record(lambda gradient: gradient * (x > 0))
        return np.maximum(x, 0)

    def normalise(self, x: np.ndarray) -> np.ndarray:
        out, factors = kernels.normalise(x)
        self.record(lambda gradient: kernels.normalise_back(gradient, out, factors))
        return out

    def gate(self, x: np.ndarray) -> np.ndarray:
        """Multiply the halves of each row. Dropout silences a unit along a whole protein."""
        bounds = self.batch.bounds
        kept = np.ones((len(bounds) - 1, x.shape[1] // 2), dtype=self._dtype)
        if self.dropout and self.rng is not None:
            kept *= (self.rng.random(kept.shape) >= self.dropout) / (1 - self.dropout)
        self.record(lambda gradient: kernels.gate_back(gradient, x, bounds, kept))
        return kernels.gate(x, bounds, kept)

    def smooth(self, x: np.ndarray) -> np.ndarray:
        """Averages over the 4 to 64 residues before, in half of the columns, or after."""
        bounds = self.batch.bounds
        decay = _decay_rates(x.shape[1] // 2, self._dtype)
        self.record(lambda gradient: kernels.smooth(gradient, bounds, decay, True))
        return kernels.smooth(x, bounds, decay, False)

    def residual(self, x: np.ndarray, branch: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """``x + branch(x)``."""
        skipped = []

        def split(gradient: np.ndarray) -> np.ndarray:
            skipped.append(gradient)
            return gradient

        self.record(lambda gradient: np.add(gradient, skipped.pop(), out=gradient))
        out = branch(x)
        self.record(split)
        out += x
        return out
