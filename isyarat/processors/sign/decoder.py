"""From a camera's frames to the signs of a word. The sequence model says when a letter comes, and the windows settle
one that is held."""

from collections.abc import Sequence
from math import hypot

import numpy as np

from isyarat.models.sign.features import LETTERS, MOVING, NO_LETTER
from isyarat.models.sign.spelling import Sign, from_costs, raw_letters, to_costs
from isyarat.processors.sign.state import Reading, Spike, Vote
from isyarat.processors.sign.steps import FAINT, NO_HAND, Step
from isyarat.processors.sign.voting import as_sign, cast, has_majority

# A sign is written once it is this likely. One that stays less likely is kept for the speller alone.
_LIKELY, _POSSIBLE = 0.55, 0.05
_MOST_UNWRITTEN = 2
# The windows' share in a settled sign, and the least chance that they or the sequence model leave to a letter.
_VOTE_SHARE, _DOUBT = 0.6, 0.02
# A pose that the sequence model passed over is written once it has led the windows for this long, clear and still.
_INSISTING_MS, _CLEAR, _STILL_PALMS = 900, 0.9, 0.35
# No hand moves this many palms in so short a time: the tracker has leapt to the other one.
_LEAP_PALMS, _LEAP_MS = 2.5, 140
# How long a pose must last to count as held, and the chance that one which the CNN-SVM rejects was no letter.
_HELD_MS, _REJECTED = 300, 0.5
_D, _I, _J = map(LETTERS.index, "DIJ")


class Decoder:
    """With `held_only`, a letter that is not drawn is written only if it wins the windows."""

    def __init__(self, windows: Sequence[int], *, held_only: bool) -> None:
        self._windows, self._longest, self._held_only = sorted(windows, reverse=True), max(windows), held_only

    def read(self, reading: Reading, step: Step) -> None:
        if step.hand is not NO_HAND:
            if reading.votes and _has_leapt(reading.votes[-1], step):
                # Its return would pass for the bounce of a double.
                reading.echo_t = step.t + self._longest
            if cast(reading, step, self._longest):
                self._count_votes(reading, step)
        if step.written:
            self._listen(reading, step.written, step.t)
        elif reading.spike or reading.fading != NO_LETTER:
            reading.fading = NO_LETTER
            _end_spike(reading)
        if step.is_last:
            _settle_last(reading, step.t)

    def _count_votes(self, reading: Reading, step: Step) -> None:
        votes, letter = reading.votes, step.letter
        if letter != reading.elected:
            if not has_majority(votes, letter, self._windows):
                return
            reading.elected_before, reading.elected, reading.elected_t = reading.elected, letter, step.t
            if letter == NO_LETTER and reading.told and step.t - reading.last_t > _HELD_MS:
                # A pose that was rejected may be a letter in a form of the signer's own.
                _keep(reading, Sign(NO_LETTER, as_sign(votes, letter).costs, _REJECTED))
        if letter == NO_LETTER or hypot(step.x - votes[0].x, step.y - votes[0].y) > _STILL_PALMS * step.size:
            return
        reading.sign_t = step.t
        if reading.pending:
            self._propose(reading, reading.pending, step.t)
        elif (
            reading.last_t < reading.elected_t - self._longest
            and step.t - reading.elected_t >= _INSISTING_MS
            and letter != reading.last
            # Outside a word, a still Z is a finger that points.
            and (letter not in MOVING or self._held_only or reading.told)
            and has_majority(votes, letter, [self._longest], _CLEAR)
        ):
            _write(reading, as_sign(votes, letter), step.t)
            reading.echo_t = step.t + self._longest

    def _listen(self, reading: Reading, chances: list[float], t: int) -> None:
        """As in CTC, a letter said in frames that follow each other is one letter."""
        if (fading := reading.fading) != NO_LETTER:
            chance, chances[fading] = chances[fading], 0
            if chance < FAINT:
                reading.fading = NO_LETTER
            elif reading.signs and not reading.pending:
                reading.signs[-1].absent *= max(1 - chance, 0)
        if (total := sum(chances)) < FAINT:
            _end_spike(reading)
            return
        spike = reading.spike
        if spike and spike.sums[chances.index(max(chances))] < 0.15 * sum(spike.sums):
            _end_spike(reading)
            spike = None
        if spike:
            spike.sums = [before + now for before, now in zip(spike.sums, chances, strict=True)]
        else:
            spike = reading.spike = Spike(chances)
        spike.absent *= max(1 - total, 0)
        if spike.absent <= 1 - _LIKELY:
            sign, reading.spike = _as_sign(spike), None
            reading.fading = sign.letter
            if sign.letter != reading.last or t > reading.echo_t:
                self._propose(reading, sign, t)

    def _propose(self, reading: Reading, sign: Sign, t: int) -> None:
        votes, elected = reading.votes, reading.elected
        if (reading.last, sign.letter) == (_J, _I) and reading.elected_t < reading.last_t:
            # A J drawn with the arm ends as it began. Only the speller can tell whether an I was meant there.
            _keep(reading, Sign(NO_LETTER, sign.costs, _LIKELY))
            return
        # The majority of a moment ago may be that of the last letter, and that of a late answer may be the next one's.
        fresh = (
            elected not in (NO_LETTER, reading.last, *MOVING) and reading.elected_t > reading.last_t - self._longest / 2
        )
        seen = sign.letter in MOVING or any(vote.letter == sign.letter for vote in votes)
        if fresh and (sign.letter == elected or not seen) and votes and votes[-1].letter == elected:
            sign = _settle(sign, as_sign(votes, elected))
        elif self._held_only and sign.letter not in (elected, reading.elected_before, *MOVING):
            reading.pending = sign
            return
        elif held := _held(reading, sign.letter, t):
            sign = _settle(sign, as_sign(held), letter=sign.letter)
        elif sign.letter in (elected, reading.elected_before):
            sign.absent *= _DOUBT
        _write(reading, sign, t)


