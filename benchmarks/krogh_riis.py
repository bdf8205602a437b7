"""Rerun Krogh and Riis's experiments: 7-fold cross-validation, averaged over five seeds."""

import numpy as np
from common import data_sets, percent, print_table
from sklearn.base import clone
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from sklearn.model_selection import cross_val_predict

from sklearn_ssp import (
    ClusterKFold,
    EnergyAnnealingPredictor,
    LocalSSClassifier,
    TwoWindowSheetClassifier,
    metrics,
)
from sklearn_ssp.alphabet import DIRECTIONS
from sklearn_ssp.models import make_recipe

SEEDS = range(5)
PAPER_SHEET = TwoWindowSheetClassifier(geometry=False)


def folds(seed):
    return ClusterKFold(7, random_state=seed)


def state_row(name, model, X, y, paper):
    q3, pair_f1 = [], []
    for seed in SEEDS:
        seeded = clone(model).set_params(random_state=seed, n_jobs=1)
        results = cross_val_predict(seeded, X, y, cv=folds(seed), n_jobs=-1)
        q3.append(metrics.q3_score(y, results))
        if results[0].pairs is not None:
            pair_f1.append(metrics.pair_f1_score(y, results))
    scores = map(percent, (np.mean(q3), min(q3), max(q3)))
    return name, *scores, paper, percent(np.mean(pair_f1)) if pair_f1 else ""


def held_out_maps(model, X, y, seed):
    maps = np.empty(len(X), dtype=object)
    for train, test in folds(seed).split(X, y):
        fitted = clone(model).set_params(random_state=seed).fit(X[train], y[train])
        maps[test] = fitted.predict_proba(X[test])
    if isinstance(model, LocalSSClassifier):
        return [np.stack([np.outer(one[:, 1], one[:, 1])] * 2) for one in maps]
    return maps


def pair_figures(maps, y, direction):
    """The correlation over all pairs, and the AUC over all pairs and over strand residues."""
    columns = []
    for scores, label in zip(maps, y, strict=True):
        truth = np.zeros((len(label),) * 2, dtype=bool)
        for pair in label.pairs:
            truth[pair.i, pair.j] |= pair.direction == DIRECTIONS[direction]
        strand = np.array(list(label.states)) == "E"
        i, j = np.triu_indices(len(label), 3)
        columns.append((scores[direction, i, j], truth[i, j], strand[i] & strand[j]))
    scores, truth, in_sheets = map(np.concatenate, zip(*columns, strict=True))
    # Every network calls as many pairs as there are true ones, so that they compare.
    called = scores >= np.sort(scores)[-truth.sum()]
    return (
        matthews_corrcoef(truth, called),
        roc_auc_score(truth, scores),
        roc_auc_score(truth[in_sheets], scores[in_sheets]),
    )


def pair_rows(name, model, X, y):
    runs = [held_out_maps(model, X, y, seed) for seed in SEEDS]
    figures = np.mean([[pair_figures(maps, y, d) for d in (0, 1)] for maps in runs], axis=0)
    for direction, own in zip(DIRECTIONS, figures, strict=True):
        yield name, direction, *(f"{figure:.3f}" for figure in own)


def main():
    data = data_sets(__doc__)
    header = ["Q3", "worst seed", "best seed", "paper", "pair F1"]
    X, y = data.load("rs126")
    rows = [
        state_row("local network", LocalSSClassifier(), X, y, "66.3"),
        state_row("with `context=False`", LocalSSClassifier(context=False), X, y, ""),
    ]
    print_table([f"RS126, {len(X)} chains", *header[:-1]], [row[:-1] for row in rows])

    X, y = data.load("rs126_pairs")
    self_contained = np.array([not label.interchain for label in y])
    X, y = X[self_contained], y[self_contained]
    models = [
        ("local network", LocalSSClassifier(), "66.3"),
        ("annealed, defaults", EnergyAnnealingPredictor(), ""),
        ('annealed, `decision="minimum"`', EnergyAnnealingPredictor(decision="minimum"), ""),
        ("annealed, the recipe `krogh-riis-1995`", make_recipe("krogh-riis-1995"), "66.5"),
    ]
    rows = [state_row(name, model, X, y, paper) for name, model, paper in models]
    print_table([f"{len(X)} chains without sheets to other chains", *header], rows)

    networks = {
        "one window: the product of two strand probabilities": LocalSSClassifier(),
        "two windows, no hidden layer": clone(PAPER_SHEET).set_params(hidden_size=0),
        "two windows, 10 hidden units (the paper's)": PAPER_SHEET,
        "the same with `geometry` (the default)": TwoWindowSheetClassifier(),
    }
    print_table(
        ["network", "direction", "correlation", "AUC", "AUC among strand residues"],
        [row for name, model in networks.items() for row in pair_rows(name, model, X, y)],
    )


if __name__ == "__main__":
    main()
