"""Reading a recorded clip through the stage, with no broker."""

from collections.abc import Iterable, Sequence
from typing import Any

from isyarat.events import Event, from_ms
from isyarat.hands import HandFrame, Packer
from isyarat.processors.sign.stage import SignStage
from isyarat.processors.stage import Batch, Received


def read_clips(stage: SignStage, clips: Iterable[Iterable[HandFrame]]) -> list[Sequence[Event]]:
    """Each clip's events. A clip is a camera of its own, and all go through the models together."""
    batches: list[list[Received[Any]]] = []
    for number, frames in enumerate(clips):
        packer = Packer(str(number), from_ms(0))
        records = [*(record for frame in frames for record in packer.add(frame)), packer.close()]
        batches.append([Received(record, 0) for record in records])
    # In the order in which they would come from cameras that run side by side.
    log = [batch[turn] for turn in range(max(map(len, batches), default=0)) for batch in batches if turn < len(batch)]
    events: list[list[Event]] = [[] for _ in batches]
    for event in stage.step([Batch(log, stage.state_type())]):
        events[int(event.key)].append(event)
    return list(events)
