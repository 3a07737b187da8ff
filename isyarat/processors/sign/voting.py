"""From one camera's frames to the signs of a word, in the camera's own time. Lengths are in palms."""

from collections import Counter
from collections.abc import Sequence
from math import dist, exp, hypot

from isyarat.models.sign.features import CLASSES, NO_LETTER
from isyarat.models.sign.spelling import COST_STEPS, certain, chance_of, mean_costs
from isyarat.processors.sign.movement import follow
from isyarat.processors.sign.samples import FINGERS, LITTLE, NO_FINGER, SHAPE_PALM, J
from isyarat.processors.sign.state import Hold, Reading, Sample, Slot

# Palms a second, of the hand and its fingers together, measured over a span that outlasts the tracker's jitter.
_STEADY = 1.5
_SPAN_MS = 95
_BOUNCE, _RESHAPED, _NUDGED = 0.25, 0.45, 0.08
_LEAP = 2.0
_AWAY_MS = 100
# A hold follows a hand that drifts, and is left only by one that moves.
_DRIFT_MS = 500
# A shorter absence is the tracker's doing, and the sign goes on.
ABSENT_MS = 450
# J starts as I, and Z as D. Once read, either waits this long for the movement, or until the next sign.
_WAIT_MS = 900
_EVIDENCE = 10 * len(CLASSES)
_UNLIKELY, _FAINT, _CLEAR = 0.15, 0.3, 0.75
_RAISED = 1.5
# By a frame's cost: its confidence, with a full vote for any that is clear.
_WEIGHTS = [min(exp(-cost / COST_STEPS) / 0.85, 1) for cost in range(256)]


def vote_windows(reading: Reading, sample: Sample, windows: Sequence[int]) -> None:
    """Add a slot as soon as the steady frames of every window, shortest first, have the same majority."""
    recent = reading.recent
    _mark_steady(recent, sample)
    recent.append(sample)
    while sample.t - recent[0].t >= windows[-1]:
        del recent[0]

    if (drawn := follow(reading, sample)) is not None:
        _add_drawn(reading, sample, drawn)
        return
    hold = reading.hold
    if hold and not hold.left and _stays(reading, hold, sample):
        return
    if (letter := _majority(recent, windows)) is not None:
        _elect(reading, letter, windows[-1])


def vote_fixed(reading: Reading, sample: Sample, window: int) -> None:
    """The paper's vote: the most frequent letter of a window that slides, each time that it changes."""
    recent = reading.recent
    recent.append(sample)
    if sample.t - recent[0].t + sample.ms < window:
        return
    while sample.t - recent[0].t >= window:
        del recent[0]
    letter, count = Counter(voter.letter for voter in recent).most_common(1)[0]
    if 2 * count > len(recent) and (reading.hold is None or reading.hold.letter != letter):
        reading.hold = Hold(letter, sample.t, sample.x, sample.y, sample.shape)
        if letter != NO_LETTER:
            votes = b"".join(voter.costs for voter in recent if voter.letter == letter)
            reading.slots.append(Slot(letter, window, mean_costs(votes)))


def settled(reading: Reading, t: int) -> int:
    """How many of the slots can be announced: nothing that follows can any longer change them."""
    slots, hold = reading.slots, reading.hold
    count, finger = len(slots), slots[-1].finger
    if hold is None or not (finger or slots[-1].doubtful):
        return count - (slots[-1].letter == NO_LETTER)
    if t - hold.t >= (_WAIT_MS if reading.recent[-1].steady and not (hold.left or hold.away_ms) else 2 * _WAIT_MS):
        return count - (slots[-1].letter == NO_LETTER)
    if not finger:
        return count - 1
    # A slow Z may stop at each corner, and so look like several Ds.
    while count > max(reading.told, len(slots) - 3) and slots[count - 1].finger == finger:
        count -= 1
    return count


def _mark_steady(recent: list[Sample], sample: Sample) -> None:
    for back in range(len(recent) - 1, -1, -1):
        before = recent[back]
        if (span := sample.t - before.t) >= _SPAN_MS:
            # A hand that turns back is soon where it was, so its way is measured through the frame between.
            last = recent[-1]
            moved = hypot(last.x - before.x, last.y - before.y) + hypot(sample.x - last.x, sample.y - last.y)
            reshaped = dist(sample.shape, before.shape) / SHAPE_PALM
            if hypot(moved / sample.size, reshaped) * 1000 < _STEADY * min(span, 200):
                sample.steady = True
                for between in recent[back:]:
                    between.steady = True
            return


