"""Finding and reading ESM-2 weights."""

import json
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.runtime.forks import hold_over_forks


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
TOKENS = {letter: token for token, letter in enumerate("LAGVSERTIDPKQNFYMHWCXBUZO", start=4)}
LOADING = hold_over_forks(threading.RLock())  # Held while the runtime or a model loads.
_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_RUNTIME = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")


class Checkpoint(NamedTuple):
    model: str
    path: Path
    identity: str  # Differs whenever the weights may.
    n_layers: int
    n_heads: int
    width: int

    def read(self, prefix: str) -> dict[str, np.ndarray]:
        """The tensors whose names start with `prefix`, under the rest of their names."""
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(self.path, "np") as tensors:
                names = {name.removeprefix("esm."): name for name in tensors.keys()}  # noqa: SIM118
                return {
                    short.removeprefix(prefix): tensors.get_tensor(name).astype("f4", copy=False)
                    for short, name in names.items()
                    if short.startswith(prefix)
                }
        except (SafetensorError, TypeError) as error:
            raise InputError(f"{self.path} cannot be read as float weights: {error}") from None


def find_checkpoint(model: str, folder: PathLike | None) -> Checkpoint:
    """The published `model`, downloaded if need be, or the weights in `folder`."""
    if missing := [package for package in _RUNTIME if not find_spec(package)]:
        raise InputError(
            f"the ESM-2 models need {', '.join(missing)}: in the project's folder, run "
            'pip install ".[esm]"'
        )
    if folder is None:
        return _describe(model, _download(PUBLISHED[model]), PUBLISHED[model].revision)
    folder = Path(folder).expanduser().resolve()
    if not all((folder / name).is_file() for name in (_CONFIG, _WEIGHTS)):
        raise InputError(f"the folder {folder} must hold {_CONFIG} and {_WEIGHTS}")
    status = (folder / _WEIGHTS).stat()
    return _describe(model, folder, f"{folder} {status.st_size} {status.st_mtime_ns}")


def _download(model: Published) -> Path:
    with LOADING:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        # Even for a file that it has, a download may call the network.
        kept = [
            try_to_load_from_cache(model.repository, name, revision=model.revision)
            for name in (_CONFIG, _WEIGHTS)
        ]
    if all(isinstance(path, str) for path in kept):
        return Path(str(kept[0])).parent
    try:
        hf_hub_download(model.repository, _CONFIG, revision=model.revision)
        return Path(hf_hub_download(model.repository, _WEIGHTS, revision=model.revision)).parent
    except Exception as error:  # Each release of the client has its own HTTP library's errors.
        raise InputError(
            f"{model.repository} cannot be downloaded ({error!s:.120}). Connect to the internet "
            f"once, or copy {_CONFIG} and {_WEIGHTS} from https://huggingface.co/"
            f"{model.repository} into a folder, and name it with --weights (in Python, weights=)"
        ) from error


def _describe(model: str, folder: Path, identity: str) -> Checkpoint:
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        sizes = [config[key] for key in ("num_hidden_layers", "num_attention_heads", "hidden_size")]
        is_esm2 = (config["model_type"], config["position_embedding_type"]) == ("esm", "rotary")
    except (KeyError, TypeError, ValueError):
        is_esm2 = False
    if not is_esm2:
        raise InputError(f"{folder / _CONFIG} does not describe an ESM-2 model")
    checkpoint = Checkpoint(model, folder / _WEIGHTS, identity, *sizes)
    if (checkpoint.n_layers, checkpoint.width) != PUBLISHED[model][2:]:
        raise InputError(f"{folder} holds a model of another size than {model}")
    return checkpoint
