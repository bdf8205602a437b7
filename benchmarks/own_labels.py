"""Learn accessibility as a user's own labels, by the default network and by ridge regression."""

import numpy as np
from common import data_parser, print_table
from sklearn.linear_model import RidgeClassifierCV, RidgeCV

from sklearn_ssp import ESMEmbedder, ResidueClassifier, ResidueRegressor
from sklearn_ssp.metrics import SCORERS

SEEDS, N_TRAINING, N_TEST, EXPOSED = range(1, 6), 120, 60, 0.25
PENALTIES = np.geomspace(1, 1e5, 6)


def unrelated_chains(y, seed):
    chosen = {}
    for label in np.random.default_rng(seed).permutation(y):
        if "rsa" in label.tracks:
            chosen.setdefault(label.cluster, label)
    return list(chosen.values())[: N_TRAINING + N_TEST]


def scores(classifier, regressor, X, rsa):
    exposed = [np.where(np.isnan(own), np.nan, own > EXPOSED) for own in rsa]
    return [
        scorer(model.fit(X[:N_TRAINING], y[:N_TRAINING]), X[N_TRAINING:], y[N_TRAINING:])
        for model, y, scorer in (
            (classifier, exposed, SCORERS["residue_accuracy"]),
            (regressor, rsa, SCORERS["residue_r"]),
        )
    ]


def main():
    y = data_parser(__doc__).parse_args().data.load("train_pairs")[1]
    if not any("rsa" in label.tracks for label in y):
        raise SystemExit("name a folder whose train_pairs has the track rsa")
    results = {}
    for seed in SEEDS:
        chains = unrelated_chains(y, seed)
        sequences, rsa = [one.sequence for one in chains], [one.tracks["rsa"] for one in chains]
        features = ESMEmbedder("esm2-8m", pairs=False).transform(sequences)
        for title, X, classifier, regressor in (
            ("the network, on ESM-2 8M", features, None, None),
            ("ridge, on ESM-2 8M", features, RidgeClassifierCV(PENALTIES), RidgeCV(PENALTIES)),
            ("the network, on the sequence alone", sequences, None, None),
        ):
            models = (
                ResidueClassifier(classifier, random_state=0),
                ResidueRegressor(regressor, random_state=0),
            )
            results.setdefault(title, []).append(scores(*models, X, rsa))
    ridge = np.array(results["ridge, on ESM-2 8M"])
    rows = [
        (title, *(f"{mean:.3f}" for mean in np.mean(own, axis=0)), (own > ridge).all(axis=1).sum())
        for title, own in results.items()
    ]
    print_table(["", "accuracy, buried or exposed", "r of `rsa`", "draws that beat ridge"], rows)


if __name__ == "__main__":
    main()
