"""From a PyTorch classifier to a servable folder, which is kept only if it gives PyTorch's answers."""

import hashlib
import logging
import random
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.events import Label
from isyarat.models.export import bert_graph, traced_graph
from isyarat.models.export.graph import Graph, WeightFile
from isyarat.models.export.levels import Levels, measure_levels
from isyarat.models.runtime import Device, open_session
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.cleaning import Cleaning, clean
from isyarat.models.sentiment.folder import FILES, GRAPHS, TOKENIZER, WEIGHTS, Manifest, Precision, write_manifest
from isyarat.models.sentiment.marking import read_positions
from isyarat.models.sentiment.model import graph_inputs
from isyarat.models.sentiment.outputs import LABEL, Table, to_probabilities
from isyarat.models.training.sentiment.calibration import calibrated
from isyarat.models.training.sentiment.labelled import Row, label_named
from isyarat.models.training.sentiment.loop import predict_logits
from isyarat.models.training.sentiment.pretrained import CLEANING_KEY, load_classifier, marker_ids, max_tokens, tokenise
from isyarat.models.training.sentiment.task import Example, Task
from isyarat.settings import Settings

log = logging.getLogger(__name__)

BATCH_SIZES = (1, 3, 64)
# The most that a float32 logit may differ from PyTorch's.
EXACT = 2e-3
# The most probability that rounding may move from one label to another, on average over the texts.
ROUNDED = 0.02
# Fixed scales are quicker than one for each token, and are kept if they move no more than this.
UNNOTICED = 0.005
# Of the calibration rows: how many are compared with PyTorch, and how many help to set those scales.
CHECKED = 400
MEASURED = 50

_PROBES = (
    "IHSG Ditutup Menguat 1,2%, Saham Bank Jadi Penopang",
    "Laba <issuer> Anjlok 40% pada Kuartal III, <ihsg> Tetap Naik",
    "Bursa Umumkan Jadwal Libur Perdagangan Tahun Depan",
    "Rupiah Melemah ke Rp16.450/US$, Investor Asing Kabur?",
    "Produsen Nikel Bagi Dividen Besar-Besaran, Catat Tanggalnya!",
    "Gagal Bayar Obligasi, Pengembang Properti Digugat Pailit",
    "Begini Cara Membuka Rekening Efek untuk Pemula",
    "Harga Batu Bara Naik, tapi Ekspor Masih Lesu",
    "Kredit Tumbuh Dua Digit, Bank Daerah Cetak Rekor Laba",
    "OJK Cabut Izin Usaha Perusahaan Pembiayaan",
    "RUPS Tunjuk Direktur Keuangan Baru",
    "saham ini cuan terus, gas lagi 🚀",
    "Shares fall as profit misses forecasts",
    "A wonderful year for investors",
    "SAHAM AMBRUK",
    "Emas",
)


def export_checkpoint(
    source: str,
    out: Path,
    *,
    labels: str | None = None,
    cleaning: Cleaning | None = None,
    precision: Precision | None = None,
    calibration: Sequence[Row] = (),
    settings: Settings | None = None,
) -> Manifest:
    require_vacant(out)
    model, tokenizer = load_classifier(source)
    recorded = getattr(model.config, CLEANING_KEY, None)
    if recorded and cleaning and recorded != cleaning:
        raise IsyaratError(f"{source} was trained with the cleaning `{recorded}`; leave --cleaning out")
    names = [name for _, name in sorted(model.config.id2label.items())]
    if not (recorded or cleaning):
        log.info("texts will reach the model as they are; if it was trained on cleaned text, give --cleaning")
    task = Task.with_companies(settings or Settings()) if marker_ids(model) else Task(recorded or cleaning or "none")
    return export(
        model,
        tokenizer,
        out,
        labels=map_labels(names[LABEL] if task.linker else names, labels),
        cleaning=task.cleaning,
        precision=precision,
        calibration=task.examples(calibration),
    )


def map_labels(names: Sequence[str], given: str | None) -> tuple[Label, ...]:
    """The meaning of each output: from `NAME=label,…` or `label,…` in output order, else from names that say it."""
    meanings = list(names)
    if given:
        entries = [[part.strip() for part in entry.rsplit("=", 1)] for entry in given.split(",")]
        by_name = {entry[0]: entry[1] for entry in entries if len(entry) == 2}
        if len(entries) != len(names) or (by_name and set(by_name) != set(names)):
            raise IsyaratError(f"--labels must give one label for each of the outputs {', '.join(names)}")
        meanings = [by_name[name] for name in names] if by_name else [entry[0] for entry in entries]
    labels = tuple(label for meaning in meanings if (label := label_named(meaning)))
    if len(labels) < len(names):
        example = ",".join(f"{name}=…" for name in names)
        raise IsyaratError(
            f"cannot tell what {', '.join(m for m in meanings if not label_named(m))} means; "
            f"give --labels '{example}' with negative, neutral or positive for each"
        )
    for name, label in zip(names, labels, strict=True):
        if label_named(name) not in (None, label):
            raise IsyaratError(f"--labels calls the output `{name}` {label}; correct it, or the model's config.json")
    return labels


