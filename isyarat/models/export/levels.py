"""How large a BERT's values grow, measured on a few texts, so that they can be rounded to bytes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from isyarat.models.export.graph import Array

_HEADROOM = 1.25


class Level(NamedTuple):
    """Values are levelled as `(value - mean) / spread`. That leaves them within ±`bound`, with room to spare."""

    mean: Array
    spread: Array
    bound: float


class Levels(NamedTuple):
    """By module name: the level of each layer norm's output, and the bound of each attention's."""

    norms: dict[str, Level]
    attention: dict[str, float]


def measure_levels(model: Any, tokens: Sequence[Sequence[int]]) -> Levels:
    outputs = _outputs(model, tokens, ("LayerNorm", "attention.self"))
    return Levels(
        {name: _level(values) for name, values in outputs.items() if name.endswith("LayerNorm")},
        {name: _bound(values) for name, values in outputs.items() if not name.endswith("LayerNorm")},
    )


def _outputs(model: Any, tokens: Sequence[Sequence[int]], endings: tuple[str, ...]) -> dict[str, torch.Tensor]:
    """What the modules so named give out, with a row for each token."""
    names = {module: name for name, module in model.base_model.named_modules() if name.endswith(endings)}
    found = defaultdict(list)
    hooks = [
        module.register_forward_hook(lambda module, _, output: found[names[module]].append(output[0].flatten(0, -2)))
        for module in names
    ]
    with torch.no_grad():
        for ids in tokens:
            model(torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    return {name: torch.cat(rows) for name, rows in found.items()}


def _level(values: torch.Tensor) -> Level:
    """A few channels of a BERT are many times larger than the rest, which would get only a few steps of a byte.

    Dividing by the root of their size shares that loss with the weights, as SmoothQuant does.
    """
    deviation, mean = torch.std_mean(values, dim=0)
    spread = (deviation / deviation.median()).clamp(min=1).sqrt()
    return Level(mean.numpy(), spread.numpy(), _bound((values - mean) / spread))


def _bound(values: torch.Tensor) -> float:
    return _HEADROOM * values.abs().max().item()
