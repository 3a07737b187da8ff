"""Building ONNX graphs whose arithmetic suits the device, over one shared file of weights."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from isyarat.models.runtime import Device
from isyarat.models.sentiment.folder import Precision

Array = NDArray[Any]

OPSET = 18
MICROSOFT = "com.microsoft"
# Without VNNI, x86 adds two products of a byte and a weight in 16 bits. 2 * 255 * 64 fits; 2 * 255 * 127 saturates.
WEIGHT_LIMIT = 64
_FEW_LEVELS = 24
_ALIGNMENT = 64
_INLINE_BYTES = 1024


class WeightFile:
    """Stores each large tensor once, however many graphs name it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[str, int] = {}
        path.write_bytes(b"")

    def tensor(self, name: str, array: Array) -> TensorProto:
        if array.nbytes < _INLINE_BYTES:
            return numpy_helper.from_array(array, name)
        if name not in self._offsets:
            with self._path.open("ab") as file:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                self._offsets[name] = file.tell()
                file.write(array.tobytes())
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (("location", self._path.name), ("offset", self._offsets[name]), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        return tensor


class Graph:
    """Each method adds nodes and returns the name of their result. `half` computes in float16."""

    def __init__(self, weights: WeightFile, device: Device, precision: Precision, *, half: bool = False) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.device = device
        self.opset = OPSET
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._serial = itertools.count()
        self._weights = weights
        self._precision = precision
        self._half = half
        self._tensors: dict[str, TensorProto] = {}
        self._quantised: dict[str, tuple[str, str, str, str]] = {}

    def input(self, name: str, *shape: str | int) -> str:
        self._inputs[name] = helper.make_tensor_value_info(name, TensorProto.INT64, shape)
        return name

    def tokens_read(self, x: str) -> str:
        """Out of a row for each token, in any layout, the rows that the input `reads` asks for."""
        return self.op("Gather", self.op("Flatten", x, axis=-1), self.input("reads", "rows"))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}/{next(self._serial)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def concatenate(self, count: str, part: Callable[[str], str]) -> str:
        """The rows of `part(0)` to `part(count - 1)`, one after another."""
        index, going, parts = (f"{name}/{next(self._serial)}" for name in ("index", "going", "parts"))
        start = len(self.nodes)
        outputs = self.op("Identity", going), self.op("SequenceInsert", parts, part(index))
        self.nodes, inner = self.nodes[:start], self.nodes[start:]
        body = helper.make_graph(
            inner,
            parts,
            [
                helper.make_tensor_value_info(index, TensorProto.INT64, []),
                helper.make_tensor_value_info(going, TensorProto.BOOL, []),
                helper.make_tensor_sequence_value_info(parts, TensorProto.FLOAT, None),
            ],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
        )
        return self.op("ConcatFromSequence", self.op("Loop", count, "", self.op("SequenceEmpty"), body=body), axis=0)

    def constant(self, name: str, array: Array) -> str:
        if name not in self._tensors:
            self._tensors[name] = self._weights.tensor(name, array)
        return name

    def integers(self, *values: int) -> str:
        return self.constant(f"integers{values}", np.array(values, np.int64))

    def number(self, value: float) -> str:
        return self.constant(f"number({value})", np.array(value, np.float32))

    def floats(self, name: str, array: Array) -> str:
        return self._narrow(self.constant(name, array))

    def lookup(self, ids: str, name: str, table: Array) -> str:
        if self._precision == "float32":
            return self._narrow(self.op("Gather", self.constant(name, table), ids))
        rounded, scales = _round(table, 127, axis=1)
        rows = self.op("Cast", self.op("Gather", self.constant(name, rounded), ids), to=TensorProto.FLOAT)
        return self._narrow(self.op("Mul", rows, self.op("Gather", self.constant(f"{name}.scale", scales), ids)))

    def product(self, x: str, name: str, matrix: Array, lowest: float | None = None) -> str:
        """`x @ matrix`. If `x` never falls below a small `lowest`, more of each byte is left for positive values."""
        if self._precision == "float32":
            return self.op("MatMul", x, self.floats(name, matrix))
        rounded, scales = _round(matrix, WEIGHT_LIMIT, axis=0)
        weights, scale = self.constant(name, rounded), self.constant(f"{name}.scale", scales[0])
        if self.device == "cuda":
            # CUDA has no quick kernel for our int8 product. These nodes fold into a constant as the model loads.
            restored = self.op("Mul", self.op("Cast", weights, to=TensorProto.FLOAT), scale)
            return self.op("MatMul", x, self._narrow(restored))

        if x not in self._quantised:
            self._quantised[x] = self._quantise(x, lowest)
        levels, step, zero, peak = self._quantised[x]
        product = self.op("MatMulIntegerToFloat", levels, weights, step, scale, zero, domain=MICROSOFT)
        return self.op("Mul", product, peak)

    def bounded_dense(self, x: str, name: str, matrix: Array, bias: Array, bound: float) -> str:
        """`x @ matrix + bias`, with one fixed scale for an `x` within ±`bound`: coarser, but in fewer passes."""
        added = self.constant(f"{name}.bias", bias)
        rounded, scales = _round(matrix, WEIGHT_LIMIT, axis=0)
        weights, scale = self.constant(name, rounded), self.constant(f"{name}.scale", scales[0])
        step, zero = self.number(bound / 127), self.constant("zero(128)", np.array(128, np.uint8))
        # ONNX Runtime merges the repeats of this node.
        levels = self._to_bytes(x, step, zero)
        return self.op("MatMulIntegerToFloat", levels, weights, step, scale, zero, "", added, domain=MICROSOFT)

    def _quantise(self, x: str, lowest: float | None) -> tuple[str, str, str, str]:
        """Each token gets its own scale. Stock int8 takes one from the whole batch, so neighbours sway a result."""
        if lowest is None:
            below, sizes, least_peak = 128, self.op("Abs", x), 1e-12
        else:
            below, sizes, least_peak = _FEW_LEVELS, x, -lowest * (255 - _FEW_LEVELS) / _FEW_LEVELS
        peak = self.op("Max", self.op("ReduceMax", sizes, self.integers(-1)), self.number(least_peak))
        step, zero = self.number(1 / (255 - below)), self.constant(f"zero({below})", np.array(below, np.uint8))
        steps = self.op("Reshape", self.op("Mul", peak, step), self.integers(-1))
        zeros = self.op("Expand", zero, self.op("Shape", steps))
        levels = self._to_bytes(self.op("Flatten", x, axis=-1), steps, zeros)
        return self.op("Reshape", levels, self.op("Shape", x)), step, zero, peak

    def save(self, logits: str, path: Path) -> None:
        self.nodes.append(helper.make_node("Cast", [logits], ["logits"], to=TensorProto.FLOAT))
        read = {name for node in self.nodes for name in node.input}
        graph = helper.make_graph(
            self.nodes,
            "sentiment",
            list(self._inputs.values()),
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["rows", "outputs"])],
            [tensor for name, tensor in self._tensors.items() if name in read],
        )
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid(MICROSOFT, 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _to_bytes(self, x: str, step: str, zero: str) -> str:
        # ONNX Runtime 1.23, the last for Intel Macs, lacks the standard operator in opset 23.
        return self.op("QuantizeLinear", x, step, zero, axis=0, domain=MICROSOFT)

    def _narrow(self, x: str) -> str:
        return self.op("Cast", x, to=TensorProto.FLOAT16) if self._half else x


def _round(matrix: Array, limit: int, axis: int) -> tuple[Array, Array]:
    scales = (np.maximum(np.abs(matrix).max(axis, keepdims=True), 1e-12) / limit).astype(np.float32)
    return np.rint(matrix / scales).astype(np.int8), scales
