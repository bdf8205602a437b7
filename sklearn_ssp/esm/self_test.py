"""Whether a language model gives the expected answer, its embedding of a short test sequence.

Other or damaged weights and faulty arithmetic raise nothing themselves: they only give noise.
"""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import OWN_WEIGHTS_HINT, Checkpoint
from sklearn_ssp.runtime.forks import LOADING

SEQUENCE = "MKWCHEYFNPDQRGSTAVILX"  # Each amino acid once.
EXPECTED = Path(__file__).with_name("self_test.npz")
# Rounding a published model to int8 moves its answer by under 0.05.
_INT8_TOLERANCE, _FLOAT_TOLERANCE = 0.08, 0.01
_EXACT_TOLERANCE = 0.001  # Between two exact answers, perhaps from different processors.
_PUBLISHED_BYTES = {
    "esm2-8m": 31_384_292,
    "esm2-35m": 136_008_798,
    "esm2-150m": 595_257_706,
    "esm2-650m": 2_609_506_392,
}
_USE_FLOATS = 'use --precision float32 (in Python, precision="float32")'


@lru_cache(maxsize=16)
def exact_answer(checkpoint: Checkpoint) -> np.ndarray:
    """The answer in float32 on the CPU. It takes the memory of a layer, not of the model."""
    with LOADING:
        from sklearn_ssp.esm.encoder import Encoder  # It needs the extra.

        answer = _answer(Encoder(checkpoint, False, "CPUExecutionProvider", single_use=True))
    if not (np.isfinite(answer).all() and answer.any()):
        raise InputError(f"{checkpoint.path} is damaged: it gives no numbers for a test sequence")
    return answer


def check_weights(checkpoint: Checkpoint, remembered: np.ndarray) -> None:
    """Refuse weights whose exact answer is not the `remembered` one."""
    if not _agree(exact_answer(checkpoint), remembered, _EXACT_TOLERANCE):
        raise InputError(
            f"the weights in {checkpoint.path.parent} are damaged, or are not those that this "
            "model was fitted to: they give another answer for a test sequence. Name a folder "
            "with the original ones with --weights (in Python, weights=), or fit the model again"
        )


def check_encoder(encoder: Callable, checkpoint: Checkpoint, quantised: bool) -> None:
    """Compare a loaded model with the published answer, or else with its own exact one."""
    if checkpoint.is_published:
        with np.load(EXPECTED) as answers:
            expected = answers[checkpoint.model].astype(np.float32)
        # int8's tolerance would hide light fine-tuning. Weights that were saved anew nearly always
        # differ in size, so a plain copy is spared the time of an exact answer.
        if quantised and checkpoint.path.stat().st_size != _PUBLISHED_BYTES[checkpoint.model]:
            _require(exact_answer(checkpoint), expected, checkpoint, quantised=False)
    else:
        expected = exact_answer(checkpoint)
    _require(_answer(encoder), expected, checkpoint, quantised)


def _require(
    found: np.ndarray, expected: np.ndarray, checkpoint: Checkpoint, quantised: bool
) -> None:
    if not _agree(found, expected, _INT8_TOLERANCE if quantised else _FLOAT_TOLERANCE):
        cause = _likely_cause(checkpoint, quantised)
        raise InputError(f"{checkpoint.model} gives a wrong answer for a test sequence, so {cause}")


def _likely_cause(checkpoint: Checkpoint, quantised: bool) -> str:
    if not checkpoint.is_published:
        if quantised:
            return f"int8 is too coarse for its weights: {_USE_FLOATS}"
        return "this provider computes it wrongly: use the CPU"
    arithmetic = (
        "If a new copy fails too, onnxruntime computes int8 wrongly on this machine: "
        f"{_USE_FLOATS}. "
    )
    return (
        "its weights are damaged, or are not the published ones. If they should be those, delete "
        f"{checkpoint.path.resolve()} and download it again. {arithmetic * quantised}"
        f"{OWN_WEIGHTS_HINT}"
    )


def _answer(encoder: Callable) -> np.ndarray:
    return encoder(SEQUENCE, np.empty(0, dtype=int))[0]


def _agree(found: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    return found.shape == expected.shape and bool(
        np.linalg.norm(found.astype(float) - expected) < tolerance * np.linalg.norm(expected)
    )
