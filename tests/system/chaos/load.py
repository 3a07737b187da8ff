"""Steady input for both pipelines: headlines and cameras sent to Kafka, a feed, and a webhook to receive alerts."""

import json
import random
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from xml.sax.saxutils import escape

from msgspec.structs import replace

from isyarat.events import Frame, Headline, Landmarks
from isyarat.infra.bus import BusTimeoutError
from isyarat.producers import samples


class Site(ThreadingHTTPServer):
    """A news feed that keeps all of its stories, and a webhook."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stories, self.alert_ids = [], set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        """Its clients are being killed."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        items = "".join(
            f"<item><title>{escape(story.title)}</title><link>{story.url}</link>"
            f"<pubDate>{format_datetime(story.published_at)}</pubDate></item>"
            for story in self.server.stories
        )
        feed = f'<rss version="2.0"><channel><title>Chaos</title>{items}</channel></rss>'
        self.answer(feed.encode() if self.path == "/rss" else b"")

    def do_POST(self):
        self.server.alert_ids.add(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["id"])
        self.answer(b"")

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Camera:
    """A sample camera in real time, whose clock can be made to misbehave."""

    def __init__(self, name, script):
        self.name, self.script = name, script
        self.restart()

    def restart(self):
        self.records = samples.camera(self.script, datetime.now(UTC))
        self.began, self.shift_ms = time.monotonic(), 0
        self.due_ms, self.record = next(self.records)

    def due(self):
        while self.due_ms <= (time.monotonic() - self.began) * 1000:
            record = replace(self.record, camera=self.name)
            if isinstance(record, Landmarks):
                record.frames = [Frame(max(0, frame.t_ms + self.shift_ms), frame.hand) for frame in record.frames]
            yield record
            self.due_ms, self.record = next(self.records)


class Load(threading.Thread):
    def __init__(self, bus, seed, cameras=6, headlines_a_second=8, site=None):
        super().__init__(daemon=True)
        self.bus, self.site, self.rate = bus, site, headlines_a_second
        self.rng = random.Random(seed)
        scripts = list(samples.CAMERAS)
        self.cameras = [Camera(f"camera-{n}", scripts[n % len(scripts)]) for n in range(cameras)]
        self.lock, self.done = threading.Lock(), threading.Event()
        self.sent = 0
        self.disorder_until = 0
        self.finished = False

    def url(self, number):
        return f"https://news.example/story/{number}"

    def headlines(self):
        titles = (event.title for _, event in samples.news(datetime.now(UTC)))
        for number, title in zip(count(), titles):
            # Some are late by hours, and some claim to come from the future.
            age = timedelta(minutes=self.rng.choice([0] * 8 + [200, -200]))
            yield Headline(title=title, url=self.url(number), published_at=datetime.now(UTC) - age)

    def run(self):
        headlines, owed, last, recent = self.headlines(), 0, time.monotonic(), []
        with closing(self.bus.publisher()) as publisher:
            while not self.done.wait(0.02):
                now = time.monotonic()
                owed, last = owed + (now - last) * self.rate, now
                with self.lock:
                    events = [record for camera in self.cameras for record in camera.due()]
                while owed >= 1:
                    headline, owed, self.sent = next(headlines), owed - 1, self.sent + 1
                    headline.id = headline.url
                    (self.site.stories if self.site and self.sent % 20 == 0 else events).append(headline)
                recent = [*recent, *events][-50:]
                if now < self.disorder_until and recent:
                    events += self.rng.choices(recent, k=3)
                    self.rng.shuffle(events)
                for event in events:
                    publisher.send(event)
            while not self.finished:
                with suppress(BusTimeoutError):
                    publisher.flush()
                    self.finished = True

    def stop(self):
        self.done.set()
        self.join()
        assert self.finished, "the load itself lost records"
