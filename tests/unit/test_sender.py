import threading

import pytest

from isyarat.infra.bus import BusError, BusTimeoutError, sender
from isyarat.infra.runtime import health


class Broker:
    """Its publisher's flushes raise `faults` in turn, and then work."""

    def __init__(self, *faults):
        self.faults, self.sent, self.problems = list(faults), [], []
        self.send, self.close = self.sent.append, lambda: None

    def flush(self):
        self.problems.append(health.status()["problems"].get("test"))
        if self.faults:
            raise self.faults.pop(0)("away")


@pytest.fixture
def sender_to(monkeypatch):
    monkeypatch.setattr(sender, "RETRY_S", 0)
    for state in ("_due", "_problems"):
        monkeypatch.setattr(health, state, {})
    return lambda broker, stop=None: sender.Sender(lambda: broker, stop or threading.Event(), "test", "it waits")


@pytest.mark.parametrize(("fault", "sent"), [(BusTimeoutError, "ab"), (BusError, "abab")])
def test_events_are_sent_again_after_a_loss_and_not_after_a_delay(sender_to, fault, sent):
    broker = Broker(fault)
    assert sender_to(broker).send_surely("ab")
    assert "".join(broker.sent) == sent
    assert broker.problems == [None, "it waits: away"]
    assert health.status()["problems"] == {}


@pytest.mark.parametrize("fault", [BusTimeoutError, BusError])
def test_a_stop_ends_the_wait(sender_to, fault):
    (stop := threading.Event()).set()
    assert not sender_to(Broker(fault), stop).send_surely("a")


def test_a_producer_that_goes_quiet_after_a_loss_is_not_taken_for_stuck(sender_to):
    assert not sender_to(Broker(BusError)).send("a")
    assert not health.keeps_promise("test")
