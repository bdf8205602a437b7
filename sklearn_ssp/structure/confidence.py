"""Which residues of a predicted model are too uncertain to serve as labels."""

import re
from collections.abc import Sequence

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.amino_acids import Residue

_HIGHEST = 100
_PREDICTORS = re.compile("(?:ALPHA|COLAB|ESM|OMEGA|OPEN)FOLD|BOLTZ|CHAI-|PROTENIX")


def names_prediction(title: str) -> bool:
    """Whether it says that a program predicted the structure, and is one that writes pLDDT."""
    return "PREDICT" in title.upper() and bool(_PREDICTORS.search(title.upper()))


def is_confident(residues: Sequence[Residue], min_plddt: float) -> np.ndarray:
    """For the residues of one model. One without a pLDDT is not."""
    plddt = np.array([_as_number(residue.confidence) for residue in residues])
    known = plddt[~np.isnan(plddt)]
    if not known.any() or known.min() < 0 or known.max() > _HIGHEST:
        raise InputError(
            "it is taken as a predicted model, but its B-factor column holds no pLDDT. To use "
            "every residue, give --min-plddt 0 (in Python, min_plddt=0)"
        )
    # ESMFold's scale ends at 1.
    return plddt >= (min_plddt / _HIGHEST if known.max() <= 1 else min_plddt)


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
