"""From input files to a stream of predictions, for ``predict`` and ``report``."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any

import click

from sklearn_ssp.cli.running import Skipped, say
from sklearn_ssp.errors import InputError
from sklearn_ssp.io import read_alignment
from sklearn_ssp.proteins import read_records


def choose_reader(
    column: str | None, family: bool, query: str | None, parse_json: Callable
) -> Callable[[str, Skipped], Iterable]:
    if query is not None and not family:
        raise click.UsageError("--query names a row of an alignment, and needs --family")
    if family and column is not None:
        raise click.UsageError("--column is for tables, and --family for alignments")

    def read_family(path: str, _: Skipped) -> Iterable:
        alignment = read_alignment(path, query)
        return [(alignment.name, alignment)]

    return read_family if family else lambda path, bad: read_records(path, bad, column, parse_json)


def read_all(paths: tuple[str, ...], read: Callable, skipped: Skipped) -> Iterator[Any]:
    record = None
    for path in paths:
        try:
            for record in read(path, skipped):
                yield record
        except InputError as error:
            if record is None and path == paths[-1]:
                raise
            skipped(error)
    if record is None:
        raise InputError(f"{', '.join(paths)} holds no protein that can be predicted")


def predict_all(
    records: Iterable[tuple],
    model: str,
    family: bool,
    no_pairs: bool,
    scheduler: str | None,
    **settings: Any,
) -> Generator:
    # A file that holds no protein is refused before the slow import and loading.
    rest = iter(records)
    records = chain(list(islice(rest, 1)), rest)

    from sklearn_ssp.estimators.family import FamilyConsensus
    from sklearn_ssp.models import load_model, predict_stream
    from sklearn_ssp.progress import progress_bar

    predictor = load_model(model, pairs=not no_pairs, **settings)
    predictor = FamilyConsensus(predictor) if family else predictor
    with ExitStack() as stack:
        client = None
        if scheduler:
            from sklearn_ssp.runtime.dask import connect

            for library in ("distributed", "tornado"):  # They log tracebacks of what we report.
                logging.getLogger(library).setLevel(logging.CRITICAL)
            client = stack.enter_context(connect(scheduler))
            if not client.nthreads():
                say("Waiting for the cluster's first worker.")
        # Closed first, while the client can still take the model off the workers.
        results = stack.enter_context(closing(predict_stream(predictor, records, client=client)))
        yield from progress_bar(None, "Predicting", iterable=results, unit=" proteins")
