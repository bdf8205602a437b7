"""Particle swarm optimisation with Clerc and Kennedy's constriction, on pyswarms' backend.

pyswarms' own optimisers draw from NumPy's global generator and keep every position they visit, so
the loop and the velocity step are here.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np

# Constriction by 0.7298, with both attractions at 2.05.
_INERTIA, _ATTRACTION = 0.7298, 1.49618
_lock = threading.Lock()


def _logging_left_alone() -> AbstractContextManager:
    """Keep pyswarms from replacing the program's log handlers, and from writing report.log."""
    return patch("logging.config.dictConfig")


@cache
def _load_pyswarms() -> tuple[Any, Any, Any]:
    with _lock, _logging_left_alone():
        from pyswarms import backend
        from pyswarms.backend.topology import Star

        return backend, Star(), backend.BoundaryHandler("nearest")


def minimise(
    cost: Callable[[np.ndarray], float],
    start: np.ndarray,
    n_steps: int,
    rng: np.random.Generator,
    advance: Callable[[float], object] = float,
    map_tasks: Callable = map,
) -> tuple[np.ndarray, np.ndarray]:
    """Search the cube [-1, 1] from the particles `start`.

    Returns the best position, and the best cost at the start and after each step.
    """
    backend, topology, boundary = _load_pyswarms()
    swarm = backend.Swarm(start, np.zeros_like(start), pbest_cost=np.full(len(start), np.inf))
    history = np.empty(n_steps + 1)
    for step in range(n_steps + 1):
        if step:
            own, social = rng.random((2, *start.shape), dtype=start.dtype)
            pull = own * (swarm.pbest_pos - swarm.position)
            pull += social * (swarm.best_pos - swarm.position)
            swarm.velocity = _INERTIA * swarm.velocity + _ATTRACTION * pull
            swarm.position = topology.compute_position(swarm, (-1.0, 1.0), boundary)
        swarm.current_cost = np.array(list(map_tasks(cost, swarm.position)))
        swarm.pbest_pos, swarm.pbest_cost = backend.compute_pbest(swarm)
        swarm.best_pos, swarm.best_cost = topology.compute_gbest(swarm)
        history[step] = swarm.best_cost
        advance(1 / (n_steps + 1))
    return swarm.best_pos, history
