"""What `ResidueClassifier` and `ResidueRegressor` share."""

from collections.abc import Callable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import POSITIVE_COUNT, Predictor
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.network import NetworkEstimator
from sklearn_ssp.estimators.tables import Table, make_table
from sklearn_ssp.estimators.training_set import TrainingSet, check_lengths, read_training_set
from sklearn_ssp.estimators.warm_start import WarmStartEstimator
from sklearn_ssp.features import Features, as_features
from sklearn_ssp.tracks import Track, list_labels, split_unknown

TRACK = "labels"  # The name under which the network learns them.
_OWN_SETTINGS = ("estimator", "random_state", "warm_start")

PARAMETERS = """
    Parameters
    ----------
    estimator : estimator, optional
        Any scikit-learn estimator for tables, to use instead of the network. It sees each residue's
        own row of features, as in `PerResidue`, and the network's settings below do not apply.
    window : int, default=7
        Residues in the network's window. Odd.
    encoding_size : int, default=16
        Numbers that encode a residue and its features.
    hidden_size, n_estimators, context, n_blocks, width : default=32, 3, True, 0 and 64
    n_epochs, batch_size, learning_rate : default=10, 768 and 0.02
    weight_decay, dropout, mutation_rate : default=1.0, 0.1 and 0.05
    warm_start, warm_start_rate : default=False and 0.05
    random_state, n_jobs, verbose : default=None, -1 and None
        All as for `LocalSSClassifier`.
"""


class ResidueEstimator(WarmStartEstimator, Predictor):
    """A value for each residue, from the local network or from a table estimator."""

    estimator_: Any
    _kind: ClassVar[str]
    _last_fitted = "estimator_"
    _rules: ClassVar[dict[str, Any]] = NetworkEstimator._rules | {"n_estimators": POSITIVE_COUNT}

    def __init__(
        self,
        estimator: Any = None,
        *,
        window: int = 7,
        encoding_size: int = 16,
        hidden_size: int = 32,
        n_estimators: int = 3,
        context: bool = True,
        n_blocks: int = 0,
        width: int = 64,
        n_epochs: int = 10,
        batch_size: int = 768,
        learning_rate: float = 0.02,
        weight_decay: float = 1.0,
        dropout: float = 0.1,
        mutation_rate: float = 0.05,
        warm_start: bool = False,
        warm_start_rate: float = 0.05,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.window = window
        self.encoding_size = encoding_size
        self.hidden_size = hidden_size
        self.n_estimators = n_estimators
        self.context = context
        self.n_blocks = n_blocks
        self.width = width
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.mutation_rate = mutation_rate
        self.warm_start = warm_start
        self.warm_start_rate = warm_start_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to sequences or a feature step's output, and a value for each residue."""
        self.check_parameters()
        proteins, given = as_features(X), list_labels(y)
        labels, known = zip(*map_labels(split_unknown, given), strict=True) if given else ((), ())
        check_lengths(proteins, list(known))
        if not any(map(len, labels)):
            raise InputError("there is no known label to fit")
        is_warm, rng = self._resume(), self._new_rng()
        if is_warm and not (self.estimator is None and self._has_network()):
            raise ValueError("warm_start continues a network, and not a table estimator")
        tracks, attributes = self._as_tracks(given, labels, known, is_warm)
        annotations = [Annotation(tracks={TRACK: track}) for track in tracks]
        data = read_training_set(proteins, annotations, sample_weight)
        if self.estimator is None:
            attributes["estimator_"] = self._fit_network(data, is_warm, rng)
        else:
            table = make_table(data, *([own[k] for k in data.positions] for own in (labels, known)))
            attributes |= self._fit_table(self._adopt(self.estimator, rng), table, rng)
        self.__dict__.update(attributes, n_residue_features_=proteins[0].per_residue.shape[1])
        return self

    def _fit_network(
        self, data: TrainingSet, is_warm: bool, rng: np.random.Generator
    ) -> LocalSSClassifier:
        settings = {k: v for k, v in self.get_params(deep=False).items() if k not in _OWN_SETTINGS}
        seed = int(rng.integers(2**31))
        network = LocalSSClassifier(tracks={TRACK: self._kind}, random_state=seed, **settings)
        if is_warm:
            network.start_from(self.estimator_)
        return data.fit(network).set_params(warm_start=False)

    @property
    def track_kinds_(self) -> dict[str, str]:
        """Its results as a track, which is how files hold them."""
        check_is_fitted(self)
        return {TRACK: self._kind}

    def _has_network(self) -> bool:
        return isinstance(self.estimator_, LocalSSClassifier)

    def _estimates(self, proteins: list[Features]) -> list[np.ndarray]:
        network = copy(self.estimator_).set_params(n_jobs=self.n_jobs)
        return [tables[TRACK] for tables in network.predict_estimates(proteins)]

    def _as_tracks(
        self, given: list, labels: tuple, known: tuple, is_warm: bool
    ) -> tuple[list[Track], dict[str, Any]]:
        """Each protein's labels as a track, and the attributes that they fix."""
        raise NotImplementedError

    def _fit_table(self, template: Any, table: Table, rng: np.random.Generator) -> dict[str, Any]:
        """The fitted attributes."""
        raise NotImplementedError


def map_labels(function: Callable, y: list) -> list:
    """Apply a function to each protein's labels, and name the protein in any error."""
    results = []
    for position, labels in enumerate(y):
        try:
            if isinstance(labels, Annotation):
                raise InputError("it is an Annotation: pass its states, or one of its tracks")
            results.append(function(labels))
        except InputError as error:
            raise InputError(f"y[{position}]: {error}") from None
    return results
