"""What the web benchmarks measure: `isyarat serve` on a temporary Kafka, and a Redis full of invented results."""

import gc
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import httpx
import psutil

from isyarat.consumers.web.auth.tokens import Grant, Tokens
from isyarat.events import LABELS, Word
from isyarat.infra.local.children import free_port
from isyarat.infra.local.stack import local_stack
from isyarat.infra.redis.reader import Store
from isyarat.models.companies import load_companies
from isyarat.settings import Settings, load_settings
from tests.support.harness import eventually
from tests.support.results import Results, ago, alert, headline, sign, signal

# The usual amounts. All but the cameras are as much as Redis keeps by default.
HEADLINES, ALERTS, CAMERAS, LONGEST_HISTORY = 50_000, 10_000, 500, 1_000
WINDOWS = ("1h", "1d", "1w")
COMPANY_WITHOUT_NEWS = "ZYRX"
WORDS = ("Laba", "Rugi", "Saham", "Melesat", "Anjlok", "Dividen", "Investor", "Asing", "Kuartal", "Pendapatan", "Bursa")


class Site(NamedTuple):
    settings: Settings
    results: Results
    client: httpx.Client
    server: psutil.Process
    start_seconds: float


def fill(results: Results, tickers: list[str], scale: int) -> None:
    rng, total = random.Random(1), HEADLINES * scale
    for start in range(0, total, 1_000):
        news = [
            headline(
                f"{' '.join(rng.sample(WORDS, 9))} {n}",
                rng.choice(LABELS),
                at=ago(days=30 * (1 - n / total)),
                tickers={rng.choice(tickers): rng.choice(LABELS)},
                url=f"https://example.org/market/{n}/laba-saham-melesat-dividen-investor-asing-kuartal",
                source="Invented",
            )
            for n in range(start, start + 1_000)
        ]
        results.write(*news, *(alert(one.tickers[0].ticker, one) for one in news[:: HEADLINES // ALERTS]))
    subjects = [*(f"{ticker}{copy}" for copy in range(1, scale) for ticker in tickers), *tickers]
    results.write(*(signal(subject, rng.choice(LABELS), window=window) for subject in subjects for window in WINDOWS))
    spelled = {"raw": "HALO", "word": "HALO", "alternatives": ["HALUS"]}
    results.write(*(sign(Word, "busy", f"v{n // 25}", **spelled) for n in range(LONGEST_HISTORY * scale)))
    results.write(*(sign(Word, f"camera-{n}", **spelled) for n in range(CAMERAS * scale) for _ in range(25)))


@contextmanager
def full_site(scale: int = 1) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        env = {
            "ISYARAT_CONFIG": os.devnull,
            "ISYARAT_LOCAL_DATA_DIR": folder,
            "ISYARAT_WEB_PORT": str(free_port()),
            "ISYARAT_WEB_REQUESTS_PER_SECOND": "10000",
            "ISYARAT_REDIS_MAX_HEADLINES": str(HEADLINES * scale),
            "ISYARAT_REDIS_MAX_ALERTS": str(ALERTS * scale),
            "ISYARAT_REDIS_MAX_SIGNS": str(LONGEST_HISTORY * scale),
        }
        with local_stack(load_settings(None, env), temporary=True) as stack, Store(stack.settings.redis) as store:
            settings = stack.settings
            results = Results(settings, store)
            fill(results, [ticker for ticker in load_companies(settings) if ticker != COMPANY_WITHOUT_NEWS], scale)
            env |= {"ISYARAT_KAFKA_BROKERS": settings.kafka.brokers[0], "ISYARAT_REDIS_URL": settings.redis.url or ""}
            started = time.monotonic()
            child = stack.children.start([sys.executable, "-m", "isyarat", "serve"], env=env)
            token = {"Authorization": f"Bearer {Tokens(settings).issue(Grant('operator'))}"}
            with httpx.Client(
                base_url=f"{settings.web.url}/api/v1", headers=token, timeout=120, trust_env=False
            ) as client:
                eventually(lambda: _answers(client))
                # A pause of this process would be counted against the server.
                gc.freeze()
                yield Site(settings, results, client, psutil.Process(child.pid), time.monotonic() - started)
            stack.children.stop(child)


def _answers(client: httpx.Client) -> bool:
    with suppress(httpx.ConnectError):
        return client.get("headlines").is_success and client.get("alerts").is_success
    return False
