"""A graph written by hand for BERT and RoBERTa classifiers. Its texts are of one length, so it needs no mask."""

from typing import Any

from isyarat.models.training.sentiment.graph import MICROSOFT, Array, Graph

# The two dense layers of each family's head, with a tanh between them.
_HEADS = {
    "bert": ("pooler.dense", "classifier"),
    "roberta": ("classifier.dense", "classifier.out_proj"),
    "xlm-roberta": ("classifier.dense", "classifier.out_proj"),
}
_GELU_DEPTH = 0.17  # GELU never falls further below zero.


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


class BertGraph:
    def __init__(self, graph: Graph, model: Any) -> None:
        self._graph = graph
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

    def _embed(self, max_tokens: int) -> str:
        g, start = self._graph, first_position(self._config)
        places = self._arrays["embeddings.position_embeddings.weight"][start : start + max_tokens]
        places = places + self._arrays["embeddings.token_type_embeddings.weight"][0]
        used = g.op("Slice", g.floats("positions", places), g.integers(0), g.op("Shape", "input_ids", start=1))
        words = g.lookup("input_ids", "words", self._arrays["embeddings.word_embeddings.weight"])
        return self._normalise(g.op("Add", words, used), "embeddings")

    def _layer(self, x: str, name: str, *, last: bool) -> str:
        g = self._graph
        keys, values = self._dense(x, f"{name}.attention.self.key"), self._dense(x, f"{name}.attention.self.value")
        if last:
            # The head reads the first token alone, so the others are needed only as keys and values.
            x = g.op("Slice", x, g.integers(0), g.integers(1), g.integers(1))
        queries = self._dense(x, f"{name}.attention.self.query")
        heads = self._config.num_attention_heads
        attended = g.op("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=MICROSOFT)
        x = g.op("Add", x, self._dense(attended, f"{name}.attention.output.dense"))
        x = self._normalise(x, f"{name}.attention.output")

        inner = g.op("Gelu", self._dense(x, f"{name}.intermediate.dense"), domain=MICROSOFT)
        peak = g.row_maximum(inner, at_least=_GELU_DEPTH) if g.multiplies_integers else None
        return self._normalise(g.op("Add", x, self._dense(inner, f"{name}.output.dense", peak)), f"{name}.output")

    def _head(self, x: str) -> str:
        g = self._graph
        hidden, output = _HEADS[self._config.model_type]
        pooled = g.op("Tanh", self._dense(x, hidden))
        # A float MatMul sums in another order when it has a single row; this sums alike at any batch size.
        terms = g.op("Mul", pooled, self._floats(f"{output}.weight"))
        return g.op("Add", g.op("ReduceSum", terms, g.integers(-1), keepdims=0), self._floats(f"{output}.bias"))

    def _dense(self, x: str, name: str, peak: str | None = None) -> str:
        product = self._graph.product(x, name, self._arrays[f"{name}.weight"].T, peak)
        return self._graph.op("Add", product, self._floats(f"{name}.bias"))

    def _normalise(self, x: str, name: str) -> str:
        g, epsilon = self._graph, self._config.layer_norm_eps
        gain, bias = self._floats(f"{name}.LayerNorm.weight"), self._floats(f"{name}.LayerNorm.bias")
        if g.device == "cuda":
            return g.op("LayerNormalization", x, gain, bias, epsilon=epsilon)
        # On a CPU these vectorised steps are several times quicker than ONNX Runtime's LayerNormalization.
        centred = g.op("Sub", x, g.op("ReduceMean", x, g.integers(-1)))
        variance = g.op("ReduceMean", g.op("Mul", centred, centred), g.integers(-1))
        inverse = g.op("Reciprocal", g.op("Sqrt", g.op("Add", variance, g.number(epsilon))))
        return g.op("Add", g.op("Mul", g.op("Mul", centred, inverse), gain), bias)

    def _floats(self, name: str) -> str:
        return self._graph.floats(name, self._arrays[name])
