"""Rebuild the embeddings that each language model must reproduce when it is loaded."""

import numpy as np

from sklearn_ssp.esm.checkpoints import PUBLISHED, find_checkpoint
from sklearn_ssp.esm.encoder import Encoder
from sklearn_ssp.esm.self_test import EXPECTED, SEQUENCE


def embedding(name):
    encoder = Encoder(find_checkpoint(name, None), False, "CPUExecutionProvider")
    return encoder(SEQUENCE, np.empty(0, dtype=int))[0].astype(np.float16)


if __name__ == "__main__":
    np.savez_compressed(EXPECTED, **{name: embedding(name) for name in PUBLISHED})
