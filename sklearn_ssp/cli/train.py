"""``ssp train``."""

from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import say, writing


@click.command()
@options.datasets
@click.option(
    "--recipe",
    required=True,
    metavar="NAME",
    help="For up to a few hundred chains, krogh-riis or elm-pso. For thousands, default. For a "
    "hundred or more, esm2-8m, esm2-35m, esm2-150m or esm2-650m.",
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
    datasets: tuple[str, ...], recipe: str, output: str, no_pairs: bool, **settings: Any
) -> None:
    """Fit a new model to labelled chains.

    Give dataset files, as 'ssp annotate' writes them. Use the result with --model.
    """
    import joblib

    from sklearn_ssp.datasets import load_dataset
    from sklearn_ssp.models import make_recipe

    if output == "-":
        raise click.UsageError("-o takes a name for the model, such as mine.joblib")
    with writing(output, datasets, "joblib", "pkl", "model") as stream:
        X, y = load_dataset(*datasets)
        pairs_known = any(label.pairs is not None for label in y)
        model = make_recipe(recipe, pairs=pairs_known and not no_pairs, **settings)
        if not (pairs_known or no_pairs):
            say("Note: no chain's pairs are known, so the model learns states alone (--no-pairs).")
        say(f"Fitting {recipe} to {len(X):,} chain(s), {sum(map(len, X)):,} residues.")
        model.fit(X, y)
        if settings["cache"]:  # Or whoever uses the model would write to that folder.
            model.set_params(embedder__cache=None)
        joblib.dump(model, stream)
