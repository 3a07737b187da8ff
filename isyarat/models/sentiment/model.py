"""Texts in, calibrated probabilities out."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.runtime import Device, open_session
from isyarat.models.sentiment.cleaning import clean, has_words
from isyarat.models.sentiment.folder import GRAPHS, TOKENIZER, read_manifest
from isyarat.models.sentiment.marking import READ_MARKERS, read_positions
from isyarat.models.sentiment.outputs import LABEL, NOTHING_SAID, OUTPUTS, Table, split_rows, to_probabilities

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
        self._inputs = {each.name for each in self._session.get_inputs()}
        reads_subjects = self.manifest.reads_subjects
        self._markers = {self._tokenizer.token_to_id(marker) for marker in READ_MARKERS if reads_subjects}
        self._width = len(OUTPUTS if reads_subjects else self.manifest.labels)
        self._batch_size = batch_size
        self._token_budget = TOKEN_BUDGET[device] * threads
        self.name = f"{self.manifest.name}@{self.manifest.digest[:8]}"
        self.provider: str = self._session.get_providers()[0]

        # This first run also warms the session up.
        found = self.logits(["saham"])[0].shape[1]
        if found != self._width:
            raise IsyaratError(f"{folder}: the model has {found} outputs but {self._width} labels")

    def predict(self, texts: Sequence[str]) -> Table:
        """The tone alone: a row for each text, a column for each of `LABELS`."""
        return np.array([table[0, LABEL] for table in self.read(texts)], np.float32).reshape(-1, len(LABELS))

    def read(self, texts: Sequence[str]) -> list[Table]:
        """Probabilities for each text: a row for the text, then one for each marked subject within `max_tokens`."""
        cleaned = [clean(text, self.manifest.cleaning) for text in texts]
        distinct = [text for text in dict.fromkeys(cleaned) if has_words(text)]
        tables = dict(zip(distinct, self._calibrated(self.logits(distinct)), strict=True)) if distinct else {}
        blank = NOTHING_SAID[None] if self.manifest.reads_subjects else NOTHING_SAID[None, LABEL]
        return [tables.get(text, blank) for text in cleaned]

    def logits(self, cleaned: Sequence[str]) -> list[Table]:
        """The graph's own outputs, in the rows of `read`, for one or more texts that are already cleaned."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(cleaned)]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        tables: list[Table] = []
        for batch in self._batches([tokens[row] for row in order]):
            reads = [read_positions(ids, self._markers) for ids in batch]
            logits = self._session.run(None, graph_inputs(batch, reads, self._inputs))[0]
            if not np.isfinite(logits).all():
                raise IsyaratError(f"{self.name} gave a result that is not a number; its weights are damaged")
            tables += split_rows(logits, map(len, reads))
            self.after_run()
        return [tables[place] for place in np.argsort(order).tolist()]

    def _calibrated(self, tables: Sequence[Table]) -> list[Table]:
        manifest, logits, sizes = self.manifest, np.concatenate(tables), [len(table) for table in tables]
        temperatures = np.full((len(logits), 1), manifest.subject_temperature)
        temperatures[np.cumsum(sizes) - sizes] = manifest.temperature
        return split_rows(to_probabilities(logits / temperatures, manifest.labels).astype(np.float32), sizes)

    def _batches(self, texts: Sequence[Tokens]) -> Iterator[list[Tokens]]:
        """Nothing is padded: a graph that cannot take texts end to end gets them in batches of one length."""
        batch: list[Tokens] = []
        used = 0
        for ids in texts:
            full = len(batch) == self._batch_size if self._batch_size else used + len(ids) > self._token_budget
            if batch and (full or not ("groups" in self._inputs or len(ids) == len(batch[0]))):
                yield batch
                batch, used = [], 0
            batch.append(ids)
            used += len(ids)
        yield batch


def graph_inputs(
    batch: Sequence[Tokens], reads: Sequence[Sequence[int]], wanted: Collection[str]
) -> dict[str, NDArray[np.int64]]:
    """What a graph with these inputs takes. `reads` counts through the batch's tokens, end to end."""
    lengths = [len(ids) for ids in batch]
    inputs = {"input_ids": np.fromiter(chain.from_iterable(batch), np.int64)}
    if "groups" in wanted:
        inputs["positions"] = np.fromiter(chain.from_iterable(map(range, lengths)), np.int64)
        inputs["groups"] = np.array([(texts, length) for length, texts in Counter(lengths).items()], np.int64)
    else:
        inputs["input_ids"] = inputs["input_ids"].reshape(len(batch), -1)
    if "reads" in wanted:
        starts = accumulate(lengths, initial=0)
        inputs["reads"] = np.array(
            [start + at for row, start in zip(reads, starts, strict=False) for at in row], np.int64
        )
    return inputs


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
