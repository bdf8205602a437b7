"""`EnergyAnnealingPredictor`: the global energy of Krogh and Riis, over both networks."""

import zlib
from collections.abc import Callable
from copy import copy
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.alphabet import STATE_OF_STATE8
from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.energy.boltzmann import learn_weights
from sklearn_ssp.energy.decoding import lowest_energy, most_probable
from sklearn_ssp.energy.evidence import VARIANTS, Evidence, gather, true_configuration
from sklearn_ssp.energy.membrane_barrels import missing_pairs
from sklearn_ssp.energy.search import Annealing, anneal, cool
from sklearn_ssp.energy.terms import Configuration, Rules
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.annealing_calibration import Calibration, Example, fit_calibration
from sklearn_ssp.estimators.base import (
    FLAG,
    POSITIVE_COUNT,
    POSITIVE_NUMBER,
    PROBABILITY,
    Predictor,
    StatesMixin,
    or_none,
)
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.results import annotate, as_pairs, has_pairs, pair_rows, require_pairs
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier
from sklearn_ssp.estimators.training_set import TrainingSet, read_training_set
from sklearn_ssp.estimators.warm_start import WarmStartEstimator
from sklearn_ssp.features import Features, as_column
from sklearn_ssp.model_selection import held_out_folds
from sklearn_ssp.pairing.rows import NONE, find_rows
from sklearn_ssp.pairing.scorer import PairScorer
from sklearn_ssp.progress import fraction_bar
from sklearn_ssp.runtime.parallel import parallel_map

_DEFAULT_PARTS = {"local": LocalSSClassifier, "sheet": TwoWindowSheetClassifier}
# Enough to fit the few dozen weights of the energy and the calibration.
_MAX_HELD_OUT = 2000


class _HeldOut(NamedTuple):
    """A training protein, as seen by networks that were fitted without its cluster."""

    protein: Features
    label: Annotation
    weight: float
    evidence: Evidence
    truth: Configuration | None


