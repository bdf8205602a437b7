"""The metrics in the form that ``scoring=`` takes."""

from dataclasses import dataclass
from typing import Any

from sklearn.metrics import make_scorer

from sklearn_ssp.errors import InputError
from sklearn_ssp.metrics.pairs import pair_f1_score, pair_mcc_score
from sklearn_ssp.metrics.residues import auc_score, f_measure, mcc_score, q3_score, q8_score
from sklearn_ssp.metrics.segments import sov_refine_score, sov_score
from sklearn_ssp.metrics.tracks import ERRORS, track_score
from sklearn_ssp.tracks import split_unknown


@dataclass(frozen=True)
class _TrackScorer:
    track: str | None
    measure: str

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        if self.track is None and self.measure == "auc":
            classes = list(getattr(model, "classes_", ()))
            labels = {one for own in y for one in split_unknown(own)[0].tolist()}
            if len(classes) != 2 or not labels <= set(classes):
                raise InputError("the AUC needs a classifier of two classes, and labels of those")
            found = [probabilities[:, 1] for probabilities in model.predict_proba(X)]
        else:
            found = model.predict(X)
        score = track_score(y, found, self.track, measure=self.measure, sample_weight=sample_weight)
        return -score if self.measure in ERRORS else score


def track_scorer(track: str | None, measure: str) -> Any:
    """`track_score` for ``scoring=``. Errors are negated, so that greater is always better.

    Without a track, it scores a `ResidueClassifier` or a `ResidueRegressor`.
    """
    return _TrackScorer(track, measure)


SCORERS = {
    "q3": make_scorer(q3_score),
    "q8": make_scorer(q8_score),
    "mcc": make_scorer(mcc_score),
    "f_measure": make_scorer(f_measure),
    "auc": make_scorer(auc_score),
    "sov": make_scorer(sov_score),
    "sov_refine": make_scorer(sov_refine_score),
    "pair_f1": make_scorer(pair_f1_score),
    "pair_mcc": make_scorer(pair_mcc_score),
    "strand_pair_f1": make_scorer(pair_f1_score, level="strand"),
    "disorder": track_scorer("disorder", "auc"),
    "rsa": track_scorer("rsa", "r"),
    "phi": track_scorer("phi", "angle_error"),
    "psi": track_scorer("psi", "angle_error"),
    "membrane": track_scorer("membrane", "f1"),
    **{
        f"residue_{measure}": track_scorer(None, measure)
        for measure in ("accuracy", "f1", "mcc", "auc", "r", "error")
    },
}
