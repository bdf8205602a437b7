"""Protein secondary structure and beta-sheet pairing, as scikit-learn estimators."""

import lazy_loader

__version__ = "0.8.0"

# The names in __init__.pyi load on first use, so that `ssp --help` does not wait for scikit-learn
# and Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