def _held(reading: Reading, letter: int, t: int) -> list[Vote]:
    """The votes on a pose that was held with no majority, as a doubtful one is."""
    votes = [vote for vote in reading.votes if t - vote.t < _HELD_MS]
    return votes if letter not in (_I, _D, *MOVING) and t - reading.last_t > 1.3 * _HELD_MS else []


def _has_leapt(before: Vote, step: Step) -> bool:
    return step.t - before.t < _LEAP_MS and hypot(step.x - before.x, step.y - before.y) > _LEAP_PALMS * step.size


def _settle_last(reading: Reading, t: int) -> None:
    """The hand has gone. A word's last pose is written if it won the windows, and was faintly said or still waiting."""
    _end_spike(reading)
    signs, elected = reading.signs, reading.elected
    if not raw_letters(signs) or elected in (NO_LETTER, reading.last) or (reading.last, elected) == (_J, _I):
        return
    if signs[-1].letter == NO_LETTER and signs[-1].costs[elected] == min(signs[-1].costs):
        costs = signs.pop().costs
        reading.told = min(reading.told, len(signs))
        _write(reading, Sign(elected, costs, _DOUBT / 2), t)
    elif (
        elected in (_I, _D)
        and reading.last_t < reading.elected_t
        and any(vote.letter == elected for vote in reading.votes)
    ):
        _write(reading, as_sign(reading.votes, elected), t)


def _settle(said: Sign, held: Sign, letter: int | None = None) -> Sign:
    """Their product chooses the letter. The speller gets their mean, since the two are not independent witnesses."""
    first, second = from_costs(said.costs), from_costs(held.costs)
    if letter is None:
        letter = int(((first + _DOUBT) * (second + _DOUBT)).argmax())
    return Sign(letter, to_costs(first * (1 - _VOTE_SHARE) + second * _VOTE_SHARE).tobytes(), said.absent * _DOUBT)


def _write(reading: Reading, sign: Sign, t: int) -> None:
    reading.signs.append(sign)
    reading.last, reading.last_t, reading.sign_t, reading.echo_t = sign.letter, t, t, -1
    reading.pending, reading.elected_before = None, NO_LETTER


def _as_sign(spike: Spike) -> Sign:
    chances = np.array(spike.sums) / sum(spike.sums)
    return Sign(int(chances.argmax()), to_costs(chances).tobytes(), spike.absent)


def _end_spike(reading: Reading) -> None:
    spike, reading.spike = reading.spike, None
    if spike is None or spike.absent > 1 - _POSSIBLE:
        return
    sign = _as_sign(spike)
    sign.letter = NO_LETTER
    _keep(reading, sign)


def _keep(reading: Reading, sign: Sign) -> None:
    """Keep an unwritten sign for the speller, in place of the oldest of several in a row."""
    signs = reading.signs
    if len(signs) >= _MOST_UNWRITTEN and all(other.letter == NO_LETTER for other in signs[-_MOST_UNWRITTEN:]):
        signs[-_MOST_UNWRITTEN:] = [*signs[1 - _MOST_UNWRITTEN :], sign]
    else:
        signs.append(sign)
