"""`train sign`: search for a recipe on hands that are held out, calibrate on them, then fit on all and export."""

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import torch
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.models.export.sign import export, export_sequence, load_network
from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, Floats
from isyarat.models.sign.model import BUNDLED, SEQUENCE_FILE, SignModel, read_manifest
from isyarat.models.sign.poses import read_poses
from isyarat.models.sign.words import read_words
from isyarat.models.training.sign.alignment import Span, align, held_frames
from isyarat.models.training.sign.augment import standardise, vary
from isyarat.models.training.sign.clips import Clip
from isyarat.models.training.sign.corpus import Corpus
from isyarat.models.training.sign.data import Hands, join
from isyarat.models.training.sign.fit import balance, calibrate, fit
from isyarat.models.training.sign.network import Recipe
from isyarat.models.training.sign.repertoire import Repertoire
from isyarat.models.training.sign.sequence import SequenceNetwork, draw_batches, train_sequence
from isyarat.models.training.sign.typical import typical_poses
from isyarat.models.training.sign.writer import Writer

log = logging.getLogger(__name__)

SEARCH_SPACE: dict[str, tuple[Any, ...]] = {
    "filters": (64, 96, 128),
    "kernel": (3, 5),
    "learning_rate": (0.002, 0.004, 0.008),
    "batch": (128, 256),
    "c": (0.001, 0.01, 0.1),
}
_FOLDS = 3
_ALIGNING_EPOCHS, _SAVE_EVERY = 20, 50
_ADAPTING = Recipe(learning_rate=0.0005)


