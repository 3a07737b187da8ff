"""The columns of a model's answer. A headline's row has a label and a topic, and a subject's a label and an event."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isyarat.events import EVENT_KINDS, LABELS

Table = NDArray[np.float32]

TOPICS = ("on_topic", "off_topic")
# A company that is only the source or the brand. Results call this `other`, with a low relevance.
IN_PASSING = "in_passing"
EVENTS = (*EVENT_KINDS, IN_PASSING)

# A model of tone alone has only the first group.
OUTPUTS = (*LABELS, *TOPICS, *EVENTS)
GROUPS = LABEL, TOPIC, EVENT = [slice(*ends) for ends in pairwise(accumulate(map(len, ((), LABELS, TOPICS, EVENTS))))]

NOTHING_SAID: Table = np.isin(OUTPUTS, ("neutral", "on_topic", IN_PASSING)).astype(np.float32)


def to_probabilities(logits: NDArray[np.floating[Any]], labels: Sequence[str] = LABELS) -> NDArray[np.float64]:
    """Each group sums to 1. `labels` names the first columns, and those with the same label add up."""
    shares = _softmax(logits[:, : len(labels)])
    merged = np.stack([shares[:, np.equal(labels, label)].sum(1) for label in LABELS], axis=1)
    if logits.shape[1] == len(labels):
        return merged
    return np.concatenate([merged, _softmax(logits[:, TOPIC]), _softmax(logits[:, EVENT])], axis=1)


def split_rows(table: Table, sizes: Iterable[int]) -> list[Table]:
    return [table[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def _softmax(logits: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    odds = np.exp(logits.astype(np.float64) - logits.max(1, keepdims=True))
    shares: NDArray[np.float64] = odds / odds.sum(1, keepdims=True)
    return shares
