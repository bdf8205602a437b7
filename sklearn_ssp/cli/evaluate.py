"""``ssp evaluate``."""

import json
from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import writing


@click.command()
@options.datasets
@options.model
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["table", "json"]),
    help="[default: json if --output ends in .json, or else table]",
)
@options.output
@options.no_pairs
@options.min_probability
@options.jobs
@options.embedder
def evaluate(
    datasets: tuple[str, ...],
    model: str,
    format_name: str | None,
    output: str,
    no_pairs: bool,
    **settings: Any,
) -> None:
    """Score a model on labelled chains.

    Each score comes with a 95% bootstrap interval. Chains that the model was trained on, and
    their relatives, flatter it.
    """
    from sklearn_ssp.datasets import load_dataset
    from sklearn_ssp.estimators.parts import last_step
    from sklearn_ssp.io.endings import ending_of
    from sklearn_ssp.metrics import summarise
    from sklearn_ssp.models import load_model, predict_stream
    from sklearn_ssp.progress import progress_bar

    endings = () if format_name else ("json", "txt")
    with writing(output, [*datasets, model], *endings, or_format=True) as stream:
        predictor = load_model(model, pairs=not no_pairs, **settings)
        X, y = load_dataset(*datasets)
        results = predict_stream(predictor, ((None, sequence) for sequence in X))
        results = progress_bar(None, "Predicting", iterable=results, total=len(X), unit=" proteins")
        scores = summarise(y, list(results), kinds=last_step(predictor)[0].track_kinds_)
        summary: dict[str, Any] = {
            "model": model,
            "chains": len(y),
            "scored_residues": sum(int(label.scored.sum()) for label in y),
            "scores": {name: one._asdict() for name, one in scores.items()},
        }
        as_json = (format_name or ending_of(output)) == "json"
        text = json.dumps(summary, indent=2) if as_json else _table(**summary)
        stream.write(f"{text}\n".encode(errors="replace"))


def _table(model: str, chains: int, scored_residues: int, scores: dict[str, dict]) -> str:
    from sklearn_ssp.metrics.summary import STRUCTURE_SCORES

    lines = [f"{model} on {chains:,} chain(s), {scored_residues:,} scored residues"]
    width = max(16, *(len(name) + 1 for name in scores))
    # A track's errors are in its own unit, so its scores are no percentages.
    for titles, scale, layout in (("score %", 100, ".1f"), ("track value", 1, "#.3g")):
        names = [name for name in scores if (name in STRUCTURE_SCORES) == (scale == 100)]
        first, second = titles.split()
        lines += ["", f"{first:<{width}}{second:>6}    95% interval"] if names else []
        for name in names:
            value, low, high = (
                "" if one is None else format(scale * one, layout) for one in scores[name].values()
            )
            lines.append(f"{name:<{width}}{value:>6}" + (f"{low:>8} to {high}" if low else ""))
    return "\n".join(lines)