def train(hands: Hands, out: Path, *, trials: int, epochs: int, seed: int) -> None:
    folds = list(_folds(hands))
    if missing := [letter for label, letter in enumerate(LETTERS) if label not in hands.labels]:
        log.warning("there is no hand for %s, which the model will never read from a pose", " ".join(missing))
    rng, tried = np.random.default_rng(seed), []
    for trial in range(trials):
        drawn = {name: options[rng.integers(len(options))] for name, options in SEARCH_SPACE.items()}
        recipe = Recipe(**drawn) if trial else Recipe()
        unseen = join(held for _, held in folds)
        scores = np.concatenate(
            [fit(kept, recipe, epochs=max(epochs // 5, 1), seed=seed).scores(held.points) for kept, held in folds]
        )
        accuracy = float(balance(unseen) @ (scores.argmax(axis=1) == unseen.labels))
        log.info("trial %d of %d: %.1f%% with %s", trial + 1, trials, 100 * accuracy, recipe)
        tried.append((accuracy, recipe, calibrate(scores, unseen)))
    _, recipe, sharpness = max(tried)
    fitted = fit(hands, recipe, epochs=epochs, seed=seed)
    fitted.sharpness = sharpness
    search = [{"accuracy": round(accuracy, 4), **recipe._asdict()} for accuracy, recipe, _ in tried]
    notes = _notes(hands, epochs, seed) | {"recipe": recipe._asdict(), "sharpness": sharpness, "search": search}
    export(fitted, hands, typical_poses(hands), out, notes)


def train_corpus(corpus: Corpus, out: Path, *, trials: int, epochs: int, rounds: int, seed: int) -> None:
    """The CNN-SVM, and then a sequence model on its readings. From its first rounds on, the folder can be used."""
    poses = corpus.poses[~corpus.poses.held_out]
    if missing := set(CLASSES) - {CLASSES[label] for label in poses.labels[poses.points[:, :, 2].any(axis=1)]}:
        raise IsyaratError(f"words are joined from poses that have depth, and there is none of {min(missing)}")
    hands, clips = training_part(corpus, epochs=epochs, seed=seed)
    train(hands, out, trials=trials, epochs=epochs, seed=seed)
    model = SignModel(out)
    writer = Writer(Repertoire(poses, clips, model.probabilities, seed), list(read_words()), seed)
    films = draw_batches(writer, model.classify, np.random.default_rng(seed))[0]
    sources, counts = np.unique([clip.source for clip, _ in clips], return_counts=True)
    notes = {"clips": dict(zip(sources.tolist(), counts.tolist(), strict=True)), "seed": seed}
    torch.manual_seed(seed)
    network = SequenceNetwork()
    for done, loss in enumerate(train_sequence(network, writer, model.classify, rounds, seed), 1):
        if done % _SAVE_EVERY == 0 or done == rounds:
            log.info("round %d of %d: a loss of %.3f for each letter", done, rounds, loss)
            export_sequence(network, films, out, notes | {"rounds": done})


def training_part(corpus: Corpus, *, epochs: int, seed: int) -> tuple[Hands, list[tuple[Clip, list[Span]]]]:
    """The still hands, with those of the letters held in clips, which a rough model finds; and the aligned clips."""
    stills = corpus.stills[~corpus.stills.held_out]
    rough = fit(stills, Recipe(), epochs=min(epochs, _ALIGNING_EPOCHS), seed=seed)
    rough.sharpness = 2
    clips = [
        (clip, align(clip, rough.probabilities, corpus.without[clip.source]))
        for clip in corpus.clips
        if clip.split == "train"
    ]
    return join([stills, *(held_frames(clip, spans, corpus.foreign[clip.source]) for clip, spans in clips)]), clips


def adapt(hands: Hands, base: Path, out: Path, *, epochs: int, seed: int) -> None:
    """Go on from a model without its data: its typical poses are rehearsed beside the new hands, so none is lost."""
    name, poses = SignModel(base).name, read_poses(base)
    network, head, sharpness = load_network(base)
    labels = np.concatenate([[CLASSES.index(label)] * len(rows) for label, rows in poses.items()])
    # As many sources as it takes for the poses, which speak for many people, to outweigh one new signer.
    sources = np.char.add("#", (np.arange(len(labels)) % 4).astype(str))
    rehearsed = Hands(np.concatenate(list(poses.values())), labels, sources, np.full(len(labels), ""))
    fitted = fit(join([hands, rehearsed]), _ADAPTING, epochs=epochs, seed=seed, start=(network, head))
    fitted.sharpness = sharpness
    for label, rows in typical_poses(hands).items():
        poses[label] = np.concatenate([poses[label], rows]) if label in poses else rows
    export(fitted, hands, poses, out, _notes(hands, epochs, seed) | {"adapted_from": name})
    if base != BUNDLED and (base / SEQUENCE_FILE).is_file():
        shutil.copyfile(base / SEQUENCE_FILE, out / SEQUENCE_FILE)


def leave_out(hands: Hands, like: Path, out: Path, groups: Mapping[str, Sequence[str]] | None = None) -> Floats:
    """Each row's probabilities from a CNN-SVM trained as `like`'s was, but without the row's source or group."""
    notes, sources = read_manifest(like).training, np.unique(hands.sources).tolist()
    if "recipe" not in notes:
        raise IsyaratError(f"{like} was adapted from another model, so its training cannot be repeated")
    if len(sources) < 2:
        raise IsyaratError("leaving a source out needs two or more; name them in a `source` or `signer` column")
    probabilities = np.zeros((len(hands), len(CLASSES)), np.float32)
    for source, group in (groups or {source: [source] for source in sources}).items():
        log.info("training without %s", ", ".join(group))
        left = np.isin(hands.sources, group)
        kept = hands[~left & ~hands.held_out]
        fitted = fit(kept, Recipe(**notes["recipe"]), epochs=notes["epochs"], seed=notes["seed"])
        fitted.sharpness = notes["sharpness"]
        folder = out / f"without-{quote(source, safe='')}"
        export(fitted, kept, typical_poses(kept), folder, _notes(kept, notes["epochs"], notes["seed"]))
        probabilities[left] = SignModel(folder).probabilities(hands.points[left])
    return probabilities


def _last_fifth(hands: Hands) -> NDArray[np.bool_]:
    """Of each letter. Neighbouring rows are near copies of each other, so a random draw would flatter any model."""
    held = np.zeros(len(hands), bool)
    for label in np.unique(hands.labels):
        rows = np.flatnonzero(hands.labels == label)
        held[rows[len(rows) - (len(rows) + 3) // 5 :]] = True
    return held


def _folds(hands: Hands) -> Iterator[tuple[Hands, Hands]]:
    """Whole sources, where several have most of the letters. Else the last rows, varied to pass for strangers."""
    letters = len(set(hands.labels.tolist()) - {NO_LETTER})
    sources = [
        source
        for source in np.unique(hands.sources)
        if len(np.unique(hands.labels[hands.sources == source])) > 0.8 * letters
    ]
    if len(sources) > 1:
        for fold in range(min(_FOLDS, len(sources))):
            held = np.isin(hands.sources, sources[fold::_FOLDS])
            yield hands[~held], hands[held]
        return
    held = _last_fifth(hands)
    if not held.any():
        raise IsyaratError("training needs 2 hands or more of a letter; to teach a model a few hands, add --adapt")
    last = join([hands[held]] * 5)
    varied = vary(standardise(last.points), np.random.default_rng(0))
    yield hands[~held], Hands(varied, last.labels, last.sources, last.splits)


def _notes(hands: Hands, epochs: int, seed: int) -> dict[str, Any]:
    sources, counts = np.unique(hands.sources, return_counts=True)
    return {"rows": dict(zip(sources.tolist(), counts.tolist(), strict=True)), "epochs": epochs, "seed": seed}
