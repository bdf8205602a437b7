"""From the name of a model, repository or folder to ESM-2 weights."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.config import CONFIG, read_config
from sklearn_ssp.esm.hub import fetch
from sklearn_ssp.esm.weight_files import find_weights, read_tensors, shards_of
from sklearn_ssp.io.files import PathLike


class Published(NamedTuple):
    repository: str
    revision: str  # Pinned, because the shipped heads are fitted to these very weights.
    n_layers: int
    width: int


PUBLISHED = {
    "esm2-8m": Published(
        "facebook/esm2_t6_8M_UR50D", "c731040fcd8d73dceaa04b0a8e6329b345b0f5df", 6, 320
    ),
    "esm2-35m": Published(
        "facebook/esm2_t12_35M_UR50D", "6fbf070e65b0b7291e7bbcd451118c216cff79d8", 12, 480
    ),
    "esm2-150m": Published(
        "facebook/esm2_t30_150M_UR50D", "a695f6045e2e32885fa60af20c13cb35398ce30c", 30, 640
    ),
    "esm2-650m": Published(
        "facebook/esm2_t33_650M_UR50D", "08e4846e537177426273712802403f7ba8261b6c", 33, 1280
    ),
}
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_RUNTIME = ("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors")
OWN_WEIGHTS_HINT = "To fit a model to weights of your own, give ESMEmbedder(model=folder)"


class Checkpoint(NamedTuple):
    model: str  # A published model's short name, or else a repository or a folder's full path.
    path: Path  # The weights, or the index of their shards.
    identity: str  # Differs whenever the weights may.
    n_layers: int
    n_heads: int
    width: int
    inner_width: int
    layer_norm_eps: float
    token_dropout: bool
    rope_theta: float

    @property
    def is_published(self) -> bool:
        return self.model in PUBLISHED

    @property
    def is_downloaded(self) -> bool:
        """Whether it is a published model in Hugging Face's cache, and not the user's own copy."""
        return self.is_published and self.identity == PUBLISHED[self.model].revision

    def read(self, prefix: str) -> dict[str, np.ndarray]:
        """The tensors whose names start with `prefix`, under the rest of their names."""
        return read_tensors(Path(self.path), prefix)


def published_name(model: PathLike) -> str | None:
    """The short name, if `model` is that or the repository of a published model."""
    for name, published in PUBLISHED.items():
        if isinstance(model, str) and model in (name, published.repository):
            return name
    return None


def is_folder(model: PathLike) -> bool:
    """A string names a folder if there is one, unless it names a published model."""
    if isinstance(model, str):
        return not published_name(model) and os.path.isdir(os.path.expanduser(model))
    return isinstance(model, os.PathLike)


def _is_repository(model: PathLike) -> bool:
    return isinstance(model, str) and bool(_REPOSITORY.fullmatch(model)) and not is_folder(model)


def check_name(model: PathLike, folder: PathLike | None) -> None:
    """Catch a mistyped name without asking the network."""
    if not published_name(model) and os.path.isfile(str(model)):
        raise InputError(f"{model} is a file: name the folder that holds it and its config.json")
    if published_name(model) or is_folder(model) or _is_repository(model):
        return
    if folder and os.sep in str(model):  # With the weights elsewhere, a path need no longer exist.
        return
    raise InputError(
        f"model must be one of {', '.join(PUBLISHED)}, a folder that exists, or a Hugging Face "
        f"repository (owner/name), not {model!r}"
    )


def find_checkpoint(model: PathLike, folder: PathLike | None) -> Checkpoint:
    """The weights that `model` names, downloaded if need be, or their copy in `folder`."""
    if missing := [package for package in _RUNTIME if not find_spec(package)]:
        raise InputError(
            f"the ESM-2 models need {', '.join(missing)}: in the project's folder, run "
            'pip install ".[esm]"'
        )
    name = published_name(model)
    if folder is None and name:
        repository, revision, *_ = PUBLISHED[name]
        return _describe(name, fetch(repository, revision))._replace(identity=revision)
    if folder is None and _is_repository(model):
        return _describe(str(model), fetch(str(model)))
    folder = Path(model if folder is None else folder).expanduser().resolve()
    return _describe(name or str(folder), folder)


def _describe(model: str, folder: Path) -> Checkpoint:
    if not folder.is_dir():
        raise InputError(
            f"there is no folder {folder}: if it has moved, name its new place with --weights (in "
            "Python, weights=)"
        )
    path = find_weights(folder)
    files = [file.stat() for file in (folder / CONFIG, *shards_of(path))]
    # A copy can keep a file's time of modification, but not its time of change.
    stamps = [(file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files]
    checkpoint = Checkpoint(model, path, f"{path} {stamps}", **read_config(folder))
    if checkpoint.is_published and (checkpoint.n_layers, checkpoint.width) != PUBLISHED[model][2:]:
        raise InputError(f"{folder} holds a model of another size than {model}. {OWN_WEIGHTS_HINT}")
    return checkpoint
