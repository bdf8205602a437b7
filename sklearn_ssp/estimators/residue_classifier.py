"""`ResidueClassifier`: any labels, one for each residue."""

from functools import partial
from typing import Any

import numpy as np

from sklearn_ssp.annotation import object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.residue import PARAMETERS, TRACK, ResidueEstimator
from sklearn_ssp.estimators.tables import Table, classify, fit_classifier
from sklearn_ssp.metrics import track_score
from sklearn_ssp.nn.tasks import MOST_CLASSES
from sklearn_ssp.runtime.parallel import parallel_map
from sklearn_ssp.tracks import UNKNOWN_CLASS, Track

# A track has a letter for each class. These are in order, so its columns are those of `classes_`.
_LETTERS = np.array([chr(0x100 + code) for code in range(MOST_CLASSES)])


class ResidueClassifier(ResidueEstimator):
    __doc__ = f"""Learn labels of your own, one for each residue. `score` is the accuracy.

    A protein's labels are a string with a letter for each residue, or a list or array of words or
    whole numbers. ``?``, None and NaN are unknown. `predict` gives back the same form.
    {PARAMETERS}
    Attributes
    ----------
    classes_ : array
        The labels, sorted as the columns of `predict_proba` are.
    estimator_ : estimator
        The fitted network or table classifier.

    Examples
    --------
    >>> X, y = ["AKVLDE", "KEDVIL", "LIKDAV"], ["100?11", "000111", "110011"]
    >>> model = ResidueClassifier(window=1, n_epochs=40, random_state=0).fit(X, y)
    >>> model.predict(["IKA"])[0], model.classes_.tolist()
    ('101', ['0', '1'])
    """

    classes_: np.ndarray
    calibration_: np.ndarray | None
    gives_strings_: bool
    _kind = "classes"
    metric = staticmethod(partial(track_score, measure="accuracy"))

    def _as_tracks(
        self, given: list, labels: tuple, known: tuple, is_warm: bool
    ) -> tuple[list[Track], dict[str, Any]]:
        classes = _find_classes(labels, self.classes_ if is_warm else None)
        tracks: list[Track] = []
        for own, mask in zip(labels, known, strict=True):
            letters = np.full(len(mask), UNKNOWN_CLASS)
            letters[mask] = _LETTERS[np.searchsorted(classes, own.astype(classes.dtype))]
            tracks.append("".join(letters.tolist()))
        as_strings = all(isinstance(one, str) for one in given)
        return tracks, {"classes_": classes, "gives_strings_": as_strings}

    def _fit_table(self, template: Any, table: Table, rng: np.random.Generator) -> dict[str, Any]:
        classifier, calibration = fit_classifier(template, table, rng)
        return {"estimator_": classifier, "calibration_": calibration}

    def _classify(self, X: Any) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each protein's labels as positions in `classes_`, and their probabilities."""
        proteins = self._begin_predict(X)
        if self._has_network():
            learned = np.searchsorted(_LETTERS, list(self.estimator_.tasks[TRACK].letters))
            results = [(table, table) for table in self._estimates(proteins)]
        else:
            learned = np.searchsorted(self.classes_, self.estimator_.classes_)
            of_protein = partial(classify, self.estimator_, self.calibration_)
            results = parallel_map(of_protein, proteins, self.n_jobs)
        # A class is not learned if only proteins of weight 0 have it.
        to_columns = np.eye(len(self.classes_), dtype=np.float32)[learned]
        return [(learned[scores.argmax(axis=1)], table @ to_columns) for scores, table in results]

    def predict(self, X: Any) -> np.ndarray:
        """For each protein, a string or an array with each residue's likeliest label."""
        return object_array(self.decode(codes) for codes, _ in self._classify(X))

    def decode(self, codes: np.ndarray) -> str | np.ndarray:
        """One protein's labels, from their positions in `classes_`."""
        labels = self.classes_[codes]
        return "".join(labels.tolist()) if self.gives_strings_ else labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each protein, an array of shape (length, n_classes)."""
        return object_array(probabilities for _, probabilities in self._classify(X))


def _find_classes(labels: tuple, earlier: np.ndarray | None) -> np.ndarray:
    filled = [(position, own) for position, own in enumerate(labels) if len(own)]
    first, are_words = filled[0][0], filled[0][1].dtype.kind == "U"
    for position, own in filled:
        cause = None
        if own.dtype.kind not in "Ubiuf":
            cause = f"labels are words or whole numbers, not {own[0]!r:.40}"
        elif (own.dtype.kind == "U") != are_words:
            cause = f"it and y[{first}] must both hold words, or both numbers"
        elif own.dtype.kind == "f" and (np.isinf(own).any() or (own % 1).any()):
            cause = "it holds numbers that are not whole: use ResidueRegressor"
        elif earlier is not None and (new := set(own.tolist()) - set(earlier.tolist())):
            cause = f"a warm start keeps the classes {earlier.tolist()}, without {min(new)!r}"
        if cause:
            raise InputError(f"y[{position}]: {cause}")
    classes = np.unique(np.concatenate([own for _, own in filled])) if earlier is None else earlier
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(f"there must be 2 to {MOST_CLASSES} classes, and y has {len(classes):,}")
    return classes
