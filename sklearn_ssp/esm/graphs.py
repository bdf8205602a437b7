"""ESM-2's layers as ONNX graphs, which are built from a checkpoint's weights on loading."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from sklearn_ssp.nn.layers import Weights

_FUSED = "com.microsoft"
_FUSED_OPERATORS = {
    "DynamicQuantizeMatMul",
    "FusedMatMul",
    "Gelu",
    "MultiHeadAttention",
    "RotaryEmbedding",
}
_VERSIONS = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
_MAX_TOKENS = 1024
_CACHED_ROWS = 64  # So few stay in the processor's cache through all steps of rounding them.


class _Graph:
    def __init__(self, weights: Weights, largest_step: int | None = None) -> None:
        self.weights, self.largest_step = weights, largest_step
        # Protobuf copies whatever is put into a message, so the weights go straight into place.
        self.model = helper.make_model(
            helper.make_graph([], "esm2", [], []), opset_imports=_VERSIONS, ir_version=8
        )
        self.nodes, self.constants = self.model.graph.node, self.model.graph.initializer

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Append a node, and return the name of its output."""
        names = [self._constant(one) if isinstance(one, np.ndarray) else one for one in inputs]
        output = f"node{len(self.nodes)}"
        domain = _FUSED if operator in _FUSED_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.constants.add(name=name, data_type=kind, dims=array.shape, raw_data=array.tobytes())
        return name

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def normalise(self, name: str, x: str, epsilon: float) -> str:
        return self.add("LayerNormalization", x, *self._parameters(name), epsilon=epsilon)

    def dense(self, name: str, x: str) -> str:
        matrix, bias = self._parameters(name)
        if self.largest_step is None:
            return self.add("Add", self.add("MatMul", x, matrix.T), bias)
        # Without a zero point, many versions of onnxruntime skip their remedy for overflow.
        zero = np.zeros((), dtype=np.int8)
        steps, scales = _quantise(matrix, self.largest_step)
        return self.add("DynamicQuantizeMatMul", x, steps, scales, zero, bias)

    def finish(self, inputs: list[str], outputs: list[str], kind: int = TensorProto.FLOAT) -> bytes:
        graph, describe = self.model.graph, helper.make_tensor_value_info
        graph.input.extend(describe(name, TensorProto.FLOAT, [None] * 3) for name in inputs)
        graph.output.extend(describe(name, kind, None) for name in outputs)
        return self.model.SerializeToString()


def _quantise(matrix: np.ndarray, largest_step: int) -> tuple[np.ndarray, np.ndarray]:
    """The transposed matrix in whole steps, and the size of a step for each output."""
    steps, scales = np.empty(matrix.shape[::-1], np.int8), np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), _CACHED_ROWS):
        own = slice(start, start + _CACHED_ROWS)
        scales[own] = np.maximum(np.abs(matrix[own]).max(axis=1), np.float32(1e-12)) / largest_step
        with np.errstate(invalid="ignore"):  # The self-test reports damaged weights.
            steps[:, own] = np.rint(matrix[own] / scales[own, None]).astype(np.int8).T
    return steps, scales


def layer_shapes(width: int, inner_width: int) -> dict[str, tuple[int, ...]]:
    """The tensors that `layer_graph` reads."""
    attention = ("self.query", "self.key", "self.value", "output.dense")
    weights = {
        "attention.LayerNorm": (width,),
        **{f"attention.{part}": (width, width) for part in attention},
        "LayerNorm": (width,),
        "intermediate.dense": (inner_width, width),
        "output.dense": (width, inner_width),
    }
    biases = {f"{name}.bias": shape[:1] for name, shape in weights.items()}
    return {f"{name}.weight": shape for name, shape in weights.items()} | biases


def layer_graph(
    weights: Weights,
    frequencies: np.ndarray,
    n_heads: int,
    epsilon: float,
    largest_step: int | None,
) -> bytes:
    """From `x` of shape (1, tokens, width) to the next layer's, and the queries and keys.

    Weights are rounded to whole numbers of at most `largest_step`, or with None stay floats.
    """
    graph = _Graph(weights, largest_step)
    seen = graph.normalise("attention.LayerNorm", "x", epsilon)
    query, key, value = (
        graph.dense(f"attention.self.{part}", seen) for part in ("query", "key", "value")
    )
    angles = np.outer(np.arange(_MAX_TOKENS, dtype=np.float32), frequencies)
    rotation = np.zeros(1, dtype=np.int64), np.cos(angles), np.sin(angles)
    query, key = (
        graph.add("RotaryEmbedding", part, *rotation, num_heads=n_heads) for part in (query, key)
    )
    mixed = graph.add("MultiHeadAttention", query, key, value, num_heads=n_heads)
    x = graph.add("Add", "x", graph.dense("attention.output.dense", mixed))
    seen = graph.normalise("LayerNorm", x, epsilon)
    wide = graph.add("Gelu", graph.dense("intermediate.dense", seen))
    x = graph.add("Add", x, graph.dense("output.dense", wide))
    return graph.finish(["x"], [x, query, key])


def output_graph(weights: Weights, epsilon: float) -> bytes:
    """The normalisation after the last layer."""
    graph = _Graph(weights)
    return graph.finish(["x"], [graph.normalise("after", "x", epsilon)])


def dense_graph(matrix: np.ndarray, largest_step: int) -> bytes:
    """One int8 product."""
    graph = _Graph({"only.weight": matrix, "only.bias": np.zeros_like(matrix[:, 0])}, largest_step)
    return graph.finish(["x"], [graph.dense("only", "x")])


def maps_graph(head_size: int) -> bytes:
    """From queries and keys of shape (heads, tokens, head_size) to 255 * sqrt(attention)."""
    graph = _Graph({})
    logits = graph.add("FusedMatMul", "query", "key", transB=1, alpha=head_size**-0.5)
    roots = graph.add("Sqrt", graph.add("Softmax", logits))
    steps = graph.add("QuantizeLinear", roots, np.array(1 / 255, dtype=np.float32))
    return graph.finish(["query", "key"], [steps], TensorProto.UINT8)
