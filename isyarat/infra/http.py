"""One HTTP request, with a deadline on the whole of it and a cap on the answer. No error shows the address."""

import asyncio
import os
import random
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

AGENT = f"Isyarat/{version('isyarat')}"
_MAX_RETRY_AFTER_S = 86_400


class HttpError(Exception):
    """A request failed. The server may have asked us to stay away for `retry_after_s`."""

    def __init__(self, problem: str, retry_after_s: float = 0) -> None:
        super().__init__(problem)
        self.retry_after_s = min(retry_after_s, _MAX_RETRY_AFTER_S)


class Response(NamedTuple):
    """`whole` is false where the body went past the cap, and is cut there."""

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    whole: bool

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after_s(self) -> float:
        text = self.headers.get("Retry-After", "").strip()
        try:
            if until := parsedate_tz(text):
                # By the server's own clock, which may differ from ours.
                sent = parsedate_tz(self.headers.get("Date", ""))
                return max(0, mktime_tz(until) - (mktime_tz(sent) if sent else time.time()))
            return max(0, float(text))
        except (ValueError, OverflowError):
            return 0


def request(
    url: str, headers: Mapping[str, str], *, body: bytes | None = None, timeout_s: float, max_bytes: int
) -> Response:
    """GET, or POST given a body. Redirects are not followed. `max_bytes` counts after decompression."""

    # The blocking clients time each read alone, so a server that drips bytes would hold them for ever.
    async def exchange() -> Response:
        method, sent = "GET" if body is None else "POST", {"User-Agent": AGENT, **headers}
        async with (
            asyncio.timeout(timeout_s),
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), max_field_size=65_536) as session,
            session.request(method, url, headers=sent, data=body, allow_redirects=False, proxy=_proxy(url)) as answer,
        ):
            content = bytearray()
            while len(content) <= max_bytes and (chunk := await answer.content.read(65_536)):
                content += chunk
            return Response(url, answer.status, answer.headers, bytes(content[:max_bytes]), len(content) <= max_bytes)

    try:
        return asyncio.run(exchange())
    except TimeoutError:
        problem = "no complete answer came in time"
    except aiohttp.ClientConnectorCertificateError:
        problem = "its TLS certificate is not trusted, or is for another name"
    except aiohttp.ClientSSLError:
        problem = "the TLS handshake failed"
    except aiohttp.ClientConnectorDNSError:
        problem = "its host name is not found"
    except OSError as error:
        problem = f"the connection failed ({os.strerror(error.errno) if error.errno else type(error).__name__})"
    except (aiohttp.ClientError, ValueError) as error:
        problem = f"the exchange broke off ({type(error).__name__})"
    raise HttpError(problem)


def _proxy(url: str) -> str | None:
    """aiohttp's `trust_env` would find it too, but would also hand the default login of ~/.netrc to every site."""
    parts = urlsplit(url)
    return None if proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)


def backoff(failures: int, first_s: float, longest_s: float) -> float:
    """A wait that doubles, with jitter so that those who failed together do not return together."""
    return min(longest_s, first_s * 2.0 ** min(failures - 1, 30)) * random.uniform(1, 1.2)
