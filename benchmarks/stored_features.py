"""A language model's features, computed once and then read from disk as training needs them."""

from itertools import pairwise

import numpy as np
from joblib import Memory
from sklearn.base import clone

from sklearn_ssp.features import Features, as_column

CHUNK_RESIDUES = 50_000


def embed(embedder, sequences):
    """Each field of the features as one array, since every mapped array holds a file open."""
    proteins = embedder.transform(sequences)[:, 0]
    fields = zip(*((one.per_residue, one.pairs, one.per_pair) for one in proteins), strict=True)
    return [(np.concatenate(parts), np.cumsum(list(map(len, parts)))[:-1]) for parts in fields]


def chunks(embedder, labels):
    """The arguments of `embed`. Listing pairs takes time, so only chains with known ones get it."""
    for pairs in (True, False):
        own = clone(embedder).set_params(pairs=pairs)
        sequences = [label.sequence for label in labels if (label.pairs is not None) == pairs]
        numbers = np.cumsum(list(map(len, sequences))) // CHUNK_RESIDUES
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        for start, stop in pairwise([*starts, len(sequences)]):
            yield own, sequences[start:stop]


class StoredFeatures:
    """Makes whatever the folder lacks of these chains' features."""

    def __init__(self, embedder, labels, folder):
        stored, self._proteins = Memory(folder, mmap_mode="r", verbose=0).cache(embed), {}
        for own, sequences in chunks(embedder, labels):
            fields = (np.split(np.asarray(rows), ends) for rows, ends in stored(own, sequences))
            for sequence, *arrays in zip(sequences, *fields, strict=True):
                self._proteins.setdefault(sequence, arrays)

    def of_residues(self, labels):
        return as_column(Features(one.sequence, self._proteins[one.sequence][0]) for one in labels)

    def with_pairs(self, labels):
        return as_column(Features(one.sequence, *self._proteins[one.sequence]) for one in labels)
