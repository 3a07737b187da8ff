"""Each route of the API on a Redis with the usual amount of data, and on one with ten times as much.

python -m benchmarks.web_routes
"""

import time
from statistics import median

from benchmarks.web_site import COMPANY_WITHOUT_NEWS, Site, full_site
from isyarat.events import derive_id
from tests.support.results import headline, signal

CALLS = 21
SHOWN = {
    "The latest 50 headlines": "GET /headlines",
    "Those of a company with no news": f"GET /headlines?ticker={COMPANY_WITHOUT_NEWS}",
    "A search for a word that none has": "GET /headlines?q=nowhere",
    "100 signals": "GET /signals",
    "100 cameras": "GET /cameras",
    "100 signs of the long history": "GET /cameras/busy/signs",
}
OTHERS = (
    "GET /headlines?sector=Teknologi&label=negative",
    "GET /headlines/{id}",
    "GET /alerts",
    "GET /alerts?rule=burst",
    "GET /tickers",
    "GET /tickers/BBCA",
    "GET /market",
    "GET /mood?step=1d&points=30",
    "POST /classify",
    "HEAD /events",
    "GET /cameras/busy",
    "POST /cameras/busy/reply",
    "DELETE /cameras/busy/reply",
    "GET /cameras/busy/link",
)
BODIES = {"/classify": {"title": "Laba BCA Tumbuh 12%"}, "/cameras/busy/reply": {"text": "Mohon tunggu"}}


def median_ms(site: Site, route: str) -> float:
    method, path = route.split()
    times = []
    for _ in range(CALLS):
        # News keeps coming, so no answer is served from what the call before left behind.
        title = f"Berita {time.time_ns()}"
        site.results.write(headline(title, tickers={"BBCA": "positive"}), signal("BBCA", "positive"))
        started = time.perf_counter()
        site.client.request(method, path.format(id=derive_id(title)), json=BODIES.get(path)).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def measure(scale: int) -> dict[str, str]:
    with full_site(scale) as site:
        times = {name: median_ms(site, route) for name, route in SHOWN.items()}
        times["The slowest other route"] = max(median_ms(site, route) for route in OTHERS)
        return {name: f"{ms:.1f} ms" for name, ms in times.items()} | {
            "From the server's start to its first list": f"{site.start_seconds:.1f} s",
            "Its memory, with the sentiment model loaded": f"{site.server.memory_info().rss / 1e6:.0f} MB",
        }


def main() -> None:
    usual, tenfold = measure(1), measure(10)
    print("| | Usual data | Ten times as much |\n| --- | --- | --- |")
    for name in usual:
        print(f"| {name} | {usual[name]} | {tenfold[name]} |")


if __name__ == "__main__":
    main()
