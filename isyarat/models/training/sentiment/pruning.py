"""Narrowing a BERT's feed-forward layers, which hold two thirds of its work."""

from collections.abc import Sequence
from typing import Any

import torch

from isyarat.models.training.sentiment.loop import predict_logits

_RIDGE = 1e-3


def narrow(model: Any, tokens: Sequence[Sequence[int]], width: int) -> None:
    """Keep the `width` units of each layer that matter most on these texts, and let them stand in for the rest."""
    if width >= model.config.intermediate_size:
        return
    layers = model.bert.encoder.layer
    seen: dict[Any, list[torch.Tensor]] = {layer.intermediate: [] for layer in layers}
    hooks = [each.register_forward_hook(lambda module, _, out: seen[module].append(out.flatten(0, 1))) for each in seen]
    # Texts of one length run together, so that no padding is measured.
    for length in {len(ids) for ids in tokens}:
        predict_logits(model, [ids for ids in tokens if len(ids) == length])
    for hook in hooks:
        hook.remove()
    for layer in layers:
        _prune(layer.intermediate.dense, layer.output.dense, torch.cat(seen.pop(layer.intermediate)).float(), width)
    model.config.intermediate_size = width


@torch.no_grad()
def _prune(first: torch.nn.Linear, second: torch.nn.Linear, units: torch.Tensor, width: int) -> None:
    mean = units.mean(0)
    kept = (units.std(0) * second.weight.norm(dim=0)).topk(width).indices
    # Least squares: what the kept units must add up to, if the layer is to give what it gave.
    products = (units[:, kept] - mean[kept]).T @ (units - mean)
    own = products[:, kept]
    ridge = _RIDGE * own.diagonal().mean() * torch.eye(width)
    weight = torch.linalg.solve(own + ridge, products @ second.weight.T + ridge @ second.weight.T[kept]).T
    second.bias.data += second.weight @ mean - weight @ mean[kept]
    second.weight = torch.nn.Parameter(weight.contiguous())
    first.weight, first.bias = torch.nn.Parameter(first.weight[kept]), torch.nn.Parameter(first.bias[kept])
    first.out_features = second.in_features = width
