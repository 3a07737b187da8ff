"""One seeded run: start everything, inject faults one after another, then compare with the offline stages."""

import logging
import random
import time
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from isyarat.events import DeadLetter
from tests.support.opencv import opencv
from tests.support.oracle import Oracle
from tests.system.chaos.cluster import Cluster
from tests.system.chaos.faults import all_faults
from tests.system.chaos.load import Load, Site

WORKERS = ("process market", "process market", "process sign", "process sign")
EVERY_OTHER_ROLE = ("consume redis", "consume webhook", "produce news", "produce camera", "serve")

# Rules that fire every few seconds and windows that run out during the trial, so that all of the state is at stake.
_MARKET = """
[market]
windows = ["20s", "1d"]
rules = [
    { kind = "headline", min_score = 0.3, min_relevance = 0.3, cooldown = "10s" },
    { kind = "flip", window = "20s", cooldown = "5s" },
]
"""
_OTHER_ROLES = """
[[news.sources]]
name = "chaos"
url = "{site}/rss"
interval_s = 1

[[delivery.webhooks]]
url = "{site}/hook"
secret = "chaos-chaos-chaos-chaos-chaos-chaos"

[[camera.sources]]
name = "empty-room"
file = "empty-room.avi"
"""


@dataclass
class Report:
    faults: list = field(default_factory=list)
    takeovers: list = field(default_factory=list)
    exits: list = field(default_factory=list)
    counts: dict = field(default_factory=dict)
    problems: list = field(default_factory=list)


class Trial(ExitStack):
    def __init__(self, folder, seed, brokers=1, others=("consume redis",), ack_early=False):
        super().__init__()
        logging.getLogger("kafka").setLevel(logging.CRITICAL)
        self.rng, self.report, self.others = random.Random(seed), Report(), others
        self.takeovers = self.report.takeovers
        self.faults = all_faults(others, brokers)
        self.site = self.enter_context(Site())
        self.callback(self.site.shutdown)
        settings = _MARKET
        if len(others) > 1:
            _film_an_empty_room(folder / "empty-room.avi")
            settings += _OTHER_ROLES.format(site=self.site.url)
        self.cluster = self.enter_context(Cluster(folder, brokers, settings, {"ACK_EARLY": "1"} if ack_early else {}))
        self.load = Load(self.cluster.bus, seed, site=self.site if "produce news" in others else None)
        self.callback(self.load.done.set)

    def plan(self, count):
        """Every kind once, in a seeded order, and again until there are enough."""
        names = []
        while len(names) < count:
            names += self.rng.sample(list(self.faults), len(self.faults))
        return names[:count]

    def run(self, plan, settle_s=180, say=print):
        cluster, report = self.cluster, self.report
        for role in (*WORKERS, *self.others):
            cluster.start(role)
        cluster.wait_for_workers()
        self.load.start()
        for number, name in enumerate(plan, 1):
            time.sleep(self.rng.uniform(1, 3))
            say(f"{time.strftime('%H:%M:%S')} fault {number} of {len(plan)}: {name}")
            self.faults[name](self)
            report.faults.append(name)
            cluster.wait_for_workers()
        time.sleep(3)
        self.load.stop()
        cluster.wait_for_workers()
        report.exits = cluster.exits
        self.judge(settle_s)
        return report

    def judge(self, settle_s):
        cluster, report = self.cluster, self.report
        oracle = Oracle(cluster.settings, cluster.bus, cluster.store)
        deadline = time.monotonic() + settle_s
        while (problems := oracle.differences() + self._undelivered()) and time.monotonic() < deadline:
            time.sleep(2)
        report.problems = problems
        report.counts = {topic: len(events) for topic, events in sorted(oracle.results.items())}
        expected = {"sentiment", "signals", "alerts", "signs"} | (
            {DeadLetter.topic} if "poison" in report.faults else set()
        )
        report.problems += [f"the trial gave no `{topic}`" for topic in expected if not report.counts.get(topic)]
        return report.problems

    def _undelivered(self):
        store, problems = self.cluster.store, []
        lost = {self.load.url(n) for n in range(self.load.sent)} - {headline.url for headline in store.headlines()}
        if lost:
            problems.append(f"{len(lost)} of {self.load.sent} headlines sent are not in Redis")
        if "consume webhook" in self.others and (odd := self.site.alert_ids ^ {alert.id for alert in store.alerts()}):
            problems.append(f"the webhook and Redis differ in {len(odd)} alerts")
        return problems


def _film_an_empty_room(file):
    cv2 = opencv()
    video = cv2.VideoWriter(str(file), cv2.VideoWriter_fourcc(*"MJPG"), 10, (64, 48))
    for _ in range(100):
        video.write(np.zeros((48, 64, 3), np.uint8))
    video.release()
