"""The same two jobs on Quix Streams, as its documentation would have one write them.

python -m benchmarks.stream.quix_peer JOB BROKER PREFIX STATE_DIR [ONNX_FILE]
"""

import base64
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from quixstreams import Application, State
from quixstreams.sinks import BatchingSink, SinkBatch
from symspellpy import SymSpell, Verbosity

from benchmarks.texts import marked, prepared
from isyarat.events import LABELS
from isyarat.models.runtime import open_session
from isyarat.models.sentiment import BUNDLED, SentimentModel
from isyarat.models.sentiment.model import open_tokenizer
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import CLASSES
from isyarat.models.sign.words import read_words

Predict = Callable[[list[str]], Any]
BATCH = 32
VOTES = 12


def plain_onnx(file: Path) -> Predict:
    session, tokenizer = open_session(file), open_tokenizer(BUNDLED / "tokenizer.json", 128)
    tokenizer.enable_padding()

    def predict(titles: list[str]) -> Any:
        batch = tokenizer.encode_batch([prepared(title) for title in titles])
        ids, mask = np.array([one.ids for one in batch]), np.array([one.attention_mask for one in batch])
        odds = np.exp(session.run(None, {"input_ids": ids, "attention_mask": mask})[0][:, 0, : len(LABELS)])
        return odds / odds.sum(axis=1, keepdims=True)

    return predict


def our_model() -> Predict:
    model = SentimentModel()
    return lambda titles: model.predict([marked(title) for title in titles])


def score(headlines: list[dict[str, Any]], predict: Predict) -> list[dict[str, Any]]:
    chances = predict([headline["title"] for headline in headlines])
    return [
        headline | {"label": LABELS[best], "probabilities": dict(zip(LABELS, row, strict=True))}
        for headline, best, row in zip(headlines, chances.argmax(axis=1).tolist(), chances.tolist(), strict=True)
    ]


class ScoringSink(BatchingSink):
    """Quix Streams hands a record at a time to a function, and whole batches only to a sink."""

    def __init__(self, app: Application, topic: str, predict: Predict) -> None:
        super().__init__()
        self._producer, self._topic, self._predict = app.get_producer(), topic, predict

    def write(self, batch: SinkBatch) -> None:
        for chunk in batch.iter_chunks(BATCH):
            items = list(chunk)
            for item, result in zip(items, score([item.value for item in items], self._predict), strict=True):
                self._producer.produce(self._topic, orjson.dumps(result), item.key)
        self._producer.flush()


def word_reader() -> Callable[[dict[str, Any], State], list[dict[str, Any]]]:
    """A sliding majority vote for each camera, then SymSpell when the hand has been gone for a second."""
    model, symspell = SignModel(), SymSpell()
    for word, count in read_words().items():
        symspell.create_dictionary_entry(word, count)

    def read(record: dict[str, Any], state: State) -> list[dict[str, Any]]:
        if "frames" in record:
            times = [t_ms for t_ms, _ in record["frames"]]
            hands = [hand and np.frombuffer(base64.b64decode(hand), "<f4") for _, hand in record["frames"]]
        else:
            times, hands = [record["t_ms"]], [record["points"]]
        letters = iter(())
        if seen := [hand for hand in hands if hand is not None]:
            size = np.array([record["width"], record["height"], record["width"]], np.float32)
            letters = iter(model.probabilities(np.array(seen, np.float32).reshape(-1, 21, 3) * size).argmax(axis=1))
        kept, events = state.get("camera", {"votes": [], "raw": "", "hand_ms": 0}), []
        for t_ms, hand in zip(times, hands, strict=True):
            if hand is not None:
                kept["votes"], kept["hand_ms"] = [*kept["votes"][1 - VOTES :], CLASSES[next(letters)]], t_ms
                letter, votes = Counter(kept["votes"]).most_common(1)[0]
                if votes > 0.6 * VOTES and letter != "NONE" and not kept["raw"].endswith(letter):
                    kept["raw"] += letter
                    events.append({"type": "letter", "letter": letter, "t_ms": t_ms})
            elif kept["raw"] and t_ms - kept["hand_ms"] >= 1_000:
                word = symspell.lookup(kept["raw"], Verbosity.TOP, include_unknown=True)[0].term
                events.append({"type": "word", "raw": kept["raw"], "word": word, "t_ms": t_ms})
                kept["raw"], kept["votes"] = "", []
        state.set("camera", kept)
        return events

    return read


def main(job: str, broker: str, prefix: str, state_dir: str, onnx_file: str = "") -> None:
    app = Application(
        broker_address=broker,
        consumer_group=f"{prefix}peer",
        auto_offset_reset="earliest",
        commit_interval=1.0,
        state_dir=state_dir,
        loglevel="WARNING",
    )
    if job == "frames":
        frames = app.dataframe(app.topic(f"{prefix}landmarks"))
        frames.apply(word_reader(), stateful=True, expand=True).to_topic(app.topic(f"{prefix}signs"))
    else:
        predict = plain_onnx(Path(onnx_file)) if onnx_file else our_model()
        headlines = app.dataframe(app.topic(f"{prefix}headlines"))
        if job == "batches":
            headlines.sink(ScoringSink(app, f"{prefix}sentiment", predict))
        else:
            headlines.apply(lambda headline: score([headline], predict)[0]).to_topic(app.topic(f"{prefix}sentiment"))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
