"""`LocalSSClassifier`: the one-window network of Krogh and Riis."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import FLAG, POSITIVE_COUNT, StatesMixin
from sklearn_ssp.estimators.network import NetworkEstimator
from sklearn_ssp.estimators.results import annotate, in_three_states
from sklearn_ssp.estimators.targets import Lesson, allowed_states
from sklearn_ssp.features import Features
from sklearn_ssp.model_selection import cluster_codes, cluster_folds
from sklearn_ssp.nn.calibration import fit_sharpness
from sklearn_ssp.nn.kernels import cross_entropy, softmax
from sklearn_ssp.nn.layers import Pass, Proteins, Weights
from sklearn_ssp.nn.training import Objective, Schedule, train
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.runtime.parallel import map_in_groups, single_threaded_blas

_MIN_FOLDS = 4
_SECOND_WINDOW, _SECOND_HIDDEN = 15, 16
_SECOND_SCHEDULE = Schedule(
    n_epochs=8, batch_size=512, learning_rate=0.02, weight_decay=0.1, dropout=0, mutation_rate=0
)


class LocalSSClassifier(StatesMixin, NetworkEstimator):
    """Predict each residue's state from a window over a learned encoding.

    Parameters
    ----------
    window : int, default=15
        Residues in the window. Odd.
    encoding_size : int or "auto", default="auto"
        Numbers that encode a residue. "auto" is the paper's 3, or 32 with per-residue features.
    hidden_size : int, default=32
        Units in the hidden layer. 0 leaves it out.
    n_estimators : int, default=6
        Networks whose outputs are averaged.
    second_stage : bool, default=True
        Refine each network's outputs with a second window network. It learns from proteins that
        the first did not see, so each first network leaves out one fold of the clusters.
    context : bool, default=True
        Also show the network averages over the whole protein. The paper does not.
    n_states : {3, 8, "auto"}, default=3
        With 8, results also carry DSSP's states. Proteins with three-state labels still help.
        "auto" is 8 if any label has eight states, and otherwise 3.
    n_blocks : int, default=0
        Residual blocks between the window and the hidden layer. The paper has none.
    width : int, default=64
        Units in each block. Even.
    n_epochs : int, default=13
    batch_size : int, default=768
        Residues in each step, in whole proteins.
    learning_rate : float, default=0.07
        The peak of a rate that rises briefly and then falls to zero. With blocks, try 0.005.
    weight_decay : float, default=0.03
    dropout : float, default=0.1
        The share of the blocks' units that training silences.
    mutation_rate : float, default=0.05
        The share of residues that training swaps for similar ones.
    random_state : int, optional
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long fits do, on a terminal.

    Attributes
    ----------
    loss_curve_ : array of shape (n_epochs,)
        The training loss for a residue, averaged over the networks.

    References
    ----------
    Krogh and Riis (1995). Prediction of beta sheets in proteins. NIPS 8, 917-923.

    Examples
    --------
    >>> X, y = ["AELLKAGPNG", "GPNGVIVTVG"], ["HHHHHHCCCC", "CCCCEEEEEC"]
    >>> model = LocalSSClassifier(second_stage=False, n_epochs=40, random_state=0).fit(X, y)
    >>> str(model.predict(X)[0])
    'HHHHHHCCCC'
    """

    _last_fitted = "second_stage_"
    _rules: ClassVar[dict[str, Any]] = NetworkEstimator._rules | {
        "n_states": (3, 8, "auto"),
        "n_estimators": POSITIVE_COUNT,
        "second_stage": FLAG,
    }

    def __init__(
        self,
        *,
        window: int = 15,
        encoding_size: int | str = "auto",
        hidden_size: int = 32,
        n_estimators: int = 6,
        second_stage: bool = True,
        context: bool = True,
        n_blocks: int = 0,
        width: int = 64,
        n_states: int | str = 3,
        n_epochs: int = 13,
        batch_size: int = 768,
        learning_rate: float = 0.07,
        weight_decay: float = 0.03,
        dropout: float = 0.1,
        mutation_rate: float = 0.05,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.window = window
        self.encoding_size = encoding_size
        self.hidden_size = hidden_size
        self.n_estimators = n_estimators
        self.second_stage = second_stage
        self.context = context
        self.n_blocks = n_blocks
        self.width = width
        self.n_states = n_states
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.mutation_rate = mutation_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to sequences or a feature step's output, and annotations or strings of states."""
        proteins, labels = self._begin_fit(X, y)
        has_eight = any(label.states8 is not None for label in labels)
        if self.n_states == 8 and not has_eight:
            raise InputError("n_states=8 needs eight-state labels for at least some proteins")
        n_states = 8 if has_eight and self.n_states != 3 else 3
        inputs, rng = self._fit_inputs(proteins), self._new_rng()
        self.head_ = {"hidden_size": self.hidden_size, "n_states": n_states}
        allowed = [allowed_states(label, n_states) for label in labels]
        everyone = np.arange(len(proteins))
        # Each member leaves out one fold, on which the second stage learns from it.
        held_out = [everyone[:0]] * self.n_estimators
        clusters = cluster_codes([protein.sequence for protein in proteins], labels)
        if self.second_stage and clusters.any():
            n_folds = min(max(self.n_estimators, _MIN_FOLDS), clusters.max() + 1)
            folds = cluster_folds(clusters, n_folds, rng)
            held_out = [folds[member % n_folds] for member in range(self.n_estimators)]
        objective = _objective(self._first_stage, allowed)
        tasks = [(objective, np.setdiff1d(everyone, fold)) for fold in held_out]
        self.networks_ = self._train(tasks, inputs, rng)
        self.second_stage_ = self._fit_second_stage(inputs, allowed, held_out, rng)
        return self

    def _study(
        self,
        proteins: list[Features],
        lessons: list[Lesson],
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        targets = [lesson.states for lesson in lessons]
        if self.head_["n_states"] == 3:
            targets = list(map(in_three_states, targets))
        objective = _objective(self._first_stage, targets)
        tasks = [(objective, np.arange(len(proteins)))] * len(self.networks_)
        self.networks_ = self._train(tasks, self._inputs_to_study(proteins, lessons), rng, schedule)

    def _sharpen(self, proteins: list[Features], labels: list[Annotation]) -> None:
        """Scale each network's last layer to fit proteins that it has not seen."""
        inputs, last = self._inputs(proteins), "output." if self.head_["hidden_size"] else "hidden."
        allowed = np.vstack([allowed_states(label, self.head_["n_states"]) for label in labels])
        for network in self.networks_:
            with single_threaded_blas():
                passes = (Pass(network, inputs.batch([k])) for k in range(len(proteins)))
                factor = fit_sharpness(np.vstack(list(map(self._first_stage, passes))), allowed)
            network |= {name: factor * network[name] for name in network if name.startswith(last)}

    def _fit_second_stage(
        self,
        inputs: Proteins,
        allowed: list[np.ndarray],
        held_out: list[np.ndarray],
        rng: np.random.Generator,
    ) -> Weights | None:
        order = np.concatenate(held_out)
        if not len(order):
            return None
        with single_threaded_blas():
            outputs = [
                _centred(self._first_stage(Pass(network, inputs.batch([k]))))
                for network, fold in zip(self.networks_, held_out, strict=True)
                for k in fold
            ]
        unscaled = np.array([[0], [1]], dtype=np.float32)
        stacked = Proteins([inputs.codes[k] for k in order], outputs, unscaled)
        objective = _objective(_second_stage, [allowed[k] for k in order])
        return train(objective, stacked, np.arange(len(order)), _SECOND_SCHEDULE, rng)[0]

    def _first_stage(self, run: Pass) -> np.ndarray:
        trunk = Trunk(**self.trunk_)
        hidden_size, n_states = self.head_["hidden_size"], self.head_["n_states"]
        if not hidden_size:
            return trunk.project(run, n_states)
        return run.dense("output", run.rectify(trunk.project(run, hidden_size)), n_states)

    def _probabilities(self, proteins: list[Features]) -> list[np.ndarray]:
        batch = self._inputs(proteins).batch(range(len(proteins)))
        outputs = [self._first_stage(Pass(network, batch)) for network in self.networks_]
        if self.second_stage_ is not None:
            outputs = [
                _second_stage(Pass(self.second_stage_, batch._replace(features=_centred(logits))))
                for logits in outputs
            ]
        mean = sum(map(softmax, outputs)) / np.float32(len(outputs))
        return np.split(mean, batch.bounds[1:-1])

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein, with its states and their probabilities."""
        proteins = self._begin_predict(X)
        tables = map_in_groups(self._probabilities, proteins, self.n_jobs)
        return object_array(map(annotate, (protein.sequence for protein in proteins), tables))


def _centred(logits: np.ndarray) -> np.ndarray:
    return logits - logits.mean(axis=1, keepdims=True)


def _second_stage(run: Pass) -> np.ndarray:
    """A correction to the first stage's logits, from a window over its probabilities."""
    logits = run.batch.features
    seen = run.windows(softmax(logits) - np.float32(1 / logits.shape[1]), _SECOND_WINDOW)
    hidden = run.rectify(run.dense("hidden", seen, _SECOND_HIDDEN))
    return logits + run.dense("output", hidden, logits.shape[1], gain=0.1)


def _objective(network: Callable[[Pass], np.ndarray], targets: list[np.ndarray]) -> Objective:
    def objective(run: Pass, shard: Sequence[int], _: np.ndarray) -> tuple[float, np.ndarray]:
        return cross_entropy(network(run), np.concatenate([targets[k] for k in shard]))

    return objective
