"""`ESMEmbedder`: features from the ESM-2 protein language models."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from sklearn_ssp.esm import windows
from sklearn_ssp.esm.cache import FeatureCache
from sklearn_ssp.esm.checkpoints import LOADING, PUBLISHED, Checkpoint, find_checkpoint
from sklearn_ssp.esm.screen import load_screen
from sklearn_ssp.esm.self_test import check_encoder
from sklearn_ssp.estimators.base import FLAG, Estimator
from sklearn_ssp.estimators.feature_step import FeatureStepMixin
from sklearn_ssp.features import Features, as_column, as_features
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.progress import progress_bar
from sklearn_ssp.runtime.parallel import parallel_map, thread_map, uses_other_processes

_CPU = "CPUExecutionProvider"


class ESMEmbedder(FeatureStepMixin, Estimator):
    """Describe each residue, and each pair that may lie in a sheet, by a language model.

    It needs the extra ``[esm]``. Fitting learns nothing, and a saved embedder holds no weights.
    Its features follow any that `X` already has.

    Parameters
    ----------
    model : {"esm2-8m", "esm2-35m", "esm2-150m", "esm2-650m"}, default="esm2-35m"
        Downloaded from Hugging Face on first use, into its usual cache.
    weights : path, optional
        A folder with that model's ``config.json`` and ``model.safetensors``, to use instead.
    pairs : bool, default=True
        Also list likely pairs, with features from the attention maps.
    precision : {"auto", "int8", "float32"}, default="auto"
        "auto" is "int8" on the CPU. Features come as float16, unless this is "float32" and there
        is no `cache`.
    provider : str, default="CPUExecutionProvider"
        Where onnxruntime computes, such as "CUDAExecutionProvider".
    cache : path, optional
        A folder that keeps each sequence's features, so that none is embedded twice. A saved
        model holds its full path.
    n_jobs : int, default=-1
        Proteins embedded at once, one on each core by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long jobs do, on a terminal.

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
        "model": tuple(PUBLISHED),
        "pairs": FLAG,
        "precision": ("auto", "int8", "float32"),
    }

    def __init__(
        self,
        model: str = "esm2-35m",
        *,
        weights: PathLike | None = None,
        pairs: bool = True,
        precision: str = "auto",
        provider: str = _CPU,
        cache: PathLike | None = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.model = model
        self.weights = weights
        self.pairs = pairs
        self.precision = precision
        self.provider = provider
        self.cache = cache
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters."""
        self._check_parameters()
        self.keeps_features_ = True
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column with each protein's `Features`."""
        self._check_parameters()
        proteins = as_features(X)
        return self._added_to(proteins, self._features([one.sequence for one in proteins]))

    def _features(self, sequences: list[str]) -> np.ndarray:
        if len(sequences) > 1 and uses_other_processes():
            # Each process finds the weights and the cache for itself.
            return as_column(parallel_map(self._transform_one, sequences, self.n_jobs))
        checkpoint = find_checkpoint(self.model, self.weights)
        quantised = self.precision == "int8" or (self.precision == "auto" and self.provider == _CPU)
        cache = None
        if self.cache is not None:
            settings = (checkpoint.identity, quantised, bool(self.pairs))
            cache = FeatureCache(self.cache, self.model, settings)
        known = {one: cache.read(one) if cache else None for one in dict.fromkeys(sequences)}
        missing = [sequence for sequence, protein in known.items() if protein is None]
        if missing:
            with LOADING:
                encoder = _load(checkpoint, quantised, self.provider)
            embed = partial(self._embed, encoder, np.float16 if quantised or cache else np.float32)
            known |= self._embed_all(embed, missing, cache)
        return as_column(known[sequence] for sequence in sequences)

    def _transform_one(self, sequence: str) -> Features:
        return self._features([sequence])[0, 0]

    def _embed(self, encoder: Callable, dtype: type, sequence: str) -> tuple[np.ndarray, ...]:
        if not self.pairs:
            return (encoder(sequence, np.empty(0, dtype=int))[0].astype(dtype),)
        screen = load_screen(self.model)
        embeddings, maps = encoder(sequence, screen.heads)
        pairs, per_pair = screen.shortlist(embeddings, maps)
        return embeddings.astype(dtype), pairs, per_pair.astype(dtype)

    def _embed_all(
        self, embed: Callable, sequences: list[str], cache: FeatureCache | None
    ) -> dict[str, Features]:
        # The longest go first, so that no thread is left alone with one at the end.
        sequences = sorted(sequences, key=len, reverse=True)
        pieces = [[one[window] for window in windows.split(len(one))] for one in sequences]
        total = sum(len(piece) for protein in pieces for piece in protein)
        proteins = {}
        with (
            progress_bar(self.verbose, self.model, total=total, unit=" residues") as bar,
            thread_map(self.n_jobs) as map_tasks,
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
        return state

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        super()._migrate(state, version)
        if _is_relative(state["cache"]):  # The folder that it meant is not known.
            state["cache"] = None

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = tags.requires_fit = False
        return tags


def _is_relative(path: PathLike | None) -> bool:
    return path is not None and not os.path.isabs(os.path.expanduser(path))


@lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint, quantised: bool, provider: str) -> Callable:
    """The model last used stays loaded, for the next chunk of a stream or fold of a search."""
    from sklearn_ssp.esm.encoder import Encoder  # It needs the extra.

    encoder = Encoder(checkpoint, quantised, provider)
    check_encoder(encoder, checkpoint, quantised)
    return encoder
