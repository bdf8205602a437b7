"""The chains of a structure as sequences to predict, with the author's numbers."""

import warnings
from collections.abc import Iterator

import numpy as np

from sklearn_ssp.alphabet import check_sequence
from sklearn_ssp.errors import InputError, Notice, OnError, report
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.io.sequences import NumberedRecord
from sklearn_ssp.structure.backbone import list_first
from sklearn_ssp.structure.chains import chain_names, read_structure
from sklearn_ssp.structure.options import Options


def parse_chains(path: PathLike, text: str, on_error: OnError) -> Iterator[NumberedRecord]:
    """A chain has its full sequence if the file gives one, since a missing loop would mislead."""
    residues, _ = read_structure(path, text, Options(disorder=True, min_plddt=0))
    joined = []
    for chain, name in enumerate(chain_names(path, residues)):
        own, label = residues.span(chain), residues.chain_names[chain]
        full, numbers = residues.full_sequences[chain], residues.numbers[own]
        sequence = full.letters if full else residues.sequence[own]
        if not full and np.ptp(residues.segments[own]):
            joined.append(name)
        try:
            yield NumberedRecord(
                name, check_sequence(sequence), label, full.numbers(numbers) if full else numbers
            )
        except InputError as error:
            report(InputError(f"{path}, chain {label!r}: {error}"), on_error)
    if joined:
        cause = "for want of a full sequence from diffraction or microscopy that fits them"
        message = f"joining the pieces of broken chains ({list_first(joined)}), {cause}"
        warnings.warn(message, Notice, stacklevel=2)
