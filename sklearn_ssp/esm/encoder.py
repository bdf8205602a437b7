"""Running ESM-2 on one sequence, a layer at a time."""

from functools import cache

import numpy as np
import onnxruntime

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import TOKENS, Checkpoint
from sklearn_ssp.esm.graphs import dense_graph, layer_graph, maps_graph, output_graph
from sklearn_ssp.runtime.parallel import parallel_map

_START, _END, _UNKNOWN = 0, 2, 3
# Training blanked this share of the tokens, and inference scales the rest down to match.
_MASKED_SHARE = 0.15 * 0.8


class Encoder:
    """A loaded model. Each call uses one thread, and any number of threads may call at once."""

    def __init__(self, checkpoint: Checkpoint, quantised: bool, provider: str) -> None:
        if provider not in (available := onnxruntime.get_available_providers()):
            raise InputError(
                f"the provider {provider!r} is not among {available}: for a GPU, replace "
                "onnxruntime with a build that has it, such as onnxruntime-gpu"
            )
        self.n_heads, self._provider = checkpoint.n_heads, provider
        head_size = checkpoint.width // self.n_heads
        # The published frequencies are rounded to half precision, and the model learned with them.
        exact = 10_000 ** -(np.arange(0, head_size, 2, dtype=np.float32) / head_size)
        first = checkpoint.read("encoder.layer.0.attention.self.rotary_embeddings.")
        frequencies = (first or checkpoint.read("rotary_embeddings.")).get("inv_freq", exact)

        def load_layer(layer: int) -> onnxruntime.InferenceSession:
            weights = checkpoint.read(f"encoder.layer.{layer}.")
            return self._start(layer_graph(weights, frequencies, self.n_heads, quantised))

        try:
            table = checkpoint.read("embeddings.")["word_embeddings.weight"]
            self._layers = parallel_map(load_layer, range(checkpoint.n_layers), 2, shared=True)
            self._output = self._start(output_graph(checkpoint.read("encoder.emb_layer_norm_")))
        except KeyError as error:
            raise InputError(f"{checkpoint.path} lacks ESM-2's tensor {error}") from None
        self._table = table * np.float32(1 - _MASKED_SHARE)
        self._maps = self._start(maps_graph(head_size))

    def _start(self, graph: bytes) -> onnxruntime.InferenceSession:
        return _start_session(graph, self._provider, _products_overflow())

    def __call__(self, sequence: str, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each residue's embedding, and the maps of the sorted `heads`, numbered across layers.

        A map holds 255 * sqrt(attention) in bytes, with a row and column for each end's token.
        """
        tokens = [_START, *(TOKENS.get(letter, _UNKNOWN) for letter in sequence), _END]
        x = self._table[None, tokens]
        maps = np.empty((len(heads), len(tokens), len(tokens)), dtype=np.uint8)
        for layer, session in enumerate(self._layers):
            x, *both = session.run(None, {"x": x})
            query, key = (part.reshape(len(tokens), self.n_heads, -1) for part in both)
            for slot in np.flatnonzero(heads // self.n_heads == layer):
                head = heads[slot] % self.n_heads
                inputs = {"query": query[None, :, head], "key": key[None, :, head]}
                maps[slot] = self._maps.run(None, inputs)[0]
        return self._output.run(None, {"x": x})[0][0, 1:-1], maps


def _start_session(graph: bytes, provider: str, unsigned: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Every layer's arena would keep the memory of the longest protein.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    session = onnxruntime.InferenceSession(graph, options, [provider], enable_fallback=0)
    session._model_bytes = None  # A second copy of the weights, kept only for that fallback.
    return session


@cache
def _products_overflow() -> bool:
    """Whether int8 products saturate, as on x86 without VNNI. Unsigned ones take twice as long."""
    ones = np.ones((1, 64, 64), dtype=np.float32)
    session = _start_session(dense_graph(ones[0]), "CPUExecutionProvider", unsigned=False)
    return not np.allclose(session.run(None, {"x": ones})[0], 64, rtol=0.01)
