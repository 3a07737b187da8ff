"""How well the bundled models read signers whom they have not seen: real clips, still letters, and Indonesian words.

    python -m benchmarks.sign_reading DATA FOLDS

DATA holds the files of the bundled corpus. FOLDS keeps four CNN-SVMs, each trained without some of the SIBI sources.
Those that it lacks are trained first, which needs the `train` extra.
"""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from isyarat.events import Event, Letter, Word
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import LETTERS
from isyarat.models.sign.model import BUNDLED, read_manifest
from isyarat.models.sign.sequence import SequenceModel
from isyarat.models.sign.spelling import Speller
from isyarat.models.sign.synthesis import RAISE_MS, Pace, sign_word
from isyarat.models.sign.words import read_words
from isyarat.models.training import report
from isyarat.models.training.sign.corpus import BUNDLED_CORPUS, Corpus, read_corpus
from isyarat.models.training.sign.evaluate import by_clip, by_source, clip_figures
from isyarat.processors.sign.clips import read_clips
from isyarat.processors.sign.stage import SignStage
from isyarat.settings.sign import SignSettings

# The sources that are left out together. All but the digits are SIBI.
FOLDS = {
    "a": ["ajustiago", "digits"],
    "b": ["lemlitbang", "sinopal", "randi"],
    "c": ["reza", "indamuliana"],
    "d": ["sila"],
}
FOLD_OF = {source: fold for fold, sources in FOLDS.items() for source in sources}
# Those whose poses the sequence model has not seen either.
UNSEEN = ["reza", "sila", "sinopal"]
# By letters a second.
PACES = {1: Pace(750, 250, 0.02, 0.5), 2: Pace(320, 180, 0.02, 0.5), 4: Pace(140, 110, 0.02, 0.5)}
# The clips' sources, how many times as fast they are played, and the frame rate. The careful signer takes 3 s a letter.
CONDITIONS = {
    "Careful signer, as filmed": ({"sakura"}, 1, None),
    "One letter a second": ({"sakura"}, 3, 30),
    "Three letters a second": ({"sakura"}, 9, 30),
    "One letter a second, 5 frames a second": ({"sakura"}, 3, 5),
    "One letter a second, 3 frames a second": ({"sakura"}, 3, 3),
    "Fluent signers": ({"fswild"}, 1, None),
    "Fluent signers, 15 frames a second": ({"fswild"}, 1, 15),
    "Gestures": ({"intel_asl", "smarthome_giovane", "tresna"}, 1, None),
}
# Given names that the bundled list lacks. Any that it gains are passed over.
NAMES = """ADINATA AMIRA ANINDYA ARDANA ARYANI BAGASKARA CAHYANI DANIAR DARSIH DEWANTO DWIKI ENDARTI FADHLAN FARHANA
FITRIA GALUH GUNADI HANIFA HARTINI HERLINA ILYASA INDRIANI ISMAWATI KARSONO KHALISA KUSNADI LASMI LINTAR MAHENDRI MARNI
MAULIDA MURTI NADHIRA NARTI NURAINI OKTAVIA PARMAN PRATAMI PUSPITO RAHMI RAKHA RASTI RIANTI RIDHA ROHANA SALWA SARWONO
SEKTI SULASTRI SUMARNI SURTI TARNO TASYA TRIANA UTARI VIDYA WARDANI WARSITO WIDYO WINARTI YANUAR YULIANA YUSRA"""


@cache
def parts(folder: Path) -> tuple[SignModel, SequenceModel, Speller]:
    return SignModel(folder), SequenceModel(folder), Speller(read_words(), folder)


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def measure_clips(corpus: Corpus) -> None:
    votes = ("sequence", "windows")
    stages = [SignStage(*parts(BUNDLED), SignSettings(vote=vote)) for vote in votes]
    print_head("Letters right, or clips that write any / two, %", "Clips", "Letters", *votes)
    for name, (sources, speed, fps) in CONDITIONS.items():
        clips = [clip.played(speed, fps) for clip in corpus.clips if clip.split == "test" and clip.source in sources]
        scored = [clip_figures(by_clip(clips, read_clips(stage, (c.frames() for c in clips)))) for stage in stages]
        cells = (
            one["letters_right"] if one["letters"] else f"{100 * one['wrote_any']:.1f} / {100 * one['wrote_two']:.1f}"
            for one in scored
        )
        print_row(name, len(clips), scored[0]["letters"], *cells)


