"""How a batch of texts lies in a graph. Neither layout pads, so a text's neighbours cannot sway its result."""

from isyarat.models.export.graph import MICROSOFT, Graph


class Rectangle:
    """Texts of one length, a row each."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.ids = graph.input("input_ids", "texts", "tokens")

    def place(self, table: str) -> str:
        g = self._graph
        return g.op("Slice", table, g.integers(0), g.op("Shape", self.ids, start=1))

    def attend(self, queries: str, keys: str, values: str, heads: int) -> str:
        return self._graph.op("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=MICROSOFT)


class Packed:
    """Texts of any lengths, end to end, so that one pass over the weights serves them all.

    Only attention must tell them apart. It takes each group of one length in turn; a row of `groups` gives a group's
    number of texts and their length.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = g = graph
        g.opset = 23  # for Attention, which is quicker on a CPU than MultiHeadAttention
        self.ids, self._positions = g.input("input_ids", "tokens"), g.input("positions", "tokens")
        groups = g.input("groups", "groups", 2)
        self._count = g.op("Squeeze", g.op("Shape", groups, end=1))
        # For each group: its first row, the row past its last, and its shape as a rectangle.
        sizes = g.op("ReduceProd", groups, g.integers(1))
        ends = g.op("CumSum", sizes, g.integers(0))
        self._cuts = g.op("Sub", ends, sizes), ends, g.op("Pad", groups, g.integers(0, 0, 0, 1), g.integers(-1))

    def place(self, table: str) -> str:
        return self._graph.op("Gather", table, self._positions)

    def attend(self, queries: str, keys: str, values: str, heads: int) -> str:
        g = self._graph

        def one_group(index: str) -> str:
            start, end, shape = (g.op("Gather", table, index) for table in self._cuts)
            parts = [g.op("Reshape", g.op("Slice", x, start, end), shape) for x in (queries, keys, values)]
            return g.op("Flatten", g.op("Attention", *parts, q_num_heads=heads, kv_num_heads=heads), axis=2)

        return g.concatenate(self._count, one_group)
