from pathlib import Path

import pytest
from msgspec.inspect import Field, StrType, Type, type_info
from msgspec.structs import astuple

from isyarat.errors import IsyaratError
from isyarat.settings import Settings, find_file, load_settings
from isyarat.settings.section import in_words


def load(tmp_path, text="", encoding="utf-8", **environ):
    file = tmp_path / "conf" / "isyarat.toml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding=encoding)
    return load_settings(file, environ)


def test_nothing_gives_the_defaults(tmp_path):
    assert load(tmp_path) == load_settings(None, {}) == Settings()


def test_a_variable_wins_over_the_file(tmp_path):
    settings = load(
        tmp_path,
        '[kafka]\npartitions = 2\nprefix = "a."\n[redis]\nurl = "redis://x"',
        ISYARAT_KAFKA_PARTITIONS="12",
        ISYARAT_KAFKA_BROKERS="a:1, b:2",
        ISYARAT_KAFKA_TLS="true",
        ISYARAT_REDIS_URL="",
        ISYARAT_REDIS_PREFIX="007",
        ISYARAT_NEWS_SOURCES="[]",
    )
    kafka = settings.kafka
    assert (kafka.partitions, kafka.prefix, kafka.brokers, kafka.tls) == (12, "a.", ["a:1", "b:2"], True)
    assert (settings.redis.url, settings.redis.prefix, settings.news.sources) == (None, "007", [])


def test_paths_follow_the_file_and_variables_follow_the_shell(tmp_path):
    settings = load(tmp_path, '[local]\ndata_dir = "data"', ISYARAT_LOCAL_CACHE_DIR="cache")
    assert (settings.local.data_dir, settings.local.cache_dir) == (tmp_path / "conf/data", tmp_path / "cache")


def test_a_file_saved_by_notepad(tmp_path):
    assert load(tmp_path, "[kafka]\r\npartitions = 2\r\n", "utf-8-sig").kafka.partitions == 2


@pytest.mark.parametrize(
    ("text", "environ", "message"),
    [
        ('[kafka]\nbroker = "a:1"', {}, "`kafka.broker` is not a setting; did you mean kafka.brokers"),
        ("[kafak]", {}, "`kafak` is not a setting"),
        ("[kafka]\npartitions = 0", {}, r"isyarat.toml: .*>= 1.*kafka.partitions"),
        ("[kafka", {}, "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("kafka = 3", {"ISYARAT_KAFKA_TLS": "true"}, "Expected `object`"),
        ('[kafka]\nusername = "a"', {}, "go together"),
        ("[local]\ndata_dir = 3", {}, "a path in quotes"),
        ("", {"ISYARAT_KAFKA_BROKER": "a:1"}, "did you mean ISYARAT_KAFKA_BROKERS"),
        ("", {"ISYARAT_KAFKA_PARTITIONS": "many"}, "^ISYARAT_KAFKA_PARTITIONS: "),
        ('[[camera.sources]]\nname = "Loket 1"\ndevice = 0', {}, r"a name with no spaces.*camera.sources\[0\].name"),
        ('[[camera.sources]]\nname = "a"\ndevice = "video0"', {}, "a webcam's number, or a path"),
        ("", {"ISYARAT_KAFKA_BROKERS": "localhost"}, "^ISYARAT_KAFKA_BROKERS: Expected a host and port"),
        ('[news]\ncontact = "Budi (IT)"', {}, "no round brackets"),
        ('[web]\npublic_url = "https://a.test/kios"', {}, "URL with no path"),
    ],
)
def test_a_fault_is_named(tmp_path, text, environ, message):
    with pytest.raises(IsyaratError, match=message):
        load(tmp_path, text, **environ)


def patterns_in(info):
    if isinstance(info, StrType) and info.pattern:
        yield info.pattern
    elif isinstance(info, Type | Field | tuple):
        for part in info if isinstance(info, tuple) else astuple(info):
            yield from patterns_in(part)


def test_no_rule_is_shown_as_a_regular_expression():
    patterns = list(patterns_in(type_info(Settings)))
    assert len(patterns) > 10
    assert [one for one in patterns if "regex" in in_words(f"`str` matching regex {one!r}")] == []


@pytest.mark.parametrize(("typed", "device"), [("0", 0), ('"0"', 0), ('"12"', 12), ('"/dev/video2"', "/dev/video2")])
def test_a_webcam_s_number_may_be_in_quotes(tmp_path, typed, device):
    assert load(tmp_path, f'[[camera.sources]]\nname = "a"\ndevice = {typed}').camera.sources[0].device == device


@pytest.mark.parametrize("password", ["/hunter2", "12/hunter2", "#hunter2", "7?hunter2", "a@b/hunter2", "1/a?hunter2"])
@pytest.mark.parametrize("url", ["redis://:{}@host:6379", "unix://:{}@/run/redis.sock"])
def test_a_redis_password_that_would_pass_for_an_address_is_refused_unseen(url, password):
    with pytest.raises(IsyaratError, match="percent-encode") as refusal:
        load_settings(None, {"ISYARAT_REDIS_URL": url.format(password)})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("redis://me:hunter 2@x@host:1/3", "redis://host:1/3"),
        ("rediss://host/0?password=hunter@2", "rediss://host/0"),
        ("unix://:hunter2@/run/redis.sock", "unix:///run/redis.sock"),
        ("unix://me:hunter2@/run/redis@a/redis.sock?password=hunter@2", "unix:///run/redis@a/redis.sock"),
        ("unix:///run/redis@a/redis.sock", "unix:///run/redis@a/redis.sock"),
    ],
)
def test_a_redis_address_is_shown_without_its_login(url, address):
    assert load_settings(None, {"ISYARAT_REDIS_URL": url}).redis.address == address


def test_which_file_is_read():
    assert find_file(None, {}) is None
    Path("isyarat.toml").touch()
    assert find_file(None, {}) == Path("isyarat.toml")
    assert find_file(None, {"ISYARAT_CONFIG": "b.toml"}) == Path("b.toml")
    assert find_file(Path("c.toml"), {"ISYARAT_CONFIG": "b.toml"}) == Path("c.toml")


def test_a_missing_file_is_one_line(cli):
    done = cli("tail", "alerts", "--config", "none.toml", check=False)
    assert (done.returncode, done.stderr) == (1, "isyarat: none.toml: No such file or directory\n")
