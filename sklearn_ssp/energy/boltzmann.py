"""Krogh and Riis's rule for the energy's weights."""

from collections.abc import Callable, Sequence

import numpy as np

from sklearn_ssp.energy.search import descend
from sklearn_ssp.energy.terms import LOCAL, N_TERMS, NEIGHBOUR, PAIR, Configuration, Rules, terms
from sklearn_ssp.nn.optimiser import Optimiser

_PROTEINS_PER_STEP = 16
_LEARNING_RATE = 0.02


def relaxation_gradient(truth: Configuration, weights: np.ndarray, rules: Rules) -> np.ndarray:
    """The gradient of H(true) - H(relaxed). Its product with the weights is that difference."""
    relaxed = Configuration(truth.sites.copy(), truth.links.copy())
    descend(*relaxed, weights, rules)
    return terms(truth) - terms(relaxed)


def learn_weights(
    truths: Sequence[Configuration],
    rules: Rules,
    learned: slice,
    n_steps: int,
    rng: np.random.Generator,
    advance: Callable[[float], object] = float,
) -> tuple[np.ndarray, np.ndarray]:
    """Descend the cost in the weights `learned`. Returns them, and each step's cost."""
    start = np.zeros(N_TERMS, dtype=np.float32)
    # The plain log-likelihood, scaled so that the local weights sum to 1.
    start[:NEIGHBOUR] = 1 / 3
    fixed = np.ones(N_TERMS, dtype=bool)
    fixed[learned] = False
    optimiser = Optimiser({"energy": start}, weight_decay=0)
    weights, costs = optimiser.flat, np.zeros(n_steps)
    for step in range(n_steps):
        batch = [truths[k] for k in rng.permutation(len(truths))[:_PROTEINS_PER_STEP]]
        current = weights.astype(np.float64)
        gradient = np.sum([relaxation_gradient(truth, current, rules) for truth in batch], axis=0)
        gradient /= sum(len(truth.sites) for truth in batch)
        costs[step] = gradient @ current
        gradient[LOCAL:PAIR] -= gradient[LOCAL:PAIR].mean()
        optimiser.update(gradient.astype(np.float32), _LEARNING_RATE * (1 - step / n_steps))
        weights[fixed] = start[fixed]
        # Without the constraint on their sum, all weights would shrink to zero.
        local = np.maximum(weights[LOCAL:PAIR], 0)
        weights[LOCAL:PAIR] = local / local.sum()
        advance(1)
    return weights.astype(np.float64), costs
