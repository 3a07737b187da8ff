import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.infra.local import jars
from isyarat.infra.local.children import free_port
from isyarat.settings.core import LocalSettings


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    served = tmp_path / "mirror/org/x/lib/1/lib-1.jar"
    served.parent.mkdir(parents=True)
    served.write_bytes(b"jar")
    monkeypatch.setattr(
        jars, "pinned_jars", lambda: [jars.Jar("org.x", "lib", "1", hashlib.sha256(b"jar").hexdigest())]
    )
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    ) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        yield (
            served,
            LocalSettings(cache_dir=tmp_path / "cache", maven_repository=f"http://127.0.0.1:{site.server_port}"),
        )
        site.shutdown()


def test_a_jar_is_fetched_once_and_again_if_damaged(mirror, capsys):
    served, settings = mirror
    [cached] = jars.kafka_jars(settings)
    assert "1/1" in capsys.readouterr().err
    cached.write_bytes(b"ja")
    assert jars.kafka_jars(settings)[0].read_bytes() == b"jar"
    served.unlink()
    assert jars.kafka_jars(settings) == [cached]


def test_a_tampered_jar_is_refused_and_not_kept(mirror):
    served, settings = mirror
    served.write_bytes(b"evil")
    with pytest.raises(IsyaratError, match="SHA-256"):
        jars.kafka_jars(settings)
    assert not list((settings.cache_dir / "kafka").iterdir())


def test_a_download_that_hangs_can_be_stopped(mirror):
    stop = threading.Event()
    threading.Timer(0.2, stop.set).start()
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(KeyboardInterrupt):
        jars.kafka_jars(replace(mirror[1], maven_repository=f"http://127.0.0.1:{silent.getsockname()[1]}"), stop)
    assert not list((mirror[1].cache_dir / "kafka").iterdir())


def test_a_failed_download_says_why_and_what_else_to_do(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ISYARAT_LOCAL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("ISYARAT_LOCAL_MAVEN_REPOSITORY", f"http://127.0.0.1:{free_port()}")
    done = cli("demo", check=False)
    assert done.returncode == 1
    assert all(words in done.stderr for words in ("Connection refused", "--no-kafka", "kafka.brokers"))
    assert "Traceback" not in done.stderr
