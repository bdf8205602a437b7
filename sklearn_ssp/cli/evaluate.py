"""``ssp evaluate``."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import say, writing
from sklearn_ssp.errors import InputError

_PREDICTIONS = "predictions, not true labels: their scores show agreement, not accuracy"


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
    from sklearn_ssp.metrics.summary import STRUCTURE_SCORES
    from sklearn_ssp.models import load_model, predict_stream
    from sklearn_ssp.progress import progress_bar

    endings = () if format_name else ("json", "txt")
    with writing(output, [*datasets, model], *endings, or_format=True) as stream:
        predictor = load_model(model, pairs=not no_pairs, **settings)
        X, y = load_dataset(*datasets)
        if n_predicted := sum(label.probabilities is not None for label in y):
            say(f"Note: {n_predicted:,} chain(s) hold {_PREDICTIONS}")
        kinds, known = last_step(predictor)[0].track_kinds_, _known_residues(y)
        n_states = sum(int(label.scored.sum()) for label in y)
        if lacking := ", ".join(repr(name) for name in known if name not in kinds):
            # Said before the predictions, which can take long.
            if not n_states and not known.keys() & kinds:
                raise InputError(f"{model} predicts none of these labels: {lacking}")
            say(f"Note: not scored, because {model} does not predict them: {lacking}")
        if known.keys() & kinds:
            _note_unsuited_labels(predictor, y)
        results = predict_stream(predictor, ((None, sequence) for sequence in X))
        results = progress_bar(None, "Predicting", iterable=results, total=len(X), unit=" proteins")
        scores = summarise(y, list(results), kinds=kinds)
        summary: dict[str, Any] = {
            "model": model,
            "chains": len(y),
            "scored_residues": n_states if scores.keys() & STRUCTURE_SCORES else 0,
            "track_residues": {name: known[name] for name in kinds if name in known},
            "scores": {name: one._asdict() for name, one in scores.items()},
        }
        as_json = (format_name or ending_of(output)) == "json"
        text = json.dumps(summary, indent=2) if as_json else _table(**summary)
        stream.write(f"{text}\n".encode(errors="replace"))


def _note_unsuited_labels(model: Any, y: Any) -> None:
    """Only a note, since a test set may hold a class that the training set lacked."""
    from sklearn_ssp.estimators.local import LocalSSClassifier
    from sklearn_ssp.estimators.parts import last_step, without_pairs

    local = without_pairs(last_step(model)[0])
    try:
        if isinstance(local, LocalSSClassifier):
            local.check_tracks(y)
    except InputError as error:
        say(f"Note: the labels do not suit the model, which spoils its scores: {error}")


def _known_residues(labels: Iterable[Any]) -> Counter[str]:
    """For each track that has labels, the number of residues that have one."""
    from sklearn_ssp.tracks import split_unknown

    counts: Counter[str] = Counter()
    for label in labels:
        counts.update({name: len(split_unknown(one)[0]) for name, one in label.tracks.items()})
    return +counts


def _table(
    model: str,
    chains: int,
    scored_residues: int,
    track_residues: dict[str, int],
    scores: dict[str, dict],
) -> str:
    from sklearn_ssp.metrics.summary import STRUCTURE_SCORES

    residues = f", {scored_residues:,} scored residues" if scored_residues else ""
    lines = [f"{model} on {chains:,} chain(s){residues}"]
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
            lines.append(f"{name:<{width}}{value:>6}" + (f" {low:>7} to {high}" if low else ""))
    if counts := [f"{count:,} for {name}" for name, count in track_residues.items()]:
        lines += ["", f"Residues with a known value: {', '.join(counts)}"]
    return "\n".join(lines)
