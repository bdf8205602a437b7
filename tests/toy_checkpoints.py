"""Small random checkpoints with ESM-2's architecture, written without PyTorch."""

import io
import json
import pickle
from zipfile import ZipFile

import numpy as np
from safetensors.numpy import save_file

from sklearn_ssp.esm.graphs import layer_shapes

CONFIG = {
    "model_type": "esm",
    "position_embedding_type": "rotary",
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "hidden_size": 32,
    "intermediate_size": 48,
    "vocab_size": 33,
    "layer_norm_eps": 1e-5,
    "token_dropout": True,
}
_STORAGES = {"float32": "FloatStorage", "float16": "HalfStorage", "bfloat16": "BFloat16Storage"}


def toy_tensors(seed=0):
    """Multiples of 1/256, which half precision of either kind holds exactly."""
    shapes = {
        "embeddings.word_embeddings.weight": (33, 32),
        "encoder.emb_layer_norm_after.weight": (32,),
        "encoder.emb_layer_norm_after.bias": (32,),
    }
    for layer in range(2):
        shapes |= {f"encoder.layer.{layer}.{k}": v for k, v in layer_shapes(32, 48).items()}
    rng = np.random.default_rng(seed)
    return {name: rng.integers(-99, 99, shape).astype("f4") / 256 for name, shape in shapes.items()}


def write_checkpoint(folder, tensors=None, name="model.safetensors", sharded=False, **settings):
    tensors = toy_tensors() if tensors is None else tensors
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG | settings))
    places = {key: f"{k % 3}-{name}" if sharded else name for k, key in enumerate(tensors)}
    save = write_torch_file if name.endswith(".bin") else save_file
    for shard in set(places.values()):
        save({key: tensors[key] for key in tensors if places[key] == shard}, folder / shard)
    if sharded:
        (folder / f"{name}.index.json").write_text(json.dumps({"weight_map": places}))
    return folder


def write_torch_file(tensors, path):
    """As torch.save does for transposed views of a single storage."""

    def plain(value):  # The opcodes that make it, without those that start and end a pickle.
        pickler = pickle.Pickler(stream := io.BytesIO(), protocol=2)
        pickler.fast = True
        pickler.dump(value)
        return stream.getvalue()[2:-1]

    entries, offset = b"", 0
    for name, array in tensors.items():
        kind = f"ctorch\n{_STORAGES[array.dtype.name]}\n".encode()
        storage = b"(" + plain("storage") + kind + plain("0") + plain("cpu") + plain(0) + b"tQ"
        layout = b"".join(map(plain, (offset, array.shape, (1, len(array))[: array.ndim], False)))
        entries += plain(name) + b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"tR"
        offset += array.size
    with ZipFile(path, "w") as archive:
        archive.writestr("model/data.pkl", b"\x80\x02}(" + entries + b"u.")
        archive.writestr("model/data/0", b"".join(one.T.tobytes() for one in tensors.values()))
