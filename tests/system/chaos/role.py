"""`isyarat`, with two faults that can be switched on from outside."""

import os
import signal
import sys
import threading

from isyarat.cli.main import main
from isyarat.infra.bus.kafka.publisher import KafkaPublisher


def break_inference(*_):
    import onnxruntime

    def run(*_, **__):
        raise RuntimeError("a fault injected into inference")

    onnxruntime.InferenceSession.run = run


def ack_early():
    """Results leave a while after `flush` has returned, so their input is acked before the broker holds them."""
    send = KafkaPublisher.send
    KafkaPublisher.send = lambda self, event: threading.Timer(3, send, (self, event)).start()


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, break_inference)
    if os.environ.get("ACK_EARLY") and sys.argv[1] == "process":
        ack_early()
    sys.exit(main())
