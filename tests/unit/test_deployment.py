"""What can be checked of the container files and the pinned versions, with no container engine."""

import re
import tomllib
from itertools import chain
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from isyarat.cli.main import COMMANDS
from isyarat.infra.local.jars import pinned_jars
from isyarat.settings import load_settings
from tests.support.command_line import command_of

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
ROLES = {name: service for name, service in SERVICES.items() if "build" in service}
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_compose_runs_every_role():
    roles = {command for command in COMMANDS if re.match("produce (?!replay)|process|consume|serve", command)}
    assert {" ".join(service["command"]) for service in ROLES.values()} == roles


@pytest.mark.parametrize("name", ROLES)
def test_each_service_has_a_valid_command_settings_and_extras(name):
    service = ROLES[name]
    assert command_of(service["command"])
    variables = dict(re.findall(r"(ISYARAT_\w+)=(\S+)", DOCKERFILE)) | service["environment"]
    settings = load_settings(None, {key: re.sub(r"\$\{.*?\}", "x" * 32, value) for key, value in variables.items()})
    assert settings.kafka.brokers == ["kafka:9092"]
    assert f"127.0.0.1:{settings.monitor.port}/healthz" in DOCKERFILE
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.findall("[a-z]+", service["build"]["args"]["EXTRAS"])) <= set(extras)


def test_compose_runs_the_kafka_that_the_tests_run():
    [broker] = [jar for jar in pinned_jars() if jar.artifact == "kafka_2.13"]
    assert SERVICES["kafka"]["image"] == f"apache/kafka:{broker.version}"


def test_constraints_are_versions_alone_and_cover_every_dependency():
    """`make constraints` mends a failure."""
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+( ; .*)?", line) for line in lines)
    pins = [re.split("==| ;", line)[:2] for line in lines]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for needed in map(Requirement, chain(project["dependencies"], *project["optional-dependencies"].values())):
        versions = [version for name, version in pins if name == canonicalize_name(needed.name)]
        assert needed.name == "isyarat" or (versions and all(map(needed.specifier.contains, versions))), needed
