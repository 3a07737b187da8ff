"""Which stage reads and writes which topic."""

import importlib
from typing import Any, NamedTuple

from isyarat.processors.stage import Stage
from isyarat.settings import Settings
from isyarat.topology import STATE_PREFIX


class Route(NamedTuple):
    """`name` is also the module of this package whose `build(settings)` makes the stage."""

    name: str
    reads: str
    writes: tuple[str, ...]
    # Whether a record with the wrong key is refused: it may have landed in a partition that lacks its state.
    keyed: bool = False

    @property
    def state_topic(self) -> str:
        return STATE_PREFIX + self.name

    def build(self, settings: Settings) -> Stage[Any, Any]:
        # Imported only now, so that a worker loads its own pipeline's libraries and no others.
        stage: Stage[Any, Any] = importlib.import_module(f"{__package__}.{self.name}").build(settings)
        return stage


PIPELINES = {
    "market": (
        Route("score", reads="headlines", writes=("sentiment",)),
        Route("market", reads="sentiment", writes=("signals", "alerts")),
    ),
    "sign": (Route("sign", reads="landmarks", writes=("signs",), keyed=True),),
}
