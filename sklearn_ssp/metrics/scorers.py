"""The metrics in the form that ``scoring=`` takes."""

from sklearn.metrics import make_scorer

from sklearn_ssp.metrics.pairs import pair_f1_score, pair_mcc_score
from sklearn_ssp.metrics.residues import auc_score, f_measure, mcc_score, q3_score, q8_score
from sklearn_ssp.metrics.segments import sov_refine_score, sov_score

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
}
