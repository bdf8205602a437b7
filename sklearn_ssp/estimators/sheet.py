"""`TwoWindowSheetClassifier`: the two-window network of Krogh and Riis."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, repeat
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone

from sklearn_ssp.alphabet import decode_states, encode_states
from sklearn_ssp.annotation import Annotation, as_annotations, object_array
from sklearn_ssp.energy.decoding import most_probable
from sklearn_ssp.energy.terms import EXTENDED_RULES
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import COUNT, FLAG, NUMBER, POSITIVE_COUNT, PROBABILITY, or_none
from sklearn_ssp.estimators.network import NetworkEstimator, fit_scaling
from sklearn_ssp.estimators.results import as_pairs, has_pairs, in_three_states, require_pairs
from sklearn_ssp.estimators.targets import (
    Lesson,
    allowed_states,
    blended_pairs,
    guess_pairs,
    true_pairs,
)
from sklearn_ssp.features import Features
from sklearn_ssp.metrics import pair_f1_score
from sklearn_ssp.model_selection import cluster_codes
from sklearn_ssp.nn.kernels import softmax
from sklearn_ssp.nn.layers import Pass, Proteins
from sklearn_ssp.nn.training import Objective, Schedule
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.pairing.calibration import UNCORRECTED, ScoredSample, rescaled
from sklearn_ssp.pairing.dense import PairNetwork, all_scores, merge
from sklearn_ssp.pairing.listed import ListedNetwork, listed_scores
from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.pairing.sampling import (
    Examples,
    PairLabels,
    draw_examples,
    sampling_rates,
)
from sklearn_ssp.pairing.scorer import PairScorer, Scores
from sklearn_ssp.runtime.parallel import map_in_groups
from sklearn_ssp.runtime.streams import new_stream

MAX_MAP_LENGTH = 10_000
_CALIBRATION_PROTEINS, _CALIBRATION_NEGATIVES = 500, 20
_CANDIDATES = 3
_TAUGHT_FLOOR = 0.001
_TEACHERS_SHARE = 0.5  # Of the target, where the true pairs are known too.
_UNLESS_PAIRED = (-1.0, -1e-6, 0.0)  # Gains for H, E and C that make unpaired residues coil.


class TwoWindowSheetClassifier(NetworkEstimator):
    """Predict which residues face each other in a beta sheet, from a window around each.

    Pairs are scored from 3 to 1,000 residues apart, in both directions. Where `X` lists pairs with
    features of their own, as `ESMEmbedder` does, only those are scored.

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
    _metric = staticmethod(pair_f1_score)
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
        teacher: "TwoWindowSheetClassifier | None" = None,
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
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to annotations with pairs. Those without serve only the side task, if it is on."""
        proteins, labels = self._begin_fit(X, y)
        with_pairs = require_pairs(labels)
        self.pair_scaling_ = fit_scaling([protein.per_pair for protein in proteins])
        if proteins[0].per_pair.shape[1] and not self._is_listed:
            raise InputError("X has per-pair features, but lists no pair in any protein")
        inputs, rng = self._fit_inputs(proteins), self._new_rng()
        self.head_: dict[str, Any] = {
            "hidden_size": self.hidden_size,
            "geometry": self.geometry,
            "state_weight": float(self.state_weight),
        }
        if self._is_listed:
            self.head_["n_pair_blocks"] = self.n_pair_blocks
        if self.teacher is None:
            targets = [true_pairs(label) for label in labels]
        else:
            targets = self._teach(proteins, labels, rng)
        allowed = [allowed_states(label, 8) for label in labels]
        members = np.arange(len(labels)) if self.state_weight or self.teacher else with_pairs
        served = np.ones((1, 2), dtype=bool) if self.joint else np.eye(2, dtype=bool)
        tasks = [(self._objective(inputs, targets, allowed, own), members) for own in served]
        self.networks_ = self._train(tasks * self.n_estimators, inputs, rng)
        self.shares_ = np.tile(served, (self.n_estimators, 1)) / np.float32(self.n_estimators)
        in_sample = self._calibrate(proteins, labels, rng, self.balanced and not self._is_listed)
        self.threshold_ = self._validate(proteins, labels, rng) or in_sample
        return self

    def _study(
        self,
        proteins: list[Features],
        lessons: list[Lesson],
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        inputs, everyone = self._inputs_to_study(proteins, lessons), np.arange(len(proteins))
        targets = [one.pairs for one in lessons], [one.states for one in lessons]
        tasks = [(self._objective(inputs, *targets, own > 0), everyone) for own in self.shares_]
        self.networks_ = self._train(tasks, inputs, rng, schedule)

    def _teach(
        self, proteins: list[Features], labels: list[Annotation], rng: np.random.Generator
    ) -> list[PairLabels]:
        """Soft targets from a network that is shown the true states, and so pairs far better."""
        one_hot = np.eye(3, dtype=np.float32)
        shown = [
            replace(
                protein,
                per_residue=np.hstack([protein.per_residue, one_hot[encode_states(label.states)]]),
            )
            for protein, label in zip(proteins, labels, strict=True)
        ]
        teacher = self._adopt(self.teacher, rng).set_params(validation_fraction=0.0)
        teacher.fit(shown, labels)

        def relabel(scorer: PairScorer, _: Features, label: Annotation) -> PairLabels:
            guesses = guess_pairs(scorer, _TAUGHT_FLOOR)
            return blended_pairs(label, [guesses], np.array([_TEACHERS_SHARE]))

        return teacher._map_scorers(relabel, shown, self.n_jobs, labels)

    @property
    def _is_listed(self) -> bool:
        return self.pair_scaling_.size > 0

    def _network(self) -> Any:
        kind = ListedNetwork if self._is_listed else PairNetwork
        return kind(Trunk(**self.trunk_), **self.head_)

    def _inputs(self, proteins: Sequence[Features]) -> Proteins:
        inputs, width = super()._inputs(proteins), proteins[0].per_pair.shape[1]
        if not self._is_listed:
            return inputs
        if width != self.pair_scaling_.shape[1]:
            raise InputError(
                f"X has {width} features for each pair, but the pair network was fitted with "
                f"{self.pair_scaling_.shape[1]}: keep the feature steps' settings"
            )
        pairs, features = zip(*map(_within_reach, proteins), strict=True)
        return inputs._replace(pairs=pairs, pair_features=features, pair_scaling=self.pair_scaling_)

    def _objective(
        self,
        inputs: Proteins,
        truths: list[PairLabels],
        states: list[np.ndarray],
        directions: np.ndarray,
    ) -> Objective:
        if self._is_listed:
            return self._network().objective(inputs.pairs, truths, states, directions)
        return self._network().objective(
            truths, states, directions, self.n_negatives, self.balanced
        )

    def _sample(
        self, proteins: list[Features], labels: list[Annotation], rng: np.random.Generator
    ) -> ScoredSample:
        chosen = rng.permutation(require_pairs(labels))[:_CALIBRATION_PROTEINS]
        proteins, truths = [proteins[k] for k in chosen], [true_pairs(labels[k]) for k in chosen]
        both = np.ones(2, dtype=bool)
        rates = sampling_rates(truths, both, _CALIBRATION_NEGATIVES)
        stream = new_stream(rng.integers(2**63))
        samples = [draw_examples([truth], both, rates, stream) for truth in truths]

        def score(scorer: PairScorer, _: Features, examples: Examples) -> tuple[np.ndarray, ...]:
            own = Examples(*(one[scorer.scores.covers(examples.pairs)] for one in examples))
            return scorer.scores.logits(own.pairs).astype(float), own.targets, own.represented

        columns = zip(*self._map_scorers(score, proteins, self.n_jobs, samples), strict=True)
        logits, targets, weights = map(np.concatenate, columns)
        return ScoredSample(logits, targets, weights, sum(one.targets.sum() for one in samples))

    def _calibrate(
        self,
        proteins: list[Features],
        labels: list[Annotation],
        rng: np.random.Generator,
        biased: bool,
    ) -> float:
        """Correct any bias. Returns the best cut for these proteins."""
        self.correction_ = UNCORRECTED
        sample = self._sample(proteins, labels, rng)
        if biased:
            self.correction_ = sample.correction()
        return sample.threshold(self.correction_)

    def _validate(
        self, proteins: list[Features], labels: list[Annotation], rng: np.random.Generator
    ) -> float | None:
        """Undo overconfidence as a second fit shows it on held-out clusters. Returns their cut."""
        clusters = cluster_codes([protein.sequence for protein in proteins], labels)
        paired = rng.permutation(np.unique(clusters[list(map(has_pairs, labels))]))
        if not self.validation_fraction or len(paired) < 2:
            return None
        is_held = np.isin(clusters, paired[: ceil(self.validation_fraction * len(paired))])
        rest, held = (
            (list(compress(proteins, mask)), list(compress(labels, mask)))
            for mask in (~is_held, is_held)
        )
        trial = clone(self).set_params(validation_fraction=0.0, random_state=rng.integers(2**31))
        sample = trial.fit(*rest)._sample(*held, rng)
        rescaling = sample.rescaling(trial.correction_)
        self.correction_ = rescaled(self.correction_, rescaling)
        return sample.threshold(rescaled(trial.correction_, rescaling))

    def choose_threshold(self, X: Any, y: Any) -> float:
        """The cut that gives the best F1, judged on labelled proteins that it has not seen."""
        sample = self._sample(self._begin_predict(X), as_annotations(y), self._new_rng())
        return sample.threshold(self.correction_)

    def _scorers(self, proteins: list[Features]) -> Iterator[PairScorer]:
        batch, network = self._inputs(proteins).batch(range(len(proteins))), self._network()
        forward = network.forward if self._is_listed else network.head
        outputs, sides, *_ = zip(
            *(forward(Pass(one, batch)) for one in self.networks_), strict=True
        )
        side = sides[0]
        if side.size:
            side = np.mean([in_three_states(softmax(logits)) for logits in sides], axis=0)
        scores: Iterator[Scores]
        if self._is_listed:
            logits = np.sum(outputs * self.shares_[:, None], axis=0)
            scores = listed_scores(batch, logits, self.correction_)
        else:
            biases = np.sum([one["output.bias"] for one in self.networks_] * self.shares_, axis=0)
            scores = all_scores(batch, merge(outputs, self.shares_), biases)
        return map(PairScorer, scores, repeat(self.correction_), np.split(side, batch.bounds[1:-1]))

    def _map_scorers(
        self, function: Callable, proteins: Sequence[Features], n_jobs: int | None, *others: Any
    ) -> list:
        """``function(scorer, protein, *other)`` for each protein and its items of `others`."""

        def on_group(rows: list[tuple]) -> Iterator:
            own, *rest = zip(*rows, strict=True)
            return map(function, self._scorers(list(own)), own, *rest)

        rows = list(zip(proteins, *others, strict=True))
        return map_in_groups(on_group, rows, n_jobs, size=lambda row: len(row[0]))

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        if version < 2:
            state["n_pair_blocks"] = 4
            if "scaling_" in state:
                state["pair_scaling_"] = np.zeros((2, 0), dtype=np.float32)
        if version < 3:
            state |= {"validation_fraction": 0.25, "min_probability": None}

    def _maps(self, X: Any, corrected: bool) -> np.ndarray:
        proteins = self._begin_predict(X)
        if (longest := max(map(len, proteins), default=0)) > MAX_MAP_LENGTH:
            raise InputError(
                f"a map of {longest:,} residues is over the limit of {MAX_MAP_LENGTH:,}: "
                "predict gives the pairs of longer chains"
            )
        maps = self._map_scorers(lambda scorer, _: scorer.maps(corrected), proteins, self.n_jobs)
        return object_array(maps)

    def score_pairs(self, X: Any) -> np.ndarray:
        """Maps like `predict_proba`'s, but uncorrected, and so inflated by balanced sampling."""
        return self._maps(X, corrected=False)

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each protein, symmetric maps of shape (2, length, length): antiparallel, parallel."""
        return self._maps(X, corrected=True)

    def predict(self, X: Any) -> np.ndarray:
        """Annotations of compatible pairs above the cut, with all other residues as C."""
        self._check_parameters()
        proteins = self._begin_predict(X)
        cut = self.threshold_ if self.min_probability is None else self.min_probability

        def predict_one(scorer: PairScorer, protein: Features) -> Annotation:
            rows = scorer.candidates(_CANDIDATES, logit(cut))
            probabilities = expit(scorer.log_odds(rows))
            gains = np.tile(_UNLESS_PAIRED, (len(protein), 1))
            states, chosen = most_probable(gains, rows, probabilities, cut, 1.0, EXTENDED_RULES)
            pairs = as_pairs(rows[chosen], probabilities[chosen])
            return Annotation(decode_states(states), pairs, sequence=protein.sequence)

        return object_array(self._map_scorers(predict_one, proteins, self.n_jobs))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """F1 of the residue pairs, pooled over the proteins."""
        return self._metric(y, self.predict(X), sample_weight=sample_weight)


def _within_reach(protein: Features) -> tuple[np.ndarray, np.ndarray]:
    kept = can_pair(protein.pairs)
    rows = slice(None) if kept.all() else kept  # A slice copies nothing.
    return protein.pairs[rows], protein.per_pair[rows]
