"""Writing a sign model's folder: the CNN and the SVM as one ONNX graph, and the sequence model as another."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CHANNELS, CLASSES, NO_LETTER, Floats
from isyarat.models.sign.model import (
    FORMAT,
    GRAPH_FILE,
    MANIFEST_FILE,
    SEQUENCE_FILE,
    Manifest,
    SignModel,
    read_manifest,
)
from isyarat.models.sign.motion import FIRST, MOTION, SECONDS, SPEEDS
from isyarat.models.sign.poses import write_poses
from isyarat.models.sign.sequence import SequenceModel
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.fit import NEVER, Fitted
from isyarat.models.training.sign.network import FEATURES, Network, new_head
from isyarat.models.training.sign.sequence import AVERAGED, FLOOR, WINDOWS_MS, Batch, SequenceNetwork

# The served memory is rounded to 16 bits at every step.
_SEQUENCE_TOLERANCE = 0.01
_CELL_LIMIT = 200.0


def export(fitted: Fitted, hands: Hands, poses: dict[str, Floats], folder: Path, training: dict[str, Any]) -> float:
    """Returns the largest difference between the probabilities of the graph and of scikit-learn, on `hands`."""
    folder.mkdir(parents=True, exist_ok=True)
    graph = build_graph(fitted).SerializeToString()
    (folder / GRAPH_FILE).write_bytes(graph)
    write_poses(folder, poses)
    name = f"sibi-cnn-svm-{hashlib.sha256(graph).hexdigest()[:8]}"
    _write_manifest(folder, Manifest(format=FORMAT, name=name, training=training))
    difference = float(np.abs(SignModel(folder).probabilities(hands.points) - fitted.probabilities(hands.points)).max())
    if not difference < 1e-3:
        (folder / MANIFEST_FILE).unlink()
        raise IsyaratError(f"the exported graph differs from scikit-learn by {difference:.2g}, and must not be used")
    return difference


def export_sequence(network: SequenceNetwork, films: Batch, folder: Path, training: dict[str, Any]) -> float:
    """Add it to a folder that `export` wrote. Returns the difference from PyTorch that 1 step in 100 exceeds."""
    graph = build_sequence_graph(network).SerializeToString()
    (folder / SEQUENCE_FILE).write_bytes(graph)
    model = SequenceModel(folder)
    with torch.no_grad():
        expected = network.eval()(films.shapes, films.chances, films.motion)[0].exp().numpy()
    memory, gaps = np.zeros((len(films.films), model.memory_size), np.float16), []
    for shapes, chances, motion, wanted in zip(films.shapes, films.chances, films.motion, expected, strict=True):
        written, memory = model.step(shapes.numpy().reshape(-1, CHANNELS, 20), chances.numpy(), motion.numpy(), memory)
        gaps.append(np.abs(written - wanted).max(axis=1))
    difference = float(np.quantile(gaps, 0.99))
    if not difference < _SEQUENCE_TOLERANCE:
        (folder / SEQUENCE_FILE).unlink()
        raise IsyaratError(f"the exported LSTM differs from PyTorch by {difference:.2g}, and must not be used")
    manifest = read_manifest(folder)
    manifest.training["sequence"] = training | {"name": f"sibi-lstm-{hashlib.sha256(graph).hexdigest()[:8]}"}
    _write_manifest(folder, manifest)
    return difference


def build_graph(fitted: Fitted) -> onnx.ModelProto:
    weights = {name: value.numpy() for name, value in fitted.network.state_dict().items()}
    weights["svm.weight"] = np.zeros((len(CLASSES), FEATURES), np.float32)
    weights["svm.bias"] = np.full(len(CLASSES), NEVER, np.float32)
    weights["svm.weight"][fitted.svm.classes_] = fitted.svm.coef_
    weights["svm.bias"][fitted.svm.classes_] = fitted.svm.intercept_
    weights["sharpness"] = np.array(fitted.sharpness, np.float32)
    weights["first_axis"] = np.array([0])
    # The batch becomes the rows of one picture, which ONNX Runtime convolves in one call instead of one for each hand.
    nodes = [
        helper.make_node("Transpose", ["hands"], ["rows"], perm=[1, 0, 2]),
        helper.make_node("Unsqueeze", ["rows", "first_axis"], ["layer0"]),
    ]
    for index, layer in enumerate(fitted.network.convolutions):
        name, pad, stride = f"convolutions.{index}", layer.padding[0], layer.stride[0]  # type: ignore[index]
        weights[f"{name}.weight"] = weights[f"{name}.weight"][:, :, None]
        inputs = [f"layer{index}", f"{name}.weight", f"{name}.bias"]
        nodes.append(helper.make_node("Conv", inputs, [name], pads=[0, pad, 0, pad], strides=[1, stride]))
        nodes.append(helper.make_node("Relu", [name], [f"layer{index + 1}"]))
    nodes += [
        helper.make_node("Transpose", ["layer3"], ["by_hand"], perm=[2, 0, 1, 3]),
        helper.make_node("Flatten", ["by_hand"], ["flat"]),
        helper.make_node("Gemm", ["flat", "dense.weight", "dense.bias"], ["dense"], transB=1),
        helper.make_node("Relu", ["dense"], ["features"]),
        helper.make_node("Gemm", ["features", "svm.weight", "svm.bias"], ["scores"], transB=1),
        helper.make_node("Mul", ["scores", "sharpness"], ["logits"]),
        helper.make_node("Softmax", ["logits"], ["probabilities"]),
    ]
    graph = helper.make_graph(
        nodes,
        "cnn-svm",
        [helper.make_tensor_value_info("hands", TensorProto.FLOAT, ["n", CHANNELS, 20])],
        [
            helper.make_tensor_value_info(out, TensorProto.FLOAT, ["n", len(CLASSES)])
            for out in ("probabilities", "scores")
        ],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def load_network(folder: Path) -> tuple[Network, nn.Linear, float]:
    """A folder's network, its SVM as a head for it, and its sharpness."""
    stored = {item.name: numpy_helper.to_array(item) for item in onnx.load(folder / GRAPH_FILE).graph.initializer}
    filters, _, _, kernel = stored["convolutions.1.weight"].shape
    network, head = Network(filters, kernel), new_head()
    network.load_state_dict(
        {name: torch.tensor(stored[name]).reshape(value.shape) for name, value in network.state_dict().items()}
    )
    weight, bias = stored["svm.weight"], np.where(stored["svm.bias"] == NEVER, -1, stored["svm.bias"])
    head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return network, head, float(stored["sharpness"])


