"""Each route of the API on a Redis with the usual amount of data, and on one with ten times as much.

python -m benchmarks.web_routes
"""

import time
from statistics import median

from benchmarks.web_site import COMPANY_WITHOUT_NEWS, Site, full_site
from isyarat.events import derive_id
from tests.web.results import headline, signal

CALLS = 21
ROUTES = (
    "GET /headlines",
    f"GET /headlines?ticker={COMPANY_WITHOUT_NEWS}",
    "GET /headlines?sector=Teknologi&label=negative",
    "GET /headlines?q=nowhere",
    "GET /headlines/{id}",
    "GET /alerts?rule=burst",
    "GET /tickers",
    "GET /tickers/BBCA",
    "GET /signals",
    "GET /market",
    "GET /mood?step=1d&points=30",
    "POST /classify",
    "HEAD /events",
    "GET /cameras",
    "GET /cameras/busy",
    "GET /cameras/busy/signs",
    "POST /cameras/busy/reply",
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
        figures = {f"`{route.removeprefix('GET ')}`": f"{median_ms(site, route):.1f} ms" for route in ROUTES}
        return figures | {"The server's memory after these": f"{site.server.memory_info().rss / 1e6:.0f} MB"}


def main() -> None:
    usual, tenfold = measure(1), measure(10)
    print("| Route | Usual data | Ten times as much |\n| --- | --- | --- |")
    for name in usual:
        print(f"| {name} | {usual[name]} | {tenfold[name]} |")


if __name__ == "__main__":
    main()
