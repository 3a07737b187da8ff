"""From a topic's records to its events, each once."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from isyarat.events import TICK_KEY, UndecodableError, decode
from isyarat.infra.bus import Record, Subscription

log = logging.getLogger(__name__)

# Repeats come from a worker that replays its last second or two, so they follow closely on the first.
REMEMBERED_IDS = 100_000


class Repeats:
    """Remembers the latest ids."""

    def __init__(self) -> None:
        self._ids: OrderedDict[tuple[str, str], None] = OrderedDict()

    def is_new(self, topic: str, event_id: str) -> bool:
        if (topic, event_id) in self._ids:
            return False
        if event_id:
            self._ids[topic, event_id] = None
        if len(self._ids) > REMEMBERED_IDS:
            self._ids.popitem(last=False)
        return True


def fresh_events(records: Iterable[Record], repeats: Repeats | None = None) -> Iterator[Any]:
    """Leaves out ticks, repeats and records that cannot be decoded."""
    repeats = repeats or Repeats()
    for record in records:
        if record.key == TICK_KEY:
            continue
        try:
            event = decode(record.topic, record.value)
        except UndecodableError as error:
            log.warning("skipped %s/%d@%d: %s", record.topic, record.partition, record.offset, error)
            continue
        if repeats.is_new(record.topic, event.id):
            yield event


def keep_polling(subscription: Subscription, done: Callable[[], bool]) -> Iterator[Record]:
    while not done():
        yield from subscription.poll(0.25)