def _stays(reading: Reading, hold: Hold, sample: Sample) -> bool:
    """Whether this frame goes on showing the held sign. Notes when the hand has left it."""
    moved = hypot(sample.x - hold.x, sample.y - hold.y) / sample.size
    reshaped = dist(sample.shape, hold.shape) / SHAPE_PALM
    if moved > _BOUNCE or reshaped > _RESHAPED:
        # For a frame or two the tracker may lose the fingers, or leap to another hand.
        hold.away_ms += sample.ms if _BOUNCE < moved < _LEAP else sample.ms // 3
        if hold.away_ms >= _AWAY_MS - 5:
            hold.left = True
            for before in reading.recent[:-1]:
                if before.letter == hold.letter:
                    before.ms = 0
        return sample.letter == hold.letter
    hold.away_ms = min(hold.away_ms + sample.ms, _AWAY_MS // 2) if moved > _BOUNCE / 2 else 0
    pull = min(sample.ms / _DRIFT_MS, 1)
    hold.x += (sample.x - hold.x) * pull
    hold.y += (sample.y - hold.y) * pull
    if sample.letter != hold.letter:
        return False
    if sample.steady and reshaped > _RESHAPED / 2:
        hold.shape = sample.shape
    if sample.steady and reading.slots and (slot := reading.slots[-1]).letter == hold.letter:
        slot.ms += sample.ms
        if len(slot.costs) < _EVIDENCE:
            slot.costs += sample.costs
    sample.ms = 0
    return True


def _majority(recent: list[Sample], windows: Sequence[int]) -> int | None:
    """A steady frame votes with its time, times its confidence: a clear sign is read sooner than a doubtful one."""
    now, longest = recent[-1], windows[-1]
    if 2 * sum([voter.ms for voter in recent]) <= longest:
        return None
    letter = now.letter
    same = [voter for voter in recent if voter.letter == letter]
    votes = [(now.t - voter.t, voter.ms * _WEIGHTS[voter.costs[letter]]) for voter in same if voter.steady]
    if all(2 * sum([vote for age, vote in votes if age < window]) > window for window in reversed(windows)):
        return letter
    # A pose between two like letters has no majority, and a hand that trembles is never steady.
    steady = [voter for voter in recent if voter.steady and voter.ms]
    if sum([voter.ms for voter in steady]) > 0.75 * longest:
        leader, count = Counter(voter.letter for voter in steady).most_common(1)[0]
        return leader if leader == letter and count > 0.4 * len(steady) else None
    weight = sum([voter.ms * _WEIGHTS[voter.costs[letter]] for voter in same])
    if 2 * weight > longest and sum([voter.ms for voter in same]) > 0.72 * longest:
        return letter if max(hypot(now.x - voter.x, now.y - voter.y) for voter in same) < 0.5 * now.size else None
    return None


def _elect(reading: Reading, letter: int, longest: int) -> None:
    """Make a slot of the frames that voted for `letter`, unless they only repeat the last sign."""
    recent, hold, sample = reading.recent, reading.hold, reading.recent[-1]
    since = next(voter.t for voter in recent if voter.ms and voter.letter == letter)
    voters = [voter for voter in recent if voter.t >= since and voter.ms and (voter.steady or voter.letter == letter)]
    slot = Slot(letter, sum(voter.ms for voter in voters), b"".join(voter.costs for voter in voters))
    chance = chance_of(slot.costs, letter)
    if chance < _FAINT:
        slot.letter = letter = NO_LETTER
    at_rest = 2 * sum(voter.ms for voter in voters if voter.steady) > longest
    new_hold = Hold(letter, sample.t, sample.x, sample.y, sample.shape)

    if hold and not hold.left and hold.letter == NO_LETTER and letter != NO_LETTER:
        if dist(sample.shape, hold.shape) < _RESHAPED / 2 * SHAPE_PALM:
            _withdraw(reading, NO_FINGER)
    elif hold and not _is_new(hold, slot, sample, at_rest):
        if hold.drawn:
            reading.hold = new_hold
            _spend(recent)
        return
    elif letter == J:
        _withdraw(reading, LITTLE)

    if hold and hold.drawn and chance < _CLEAR:
        # Likely the movement's end, seen from an odd side. The speller may still make a letter of it.
        slot.letter = NO_LETTER
    elif letter != NO_LETTER:
        slot.finger = FINGERS.get(letter, NO_FINGER if chance >= _CLEAR else sample.finger)
        first = all(other.letter == NO_LETTER for other in reading.slots)
        slot.doubtful = first and not (at_rest and chance >= _CLEAR)
        if not slot.finger:
            reading.trail = None
    _add(reading, slot, new_hold, sample)


def _is_new(hold: Hold, slot: Slot, sample: Sample, at_rest: bool) -> bool:
    if hold.drawn:
        # The pose in which a movement ends is no sign of its own.
        far = 0.6 if sample.finger == FINGERS[hold.letter] else 0.3
        return slot.letter != hold.letter and dist(sample.shape, hold.shape) > far * SHAPE_PALM
    if hold.left:
        return slot.letter != hold.letter or at_rest
    # Like letters, such as U and R, are a small step apart. The model changing its mind is no step.
    nudged = dist(sample.shape, hold.shape) > _NUDGED * SHAPE_PALM
    return slot.letter not in (hold.letter, NO_LETTER) and nudged and chance_of(slot.costs, hold.letter) < _UNLIKELY


def _add_drawn(reading: Reading, sample: Sample, letter: int) -> None:
    reading.trail = None
    _withdraw(reading, FINGERS[letter])
    hold = Hold(letter, sample.t, sample.x, sample.y, sample.shape, drawn=True, left=True)
    _add(reading, Slot(letter, 600, certain(letter)), hold, sample)


def _add(reading: Reading, slot: Slot, hold: Hold, sample: Sample) -> None:
    if reading.slots:
        last = reading.slots[-1]
        last.costs = mean_costs(last.costs)
        raised = reading.hold is not None and reading.hold.y - sample.y > _RAISED * sample.size
        if raised and last.doubtful and len(reading.slots) > reading.told:
            last.letter = NO_LETTER
    reading.slots.append(slot)
    reading.hold = hold
    _spend(reading.recent)


def _withdraw(reading: Reading, finger: int) -> None:
    """Take back the unannounced poses that were no letter, or only the start of what `finger` has drawn."""
    slots = reading.slots
    while len(slots) > reading.told and (slots[-1].letter == NO_LETTER or (finger and slots[-1].finger == finger)):
        slots.pop()


def _spend(recent: list[Sample]) -> None:
    """A frame votes for one sign only."""
    for voter in recent:
        voter.ms = 0
