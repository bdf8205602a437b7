"""Scores for states and for pairs. Each takes ``(y_true, y_pred)`` and pools over proteins."""

from sklearn_ssp.metrics.pairs import (
    PairScores,
    pair_f1_score,
    pair_mcc_score,
    pair_precision_recall_f1,
)
from sklearn_ssp.metrics.residues import (
    auc_score,
    calibration_error,
    class_accuracy,
    confusion_matrix,
    f_measure,
    mcc_score,
    q3_score,
    q8_score,
)
from sklearn_ssp.metrics.scorers import SCORERS, track_scorer
from sklearn_ssp.metrics.segments import sov_refine_score, sov_score
from sklearn_ssp.metrics.summary import Estimate, summarise
from sklearn_ssp.metrics.tracks import track_score

__all__ = [
    "SCORERS",
    "Estimate",
    "PairScores",
    "auc_score",
    "calibration_error",
    "class_accuracy",
    "confusion_matrix",
    "f_measure",
    "mcc_score",
    "pair_f1_score",
    "pair_mcc_score",
    "pair_precision_recall_f1",
    "q3_score",
    "q8_score",
    "sov_refine_score",
    "sov_score",
    "summarise",
    "track_score",
    "track_scorer",
]
