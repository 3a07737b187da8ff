import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Some tests import ONNX Runtime for themselves; this turns off its telemetry first.
import isyarat.models  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip for want of something outside the repository, except in CI, which must have it."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        unavailable("the real data is not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's settings or stored data."""
    for name in [name for name in os.environ if name.startswith("ISYARAT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ISYARAT_LOCAL_DATA_DIR", str(tmp_path / "isyarat-data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Run `isyarat` as a user does: `cli("classify", path).stdout`."""

    def run(*args, check=True, **options):
        done = subprocess.run(
            [sys.executable, "-m", "isyarat", *map(str, args)], capture_output=True, text=True, check=False, **options
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


def _local_stack(tmp_path_factory, env, **options):
    from isyarat.infra.local.stack import local_stack
    from isyarat.settings import load_settings

    env |= {"ISYARAT_LOCAL_DATA_DIR": str(tmp_path_factory.mktemp("servers")), "ISYARAT_KAFKA_PARTITIONS": "1"}
    return local_stack(load_settings(None, env), temporary=True, **options)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """One real Redis for all the tests of this process."""
    with _local_stack(tmp_path_factory, {}, use_kafka=False) as running:
        yield running.redis.url


@pytest.fixture(scope="session")
def kafka(tmp_path_factory, redis_url):
    """And one real Kafka."""
    with _local_stack(tmp_path_factory, {"ISYARAT_REDIS_URL": redis_url}) as running:
        yield running.kafka


@pytest.fixture
def stack(kafka, redis_url, isolated, monkeypatch, tmp_path):
    """Topics and Redis keys of this test's own on those servers. Commands that the test runs use them too."""
    from tests.support.harness import Harness

    prefix = f"t{uuid.uuid4().hex[:8]}"
    monkeypatch.setenv("ISYARAT_KAFKA_BROKERS", kafka.address)
    monkeypatch.setenv("ISYARAT_KAFKA_PREFIX", f"{prefix}.")
    monkeypatch.setenv("ISYARAT_KAFKA_PARTITIONS", "3")
    monkeypatch.setenv("ISYARAT_REDIS_URL", redis_url)
    monkeypatch.setenv("ISYARAT_REDIS_PREFIX", f"{prefix}:")
    with Harness(tmp_path) as ready:
        yield ready
