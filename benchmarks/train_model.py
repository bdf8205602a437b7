"""Train a shipped model by its recipe, and replace the package's copy of its weights."""

from copy import copy
from dataclasses import replace

import numpy as np
from common import data_parser

from sklearn_ssp.annotation import object_array
from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.estimators.parts import last_step
from sklearn_ssp.metrics import pair_precision_recall_f1
from sklearn_ssp.models import distil, load_model, make_recipe
from sklearn_ssp.models.archive import write_archive
from sklearn_ssp.models.loading import archive_path
from sklearn_ssp.models.recipes import SHIPPED

MOST_RESIDUES = {"esm2-650m": 600_000}
TEACHERS = {"esm2-8m": 0.7, "esm2-35m": 0.3}
LEAST_PRECISION = 0.6
ROUND_CUTS = np.arange(1, 20) / 20


def one_of_each_cluster(y, n_residues):
    """Chains with pairs come first, as they teach both networks. So do short, quick ones."""
    rng = np.random.default_rng(0)
    chosen = {}
    for k in sorted(rng.permutation(len(y)), key=lambda k: y[k].pairs is None):
        chosen.setdefault(y[k].cluster, k)
    places = np.array(list(chosen.values()))
    lengths = np.array([len(y[k]) for k in places])
    order = np.argsort(rng.exponential(size=len(places)) * np.sqrt(lengths))
    places, lengths = places[order], lengths[order]
    ranked = np.argsort([y[k].pairs is None for k in places], kind="stable")
    return places[np.sort(ranked[np.cumsum(lengths[ranked]) <= n_residues])]


def training_chains(name, y):
    """They lose their tracks, which the shipped models do not predict."""
    if name != "default":
        y = y[one_of_each_cluster(y, MOST_RESIDUES.get(name, np.inf))]
    return object_array(replace(label, tracks={}) for label in y)


def reliable_cut(stack, X, y):
    """The cut of best F1, or else the lowest round one at which enough of the pairs are right."""
    known = np.array([label.pairs is not None for label in y])
    for cut in [stack.threshold_, *ROUND_CUTS[stack.threshold_ < ROUND_CUTS].tolist()]:
        results = copy(stack).set_params(min_probability=cut).predict(X[known])
        precision, recall, _ = pair_precision_recall_f1(y[known], results)
        print(f"cut {cut:.2f}: held-out precision {precision:.1%}, recall {recall:.1%}")
        if precision >= LEAST_PRECISION:
            return cut
    raise SystemExit("no cut makes the pairs reliable")


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--model", choices=SHIPPED, required=True)
    parser.add_argument("--cache", help="a folder for the language model's features")
    arguments = parser.parse_args()
    name, cache = arguments.model, arguments.cache
    X, y = as_dataset(training_chains(name, arguments.data.load("train_labels", "train_pairs")[1]))
    if name == "default":
        teachers = [load_model(teacher, cache=cache) for teacher in TEACHERS]
        model = distil(make_recipe(name), teachers, X, y, shares=list(TEACHERS.values()))
    else:
        model = make_recipe(name, cache=cache).fit(X, y)
    held_out = last_step(model)[0].held_out_
    stack, features = last_step(model, X[held_out])
    stack.min_probability_ = reliable_cut(stack, features, y[held_out])
    write_archive(stack, archive_path(name))


if __name__ == "__main__":
    main()
