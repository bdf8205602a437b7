"""The model last used stays loaded, for the next chunk of a stream or fold of a search."""

from typing import TYPE_CHECKING

from sklearn_ssp.esm.checkpoints import Checkpoint
from sklearn_ssp.esm.self_test import check_encoder
from sklearn_ssp.runtime.forks import LOADING, hold_over_forks

if TYPE_CHECKING:
    from sklearn_ssp.esm.encoder import Encoder

_loaded: dict[tuple, Encoder] = {}


def load_encoder(
    checkpoint: Checkpoint, quantised: bool, provider: str, allow_int7: bool, most_threads: int
) -> Encoder:
    """A checked encoder, each call of which uses at most so many threads.

    Its threads are fixed on loading. One with fewer is kept, so that jobs of changing sizes do not
    load it again and again.
    """
    key = checkpoint, quantised, provider, allow_int7
    with LOADING:
        if key not in _loaded or _loaded[key].n_threads > most_threads:
            from sklearn_ssp.esm.encoder import Encoder  # It needs the extra.

            _loaded.clear()
            encoder = Encoder(
                checkpoint, quantised, provider, allow_int7=allow_int7, n_threads=most_threads
            )
            check_encoder(encoder, checkpoint, quantised)
            _loaded[key] = encoder
        return _loaded[key]


def _unload_threads() -> None:
    """A forked child lacks an encoder's threads, and would wait for them for ever."""
    if any(encoder.n_threads > 1 for encoder in _loaded.values()):
        _loaded.clear()


hold_over_forks(LOADING, then=_unload_threads)
