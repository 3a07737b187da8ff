"""How well words and clips are read, and what voting and spelling each add.

    python -m benchmarks.sign_reading DATA MODELS

DATA holds `landmarks/` and `sequences/`. MODELS is the folder that `isyarat evaluate sign --leave-out` filled, so that
every word is built from the real poses of a source which its model has not seen.
"""

import argparse
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from statistics import mean, median

import numpy as np
from symspellpy import SymSpell, Verbosity

from isyarat.events import Event, Letter, Word, from_ms
from isyarat.hands import HandFrame, Packer
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import LETTERS
from isyarat.models.sign.spelling import Speller
from isyarat.models.sign.synthesis import RAISE_MS, Pace, sign_word
from isyarat.models.sign.words import read_words
from isyarat.models.training.sign.data import gather, join
from isyarat.processors.sign.stage import SignStage
from isyarat.processors.stage import Batch, Received
from isyarat.readers.landmarks import read_landmarks
from isyarat.settings.sign import SignSettings

SOURCES = {
    "ajustiago": ["ajustiago", "audry"],
    "lemlitbang": ["lemlitbang", "lemlitbang_raw"],
    "reza": ["reza"],
    "sila": ["sila"],
    "sinopal": ["sinopal"],
}
# Given names that the bundled list lacks. Any that it gains are passed over.
NAMES = """ADINATA AMIRA ANINDYA ARDANA ARYANI BAGASKARA CAHYANI DANIAR DARSIH DEWANTO DWIKI ENDARTI FADHLAN FARHANA
FITRIA GALUH GUNADI HANIFA HARTINI HERLINA ILYASA INDRIANI ISMAWATI KARSONO KHALISA KUSNADI LASMI LINTAR MAHENDRI MARNI
MAULIDA MURTI NADHIRA NARTI NURAINI OKTAVIA PARMAN PRATAMI PUSPITO RAHMI RAKHA RASTI RIANTI RIDHA ROHANA SALWA SARWONO
SEKTI SULASTRI SUMARNI SURTI TARNO TASYA TRIANA UTARI VIDYA WARDANI WARSITO WIDYO WINARTI YANUAR YULIANA YUSRA"""


def read(stage: SignStage, frames: Iterable[HandFrame]) -> Sequence[Event]:
    packer = Packer("camera", from_ms(0))
    records = [*(record for frame in frames for record in packer.add(frame)), packer.close()]
    return stage.step([Batch([Received(record, 0) for record in records], stage.state_type())])


def text(events: Sequence[Event], field: str) -> str:
    return " ".join(getattr(event, field) for event in events if isinstance(event, Word))


def plain_vote(model: SignModel, frames: Sequence[HandFrame], fps: int) -> str:
    """The letter that has 60% of a sliding 0.4 s, each time that it changes."""
    seen, size = [letter for letter, _ in model.read(frames)], round(0.4 * fps)
    winners = [
        letter
        for end in range(size, len(seen))
        if (letter := seen[end]) and seen[end - size + 1 : end + 1].count(letter) >= 0.6 * size
    ]
    return "".join(letter for letter, _ in groupby(winners))


def measure_words(args: argparse.Namespace, words: dict[str, int]) -> None:
    symspell = SymSpell(max_dictionary_edit_distance=2)
    for word, count in words.items():
        symspell.create_dictionary_entry(word, count)

    def nearest(raw: str) -> str:
        return str(symspell.lookup(raw, Verbosity.TOP, include_unknown=True)[0].term)

    common = [word for word in words if len(word) >= 3][: args.vocabulary]
    names = [name for name in NAMES.split() if name not in words]
    pace = Pace(hold_ms=args.hold_ms, move_ms=args.move_ms, noise=args.noise, bounce=0.5)
    columns = ["plain vote", "+ SymSpell", "our vote", "+ SymSpell", "+ our speller", "names read", "names kept"]
    print(f"\nWords right, %: {args.words} a source; {len(names)} unlisted names. Last: median ms to a letter.")
    print(f"{'fps':>3} {'left out':<11}", *(f"{column:>13}" for column in columns))
    for fps in args.fps:
        table = []
        for name, files in SOURCES.items():
            paths = [args.data / "landmarks" / f"{file}.csv" for file in files]
            hands = join(gather(path, read_landmarks(path)) for path in paths)
            poses = {letter: hands.points[hands.labels == label] for label, letter in enumerate(LETTERS)}
            folder = args.models / f"without-{name}"
            model, rng = SignModel(folder), np.random.default_rng(args.seed)
            stage = SignStage(model.probabilities, Speller(words, folder), SignSettings())
            right, delays, named = [], [], []
            for word in [*rng.choice(common, args.words, replace=False).tolist(), *names]:
                frames = sign_word(word, lambda letter: rng.choice(poses[letter]), rng, fps=fps, pace=pace)  # noqa: B023
                events = read(stage, frames)
                raw, spelled = text(events, "raw"), text(events, "word")
                if word in names:
                    named.append((raw == word, spelled == word))
                    continue
                plain = plain_vote(model, frames, fps)
                right.append([got == word for got in (plain, nearest(plain), raw, nearest(raw), spelled)])
                if raw == word and not {"J", "Z"} & set(word) and len(list(groupby(word))) == len(word):
                    letters = [event for event in events if isinstance(event, Letter)]
                    step = pace.hold_ms + pace.move_ms
                    delays += [letter.t_ms - RAISE_MS - place * step for place, letter in enumerate(letters)]
            kept = mean(spelled for clear, spelled in named if clear)
            shares = [*np.mean(right, axis=0), mean(clear for clear, _ in named), kept]
            table.append([*(100 * share for share in shares), median(delays)])
            print(f"{fps:>3} {name:<11}", *(f"{cell:>13.1f}" for cell in table[-1]))
        print(f"{fps:>3} {'mean':<11}", *(f"{cell:>13.1f}" for cell in np.mean(table, axis=0)))


def measure_clips(data: Path, speller: Speller) -> None:
    """The bundled model has not seen this signer."""
    rows = read_landmarks(data / "sequences" / "herihermwn.csv")
    clips = {label: [row.frame for row in clip] for label, clip in groupby(rows, lambda row: row.label)}
    stage = SignStage(SignModel().probabilities, speller, SignSettings())

    def mirror(frame: HandFrame) -> HandFrame:
        if frame.points is None:
            return frame
        return frame._replace(points=(frame.points * [-1, 1, 1] + [1, 0, 0]).astype(np.float32))

    def thin(frames: list[HandFrame], fps: int) -> list[HandFrame]:
        return [next(same) for _, same in groupby(frames, lambda frame: frame.t_ms * fps // 1000)]

    for fps in (25, 15, 10):
        for side, change in (("as filmed", lambda frame: frame), ("mirrored", mirror)):
            got = {label: text(read(stage, map(change, thin(clip, fps))), "raw") for label, clip in clips.items()}
            wrong = [f"{label} as {raw or 'nothing'}" for label, raw in got.items() if raw != label]
            print(f"Clips at {fps} fps, {side}: {len(got) - len(wrong)} of {len(got)}.", ", ".join(wrong))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--words", type=int, default=300)
    parser.add_argument("--vocabulary", type=int, default=5_000, help="draw evenly from this many commonest words")
    parser.add_argument("--fps", type=int, nargs="+", default=[10, 15, 30])
    parser.add_argument("--hold-ms", type=int, default=600)
    parser.add_argument("--move-ms", type=int, default=200)
    parser.add_argument("--noise", type=float, default=0.02)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    words = read_words()
    measure_clips(args.data, Speller(words))
    measure_words(args, words)


if __name__ == "__main__":
    main()
