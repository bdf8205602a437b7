"""`ESMEmbedder`: features from the ESM-2 protein language models."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm import windows
from sklearn_ssp.esm.cache import FeatureCache
from sklearn_ssp.esm.checkpoints import (
    check_name,
    find_checkpoint,
    is_folder,
    published_name,
)
from sklearn_ssp.esm.loaded import load_encoder
from sklearn_ssp.esm.screen import Screen, load_screen
from sklearn_ssp.esm.self_test import check_weights, exact_answer
from sklearn_ssp.estimators.base import FLAG, Estimator
from sklearn_ssp.estimators.feature_step import FeatureStepMixin
from sklearn_ssp.features import Features, as_column, as_features
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.progress import progress_bar
from sklearn_ssp.runtime.parallel import (
    count_threads,
    parallel_map,
    thread_map,
    uses_other_processes,
)

_CPU = "CPUExecutionProvider"
_MOST_THREADS_FOR_A_WINDOW = 4  # Each of some thirty layers starts its own.


class ESMEmbedder(FeatureStepMixin, Estimator):
    """Describe each residue, and each pair that may lie in a sheet, by a language model.

    It needs the extra ``[esm]``. Its features follow any that `X` already has. A saved embedder
    holds no weights, but once fitted it refuses any others than those it was fitted to.

    Parameters
    ----------
    model : str or path, default="esm2-35m"
        A published model: "esm2-8m", "esm2-35m", "esm2-150m" or "esm2-650m". Or the folder or
        Hugging Face repository of any checkpoint with ESM-2's architecture. Downloads go into
        Hugging Face's usual cache. A saved model holds a folder's full path.
    weights : path, optional
        A folder with a copy of that model, to use instead.
    extra_layers : tuple of int, default=()
        Earlier layers, counted from 1, whose embeddings follow the last layer's.
    pairs : bool, default=True
        Also list likely pairs, with features from the attention maps. Only the published models
        list any.
    precision : {"auto", "int8", "float32"}, default="auto"
        "auto" is "int8" for a published model on the CPU, and otherwise "float32". Features come
        as float16, unless this is "float32" and there is no `cache`.
    allow_int7 : bool, default=False
        On x86 processors without VNNI instructions, round "int8" weights to seven bits. That is a
        fifth faster there, and slightly coarser.
    provider : str, default="CPUExecutionProvider"
        Where onnxruntime computes, such as "CUDAExecutionProvider".
    cache : path, optional
        A folder that keeps each sequence's features, so that none is embedded twice. A saved
        model holds its full path.
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long jobs do, on a terminal.

    Attributes
    ----------
    model_ : str
        The published model, repository or folder that it was fitted to.
    answer_ : ndarray or None
        How that checkpoint embeds a test sequence. None for a published model, whose answer comes
        with the package.

    References
    ----------
    Lin et al. (2023). Evolutionary-scale prediction of atomic-level protein structure with a
    language model. Science 379, 1123-1130.

    Examples
    --------
    >>> [[protein]] = ESMEmbedder("esm2-8m").transform(["MKIVYWSGTGNTEKMAELIAKGIIESG"])
    >>> protein.per_residue.shape
    (27, 320)
    """

    _rules: ClassVar[dict[str, Any]] = {
        "pairs": FLAG,
        "allow_int7": FLAG,
        "precision": ("auto", "int8", "float32"),
    }
    model_: str | None = None
    answer_: np.ndarray | None = None

    def __init__(
        self,
        model: PathLike = "esm2-35m",
        *,
        weights: PathLike | None = None,
        extra_layers: Sequence[int] = (),
        pairs: bool = True,
        precision: str = "auto",
        allow_int7: bool = False,
        provider: str = _CPU,
        cache: PathLike | None = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.model = model
        self.weights = weights
        self.extra_layers = extra_layers
        self.pairs = pairs
        self.precision = precision
        self.allow_int7 = allow_int7
        self.provider = provider
        self.cache = cache
        self.n_jobs = n_jobs
        self.verbose = verbose

    def check_parameters(self) -> None:
        super().check_parameters()
        layers = self.extra_layers
        if not (isinstance(layers, Sequence) and all(isinstance(k, Integral) for k in layers)):
            raise ValueError(f"extra_layers must be a tuple of layers' numbers, not {layers!r}")

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters, and note which weights they name."""
        self.check_parameters()
        check_name(self.model, self.weights)
        if name := published_name(self.model):
            self.model_, self.answer_ = name, None
        else:
            checkpoint = find_checkpoint(self.model, self.weights)
            self.model_, self.answer_ = checkpoint.model, exact_answer(checkpoint).copy()
        self.keeps_features_ = True
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column with each protein's `Features`."""
        self.check_parameters()
        self._check_model()
        proteins = as_features(X)
        features = self._features([one.sequence for one in proteins], self.n_jobs)
        return self._added_to(proteins, features)

    def _check_model(self) -> None:
        """A published model is known by its name. Others may move, so their answer decides."""
        if self.model_ is None:
            check_name(self.model, self.weights)
        elif published_name(self.model) != published_name(self.model_):
            raise InputError(
                f"this model was fitted to {self.model_}, and cannot use {self.model}: fit it "
                "again, or name a copy of the same weights with --weights (in Python, weights=)"
            )

    def _features(self, sequences: list[str], n_jobs: int | None) -> np.ndarray:
        if len(sequences) > 1 and uses_other_processes():
            # Each process finds the weights and the cache for itself.
            return as_column(parallel_map(self._transform_one, sequences, n_jobs))
        checkpoint = find_checkpoint(self.model, self.weights)
        if self.answer_ is not None:  # Before the cache, which another embedder may have filled.
            check_weights(checkpoint, self.answer_)
        # Only the published models have a screen, and are known to be accurate in int8.
        published = checkpoint.is_published
        pairs, suits_int8 = published and bool(self.pairs), published and self.provider == _CPU
        quantised = self.precision == "int8" or (self.precision == "auto" and suits_int8)
        layers, cache = tuple(map(int, self.extra_layers)), None
        if not all(0 < layer < checkpoint.n_layers for layer in layers):
            raise ValueError(f"extra_layers must be from 1 to {checkpoint.n_layers - 1}: {layers}")
        if self.cache is not None:
            name = checkpoint.model if published else "other"
            rounding = "int7" if quantised and self.allow_int7 else quantised
            cache = FeatureCache(self.cache, name, (checkpoint.identity, rounding, pairs, layers))
        known = {one: cache.read(one) if cache else None for one in dict.fromkeys(sequences)}
        missing = [sequence for sequence, protein in known.items() if protein is None]
        if missing:
            n_threads, int7 = count_threads(n_jobs), bool(self.allow_int7)
            n_windows = sum(len(windows.split(len(one))) for one in missing)
            share = min(max(n_threads // n_windows, 1), _MOST_THREADS_FOR_A_WINDOW)
            encoder = load_encoder(checkpoint, quantised, self.provider, int7, share)
            screen = load_screen(checkpoint.model) if pairs else None
            dtype = np.float16 if quantised or cache else np.float32
            embed = partial(_embed, partial(encoder, extra_layers=layers), screen, dtype)
            known |= self._embed_all(embed, missing, cache, n_threads)
        return as_column(known[sequence] for sequence in sequences)

    def _transform_one(self, sequence: str) -> Features:
        return self._features([sequence], n_jobs=1)[0, 0]

    def _embed_all(
        self, embed: Callable, sequences: list[str], cache: FeatureCache | None, n_threads: int
    ) -> dict[str, Features]:
        # The longest go first, so that no thread is left alone with one at the end.
        sequences = sorted(sequences, key=len, reverse=True)
        pieces = [[one[window] for window in windows.split(len(one))] for one in sequences]
        total = sum(len(piece) for protein in pieces for piece in protein)
        proteins, title = {}, os.path.basename(self.model)
        with (
            progress_bar(self.verbose, title, total=total, unit=" residues") as bar,
            thread_map(n_threads) as map_tasks,
        ):
            parts = map_tasks(embed, chain.from_iterable(pieces))
            for sequence, own in zip(sequences, pieces, strict=True):
                proteins[sequence] = windows.join(sequence, list(islice(parts, len(own))))
                if cache:
                    cache.write(proteins[sequence])
                bar.update(sum(map(len, own)))
        return proteins

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if _is_relative(self.cache):  # It would make a new cache in every folder where it runs.
            state["cache"] = os.path.abspath(state["cache"])
        if is_folder(self.model) and _is_relative(self.model):
            state["model"] = os.path.abspath(self.model)
        return state

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        super()._migrate(state, version)
        state.setdefault("extra_layers", ())
        state.setdefault("allow_int7", False)
        if _is_relative(state["cache"]):  # The folder that it meant is not known.
            state["cache"] = None
        if "keeps_features_" in state:  # It was fitted, perhaps before `fit` noted the model.
            state.setdefault("model_", state["model"])

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = tags.requires_fit = False
        return tags


def _embed(
    encoder: Callable, screen: Screen | None, dtype: type, sequence: str
) -> tuple[np.ndarray, ...]:
    if screen is None:
        return (encoder(sequence, np.empty(0, dtype=int))[0].astype(dtype),)
    embeddings, maps = encoder(sequence, screen.heads)
    pairs, per_pair = screen.shortlist(embeddings, maps)
    return embeddings.astype(dtype), pairs, per_pair.astype(dtype)


def _is_relative(path: PathLike | None) -> bool:
    return path is not None and not os.path.isabs(os.path.expanduser(path))
