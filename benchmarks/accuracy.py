"""Score the shipped models on the public test sets."""

from copy import copy

import numpy as np
from common import load_with_cache, model_parser, percent, print_table

from sklearn_ssp import metrics
from sklearn_ssp.estimators.parts import last_step

PROBABILITY_BANDS = [(0, 0.3), (0.3, 0.5), (0.5, 0.8), (0.8, 1)]


def state_scores(stack, X, y):
    results, has_eight = stack.predict(X), y[0].states8 is not None
    others = [metrics.sov_score, metrics.sov_refine_score, metrics.calibration_error]
    return (
        *(f"{100 * metrics.q3_score(y, one):.2f}" for one in (results, stack.local_.predict(X))),
        percent(metrics.q8_score(y, results)) if has_eight else "",
        *(percent(score(y, results)) for score in others),
    )


def reported_pairs(stack, X, y):
    results = stack.predict(X)
    scores = metrics.pair_precision_recall_f1(y, results)
    return f"{stack.min_probability_:.2f}", *map(percent, scores)


def best_pairs(stack, X, y, results):
    minima = copy(stack).set_params(decision="minimum").predict(X)
    return (
        f"{stack.threshold_:.2f}",
        percent(metrics.pair_f1_score(y, results)),
        percent(metrics.pair_f1_score(y, results, level="strand")),
        *(percent(metrics.pair_f1_score(y, one)) for one in (stack.sheet_.predict(X), minima)),
    )


def trust(y, results):
    """For each band of probability: how many of its pairs are right."""
    rows = []
    for label, result in zip(y, results, strict=True):
        true = {pair[:2] for pair in label.pairs}
        rows += [(pair.probability, pair[:2] in true) for pair in result.pairs]
    probability, right = np.array(rows).T
    for low, high in PROBABILITY_BANDS:
        band = (probability > low) & (probability <= high)
        yield f"{100 * right[band].mean():.0f}" if band.any() else ""


def main():
    arguments = model_parser(__doc__).parse_args()
    states, reported, best, bands = [], [], [], []
    for name in arguments.models:
        model = load_with_cache(name, arguments.cache)
        for title in ("CB513", "TS115", "NEW364"):
            X, y = arguments.data.load(title.lower())
            states.append((title, f"`{name}`", *state_scores(*last_step(model, X), y)))
        X, y = arguments.data.load("betasheet916")
        stack, X = last_step(model, X)
        reported.append((f"`{name}`", *reported_pairs(stack, X, y)))
        results = copy(stack).set_params(min_probability=stack.threshold_).predict(X)
        best.append((f"`{name}`", *best_pairs(stack, X, y, results)))
        bands.append((f"`{name}`", *trust(y, results)))
    scores = ["Q3", "Q3, `--no-pairs`", "Q8", "SOV'99", "SOV_refine", "calibration error"]
    print_table(["set", "model", *scores], sorted(states, key=lambda row: row[0]))
    print_table(["as reported", "cut", "precision", "recall", "F1"], reported)
    scores = ["cut", "F1", "strand F1", "F1, pair network alone", "F1, minimum"]
    print_table(["at the cut of best F1", *scores], best)
    print_table(["probability", *(f"{low} to {high}" for low, high in PROBABILITY_BANDS)], bands)


if __name__ == "__main__":
    main()
