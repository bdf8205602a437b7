"""Time the ELM, the swarm and threading against their peers. Needs hpelm."""

import contextlib
import logging
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from common import data_sets, percent, print_table
from scipy.special import expit

from sklearn_ssp import ELMPSOClassifier, ThreadingPotentials
from sklearn_ssp.alphabet import encode_sequence, encode_states
from sklearn_ssp.potentials.gapless import Library

N_PARTICLES, N_STEPS, LEAST, MOST = 10, 15, 20, 200


def signs(codes):
    return 2 * np.eye(3)[codes] - 1


def our_elm(X, y, unseen, seed):
    settings = {"n_hidden": MOST, "n_estimators": 1, "max_samples": None, "n_steps": 0}
    return ELMPSOClassifier(**settings, random_state=seed).fit(X, y).predict(unseen)


def peer_elm(X, y, unseen, seed, precision):
    import hpelm

    model = hpelm.ELM(X.shape[1], 3, precision=precision, norm=0.25)
    model.add_neurons(MOST, "sigm")
    model.train(X, signs(y))
    return model.predict(unseen).argmax(axis=1)


def our_swarm(X, y, unseen, seed):
    settings = {"n_hidden": (LEAST, MOST), "n_particles": N_PARTICLES, "n_steps": N_STEPS}
    return ELMPSOClassifier(**settings, n_estimators=1, random_state=seed).fit(X, y).predict(unseen)


def peer_swarm(X, y, unseen, seed):
    from pyswarms.single import GlobalBestPSO

    n_inputs, cut = X.shape[1] + 1, 2 * len(X) // 3

    def hidden(rows, position):
        size = round(LEAST + (MOST - LEAST) * (position[0] + 1) / 2)
        weights = position[1:].reshape(MOST, n_inputs)[:size]
        return expit(rows @ weights[:, 1:].T + weights[:, 0])

    def cost(position):
        output = np.linalg.pinv(hidden(X[:cut], position)) @ signs(y[:cut])
        return np.square(hidden(X[cut:], position) @ output - signs(y[cut:])).mean()

    bound, options = np.ones(1 + MOST * n_inputs), {"w": 0.7298, "c1": 1.49618, "c2": 1.49618}
    np.random.seed(seed)  # noqa: NPY002
    swarm = GlobalBestPSO(N_PARTICLES, len(bound), options, (-bound, bound), bh_strategy="nearest")
    logging.disable()
    # Its first iteration only scores the starting positions.
    _, best = swarm.optimize(lambda all_: np.array([*map(cost, all_)]), N_STEPS + 1, verbose=False)
    return (hidden(unseen, best) @ (np.linalg.pinv(hidden(X, best)) @ signs(y))).argmax(axis=1)


def race(title, peers, X, y, unseen, answers, n_rounds):
    """The first round warms up. The speeds are over that of the fastest peer."""
    runs = np.zeros((n_rounds + 1, len(peers), 2))
    for seed, peer in np.ndindex(runs.shape[:2]):
        start = perf_counter()
        predicted = list(peers.values())[peer](X, y, unseen, seed)
        runs[seed, peer] = perf_counter() - start, np.mean(predicted[: len(answers)] == answers)
    seconds, q3 = np.median(runs[1:, :, 0], axis=0), runs[1:, :, 1].mean(axis=0)
    return [
        (title, name, f"{time:.3f}", f"{seconds[1:].min() / time:.1f}x", percent(score))
        for name, time, score in zip(peers, seconds, q3, strict=True)
    ]


def threading_rows(potentials, sequences):
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from plain_threading import plain_threading

    start = perf_counter()
    potentials.transform(sequences)
    ours, library = perf_counter() - start, Library(**potentials.library_)
    for sequence in sequences:
        plain_threading(encode_sequence(sequence), library, potentials.window)
    plain, title = perf_counter() - start - ours, f"threading {sum(map(len, sequences)):,} residues"
    return [
        (title, "`ThreadingPotentials`", f"{ours:.3f}", f"{plain / ours:.1f}x", ""),
        (title, "vectorised NumPy", f"{plain:.3f}", "1.0x", ""),
    ]


def main():
    data = data_sets(__doc__)
    potentials = ThreadingPotentials(random_state=0).fit(*data.load("templates"))
    sequences, labels = data.load("cb513_domains")
    tables = [cell.per_residue for cell in potentials.transform(sequences)[:, 0]]
    X, y = np.vstack(tables).astype(np.float64), encode_states("".join(map(str, labels)))
    # The last rows belong to proteins that have none among the first 50,000.
    unseen, answers = X[::-1][:50_000].copy(), y[::-1][:30_000]
    sample = np.random.default_rng(0).choice(50_000, 3000, replace=False)

    rows = threading_rows(potentials, sequences[:50])
    machines = {
        "`ELMPSOClassifier`": our_elm,
        "hpelm": lambda *task: peer_elm(*task, "double"),
        "hpelm, single precision": lambda *task: peer_elm(*task, "single"),
    }
    rows += race("one ELM, 50,000 rows", machines, X[:50_000], y[:50_000], unseen, answers, 9)
    swarms = {"`ELMPSOClassifier`": our_swarm, "pyswarms and `pinv`": peer_swarm}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # For its report.log.
        rows += race(
            "one swarm, 3,000 rows", swarms, X[sample], y[sample], unseen[:30_000], answers, 9
        )
    print_table(["job", "", "seconds", "speed", "held-out Q3"], rows)


if __name__ == "__main__":
    main()
