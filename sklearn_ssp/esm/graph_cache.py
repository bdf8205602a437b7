"""A downloaded model's int8 layers on disk, since rounding them takes longer than most jobs."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from huggingface_hub import constants

from sklearn_ssp.esm.checkpoints import Checkpoint
from sklearn_ssp.io.files import write_atomically

_CHECKSUM_BYTES = 4


class GraphCache:
    """A file for each layer. One that is damaged or out of date is replaced, so none pile up."""

    def __init__(self, checkpoint: Checkpoint, largest_step: int) -> None:
        self.folder = Path(
            constants.HF_ASSETS_CACHE, "sklearn_ssp", checkpoint.model, f"steps-{largest_step}"
        )
        weights = Path(checkpoint.path).stat()
        made_from = repr((checkpoint, weights.st_size, weights.st_ctime_ns)).encode()
        code = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
        self._origin = sha256(made_from + code).digest()

    def _header(self, graph: bytes) -> bytes:
        return self._origin + zlib.crc32(graph).to_bytes(_CHECKSUM_BYTES)

    def get(self, layer: int, build: Callable[[int], bytes]) -> bytes:
        """The layer's graph. Where the folder cannot be used, it is built each time."""
        path = self.folder / f"layer-{layer}"
        with suppress(OSError), path.open("rb", buffering=0) as file:
            header, graph = file.read(len(self._origin) + _CHECKSUM_BYTES), file.read()
            if header == self._header(graph):
                return graph
        graph = build(layer)
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as file:
                file.write(self._header(graph))
                file.write(graph)
        return graph
