"""``ssp report``."""

from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import Skipped, say, writing


@click.command()
@options.sequences
@options.column
@options.family
@options.model
@options.output
@options.no_pairs
@options.min_probability
@options.jobs
@options.scheduler
@options.embedder
def report(
    files: tuple[str, ...], column: str | None, query: str | None, output: str, **settings: Any
) -> None:
    """Draw proteins in one HTML file.

    It works offline, and holds up to 1,000 proteins and 500,000 residues. Results that were saved
    as jsonl are drawn as they are, unless --model is given. All else is predicted first, and is as
    for 'ssp predict'.
    """
    from sklearn_ssp.annotation import Annotation
    from sklearn_ssp.cli.predicting import choose_reader, predict_all, read_all
    from sklearn_ssp.io.jsonl import parse_protein, parse_result
    from sklearn_ssp.plot.report import render_report, within_limits

    is_anew = options.names_model()
    read = choose_reader(
        column, settings["family"], query, parse_protein if is_anew else parse_result
    )
    notes: list[str] = []

    def tell(message: str) -> None:
        notes.append(message)
        say(message)

    skipped = Skipped("record(s) or file(s)", tell)
    with writing(output, [*files, settings["model"]], "html", "htm", tell=tell) as stream:
        records = within_limits(read_all(files, read, skipped))
        new = [one for one in records if not isinstance(one, Annotation)]
        changes_pairs = settings["no_pairs"] or settings["min_probability"] is not None
        if changes_pairs and len(new) < len(records):
            raise click.UsageError("saved results keep their pairs: add --model to predict anew")
        predicted = iter(list(predict_all(new, **settings)) if new else ())
        results = [one if isinstance(one, Annotation) else next(predicted) for one in records]
        # The page is for sharing, so it names no folder.
        names = {
            one: click.format_filename(one, shorten=True) for one in (*files, settings["model"])
        }
        for path in sorted(names, key=len, reverse=True):
            notes[:] = [note.replace(path, names[path]) for note in notes]
        title = ", ".join(map(names.__getitem__, files[:3])) + ", ..." * (len(files) > 3)
        title += f", model {names[settings['model']]}" * bool(new)
        stream.write(render_report(results, title, notes))
    skipped.fail_if_any()
