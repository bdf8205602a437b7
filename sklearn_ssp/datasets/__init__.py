"""Labelled proteins as `X` and `y`."""

from sklearn_ssp.datasets.files import load_dataset, load_sample, save_dataset
from sklearn_ssp.datasets.public import (
    fetch_betasheet916,
    fetch_caid3,
    fetch_cb513,
    fetch_netsurfp,
    fetch_new364,
    fetch_pdb,
    fetch_rs126,
    fetch_tmbed,
    fetch_ts115,
)
from sklearn_ssp.datasets.structures import load_structures

__all__ = [
    "fetch_betasheet916",
    "fetch_caid3",
    "fetch_cb513",
    "fetch_netsurfp",
    "fetch_new364",
    "fetch_pdb",
    "fetch_rs126",
    "fetch_tmbed",
    "fetch_ts115",
    "load_dataset",
    "load_sample",
    "load_structures",
    "save_dataset",
]
