"""Telling a new story from one that was already counted."""

import hashlib
from collections.abc import Iterable
from itertools import islice

from isyarat.events import Label
from isyarat.processors.market.state import DIGEST_BYTES, MarketState, Story
from isyarat.processors.market.wording import Wording

HOUR = 3_600_000

# Under a day, because "IHSG Dibuka Menguat" is news again the next morning.
RETOLD_WITHIN = 20 * HOUR
KEPT_FOR = 24 * HOUR
MAX_STORIES = 1_500
MAX_COMPARED = 400
MAX_IDS = 32_768


def is_repeat(state: MarketState, headline_id: str) -> bool:
    """Whether this id is among the latest. If not, it is from now on."""
    digest = hashlib.blake2b(headline_id.encode(), digest_size=DIGEST_BYTES).digest()
    if digest in state.seen_set:
        return True
    state.seen_set.add(digest)
    state.seen += digest
    if len(state.seen_set) > MAX_IDS:
        state.seen_set.remove(bytes(state.seen[:DIGEST_BYTES]))
        del state.seen[:DIGEST_BYTES]
    return False


def latest(state: MarketState, subject: str) -> Iterable[Story]:
    return islice(reversed(state.stories_of.get(subject, ())), MAX_COMPARED)


def find(state: MarketState, subject: str, wording: Wording, label: Label, time: int) -> Story | None:
    """The story on `subject` that a headline tells again, if any."""
    signature, least = wording.signature, wording.least_shared_bits
    for story in latest(state, subject):
        if (
            (story.signature & signature).bit_count() >= least
            and abs(story.time - time) <= RETOLD_WITHIN
            and {label, story.labels[subject]} != {"negative", "positive"}
            and wording.retells(story.terms)
        ):
            return story
    return None


def remember(state: MarketState, story: Story) -> None:
    for name in story.labels:
        state.stories_of[name].append(story)
    state.stories.append(story)
    forget(state)
    state.call_at(story.arrived + KEPT_FOR)


def forget(state: MarketState) -> None:
    stories, index = state.stories, state.stories_of
    while stories and (len(stories) > MAX_STORIES or stories[0].arrived + KEPT_FOR <= state.now):
        for name in stories[0].labels:
            index[name].popleft()
            if not index[name]:
                del index[name]
        del stories[0]
