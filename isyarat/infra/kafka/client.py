"""How to reach the cluster, said once for both client libraries."""

import ssl
from typing import Any

from isyarat.errors import IsyaratError
from isyarat.infra.settings.core import KafkaSettings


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


def unreachable(settings: KafkaSettings, error: Exception) -> str:
    return (
        f"cannot reach Kafka at {', '.join(settings.brokers)} ({error}); "
        "check `kafka.brokers`, and the TLS and SASL settings"
    )