def train_folds(corpus: Corpus, folds: Path) -> None:
    if missing := [fold for fold in FOLDS if not (folds / f"without-{fold}").exists()]:
        import torch

        from isyarat.models.training.sign.train import leave_out, training_part

        torch.set_num_threads(1)
        notes = read_manifest(BUNDLED).training
        hands, _ = training_part(corpus, epochs=notes["epochs"], seed=notes["seed"])
        leave_out(hands, BUNDLED, folds, {fold: FOLDS[fold] for fold in missing})


def measure_stills(corpus: Corpus, folds: Path, plot: Path | None) -> None:
    hands = corpus.stills[np.isin(corpus.stills.sources, list(FOLD_OF))]
    chances = np.zeros((len(hands), len(LETTERS) + 1), np.float32)
    for source in np.unique(hands.sources):
        rows = hands.sources == source
        chances[rows] = SignModel(folds / f"without-{FOLD_OF[source]}").probabilities(hands.points[rows])
    print_head("Source left out", "Rows", "All letters", "Without J and Z", "Non-letters rejected", "Calibration error")
    for line in by_source(chances, hands):
        print_row(*("" if cell is None else cell for cell in line.values()))
    if plot:
        matrix = report.confusion(hands.labels, chances.argmax(axis=1), len(LETTERS) + 1)
        report.plot_confusion(matrix, [*LETTERS, "–"], plot, "SIBI sources that were left out")


def joined(events: Iterable[Event], field: str) -> str:
    return " ".join(getattr(event, field) for event in events if isinstance(event, Word))


def delays(word: str, events: Sequence[Event], pace: Pace) -> list[int]:
    """From each pose being formed to its letter, in a word that was read right and has no letter that takes longer."""
    if joined(events, "raw") != word or {"J", "Z"} & set(word) or any(map(str.__eq__, word, word[1:])):
        return []
    letters = [event for event in events if isinstance(event, Letter)]
    return [letter.t_ms - RAISE_MS - place * (pace.hold_ms + pace.move_ms) for place, letter in enumerate(letters)]


def measure_words(corpus: Corpus, args: argparse.Namespace) -> None:
    listed = read_words()
    common = [word for word in listed if len(word) >= 3][:5_000]
    names = [name for name in NAMES.split() if name not in listed]
    columns = ("As read, %", "After spelling, %", "Clear names kept, %", "Delay: median, 9 in 10, ms")
    print_head("Words right", "Letters a second", *columns)
    for source in UNSEEN:
        hands = corpus.stills[corpus.stills.sources == source]
        poses = {letter: hands.points[hands.labels == label] for label, letter in enumerate(LETTERS)}
        stage = SignStage(*parts(args.folds / f"without-{FOLD_OF[source]}"), SignSettings())
        for rate, pace in PACES.items():
            rng = np.random.default_rng(args.seed)
            words = [*rng.choice(common, args.words, replace=False).tolist(), *names]
            signed = [sign_word(word, lambda letter: rng.choice(poses[letter]), rng, pace=pace) for word in words]  # noqa: B023
            read = list(zip(words, read_clips(stage, signed), strict=True))
            raw, spelled = (np.array([joined(own, field) == word for word, own in read]) for field in ("raw", "word"))
            kept = spelled[args.words :][raw[args.words :]]
            median, slow = np.percentile([ms for word, own in read for ms in delays(word, own, pace)], [50, 90])
            shares = (float(right.mean()) for right in (raw[: args.words], spelled[: args.words], kept))
            print_row(source, rate, *shares, f"{median:.0f}, {slow:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folds", type=Path)
    parser.add_argument("--words", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw the still letters' confusion matrix")
    args = parser.parse_args()
    corpus = read_corpus(BUNDLED_CORPUS, args.data)
    measure_clips(corpus)
    train_folds(corpus, args.folds)
    measure_stills(corpus, args.folds, args.plot)
    measure_words(corpus, args)


if __name__ == "__main__":
    main()
