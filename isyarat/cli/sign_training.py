"""Making and judging sign models: `record`, and `train`, `sweep` and `evaluate sign`."""

import logging
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from cyclopts import Parameter
from cyclopts.validators import Number
from msgspec import structs

from isyarat.cli.options import EITHER, Count, File, Folder, Format
from isyarat.cli.output import Printer
from isyarat.errors import IsyaratError, needs_extra
from isyarat.events import CAMERA_NAME, NAME_RULE
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import CLASSES, NO_LETTER_LABEL
from isyarat.models.sign.model import BUNDLED
from isyarat.models.training import report
from isyarat.models.training.sign.clips import Clip, are_clips, gather_clips
from isyarat.models.training.sign.corpus import Corpus, read_corpus
from isyarat.models.training.sign.data import Hands, gather, join, source_name
from isyarat.models.training.sign.evaluate import Line, by_clip, by_letter, by_source, clips_by_source, figures
from isyarat.processors.sign import build
from isyarat.processors.sign.clips import read_clips
from isyarat.producers.camera.jobs import Sighting
from isyarat.producers.camera.photos import read_photo_folder
from isyarat.producers.camera.recording import Recording
from isyarat.producers.camera.recording_session import RecordingSession
from isyarat.producers.camera.sources import parse_sources
from isyarat.producers.camera.videos import find_videos, read_videos
from isyarat.producers.camera.worker import CameraWorker, SourceError
from isyarat.readers.landmarks import LandmarkRow, read_landmarks
from isyarat.settings import Settings

log = logging.getLogger(__name__)

EPOCHS, ADAPTING_EPOCHS = 40, 10

Data = Annotated[
    list[Path],
    Parameter(help="A landmark CSV with a `label` column, a video as WORD.mp4, a folder of either, or LETTER/*.jpg"),
]
Same = Annotated[
    Sequence[str],
    Parameter(metavar="A,B", show_default=False, help="These sources share signers or photos, and count as the first"),
]
Rate = Annotated[float, Parameter(validator=Number(gte=0.01, lte=1_000), metavar="N")]
Seed = Annotated[int, Parameter(metavar="N", help="Of every random choice")]


def train(
    data: Data,
    /,
    *,
    same: Same = (),
    out: Folder = Path("sign-model"),
    adapt: Annotated[bool, EITHER] = False,
    trials: Annotated[Count, EITHER] = 4,
    epochs: Annotated[
        Count | None, Parameter(help=f"Of 16,384 varied hands (default: {EPOCHS}; {ADAPTING_EPOCHS} to adapt)")
    ] = None,
    corpus: File | None = None,
    rounds: Count = 400,
    seed: Seed = 0,
    form: Format = None,
    settings: Settings,
) -> None:
    """A CNN-SVM from nothing, or one that goes on from a model.

    Args:
        adapt: Go on from the model in the settings, else the bundled one
        trials: Of random search
        corpus: A TOML file that lists what the folder DATA holds. A sequence model is then trained too
        rounds: Of 1,024 films, for the sequence model
    """
    with needs_extra("train"):
        from isyarat.models.training.sign import train as training

    if adapt and corpus:
        raise IsyaratError("--adapt takes landmark files, and --corpus trains from nothing; choose one")
    _prepare_training(out, settings)
    listed = _read_corpus(corpus, data, same) if corpus else None
    hands = listed.stills if listed else _to_hands(_read_files(data, settings), same)
    parts = {"training": hands[~hands.held_out], "held out": hands[hands.held_out]}
    if not len(parts["training"]):
        raise IsyaratError("every row's `split` is validation or test, so there is nothing to train on")
    models = {}
    if adapt:
        base = settings.sign.model or BUNDLED
        models["before"] = SignModel(base)
        training.adapt(parts["training"], base, out, epochs=epochs or ADAPTING_EPOCHS, seed=seed % 2**32)
    elif listed:
        training.train_corpus(listed, out, trials=trials, epochs=epochs or EPOCHS, rounds=rounds, seed=seed % 2**32)
    else:
        training.train(parts["training"], out, trials=trials, epochs=epochs or EPOCHS, seed=seed % 2**32)
    models["new"] = SignModel(out)
    lines = (
        {"model": name, "part": part} | figures(model.probabilities(rows.points), rows)
        for part, rows in parts.items()
        for name, model in models.items()
        if len(rows)
    )
    _print_lines(lines, form)
    log.info('to use it, put model = "%s" under [sign] in the settings', out)


