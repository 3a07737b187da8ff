"""Listening, and stopping when told to."""

import asyncio
import gc
import logging
import resource
import socket
import ssl
import threading
from contextlib import suppress

import uvicorn
import uvloop

from isyarat.consumers.web.app import create_app
from isyarat.consumers.web.services import Producer, Services
from isyarat.consumers.web.tasks import first_to_finish
from isyarat.errors import IsyaratError
from isyarat.infra.bus import Bus
from isyarat.infra.runtime import health
from isyarat.settings import Settings
from isyarat.settings.web import WebSettings, is_loopback

log = logging.getLogger(__name__)

NAME = "serve"
MAX_MESSAGE_BYTES = 2_048
_STALL_S = 30
_UNREAD_S = 60


def serve(settings: Settings, bus: Bus, producer: Producer, stop: threading.Event) -> None:
    web = settings.web
    services = Services(settings, bus, producer)
    config = uvicorn.Config(
        create_app(services),
        # Of Uvicorn's two parsers, only this one limits the size of headers.
        http="h11",
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        # Its debug lines would show headers, and so tokens.
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
        ssl_certfile=web.cert_file,
        ssl_keyfile=web.key_file,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise IsyaratError(f"cannot use `web.cert_file` and `web.key_file`, which must be PEM: {error}") from error
    if not is_loopback(web.host) and not web.url.startswith("https"):
        log.warning("this is plain HTTP: for other machines, tokens travel unencrypted and no browser opens a camera")
    # What is loaded by now stays for good. Left to the collector, it would stall every client at each full pass.
    gc.freeze()
    _allow_files(8 * web.max_streams)
    with _listen(web) as listener:
        uvloop.run(first_to_finish(services.run(), _answer(uvicorn.Server(config), listener, services, stop)))


def _listen(web: WebSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
    try:
        listener = socket.create_server((web.host, web.port), family=family)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise IsyaratError(f"cannot listen on {web.host}:{web.port}: {reason}; change `web.port`") from error
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Connections inherit it. A client that has taken nothing for this long is cut off, and can resume.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_S * 1000)
    return listener


def _allow_files(wanted: int) -> None:
    """The usual limit, 1,024 or less, is fewer than the clients that one server can hold."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


async def _answer(server: uvicorn.Server, listener: socket.socket, services: Services, stop: threading.Event) -> None:
    await services.broadcaster.tried.wait()
    serving = asyncio.create_task(server.serve([listener]))
    log.info("listening at %s/", services.settings.web.url)
    try:
        # On the main thread, Uvicorn hears of a signal first, and passes it on once it has stopped.
        while not (stop.is_set() or server.should_exit or serving.done()):
            health.beat(NAME, _STALL_S)
            await asyncio.sleep(0.25)
    finally:
        services.broadcaster.close()
        server.should_exit = True
        await serving
