"""The web server on a temporary Kafka and Redis: live events to 200 clients, every route on a full Redis, and its cost.

    python -m benchmarks.web [--clients 200] [--seconds 15]

Each client does what an open board does: it follows all market events and fetches the chart every three seconds.
One more is the board itself in Chromium, timed until the headline is in the page.
"""

import argparse
import asyncio
import gc
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count

import httpx
import numpy as np
import psutil
import uvloop

from isyarat.consumers.web.tokens import Grant, Tokens
from isyarat.events import LABELS, Word
from isyarat.hands import Packer
from isyarat.infra.connect import open_bus
from isyarat.infra.local.children import free_port
from isyarat.infra.local.stack import local_stack
from isyarat.infra.settings import Settings, load_settings
from isyarat.infra.store import Store
from isyarat.models.companies import load_companies
from isyarat.models.sign.synthesis import sample_signing
from tests.harness import eventually
from tests.web.chromium import launcher
from tests.web.results import Results, ago, alert, headline, sign, signal

HEADLINES, ALERTS, CAMERAS = 50_000, 10_000, 500
WINDOWS = ("1h", "1d", "1w")
WORDS = ("Laba", "Rugi", "Saham", "Melesat", "Anjlok", "Dividen", "Investor", "Asing", "Kuartal", "Pendapatan", "Bursa")
ROUTES = (
    "headlines",
    "headlines?limit=1000",
    "headlines?q=nothing",
    "headlines?ticker=BBCA&label=negative",
    "headlines?sector=Teknologi&q=dividen+asing&source=nobody",
    "alerts?q=nothing",
    "tickers?limit=1000",
    "tickers/BBCA",
    "signals?limit=1000",
    "market",
    "mood?step=3h",
    "mood?step=1d&points=100",
    "cameras",
    "cameras/camera-1/signs",
)
WATCH_PAGE = """() => {
  window.delays = [];
  new MutationObserver((changes) => {
    for (const node of changes.flatMap((change) => [...change.addedNodes])) {
      const sent = /Sent (\\d+)/.exec(node.textContent);
      if (sent) delays.push(Date.now() - sent[1] / 1000);
    }
  }).observe(document.getElementById("headlines"), { childList: true });
}"""


def fill(results: Results, tickers: list[str]) -> None:
    rng = random.Random(1)
    news = [
        headline(
            f"{' '.join(rng.sample(WORDS, 9))} {n}",
            rng.choice(LABELS),
            at=ago(days=rng.uniform(0, 30)),
            tickers={rng.choice(tickers): rng.choice(LABELS)},
            url=f"https://example.org/market/{n}/{'-'.join(rng.sample(WORDS, 7))}",
            source="Invented",
        )
        for n in range(HEADLINES)
    ]
    results.write(*news, *(alert(one.tickers[0].ticker, one) for one in news[:ALERTS]))
    results.write(*(signal(ticker, rng.choice(LABELS), window=window) for ticker in tickers for window in WINDOWS))
    spelled = {"raw": "HALO", "word": "HALO", "alternatives": ["HALUS"]}
    results.write(*(sign(Word, f"camera-{n}", **spelled) for n in range(CAMERAS) for _ in range(25)))


@contextmanager
def cost(server: psutil.Process, name: str) -> Iterator[None]:
    used, started = sum(server.cpu_times()[:2]), time.monotonic()
    yield
    share = (sum(server.cpu_times()[:2]) - used) / (time.monotonic() - started)
    print(f"{name}: {share:.1%} of a core, {server.memory_info().rss / 1e6:.0f} MB")


def time_routes(client: httpx.Client) -> None:
    calls = dict.fromkeys(ROUTES, ("GET", None)) | {"classify": ("POST", {"title": "Laba BCA Tumbuh 12%"})}
    for route, (method, body) in calls.items():
        times = []
        for _ in range(21):
            started = time.perf_counter()
            client.request(method, f"/api/v1/{route}", json=body).raise_for_status()
            times.append(1000 * (time.perf_counter() - started))
        print(f"  {route:58} median {np.median(times[1:]):5.1f} ms, first {times[0]:6.1f} ms")


def at_pace(per_second: float, seconds: float, action: Callable[[], None]) -> None:
    started = time.monotonic()
    for number in range(round(per_second * seconds)):
        time.sleep(max(0, started + number / per_second - time.monotonic()))
        action()


async def follow(port: int, delays: list[float], ready: asyncio.Barrier) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        # With HTTP/1.0 the body comes with no chunk marks inside it.
        writer.write(b"GET /api/v1/events HTTP/1.0\r\nHost: localhost\r\n\r\n")
        await reader.readuntil(b"event: ready")
        await ready.wait()
        rest = b""
        while chunk := await reader.read(1 << 20):
            now = time.time()
            whole, _, rest = (rest + chunk).rpartition(b"\n\n")
            delays += [1000 * now - int(sent) / 1000 for sent in re.findall(rb'"Sent (\d+)', whole)]


