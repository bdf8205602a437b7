"""Score the shipped models' tracks on the public test sets, and time what the tracks add."""

from copy import deepcopy
from functools import cache, partial
from itertools import islice
from time import perf_counter

import numpy as np
from common import load_with_cache, model_parser, percent, print_table
from scipy.stats import spearmanr
from track_blending import keep_tracks

from sklearn_ssp import load_model
from sklearn_ssp.estimators.parts import last_step
from sklearn_ssp.io import read_fasta
from sklearn_ssp.metrics import track_score
from sklearn_ssp.models.recipes import WITH_TRACKS

SEGMENTS = {"H": "helical", "B": "barrels", "S": "signal peptides"}
TIMED_PROTEINS, TIMED_ROUNDS = 20, 9


def residue_scores(predict, data):
    @cache
    def true_and_predicted(name):
        X, y = data.load(name)
        return y, predict(X)

    def score(name, track, measure=None):
        return track_score(*true_and_predicted(name), track, measure=measure)

    labels, records = zip(*data.with_records("chezod117"), strict=True)
    results = predict([label.sequence for label in labels])
    order = np.concatenate([np.array(record["zscore"], dtype=float) for record in records])
    disorder = np.concatenate([result.tracks["disorder"] for result in results])
    return (
        f"{score('geometry_test', 'rsa'):.3f}",
        *(f"{score('geometry_test', angle):.1f}" for angle in ("phi", "psi")),
        f"{score('caid3', 'disorder'):.3f}",
        f"{-spearmanr(order, disorder, nan_policy='omit').statistic:.3f}",
        f"{score('ts115', 'disorder', 'mcc'):.3f}",
    )


def membrane_scores(true, found):
    """The residues' mean F1, and for each kind of segment the proteins found and falsely called."""
    yield percent(track_score(true, found, measure="f1"))
    for letter in SEGMENTS:
        has, called = (np.array([letter in one for one in side]) for side in (true, found))
        yield from (np.sum(has & called), np.sum(~has & called))


def membrane_totals(true):
    for letter in SEGMENTS:
        count = sum(letter in one for one in true)
        yield from (count, len(true) - count)


def added_time(name, X):
    """As a share of a prediction without pairs, beside which it is largest."""

    def seconds(function, argument):
        start = perf_counter()
        function(argument)
        return perf_counter() - start

    model = load_model(name, pairs=False)
    local, features = last_step(model, X)
    heads = [local, keep_tracks(deepcopy(local), ())]
    rounds = [[seconds(one.predict, features) for one in heads] for _ in range(TIMED_ROUNDS)]
    with_tracks, without = np.min(rounds, axis=0)
    return f"{(with_tracks - without) / (seconds(partial(last_step, model), X) + without):.1%}"


def main():
    arguments = model_parser(__doc__, WITH_TRACKS).parse_args()
    data, residues, membranes = arguments.data, [], []
    labels, records = zip(*data.with_records("membrane_test"), strict=True)
    true = [label.tracks["membrane"] for label in labels]
    timed = [record.sequence for record in islice(read_fasta(data.proteome()), TIMED_PROTEINS)]
    for name in arguments.models:
        predict = load_with_cache(name, arguments.cache, pairs=False).predict
        residues.append((f"`{name}`", *residue_scores(predict, data), added_time(name, timed)))
        found = [one.tracks["membrane"] for one in predict([label.sequence for label in labels])]
        membranes.append((f"`{name}`", *membrane_scores(true, found)))
    membranes.append(("TMbed", *membrane_scores(true, [record["tmbed"] for record in records])))
    membranes.append(("proteins in all", "", *membrane_totals(true)))
    scores = ["`rsa` r", "`phi` error", "`psi` error", "CAID3 AUC", "CheZOD rho", "TS115 MCC"]
    print_table(["tracks", *scores, "time added"], residues)
    counts = [f"{kind}, {what}" for kind in SEGMENTS.values() for what in ("found", "false")]
    print_table(["membranes", "F1", *counts], membranes)


if __name__ == "__main__":
    main()
