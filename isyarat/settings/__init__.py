"""All settings, from one TOML file and `ISYARAT_<SECTION>_<KEY>` variables. A variable wins over the file."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import field
from msgspec.inspect import CollectionType, DictType, StructType, UnionType, type_info

from isyarat.errors import IsyaratError
from isyarat.settings.camera import CameraSettings
from isyarat.settings.core import KafkaSettings, LocalSettings, MonitorSettings, RedisSettings, RetentionSettings
from isyarat.settings.delivery import DeliverySettings
from isyarat.settings.market import MarketSettings
from isyarat.settings.news import NewsSettings
from isyarat.settings.section import Section, in_words
from isyarat.settings.sentiment import SentimentSettings
from isyarat.settings.sign import SignSettings
from isyarat.settings.web import WebSettings

ENV_PREFIX = "ISYARAT_"
CONFIG_VARIABLE = "ISYARAT_CONFIG"
DEFAULT_FILE = Path("isyarat.toml")


class Settings(Section, frozen=True, kw_only=True):
    kafka: KafkaSettings = field(default_factory=KafkaSettings)
    redis: RedisSettings = field(default_factory=RedisSettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)
    monitor: MonitorSettings = field(default_factory=MonitorSettings)
    local: LocalSettings = field(default_factory=LocalSettings)
    news: NewsSettings = field(default_factory=NewsSettings)
    sentiment: SentimentSettings = field(default_factory=SentimentSettings)
    market: MarketSettings = field(default_factory=MarketSettings)
    delivery: DeliverySettings = field(default_factory=DeliverySettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    sign: SignSettings = field(default_factory=SignSettings)
    web: WebSettings = field(default_factory=WebSettings)


def find_file(given: Path | None, environ: Mapping[str, str] = os.environ) -> Path | None:
    """The file named by `--config`, else by ISYARAT_CONFIG, else `isyarat.toml` in this folder if there is one."""
    if given or environ.get(CONFIG_VARIABLE):
        return given or Path(environ[CONFIG_VARIABLE])
    return DEFAULT_FILE if DEFAULT_FILE.exists() else None


def load_settings(file: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    tables = _read(file) if file else {}
    folder = file.absolute().parent if file else Path.cwd()
    variables = {
        name: text for name, text in environ.items() if name.startswith(ENV_PREFIX) and name != CONFIG_VARIABLE
    }
    for name, text in variables.items():
        section, key, value = _parse_variable(name, text)
        # A section that is no table is reported below.
        if isinstance(table := tables.setdefault(section, {}), dict):
            table[key] = value

    def to_path(kind: type, value: Any) -> Path:
        if not isinstance(value, str | Path):
            raise TypeError("Expected a path in quotes")
        return folder / Path(value).expanduser()

    try:
        return msgspec.convert(tables, Settings, strict=False, dec_hook=to_path)
    except msgspec.ValidationError as error:
        place = re.search(r"`\$\.(\w+)(?:\.(\w+))?", str(error))
        prefix = f"{ENV_PREFIX}{place[1]}_{place[2] or ''}".upper() if place else None
        blamed = next((name for name in variables if name == prefix), file or "settings")
        raise IsyaratError(f"{blamed}: {_explain(str(error))}") from error


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise IsyaratError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise IsyaratError(f"{file}: not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise IsyaratError(f"{file}: not valid TOML: {error}") from error


def _keys() -> dict[str, tuple[str, str, Any]]:
    """Every setting's variable, with its section, key and type."""
    return {
        f"{ENV_PREFIX}{section.name}_{key.name}".upper(): (section.name, key.name, key.type)
        for section in msgspec.structs.fields(Settings)
        for key in msgspec.structs.fields(section.type)
    }


def _parse_variable(name: str, text: str) -> tuple[str, str, Any]:
    keys = _keys()
    if name not in keys:
        raise IsyaratError(f"{name} is not a setting{_suggest(name, list(keys))}")
    section, key, kind = keys[name]
    info = type_info(kind)
    options = info.types if isinstance(info, UnionType) else (info,)
    if not text and isinstance(info, UnionType) and info.includes_none:
        return section, key, None
    if any(isinstance(option, CollectionType | DictType | StructType) for option in options):
        if not text.lstrip().startswith(("[", "{")):
            return section, key, [item.strip() for item in text.split(",") if item.strip()]
        try:
            return section, key, tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError as error:
            raise IsyaratError(f"{name}: not a valid TOML value: {error}") from error
    if any(getattr(option, "cls", None) is Path for option in options):
        return section, key, Path(text).expanduser().absolute()
    return section, key, text


def _explain(problem: str) -> str:
    unknown = re.match(r"Object contains unknown field `(.*?)`(?: - at `\$\.(.*)`)?", problem)
    if not unknown:
        return in_words(problem).replace("`$.", "`")
    name = f"{unknown[2]}.{unknown[1]}" if unknown[2] else unknown[1]
    known = [dotted for section, key, _ in _keys().values() for dotted in (section, f"{section}.{key}")]
    return f"`{name}` is not a setting{_suggest(name, known)}"


def _suggest(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
    return f"; did you mean {close[0]}?" if close else ""
