"""`ELMPSOClassifier`: the swarm-tuned extreme learning machines of Saraswathi et al."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import check_consistent_length, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sklearn_ssp.elm import machine as elm
from sklearn_ssp.elm.class_scaling import class_factors
from sklearn_ssp.elm.swarm import minimise
from sklearn_ssp.estimators.base import (
    COUNT,
    FRACTION,
    NUMBER,
    POSITIVE_COUNT,
    POSITIVE_NUMBER,
    Estimator,
)
from sklearn_ssp.nn.calibration import fit_logistic
from sklearn_ssp.progress import fraction_bar
from sklearn_ssp.runtime.parallel import thread_map

_CALIBRATION_ROWS, _CALIBRATION_PENALTY = 2000, 0.1
_PREDICTION_ROWS = 2048


class ELMPSOClassifier(ClassifierMixin, Estimator):
    """A vote of extreme learning machines whose hidden layers are tuned by particle swarms.

    An ordinary classifier of table rows. `PerResidue` applies it to whole proteins.

    Parameters
    ----------
    n_hidden : int or (int, int), default=(20, 200)
        Hidden neurons, or the range from which the swarm chooses their number.
    n_estimators : int, default=10
        Machines that vote.
    max_samples : int or None, default=3000
        Rows drawn for each machine. None takes all.
    n_particles : int, default=10
    n_steps : int, default=15
        Steps of each swarm. With 0 there is no swarm: the hidden layer is random, and as large as
        `n_hidden` allows.
    validation_fraction : float, default=0.33
        The share of a machine's rows on which the swarm measures its error. The final output
        weights are solved on all of its rows.
    weight_scale : float, default=2.0
        Input weights and biases lie within this over the square root of the number of features.
        Features are standardised first.
    alpha : float, default=3.0
        The ridge penalty on the output weights.
    class_scaling : (float, float, float) or dict, optional
        The paper's class-specific scaling, for which it uses (5, 3, 8). The features are equal
        blocks, one a class, and a training row's own block is multiplied by its factor. For the
        labels H, E and C, the blocks and a tuple are in that order, as `ThreadingPotentials` alone
        gives them. For other labels, give a dict in the order of the blocks.
    random_state : int, optional
    n_jobs : int, default=-1
        Threads to use, all cores by default. Results do not depend on it.
    verbose : bool, optional
        Whether to show progress. By default long fits do, on a terminal.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        Sorted, so C, E, H for secondary structure.
    n_hidden_ : array of shape (n_estimators,)
    cost_history_ : array of shape (n_estimators, n_steps + 1)
        Each swarm's best mean squared error, at the start and after each step. Without a swarm,
        it has no columns.

    References
    ----------
    Saraswathi, Jernigan, Kloczkowski and Kolinski (2010). Protein secondary structure prediction
    using knowledge-based potentials. ICFC-ICNC 2010, 370-375.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ELMPSOClassifier(n_steps=3, random_state=0).fit(X, y).predict(X[[0, -1]])
    array([0, 2])
    """

    _last_fitted = "sharpness_"
    _rules: ClassVar[dict[str, Any]] = {
        "n_estimators": POSITIVE_COUNT,
        "n_particles": POSITIVE_COUNT,
        "n_steps": COUNT,
        "validation_fraction": FRACTION | {"include_boundaries": "neither"},
        "weight_scale": POSITIVE_NUMBER,
        "alpha": NUMBER,
    }
    # Pipelines and searches pass `groups` on without being asked, when routing is enabled.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        *,
        n_hidden: int | tuple[int, int] = (20, 200),
        n_estimators: int = 10,
        max_samples: int | None = 3000,
        n_particles: int = 10,
        n_steps: int = 15,
        validation_fraction: float = 0.33,
        weight_scale: float = 2.0,
        alpha: float = 3.0,
        class_scaling: Any = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.n_particles = n_particles
        self.n_steps = n_steps
        self.validation_fraction = validation_fraction
        self.weight_scale = weight_scale
        self.alpha = alpha
        self.class_scaling = class_scaling
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.max_samples is not None:
            check_scalar(self.max_samples, "max_samples", **POSITIVE_COUNT | {"min_val": 2})
        sizes = np.ravel(self.n_hidden)
        if sizes.dtype.kind != "i" or len(sizes) not in (1, 2) or not 1 <= sizes[0] <= sizes[-1]:
            raise ValueError(
                f"n_hidden must be a count or a (least, most) pair, not {self.n_hidden}"
            )

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to a table. Rows with the same `groups` stay on one side of the swarm's split."""
        self.check_parameters()
        self._forget()
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        check_consistent_length(X, groups)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y holds one class, {self.classes_[0]}: at least two are needed")
        groups = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]

        if self.class_scaling is None:
            self.class_factors_, scaled = np.ones((1, X.shape[1])), X
        else:
            classes = self.classes_.tolist()
            self.class_factors_ = class_factors(self.class_scaling, classes, X.shape[1])
            scaled = X * self.class_factors_[codes]
        rng = self._new_rng()
        self.scaling_ = _mean_and_deviation(scaled)
        inputs = self._inputs(scaled, np.float32)
        targets = 2 * np.eye(len(self.classes_), dtype=np.float32)[codes] - 1

        bar = fraction_bar(self.verbose, type(self).__name__, self.n_estimators)
        with bar, thread_map(self.n_jobs) as map_tasks:
            members = [
                self._fit_machine(inputs, targets, groups, own_rng, bar.update, map_tasks)
                for own_rng in rng.spawn(self.n_estimators)
            ]
        self.machines_ = [machine._asdict() for machine, _ in members]
        self.n_hidden_ = np.array([machine.input_weights.shape[1] for machine, _ in members])
        self.cost_history_ = np.array([history for _, history in members])

        sample = rng.choice(len(X), min(len(X), _CALIBRATION_ROWS), replace=False)
        scores = self._scores(X[sample])[:, :, np.newaxis]
        [sharpness] = fit_logistic(scores, codes[sample], _CALIBRATION_PENALTY)
        self.sharpness_ = max(sharpness, 0.01)  # Never so low that it reverses the vote.
        return self

    def _inputs(self, X: np.ndarray, dtype: type) -> np.ndarray:
        inputs: np.ndarray = np.ones((len(X), X.shape[1] + 1), dtype=dtype)
        inputs[:, :-1] = X - self.scaling_[0]
        inputs *= np.append(1 / self.scaling_[1], 1).astype(dtype)
        return inputs

    def _fit_machine(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
        advance: Callable[[float], object],
        map_tasks: Callable,
    ) -> tuple[elm.Machine, np.ndarray]:
        if self.max_samples is not None and self.max_samples < len(inputs):
            rows = rng.choice(len(inputs), self.max_samples, replace=False)
            inputs, targets, groups = inputs[rows], targets[rows], groups[rows]
        least, most = np.broadcast_to(self.n_hidden, 2).tolist()
        n_inputs = inputs.shape[1]
        bound = np.float32(self.weight_scale / np.sqrt(n_inputs - 1))

        def weights_of(position: np.ndarray) -> np.ndarray:
            """A particle holds the number of neurons, then weights for the largest number."""
            size = round(least + (most - least) * (float(position[0]) + 1) / 2)
            return bound * position[1 : 1 + size * n_inputs].reshape(size, n_inputs).T

        shape = (self.n_particles if self.n_steps else 1, 1 + most * n_inputs)
        particles = rng.uniform(-1, 1, shape).astype(np.float32)
        if self.n_steps:
            held = self._validation_rows(groups, rng)
            fitting, (held_inputs, held_targets) = ((inputs[k], targets[k]) for k in (~held, held))

            def cost(position: np.ndarray) -> float:
                machine = elm.solve(*fitting, weights_of(position), self.alpha)
                return float(np.square(elm.outputs(held_inputs, machine) - held_targets).mean())

            best, history = minimise(cost, particles, self.n_steps, rng, advance, map_tasks)
        else:
            best, history = particles[0], np.empty(0)
            best[0] = 1
            advance(1)
        return elm.solve(inputs, targets, weights_of(best), self.alpha, map_tasks), history

    def _validation_rows(self, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        present = rng.permutation(np.unique(groups))
        if len(present) < 2:
            raise ValueError("the swarm needs rows from two groups or more: or else set n_steps=0")
        n_held = np.clip(round(self.validation_fraction * len(present)), 1, len(present) - 1)
        return np.isin(groups, present[:n_held])

    def _scores(self, X: np.ndarray) -> np.ndarray:
        """Each class's mean output, with the highest given to the winner of the vote."""

        def of_block(block: np.ndarray) -> np.ndarray:
            rows = np.arange(len(block))
            votes, total = np.zeros((2, len(block), len(self.classes_)))
            # With class scaling, a copy of each row is scaled as each class, and all copies vote.
            for factors in self.class_factors_:
                inputs = self._inputs(block * factors, np.float64)
                for machine in self.machines_:
                    outputs = elm.outputs(inputs, elm.Machine(**machine))
                    votes[rows, outputs.argmax(axis=1)] += 1
                    total += outputs
            tied = votes == votes.max(axis=1, keepdims=True)
            winner, highest = np.where(tied, total, -np.inf).argmax(axis=1), total.argmax(axis=1)
            total[rows, winner], total[rows, highest] = total[rows, highest], total[rows, winner]
            return total / (len(self.machines_) * len(self.class_factors_))

        blocks = np.split(X, range(_PREDICTION_ROWS, len(X), _PREDICTION_ROWS))
        with thread_map(self.n_jobs if len(blocks) > 1 else 1) as map_tasks:
            return np.vstack(list(map_tasks(of_block, blocks)))

    def decision_function(self, X: Any) -> np.ndarray:
        """The machines' mean output for each class; with two classes, the second less the first.

        Where the vote goes to another class than the highest mean, the two swap their values.
        """
        check_is_fitted(self)
        scores = self._scores(validate_data(self, X, dtype=np.float64, reset=False))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """A softmax of `decision_function`, with a temperature fitted to the training rows."""
        logits = self.decision_function(X) * self.sharpness_
        return expit(np.outer(logits, [-1, 1])) if logits.ndim == 1 else softmax(logits, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes. The larger mean output settles a tie."""
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]


def _mean_and_deviation(X: np.ndarray) -> np.ndarray:
    """As `StandardScaler`, which would add a tenth to the time of fitting one machine."""
    centred = X - (mean := X.mean(axis=0))
    deviation = np.sqrt(np.einsum("rf,rf->f", centred, centred) / len(X))
    return np.array([mean, np.where(deviation > 1e-10 * np.abs(mean), deviation, 1)])
