"""What a servable model folder holds."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from isyarat.errors import IsyaratError, check_format
from isyarat.events import Label
from isyarat.models.sentiment.cleaning import Cleaning

# Format 2 holds a model of tone alone. From 3, a model may also read the subjects that are marked in a text.
FORMAT = 3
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
    """`labels` names the graph's first outputs. Outputs with the same label add up.

    A model that `reads_subjects` has all the outputs in `outputs.py`, and a temperature for its subjects' labels.
    """

    format: int = FORMAT
    name: str
    digest: str
    cleaning: Cleaning
    max_tokens: Annotated[int, Meta(ge=3)]
    labels: Annotated[tuple[Label, ...], Meta(min_length=2)]
    precision: Precision
    temperature: Annotated[float, Meta(gt=0)] = 1.0
    reads_subjects: bool = False
    subject_temperature: Annotated[float, Meta(gt=0)] = 1.0


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / "config.json").is_file():
            raise IsyaratError(f"{folder} is a Hugging Face checkpoint; `isyarat export` makes it servable")
        raise IsyaratError(f"{folder} is not a sentiment model folder: it has no {MANIFEST}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        check_format(folder, msgspec.json.decode(text, type=_Version).format, FORMAT)
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise IsyaratError(f"{path} does not describe a sentiment model: {error}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
