"""What Redis should hold: the stages run offline, in one pass with no host, over the topic logs."""

import time
from collections import Counter, defaultdict

from isyarat.consumers.reading import fresh_events
from isyarat.events import TICK_KEY, Alert, DeadLetter, Sentiment, Signal, UndecodableError, decode
from isyarat.processors.apply import apply
from isyarat.topology import PIPELINES, RESULT_TOPICS


class Oracle:
    def __init__(self, settings, bus, store, pipelines=tuple(PIPELINES)):
        self.bus, self.store = bus, store
        self.stages = {route: route.build(settings) for name in pipelines for route in PIPELINES[name]}
        self.states, self.offsets = {}, {}
        self.results = defaultdict(dict)

    def catch_up(self):
        for route, stage in self.stages.items():
            runs = defaultdict(list)
            for record in self.bus.read(route.reads):
                if record.offset >= self.offsets.get((route, record.partition), 0):
                    runs[route, record.partition].append(record)
            for where, run in runs.items():
                state = self.states.setdefault(where, stage.state_type())
                self.offsets[where] = run[-1].offset + 1
                for event in apply(route, stage, [(run, state)]):
                    self.results[event.topic].setdefault(event.id, event)

    def differences(self):
        self.catch_up()
        signals = {}
        for signal in self.results[Signal.topic].values():
            signals[signal.ticker, signal.window] = signal
        signs = defaultdict(list)
        for sign in self.results["signs"].values():
            signs[sign.camera].append(sign)
        pairs = {
            "headlines in Redis": (self.results[Sentiment.topic], _by_id(self.store.headlines())),
            "alerts in Redis": (self.results[Alert.topic], _by_id(self.store.alerts())),
            "signals in Redis": (signals, {(s.ticker, s.window): s for s in self.store.signals()}),
            "cameras in Redis": (signs, {camera: self.store.signs(camera) for camera in self.store.cameras()}),
        }
        for topic in (*RESULT_TOPICS, DeadLetter.topic):
            pairs[f"the `{topic}` topic"] = (self.results[topic], _by_id(fresh_events(self._decodable(topic))))
        found = [line for name, (wanted, got) in pairs.items() for line in _compare(name, wanted, got)]
        return found + self._doubles()

    def _decodable(self, topic):
        for record in self.bus.read(topic):
            try:
                if record.key != TICK_KEY and decode(topic, record.value):
                    yield record
            except UndecodableError:
                continue

    def _doubles(self):
        found = []
        for topic in RESULT_TOPICS:
            entries = self.store.redis.xrange(self.store.keys.named("stream", topic))
            ids = Counter(fields.get(b"id") or decode(topic, fields[b"event"]).id for _, fields in entries)
            if doubled := [one for one, times in ids.items() if times > 1]:
                found.append(f"{len(doubled)} doubled in the `{topic}` stream")
        causes = defaultdict(set)
        for alert in fresh_events(self._decodable("alerts")):
            causes[alert.rule, alert.ticker, alert.headlines[0].id].add(alert.id)
        return found + [f"the alert {cause} has several ids" for cause, ids in causes.items() if len(ids) > 1]

    def settle(self, seconds=120):
        """The differences that are left once the system has had time to finish: none, if all is well."""
        deadline = time.monotonic() + seconds
        while (found := self.differences()) and time.monotonic() < deadline:
            time.sleep(2)
        return found


def _by_id(events):
    return {event.id: event for event in events}


def _compare(name, wanted, got):
    faults = {
        "lost": wanted.keys() - got.keys(),
        "extra": got.keys() - wanted.keys(),
        "different": {key for key in wanted.keys() & got.keys() if wanted[key] != got[key]},
    }
    for kind, keys in faults.items():
        if keys:
            key = min(keys)
            yield f"{len(keys)} {kind} in {name}, as {key}: wanted {wanted.get(key)}, got {got.get(key)}"[:900]
