"""`ThreadingPotentials`: the 27 features of Saraswathi et al."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.alphabet import STATES, encode_sequence
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import (
    NUMBER,
    POSITIVE_COUNT,
    POSITIVE_NUMBER,
    ProteinEstimator,
)
from sklearn_ssp.estimators.feature_step import FeatureStepMixin
from sklearn_ssp.features import Features, as_features, make_features
from sklearn_ssp.model_selection import cluster_codes, cluster_folds
from sklearn_ssp.potentials.gapless import Library, make_library, thread
from sklearn_ssp.potentials.tables import Geometry, Tables, invert, measure, mounting_energies
from sklearn_ssp.potentials.units import check_angstroms
from sklearn_ssp.progress import progress_bar
from sklearn_ssp.runtime.parallel import parallel_map
from sklearn_ssp.tracks import list_labels

_HALF_WIDTH = 4  # A residue's features are those of its neighbours this far to each side.
_NO_COORDINATES = (
    "y holds no coordinates. Fit ThreadingPotentials on unrelated chains that have them (the key "
    "'ca' of a dataset), and put it in your pipeline as FrozenEstimator(potentials)"
)


class _Template(NamedTuple):
    geometry: Geometry
    states: np.ndarray


class ThreadingPotentials(FeatureStepMixin, ProteinEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Describe each residue by how well its surroundings fit helices, strands and coil.

    `fit` derives short- and long-range potentials from the C-alpha coordinates in `y`. `transform`
    threads a window around each residue, without gaps, onto every position of the training
    structures, and shares its Boltzmann weight among the templates' states. The shares of nine
    neighbouring residues are the 27 features: nine for H, nine for E, nine for C. They follow any
    that `X` already has.

    ``fit_transform(X, y)`` differs from ``fit(X, y).transform(X)``: each protein gets its features
    from potentials and templates that leave out its cluster. A `Pipeline` uses the former. A
    `FrozenEstimator` uses the latter, so freeze only potentials from unrelated proteins.

    Parameters
    ----------
    window : int, default=17
        Residues threaded together. Odd.
    temperature : float, default=0.8
        Divides the energies, which are in units of kT.
    contact_weight : float, default=1.0
        The weight of the long-range potentials beside the short-range ones.
    max_templates : int, default=250
        Structures threaded onto, drawn at random. Time grows with it. The potentials use all.
    cv : int, default=5
        Folds of clusters in `fit_transform`.
    random_state : int, optional
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long work does, on a terminal.

    Attributes
    ----------
    short_range_ : dict
        For the gaps 2, 3 and 4, energies in kT by (place in the fragment, bin, amino acid).
    contact_ : array of shape (20, 20)
        The energy of the column's amino acid touching the row's, in ``ARNDCQEGHILKMFPSTWYV``.
    burial_ : array of shape (19, 20)
        The energy of each amino acid by its number of contacts.

    References
    ----------
    Saraswathi, Jernigan, Kloczkowski and Kolinski (2010). Protein secondary structure prediction
    using knowledge-based potentials. ICFC-ICNC 2010, 370-375.

    Examples
    --------
    >>> from sklearn_ssp import Annotation
    >>> straight = Annotation("CEEEEC", coordinates=np.outer(range(6), [3.8, 0, 0]))
    >>> potentials = ThreadingPotentials().fit(["GVIVTG"], [straight])
    >>> potentials.transform(["MKVL"])[0, 0].per_residue.shape
    (4, 27)
    """

    _last_fitted = "library_"
    _rules: ClassVar[dict[str, Any]] = {
        "window": POSITIVE_COUNT | {"max_val": 51},
        "temperature": POSITIVE_NUMBER,
        "contact_weight": NUMBER,
        "max_templates": POSITIVE_COUNT,
        "cv": POSITIVE_COUNT | {"min_val": 2},
    }

    def __init__(
        self,
        *,
        window: int = 17,
        temperature: float = 0.8,
        contact_weight: float = 1.0,
        max_templates: int = 250,
        cv: int = 5,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.window = window
        self.temperature = temperature
        self.contact_weight = contact_weight
        self.max_templates = max_templates
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to annotations with `coordinates`. Those without are passed over."""
        self._fit(X, y)
        return self

    def _fit(self, X: Any, y: Any) -> tuple[list[Features], np.ndarray, dict[int, _Template]]:
        """Returns the proteins, their clusters, and the templates by index, in random order."""
        if not any(
            isinstance(one, Annotation) and one.coordinates is not None for one in list_labels(y)
        ):
            raise InputError(_NO_COORDINATES)
        proteins, labels, *_ = self._begin_fit(X, y)
        templates = {}
        for k in self._new_rng().permutation(len(labels)).tolist():
            label = labels[k]
            if label.coordinates is None:
                continue
            coordinates = np.where(label.scored[:, None], label.coordinates, np.nan)
            try:
                check_angstroms(coordinates, "with NaN where they are missing")
            except InputError as error:
                raise InputError(f"y[{k}]: {error}") from None
            if np.isfinite(np.diff(coordinates, axis=0)).all(axis=1).any():  # Two atoms in a row.
                geometry = measure(encode_sequence(proteins[k].sequence), coordinates)
                states = np.where(label.scored, label.state_codes, -1)
                templates[k] = _Template(geometry, states)
        if not templates:
            raise InputError(_NO_COORDINATES)
        tables, library = self._derive(list(templates.values()))
        self.short_range_, self.contact_ = tables.short_range, tables.contact
        self.burial_ = tables.burial
        self.keeps_features_, self.n_given_features_ = True, proteins[0].per_residue.shape[1]
        self.window_, self.library_ = self.window, library._asdict()
        return proteins, cluster_codes([one.sequence for one in proteins], labels), templates

    def _derive(self, templates: Sequence[_Template]) -> tuple[Tables, Library]:
        tables, chosen = (
            invert([one.geometry for one in templates]),
            templates[: self.max_templates],
        )
        energies = [
            mounting_energies(one.geometry, tables, self.contact_weight) / self.temperature
            for one in chosen
        ]
        states = [one.states for one in chosen]
        return tables, make_library(energies, states, tables.background, self.window)

    def _thread(self, proteins: Sequence[Features], library: Library) -> np.ndarray:
        sequences = [protein.sequence for protein in proteins]

        def features_of(sequence: str) -> np.ndarray:
            shares = thread(encode_sequence(sequence), library, self.window_).astype(np.float32)
            bar.update()
            padded = np.pad(shares, [(_HALF_WIDTH, _HALF_WIDTH), (0, 0)])
            return sliding_window_view(padded, 2 * _HALF_WIDTH + 1, axis=0).reshape(len(shares), -1)

        with progress_bar(self.verbose, "Threading", total=len(sequences), unit=" proteins") as bar:
            arrays = parallel_map(features_of, sequences, self.n_jobs, shared=True)
        return self._added_to(proteins, make_features(sequences, arrays))

    def transform(self, X: Any) -> np.ndarray:
        """A column of `Features` from the sequences alone: in [0, 1], and 0 beyond the ends."""
        check_is_fitted(self)
        return self._thread(as_features(X), Library(**self.library_))

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and give each protein the features that it would get if its cluster were unknown."""
        proteins, clusters, templates = self._fit(X, y)
        with_structure = np.unique(clusters[list(templates)])
        if len(with_structure) < 2:
            raise InputError("cross-fitting needs coordinates for two unrelated proteins or more")
        n_folds = min(self.cv, len(with_structure))
        fold_of = np.full(clusters.max() + 1, -1)
        for index, fold in enumerate(cluster_folds(with_structure, n_folds, self._new_rng())):
            fold_of[with_structure[fold]] = index
        folds, cells = fold_of[clusters], np.empty((len(proteins), 1), dtype=object)
        for fold in np.unique(folds):
            _, library = self._derive([one for k, one in templates.items() if folds[k] != fold])
            members = np.flatnonzero(folds == fold)
            cells[members] = self._thread([proteins[k] for k in members], library)
        return cells

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The features' names: ``x0``... for given ones, then ``H-4`` to ``C+4``."""
        given = [f"x{k}" for k in range(getattr(self, "n_given_features_", 0))]
        offsets = range(-_HALF_WIDTH, _HALF_WIDTH + 1)
        own = [f"{state}{offset:+d}" for state in STATES for offset in offsets]
        return np.array(given + own, object)
