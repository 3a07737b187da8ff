"""Kafka's jars: fetched once from Maven Central, checked against pinned hashes, and cached."""

import hashlib
import logging
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from importlib.resources import files
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from isyarat.errors import IsyaratError, needs_extra
from isyarat.infra.runtime.logs import scrub
from isyarat.settings.core import LocalSettings

log = logging.getLogger(__name__)


class Jar(NamedTuple):
    group: str
    artifact: str
    version: str
    sha256: str

    @property
    def file_name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"

    def matches(self, file: Path) -> bool:
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256


def pinned_jars() -> list[Jar]:
    lines = files(__package__).joinpath("kafka-jars.txt").read_text().splitlines()
    return [Jar(*line.replace(":", " ").split()) for line in lines if not line.startswith("#")]


def kafka_jars(settings: LocalSettings, stop: threading.Event | None = None) -> list[Path]:
    jars, folder = pinned_jars(), settings.cache_dir / "kafka"
    if missing := [jar for jar in jars if not jar.matches(folder / jar.file_name)]:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            _download(missing, folder, settings.maven_repository, stop or threading.Event())
        except (OSError, RuntimeError) as error:
            raise IsyaratError(
                f"could not download Apache Kafka: {scrub(str(error))}\n"
                "Run with --no-kafka to do without it, use your own broker with `kafka.brokers` "
                "(ISYARAT_KAFKA_BROKERS), or name a Maven mirror in `local.maven_repository`."
            ) from error
    return [folder / jar.file_name for jar in jars]


def _download(jars: Sequence[Jar], folder: Path, repository: str | None, stop: threading.Event) -> None:
    log.info("downloading Apache Kafka (44 MB, once) to %s", folder)
    columns = (TextColumn("Kafka's jars"), BarColumn(), MofNCompleteColumn())
    with (
        tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch,
        Progress(*columns, console=Console(stderr=True)) as progress,
        # Unlike an executor's, its threads do not hold up an exit.
        ThreadPool(6) as pool,
    ):
        task = progress.add_task("", total=len(jars))
        # Only Maven itself understands the mirrors, proxies and logins in its settings.
        use_maven = not repository and (Path.home() / ".m2/settings.xml").exists() and shutil.which("mvn")
        fetch = _with_maven(jars, Path(scratch)) if use_maven else _with_jgo(Path(scratch), repository)
        for jar, fetching in [(jar, pool.apply_async(fetch, [jar])) for jar in jars]:
            while not fetching.ready():
                if stop.wait(0.02):
                    raise KeyboardInterrupt
            if not jar.matches(file := fetching.get()):
                raise RuntimeError(f"{jar.file_name} does not have the SHA-256 hash that Isyarat pins")
            file.replace(folder / jar.file_name)
            progress.advance(task)


def _with_jgo(scratch: Path, repository: str | None) -> Callable[[Jar], Path]:
    with needs_extra("local"):
        from jgo.maven import MavenContext

    remotes = {"mirror": repository.rstrip("/")} if repository else None
    maven = MavenContext(repo_cache=scratch, local_repos=[], remote_repos=remotes, timeout=30)
    return lambda jar: maven.project(jar.group, jar.artifact).at_version(jar.version).artifact().resolve()


def _with_maven(jars: Sequence[Jar], scratch: Path) -> Callable[[Jar], Path]:
    dependencies = "".join(
        f"<dependency><groupId>{jar.group}</groupId><artifactId>{jar.artifact}</artifactId>"
        f"<version>{jar.version}</version></dependency>"
        for jar in jars
    )
    (scratch / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>isyarat</groupId><artifactId>kafka</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
    )
    command = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DexcludeTransitive", f"-DoutputDirectory={scratch}"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError((done.stdout + done.stderr).strip().partition("\n")[0])
    return lambda jar: scratch / jar.file_name
