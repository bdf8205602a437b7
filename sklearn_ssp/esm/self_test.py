"""Whether a loaded language model computes what the published one does."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import Checkpoint

SEQUENCE = "MKWCHEYFNPDQRGSTAVILX"  # Each amino acid once.
EXPECTED = Path(__file__).with_name("self_test.npz")
# Rounding to int8 moves this sequence's embedding by under 0.04.
_INT8_TOLERANCE, _FLOAT_TOLERANCE = 0.08, 0.01


def check_encoder(encoder: Callable, checkpoint: Checkpoint, quantised: bool) -> None:
    """Damaged weights and faulty arithmetic raise nothing themselves: they only give noise."""
    with np.load(EXPECTED) as embeddings:
        expected = embeddings[checkpoint.model].astype(np.float32)
    found = encoder(SEQUENCE, np.empty(0, dtype=int))[0]
    error = np.linalg.norm(found.astype(float) - expected) / np.linalg.norm(expected)
    if not error < (_INT8_TOLERANCE if quantised else _FLOAT_TOLERANCE):
        other_cause = (
            ". If a new copy fails too, onnxruntime computes int8 wrongly on this machine: use "
            '--precision float32 (in Python, precision="float32")'
        )
        raise InputError(
            f"{checkpoint.model} gives a wrong answer for a test sequence, so its weights are "
            f"damaged, or are not the published ones. Delete {checkpoint.path.resolve()} and "
            f"download it again{other_cause * quantised}"
        )
