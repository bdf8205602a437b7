"""Train a shipped model by its recipe, and replace the package's copy of its weights."""

import numpy as np
from common import data_parser

from sklearn_ssp.models import distil, load_model, make_recipe
from sklearn_ssp.models.archive import write_archive
from sklearn_ssp.models.loading import archive_path
from sklearn_ssp.models.recipes import SHIPPED

MOST_RESIDUES = {"esm2-650m": 600_000}
TEACHERS = {"esm2-8m": 0.7, "esm2-35m": 0.3}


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


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--model", choices=SHIPPED, required=True)
    parser.add_argument("--cache", help="a folder for the language model's features")
    arguments = parser.parse_args()
    name, cache = arguments.model, arguments.cache
    X, y = arguments.data.load("train_labels", "train_pairs")
    if name == "default":
        teachers = [load_model(teacher, cache=cache) for teacher in TEACHERS]
        fitted = distil(make_recipe(name), teachers, X, y, shares=list(TEACHERS.values()))
    else:
        chosen = one_of_each_cluster(y, MOST_RESIDUES.get(name, np.inf))
        fitted = make_recipe(name, cache=cache).fit(X[chosen], y[chosen])[-1]
    write_archive(fitted, archive_path(name))


if __name__ == "__main__":
    main()
