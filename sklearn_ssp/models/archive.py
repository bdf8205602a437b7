"""Fitted estimators as ``.npz`` files of arrays and JSON, which run no code when read."""

import json
from typing import Any

import numpy as np

from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.base import ProteinEstimator
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier
from sklearn_ssp.io.files import PathLike, write_atomically

_CLASSES = {
    kind.__name__: kind
    for kind in (EnergyAnnealingPredictor, LocalSSClassifier, TwoWindowSheetClassifier)
}


def write_archive(model: ProteinEstimator, path: PathLike) -> None:
    arrays: dict[str, Any] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            key = f"array{len(arrays)}"
            arrays[key] = value
            return {"$array": key}
        if type(value) in _CLASSES.values():
            return {"$class": type(value).__name__, "state": value.__getstate__()}
        raise TypeError(f"an archive cannot hold a {type(value).__name__}")

    description = json.dumps(model, default=describe)
    with write_atomically(path) as stream:
        np.savez(stream, description=np.bytes_(description), **arrays)


def read_archive(path: PathLike) -> ProteinEstimator:
    def build(item: dict[str, Any]) -> Any:
        if "$array" in item:
            return arrays[item["$array"]]
        if "$class" in item:
            model = _CLASSES[item["$class"]]()
            model.__setstate__(item["state"])
            return model
        return item

    with np.load(path) as arrays:
        return json.loads(arrays["description"].item(), object_hook=build)
