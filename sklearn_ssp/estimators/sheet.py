"""`TwoWindowSheetClassifier`: the two-window network of Krogh and Riis."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import repeat
from math import ceil
from operator import attrgetter, itemgetter
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone

from sklearn_ssp.alphabet import decode_states
from sklearn_ssp.annotation import Annotation, as_annotations, object_array
from sklearn_ssp.energy.decoding import most_probable
from sklearn_ssp.energy.terms import EXTENDED_RULES
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import COUNT, FLAG, NUMBER, POSITIVE_COUNT, PROBABILITY, or_none
from sklearn_ssp.estimators.network import (
    Job,
    NetworkEstimator,
    fit_scaling,
)
from sklearn_ssp.estimators.rehearsal import draw_states, rehearsal_proteins
from sklearn_ssp.estimators.results import as_pairs, has_pairs, in_three_states, require_pairs
from sklearn_ssp.estimators.targets import (
    LikelyPairs,
    Targets,
    pair_targets,
    true_pairs,
)
from sklearn_ssp.estimators.training_set import TrainingSet
from sklearn_ssp.features import Features, as_features
from sklearn_ssp.metrics import pair_f1_score
from sklearn_ssp.nn.kernels import softmax
from sklearn_ssp.nn.layers import Proteins
from sklearn_ssp.nn.local import STATES_TASK
from sklearn_ssp.nn.training import Start
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.pairing.calibration import (
    UNCORRECTED,
    ScoredSample,
    draw_sample,
    rescaled,
    score_sample,
)
from sklearn_ssp.pairing.dense import DenseNetwork
from sklearn_ssp.pairing.listed import ListedNetwork
from sklearn_ssp.pairing.network import Ensemble, PairNetwork, PairTargets, Sampling
from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.pairing.scorer import PairScorer
from sklearn_ssp.runtime.lazy import mapped
from sklearn_ssp.runtime.parallel import count_threads, map_in_groups

MAX_MAP_LENGTH = 10_000
_CALIBRATION_PROTEINS = 500
_CANDIDATES = 3
_WORTH_THREADS = 400  # Residues, from which one chain is shared among threads.
_LIKELY_PARTNERS, _LIKELY_FLOOR = 16, 0.001
_UNLESS_PAIRED = (-1.0, -1e-6, 0.0)  # Gains for H, E and C that make unpaired residues coil.


class TwoWindowSheetClassifier(NetworkEstimator):
    """Predict which residues face each other in a beta sheet, from a window around each.

    Pairs are scored from 3 to 1,000 residues apart, in both directions. Where `X` lists pairs with
    features of their own, as `ESMEmbedder` does, only those are scored. `score` is the pairs' F1.

    Parameters
    ----------
    window : int, default=9
        Residues in each window. Odd.
    encoding_size : int or "auto", default="auto"
        Numbers that encode a residue. "auto" is the paper's 3, or 32 with per-residue features
        and no listed pairs.
    hidden_size : int, default=10
        Units in the hidden layer, where the two windows meet. 0 leaves it out.
    n_estimators : int, default=1
        Networks, for each direction, whose logits are averaged.
    geometry : bool, default=True
        Also show the network how far apart the windows are, and what lies between them. The
        paper does not.
    joint : bool, default=False
        One network for both directions, instead of the paper's one for each.
    n_negatives : int, default=1
        Negative examples of each of the three kinds for every positive one.
    balanced : bool, default=True
        Count all examples alike, as the paper does. False weighs each by the number of pairs that
        it stands for, which is more accurate with much data and many negatives.
    state_weight : float, default=0.0
        The weight of a side task: predicting each residue's state.
    teacher : TwoWindowSheetClassifier, optional
        Fitted first, with the true states among its inputs. Its probabilities become training
        targets, so that proteins with states but no pairs teach pairing too.
    context : bool, default=False
        Also show the network averages over the whole protein.
    n_blocks : int, default=0
        Residual blocks between the window and the hidden layer. The paper has none.
    width : int, default=64
        Units in each block. Even.
    n_pair_blocks : int, default=4
        Where `X` lists pairs: residual blocks, of `hidden_size` units, in which each pair sees the
        listed pairs around it. All are then examples, whatever `n_negatives` and `balanced`.
    n_epochs : int, default=20
    batch_size : int, default=1024
        Residues in each step, in whole proteins.
    learning_rate : float, default=0.03
        The peak of a rate that rises briefly and then falls to zero. With blocks, try 0.005.
    weight_decay : float, default=0.1
    dropout : float, default=0.1
        The share of the blocks' units that training silences.
    mutation_rate : float, default=0.2
        The share of residues that training swaps for similar ones.
    validation_fraction : float, default=0.25
        The share of the clusters, up to a half, that a second fit leaves out. They calibrate the
        probabilities and choose `threshold_`. 0 saves that fit, and uses the training set itself.
    min_probability : float, optional
        `predict` reports only pairs above it. By default it is `threshold_`.
    warm_start : bool, default=False
        Go on from the fitted weights, and keep what they have learned. The clones of a model from
        `load_model` do so too.
    warm_start_rate : float, default=0.02
        A warm start's learning rate, as a share of `learning_rate`. Higher ones learn more from the
        new labels, and forget more.
    random_state : int, optional
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long fits do, on a terminal.

    Attributes
    ----------
    threshold_ : float
        The cut on the pairs' probabilities that gives the best F1.
    loss_curve_ : array of shape (n_epochs,)

    References
    ----------
    Krogh and Riis (1995). Prediction of beta sheets in proteins. NIPS 8, 917-923.

    Examples
    --------
    >>> hairpin = Annotation("CEECCEEC", [(1, 6, "antiparallel"), (2, 5, "antiparallel")])
    >>> model = TwoWindowSheetClassifier(random_state=0).fit(["SVINGYTP"], [hairpin])
    >>> model.predict_proba(["SVINGYTP"])[0].shape
    (2, 8, 8)
    """

    _last_fitted = "threshold_"
    metric = staticmethod(pair_f1_score)
    _rules: ClassVar[dict[str, Any]] = NetworkEstimator._rules | {
        "n_estimators": POSITIVE_COUNT,
        "geometry": FLAG,
        "joint": FLAG,
        "n_negatives": POSITIVE_COUNT,
        "balanced": FLAG,
        "state_weight": NUMBER,
        "n_pair_blocks": COUNT,
        "validation_fraction": NUMBER | {"max_val": 0.5},
        "min_probability": or_none(PROBABILITY),
    }

    def __init__(
        self,
        *,
        window: int = 9,
        encoding_size: int | str = "auto",
        hidden_size: int = 10,
        n_estimators: int = 1,
        geometry: bool = True,
        joint: bool = False,
        n_negatives: int = 1,
        balanced: bool = True,
        state_weight: float = 0.0,
        teacher: TwoWindowSheetClassifier | None = None,
        context: bool = False,
        n_blocks: int = 0,
        width: int = 64,
        n_pair_blocks: int = 4,
        n_epochs: int = 20,
        batch_size: int = 1024,
        learning_rate: float = 0.03,
        weight_decay: float = 0.1,
        dropout: float = 0.1,
        mutation_rate: float = 0.2,
        validation_fraction: float = 0.25,
        min_probability: float | None = None,
        warm_start: bool = False,
        warm_start_rate: float = 0.02,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.window = window
        self.encoding_size = encoding_size
        self.hidden_size = hidden_size
        self.n_estimators = n_estimators
        self.geometry = geometry
        self.joint = joint
        self.n_negatives = n_negatives
        self.balanced = balanced
        self.state_weight = state_weight
        self.teacher = teacher
        self.context = context
        self.n_blocks = n_blocks
        self.width = width
        self.n_pair_blocks = n_pair_blocks
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.mutation_rate = mutation_rate
        self.validation_fraction = validation_fraction
        self.min_probability = min_probability
        self.warm_start = warm_start
        self.warm_start_rate = warm_start_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to annotations with pairs. Those without serve only the side task, if it is on."""
        data = self._begin_fit(X, y, sample_weight)
        if self._is_warm():
            return self._tune(data)
        with_pairs, proteins = require_pairs(data.labels), data.proteins
        self.pair_scaling_ = fit_scaling([protein.per_pair for protein in proteins])
        is_listed, self.head_ = self.pair_scaling_.size > 0, self._head()
        if proteins[0].per_pair.shape[1] and not is_listed:
            raise InputError("X has per-pair features, but lists no pair in any protein")
        if not is_listed:
            del self.head_["n_pair_blocks"]
        # With pair features, a wide encoding overfits.
        self._fit_trunk(proteins, is_wide=not is_listed)
        rng = self._new_rng()
        estimates = None if self.teacher is None else self._teachers_pairs(data, rng)
        inputs, targets = self._inputs(proteins), pair_targets(data.labels, data.weights, estimates)
        members = np.arange(len(proteins)) if self.state_weight or self.teacher else with_pairs
        served = np.ones((1, 2), dtype=bool) if self.joint else np.eye(2, dtype=bool)
        jobs = [Job(self._objective(inputs, targets, own), members) for own in served]
        self.networks_ = self._train(jobs * self.n_estimators, inputs, self._schedule(), rng)
        self.shares_ = np.tile(served, (self.n_estimators, 1)) / np.float32(self.n_estimators)
        self.correction_ = UNCORRECTED
        sample = self._sample(proteins, data.labels, rng)
        if self._is_inflated():
            self.correction_ = sample.correction()
        self.threshold_ = self._validate(data, rng) or sample.threshold(self.correction_)
        return self

    def _head(self) -> dict[str, Any]:
        names = "hidden_size", "geometry", "n_pair_blocks"
        return {"state_weight": float(self.state_weight)} | {k: getattr(self, k) for k in names}

    def _network(self) -> PairNetwork:
        kind = ListedNetwork if "n_pair_blocks" in self.head_ else DenseNetwork
        return kind(Trunk(**self.trunk_), **self.head_)

    def _is_inflated(self) -> bool:
        return self._network().is_inflated(Sampling(self.n_negatives, self.balanced))

    def _objective(self, inputs: Proteins, targets: Sequence[Targets], own: np.ndarray) -> Any:
        """The loss of a network that serves the directions `own`."""
        columns = PairTargets(
            mapped(attrgetter("pairs"), targets),
            mapped(lambda one: one.tables[STATES_TASK], targets),
            mapped(attrgetter("weight"), targets),
        )
        sampling = Sampling(self.n_negatives, self.balanced)
        return self._network().objective(inputs, columns, own, sampling)

    def _teachers_pairs(self, data: TrainingSet, rng: np.random.Generator) -> list[LikelyPairs]:
        """From a network that is shown the true states, and so pairs far better."""
        one_hot = np.eye(3, dtype=np.float32)
        shown = [
            replace(protein, per_residue=np.hstack([protein.per_residue, one_hot[own.state_codes]]))
            for protein, own in zip(data.proteins, data.labels, strict=True)
        ]
        teacher = self._adopt(self.teacher, rng).set_params(validation_fraction=0.0)
        return data._replace(proteins=shown).fit(teacher).likely_pairs(shown)

    def _tune(self, data: TrainingSet) -> Self:
        """Part of each target is the present estimate, and all of it where pairs are unknown."""
        self._check_shape(self._head(), round(1 / self.shares_.max()))
        teaches = [
            bool(one.scored.any()) and (one.pairs is not None or self.state_weight > 0)
            for one in data.labels
        ]
        if not any(teaches):
            return self
        data, present = data.take(np.flatnonzero(teaches)), copy(self)
        if not self._is_inflated():  # Then its own outputs are what it is trained to give.
            present.correction_ = UNCORRECTED
        rehearsed = rehearsal_proteins(data.proteins, self._new_rng())
        proteins, weights = data.proteins + rehearsed, [*data.weights, *[1.0] * len(rehearsed)]
        labels = data.labels + self.map_scorers(draw_states, rehearsed)
        targets = pair_targets(labels, weights, present.likely_pairs(proteins))
        return self.fit_targets(proteins, targets, **self._warm_settings())

    def fit_targets(
        self, X: Sequence[Features], targets: Sequence[Targets], **changes: Any
    ) -> Self:
        """Go on from the fitted weights with soft targets, and these changes to the training."""
        inputs, everyone = self._training_inputs(X, targets), np.arange(len(X))
        jobs = [
            Job(self._objective(inputs, targets, shares > 0), everyone, Start(weights, {}))
            for shares, weights in zip(self.shares_, self.networks_, strict=True)
        ]
        rng = self._new_rng().spawn(1)[0]
        self.networks_ = self._train(jobs, inputs, self._schedule(**changes), rng)
        return self

    def _inputs(self, proteins: Sequence[Features]) -> Proteins:
        inputs, width = super()._inputs(proteins), proteins[0].per_pair.shape[1]
        if not (fitted_width := self.pair_scaling_.shape[1]):
            return inputs
        if width != fitted_width:
            raise InputError(
                f"X has {width} features for each pair, but the pair network was fitted with "
                f"{fitted_width}: keep the feature steps' settings"
            )
        reachable = mapped(_within_reach, proteins)
        pairs, features = (mapped(itemgetter(k), reachable) for k in (0, 1))
        return inputs._replace(pairs=pairs, pair_features=features, pair_scaling=self.pair_scaling_)

    def _sample(
        self, proteins: list[Features], labels: list[Annotation], rng: np.random.Generator
    ) -> ScoredSample:
        chosen = rng.permutation(require_pairs(labels))[:_CALIBRATION_PROTEINS]
        examples = draw_sample([true_pairs(labels[k]) for k in chosen], rng)
        parts = self.map_scorers(
            lambda scorer, _, own: score_sample(scorer.scores, own),
            [proteins[k] for k in chosen],
            examples,
        )
        return ScoredSample.join(parts)

    def _validate(self, data: TrainingSet, rng: np.random.Generator) -> float | None:
        """Undo overconfidence as a second fit shows it on held-out clusters. Returns their cut."""
        clusters = data.clusters()
        paired = rng.permutation(np.unique(clusters[list(map(has_pairs, data.labels))]))
        if not self.validation_fraction or len(paired) < 2:
            return None
        held = np.isin(clusters, paired[: ceil(self.validation_fraction * len(paired))]).nonzero()[
            0
        ]
        trial = clone(self).set_params(validation_fraction=0.0, random_state=rng.integers(2**31))
        sample = data.without(held).fit(trial)._sample(*data.take(held)[:2], rng)
        rescaling = sample.rescaling(trial.correction_)
        self.correction_ = rescaled(self.correction_, rescaling)
        return sample.threshold(rescaled(trial.correction_, rescaling))

    def choose_threshold(self, X: Any, y: Any) -> float:
        """The cut that gives the best F1, judged on labelled proteins that it has not seen."""
        sample = self._sample(self._begin_predict(X), as_annotations(y), self._new_rng())
        return sample.threshold(self.correction_)

    def calibrate(self, X: Any, y: Any) -> Self:
        """Fit the probabilities and the cut to labelled proteins that it has not seen."""
        sample = self._sample(self._begin_predict(X), as_annotations(y), self._new_rng())
        self.correction_ = sample.correction()
        self.threshold_ = sample.threshold(self.correction_)
        return self

    def _scorers(self, proteins: list[Features], n_threads: int) -> Iterator[PairScorer]:
        batch = self._inputs(proteins).batch(range(len(proteins)))
        ensemble = Ensemble(self.networks_, self.shares_, self.correction_, n_threads)
        scores, sides = self._network().scores(ensemble, batch)
        side = sides[0]
        if side.size:
            side = np.mean([in_three_states(softmax(logits)) for logits in sides], axis=0)
        return map(PairScorer, scores, repeat(self.correction_), np.split(side, batch.bounds[1:-1]))

    def map_scorers(self, function: Callable, X: Any, *others: Any) -> list:
        """``function(scorer, protein, *other)`` for each protein. A scorer rates any pair."""

        def on_group(rows: list[tuple]) -> Iterator:
            own, *rest = zip(*rows, strict=True)
            return map(function, self._scorers(list(own), n_threads), own, *rest, strict=True)

        rows = list(zip(as_features(X), *others, strict=True))
        is_one_long = len(rows) == 1 and len(rows[0][0]) > _WORTH_THREADS
        n_threads = count_threads(self.n_jobs) if is_one_long else 1
        return map_in_groups(on_group, rows, self.n_jobs, size=lambda row: len(row[0]))

    def likely_pairs(self, X: Any) -> list[LikelyPairs]:
        """For each protein, the rows (i, j, direction) above 0.001, and their probabilities."""
        return self.map_scorers(lambda scorer, _: likely_pairs_of(scorer), self._begin_predict(X))

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        super()._migrate(state, version)
        if version < 2:
            state["n_pair_blocks"] = 4
            if "scaling_" in state:
                state["pair_scaling_"] = np.zeros((2, 0), dtype=np.float32)
        if version < 3:
            state |= {"validation_fraction": 0.25, "min_probability": None, "warm_start_rate": 0.02}

    def _maps(self, X: Any, corrected: bool) -> np.ndarray:
        proteins = self._begin_predict(X)
        if (longest := max(map(len, proteins), default=0)) > MAX_MAP_LENGTH:
            raise InputError(
                f"a map of {longest:,} residues is over the limit of {MAX_MAP_LENGTH:,}: "
                "predict gives the pairs of longer chains"
            )
        maps = self.map_scorers(lambda scorer, _: scorer.maps(corrected), proteins)
        return object_array(maps)

    def score_pairs(self, X: Any) -> np.ndarray:
        """Maps like `predict_proba`'s, but uncorrected, and so inflated by balanced sampling."""
        return self._maps(X, corrected=False)

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each protein, symmetric maps of shape (2, length, length): antiparallel, parallel."""
        return self._maps(X, corrected=True)

    def predict(self, X: Any) -> np.ndarray:
        """Annotations of compatible pairs above the cut, with all other residues as C."""
        self.check_parameters()
        return object_array(self.map_scorers(self.decode, self._begin_predict(X)))

    def decode(self, scorer: PairScorer, protein: Features) -> Annotation:
        """One protein's result, from its scorer."""
        cut = self.threshold_ if self.min_probability is None else self.min_probability
        rows = scorer.candidates(_CANDIDATES, logit(cut))
        probabilities = expit(scorer.log_odds(rows))
        gains = np.tile(_UNLESS_PAIRED, (len(protein), 1))
        states, chosen = most_probable(gains, rows, probabilities, cut, 1.0, EXTENDED_RULES)
        pairs = as_pairs(rows[chosen], probabilities[chosen])
        return Annotation(decode_states(states), pairs, sequence=protein.sequence)


def likely_pairs_of(scorer: PairScorer) -> LikelyPairs:
    rows = scorer.candidates(_LIKELY_PARTNERS, logit(_LIKELY_FLOOR))
    return LikelyPairs(rows, expit(scorer.log_odds(rows)))


def _within_reach(protein: Features) -> tuple[np.ndarray, np.ndarray]:
    kept = can_pair(protein.pairs)
    rows = slice(None) if kept.all() else kept  # A slice copies nothing.
    return protein.pairs[rows], protein.per_pair[rows]
