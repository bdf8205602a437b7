"""Labelled proteins as `X` and `y`."""

from sklearn_ssp.datasets.files import load_dataset, save_dataset

__all__ = ["load_dataset", "save_dataset"]
