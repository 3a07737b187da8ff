"""Texts in, calibrated probabilities out."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.runtime import Device, open_session
from isyarat.models.sentiment.cleaning import clean, has_words
from isyarat.models.sentiment.folder import GRAPHS, TOKENIZER, read_manifest

Tokens = Sequence[int]

BUNDLED = Path(__file__).parents[1] / "bundled" / "sentiment"

# Tokens in one run of the graph. A core is quickest while the activations stay in its cache.
TOKEN_BUDGET = {"cpu": 512, "cuda": 16_384}


class SentimentModel:
    """Runs whatever it is given at once: it never waits to fill a batch."""

    # The owner's hook, called after each run of the graph: a large model can take minutes over one call's texts.
    after_run = staticmethod(lambda: None)

    def __init__(
        self, folder: Path | None = None, *, device: Device = "cpu", threads: int = 1, batch_size: int | None = None
    ) -> None:
        folder = folder or BUNDLED
        if batch_size is not None and batch_size < 1:
            raise IsyaratError("the batch size must be at least 1")
        self.manifest = read_manifest(folder)
        self._tokenizer = open_tokenizer(folder / TOKENIZER, self.manifest.max_tokens)
        self._session = open_session(folder / GRAPHS[device], device, threads)
        self._packs = "groups" in {each.name for each in self._session.get_inputs()}
        self._batch_size = batch_size
        self._token_budget = TOKEN_BUDGET[device] * threads
        self.name = f"{self.manifest.name}@{self.manifest.digest[:8]}"
        self.provider: str = self._session.get_providers()[0]

        # This first run also warms the session up.
        outputs = self.logits(["saham"]).shape[1]
        if outputs != len(self.manifest.labels):
            raise IsyaratError(f"{folder}: the model has {outputs} outputs but {len(self.manifest.labels)} labels")

    def predict(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text, a column for each of `LABELS`. A text with no words in it is neutral."""
        cleaned = [clean(text, self.manifest.cleaning) for text in texts]
        distinct = [text for text in dict.fromkeys(cleaned) if has_words(text)]
        table = np.zeros((len(distinct) + 1, len(LABELS)), np.float32)
        table[-1, LABELS.index("neutral")] = 1
        if distinct:
            table[:-1] = to_probabilities(self.logits(distinct), self.manifest.labels, self.manifest.temperature)
        rows = {text: row for row, text in enumerate(distinct)}
        return table[[rows.get(text, -1) for text in cleaned]]

    def logits(self, cleaned: Sequence[str]) -> NDArray[np.float32]:
        """The graph's own outputs, for one or more texts that are already cleaned."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(cleaned)]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        outputs = []
        for batch in self._batches([tokens[row] for row in order]):
            outputs.append(self._session.run(None, self._inputs(batch))[0])
            self.after_run()
        logits: NDArray[np.float32] = np.concatenate(outputs)[np.argsort(order)]
        if not np.isfinite(logits).all():
            raise IsyaratError(f"{self.name} gave a result that is not a number; its weights are damaged")
        return logits

    def _batches(self, texts: Sequence[Tokens]) -> Iterator[list[Tokens]]:
        """Nothing is padded: a graph that cannot take texts end to end gets them in batches of one length."""
        batch: list[Tokens] = []
        used = 0
        for ids in texts:
            full = len(batch) == self._batch_size if self._batch_size else used + len(ids) > self._token_budget
            if batch and (full or not (self._packs or len(ids) == len(batch[0]))):
                yield batch
                batch, used = [], 0
            batch.append(ids)
            used += len(ids)
        yield batch

    def _inputs(self, batch: Sequence[Tokens]) -> dict[str, NDArray[np.int64]]:
        if not self._packs:
            return {"input_ids": np.array(batch, np.int64)}
        lengths = [len(ids) for ids in batch]
        return {
            "input_ids": np.fromiter(chain.from_iterable(batch), np.int64),
            "positions": np.fromiter(chain.from_iterable(map(range, lengths)), np.int64),
            "groups": np.array([(texts, length) for length, texts in Counter(lengths).items()], np.int64),
        }


def to_probabilities(logits: NDArray[np.float32], labels: Sequence[str], temperature: float) -> NDArray[np.float64]:
    odds = np.exp((logits.astype(np.float64) - logits.max(1, keepdims=True)) / temperature)
    merged = np.stack([odds[:, np.equal(labels, label)].sum(1) for label in LABELS], axis=1)
    probabilities: NDArray[np.float64] = merged / merged.sum(1, keepdims=True)
    return probabilities


def open_tokenizer(path: Path, max_tokens: int) -> Tokenizer:
    # Tokenising is a small part of the work; a pool of threads on every core costs more than it saves.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    try:
        tokenizer: Tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise IsyaratError(f"{path}: {error}") from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer
