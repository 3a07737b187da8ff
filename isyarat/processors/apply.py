"""Running a stage on raw records. No I/O: both hosts call this, and so does an offline replay of a topic."""

from collections.abc import Iterable, Sequence
from typing import Any

from isyarat.events import TICK_KEY, Event, Tick, UndecodableError, decode
from isyarat.infra.bus import Record
from isyarat.processors.stage import Batch, NoState, Received, Stage
from isyarat.topology import Route

_TICK = Tick()


def apply(route: Route, stage: Stage[Any, Any], work: Iterable[tuple[Sequence[Record], Any]]) -> list[Event]:
    """The results of each partition's records on its state, and a dead letter for each that cannot be decoded."""
    dead: list[Event] = []
    batches = []
    for records, state in work:
        received = []
        for record in records:
            try:
                received.append(Received(_event(route, stage, record), record.at))
            except UndecodableError as error:
                dead.append(record.dead_letter(str(error)))
        if received:
            batches.append(Batch(received, state))
    results = stage.step(batches) if batches else []
    assert all(event.topic in route.writes for event in results), f"`{route.name}` may write only {route.writes}"
    return [*dead, *results]


def _event(route: Route, stage: Stage[Any, Any], record: Record) -> Event:
    if record.key == TICK_KEY and stage.state_type is not NoState:
        return _TICK
    event: Event = decode(route.reads, record.value)
    if route.keyed and record.key != event.key.encode():
        raise UndecodableError(f"the record's key must be `{event.key}`, so that it reaches the partition of its state")
    return event
