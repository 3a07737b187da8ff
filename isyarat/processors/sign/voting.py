"""From one camera's frames to the signs of a word, in the camera's own time. Lengths are in palms."""

from collections import Counter
from collections.abc import Sequence
from math import dist, hypot

from isyarat.models.sign.features import CLASSES, NO_LETTER
from isyarat.models.sign.spelling import certain, mean_costs
from isyarat.processors.sign.movement import follow
from isyarat.processors.sign.samples import SHAPE_PALM, D, I, J, Z
from isyarat.processors.sign.state import Hold, Reading, Sample, Slot

# Palms a second, of the hand and its fingers together, measured over a span that outlasts the tracker's jitter.
_STEADY = 1.5
_SPAN_MS = 95
_BOUNCE, _RESHAPED, _NUDGED = 0.3, 0.45, 0.08
_AWAY_MS = 100
# A hold follows a hand that drifts, and is left only by one that moves.
_DRIFT_MS = 500
# A shorter absence is the tracker's doing, and the sign goes on.
ABSENT_MS = 450
# J starts as I, and Z as D. Either waits this long for the movement, unless the hand goes on to something else.
_WAIT_MS = 900
_STARTS = {J: (I, J), Z: (D, Z)}
_WAITING = (I, J, D, Z)
_EVIDENCE = 10 * len(CLASSES)
_UNLIKELY = 2.0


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
    letter = _majority(recent, windows)
    if letter is None:
        return
    voters = [voter for voter in recent if voter.ms and (voter.steady or voter.letter == letter)]
    slot = Slot(letter, sum(voter.ms for voter in voters), b"".join(voter.costs for voter in voters))
    if hold and not hold.left and hold.letter == NO_LETTER and letter != NO_LETTER:
        _withdraw(reading, (NO_LETTER,))
    elif hold and not _is_new(hold, slot, sample):
        if hold.drawn:
            reading.hold = Hold(letter, sample.t, sample.x, sample.y, sample.shape)
            _spend(recent)
        return
    elif letter == J and hold and hold.letter == I:
        _withdraw(reading, (I,))
    _add(reading, slot, Hold(letter, sample.t, sample.x, sample.y, sample.shape))


