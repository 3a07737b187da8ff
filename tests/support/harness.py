"""Real roles on real servers, for integration tests."""

import os
import sys
import time
from contextlib import ExitStack

from isyarat.infra.bus.connect import open_bus
from isyarat.infra.bus.kafka.admin import ensure_topics
from isyarat.infra.local.children import Children
from isyarat.infra.redis.reader import Store
from isyarat.settings import load_settings


def eventually(condition, seconds=90, every=0.1):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(every)
    return value


class Harness(ExitStack):
    """Takes its settings from the environment, as the commands that it starts do."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.settings = load_settings()
        ensure_topics(self.settings)
        self.bus = open_bus(self.settings)
        self.publisher = self.bus.publisher()
        self.callback(self.publisher.close)
        self.store = self.enter_context(Store(self.settings.redis))
        self.children = self.enter_context(Children())

    def start(self, *args, env=None):
        """Run `isyarat ARGS` in the background until the test ends. Its output goes to the test's own."""
        command = [sys.executable, "-m", "isyarat", *map(str, args)]
        return self.children.start(command, env=os.environ | (env or {}))

    def send(self, *events):
        for event in events:
            self.publisher.send(event)
        self.publisher.flush()
