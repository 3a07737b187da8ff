"""Writing a model folder, with the network and the SVM as one ONNX graph, and reading its network back."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from sklearn.cluster import KMeans
from torch import nn

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CHANNELS, CLASSES, Floats, normalise
from isyarat.models.sign.model import FORMAT, GRAPH_FILE, MANIFEST_FILE, Manifest, SignModel
from isyarat.models.sign.poses import write_poses
from isyarat.models.training.sign.augment import standardise
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.fit import NEVER, Fitted, balance
from isyarat.models.training.sign.network import FEATURES, Network, new_head

_POSES = 24
_ROWS_A_POSE = 5


def export(fitted: Fitted, hands: Hands, poses: dict[str, Floats], folder: Path, training: dict[str, Any]) -> float:
    """Returns the largest difference between the probabilities of the graph and of scikit-learn, on `hands`."""
    folder.mkdir(parents=True, exist_ok=True)
    graph = build_graph(fitted).SerializeToString()
    (folder / GRAPH_FILE).write_bytes(graph)
    write_poses(folder, poses)
    name = f"sibi-cnn-svm-{hashlib.sha256(graph).hexdigest()[:8]}"
    manifest = msgspec.json.encode(Manifest(format=FORMAT, name=name, training=training))
    (folder / MANIFEST_FILE).write_bytes(msgspec.json.format(manifest) + b"\n")
    difference = float(np.abs(SignModel(folder).probabilities(hands.points) - fitted.probabilities(hands.points)).max())
    if not difference < 1e-3:
        (folder / MANIFEST_FILE).unlink()
        raise IsyaratError(f"the exported graph differs from scikit-learn by {difference:.2g}, and must not be used")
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


def typical_poses(hands: Hands) -> dict[str, Floats]:
    """The means of each class's clusters, the most typical first. Adapting rehearses them, in place of the data."""
    points, weights, poses = standardise(hands.points), balance(hands), {}
    for label in np.unique(hands.labels):
        rows = np.flatnonzero(hands.labels == label)
        flat = points[rows].reshape(-1, 63)
        count = max(1, min(_POSES, len(np.unique(flat, axis=0)) // (2 * _ROWS_A_POSE)))
        clusters = KMeans(count, n_init=1, random_state=0).fit(flat, sample_weight=weights[rows])
        sizes = np.bincount(clusters.labels_, minlength=count)
        means = clusters.cluster_centers_[sizes >= min(_ROWS_A_POSE, sizes.max())]
        distances = np.linalg.norm(means[:, None] - flat, axis=2) @ weights[rows]
        # A flat hand lies near every other, but is no model for a chart.
        distances += 100 * (means[:, 2::3].std(axis=1) < 0.1)
        poses[CLASSES[label]] = normalise(means[np.argsort(distances)].reshape(-1, 21, 3))
    return poses
