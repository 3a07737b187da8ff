"""A graph written by hand for BERT and RoBERTa classifiers."""

from typing import Any, NamedTuple

from isyarat.models.export.graph import MICROSOFT, Array, Graph
from isyarat.models.export.layouts import Packed, Rectangle
from isyarat.models.export.levels import Level, Levels

# The two dense layers of each family's classifier of texts, with a tanh between them.
_HEADS = {
    "bert": ("pooler.dense", "classifier"),
    "roberta": ("classifier.dense", "classifier.out_proj"),
    "xlm-roberta": ("classifier.dense", "classifier.out_proj"),
}
_LOWEST_GELU = -0.17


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


class _Stream(NamedTuple):
    """A layer norm's output, levelled."""

    name: str
    levelled: str
    level: Level


class BertGraph:
    def __init__(self, graph: Graph, model: Any, levels: Levels, *, fixed_scales: bool) -> None:
        self._fixed_scales = fixed_scales and graph.device == "cpu"
        self._graph = graph
        # A loop would hand control back to the host at each turn, which costs a GPU more than it saves.
        self._layout = Packed(graph) if graph.device == "cpu" else Rectangle(graph)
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
        used = self._layout.place(g.floats("positions.weight", places))
        words = g.lookup(self._layout.ids, "words", self._arrays["embeddings.word_embeddings.weight"])
        return self._normalise(g.op("Add", words, used), "embeddings.LayerNorm")

    def _layer(self, x: _Stream, name: str, *, last: bool) -> _Stream:
        g = self._graph
        queries, keys, values = (self._read(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = self._layout.attend(queries, keys, values, self._config.num_attention_heads)
        if last:
            # The head reads only a few tokens, so the others need go no further.
            attended, x = g.tokens_read(attended), x._replace(levelled=g.tokens_read(x.levelled))
        x = self._add_back(
            x, attended, f"{name}.attention.output", bound=self._levels.attention[f"{name}.attention.self"]
        )
        inner = g.op("Gelu", self._read(x, f"{name}.intermediate.dense"), domain=MICROSOFT)
        return self._add_back(x, inner, f"{name}.output", lowest=_LOWEST_GELU)

    def _head(self, x: _Stream) -> str:
        g = self._graph
        hidden, output = _HEADS[self._config.model_type]
        if f"{hidden}.weight" not in self._arrays:
            # A classifier of tokens has one dense layer. So few rows reach it that it can stay in floats.
            output, restored = "classifier", g.op("Mul", x.levelled, g.floats(f"{x.name}.spread", x.level.spread))
            features = g.op("Add", restored, g.floats(f"{x.name}.mean", x.level.mean))
        else:
            features = g.op("Tanh", self._read(x, hidden))
        # A float MatMul sums in another order when it has a single row; this sums alike at any batch size.
        terms = g.op("Mul", g.op("Reshape", features, g.integers(0, 1, -1)), self._floats(f"{output}.weight"))
        return g.op("Add", g.op("ReduceSum", terms, g.integers(-1), keepdims=0), self._floats(f"{output}.bias"))

    def _read(self, x: _Stream, name: str) -> str:
        """A dense layer on the levelled stream, with weights that undo the levelling."""
        weight = self._arrays[f"{name}.weight"]
        bias = self._arrays[f"{name}.bias"] + weight @ x.level.mean
        return self._dense(x.levelled, name, weight * x.level.spread, bias, bound=x.level.bound)

    def _add_back(self, x: _Stream, found: str, name: str, **known: float) -> _Stream:
        """`LayerNorm(x + dense(found))`. The mean that levelling took from `x` comes back with the bias."""
        g, dense = self._graph, f"{name}.dense"
        bias = self._arrays[f"{dense}.bias"] + x.level.mean
        added = self._dense(found, dense, self._arrays[f"{dense}.weight"], bias, **known)
        kept = g.op("Mul", x.levelled, g.floats(f"{x.name}.spread", x.level.spread))
        return self._normalise(g.op("Add", kept, added), f"{name}.LayerNorm")

    def _dense(
        self, x: str, name: str, weight: Array, bias: Array, *, bound: float | None = None, lowest: float | None = None
    ) -> str:
        g = self._graph
        if self._fixed_scales and bound:
            return g.bounded_dense(x, name, weight.T, bias, bound)
        return g.op("Add", g.product(x, name, weight.T, lowest), g.floats(f"{name}.bias", bias))

    def _normalise(self, x: str, name: str) -> _Stream:
        """The layer norm's gain and bias do the levelling too."""
        g, level = self._graph, self._levels.norms[name]
        gain = g.floats(f"{name}.weight", self._arrays[f"{name}.weight"] / level.spread)
        bias = g.floats(f"{name}.bias", (self._arrays[f"{name}.bias"] - level.mean) / level.spread)
        return _Stream(name, g.op("LayerNormalization", x, gain, bias, epsilon=self._config.layer_norm_eps), level)

    def _floats(self, name: str) -> str:
        return self._graph.floats(name, self._arrays[name])
