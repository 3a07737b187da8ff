"""A graph for any other classifier: PyTorch traces it, and its weight products are swapped for ours."""

import logging
import warnings
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper

from isyarat.errors import IsyaratError
from isyarat.models.export.graph import OPSET, Array, Graph

# A product with fewer outputs is a head: cheap, and the place where rounding shows most.
_FEWEST_OUTPUTS = 16


class _Logits(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> Any:
        return self.model(input_ids=input_ids, attention_mask=torch.ones_like(input_ids)).logits


def trace(model: Any, example: list[int]) -> onnx.GraphProto:
    free = torch.export.Dim.DYNAMIC
    # PyTorch's attention kernel is traced with guards against masked rows, which cost time and cannot occur here.
    model.set_attn_implementation("eager")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Logits(model).eval(),
                (torch.tensor([example, example]),),
                input_names=["input_ids"],
                output_names=["traced_logits"],
                dynamic_shapes=({0: free, 1: free},),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise IsyaratError(f"PyTorch cannot export this {model.config.model_type} model to ONNX: {cause}") from error
    assert program is not None
    return program.model_proto.graph


def copy_into(graph: Graph, traced: onnx.GraphProto) -> str:
    graph.input("input_ids", "texts", "tokens")
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in traced.initializer}
    for node in traced.node:
        if (matrix := _weights_of(node, arrays)) is not None:
            result = graph.product(node.input[0], f"{node.input[1]}.matrix", matrix)
            for bias in node.input[2:]:
                result = graph.op("Add", result, graph.constant(bias, arrays[bias]) if bias in arrays else bias)
            graph.nodes.append(helper.make_node("Identity", [result], node.output))
            continue
        # Stack traces with the exporting machine's paths.
        node.ClearField("metadata_props")
        graph.nodes.append(node)
        for name in node.input:
            if name in arrays:
                graph.constant(name, arrays[name])
    logits = traced.output[0]
    for_each_token = len(logits.type.tensor_type.shape.dim) == 3
    return graph.tokens_read(logits.name) if for_each_token else str(logits.name)


def _weights_of(node: onnx.NodeProto, arrays: dict[str, Array]) -> Array | None:
    """The matrix of a plain `x @ weights + bias`."""
    if node.op_type not in ("MatMul", "Gemm") or node.input[1] not in arrays or node.input[0] in arrays:
        return None
    options = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    matrix = arrays[node.input[1]].T if options.get("transB") else arrays[node.input[1]]
    plain = not options.get("transA") and options.get("alpha", 1) == options.get("beta", 1) == 1
    return matrix if plain and matrix.ndim == 2 and matrix.shape[1] >= _FEWEST_OUTPUTS else None
