"""Secondary structure from coordinates, by the definition of Kabsch and Sander (1983)."""

from sklearn_ssp.structure.chains import annotate_structure

__all__ = ["annotate_structure"]
