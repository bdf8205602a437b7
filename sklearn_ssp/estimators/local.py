"""`LocalSSClassifier`: the one-window network of Krogh and Riis."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.alphabet import STATES, STATES8
from sklearn_ssp.annotation import Annotation, as_annotations, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import FLAG, POSITIVE_COUNT, StatesMixin
from sklearn_ssp.estimators.network import Job, NetworkEstimator
from sklearn_ssp.estimators.rehearsal import rehearsal_proteins
from sklearn_ssp.estimators.results import annotate, in_three_states
from sklearn_ssp.estimators.targets import (
    ESTIMATES_SHARE,
    Targets,
    allowed_states,
    blended_tables,
    true_tables,
)
from sklearn_ssp.estimators.track_choice import check_choice, describe_tasks
from sklearn_ssp.estimators.training_set import TrainingSet
from sklearn_ssp.features import Features
from sklearn_ssp.model_selection import cluster_folds
from sklearn_ssp.nn.calibration import fit_temperature
from sklearn_ssp.nn.layers import Pass, Proteins, Weights
from sklearn_ssp.nn.local import (
    STATES_TASK,
    LocalNetwork,
    Tables,
    centred,
    second_stage,
    tasks_objective,
)
from sklearn_ssp.nn.tasks import Classes, Task, make_task
from sklearn_ssp.nn.training import Schedule, Start, train
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.runtime.lazy import mapped
from sklearn_ssp.runtime.parallel import map_in_groups

_MIN_FOLDS = 4
_NEW_OUTPUT_RATE = 0.03
_NEW_TASK_EPOCHS = 2  # Times the usual number, in which a new track is only half learned.
_SECOND_SCHEDULE = Schedule(
    n_epochs=8, batch_size=512, learning_rate=0.02, weight_decay=0.1, dropout=0, mutation_rate=0
)


class LocalSSClassifier(StatesMixin, NetworkEstimator):
    """Predict each residue's state, and any tracks, from a window over a learned encoding.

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
    tracks : "auto", list, dict or None, default="auto"
        The labels' tracks to learn beside the states: all, those named, or none. A dict also gives
        each its kind: "classes", "probability", "number" or "angle".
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
    warm_start : bool, default=False
        Go on from the fitted weights, and keep what they have learned. The clones of a model from
        `load_model` do so too.
    warm_start_rate : float, default=0.05
        A warm start's learning rate, as a share of `learning_rate`. Higher ones learn more from the
        new labels, and forget more.
    random_state : int, optional
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long fits do, on a terminal.

    Attributes
    ----------
    loss_curve_ : array of shape (n_epochs,)
        The training loss for a residue, averaged over the networks.
    track_kinds_ : dict
        The kind of each track that it predicts.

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
        tracks: Any = "auto",
        n_epochs: int = 13,
        batch_size: int = 768,
        learning_rate: float = 0.07,
        weight_decay: float = 0.03,
        dropout: float = 0.1,
        mutation_rate: float = 0.05,
        warm_start: bool = False,
        warm_start_rate: float = 0.05,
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
        self.tracks = tracks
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

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice(self.tracks)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to sequences or a feature step's output, and annotations or strings of states."""
        data = self._begin_fit(X, y, sample_weight)
        if self._is_warm():
            return self._tune(data)
        self.head_ = {"hidden_size": self.hidden_size, "n_states": self._count_states(data.labels)}
        self.tasks_ = describe_tasks(self.tracks, data.labels, {})
        if not self.tasks:
            raise InputError("there is no scored residue to fit, and no track")
        self._fit_trunk(data.proteins, is_wide=True)
        inputs, rng, network = self._inputs(data.proteins), self._new_rng(), self._network()
        tables = [true_tables(label, network.tasks) for label in data.labels]
        everyone, clusters = np.arange(len(tables)), data.clusters()
        # Each member leaves out one fold, on which the second stage learns from it.
        held_out = [everyone[:0]] * self.n_estimators
        if self.second_stage and self.head_["n_states"] and clusters.any():
            n_folds = min(max(self.n_estimators, _MIN_FOLDS), clusters.max() + 1)
            folds = cluster_folds(clusters, n_folds, rng)
            held_out = [folds[member % n_folds] for member in range(self.n_estimators)]
        objective = network.objective(tables, data.weights.tolist())
        jobs = [Job(objective, np.setdiff1d(everyone, fold)) for fold in held_out]
        self.networks_ = self._train(jobs, inputs, self._schedule(), rng)
        self.second_stage_ = self._fit_second_stage(inputs, tables, data.weights, held_out, rng)
        return self

    def _count_states(self, labels: list[Annotation]) -> int:
        if not any(label.scored.any() for label in labels):
            return 0
        has_eight = any(label.states8 is not None for label in labels)
        if self.n_states == 8 and not has_eight:
            raise InputError("n_states=8 needs eight-state labels for at least some proteins")
        return 8 if has_eight and self.n_states != 3 else 3

    def _fit_second_stage(
        self,
        inputs: Proteins,
        tables: Sequence[Tables],
        weights: np.ndarray,
        held_out: list[np.ndarray],
        rng: np.random.Generator,
    ) -> Weights | None:
        order = np.concatenate(held_out)
        if not len(order):
            return None
        outputs = [
            centred(logits)
            for network, fold in zip(self.networks_, held_out, strict=True)
            for logits in self._state_logits(network, inputs, fold.tolist())
        ]
        unscaled = np.array([[0], [1]], dtype=np.float32)
        stacked = Proteins([inputs.codes[k] for k in order], outputs, unscaled)
        objective = tasks_objective(
            lambda run: {STATES_TASK: second_stage(run)},
            {STATES_TASK: self.tasks[STATES_TASK]},
            [tables[k] for k in order],
            weights[order].tolist(),
        )
        return train(objective, stacked, np.arange(len(order)), _SECOND_SCHEDULE, rng)[0]

    def _state_logits(self, weights: Weights, inputs: Proteins, members: Sequence[int]) -> list:
        def of_group(group: list[int]) -> list[np.ndarray]:
            run = Pass(weights, inputs.batch(group))
            return np.split(self._network().forward(run)[STATES_TASK], run.batch.bounds[1:-1])

        return map_in_groups(of_group, members, 1, size=lambda k: len(inputs.codes[k]))

    def _tune(self, data: TrainingSet) -> Self:
        """Part of each target is the present estimate, and all of it where there is no label."""
        n_states = self.head_["n_states"] or self._count_states(data.labels)
        shape = {"hidden_size": self.hidden_size}
        shape |= (
            {"n_states": int(self.n_states)}
            if self.head_["n_states"] and self.n_states != "auto"
            else {}
        )
        self._check_shape(shape, len(self.networks_))
        tuned = copy(self)  # A fit that fails must not lose the model.
        tuned.head_ = self.head_ | {"n_states": n_states}
        tuned.tasks_ = describe_tasks(self.tracks, data.labels, self.tasks_)
        if not any(one.scored.any() or one.tracks.keys() & tuned.tasks_ for one in data.labels):
            raise InputError("there is no scored residue to fit, and no track")
        # The second stage stays as it is, so the first must not also learn its corrections.
        first_stage = copy(self)
        first_stage.second_stage_ = None
        network, estimates = tuned._network(), first_stage.predict_estimates(data.proteins)
        targets = [
            Targets(
                blended_tables(true_tables(label, network.tasks), own, ESTIMATES_SHARE),
                None,
                weight,
            )
            for label, own, weight in zip(data.labels, estimates, data.weights, strict=True)
        ]
        rehearsed = rehearsal_proteins(data.proteins, self._new_rng())
        targets += map(Targets, first_stage.predict_estimates(rehearsed))
        starts = []
        for weights in self.networks_:
            extended, is_new = network.extend(weights, self._network())
            # New outputs start from nothing, so they need longer steps than the rest.
            speed = _NEW_OUTPUT_RATE / (self.learning_rate * self.warm_start_rate)
            factors = {name: np.where(mask, speed, 1) for name, mask in is_new.items()}
            starts.append(Start(extended, factors))
        n_epochs = self.n_epochs * (_NEW_TASK_EPOCHS if len(tuned.tasks) > len(self.tasks) else 1)
        schedule = self._schedule(n_epochs=n_epochs, **self._warm_settings())
        tuned._continue(data.proteins + rehearsed, targets, starts, schedule)
        self.__dict__.update(vars(tuned))
        return self

    def fit_targets(
        self, X: Sequence[Features], targets: Sequence[Targets], **changes: Any
    ) -> Self:
        """Go on from the fitted weights with soft targets, and these changes to the training."""
        starts = [Start(weights, {}) for weights in self.networks_]
        return self._continue(X, targets, starts, self._schedule(**changes))

    def _continue(
        self,
        proteins: Sequence[Features],
        targets: Sequence[Targets],
        starts: list[Start],
        schedule: Schedule,
    ) -> Self:
        def own_tables(one: Targets) -> Tables:
            states = one.tables.get(STATES_TASK)
            if states is None or states.shape[1] == self.head_["n_states"]:
                return one.tables
            return {**one.tables, STATES_TASK: in_three_states(states)}

        tables, weights = mapped(own_tables, targets), mapped(attrgetter("weight"), targets)
        objective = self._network().objective(tables, weights)
        jobs = [Job(objective, np.arange(len(proteins)), start) for start in starts]
        inputs = self._training_inputs(proteins, targets)
        self.networks_ = self._train(jobs, inputs, schedule, self._new_rng().spawn(1)[0])
        return self

    def check_tracks(self, y: Any) -> None:
        """Refuse labels of the fitted tracks that are in other letters or on another scale."""
        labels, tasks = as_annotations(y), self.tasks
        describe_tasks(list(self.tasks_), labels, self.tasks_)
        for label in labels:
            true_tables(label, {name: tasks[name] for name in self.tasks_})

    def calibrate(self, X: Any, y: Any) -> Self:
        """Scale the states' logits to fit labelled proteins that the networks have not seen."""
        proteins, n_states = self._begin_predict(X), self.head_["n_states"]
        allowed = np.vstack([allowed_states(label, n_states) for label in as_annotations(y)])
        inputs, everyone = self._inputs(proteins), range(len(proteins))

        def scaled(weights: Weights) -> Weights:
            logits = np.vstack(self._state_logits(weights, inputs, everyone))
            return self._network().scaled(weights, STATES_TASK, fit_temperature(logits, allowed))

        self.networks_ = list(map(scaled, self.networks_))
        return self

    @property
    def tasks(self) -> dict[str, Task]:
        """How the fitted networks learn each track, by its name. That of the states is empty."""
        letters = {len(STATES): STATES, len(STATES8): STATES8}.get(self.head_["n_states"])
        states: dict[str, Task] = {STATES_TASK: Classes(letters)} if letters else {}
        return states | {name: make_task(name, task) for name, task in self.tasks_.items()}

    @property
    def track_kinds_(self) -> dict[str, str]:
        check_is_fitted(self)
        return {name: task["kind"] for name, task in self.tasks_.items()}

    def _network(self) -> LocalNetwork:
        return LocalNetwork(Trunk(**self.trunk_), self.head_["hidden_size"], self.tasks)

    def _estimates(self, proteins: list[Features]) -> list[Tables]:
        batch, network = self._inputs(proteins).batch(range(len(proteins))), self._network()
        members = [network.forward(Pass(weights, batch)) for weights in self.networks_]
        for outputs in members if self.second_stage_ is not None else ():
            refined = batch._replace(features=centred(outputs[STATES_TASK]))
            outputs[STATES_TASK] = second_stage(Pass(self.second_stage_ or {}, refined))
        means = {
            name: sum(task.estimate(one[name]) for one in members) / np.float32(len(members))
            for name, task in network.tasks.items()
        }
        return [
            {name: np.asarray(mean)[start:stop] for name, mean in means.items()}
            for start, stop in pairwise(batch.bounds.tolist())
        ]

    def predict_estimates(self, X: Any) -> list[Tables]:
        """For each protein, a table for each of `tasks`, such as the probabilities of classes."""
        return map_in_groups(self._estimates, self._begin_predict(X), self.n_jobs)

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein: states with their probabilities, and tracks."""
        return object_array(map_in_groups(self._annotations, self._begin_predict(X), self.n_jobs))

    def _annotations(self, proteins: list[Features]) -> list[Annotation]:
        return list(map(self.decode, proteins, self._estimates(proteins), strict=True))

    def decode(self, protein: Features, estimates: Tables) -> Annotation:
        """One protein's result, from its tables of `predict_estimates`."""
        tasks = {name: make_task(name, task) for name, task in self.tasks_.items()}
        tracks = {name: task.decode(estimates[name]) for name, task in tasks.items()}
        probabilities = {
            name: task.probability_of(str(tracks[name]), estimates[name])
            for name, task in tasks.items()
            if isinstance(task, Classes)
        }
        fields: dict[str, Any] = {"tracks": tracks, "track_probabilities": probabilities}
        if STATES_TASK not in estimates:
            return Annotation(sequence=protein.sequence, **fields)
        return annotate(protein, estimates[STATES_TASK], **fields)

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        super()._migrate(state, version)
        if version < 3:
            state |= {"tracks": "auto", "warm_start_rate": 0.05} | (
                {"tasks_": {}} if "head_" in state else {}
            )
