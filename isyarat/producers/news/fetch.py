"""Fetching a source as a good guest: by its robots.txt, conditionally, and under our own name."""

import re
import time
from urllib.parse import urljoin

from protego import Protego

from isyarat.infra.http import AGENT, HttpError, Response, request
from isyarat.infra.urls import is_web_url
from isyarat.readers.feeds import MAX_FEED_BYTES
from isyarat.settings.news import NewsSettings

MAX_REDIRECTS = 5

_ROBOT = "Isyarat"
_ROBOTS_BYTES = 512_000
_ROBOTS_KEPT_S = 86_400
_ROBOTS_RETRY_S = 3_600
_CHALLENGE = re.compile(
    rb"<title>\s*(?:just a moment|attention required|access denied|tunggu sebentar|ddos-guard)"
    rb"|cf-chl|_cf_chl|captcha|request blocked|incapsula|internet ?positif",
    re.IGNORECASE,
)


def is_block_page(response: Response) -> bool:
    """Ask this only of an answer with no stories: ordinary pages have captchas too."""
    return "cf-mitigated" in response.headers or bool(_CHALLENGE.search(response.body[:50_000]))


class Fetcher:
    """For one source, so that a site that is slow to answer holds up no other."""

    def __init__(self, url: str, settings: NewsSettings) -> None:
        self._url, self._timeout_s = url, settings.timeout_s
        about = "; ".join(filter(None, ["news headline reader", settings.contact]))
        self._headers = {"User-Agent": f"{AGENT} ({about})"}
        self._conditions: dict[str, str] = {}
        self._robots: dict[str, tuple[Protego, float]] = {}
        self.crawl_delay_s = 0.0

    def fetch(self) -> Response | None:
        """None if nothing has changed since the answer last given to `remember`. Raises HttpError."""
        response = self._follow(self._url, time.monotonic() + self._timeout_s, robots=False)
        if response.status == 304 and self._conditions:
            return None
        if not response.ok:
            blocked = response.status == 403 or is_block_page(response)
            problem = (
                f"{'the site blocks us' if blocked else 'the site answers with an error'} (HTTP {response.status})"
            )
            raise HttpError(problem, response.retry_after_s)
        if not response.whole:
            raise HttpError(f"the answer has over {MAX_FEED_BYTES:,} bytes")
        return response

    def remember(self, response: Response | None) -> None:
        """Call this once an answer's stories are safe, or "not modified" would hide them. None asks for all again."""
        names = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
        given = response.headers if response else {}
        self._conditions = {ask: given[name] for name, ask in names.items() if name in given and given[name].isascii()}

    def _follow(self, url: str, deadline: float, *, robots: bool) -> Response:
        headers = self._headers if robots else self._headers | self._conditions
        for _ in range(MAX_REDIRECTS + 1):
            if not robots:
                self._ask_permission(url, deadline)
            limit = _ROBOTS_BYTES if robots else MAX_FEED_BYTES
            response = request(url, headers, timeout_s=deadline - time.monotonic(), max_bytes=limit)
            if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
                return response
            try:
                url = urljoin(url, response.headers["Location"])
            except ValueError:
                url = ""
            if not is_web_url(url):
                raise HttpError("it redirects to something that is no web address")
        raise HttpError(f"it redirects more than {MAX_REDIRECTS} times")

    def _ask_permission(self, url: str, deadline: float) -> None:
        rules = self._rules(urljoin(url, "/robots.txt"), deadline)
        if not rules.can_fetch(url, _ROBOT):
            raise HttpError("the site's robots.txt forbids this address")
        self.crawl_delay_s = min(rules.crawl_delay(_ROBOT) or 0, 86_400)

    def _rules(self, address: str, deadline: float) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and one that is out of reach allows nothing."""
        rules, expires = self._robots.get(address, (None, 0.0))
        if rules is not None and time.monotonic() < expires:
            return rules
        try:
            response = self._follow(address, deadline, robots=True)
            if response.status == 429 or response.status >= 500:
                raise HttpError(f"HTTP {response.status}", response.retry_after_s)
        except HttpError as error:
            if rules is None:
                raise HttpError(f"asking for robots.txt: {error}", error.retry_after_s) from error
            kept_s = _ROBOTS_RETRY_S
        else:
            rules = Protego.parse(response.body.decode("utf-8-sig", "replace") if response.ok else "")
            kept_s = _ROBOTS_KEPT_S
        if len(self._robots) > 2 * MAX_REDIRECTS:
            self._robots.clear()
        self._robots[address] = (rules, time.monotonic() + kept_s)
        return rules
