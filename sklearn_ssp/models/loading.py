"""`load_model`: a shipped model by name, or the user's own from a file."""

from io import BytesIO
from pathlib import Path
from typing import Any

import joblib
from sklearn.pipeline import Pipeline

from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import Predictor
from sklearn_ssp.estimators.family import FamilyConsensus
from sklearn_ssp.estimators.parts import (
    adjust,
    is_fitted,
    last_step,
    parts_of,
    unwrapped,
    with_last_step,
    without_pairs,
)
from sklearn_ssp.estimators.warm_start import WarmStartEstimator
from sklearn_ssp.io.files import PathLike, read_bytes
from sklearn_ssp.models.archive import read_archive
from sklearn_ssp.models.recipes import SHIPPED


def load_model(
    name: PathLike = "default",
    *,
    pairs: bool = True,
    min_probability: float | None = None,
    n_jobs: int | None = None,
    **settings: Any,
) -> Any:
    """Load a fitted model.

    Parameters
    ----------
    name : str or path, default="default"
        "default", "esm2-8m", "esm2-35m", "esm2-150m", "esm2-650m", or a file written by
        ``joblib.dump``. Loading such a file runs code, so it must come from someone you trust.
    pairs : bool, default=True
        False gives the model's local network alone, which is faster and predicts no pairs.
    min_probability : float, optional
        Report the pairs above this probability, instead of those above the model's own cut.
    n_jobs : int, optional
        The number of threads, in place of the one that the model was saved with.
    **settings
        `weights`, `cache`, `provider` or `precision`, for the model's `ESMEmbedder`.

    Examples
    --------
    >>> [result] = load_model().predict(["MKIVYWSGTGNTEKMAELIAKGIIESG"])
    >>> len(str(result))
    27
    """
    model = _read_shipped(str(name)) if name in SHIPPED else _read_joblib(name)
    model = with_last_step(model, unwrapped if pairs else without_pairs)
    _check_predictor(last_step(model)[0], name)
    for part in parts_of(model):
        if isinstance(part, WarmStartEstimator) and is_fitted(part):
            part.mark_as_start()
    if min_probability is not None:
        _set_min_probability(last_step(model)[0], min_probability)
    return adjust(model, pairs, n_jobs, **settings)


def _set_min_probability(predictor: Any, value: float) -> None:
    if "min_probability" not in predictor.get_params(deep=False):
        raise InputError(
            "--min-probability (in Python, min_probability=) is for pairs, and none are predicted"
        )
    if not 0 <= value <= 1:
        raise InputError(f"the least probability must lie between 0 and 1, not {value}")
    predictor.set_params(min_probability=value)


def archive_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")


def _read_shipped(name: str) -> Any:
    """An archive holds the last step, since an embedder has nothing to learn."""
    model, fitted = SHIPPED[name](), read_archive(archive_path(name))
    fitted.name_ = name
    if not isinstance(model, Pipeline):
        return fitted
    embedder = model["embedder"].fit()  # From now on it refuses other weights.
    embedder.keeps_features_ = False  # The networks were fitted to its own alone.
    return model.set_params(predictor=fitted)


def _read_joblib(path: PathLike) -> Any:
    if not Path(path).is_file():
        raise InputError(f"the model '{path}' is neither a file nor one of: {', '.join(SHIPPED)}")
    try:
        return joblib.load(BytesIO(read_bytes(path)))  # joblib itself does not know zstd.
    except InputError, MemoryError:
        raise
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"{path} cannot be loaded as a joblib model: {error!r:.200}") from error


def _check_predictor(model: Any, name: PathLike) -> None:
    if isinstance(model, FamilyConsensus):
        raise InputError(f"{name} holds a FamilyConsensus: save its model, and use --family")
    if not isinstance(model, Predictor):
        raise InputError(
            f"{name} holds a {type(model).__name__}, not a predictor of whole proteins"
        )
    if not is_fitted(model):
        raise InputError(f"the model in {name} was saved before it was fitted")
