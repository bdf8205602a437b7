"""From sequence files to a stream of predictions, for ``predict`` and ``report``."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any

from sklearn_ssp.cli.running import Skipped, say
from sklearn_ssp.errors import InputError
from sklearn_ssp.io import FastaRecord, read_fasta


def read_all(paths: tuple[str, ...], column: str | None, skipped: Skipped) -> Iterator[FastaRecord]:
    record = None
    for path in paths:
        try:
            for record in read_fasta(path, on_error=skipped, column=column):
                yield record
        except InputError as error:
            if record is None and path == paths[-1]:
                raise
            skipped(error)
    if record is None:
        raise InputError(f"{', '.join(paths)} holds no protein that can be predicted")


def predict_all(
    records: Iterable[tuple], model: str, no_pairs: bool, scheduler: str | None, **settings: Any
) -> Generator:
    # A file that holds no protein is refused before the slow import and loading.
    rest = iter(records)
    records = chain(list(islice(rest, 1)), rest)

    from sklearn_ssp.models import load_model, predict_stream
    from sklearn_ssp.progress import progress_bar

    predictor = load_model(model, pairs=not no_pairs, **settings)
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
