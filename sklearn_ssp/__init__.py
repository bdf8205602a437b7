"""Protein secondary structure and beta-sheet pairing, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sklearn_ssp.annotation import Annotation
    from sklearn_ssp.errors import GapNotice, InputError, Notice
    from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
    from sklearn_ssp.estimators.elm import ELMPSOClassifier
    from sklearn_ssp.estimators.embedder import ESMEmbedder
    from sklearn_ssp.estimators.local import LocalSSClassifier
    from sklearn_ssp.estimators.per_residue import PerResidue
    from sklearn_ssp.estimators.potentials import ThreadingPotentials
    from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier
    from sklearn_ssp.features import Features, make_features
    from sklearn_ssp.model_selection import ClusterKFold
    from sklearn_ssp.models import load_model
    from sklearn_ssp.topology import Ladder, Pair, Strand

__all__ = [
    "Annotation",
    "ClusterKFold",
    "ELMPSOClassifier",
    "ESMEmbedder",
    "EnergyAnnealingPredictor",
    "Features",
    "GapNotice",
    "InputError",
    "Ladder",
    "LocalSSClassifier",
    "Notice",
    "Pair",
    "PerResidue",
    "Strand",
    "ThreadingPotentials",
    "TwoWindowSheetClassifier",
    "load_model",
    "make_features",
]

# Names load on first use, so that `ssp --help` does not wait for scikit-learn and Numba.
_MODULES = {
    "Annotation": "annotation",
    "ClusterKFold": "model_selection",
    "ELMPSOClassifier": "estimators.elm",
    "ESMEmbedder": "estimators.embedder",
    "EnergyAnnealingPredictor": "estimators.annealing",
    "Features": "features",
    "GapNotice": "errors",
    "InputError": "errors",
    "Ladder": "topology",
    "LocalSSClassifier": "estimators.local",
    "Notice": "errors",
    "Pair": "topology",
    "PerResidue": "estimators.per_residue",
    "Strand": "topology",
    "ThreadingPotentials": "estimators.potentials",
    "TwoWindowSheetClassifier": "estimators.sheet",
    "load_model": "models",
    "make_features": "features",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
