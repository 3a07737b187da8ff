"""How to reach the cluster, said once for both client libraries."""

import logging
import re
import ssl
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from kafka.errors import KafkaConnectionError, NodeNotReadyError

from isyarat.errors import IsyaratError
from isyarat.infra.bus import BusError
from isyarat.settings.core import KafkaSettings

REFUSAL_LINE = "Bootstrap connection to %s failed: %s (backoff %.2f secs)"
_TELLING = re.compile("authentication|sasl|certificate|refused", re.IGNORECASE)
# A cluster goes on listing a dead broker until its session runs out, which by default takes 9 s.
_LISTED_S = 15

_P = ParamSpec("_P")
_T = TypeVar("_T")


def tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    if not settings.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        raise IsyaratError(f"cannot load `kafka.ca_file`, `cert_file` or `key_file`: {error}") from error
    return context


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    """What every kafka-python client takes."""
    transport = "SSL" if settings.tls else "PLAINTEXT"
    return {
        "bootstrap_servers": settings.brokers,
        "client_id": "isyarat",
        "security_protocol": f"SASL_{transport}" if settings.sasl_mechanism else transport,
        "ssl_context": tls_context(settings),
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.password,
        "bootstrap_timeout_ms": 10_000,
        # By default the wait grows to 30 s, and work would resume that long after the broker had.
        "reconnect_backoff_max_ms": 1_000,
    }


def despite_a_dead_broker(ask: Callable[_P, _T]) -> Callable[_P, _T]:
    """For requests that kafka-python sends only once, to any broker that the cluster lists."""

    @wraps(ask)
    def until_answered(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        give_up = time.monotonic() + _LISTED_S
        while True:
            try:
                return ask(*args, **kwargs)
            except BusError as error:
                if time.monotonic() > give_up or not isinstance(
                    error.__cause__, KafkaConnectionError | NodeNotReadyError
                ):
                    raise
            time.sleep(0.25)

    return until_answered


def _how_telling(cause: object) -> tuple[bool, bool]:
    """A stated reason says more than a hang-up, and a hang-up more than the last attempt's running out of time."""
    return bool(_TELLING.search(str(cause))), "disconnected" in str(cause)


class _LastRefusal(logging.Filter):
    """kafka-python raises only "unable to bootstrap". The cause, such as a wrong password, is in its log alone."""

    cause: object = None

    def filter(self, record: logging.LogRecord) -> bool:
        if record.msg == REFUSAL_LINE and isinstance(record.args, tuple):
            # Some attempts end in a bare timeout or disconnect, which must not hide what the others were told.
            self.cause = max(record.args[1], self.cause, key=_how_telling)
        return logging.getLogger("kafka").isEnabledFor(record.levelno)


_refusal = _LastRefusal()
logging.getLogger("kafka.net.manager").addFilter(_refusal)
logging.getLogger("kafka.net.manager").setLevel(logging.WARNING)


def unreachable(settings: KafkaSettings, error: Exception) -> str:
    cause = _refusal.cause if "bootstrap" in str(error) else None
    _refusal.cause = None
    # A broker hangs up as it refuses a login, and kafka-python may notice that before it reads the refusal.
    if settings.sasl_mechanism and "disconnected" in str(cause):
        cause = f"{cause}, as when authentication fails"
    return (
        f"cannot reach Kafka at {', '.join(settings.brokers)} ({cause or error}); "
        "check `kafka.brokers`, and the TLS and SASL settings"
    )
