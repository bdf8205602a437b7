"""Which amino acids the language model expects at each position, as a family's alignment would."""

import numpy as np
from scipy.special import ndtr, softmax

from sklearn_ssp.alphabet import AMINO_ACIDS, UNKNOWN, encode_sequence
from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import Checkpoint
from sklearn_ssp.esm.config import TOKENS
from sklearn_ssp.features import Features

# Of the unmasked residues that the model was asked about, half were kept and half were drawn from
# all twenty. So seeing a residue multiplies its odds by this, which a profile must undo.
_TRUST_IN_THE_SEEN = 1 + len(AMINO_ACIDS)


class ProfileHead:
    """The model's own output layers, applied to embeddings that are already at hand."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._head, tokens = checkpoint.read("lm_head."), [TOKENS[one] for one in AMINO_ACIDS]
        if "dense.weight" not in self._head:
            raise InputError(f"{checkpoint.path} lacks the layers that predict residues")
        tied = checkpoint.read("embeddings.")["word_embeddings.weight"]
        self._table = self._head.get("decoder.weight", tied)[tokens]
        self._offsets, self._epsilon = self._head["bias"][tokens], checkpoint.layer_norm_eps

    def __call__(self, protein: Features) -> np.ndarray:
        """Probabilities of shape (length, 20)."""
        head, codes = self._head, encode_sequence(protein.sequence)
        last_layer = protein.per_residue[:, : self._table.shape[1]]
        x = last_layer @ head["dense.weight"].T + head["dense.bias"]
        x *= ndtr(x)
        x = (x - x.mean(axis=1)[:, None]) / np.sqrt(x.var(axis=1)[:, None] + self._epsilon)
        x = x * head["layer_norm.weight"] + head["layer_norm.bias"]
        logits = x @ self._table.T + self._offsets
        logits[codes[:, None] == np.arange(UNKNOWN)] -= np.log(_TRUST_IN_THE_SEEN)
        return softmax(logits, axis=1)
