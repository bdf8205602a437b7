"""Rebuild the embeddings that each language model must reproduce when it is loaded."""

import numpy as np

from sklearn_ssp.esm.checkpoints import PUBLISHED, find_checkpoint
from sklearn_ssp.esm.self_test import EXPECTED, exact_answer

if __name__ == "__main__":
    answers = {name: exact_answer(find_checkpoint(name, None)) for name in PUBLISHED}
    np.savez_compressed(EXPECTED, **{name: one.astype(np.float16) for name, one in answers.items()})