def vote_fixed(reading: Reading, sample: Sample, window: int) -> None:
    """The paper's vote: the most frequent letter of each window, where windows overlap by half."""
    recent = reading.recent
    recent.append(sample)
    if sample.t - recent[0].t + sample.ms < window:
        return
    letter = Counter(voter.letter for voter in recent).most_common(1)[0][0]
    if reading.hold is None or reading.hold.letter != letter:
        reading.hold = Hold(letter, sample.t, sample.x, sample.y, sample.shape)
        if letter != NO_LETTER:
            votes = b"".join(voter.costs for voter in recent if voter.letter == letter)
            reading.slots.append(Slot(letter, window, mean_costs(votes)))
    reading.recent = [voter for voter in recent if sample.t - voter.t + sample.ms <= window // 2]


def settled(reading: Reading, t: int) -> int:
    """How many of the slots can be announced: no movement can any longer make a J or Z of them."""
    slots, hold = reading.slots, reading.hold
    count = len(slots)
    if hold is None or hold.drawn or slots[-1].letter not in _WAITING:
        return count - (slots[-1].letter == NO_LETTER)
    waited = t - hold.t + 300
    if waited >= (_WAIT_MS if not hold.left else 3 * _WAIT_MS) and reading.recent[-1].steady:
        return count
    # A slow Z may stop at each corner, and so look like several Ds.
    family = _STARTS[J] if slots[-1].letter in _STARTS[J] else _STARTS[Z]
    while count > max(reading.told, len(slots) - 3) and slots[count - 1].letter in family:
        count -= 1
    return count


def _mark_steady(recent: list[Sample], sample: Sample) -> None:
    for back in range(len(recent) - 1, -1, -1):
        before = recent[back]
        if (span := sample.t - before.t) >= _SPAN_MS:
            moved = hypot(sample.x - before.x, sample.y - before.y) / sample.size
            reshaped = dist(sample.shape, before.shape) / SHAPE_PALM
            if hypot(moved, reshaped) * 1000 < _STEADY * min(span, 200):
                sample.steady = True
                for between in recent[back:]:
                    between.steady = True
            return


def _stays(reading: Reading, hold: Hold, sample: Sample) -> bool:
    """Whether this frame goes on showing the held sign. Notes when the hand has left it."""
    moved = hypot(sample.x - hold.x, sample.y - hold.y) / sample.size
    reshaped = dist(sample.shape, hold.shape) / SHAPE_PALM
    if moved > _BOUNCE or reshaped > _RESHAPED:
        # The tracker may lose the fingers for a frame or two, but seldom the whole hand's place.
        hold.away_ms += sample.ms if moved > _BOUNCE else sample.ms // 2
        if hold.away_ms >= _AWAY_MS - 5:
            hold.left = True
            for before in reading.recent[:-1]:
                if before.letter == hold.letter:
                    before.ms = 0
        return sample.letter == hold.letter
    hold.away_ms = 0
    pull = min(sample.ms / _DRIFT_MS, 1)
    hold.x += (sample.x - hold.x) * pull
    hold.y += (sample.y - hold.y) * pull
    if sample.letter != hold.letter:
        return False
    if sample.steady and reading.slots and (slot := reading.slots[-1]).letter == hold.letter:
        slot.ms += sample.ms
        if len(slot.costs) < _EVIDENCE:
            slot.costs += sample.costs
    sample.ms = 0
    return True


def _majority(recent: list[Sample], windows: Sequence[int]) -> int | None:
    now, longest = recent[-1], windows[-1]
    if 2 * sum([voter.ms for voter in recent]) <= longest:
        return None
    votes = [(now.t - voter.t, voter.ms) for voter in recent if voter.steady and voter.letter == now.letter]
    if all(2 * sum([ms for age, ms in votes if age < window]) > window for window in reversed(windows)):
        return now.letter
    # A hand that trembles is never steady, and one between two like letters has no majority. Both take a little longer.
    nearly_all = 0.8 * longest
    if sum([voter.ms for voter in recent if voter.letter == now.letter]) > nearly_all:
        roamed = max(hypot(now.x - voter.x, now.y - voter.y) for voter in recent if voter.letter == now.letter)
        return now.letter if roamed < 0.5 * now.size else None
    if sum([voter.ms for voter in recent if voter.steady]) > nearly_all:
        return Counter(voter.letter for voter in recent if voter.steady).most_common(1)[0][0]
    return None


def _is_new(hold: Hold, slot: Slot, sample: Sample) -> bool:
    reshaped = dist(sample.shape, hold.shape) / SHAPE_PALM
    if hold.drawn:
        # The pose in which a movement ends is no sign of its own.
        return slot.letter != hold.letter and reshaped > (0.6 if slot.letter in _STARTS[hold.letter] else 0.35)
    if hold.left:
        return slot.letter != hold.letter or (sample.steady and slot.letter != NO_LETTER)
    # Like letters, such as U and R, are a small step apart. The model changing its mind is no step.
    doubt = mean_costs(slot.costs)[hold.letter]
    return slot.letter not in (hold.letter, NO_LETTER) and reshaped > _NUDGED and doubt > 16 * _UNLIKELY


def _add_drawn(reading: Reading, sample: Sample, letter: int) -> None:
    reading.trail = None
    _withdraw(reading, (*_STARTS[letter], NO_LETTER))
    hold = Hold(letter, sample.t, sample.x, sample.y, sample.shape, drawn=True, left=True)
    _add(reading, Slot(letter, 600, certain(letter)), hold)


def _add(reading: Reading, slot: Slot, hold: Hold) -> None:
    if reading.slots:
        reading.slots[-1].costs = mean_costs(reading.slots[-1].costs)
    reading.slots.append(slot)
    reading.hold = hold
    _spend(reading.recent)


def _withdraw(reading: Reading, letters: tuple[int, ...]) -> None:
    while len(reading.slots) > reading.told and reading.slots[-1].letter in letters:
        reading.slots.pop()


def _spend(recent: list[Sample]) -> None:
    """A frame votes for one sign only."""
    for voter in recent:
        voter.ms = 0
