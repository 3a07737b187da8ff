"""Weights in PyTorch's format of before 1.6, which IndoBERT has and which PyTorch will read only by running it.

The file is five pickles (three of preamble, the tensors, the order of their storages) and then each storage's bytes.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.errors import IsyaratError

_MAGIC = 0x1950A86A20F9469CFC6C
_DTYPES = {"FloatStorage": "<f4", "HalfStorage": "<f2", "DoubleStorage": "<f8", "LongStorage": "<i8"}


class _View(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _DataOnly(pickle.Unpickler):
    """Imports nothing: the few names that weights need get stand-ins, which only note where the numbers lie."""

    def __init__(self, file: BinaryIO, dtypes: dict[str, str]) -> None:
        super().__init__(file)
        self._dtypes = dtypes

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *fields: _View(*fields[:4])
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        if module == "torch" and name in _DTYPES:
            return _DTYPES[name]
        raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not a weight")

    def persistent_load(self, saved: Any) -> Any:
        _, dtype, key, *_ = saved
        self._dtypes[key] = dtype
        return key


def read_old_checkpoint(path: Path) -> dict[str, NDArray[Any]]:
    dtypes: dict[str, str] = {}
    try:
        with path.open("rb") as file:
            if _DataOnly(file, dtypes).load() != _MAGIC:
                raise ValueError("it is not a PyTorch checkpoint")
            _, _, views, order = (_DataOnly(file, dtypes).load() for _ in range(4))
            storages = {key: np.fromfile(file, dtypes[key], int.from_bytes(file.read(8), "little")) for key in order}
        return {name: _array(view, storages[view.storage]) for name, view in views.items()}
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise IsyaratError(f"cannot read the weights in {path}: {error}") from error


def _array(view: _View, storage: NDArray[Any]) -> NDArray[Any]:
    """NumPy refuses a view that reaches outside its storage."""
    size = storage.itemsize
    return np.ndarray(view.shape, storage.dtype, storage, view.offset * size, [n * size for n in view.strides]).copy()
