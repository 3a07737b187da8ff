"""What a servable model folder holds."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from isyarat.errors import IsyaratError
from isyarat.events import Label
from isyarat.models.sentiment.cleaning import Cleaning

# In format 1 every graph takes texts of one length. From 2, a graph may take them end to end.
FORMAT = 2
MANIFEST = "model.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.bin"
# Both graphs read the one file of weights.
GRAPHS = {"cpu": "cpu.onnx", "cuda": "cuda.onnx"}
FILES = (WEIGHTS, *GRAPHS.values(), TOKENIZER, MANIFEST)

Precision = Literal["int8", "float32"]


class _Version(Struct):
    format: int


class Manifest(Struct, frozen=True, kw_only=True):
    """`labels` has one entry for each output of the graph. Outputs with the same label add up."""

    format: int = FORMAT
    name: str
    digest: str
    cleaning: Cleaning
    max_tokens: Annotated[int, Meta(ge=3)]
    labels: Annotated[tuple[Label, ...], Meta(min_length=2)]
    precision: Precision
    temperature: Annotated[float, Meta(gt=0)] = 1.0


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / "config.json").is_file():
            raise IsyaratError(f"{folder} is a Hugging Face checkpoint; `isyarat export` makes it servable")
        raise IsyaratError(f"{folder} is not a sentiment model folder: it has no {MANIFEST}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            raise IsyaratError(f"{folder} has format {found} and this release reads up to {FORMAT}; upgrade Isyarat")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise IsyaratError(f"{path} does not describe a sentiment model: {error}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
