"""The web server on a full Redis: how soon live events reach 200 clients, and what it costs.

    python -m benchmarks.web [--clients 200] [--seconds 15]

Each client does what an open board does: it follows all market events and fetches the chart every three seconds.
One more is the board itself in Chromium, timed until the headline is in the page.
"""

import argparse
import asyncio
import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import count

import numpy as np
import uvloop

from benchmarks.web_site import CAMERAS, WINDOWS, Site, full_site
from isyarat.hands import Packer
from isyarat.infra.bus.connect import open_bus
from isyarat.models.sign.synthesis import sample_signing
from tests.support.chromium import launcher
from tests.support.results import headline, signal

WATCH_PAGE = """() => {
  window.delays = [];
  new MutationObserver((changes) => {
    for (const node of changes.flatMap((change) => [...change.addedNodes])) {
      const sent = /Sent (\\d+)/.exec(node.textContent);
      if (sent) delays.push(Date.now() - sent[1] / 1000);
    }
  }).observe(document.getElementById("headlines"), { childList: true });
}"""


def start_meter(site: Site) -> Callable[[], str]:
    """Returns a function that gives the server's share of a core since now, and its memory."""
    used, started = sum(site.server.cpu_times()[:2]), time.monotonic()

    def read() -> str:
        share = (sum(site.server.cpu_times()[:2]) - used) / (time.monotonic() - started)
        return f"{share:.1%}, {site.server.memory_info().rss / 1e6:.0f} MB"

    return read


def spread(delays: list[float], due: int) -> str:
    if len(delays) != due:
        raise RuntimeError(f"{len(delays)} headlines arrived, of {due}")
    return ", ".join(f"{delay:.0f} ms" for delay in np.percentile(delays, [50, 99]))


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


def time_events(site: Site, clients: int, seconds: float) -> None:
    def one_headline() -> None:
        """With the nine signals that the market stage sends for it. The clock starts before Redis is written to."""
        subjects = {"BBCA": "ticker", "Keuangan": "sector", "MARKET": "market"}
        votes = [
            signal(name, "positive", window=each, kind=kind) for name, kind in subjects.items() for each in WINDOWS
        ]
        site.results.write(headline(f"Sent {time.time_ns() // 1000}", "positive", tickers={"BBCA": "positive"}), *votes)

    with launcher() as launch, ThreadPoolExecutor(1) as pool:
        page = launch().new_page()
        for rate in (5, 50):
            page.goto(site.settings.web.url)
            page.wait_for_selector("#state.on")
            page.evaluate(WATCH_PAGE)
            cost, sent = start_meter(site), round(rate * seconds)
            job = fan_out(site.settings.web.port, clients, lambda rate=rate: at_pace(rate, seconds, one_headline))
            delays = spread(pool.submit(uvloop.run, job).result(), sent * clients)
            print(f"| {rate} headlines a second | {cost()} | {delays} | {spread(page.evaluate('delays'), sent)} |")


def watch_cameras(site: Site, seconds: float) -> None:
    packer = Packer("camera", datetime.now(UTC))
    record = [one for frame in sample_signing("A", seed=0) for one in packer.add(frame)][2]
    ticks, seen = count(1), [0]
    with closing(open_bus(site.settings).publisher()) as publisher:

        def tenth_of_a_second() -> None:
            for number in range(CAMERAS):
                record.camera = f"camera-{number}"
                publisher.send(record)
            if next(ticks) % 10 == 0:
                seen.append(
                    sum(bool(one["online"]) for one in site.client.get("cameras?q=camera&limit=48").json()["items"])
                )

        cost = start_meter(site)
        at_pace(10, seconds, tenth_of_a_second)
        print(f"| An operator's page on {CAMERAS} signing cameras | {cost()} | | |")
    if seen[-1] != 48:
        raise RuntimeError(f"only {seen[-1]} of the page's 48 cameras were online")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=15)
    args = parser.parse_args()
    with full_site() as site:
        print(
            f"| Load | Server's share of a core, memory | {args.clients} clients: median, p99 | Chromium: median, p99 |"
        )
        print("| --- | --- | --- | --- |")
        cost = start_meter(site)
        time.sleep(args.seconds)
        print(f"| Idle | {cost()} | | |")
        time_events(site, args.clients, args.seconds)
        watch_cameras(site, args.seconds)


if __name__ == "__main__":
    main()