def sweep(
    data: Data,
    /,
    *,
    same: Same = (),
    out: Folder = Path("sign-sweep"),
    trials: Count = 3,
    epochs: Count | None = None,
    seed: Seed = 0,
    form: Format = None,
    settings: Settings,
) -> None:
    """The paper's eight experiments, with its table and curves.

    Args:
        trials: Of each CNN search
        epochs: For a quick look (default: the paper's 100 or 150)
    """
    with needs_extra("train"):
        from isyarat.models.training.sign import paper

    _prepare_training(out, settings)
    hands = _to_hands(_read_files(data, settings), same)
    lines = list(paper.run_experiments(hands, out, trials=trials, epochs=epochs, seed=seed % 2**32))
    table, differences = paper.tabulate(lines), paper.differences(hands, trials)
    (out / "results.md").write_text(f"{table}\n\n{differences}\n", encoding="utf-8")
    _print_lines(lines, form)
    print(differences, file=sys.stderr)


def evaluate(
    data: Data,
    /,
    *,
    same: Same = (),
    model: Folder | None = None,
    by: Literal["source", "letter", "clip"] = "source",
    leave_out: Folder | None = None,
    plot: File | None = None,
    clips: bool = False,
    gestures: bool = False,
    speed: Rate = 1,
    fps: Rate | None = None,
    corpus: File | None = None,
    form: Format = None,
    settings: Settings,
) -> None:
    """How often a model, or the way in which it was trained, agrees with the labels.

    Args:
        model: Default: the one in the settings, else the bundled
        leave_out: Judge each source by a model trained in the same way on all the others, and keep those models in DIR
        plot: Also draw the confusion matrix, as a PNG
        clips: The rows are clips, even if their labels are single letters
        gestures: The rows are clips that should write nothing
        speed: Play clips this many times as fast
        fps: Keep no more of a clip's frames a second
        corpus: A TOML file that lists what the folder DATA holds. Its test clips are scored
    """
    chosen = structs.replace(settings.sign, model=model or settings.sign.model)
    files = [] if corpus else list(_read_files(data, settings))
    if corpus:
        found = [clip for clip in _read_corpus(corpus, data, same).clips if clip.split == "test"]
    else:
        found = _to_clips(files, all_clips=clips or gestures, spelling=not gestures)
    if corpus or found:
        if leave_out or plot or same or by == "letter":
            raise IsyaratError("--leave-out, --plot, --same and --by letter are for still letters, and these are clips")
        if not any(clip.seen.any() for clip in found):
            raise IsyaratError("there is no clip with a hand in it to score")
        stage = build(structs.replace(settings, sign=chosen))
        lines = by_clip(found, read_clips(stage, (clip.played(speed, fps).frames() for clip in found)))
        _print_lines(lines if by == "clip" else clips_by_source(lines), form)
        return
    if by == "clip" or speed != 1 or fps:
        raise IsyaratError("--by clip, --speed and --fps are for clips; if these rows are clips, add --clips")
    folder, hands = chosen.model or BUNDLED, _to_hands(files, same)
    if leave_out:
        with needs_extra("train"):
            from isyarat.models.training.sign import train as training

        _prepare_training(leave_out, settings)
        title, probabilities = "Each source left out in turn", training.leave_out(hands, folder, leave_out)
    else:
        loaded = SignModel(folder, device=chosen.device, threads=chosen.threads)
        title, probabilities = loaded.name, loaded.probabilities(hands.points)
    _print_lines((by_letter if by == "letter" else by_source)(probabilities, hands), form)
    if plot:
        matrix = report.confusion(hands.labels, probabilities.argmax(axis=1), len(CLASSES))
        report.plot_confusion(matrix, [*CLASSES[:-1], "–"], plot, title)


