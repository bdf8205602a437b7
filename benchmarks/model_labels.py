"""Model-labelled targets: a teacher's states and tracks for sequences that have no structure."""

import re
from itertools import batched

import numpy as np
from joblib import Memory

from sklearn_ssp import load_model
from sklearn_ssp.io import read_fasta
from sklearn_ssp.models.streaming import pieces_of

TEACHER = "esm2-8m"
CHUNK_PROTEINS = 500
# Most membrane barrels end like this. They are rare, so all such sequences go first.
BARREL_END = re.compile("[FYLIVMAGW].[LIVAGFYM].[LIVAFYMW].[YFLIVW].[FW]$")


def unlabelled_sequences(data, count):
    """The file is shuffled, so its first sequences are a sample."""
    sequences = [record.sequence for record in read_fasta(data.folder / "unlabelled.fasta.xz")]
    return sorted(sequences, key=lambda one: not BARREL_END.search(one[-9:]))[:count]


def estimate(name, sequences):
    """Each task's estimates, for all the sequences end to end."""
    model = load_model(name, pairs=False)
    embedder, local = model["embedder"].set_params(allow_int7=True), model["predictor"]
    tables = [
        one
        for piece in pieces_of(sequences, model)
        for one in local.predict_estimates(embedder.transform(piece))
    ]
    return {task: np.vstack([one[task] for one in tables], dtype="f2") for task in tables[0]}


def model_labels(sequences, folder):
    """The tables of each sequence. The folder keeps them, so that a stopped run can go on."""
    stored = Memory(folder, verbose=0).cache(estimate)
    for chunk in batched(sequences, CHUNK_PROTEINS, strict=False):
        tables, ends = stored(TEACHER, chunk), np.cumsum(list(map(len, chunk)))[:-1]
        parts = (np.split(table.astype(np.float32), ends) for table in tables.values())
        yield from (dict(zip(tables, own, strict=True)) for own in zip(*parts, strict=True))
