"""Rerun the experiments of Saraswathi et al. on CB513's domains."""

import numpy as np
from common import data_sets, percent, print_table
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from sklearn_ssp import (
    Annotation,
    ClusterKFold,
    ELMPSOClassifier,
    PerResidue,
    ThreadingPotentials,
    make_features,
    metrics,
)
from sklearn_ssp.alphabet import STATES, decode_states, encode_states
from sklearn_ssp.annotation import object_array
from sklearn_ssp.elm.class_scaling import class_factors

SEEDS = range(5)
N_FOLDS = 10
SCALING = (5, 3, 8)
# The time of an SVM grows with the square of its rows. The paper's table has 16,063 in all.
SVM_PROTEINS = 60


def cross_validate(classifier, X, y, limit=None):
    """Results for every protein, from at most `limit` proteins of the other folds."""
    results = np.empty(len(y), dtype=object)
    for seed, (train, test) in enumerate(ClusterKFold(N_FOLDS).split(X, y)):
        train = np.random.default_rng(seed).permutation(train)[:limit]
        model = PerResidue(classifier, random_state=seed).fit(X[train], y[train])
        results[test] = model.predict(X[test])
    return results


def papers_split(n_proteins, seed):
    """30 proteins to train and 41 others to test."""
    order = np.random.default_rng(seed).permutation(n_proteins)
    return np.split(order[:71], [min(30, n_proteins // 2)])


def few_proteins(classifier, X, y):
    """The labels and results of the paper's split, for each seed in turn."""
    labels, results = [], []
    for seed in SEEDS:
        train, test = papers_split(len(y), seed)
        model = PerResidue(classifier, random_state=seed).fit(X[train], y[train])
        labels += list(y[test])
        results += list(model.predict(X[test]))
    return labels, results


def print_scores(runs):
    rows, matrices = [], []
    for name, (y, results, paper) in runs.items():
        scores = [*metrics.class_accuracy(y, results).values()]
        scores += [score(y, results) for score in (metrics.f_measure, metrics.auc_score)]
        rows.append((name, percent(metrics.q3_score(y, results)), paper, *map(percent, scores)))
        counts = metrics.confusion_matrix(y, results)
        for state, row in zip(STATES, counts, strict=True):
            matrices.append((name, state, *(f"{n:,}" for n in row)))
    print_table(["", "Q3", "paper's Q3", "QH", "QE", "QC", "F-measure", "AUC"], rows)
    print_table(["residues", "true", *(f"predicted {state}" for state in STATES)], matrices)


def print_swarm_gain(X, y):
    """Each machine against a random one with as many neurons, on the same rows."""
    rows = []
    for title, n_hidden, n_estimators in [
        ("one machine, 10 neurons", 10, 1),
        ("one machine, size chosen by the swarm", (20, 200), 1),
        ("ten machines, sizes chosen by the swarm", (20, 200), 10),
    ]:
        scores = []
        for seed in SEEDS:
            train, test = next(ClusterKFold(2, random_state=seed).split(X, y))
            machines = ELMPSOClassifier(n_hidden=n_hidden, n_estimators=n_estimators)
            tuned = PerResidue(machines, random_state=seed).fit(X[train], y[train])
            size = round(tuned.estimator_.n_hidden_.mean())
            random = clone(tuned).set_params(estimator__n_hidden=size, estimator__n_steps=0)
            random.fit(X[train], y[train])
            scores.append([100 * model.score(X[test], y[test]) for model in (random, tuned)])
        gains = np.diff(scores).ravel()
        spread = (f"{gain:+.1f}" for gain in (gains.mean(), gains.min(), gains.max()))
        rows.append((title, *(f"{mean:.1f}" for mean in np.mean(scores, axis=0)), *spread))
    print_table(["Q3", "random weights", "swarm", "mean gain", "least", "most"], rows)


def scaled_by_true_class(X, y):
    """Writes each residue's label into its features. No user can do this."""
    factors = class_factors(SCALING, STATES, 27)
    arrays = [
        cell.per_residue * factors[encode_states(label.states)]
        for cell, label in zip(X[:, 0], y, strict=True)
    ]
    return make_features([cell.sequence for cell in X[:, 0]], arrays)


def random_states(length, rng):
    """Runs of three, since the decoder reports no shorter helix. The remainder is coil."""
    return Annotation(decode_states(rng.integers(3, size=length // 3).repeat(3)).ljust(length, "C"))


def print_class_scaling(X, y):
    rng = np.random.default_rng(0)
    sequences = [cell.sequence for cell in X[:, 0]]
    noise = make_features(sequences, [rng.random((len(one), 27)) for one in sequences])
    random_y = object_array(random_states(len(one), rng) for one in y)

    def q3(classifier, table, labels):
        return percent(metrics.q3_score(*few_proteins(classifier, table, labels)))

    classifiers = ELMPSOClassifier(), SVC(), GaussianNB()
    blind = ELMPSOClassifier(class_scaling=SCALING)
    leaky, leaky_noise = scaled_by_true_class(X, y), scaled_by_true_class(noise, random_y)
    rows = [
        ("no scaling", *(q3(one, X, y) for one in classifiers)),
        ("blind: three copies vote", q3(blind, X, y), "", ""),
        ("test rows scaled by their true class", *(q3(one, leaky, y) for one in classifiers)),
        ("the same on pure noise", *(q3(one, leaky_noise, random_y) for one in classifiers)),
        ("blind on pure noise", q3(blind, noise, random_y), "", ""),
        ("the paper's table 2", "94.4", "99.9", "99.6"),
    ]
    print_table(["Q3 with class scaling", "ELM-PSO", "SVM", "naive Bayes"], rows)


def main():
    data = data_sets(__doc__)
    potentials = ThreadingPotentials(random_state=0).fit(*data.load("templates"))
    sequences, y = data.load("cb513_domains")
    X = potentials.transform(sequences)
    print_scores(
        {
            "ELM-PSO, 30 proteins to train": (*few_proteins(ELMPSOClassifier(), X, y), "55.7"),
            "ELM-PSO, 10-fold": (y, cross_validate(ELMPSOClassifier(), X, y), ""),
            "SVM, 10-fold": (y, cross_validate(SVC(), X, y, SVM_PROTEINS), "59.7"),
            "naive Bayes, 10-fold": (y, cross_validate(GaussianNB(), X, y), "54.8"),
        }
    )
    print_swarm_gain(X, y)
    print_class_scaling(X, y)


if __name__ == "__main__":
    main()
