"""TLS, SASL and access control, against a real broker and a real Redis."""

import logging
import os
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType

from isyarat.errors import IsyaratError
from isyarat.events import Headline
from isyarat.infra.bus.kafka import client as kafka_client
from isyarat.infra.bus.kafka.admin import admin_client, ensure_topics
from isyarat.infra.local.children import Children, free_port
from isyarat.infra.local.jars import kafka_jars
from isyarat.infra.local.kafka_server import KafkaServer
from isyarat.infra.local.redis_server import RedisServer
from isyarat.settings import load_settings
from isyarat.settings.core import KafkaSettings, LocalSettings
from tests.support.harness import Harness, eventually
from tests.support.tls import tls_proxy

_LOGIN = "org.apache.kafka.common.security.{}LoginModule required {};"


def _write_pem(leaf, file):
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file.write_bytes(pkcs8 + leaf.cert_chain_pems[0].bytes())
    return file


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("secure"), trustme.CA()
    authority.cert_pem.write_to_path(ca := folder / "ca.pem")
    server = _write_pem(authority.issue_cert("127.0.0.1"), folder / "server.pem")
    client = _write_pem(authority.issue_cert("client"), folder / "client.pem")
    with Children() as children:
        kafka = KafkaServer(children, folder / "kafka", kafka_jars(LocalSettings()))
        ports = {name: free_port() for name in ("SASL_SSL", "SASL_PLAINTEXT", "SSL")}
        more = "".join(f",{name}://127.0.0.1:{port}" for name, port in ports.items())
        kafka.properties["listeners"] += more
        kafka.properties["advertised.listeners"] += more
        kafka.properties |= {
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{n}:{n}" for n in ("PLAINTEXT", *ports))]
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": server,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": ca,
            "listener.name.ssl.ssl.client.auth": "required",
            "ssl.principal.mapping.rules": "RULE:^.*$/app/",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }
        for listener in ("sasl_ssl", "sasl_plaintext"):
            logins = {"plain": _LOGIN.format("plain.Plain", 'user_app="s3cret"')}
            logins |= dict.fromkeys(("scram-sha-256", "scram-sha-512"), _LOGIN.format("scram.Scram", ""))
            kafka.properties |= {
                f"listener.name.{listener}.{how}.sasl.jaas.config": jaas for how, jaas in logins.items()
            }
        kafka.start([f"--add-scram=SCRAM-SHA-{bits}=[name=app,password=s3cret]" for bits in (256, 512)])
        redis = RedisServer(children, folder / "redis", password="s3cret")
        redis.start()
        kafka.wait_until_ready()
        redis.wait_until_ready()
        owner = load_settings(None, {"ISYARAT_KAFKA_BROKERS": kafka.address, "ISYARAT_KAFKA_PARTITIONS": "1"})
        ensure_topics(owner)
        # Exactly the rights that the operations page lists. Creating topics is not among them.
        rights = {ResourceType.TOPIC: (ACLOperation.READ, ACLOperation.WRITE), ResourceType.GROUP: (ACLOperation.READ,)}
        with admin_client(owner) as admin:
            admin.create_acls(
                [
                    ACL(
                        "User:app",
                        "*",
                        operation,
                        ACLPermissionType.ALLOW,
                        ResourcePattern(kind, "isyarat.", ACLResourcePatternType.PREFIXED),
                    )
                    for kind, operations in rights.items()
                    for operation in operations
                ]
            )
        with tls_proxy(redis.port, server) as tls_port:
            redis_url = f"rediss://:s3cret@127.0.0.1:{tls_port}?ssl_ca_certs={ca}"
            yield SimpleNamespace(ports=ports, ca=ca, client=client, redis_url=redis_url)
        kafka.stop(0)


def environment(secure, listener, mechanism):
    env = {"ISYARAT_KAFKA_BROKERS": f"127.0.0.1:{secure.ports[listener]}", "ISYARAT_REDIS_URL": secure.redis_url}
    if "SSL" in listener:
        env |= {"ISYARAT_KAFKA_TLS": "true", "ISYARAT_KAFKA_CA_FILE": str(secure.ca)}
    if not mechanism:
        return env | {"ISYARAT_KAFKA_CERT_FILE": str(secure.client)}
    return env | {
        "ISYARAT_KAFKA_SASL_MECHANISM": mechanism,
        "ISYARAT_KAFKA_USERNAME": "app",
        "ISYARAT_KAFKA_PASSWORD": "s3cret",
    }


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [("SASL_SSL", "PLAIN"), ("SASL_SSL", "SCRAM-SHA-512"), ("SASL_PLAINTEXT", "SCRAM-SHA-256"), ("SSL", None)],
)
def test_one_set_of_settings_serves_both_clients_and_redis(secure, tmp_path, monkeypatch, capfd, listener, mechanism):
    for name, value in environment(secure, listener, mechanism).items():
        monkeypatch.setenv(name, value)
    title = f"Lewat {listener} {mechanism}"
    with Harness(tmp_path) as stack:
        stack.start("process", "market", "-v")
        stack.start("consume", "redis", "-v")
        stack.send(Headline(title=title))
        eventually(lambda: title in [headline.title for headline in stack.store.headlines()])
    assert "s3cret" not in capfd.readouterr().err


def test_missing_topics_are_named_with_the_commands_that_make_them(secure):
    env = environment(secure, "SASL_SSL", "PLAIN") | {"ISYARAT_KAFKA_PREFIX": "isyarat.new."}
    with pytest.raises(IsyaratError, match=r"(?s)missing: .*isyarat\.new\.signs.*uthorization.*kafka-topics\.sh"):
        ensure_topics(load_settings(None, env))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [({"ISYARAT_KAFKA_PASSWORD": "guess"}, "uthentication"), ({"ISYARAT_KAFKA_CA_FILE": ""}, "certificate")],
)
def test_a_refused_connection_names_its_cause(secure, cli, wrong, cause):
    done = cli("tail", "alerts", env=os.environ | environment(secure, "SASL_SSL", "PLAIN") | wrong, check=False)
    assert done.returncode == 1
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("login", [{}, {"sasl_mechanism": "PLAIN", "username": "app", "password": "guess"}])
def test_a_broker_that_only_hangs_up_may_have_refused_the_login(monkeypatch, login):
    monkeypatch.setattr(kafka_client._refusal, "cause", "socket disconnected")
    message = kafka_client.unreachable(KafkaSettings(**login), TimeoutError("Unable to bootstrap"))
    assert ("authentication" in message) == bool(login)


def test_a_last_attempt_that_times_out_does_not_hide_the_hang_ups(monkeypatch):
    monkeypatch.setattr(kafka_client._refusal, "cause", None)
    for cause in ("socket disconnected", "Request timed out after 262 ms"):
        record = logging.LogRecord("kafka", logging.WARNING, "", 0, kafka_client.REFUSAL_LINE, ("b", cause, 0.1), None)
        kafka_client._refusal.filter(record)
    login = KafkaSettings(sasl_mechanism="PLAIN", username="app", password="guess")
    assert "authentication" in kafka_client.unreachable(login, TimeoutError("Unable to bootstrap"))
