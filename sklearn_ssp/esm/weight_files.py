"""The files in which transformers saves weights: safetensors or PyTorch's, whole or in shards."""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.config import CONFIG
from sklearn_ssp.esm.torch_files import open_torch_file

SAFETENSORS = "model.safetensors"
_INDEX = ".index.json"
_PREFERENCE = [name + end for name in (SAFETENSORS, "pytorch_model.bin") for end in ("", _INDEX)]
_MERGE = "merge it into its base model with peft's merge_and_unload(), and save that"
# Some versions of transformers save a layer norm under its older names.
_NEWER_NAMES = {"gamma": "weight", "beta": "bias"}


def choose_weights(names: Collection[str], source: str | Path) -> str:
    """Among the files of a folder or repository, the weights or the index of their shards."""
    found = [name for name in _PREFERENCE if name in names]
    if found and CONFIG in names:
        return found[0]
    if "adapter_config.json" in names:
        raise InputError(f"{source} holds a LoRA or other adapter, not a whole model: {_MERGE}")
    raise InputError(f"{source} must hold {CONFIG} and one of: {', '.join(_PREFERENCE)}")


def find_weights(folder: Path) -> Path:
    """The weights in `folder` or their index, provided that no shard is missing."""
    path = folder / choose_weights([one.name for one in folder.glob("*") if one.is_file()], folder)
    if missing := [shard.name for shard in shards_of(path) if not shard.is_file()]:
        raise InputError(f"{folder} lacks {missing[0]}, which {path.name} lists")
    return path


def shards_of(path: Path) -> list[Path]:
    """The files that an index lists. A file of weights is its own only shard."""
    if not path.name.endswith(_INDEX):
        return [path]
    try:
        names = set(json.loads(path.read_bytes())["weight_map"].values())
        return sorted(map(path.with_name, names))  # It refuses a name in another folder.
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{path} cannot be read as an index of shards: {error!r}") from None


def read_tensors(path: Path, prefix: str) -> dict[str, np.ndarray]:
    """In float32, the tensors whose names start with `prefix`, under the rest of their names."""
    tensors: dict[str, np.ndarray] = {}
    for shard in shards_of(path):
        try:
            tensors |= _read_shard(shard, prefix)
        except InputError, MemoryError:
            raise
        except Exception as error:  # The kind depends on which byte is wrong.
            raise InputError(f"{shard} cannot be read as float weights: {error}") from None
    return tensors


def _read_shard(shard: Path, prefix: str) -> dict[str, np.ndarray]:
    import ml_dtypes  # noqa: F401 (It adds bfloat16 to NumPy.)
    from safetensors import safe_open

    opened: Any = open_torch_file(shard) if shard.suffix == ".bin" else safe_open(shard, "np")
    with opened as file:
        names = {_usual_name(name): name for name in file.keys()}  # noqa: SIM118
        if any(".lora_" in name for name in names):
            raise InputError(f"{shard} holds a LoRA adapter beside the weights: {_MERGE}")
        return {
            usual.removeprefix(prefix): file.get_tensor(name).astype("f4", copy=False)
            for usual, name in names.items()
            if usual.startswith(prefix)
        }


@cache  # Each layer is read on its own, and each time all names are looked at.
def _usual_name(name: str) -> str:
    module, dot, last = name.removeprefix("esm.").rpartition(".")
    return module + dot + _NEWER_NAMES.get(last, last)
