"""Score the default model on the public test sets."""

import numpy as np
from common import data_sets, percent, print_table

from sklearn_ssp import load_model, metrics

PROBABILITY_BANDS = [(0, 0.15), (0.15, 0.3), (0.3, 0.5), (0.5, 1)]
SEPARATION_BANDS = [(3, 12), (12, 24), (24, 1001)]


def state_row(name, y, results):
    has_eight = y[0].states8 is not None
    scores = [metrics.sov_score, metrics.sov_refine_score, metrics.calibration_error]
    return (
        name,
        f"{100 * metrics.q3_score(y, results):.2f}",
        percent(metrics.q8_score(y, results)) if has_eight else "",
        *(percent(score(y, results)) for score in scores),
    )


def pair_row(name, y, results, **options):
    return name, *map(percent, metrics.pair_precision_recall_f1(y, results, **options))


def print_trust(y, results):
    """How often a predicted pair is right, by what the user can see of it."""
    rows = []
    for label, result in zip(y, results, strict=True):
        true = {pair[:2] for pair in label.pairs}
        rows += [(pair.probability, pair.j - pair.i, pair[:2] in true) for pair in result.pairs]
    probability, separation, right = np.array(rows).T
    groups = {
        f"probability {low} to {high}": (probability > low) & (probability <= high)
        for low, high in PROBABILITY_BANDS
    } | {
        f"{low} to {high - 1} residues apart": (separation >= low) & (separation < high)
        for low, high in SEPARATION_BANDS
    }
    print_table(
        ["predicted pairs", "share", "mean probability", "right"],
        [
            (name, *(percent(one.mean()) for one in (group, probability[group], right[group])))
            for name, group in groups.items()
        ],
    )


def main():
    data, model = data_sets(__doc__), load_model()
    rows = []
    for name in ("cb513", "ts115", "new364"):
        X, y = data.load(name)
        rows.append(state_row(name.upper(), y, model.predict(X)))
        rows.append(state_row(f"{name.upper()}, `--no-pairs`", y, model.local_.predict(X)))
    print_table(["", "Q3", "Q8", "SOV'99", "SOV_refine", "calibration error"], rows)

    X, y = data.load("betasheet916")
    results = model.predict(X)
    minima = model.set_params(decision="minimum").predict(X)
    rows = [
        pair_row("residue pairs", y, results),
        pair_row("strand pairs", y, results, level="strand"),
        pair_row('residue pairs, `decision="minimum"`', y, minima),
        pair_row("residue pairs, the pair network alone", y, model.sheet_.predict(X)),
    ]
    print_table(["BetaSheet916", "precision", "recall", "F1"], rows)
    print_trust(y, results)


if __name__ == "__main__":
    main()
