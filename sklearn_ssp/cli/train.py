"""``ssp train``."""

from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import say, writing
from sklearn_ssp.errors import InputError


@click.command()
@options.datasets
@click.option(
    "--recipe",
    metavar="NAME",
    help="Fit from scratch. For up to a few hundred chains, krogh-riis, krogh-riis-1995 or "
    "elm-pso. For thousands, default. For a hundred or more, esm2-8m, esm2-35m, esm2-150m or "
    "esm2-650m.",
)
@click.option(
    "--from",
    "start",
    metavar="NAME_OR_FILE",
    help="Tune this model instead, which keeps what it has learned. It is named as for --model.",
)
@click.option(
    "--tracks",
    metavar="NAME[:KIND],...",
    help="The tracks to learn, or none. A kind is classes, probability, number or angle.  "
    "[default: all, each of the kind that its name and values show]",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, writable=True),
    help="The joblib file to write.",
)
@options.no_pairs
@options.jobs
@options.embedder
def train(
    datasets: tuple[str, ...],
    recipe: str | None,
    start: str | None,
    tracks: str | None,
    output: str,
    no_pairs: bool,
    **settings: Any,
) -> None:
    """Fit a new model to labelled chains, or tune one.

    Give dataset files, as 'ssp annotate' writes them. Use the result with --model.
    """
    if (recipe is None) == (start is None):
        raise click.UsageError("give either --recipe, for a new model, or --from, to tune one")
    if output == "-":
        raise click.UsageError("-o takes a name for the model, such as mine.joblib")
    import joblib

    from sklearn_ssp.datasets import load_dataset
    from sklearn_ssp.estimators.parts import embedders_of
    from sklearn_ssp.models import load_model, make_recipe

    with writing(output, [*datasets, start or ""], "joblib", "pkl", "model") as stream:
        X, y = load_dataset(*datasets)
        if start is not None:
            model = load_model(start, pairs=not no_pairs, **settings)
        else:
            pairs_known = any(label.pairs is not None for label in y)
            model = make_recipe(str(recipe), pairs=pairs_known and not no_pairs, **settings)
            if not (pairs_known or no_pairs):
                say("Note: no chain's pairs are known, so the model learns none (--no-pairs).")
        if tracks is not None:
            _choose_tracks(model, tracks)
        size = f"{len(X):,} chain(s), {sum(map(len, X)):,} residues"
        say(f"Fitting {recipe} to {size}." if recipe else f"Tuning {start} on {size}.")
        predictor = _fit(model, X, y, is_warm=start is not None)
        if kinds := predictor.track_kinds_:
            say(f"Its tracks: {', '.join(f'{name} ({kind})' for name, kind in kinds.items())}.")
        for embedder in embedders_of(model):  # Or whoever uses the model would write there.
            embedder.set_params(cache=None)
        joblib.dump(model, stream)


def _choose_tracks(model: Any, text: str) -> None:
    items = [] if text == "none" else [item.partition(":") for item in text.split(",")]
    choice = {name.strip(): kind.strip() or "auto" for name, _, kind in items}
    keys = [key for key in model.get_params() if key.rpartition("__")[2] == "tracks"]
    if choice and not keys:
        raise InputError("this model learns no tracks: only the local network does")
    model.set_params(**dict.fromkeys(keys, choice))


def _fit(model: Any, X: Any, y: Any, is_warm: bool) -> Any:
    """Returns the final estimator. Tuning leaves the feature steps as they are."""
    from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
    from sklearn_ssp.estimators.network import NetworkEstimator
    from sklearn_ssp.estimators.parts import last_step

    predictor = last_step(model)[0]
    if not is_warm:
        model.fit(X, y)
        return last_step(model)[0]
    if not isinstance(predictor, EnergyAnnealingPredictor | NetworkEstimator):
        raise InputError(f"a {type(predictor).__name__} cannot be tuned on a dataset")
    predictor.set_params(warm_start=True).fit(last_step(model, X)[1], y)
    return predictor.set_params(warm_start=False)
