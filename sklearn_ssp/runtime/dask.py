"""Prediction on a Dask cluster."""

import uuid
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sklearn_ssp.errors import InputError

try:
    import distributed
except ImportError:
    raise InputError(
        'a cluster needs Dask: in the project\'s folder, run pip install ".[dask]"'
    ) from None

_CONNECT_SECONDS = 10
_CHUNKS_AHEAD = 3  # For each thread. More would only hold finished results in memory.


class _Model(distributed.WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins later."""

    def __init__(self, model: Any) -> None:
        self.model = model


class _ModelRemover(distributed.SchedulerPlugin):
    """Takes a model off the cluster if its client goes without doing so, as when it is killed."""

    def __init__(self, key: str, client_id: str) -> None:
        self._key, self._client_id = key, client_id

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client_id:
            scheduler.remove_plugin(self._key)
            if self._key in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._key)


def _predict(key: str, sequences: list[str]) -> list:
    plugin: Any = distributed.get_worker().plugins[key]
    return list(plugin.model.predict(sequences))


@contextmanager
def connect(address: str) -> Iterator[Any]:
    if address.startswith("http"):
        raise InputError(f"{address} is a web page: give the scheduler's tcp:// address")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def predict_chunks(
    model: Any, chunks: Iterable[list[tuple]], client: Any
) -> Generator[tuple[list[tuple], list]]:
    """Each chunk of records with its results, in order. The model should use one thread."""
    key = f"sklearn_ssp-{uuid.uuid4().hex}"
    pending: deque = deque()
    try:
        _send(model, key, client)
        for chunk in chunks:
            sequences = [record[1] for record in chunk]
            pending.append((chunk, client.submit(_predict, key, sequences, pure=False)))
            while len(pending) > _CHUNKS_AHEAD * max(1, sum(client.nthreads().values())):
                yield _collect(*pending.popleft())
        while pending:
            yield _collect(*pending.popleft())
    except Exception as error:  # Its kind depends on what the client was doing at the time.
        if client.status == "running" and not isinstance(error, distributed.CancelledError):
            raise
        raise InputError("the connection to the scheduler was lost") from error
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.cancel([future for _, future in pending])
                client.unregister_worker_plugin(key)
                client.unregister_scheduler_plugin(key)


def _send(model: Any, key: str, client: Any) -> None:
    try:
        client.register_plugin(_ModelRemover(key, client.id), name=key)
        client.register_plugin(_Model(model), name=key)
    except MemoryError:
        raise
    except Exception as error:  # Unpickling on a worker can raise anything.
        raise InputError(
            f"the cluster cannot load the model ({error!r:.200}): install this version of "
            "sklearn_ssp on the workers and the scheduler"
        ) from error


def _collect(chunk: list[tuple], future: Any) -> tuple[list[tuple], list]:
    try:
        return chunk, future.result()
    except distributed.KilledWorker:
        raise InputError(
            f"workers keep dying on the proteins from {chunk[0][0]!r:.62}: give them more memory"
        ) from None
