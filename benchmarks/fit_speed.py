"""Time `LocalSSClassifier` against scikit-learn's `MLPClassifier` on seven folds of RS126."""

from time import perf_counter

import numpy as np
from common import data_sets, percent, print_table
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.neural_network import MLPClassifier

from sklearn_ssp import ClusterKFold, LocalSSClassifier
from sklearn_ssp.alphabet import UNKNOWN, encode_sequence, encode_states


def one_hot_table(X, y):
    window, letters = LocalSSClassifier().window, np.eye(UNKNOWN + 1, dtype=np.float32)
    padded = [np.pad(encode_sequence(one), window // 2, constant_values=UNKNOWN) for one in X]
    codes = np.vstack([sliding_window_view(one, window) for one in padded])
    return letters[codes].reshape(len(codes), -1), encode_states("".join(map(str, y)))


def main():
    X, y = data_sets(__doc__).load("rs126")
    peers = {
        "`LocalSSClassifier()`": (LocalSSClassifier(), lambda *data: data),
        "`MLPClassifier(early_stopping=True)`": (MLPClassifier(early_stopping=True), one_hot_table),
    }
    for model, prepare in peers.values():  # Loads compiled code and libraries.
        model.fit(*prepare(X[:20], y[:20]))
    seconds, right = np.zeros((2, len(peers)))
    n_rounds, n_folds = 3, 7
    for seed in range(n_rounds):
        for train, test in ClusterKFold(n_folds, random_state=seed).split(X, y):
            for peer, (model, prepare) in enumerate(peers.values()):
                data = prepare(X[train], y[train])  # Building the peer's table is not timed.
                start = perf_counter()
                model.set_params(random_state=seed).fit(*data)
                seconds[peer] += perf_counter() - start
                right[peer] += model.score(*prepare(X[test], y[test])) * sum(map(len, X[test]))
    q3 = right / n_rounds / sum(map(len, X))
    print_table(
        ["", "seconds a fit", "speed", "held-out Q3"],
        [
            (name, f"{time / n_rounds / n_folds:.2f}", f"{seconds[-1] / time:.1f}x", percent(score))
            for name, time, score in zip(peers, seconds, q3, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
