"""Reading the tensors that ``torch.save`` wrote, without PyTorch and without running their code.

Such a file is a zip archive. A pickle in it says where each tensor lies among the other members.
"""

import pickle
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, is_zipfile

import numpy as np

_DTYPES = {
    "BFloat16Storage": "bfloat16",
    "BoolStorage": "bool",
    "ByteStorage": "uint8",
    "DoubleStorage": "float64",
    "FloatStorage": "float32",
    "HalfStorage": "float16",
    "IntStorage": "int32",
    "LongStorage": "int64",
}


class _Layout(NamedTuple):
    dtype: str
    member: str
    offset: int  # In elements, as are the strides.
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _LayoutUnpickler(pickle.Unpickler):
    """It imports nothing, so a file can call only what is named here."""

    def find_class(self, module: str, name: str) -> Any:
        # The functions are made anew, because a pickle may set attributes on what it is given.
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage, offset, shape, strides, *_: _Layout(
                    storage[0], storage[1], offset, shape, strides
                )
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _DTYPES:
                return _DTYPES[name]
        raise pickle.UnpicklingError(f"it holds {module}.{name}, and only plain tensors are read")

    def persistent_load(self, pid: Any) -> tuple[str, str]:
        _, dtype, member, *_ = pid
        return dtype, member


class TorchFile:
    """Tensors by name, with the methods of an open safetensors file."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive, self._root = archive, archive.namelist()[0].partition("/")[0]
        with archive.open(f"{self._root}/data.pkl") as stream:
            self._layouts = _LayoutUnpickler(stream).load()

    def keys(self) -> list[str]:
        return [name for name, layout in self._layouts.items() if isinstance(layout, _Layout)]

    def get_tensor(self, name: str) -> np.ndarray:
        dtype, member, offset, shape, strides = self._layouts[name]
        size = np.dtype(dtype).itemsize
        span = 1 + sum((count - 1) * step for count, step in zip(shape, strides, strict=True))
        # Some trainers keep the whole model in one member, so only this tensor's part is read.
        with self._archive.open(f"{self._root}/data/{member}") as stream:
            stream.seek(offset * size)
            content = stream.read(span * size)
        # Unlike `as_strided`, this refuses a layout that reaches outside the bytes.
        return np.ndarray(shape, dtype, content, strides=[step * size for step in strides])


@contextmanager
def open_torch_file(path: Path) -> Iterator[TorchFile]:
    if not is_zipfile(path):
        raise ValueError("it is incomplete, or is not in the format of PyTorch 1.6 and later")
    with ZipFile(path) as archive:
        yield TorchFile(archive)