async def refetch_chart(port: int) -> None:
    await asyncio.sleep(random.uniform(0, 3))
    while True:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            writer.write(b"GET /api/v1/mood?step=3h HTTP/1.0\r\nHost: localhost\r\n\r\n")
            if not (await reader.read()).startswith(b"HTTP/1.1 200"):
                raise RuntimeError("the chart was refused")
        await asyncio.sleep(3)


async def fan_out(port: int, clients: int, publish: Callable[[], None]) -> list[float]:
    delays: list[float] = []
    ready = asyncio.Barrier(clients + 1)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(follow(port, delays, ready)) for _ in range(clients)]
        await ready.wait()
        tasks += [group.create_task(refetch_chart(port)) for _ in range(clients)]
        await asyncio.to_thread(publish)
        await asyncio.sleep(1)
        for task in tasks:
            task.cancel()
    return delays


def time_events(settings: Settings, results: Results, server: psutil.Process, clients: int, seconds: float) -> None:
    def one_headline() -> None:
        """With the nine signals that the market stage sends for it. The clock starts before Redis is written to."""
        subjects = {"BBCA": "ticker", "Keuangan": "sector", "MARKET": "market"}
        votes = [
            signal(name, "positive", window=each, kind=kind) for name, kind in subjects.items() for each in WINDOWS
        ]
        results.write(headline(f"Sent {time.time_ns() // 1000}", "positive", tickers={"BBCA": "positive"}), *votes)

    with launcher() as launch, ThreadPoolExecutor(1) as pool:
        page = launch().new_page()
        for rate in (5, 50):
            page.goto(settings.web.url)
            page.wait_for_selector("#state.on")
            page.evaluate(WATCH_PAGE)
            with cost(server, f"{clients} clients, {rate} headlines and {9 * rate} signals a second"):
                job = fan_out(settings.web.port, clients, lambda rate=rate: at_pace(rate, seconds, one_headline))
                delays = pool.submit(uvloop.run, job).result()
            sent = round(rate * seconds)
            for name, found, due in [("clients", delays, sent * clients), ("Chromium", page.evaluate("delays"), sent)]:
                median, p99, worst = np.percentile(found, [50, 99, 100])
                print(
                    f"  {name:9}{len(found)} of {due}: median {median:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms"
                )


def watch_cameras(settings: Settings, client: httpx.Client, server: psutil.Process, seconds: float) -> None:
    packer = Packer("camera", datetime.now(UTC))
    record = [one for frame in sample_signing("A", seed=0) for one in packer.add(frame)][2]
    ticks, seen = count(1), [0]
    with closing(open_bus(settings).publisher()) as publisher:

        def tenth_of_a_second() -> None:
            for number in range(CAMERAS):
                record.camera = f"camera-{number}"
                publisher.send(record)
            if next(ticks) % 10 == 0:
                seen.append(sum(bool(one["online"]) for one in client.get("/api/v1/cameras?limit=48").json()["items"]))

        with cost(server, f"an operator's page on {CAMERAS} signing cameras"):
            at_pace(10, seconds, tenth_of_a_second)
    print(f"  {seen[-1]} of the page's 48 were online")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        env = {"ISYARAT_LOCAL_DATA_DIR": folder, "ISYARAT_WEB_PORT": str(free_port()), "ISYARAT_CONFIG": os.devnull}
        with local_stack(load_settings(None, env), temporary=True) as stack, Store(stack.settings.redis) as store:
            settings = stack.settings
            results = Results(settings, store)
            fill(results, list(load_companies(settings)))
            env |= {"ISYARAT_KAFKA_BROKERS": settings.kafka.brokers[0], "ISYARAT_REDIS_URL": settings.redis.url or ""}
            child = stack.children.start([sys.executable, "-m", "isyarat", "serve"], env=env)
            server = psutil.Process(child.pid)
            token = {"Authorization": f"Bearer {Tokens(settings).issue(Grant('reader'))}"}
            with httpx.Client(base_url=settings.web.url, headers=token, timeout=60, trust_env=False) as client:

                def answers() -> bool:
                    with suppress(httpx.ConnectError):
                        return all(client.get(f"/api/v1/{name}").is_success for name in ("headlines", "alerts"))
                    return False

                eventually(answers)
                # A pause of this process would be counted against the server.
                gc.freeze()
                print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
                with cost(server, f"idle, with {HEADLINES} headlines"):
                    time.sleep(args.seconds)
                time_events(settings, results, server, args.clients, args.seconds)
                with cost(server, "routes, one request after another"):
                    time_routes(client)
                watch_cameras(settings, client, server, args.seconds)
            stack.children.stop(child)


if __name__ == "__main__":
    main()
