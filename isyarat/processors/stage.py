"""What a stage is: a function of its input log, with no I/O and no clock.

The same log gives the same events and the same state however it is cut into batches, and whether or not the state was
saved and loaded in between. All of the delivery guarantee rests on that.
"""

from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from isyarat.events import Event

E = TypeVar("E", bound=Event)
S = TypeVar("S", bound=Struct)


class Received(NamedTuple, Generic[E]):
    """An event and its time on the broker, in milliseconds since 1970."""

    event: E
    at: int


class Batch(NamedTuple, Generic[E, S]):
    """The next records of one partition, in order, and the state of all of that partition's keys."""

    records: Sequence[Received[E]]
    state: S


class NoState(Struct):
    """The state of a stage that keeps none."""


class Stage(Protocol[E, S]):
    @property
    def state_type(self) -> type[S]:
        """Called with no arguments, it gives an empty state. It is saved whole, as MessagePack, so it stays bounded."""

    def step(self, batches: Sequence[Batch[E, S]]) -> Sequence[Event]:
        """Return the results, and update each state in place. Partitions come together, to share one inference."""

    def deadline(self, state: S) -> int | None:
        """The broker time at which this state next needs a `Tick`. A tick at or past it must move it on."""