def require_vacant(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise IsyaratError(f"{out} is a file; --out must be a folder")
    if taken := [name for name in FILES if (out / name).exists()]:
        raise IsyaratError(f"{out} already holds {taken[-1]}; choose another --out, or remove that model first")


def export(
    model: Any,
    tokenizer: Any,
    out: Path,
    *,
    labels: Sequence[Label],
    cleaning: Cleaning,
    precision: Precision | None = None,
    calibration: Sequence[Example] = (),
    name: str | None = None,
) -> Manifest:
    """With no `precision`, int8 is used unless it strays from PyTorch."""
    manifest = Manifest(
        name=name or out.resolve().name,
        digest="",
        cleaning=cleaning,
        max_tokens=max_tokens(model.config),
        labels=tuple(labels),
        precision="float32",
        reads_subjects=bool(marker_ids(model)),
    )
    probes = _probes()
    texts = [*probes, *(example.text for example in calibration[:CHECKED])]
    tokens = tokenise(model, tokenizer, texts, cleaning)
    cleaned = [clean(text, cleaning) for text in texts]
    expected = predict_logits(model, tokens, exact=True)
    write = _writer(model, tokenizer, tokens[: len(_PROBES)] + tokens[len(probes) :][:MEASURED])

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".export-") as temporary:
        draft = Path(temporary)
        write(draft, manifest)
        _require_parity(draft, cleaned[: len(probes)], expected[: len(probes)])

        if precision != "float32":
            rounded = replace(manifest, precision="int8")
            for fixed_scales in (True, False):
                write(draft, rounded, fixed_scales=fixed_scales)
                if (moved := _moved(SentimentModel(draft).logits(cleaned), expected, labels)) <= UNNOTICED:
                    break
            log.info("int8 moves %.2f%% of the probability, on %d texts", 100 * moved, len(texts))
            if moved <= ROUNDED:
                manifest = rounded
            elif precision == "int8":
                raise IsyaratError(f"int8 strays {moved:.1%} from PyTorch, over {ROUNDED:.0%}; use --precision float32")
            else:
                log.warning("that is over %.0f%%, so the model stays in float32", 100 * ROUNDED)
                write(draft, manifest)
        _require_cuda_parity(draft, tokens[: len(_PROBES)], marker_ids(model), expected[: len(_PROBES)], labels)

        if calibration:
            logits = SentimentModel(draft).logits([clean(example.text, cleaning) for example in calibration])
            manifest = calibrated(manifest, logits, calibration)
        manifest = replace(manifest, digest=_digest(draft, manifest))
        write_manifest(draft, manifest)
        # The manifest moves last, so a folder that has one is whole.
        for file in FILES:
            (draft / file).replace(out / file)
    return manifest


def _writer(model: Any, tokenizer: Any, examples: list[list[int]]) -> Callable[..., None]:
    traced = None if bert_graph.fits(model.config) else traced_graph.trace(model, examples[0])
    levels = measure_levels(model, examples) if traced is None else Levels({}, {})

    def write(folder: Path, manifest: Manifest, *, fixed_scales: bool = False) -> None:
        weights = WeightFile(folder / WEIGHTS)
        for device in get_args(Device):
            # Not every architecture survives float16, so a traced one keeps float32 on a GPU.
            graph = Graph(weights, device, manifest.precision, half=device == "cuda" and traced is None)
            if traced is None:
                logits = bert_graph.BertGraph(graph, model, levels, fixed_scales=fixed_scales).logits(
                    manifest.max_tokens
                )
            else:
                logits = traced_graph.copy_into(graph, traced)
            graph.save(logits, folder / GRAPHS[device])
        tokenizer.backend_tokenizer.save(str(folder / TOKENIZER), pretty=False)
        write_manifest(folder, manifest)

    return write


def _probes() -> list[str]:
    """Texts from one word to past the limit. Shuffled copies are of equal length, so they fill batches."""
    shuffle = random.Random(0).sample
    copies = [" ".join(shuffle(text.split(), len(text.split()))) for text in _PROBES[:8] for _ in range(4)]
    return [*_PROBES, *copies, " ".join(_PROBES[:5]), " ".join(_PROBES * 2), " ".join(_PROBES[::-1] * 2)]


def _require_parity(folder: Path, cleaned: Sequence[str], expected: Sequence[Table]) -> None:
    for size in BATCH_SIZES:
        found = SentimentModel(folder, batch_size=size).logits(cleaned)
        gaps = np.array([np.abs(ours - theirs).max() for ours, theirs in zip(found, expected, strict=True)])
        if gaps.max() > EXACT:
            raise IsyaratError(
                f"the export does not match PyTorch, so nothing was written: at batch size {size} a logit is off by "
                f"{gaps.max():.3g} on {cleaned[int(gaps.argmax())][:60]!r}"
            )
    log.info("float32 matches PyTorch at batch sizes %s", ", ".join(map(str, BATCH_SIZES)))


def _require_cuda_parity(
    folder: Path,
    tokens: Sequence[Sequence[int]],
    markers: Sequence[int],
    expected: Sequence[Table],
    labels: Sequence[Label],
) -> None:
    """The graph for CUDA also runs on a CPU, slowly, so it is checked on any machine."""
    session = open_session(folder / GRAPHS["cuda"])
    wanted = {each.name for each in session.get_inputs()}
    logits = [session.run(None, graph_inputs([ids], [read_positions(ids, markers)], wanted))[0] for ids in tokens]
    if not (moved := _moved(logits, expected, labels)) <= 2 * ROUNDED:
        raise IsyaratError(f"the graph for CUDA strays {moved:.1%} from PyTorch, so nothing was written")


def _moved(logits: Sequence[Table], expected: Sequence[Table], labels: Sequence[Label]) -> float:
    ours, theirs = (to_probabilities(np.concatenate(tables), labels)[:, LABEL] for tables in (logits, expected))
    return float(np.abs(ours - theirs).sum(1).mean() / 2)


def _digest(folder: Path, manifest: Manifest) -> str:
    """Changes with anything that can change a result."""
    digest = hashlib.sha256(repr(replace(manifest, name="")).encode())
    for name in (WEIGHTS, GRAPHS["cpu"], TOKENIZER):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
