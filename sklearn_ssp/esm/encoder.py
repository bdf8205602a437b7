"""Running ESM-2 on one sequence, a layer at a time."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import onnxruntime

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import Checkpoint
from sklearn_ssp.esm.config import TOKENS
from sklearn_ssp.esm.graph_cache import GraphCache
from sklearn_ssp.esm.graphs import dense_graph, layer_graph, layer_shapes, maps_graph, output_graph
from sklearn_ssp.nn.layers import Weights
from sklearn_ssp.runtime.parallel import parallel_map

_START, _END, _UNKNOWN = 0, 2, 3
# Without VNNI, x86 adds two products in 16 bits, which hold 2 * 255 * 64 and no larger weight.
_LARGEST_STEP, _LARGEST_SAFE_STEP = 127, 64
# Training blanked this share of the tokens, and inference scales the rest down to match.
_MASKED_SHARE = 0.15 * 0.8
# Where the versions of transformers save the rotary frequencies. The star is part of a name.
_ROTARY = (
    "encoder.layer.0.attention.self.rotary_embeddings.",
    "encoder.layer.*.attention.self.rotary_embeddings.",
    "rotary_embeddings.",
    "rotary_emb.",
)


class Encoder:
    """A loaded model. Each call uses `n_threads`, and any number of threads may call at once.

    With `single_use` it serves one call, and loads each layer only while that call needs it.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        quantised: bool,
        provider: str,
        single_use: bool = False,
        allow_int7: bool = False,
        n_threads: int = 1,
    ) -> None:
        if provider not in (available := onnxruntime.get_available_providers()):
            raise InputError(
                f"the provider {provider!r} is not among {available}: for a GPU, replace "
                "onnxruntime with a build that has it, such as onnxruntime-gpu"
            )
        self.n_heads, self.n_threads, self._provider = checkpoint.n_heads, n_threads, provider
        width, epsilon = checkpoint.width, checkpoint.layer_norm_eps
        frequencies, shapes = _frequencies(checkpoint), layer_shapes(width, checkpoint.inner_width)
        self._unsigned = _products_overflow() and not allow_int7
        largest = _LARGEST_SAFE_STEP if _products_overflow() and allow_int7 else _LARGEST_STEP
        step = largest if quantised else None
        kept = GraphCache(checkpoint, largest) if quantised and checkpoint.is_downloaded else None

        def build(layer: int) -> bytes:
            weights = _read_exactly(checkpoint, f"encoder.layer.{layer}.", shapes)
            return layer_graph(weights, frequencies, self.n_heads, epsilon, step)

        def load_layer(layer: int) -> onnxruntime.InferenceSession:
            return self._start(kept.get(layer, build) if kept else build(layer))

        self._table, layers = _token_table(checkpoint), range(checkpoint.n_layers)
        self._layers = (
            map(load_layer, layers)
            if single_use
            else parallel_map(load_layer, layers, 2, shared=True)
        )
        last = {"after.weight": (width,), "after.bias": (width,)}
        weights = _read_exactly(checkpoint, "encoder.emb_layer_norm_", last)
        self._output = self._start(output_graph(weights, epsilon))
        self._maps = self._start(maps_graph(width // self.n_heads))

    def _start(self, graph: bytes) -> onnxruntime.InferenceSession:
        return _start_session(graph, self._provider, self._unsigned, self.n_threads)

    def __call__(
        self, sequence: str, heads: np.ndarray, extra_layers: Sequence[int] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each residue's embedding, and the maps of the sorted `heads`, numbered across layers.

        The outputs of `extra_layers`, which count from 1, follow the last one's in each row.
        A map holds 255 * sqrt(attention) in bytes, with a row and column for each end's token.
        """
        tokens = [_START, *(TOKENS.get(letter, _UNKNOWN) for letter in sequence), _END]
        x = self._table[None, tokens]
        maps = np.empty((len(heads), len(tokens), len(tokens)), dtype=np.uint8)
        earlier = {}
        for layer, session in enumerate(self._layers):
            x, *both = session.run(None, {"x": x})
            if layer + 1 in extra_layers:
                earlier[layer + 1] = x
            query, key = (part.reshape(len(tokens), self.n_heads, -1) for part in both)
            for slot in np.flatnonzero(heads // self.n_heads == layer):
                head = heads[slot] % self.n_heads
                inputs = {"query": query[None, :, head], "key": key[None, :, head]}
                maps[slot] = self._maps.run(None, inputs)[0]
        # Normalising the earlier ones alike keeps their few huge values within half precision.
        outputs = np.concatenate([x, *(earlier[layer] for layer in extra_layers)])
        return np.hstack(self._output.run(None, {"x": outputs})[0][:, 1:-1]), maps


def _frequencies(checkpoint: Checkpoint) -> np.ndarray:
    # The published frequencies are rounded to half precision, and the model learned with them.
    size = checkpoint.width // checkpoint.n_heads
    exact = checkpoint.rope_theta ** -(np.arange(0, size, 2, dtype=np.float32) / size)
    saved: Weights = next(filter(None, map(checkpoint.read, _ROTARY)), {})
    frequencies = saved.get("inv_freq", exact)
    if frequencies.shape != exact.shape:
        raise InputError(f"{checkpoint.path} has other attention heads than its settings say")
    return frequencies


def _token_table(checkpoint: Checkpoint) -> np.ndarray:
    table = checkpoint.read("embeddings.word_embeddings.").get("weight", np.empty(0))
    if table.shape[1:] != (checkpoint.width,) or len(table) <= max(TOKENS.values()):
        raise InputError(
            f"{checkpoint.path} lacks ESM-2's tensor embeddings.word_embeddings.weight, with a "
            f"row of {checkpoint.width} for each token"
        )
    return table * np.float32(1 - _MASKED_SHARE) if checkpoint.token_dropout else table


def _read_exactly(
    checkpoint: Checkpoint, prefix: str, shapes: Mapping[str, tuple[int, ...]]
) -> Weights:
    """An extra tensor is refused too: the model that it belongs to computes something else."""
    weights = checkpoint.read(prefix)
    for name, shape in shapes.items():
        if name not in weights or weights[name].shape != shape:
            raise InputError(
                f"{checkpoint.path} lacks ESM-2's tensor {prefix}{name} of shape {shape}"
            )
    if extra := [name for name in weights if name not in shapes and "inv_freq" not in name]:
        raise InputError(f"{checkpoint.path} holds {prefix}{extra[0]}, which is no part of ESM-2")
    return weights


def _start_session(
    graph: bytes, provider: str, unsigned: bool, n_threads: int = 1
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = n_threads
    # Each layer has threads of its own. Spinning idly, they would slow the others and the loading.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Every layer's arena would keep the memory of the longest protein.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    session = onnxruntime.InferenceSession(graph, options, [provider], enable_fallback=0)
    session._model_bytes = None  # A second copy of the weights, kept only for that fallback.
    return session


@cache
def _products_overflow() -> bool:
    """Whether int8 products saturate, as on x86 without VNNI. Unsigned ones take longer."""
    ones = np.ones((1, 64, 64), dtype=np.float32)
    session = _start_session(dense_graph(ones[0], _LARGEST_STEP), "CPUExecutionProvider", False)
    return not np.allclose(session.run(None, {"x": ones})[0], 64, rtol=0.01)