class EnergyAnnealingPredictor(StatesMixin, WarmStartEstimator, Predictor):
    """Predict states and pairs together, by annealing an energy over both networks' outputs.

    Parameters
    ----------
    local : estimator, default=LocalSSClassifier()
        It gets `X` as a column of `Features`, and must predict annotations with probabilities.
        Feature steps go in front of the annealer. Its tracks pass into the results.
    sheet : TwoWindowSheetClassifier, default=TwoWindowSheetClassifier()
    energy : {"extended", "paper"}, default="extended"
        "extended" adds terms for ladders, and prices an unpaired E instead of forbidding it.
    decision : {"auto", "consensus", "minimum"}, default="auto"
        Report the possible structure that best fits the calibrated probabilities, or the energy's
        minimum. "auto" is "minimum" for the paper's energy, and otherwise "consensus".
    min_probability : float, optional
        Report only pairs above this probability. By default the consensus cuts at
        `min_probability_`.
    pair_weight : float, default=1.0
        What a right pair is worth to the consensus, in right states.
    n_candidates : int, default=4
        Partners kept for each residue in each direction.
    n_sweeps : int, default=40
        Temperatures in the annealing. At each, every residue and candidate gets a move.
    start_temperature, end_temperature : float, default=0.4 and 0.05
    n_steps : int, default=100
        Steps of gradient descent on the energy's weights.
    cv : int or float, default=4
        The energy and the calibration learn from clusters that the networks did not see. An
        integer cross-fits that many folds, and then refits the networks on everything. A fraction
        holds out about that share and fits the networks once.
    warm_start : bool, default=False
        Let the fitted networks go on from their weights, and keep the energy, the calibration and
        the cuts. The clones of a model from `load_model` go on from its weights too.
    random_state : int, optional
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long fits do, on a terminal.

    Attributes
    ----------
    local_, sheet_ : estimator
        The fitted networks. They take this estimator's `random_state`, `n_jobs` and `verbose`
        where their own are at the defaults.
    weights_ : array of shape (20,)
        u (3), C (2), J (3 x 3), b (2), S (2), P and D, as docs/krogh-riis.md names them.
    cost_curve_ : array of shape (n_steps,)
        H(true) - H(relaxed) for a residue, at each step.
    threshold_ : float
        The cut on the pairs' probabilities that gives the best F1 on the held-out clusters.
    min_probability_ : float
        The model's own cut. `fit` makes it `threshold_`. In a shipped model it is raised, where
        need be, until 60% of the reported pairs are right.
    held_out_ : array of int
        The positions in the training set of the proteins that the networks have never seen.
    name_ : str or None
        A shipped model's name, which its results carry, until it is fitted or calibrated again.

    References
    ----------
    Krogh and Riis (1995). Prediction of beta sheets in proteins. NIPS 8, 917-923.

    Examples
    --------
    >>> hairpin = Annotation("CEECCEEC", [(1, 6, "antiparallel"), (2, 5, "antiparallel")])
    >>> X = ["SVINGYTP", "DIVNGFYS", "PYVGNTIS", "SFTNGVVD"]
    >>> model = EnergyAnnealingPredictor(random_state=0).fit(X, [hairpin] * 4)
    >>> model.predict(X)[0].probabilities.shape
    (8, 3)
    """

    local_: Any
    sheet_: Any
    energy_: str
    name_: str | None = None
    _last_fitted = "min_probability_"
    _rules: ClassVar[dict[str, Any]] = {
        "energy": tuple(VARIANTS),
        "decision": ("auto", "consensus", "minimum"),
        "min_probability": or_none(PROBABILITY),
        "pair_weight": POSITIVE_NUMBER,
        "n_candidates": POSITIVE_COUNT,
        "n_sweeps": POSITIVE_COUNT,
        "start_temperature": POSITIVE_NUMBER,
        "end_temperature": POSITIVE_NUMBER,
        "n_steps": POSITIVE_COUNT,
        "warm_start": FLAG,
    }

    def __init__(
        self,
        local: Any = None,
        sheet: Any = None,
        *,
        energy: str = "extended",
        decision: str = "auto",
        min_probability: float | None = None,
        pair_weight: float = 1.0,
        n_candidates: int = 4,
        n_sweeps: int = 40,
        start_temperature: float = 0.4,
        end_temperature: float = 0.05,
        n_steps: int = 100,
        cv: float = 4,
        warm_start: bool = False,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.local = local
        self.sheet = sheet
        self.energy = energy
        self.decision = decision
        self.min_probability = min_probability
        self.pair_weight = pair_weight
        self.n_candidates = n_candidates
        self.n_sweeps = n_sweeps
        self.start_temperature = start_temperature
        self.end_temperature = end_temperature
        self.n_steps = n_steps
        self.cv = cv
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with those of the default networks where `local` or `sheet` is None."""
        params = super().get_params(deep)
        for part, default in _DEFAULT_PARTS.items():
            if deep and params[part] is None:
                params |= {f"{part}__{key}": value for key, value in default().get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A nested one turns a None network into a default one."""
        for part, default in _DEFAULT_PARTS.items():
            nested = any(key.startswith(f"{part}__") for key in params)
            if nested and params.get(part, getattr(self, part)) is None:
                params[part] = default()
        return super().set_params(**params)

    def check_parameters(self) -> None:
        super().check_parameters()
        folds = isinstance(self.cv, Integral) and self.cv >= 2
        if not (folds or (isinstance(self.cv, float) and 0 < self.cv <= 0.5)):
            raise ValueError(f"cv must be 2 or more folds, or a fraction up to 0.5, not {self.cv}")
        if isinstance(_unfrozen(self.local), TwoWindowSheetClassifier):
            raise TypeError("local is a pair network: pass it as sheet")
        if not isinstance(_unfrozen(self.sheet), TwoWindowSheetClassifier | None):
            raise TypeError(f"sheet must be a TwoWindowSheetClassifier, not {self.sheet!r}")
        for part in () if self.warm_start else (self.local, self.sheet):
            if (
                isinstance(part, WarmStartEstimator)
                and part.warm_start
                and not part.starting_point()
            ):
                raise ValueError(f"{part!r} has no weights: set warm_start on the annealer itself")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit both networks, then the energy and the calibration on their held-out outputs."""
        data, rng = self._begin_fit(X, y, sample_weight), self._new_rng()
        seed = int(rng.integers(2**32))
        local, sheet = templates = [
            self._adopt(default() if getattr(self, part) is None else getattr(self, part), rng)
            for part, default in _DEFAULT_PARTS.items()
        ]
        if self._is_warm():
            if self.energy != self.energy_:
                raise ValueError(f"a warm start keeps energy at {self.energy_}, not {self.energy}")
            self.local_, self.sheet_ = (
                _tuned(local, self.local_, data),
                _tuned(sheet, self.sheet_, data),
            )
            self.held_out_, self.name_ = data.positions[:0], None
            return self
        require_pairs(data.labels)
        self.n_residue_features_ = data.proteins[0].per_residue.shape[1]
        self.energy_, self.seed_ = self.energy, seed
        if owns_sheet := not isinstance(sheet, FrozenEstimator):
            sheet.check_parameters()
            sheet.set_params(validation_fraction=0.0)  # The folds below spare it a second fit.
        folds, held_out, cuts = held_out_folds(data.clusters(), self.cv, rng), [], []
        for fold in folds:
            self.local_, self.sheet_ = map(data.without(fold).fit, map(clone, templates))
            unseen = data.take(rng.permutation(fold)[: _MAX_HELD_OUT // len(folds)])
            held_out += self._hold_out(unseen)
            if owns_sheet and any(map(has_pairs, unseen.labels)):
                cuts.append(self.sheet_.choose_threshold(unseen.proteins, unseen.labels))
        self.held_out_ = data.positions[folds[0] if len(folds) == 1 else []]
        if len(folds) > 1:
            self.local_, self.sheet_ = map(data.fit, templates)
        if cuts:
            self.sheet_.threshold_ = float(np.mean(cuts))
        return self._fit_energy(held_out, rng)

    def calibrate(self, X: Any, y: Any) -> Self:
        """Fit the energy, the probabilities and the cut to proteins that the networks never saw."""
        rng, data = self._new_rng(), read_training_set(self._begin_predict(X), y, None)
        unseen = data.take(rng.permutation(len(data.labels))[:_MAX_HELD_OUT])
        return self._fit_energy(self._hold_out(unseen), rng)

    def _fit_energy(self, held_out: list[_HeldOut], rng: np.random.Generator) -> Self:
        truths = [one.truth for one in held_out if one.truth is not None]
        if not truths:
            raise InputError("no held-out protein has known pairs: hold out more, with cv")
        variant = VARIANTS[self.energy_]
        with fraction_bar(self.verbose, "Energy weights", self.n_steps) as bar:
            self.weights_, self.cost_curve_ = learn_weights(
                truths, variant.rules, variant.learned, self.n_steps, rng, bar.update
            )
        self._fit_probabilities(held_out)
        self.name_, self.min_probability_ = None, self.threshold_
        return self

    def _hold_out(self, unseen: TrainingSet) -> list[_HeldOut]:
        variant = VARIANTS[self.energy_]

        def examine(
            scorer: PairScorer, protein: Features, local: Any, label: Annotation, weight: float
        ) -> _HeldOut:
            evidence = self._evidence(scorer, local)
            if label.pairs is None:
                return _HeldOut(protein, label, weight, evidence, None)
            # Unscored residues take the local network's state, and so teach nothing false.
            states = np.where(label.scored, label.state_codes, local.state_codes)
            truth = true_configuration(evidence, scorer, variant, states, pair_rows(label))
            return _HeldOut(protein, label, weight, evidence, truth)

        return self._map_networks(examine, unseen.proteins, unseen.labels, unseen.weights)

    def _fit_probabilities(self, held_out: list[_HeldOut]) -> None:
        def examine(one: _HeldOut) -> Example:
            run = self._cool(one.protein, one.evidence)
            return Example.of(one.evidence, run, one.label, one.weight)

        examples = parallel_map(examine, held_out, self.n_jobs)
        calibration, self.threshold_ = fit_calibration(examples, self._consensus)
        self.state_calibration_, self.pair_calibration_ = calibration

    def _consensus(
        self, pairs: np.ndarray, of_states: np.ndarray, of_pairs: np.ndarray, cut: float
    ) -> tuple[np.ndarray, np.ndarray]:
        rules = VARIANTS[self.energy_].rules
        return most_probable(of_states, pairs, of_pairs, cut, self.pair_weight, rules)

    def _minimum(self, protein: Features, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        if self.energy_ != "paper":
            return lowest_energy(evidence.configuration(), *self._search_settings(protein))
        sites, links = self._anneal(protein, evidence)[0]  # Under the paper's own rules alone.
        return sites["state"], np.flatnonzero(links["on"])

    def _cool(self, protein: Features, evidence: Evidence) -> Annealing:
        return cool(evidence.configuration(), *self._search_settings(protein))

    def _anneal(self, protein: Features, evidence: Evidence) -> tuple[Configuration, Annealing]:
        configuration = evidence.configuration()
        return configuration, anneal(configuration, *self._search_settings(protein))

    def _search_settings(self, protein: Features) -> tuple[np.ndarray, Rules, np.ndarray, int]:
        # The seed comes from the sequence, so neither the batch nor its order matters.
        seed = self.seed_ << 32 | zlib.crc32(protein.sequence.encode())
        return self.weights_, VARIANTS[self.energy_].rules, self._temperatures(), seed

    def _temperatures(self) -> np.ndarray:
        return np.geomspace(self.start_temperature, self.end_temperature, self.n_sweeps)

    def _evidence(self, scorer: PairScorer, local: Any) -> Evidence:
        return gather(local.probabilities, scorer, VARIANTS[self.energy_], self.n_candidates)

    def decode(self, scorer: PairScorer, protein: Features, local: Any) -> Annotation:
        """One protein's result, from the pair network's scorer and the local network's result."""
        evidence = self._evidence(scorer, local)
        run = self._cool(protein, evidence)
        inputs = evidence.state_inputs(run), evidence.pair_inputs(run)
        calibration = Calibration(self.state_calibration_, self.pair_calibration_)
        probabilities, of_pairs = calibration.probabilities(*inputs)
        cut = self.min_probability_
        if self.min_probability is not None:
            cut, likely = self.min_probability, of_pairs > self.min_probability
            evidence, of_pairs = evidence.only(likely), of_pairs[likely]
        rows = evidence.pairs
        if self.decision == "minimum" or (self.decision == "auto" and self.energy_ == "paper"):
            states, chosen = self._minimum(protein, evidence)
        else:
            states, chosen = self._consensus(rows, probabilities, of_pairs, cut)
            closing, of_closing = missing_pairs(local.tracks, rows[chosen], of_pairs[chosen])
            if (likely := of_closing > cut).any():
                others = find_rows(closing[likely], rows) == NONE
                rows = np.vstack([rows[others], closing[likely]])
                of_pairs = np.concatenate([of_pairs[others], of_closing[likely]])
                states, chosen = self._consensus(rows, probabilities, of_pairs, cut)
        if local.probabilities8 is not None:
            rescaling = probabilities / local.probabilities
            probabilities = local.probabilities8 * rescaling[:, STATE_OF_STATE8]
        pairs = as_pairs(rows[chosen], of_pairs[chosen])
        tracks = {"tracks": local.tracks, "track_probabilities": local.track_probabilities}
        return annotate(protein, probabilities, states, pairs, model=self.name_, **tracks)

    def _map_networks(self, function: Callable, proteins: list[Features], *others: Any) -> list:
        """``function(scorer, protein, local result, *other)`` for each protein."""
        local, sheet = (
            copy(one).set_params(n_jobs=self.n_jobs) if isinstance(one, Predictor) else one
            for one in map(_unfrozen, (self.local_, self.sheet_))
        )
        return sheet.map_scorers(function, proteins, local.predict(as_column(proteins)), *others)

    @property
    def track_kinds_(self) -> dict[str, str]:
        check_is_fitted(self)
        local = _unfrozen(self.local_)
        return local.track_kinds_ if isinstance(local, Predictor) else {}

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        super()._migrate(state, version)
        if version < 3:
            state["min_probability"] = None
            if "threshold_" in state:
                state["min_probability_"] = state["threshold_"]

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein: states and pairs, with their probabilities."""
        self.check_parameters()
        return object_array(self._map_networks(self.decode, self._begin_predict(X)))

    def trace(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The course of the annealing that `predict` runs.

        Returns
        -------
        temperatures : array of shape (n_sweeps + 1,)
            The last is 0, for the final descent.
        energies : array of shape (n_proteins, n_sweeps + 1)
        """
        self.check_parameters()

        def trace_of(scorer: PairScorer, protein: Features, local: Any) -> np.ndarray:
            return self._anneal(protein, self._evidence(scorer, local))[1].trace

        energies = self._map_networks(trace_of, self._begin_predict(X))
        return np.append(self._temperatures(), 0), np.reshape(energies, (-1, self.n_sweeps + 1))


def _unfrozen(part: Any) -> Any:
    return part.estimator if isinstance(part, FrozenEstimator) else part


def _tuned(template: Any, fitted: Any, data: TrainingSet) -> Any:
    """A network with the template's settings, which has gone on from the fitted one's weights."""
    if isinstance(template, FrozenEstimator):
        return template
    if not isinstance(template, WarmStartEstimator):
        raise TypeError(f"{template!r} has no warm start: keep it as it is, with FrozenEstimator")
    return data.fit(template.start_from(_unfrozen(fitted))).set_params(warm_start=False)
