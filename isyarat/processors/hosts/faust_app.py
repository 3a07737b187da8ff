"""A Faust app that delivers whole fetches to its agent.

Faust's own path makes two tasks and several objects for each record, which costs more than reading a frame does. This
module is the only one that reaches into Faust, and its version is pinned for that reason.
"""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import faust
import mode
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from isyarat.infra.bus import Partition
from isyarat.infra.bus.kafka.client import tls_context
from isyarat.infra.bus.kafka.subscription import FETCH_BYTES, SESSION_TIMEOUT_S, to_records
from isyarat.processors.worker import BATCH_RECORDS, IDLE_TURN_S
from isyarat.settings.core import KafkaSettings

log = logging.getLogger(__name__)

_ACK_WAIT_S = 5
# A fetch and its turn cost about 2 ms however little they bring, so with no gap any steady load would fill a core.
_FETCH_GAP_S = 0.01


class BatchApp(faust.App):
    logger = logging.getLogger("faust.app")
    prefix: str
    batches: Any

    @classmethod
    def build(cls, pipeline: str, topics: Sequence[str], kafka: KafkaSettings) -> "BatchApp":
        app = cls(
            kafka.prefix + pipeline,
            broker=[f"kafka://{address}" for address in kafka.brokers],
            broker_credentials=_credentials(kafka),
            broker_client_id="isyarat",
            broker_session_timeout=SESSION_TIMEOUT_S,
            broker_heartbeat_interval=1,
            broker_request_timeout=30,
            broker_rebalance_timeout=25,
            broker_max_poll_records=BATCH_RECORDS,
            consumer_max_fetch_size=FETCH_BYTES,
            consumer_auto_offset_reset="earliest",
            stream_recovery_delay=0,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        app.prefix = kafka.prefix
        app.batches = _Fetches(app)
        app.topics.add(app.topic(*(kafka.prefix + topic for topic in topics)))
        return app

    def _create_directories(self) -> None:
        """They are for tables, and would be left in the user's folder."""

    @cached_property
    def _fetcher(self) -> Any:
        """Nothing fetches in the background: the agent's channel does it."""
        return mode.Service(loop=self.loop)

    @property
    def joined(self) -> bool:
        return self.consumer_generation_id > 0

    def owned(self) -> dict[Partition, int | None]:
        """This worker's partitions, each with its end offset where that is known."""
        # Taken once, since a rebalance on the consumer's thread may replace it at any moment.
        subscription = self._aiokafka._subscription.subscription
        assignment = subscription and subscription.assignment
        return {
            (tp.topic.removeprefix(self.prefix), tp.partition): assignment.state_value(tp).highwater
            for tp in (assignment.tps if assignment else ())
        }

    async def ack(self, offsets: Mapping[Partition, int]) -> None:
        """Commit offsets. One that fails costs nothing: the snapshots also say how far each partition has come."""
        if not offsets:
            return
        commits = {TopicPartition(self.prefix + topic, number): offset for (topic, number), offset in offsets.items()}

        async def commit() -> None:
            try:
                await asyncio.wait_for(self._aiokafka.commit(commits), _ACK_WAIT_S)
            except (KafkaError, TimeoutError) as error:
                log.debug("offsets were not committed: %r", error)

        await self._consumer_thread.call_thread(commit)

    @property
    def _consumer_thread(self) -> Any:
        return self.consumer._thread  # type: ignore[attr-defined]

    @property
    def _aiokafka(self) -> Any:
        return self._consumer_thread._ensure_consumer()


class _Fetches(faust.Channel[Any]):
    """Pulls when the agent is ready for more, so there is no queue for a rebalance to clear or a burst to fill."""

    _tuned: Any = None

    async def __anext__(self) -> Any:
        """Whatever is waiting: batches grow with load, and add no delay when idle. An empty one comes now and then."""
        app: Any = self.app
        if (fetcher := app._aiokafka._fetcher) is not self._tuned:
            self._tuned = fetcher
            _tune(fetcher)
        fetched, _ = await app.consumer._wait_next_records(IDLE_TURN_S)
        return to_records(fetched or {}, app.prefix)


def _tune(fetcher: Any) -> None:
    """Fewer and fuller fetches. Without this, 500 cameras take twice as much of a core."""
    # After 0.1 s aiokafka would fetch without the partitions still waiting for us, and that request would hold up
    # their next one for as long as 1.5 s.
    fetcher._prefetch_backoff = 3_600
    fetch = fetcher._proc_fetch_request
    not_before: dict[int, float] = {}

    async def paced_fetch(assignment: Any, broker: int, request: Any) -> Any:
        """The gap counts from when the last fetch was sent, so after one that had to wait for records there is none."""
        try:
            await asyncio.sleep(not_before.get(broker, 0) - time.monotonic())
        except asyncio.CancelledError:
            # As aiokafka's own fetch does, when partitions move or the consumer stops.
            return False
        not_before[broker] = time.monotonic() + _FETCH_GAP_S
        return await fetch(assignment, broker, request)

    fetcher._proc_fetch_request = paced_fetch


def _credentials(kafka: KafkaSettings) -> Any:
    context = tls_context(kafka)
    if kafka.sasl_mechanism:
        return faust.SASLCredentials(
            username=kafka.username, password=kafka.password, mechanism=kafka.sasl_mechanism, ssl_context=context
        )
    return context and faust.SSLCredentials(context)
