"""Listening, and stopping when told to."""

import asyncio
import logging
import socket
import ssl
import threading

import uvicorn
import uvloop

from isyarat.consumers.web.app import create_app
from isyarat.consumers.web.services import Services
from isyarat.errors import IsyaratError
from isyarat.infra import health
from isyarat.infra.bus import Bus
from isyarat.infra.settings import Settings
from isyarat.infra.settings.web import WebSettings, is_loopback

log = logging.getLogger(__name__)

NAME = "serve"
MAX_MESSAGE_BYTES = 2_048
_STALL_S = 30


def serve(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    web = settings.web
    services = Services(settings, bus)
    config = uvicorn.Config(
        create_app(services),
        http="httptools",
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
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
        log.warning("this is plain HTTP: tokens travel unencrypted, and browsers will not open a camera")
    with _listen(web) as listener:
        uvloop.run(_serve(uvicorn.Server(config), listener, services, stop))


def _listen(web: WebSettings) -> socket.socket:
    try:
        return socket.create_server((web.host, web.port), family=socket.AF_INET6 if ":" in web.host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise IsyaratError(
            f"cannot listen on {web.host}:{web.port}: {reason}; change `web.port` or `web.host`"
        ) from error


async def _serve(server: uvicorn.Server, listener: socket.socket, services: Services, stop: threading.Event) -> None:
    # Uvicorn's own `serve` would take over the signals, which belong to whoever runs this role.
    server.lifespan = server.config.lifespan_class(server.config)
    async with services.running():
        await server.startup([listener])
        try:
            while not stop.is_set():
                health.beat(NAME, _STALL_S)
                await server.on_tick(0)
                await asyncio.sleep(0.25)
        finally:
            health.forget(NAME)
            services.hub.close()
            await server.shutdown([listener])
