"""Made-up proteins whose structure can be learned in a moment, and small estimators for them."""

from dataclasses import replace

import numpy as np

from sklearn_ssp import (
    Annotation,
    EnergyAnnealingPredictor,
    LocalSSClassifier,
    TwoWindowSheetClassifier,
    make_features,
)
from sklearn_ssp.alphabet import AMINO_ACIDS, reduce_states
from sklearn_ssp.annotation import object_array

TYPICAL = {"H": "AELMQK", "E": "VIYFT", "C": "PSD", "T": "GN"}


def toy_protein(rng, cluster=None):
    """Helices, hairpins and strand-helix-strand units, with one residue in ten at random."""
    states8, pairs = "C", []
    for unit in rng.permutation(["helix", "hairpin", "parallel", "hairpin"]):
        start, size = len(states8), int(rng.integers(3, 6))
        if unit == "helix":
            states8 += "H" * (2 * size)
        elif unit == "hairpin":
            states8 += "E" * size + "TT" + "E" * size
            pairs += [(start + k, len(states8) - 1 - k, "antiparallel") for k in range(size)]
        else:
            states8 += "EEEC" + "H" * 6 + "CEEE"
            pairs += [(start + k, start + 11 + k, "parallel") for k in range(3)]
        states8 += "C" * int(rng.integers(2, 5))
    sequence = "".join(
        rng.choice(list(AMINO_ACIDS if rng.random() < 0.1 else TYPICAL[state])) for state in states8
    )
    return Annotation(
        reduce_states(states8), pairs, sequence=sequence, states8=states8, cluster=cluster
    )


def toy_barrel(n_strands, is_closed=True, probability=None):
    """Strands of six residues that go up and down, with turns of four."""
    ends = [(10 * k + 2, 10 * (k + 1) + 7) for k in range(n_strands - 1)]
    ends += [(2, 10 * n_strands - 3)] * is_closed
    pairs = [(i + k, j - k, "antiparallel", probability) for i, j in ends for k in range(6)]
    return Annotation("CCEEEEEECC" * n_strands, pairs, "GSVTYTVFDN" * n_strands, "barrel")


def with_coordinates(label, rng):
    """A C-alpha trace whose bends and twists are typical of each state."""
    typical = {"H": (91, 50), "E": (122, -170), "C": (108, -100)}
    trace = [np.array(point) for point in ([0.0, 3.8, 0], [0.0, 0, 0], [3.8, 0, 0])]
    for state in label.states[2:-1]:
        bend, twist = np.radians(rng.normal(typical[state], (3, 60 if state == "C" else 8)))
        along = (trace[-1] - trace[-2]) / 3.8
        normal = np.cross(trace[-2] - trace[-3], along)
        normal /= np.linalg.norm(normal)
        across = np.cos(twist) * np.cross(normal, along) + np.sin(twist) * normal
        trace.append(trace[-1] + 3.8 * (np.sin(bend) * across - np.cos(bend) * along))
    return replace(label, coordinates=np.array(trace))


def toy_proteins(count, seed):
    rng = np.random.default_rng(seed)
    labels = [toy_protein(rng, cluster=k // 2) for k in range(count)]
    y = object_array(with_coordinates(label, rng) for label in labels)
    return object_array(label.sequence for label in y), y


def with_tracks(y):
    """A track of each kind, which follows from the residue or from its state."""

    def tracks(label):
        letters, states = np.array(list(label.sequence)), np.array(list(label.states))
        return {
            "rsa": 0.1 + 0.6 * np.isin(letters, list("KEDNQS")),
            "disorder": states == "C",
            "psi": np.select([states == "H", np.isin(letters, list("VIT"))], [-45, 175], -175),
            # Not B, since these strands are too short to cross a membrane.
            "membrane": "".join(np.where(states == "E", "M", "-")),
        }

    return object_array(replace(label, tracks=tracks(label)) for label in y)


def charges(sequences):
    """A user's own feature step, which takes strings."""
    return make_features(sequences, [np.c_[[aa in "KR" for aa in one]] for one in sequences])


def small_local(**params):
    settings = {"window": 7, "n_estimators": 2, "n_epochs": 4, "random_state": 0}
    return LocalSSClassifier(**settings | params)


def small_sheet(**params):
    return TwoWindowSheetClassifier(**{"n_epochs": 8, "random_state": 0} | params)


def small_stack(**params):
    settings = {"cv": 2, "n_steps": 30, "n_sweeps": 20, "random_state": 0}
    parts = {"local": small_local(random_state=None), "sheet": small_sheet(random_state=None)}
    return EnergyAnnealingPredictor(**parts | settings | params)


ESTIMATORS = {"local": small_local, "sheet": small_sheet, "stack": small_stack}