def build_sequence_graph(network: SequenceNetwork) -> onnx.ModelProto:
    """One step of `SequenceNetwork.forward`. Its memory is the LSTM's two states and the windows, side by side."""
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def op(kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """An input that is no name is a constant."""
        names = []
        for given in inputs:
            if not isinstance(given, str):
                array = np.asarray(given)
                array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
                constants.append(numpy_helper.from_array(array, f"constant{len(constants)}"))
            names.append(given if isinstance(given, str) else constants[-1].name)
        results = [f"{kind}{len(nodes)}.{output}" for output in range(outputs)]
        nodes.append(helper.make_node(kind, names, results, **attributes))
        return results if outputs > 1 else results[0]

    def dense(layer: str, *parts: str) -> Any:
        joined = op("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
        return op("Gemm", joined, weights[f"{layer}.weight"], weights[f"{layer}.bias"], transB=1)

    def columns(of: str, start: int, stop: int, axis: int = 1) -> Any:
        return op("Slice", of, [start], [stop], [axis])

    # Layers that are summed become one, and the gains of their inputs go into its weights.
    classes, width = len(CLASSES), network.lstm.hidden_size
    gains = np.full(network.readings.in_features, 2.0)
    gains[classes : 2 * classes], gains[2 * classes : 2 * classes + MOTION] = 1 / 3, 1
    weights["readings.weight"] = np.hstack([weights["shapes.weight"], weights["readings.weight"] * gains])
    weights["lstm.weight"] = np.hstack([weights["lstm.weight_ih_l0"], weights["lstm.weight_hh_l0"]])
    weights["lstm.bias"] = weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"]

    sizes = [width, width, len(WINDOWS_MS) * AVERAGED]
    # Every film starts with no memory, and so does a hand that has just come into view.
    memory = op("Mul", op("Cast", "memory", to=TensorProto.FLOAT), op("Sub", 1.0, columns("motion", FIRST, FIRST + 1)))
    hidden, cell, windows = op("Split", memory, sizes, outputs=3, axis=1)
    values = op("Unsqueeze", op("Concat", "chances", columns("motion", SPEEDS.start, SPEEDS.stop), axis=1), [1])
    seconds = op("Unsqueeze", columns("motion", SECONDS, SECONDS + 1), [1])
    kept = op("Exp", op("Mul", seconds, -1000 / np.array(WINDOWS_MS)[:, None]))
    windows = op("Add", values, op("Mul", kept, op("Sub", op("Reshape", windows, [0, -1, AVERAGED]), values)))
    votes = columns(op("Concat", values, windows, axis=1), 0, classes, axis=2)
    evidence = op("Log", op("Add", op("Mul", votes, 1 / FLOOR), 1.0))
    agreement = op("Flatten", op("MatMul", votes, op("Transpose", votes, perm=[0, 2, 1])))
    windows, now = op("Flatten", windows), op("Flatten", columns(evidence, 0, 1))
    readings = dense("readings", op("Flatten", "hands"), "chances", now, "motion", windows, agreement)
    frame = op("Relu", dense("frame", op("Relu", readings)))

    opening, keeping, new, showing = op("Split", dense("lstm", frame, hidden), [width] * 4, outputs=4, axis=1)
    cell = op("Add", op("Mul", op("Sigmoid", keeping), cell), op("Mul", op("Sigmoid", opening), op("Tanh", new)))
    hidden = op("Mul", op("Sigmoid", showing), op("Tanh", cell))
    mixed = op("Relu", dense("mix", hidden, frame))
    weights["heads.weight"], weights["heads.bias"] = (
        np.concatenate([weights[f"{head}.{part}"] for head in ("letters", "trust", "due")])
        for part in ("weight", "bias")
    )
    letters, trust, due = op("Split", dense("heads", mixed), [NO_LETTER, 1 + len(WINDOWS_MS), 1], outputs=3, axis=1)
    voted = columns(op("Flatten", op("MatMul", op("Unsqueeze", trust, [1]), evidence)), 0, NO_LETTER)
    due = op("Sigmoid", due)
    written = op("Mul", op("Softmax", op("Add", letters, voted)), due)
    nodes.append(helper.make_node("Concat", [written, op("Sub", 1.0, due)], ["written"], axis=1))
    # A cell may count on for as long as a hand stays in view, and must not outgrow 16 bits.
    memory = op("Concat", hidden, op("Clip", cell, -_CELL_LIMIT, _CELL_LIMIT), windows, axis=1)
    nodes.append(helper.make_node("Cast", [memory], ["next_memory"], to=TensorProto.FLOAT16))

    def table(name: str, *shape: int) -> onnx.ValueInfoProto:
        kind = TensorProto.FLOAT16 if name.endswith("memory") else TensorProto.FLOAT
        return helper.make_tensor_value_info(name, kind, ["n", *shape])

    inputs = [table("hands", CHANNELS, 20), table("chances", classes), table("motion", MOTION)]
    outputs = [table("written", classes), table("next_memory", sum(sizes))]
    graph = helper.make_graph(nodes, "sequence", [*inputs, table("memory", sum(sizes))], outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
