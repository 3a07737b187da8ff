"""A graph written by hand for BERT and RoBERTa classifiers. Its texts are of one length, so it needs no mask."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from isyarat.models.training.sentiment.graph import MICROSOFT, Array, Graph

# The two dense layers of each family's head, with a tanh between them.
_HEADS = {
    "bert": ("pooler.dense", "classifier"),
    "roberta": ("classifier.dense", "classifier.out_proj"),
    "xlm-roberta": ("classifier.dense", "classifier.out_proj"),
}
_LOWEST_GELU = -0.17
_HEADROOM = 1.25


def fits(config: Any) -> bool:
    return (
        config.model_type in _HEADS
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


def first_position(config: Any) -> int:
    """RoBERTa counts positions from just past its padding id."""
    return int(config.pad_token_id) + 1 if "roberta" in config.model_type else 0


class Level(NamedTuple):
    mean: Array
    spread: Array
    bound: float  # of the levelled values, with room to spare


class _Stream(NamedTuple):
    """A layer norm's output, as it is and levelled."""

    plain: str
    levelled: str
    level: Level


def measure_levels(model: Any, tokens: Sequence[Sequence[int]]) -> dict[str, Level]:
    """How to level each layer norm's output before it is rounded to bytes.

    A few channels of a BERT are many times larger than the rest, and would leave the rest only a few steps of a byte.
    Dividing by the root of their size shares that loss with the weights, as SmoothQuant does.
    """
    norms = {module: name for name, module in model.base_model.named_modules() if name.endswith("LayerNorm")}
    outputs = defaultdict(list)
    hooks = [m.register_forward_hook(lambda m, _, output: outputs[norms[m]].append(output[0])) for m in norms]
    with torch.no_grad():
        for ids in tokens:
            model(torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    levels = {}
    for name, found in outputs.items():
        values = torch.cat(found)
        deviation, mean = torch.std_mean(values, dim=0)
        spread = (deviation / deviation.median()).clamp(min=1).sqrt()
        levels[name] = Level(mean.numpy(), spread.numpy(), _HEADROOM * ((values - mean) / spread).abs().max().item())
    return levels


class BertGraph:
    def __init__(self, graph: Graph, model: Any, levels: dict[str, Level], *, fixed_scales: bool) -> None:
        self._fixed_scales = fixed_scales and graph.device == "cpu"
        self._graph = graph
        self._levels = levels
        self._config = model.config
        prefix = f"{model.base_model_prefix}."
        self._arrays: dict[str, Array] = {
            name.removeprefix(prefix): tensor.numpy() for name, tensor in model.state_dict().items()
        }

    def logits(self, max_tokens: int) -> str:
        x = self._embed(max_tokens)
        layers = self._config.num_hidden_layers
        for layer in range(layers):
            x = self._layer(x, f"encoder.layer.{layer}", last=layer == layers - 1)
        return self._head(x)

    def _embed(self, max_tokens: int) -> _Stream:
        g, start = self._graph, first_position(self._config)
        places = self._arrays["embeddings.position_embeddings.weight"][start : start + max_tokens]
        places = places + self._arrays["embeddings.token_type_embeddings.weight"][0]
        used = g.op("Slice", g.floats("positions", places), g.integers(0), g.op("Shape", "input_ids", start=1))
        words = g.lookup("input_ids", "words", self._arrays["embeddings.word_embeddings.weight"])
        return self._normalise(g.op("Add", words, used), "embeddings.LayerNorm")

    def _layer(self, x: _Stream, name: str, *, last: bool) -> _Stream:
        g = self._graph
        keys, values = self._read(x, f"{name}.attention.self.key"), self._read(x, f"{name}.attention.self.value")
        if last:
            # The head reads the first token alone, so the others are needed only as keys and values.
            first = g.integers(0), g.integers(1), g.integers(1)
            x = x._replace(plain=g.op("Slice", x.plain, *first), levelled=g.op("Slice", x.levelled, *first))
        queries = self._read(x, f"{name}.attention.self.query")
        heads = self._config.num_attention_heads
        attended = g.op("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=MICROSOFT)
        added = g.op("Add", x.plain, self._dense(attended, f"{name}.attention.output.dense"))
        x = self._normalise(added, f"{name}.attention.output.LayerNorm")

        inner = g.op("Gelu", self._read(x, f"{name}.intermediate.dense"), domain=MICROSOFT)
        added = g.op("Add", x.plain, self._dense(inner, f"{name}.output.dense", _LOWEST_GELU))
        return self._normalise(added, f"{name}.output.LayerNorm")

    def _head(self, x: _Stream) -> str:
        g = self._graph
        hidden, output = _HEADS[self._config.model_type]
        pooled = g.op("Tanh", self._read(x, hidden))
        # A float MatMul sums in another order when it has a single row; this sums alike at any batch size.
        terms = g.op("Mul", pooled, self._floats(f"{output}.weight"))
        return g.op("Add", g.op("ReduceSum", terms, g.integers(-1), keepdims=0), self._floats(f"{output}.bias"))

    def _dense(self, x: str, name: str, lowest: float | None = None) -> str:
        product = self._graph.product(x, name, self._arrays[f"{name}.weight"].T, lowest)
        return self._graph.op("Add", product, self._floats(f"{name}.bias"))

    def _read(self, x: _Stream, name: str) -> str:
        """A dense layer on the levelled stream, with weights that undo the levelling."""
        g, weight = self._graph, self._arrays[f"{name}.weight"]
        matrix, bias = (weight * x.level.spread).T, self._arrays[f"{name}.bias"] + weight @ x.level.mean
        if self._fixed_scales:
            return g.bounded_dense(x.levelled, name, matrix, bias, x.level.bound)
        added = g.floats(f"{name}.bias", bias)
        return g.op("Add", g.product(x.levelled, name, matrix), added)

    def _normalise(self, x: str, name: str) -> _Stream:
        g, epsilon, level = self._graph, self._config.layer_norm_eps, self._levels[name]
        gain, bias = self._floats(f"{name}.weight"), self._floats(f"{name}.bias")
        if g.device == "cuda":
            plain = g.op("LayerNormalization", x, gain, bias, epsilon=epsilon)
        else:
            # On a CPU these vectorised steps are several times quicker than ONNX Runtime's LayerNormalization.
            centred = g.op("Sub", x, g.op("ReduceMean", x, g.integers(-1)))
            variance = g.op("ReduceMean", g.op("Mul", centred, centred), g.integers(-1))
            inverse = g.op("Reciprocal", g.op("Sqrt", g.op("Add", variance, g.number(epsilon))))
            plain = g.op("Add", g.op("Mul", g.op("Mul", centred, inverse), gain), bias)
        shifted = g.op("Sub", plain, g.floats(f"{name}.mean", level.mean))
        return _Stream(plain, g.op("Mul", shifted, g.floats(f"{name}.shrink", 1 / level.spread)), level)

    def _floats(self, name: str) -> str:
        return self._graph.floats(name, self._arrays[name])