def record(
    file: Path,
    /,
    *,
    camera: str | None = None,
    signer: str | None = None,
    letters: str | None = None,
    seconds: float = 3.0,
    no_window: bool = False,
    settings: Settings,
) -> None:
    """Walk a signer through the alphabet, and save landmarks that `train sign` takes.

    Args:
        file: The CSV to write; an earlier recording is added to
        camera: As for `spell` (default: the first in the settings, else webcam 0)
        signer: Default: signer-1, signer-2 and so on
        letters: Such as RU or R,U,NONE (default: A to Z, then NONE)
        seconds: How long each is recorded
        no_window: Prompt in the terminal alone
    """
    labels = _labels(letters)
    if not 0.1 <= seconds <= 60:
        raise IsyaratError("--seconds must lie between 0.1 and 60")
    if signer is not None and not re.match(CAMERA_NAME, signer):
        raise IsyaratError(f"--signer takes {NAME_RULE}")
    known = settings.camera.sources
    (source,) = known[:1] if known and not camera else parse_sources([camera or "0"], known)
    recording = Recording(file, source.name, signer)
    session = RecordingSession(labels, seconds, recording)
    try:
        with CameraWorker(settings) as worker:
            sightings = _prompted(session, worker.watch(source, pictures=not no_window))
            if no_window:
                for _ in sightings:
                    pass
            else:
                from isyarat.producers.camera.screens import show_session

                show_session(session, sightings, live=source.file is None)
    except SourceError as error:
        raise IsyaratError(f"{source.file or f'camera {source.name}'} {error}") from error
    finally:
        if recording.letters:
            rows = sum(count for _, count in recording.letters)
            _say(f"Saved {rows} hands of {recording.signer}, for {len(recording.letters)} of {len(labels)} signs.")
            _say(f"To learn from them: isyarat train sign {shlex.quote(str(file))} --adapt")
    if not recording.letters:
        raise IsyaratError("nothing was saved: no sign was held to its end")


def _labels(text: str | None) -> list[str]:
    if text is None:
        return list(CLASSES)
    if not re.fullmatch(r"[\s,]*[A-Za-z][A-Za-z\s,]*", text):
        raise IsyaratError("--letters takes letters from A to Z and the word NONE, such as RU or R,U,NONE")
    return re.findall(rf"\b{NO_LETTER_LABEL}\b|[A-Z]", text.upper())


def _prompted(session: RecordingSession, sightings: Iterator[Sighting]) -> Iterator[Sighting]:
    said = None
    for sighting in sightings:
        session.see(sighting.frame)
        if session.label is None:
            return
        if (stage := (session.step, bool(session.rows))) != said:
            said = stage
            _say("  recording" if session.rows else f"{session.step + 1}/{len(session.labels)}  {session.prompt}")
        yield sighting


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _read_corpus(corpus: Path, data: Sequence[Path], same: Sequence[str]) -> Corpus:
    if len(data) > 1 or same:
        raise IsyaratError("with --corpus, DATA is one folder, and the corpus says which sources are the same")
    return read_corpus(corpus, data[0])


def _read_files(data: Sequence[Path], settings: Settings) -> Iterator[tuple[Path, list[LandmarkRow]]]:
    """The rows of each table, video or folder of photos."""
    for path in data:
        tables = [file for file in path.glob("[!.]*") if file.name.lower().endswith((".csv", ".csv.gz"))]
        if not tables and (videos := find_videos(path)):
            yield from read_videos(videos, settings)
        elif path.is_dir() and not tables:
            yield path, list(read_photo_folder(path, settings))
        else:
            yield from ((table, list(read_landmarks(table))) for table in sorted(tables) or [path])


def _to_clips(files: Sequence[tuple[Path, list[LandmarkRow]]], *, all_clips: bool, spelling: bool) -> list[Clip]:
    """None, if the files hold still letters."""
    kinds = {all_clips or are_clips(rows): path for path, rows in files}
    if len(kinds) > 1:
        raise IsyaratError(f"{kinds[True]} holds clips and {kinds[False]} still letters; score them apart")
    return [clip for path, rows in files if True in kinds for clip in gather_clips(path, rows, spelling=spelling)]


def _to_hands(files: Iterable[tuple[Path, list[LandmarkRow]]], same: Sequence[str]) -> Hands:
    hands = join(gather(path, rows) for path, rows in files)
    known = np.unique(hands.sources).tolist()
    for group in same:
        names = [source_name(name) for name in group.split(",")]
        if unknown := [name for name in names if name not in known]:
            raise IsyaratError(f"--same: no source is named {unknown[0]!r}; there are {', '.join(known)}")
        hands = replace(hands, sources=np.where(np.isin(hands.sources, names), names[0], hands.sources))
    log.info("read %d hands", len(hands))
    return hands


def _prepare_training(out: Path, settings: Settings) -> None:
    """A folder that is in use is found out now, and not after the training."""
    with needs_extra("train"):
        import torch

    torch.set_num_threads(settings.sign.threads)
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise IsyaratError(f"{out} is not empty; name another folder")


def _print_lines(lines: Iterable[Line], form: str | None) -> None:
    printer = Printer(form)
    for line in lines:
        shares = {name: f"{value:.1%}" for name, value in line.items() if isinstance(value, float)}
        printer.write([line | shares if printer.form == "table" else line])
