"""What we use of libraries beyond their documented interfaces. To set a name that has gone would fail in silence."""

import inspect
import pkgutil

import pytest

USED = {
    "faust:App": ["_create_directories", "_fetcher"],
    "faust.transport.consumer:ThreadDelegateConsumer": ["_thread", "_wait_next_records"],
    "faust.transport.drivers.aiokafka:AIOKafkaConsumerThread": ["_ensure_consumer"],
    "aiokafka:AIOKafkaConsumer": ["_fetcher", "_subscription"],
    "aiokafka.consumer.fetcher:Fetcher": ["_prefetch_backoff", "_proc_fetch_request"],
    "kafka:KafkaProducer": ["_sender", "force_close"],
    "uvicorn:Server": ["should_exit"],
}


@pytest.mark.parametrize(("owner", "name"), [(owner, name) for owner, names in USED.items() for name in names])
def test_the_library_itself_still_uses_the_name(owner, name):
    classes = inspect.getmro(pkgutil.resolve_name(owner))
    methods = (method for kind in classes for method in vars(kind).values() if inspect.isfunction(method))
    assert any(name in inspect.unwrap(method).__code__.co_names for method in methods)


@pytest.mark.parametrize(
    "name",
    [
        "_asgi.asgi_router:ASGIRouter.handle_routing",
        "_asgi.routing_trie.traversal:parse_path_params",
        "_kwargs.extractors:create_query_default_dict",
        "_parsers:parse_query_string",
        "_openapi.schema_generation.plugins.struct:StructSchemaPlugin.to_openapi_schema",
    ],
)
def test_litestar_still_has_the_name(name):
    assert pkgutil.resolve_name(f"litestar.{name}")


def test_kafka_python_still_logs_why_it_could_not_connect():
    from isyarat.infra.bus.kafka.client import REFUSAL_LINE

    assert REFUSAL_LINE in inspect.getsource(pkgutil.resolve_name("kafka.net.manager"))


def test_the_bundled_valkey_is_found_where_no_other_is_installed(monkeypatch):
    from isyarat.infra.local.redis_server import find_redis

    monkeypatch.setenv("PATH", "")
    assert find_redis().is_file()
