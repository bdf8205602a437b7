"""Train a shipped model by its recipe, and replace the package's copy of its weights."""

from copy import copy

import numpy as np
from common import data_parser
from esm_heads import fit_heads
from offline_tracks import add_tracks
from training_chains import default_chains, is_held_out, training_chains

from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.metrics import pair_precision_recall_f1, q3_score
from sklearn_ssp.models import distil, load_model, make_recipe
from sklearn_ssp.models.archive import read_archive, write_archive
from sklearn_ssp.models.loading import archive_path
from sklearn_ssp.models.recipes import SHIPPED

TEACHERS = {"esm2-8m": 0.7, "esm2-35m": 0.3}
FIRST_SHAPE = {"local__width": 64, "local__n_blocks": 9, "local__hidden_size": 64}
LEAST_PRECISION = 0.6
ROUND_CUTS = np.arange(1, 20) / 20


def train_default(data, cache, from_shipped):
    X, y = as_dataset(default_chains(data))
    if from_shipped:
        stack = read_archive(archive_path("default"))
    else:
        teachers = [load_model(teacher, cache=cache) for teacher in TEACHERS]
        student = make_recipe("default").set_params(**FIRST_SHAPE)
        stack = distil(student, teachers, X, y, shares=list(TEACHERS.values()))
    stack = add_tracks(stack, make_recipe("default"), data, cache)
    return stack, X[stack.held_out_], y[stack.held_out_]


def train_esm(name, data, cache):
    labels = training_chains(data)
    held = is_held_out(labels)
    stack, X, y = fit_heads(make_recipe(name), labels[~held], labels[held], cache)
    stack.held_out_ = np.flatnonzero(held)
    return stack, X, y


def reliable_cut(stack, X, y):
    """The cut of best F1, or else the lowest round one at which enough of the pairs are right."""
    known = np.array([label.pairs is not None for label in y])
    for cut in [stack.threshold_, *ROUND_CUTS[stack.threshold_ < ROUND_CUTS].tolist()]:
        results = copy(stack).set_params(min_probability=cut).predict(X[known])
        precision, recall, _ = pair_precision_recall_f1(y[known], results)
        q3 = q3_score(y[known], results)
        print(
            f"cut {cut:.2f}: held-out precision {precision:.1%}, recall {recall:.1%}, Q3 {q3:.2%}"
        )
        if precision >= LEAST_PRECISION:
            return cut
    raise SystemExit("no cut makes the pairs reliable")


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--model", choices=SHIPPED, required=True)
    parser.add_argument(
        "--cache",
        required=True,
        help="a folder for the language model's features, and for the networks as they finish",
    )
    parser.add_argument(
        "--from-shipped",
        action="store_true",
        help="for default: run only the last stage, on the networks that the package has",
    )
    arguments = parser.parse_args()
    name, data, cache = arguments.model, arguments.data, arguments.cache
    if name == "default":
        stack, X, y = train_default(data, cache, arguments.from_shipped)
    else:
        stack, X, y = train_esm(name, data, cache)
    stack.min_probability_ = reliable_cut(stack, X, y)
    write_archive(stack, archive_path(name))


if __name__ == "__main__":
    main()
