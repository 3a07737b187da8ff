"""Drawing scripts at random: words and gestures, made up from real poses or cut from real clips."""

from collections.abc import Callable, Sequence
from math import exp
from random import Random

import numpy as np

from isyarat.models.sign.features import MOVING, NO_LETTER, Floats
from isyarat.models.training.sign.mime import B, D, Mime, Z
from isyarat.models.training.sign.repertoire import Repertoire, Take, Takes
from isyarat.models.training.sign.script import Cue, Script
from isyarat.models.training.sign.skeleton import PLACE, UP


class Writer:
    """`words` teach it which letters follow which. It flattens their odds, since names and other languages differ."""

    def __init__(self, repertoire: Repertoire, words: Sequence[str], seed: int) -> None:
        self._repertoire, self._random = repertoire, Random(seed)
        self._mime = Mime(repertoire, self._random, seed)
        codes = np.frombuffer("[".join(words).encode(), np.uint8).astype(int) - ord("A")
        pairs = np.bincount(27 * codes[:-1] + codes[1:], minlength=27 * 27).reshape(27, 27)[:, repertoire.letters]
        self._following = np.cumsum((pairs / pairs.sum(axis=1, keepdims=True).clip(1) + 0.008) ** 0.65, axis=1).tolist()
        kinds: list[tuple[Callable[[Script], None], float]] = [
            (self._word, 0.54),
            (self._gesture, 0.10),
            (self._word_among_gestures, 0.03),
            (lambda script: self._real_word(script, repertoire.fluent), 0.12 * bool(repertoire.fluent)),
            (lambda script: self._real_word(script, repertoire.careful), 0.10 * bool(repertoire.careful)),
            (self._real_gesture, 0.11 * bool(repertoire.gestures)),
        ]
        self._kinds, self._shares = zip(*kinds, strict=True)

    def write(self) -> Script:
        script = Script()
        self._random.choices(self._kinds, self._shares)[0](script)
        return script

    def _word(self, script: Script) -> None:
        random, uniform = self._random, self._random.uniform
        period = script.letter_ms = self._mime.spread(
            *random.choices([(95, 260), (260, 800), (800, 3_200)], [5, 3, 2])[0]
        )
        letters = self._letters(random.randint(1 if period > 300 else 2, max(2, min(8, round(4_500 / period)))), period)
        haste = min(max((420 - period) / 300, 0), 1) * uniform(0.2, 1)
        share, longest_move = uniform(0.45, 1) if period < 260 else uniform(0.12, 0.65), uniform(150, 650)
        groping, place = random.random() < 0.35, script.poses[-1][PLACE] if script.poses else np.zeros(3, np.float32)
        wander, drift = self._mime.spread(0.015, 0.2) + 0.1 * haste, haste * random.gauss(-0.05, 0.1)
        poses = self._mime.poses(letters, haste)
        for index, (letter, pose) in enumerate(zip(letters, poses, strict=True)):
            ms = period * exp(random.gauss(0, 0.28))
            move = min(max(ms * share * uniform(0.8, 1.2), 35), longest_move, ms)
            hold = ms - move + (period * uniform(0, 1.2) if period < 400 and index in (0, len(poses) - 1) else 0)
            if not index:
                pose[PLACE] = place
                self._mime.enter(script, pose, period, letter)
            elif letter == letters[index - 1] and letter not in MOVING:
                pose = self._mime.repeat(script, move)
            else:
                turn = float(np.abs(pose[UP] - script.poses[-1][UP]).sum())
                pose[PLACE] = script.poses[-1][PLACE] + self._mime.shake()[0] * (wander + 0.15 * turn) * [1, 1, 0.2]
                pose[PLACE, 0] += drift
                self._mime.change(script, pose, move, period, letter if groping else None)
            if letter in MOVING:
                self._mime.draw(script, letter, period)
            else:
                start = script.now
                self._mime.hold(script, pose, hold if random.random() > 0.01 or period < 800 else uniform(3_000, 7_000))
                script.cue_held(letter, start, script.now)
        self._mime.leave(script, period)

    def _letters(self, count: int, period: float) -> list[int]:
        letters = [NO_LETTER]
        while len(letters) <= count:
            letter = self._random.choices(self._repertoire.letters, cum_weights=self._following[letters[-1]])[0]
            # The drawn letters are rare, and the hardest to learn.
            if self._random.random() < 0.04:
                letter = self._random.choice(MOVING)
            if len(letters) > 1 and period > 260 and self._random.random() < 0.06:
                letter = letters[-1]
            letters.append(letter)
        return letters[1:]

    def _gesture(self, script: Script) -> None:
        random, pose_of = self._random, self._repertoire.pose
        way = random.random()
        if way < 0.45:
            self._mime.enter(script, pose := pose_of(NO_LETTER, None, random), 600)
            self._mime.hold(script, pose, self._mime.spread(200, 2_200))
            if random.random() < 0.4:
                self._mime.wave(script, script.poses[-1])
        elif way < 0.7:
            self._mime.enter(
                script, pose := pose_of(random.choice([*self._repertoire.letters, Z, B]), None, random), 300
            )
            self._mime.wave(script, pose)
        elif way < 0.9:
            self._mime.reach(script, pose_of(random.choice((D, Z, Z)), None, random))
        else:
            script.go(pose := self._mime.hanging(self._mime.relaxed()), 300)
            self._mime.hold(script, pose, self._mime.spread(300, 2_000))
            return
        self._mime.leave(script, 500)

    def _word_among_gestures(self, script: Script) -> None:
        before = self._random.random() < 0.6
        (self._gesture if before else self._word)(script)
        (self._word if before else self._gesture)(script)

    def _real_word(self, script: Script, takes: Takes) -> None:
        """Pieces of one signer's words, cut at letters and some reversed, so that no word is learnt by heart."""
        random, take = self._random, takes.draw(self._random)
        fluent = takes is self._repertoire.fluent
        speed = self._mime.spread(0.55, 1.35) if fluent else self._mime.spread(0.8, 3.5)
        holding = (1 if random.random() < 0.8 else random.uniform(1, 3)) if fluent else self._mime.spread(0.1, 1)
        if not fluent and self._repertoire.drawn and random.random() < 0.15:
            take, speed = self._repertoire.drawn.draw(random), self._mime.spread(0.7, 2.5)
        pieces = random.randint(1, 3)
        for piece in range(pieces):
            self._play_letters(script, take, speed, holding, opens=not piece, closes=piece == pieces - 1)
            take = takes.draw(random, take)
        script.letter_ms = script.now / max(len(script.cues), 1)

    def _play_letters(
        self, script: Script, take: Take, speed: float, holding: float, *, opens: bool, closes: bool
    ) -> None:
        random, spans = self._random, take.spans
        first = last = random.choice([place for place, span in enumerate(spans) if span.sound])
        while first and spans[first - 1].sound and random.random() < 0.7:
            first -= 1
        while last + 1 < len(spans) and spans[last + 1].sound and random.random() < 0.7:
            last += 1
        chosen = spans[first : last + 1]
        drawn = any(span.letter in MOVING for span in chosen)
        # A take's own raising and lowering are kept, where it has them and the word starts or ends with it.
        start = 0 if opens and not first else chosen[0].first
        end = len(take.times) - 1 if closes and last == len(spans) - 1 else chosen[-1].last
        steps = np.diff(take.times[start : end + 1], prepend=take.times[start]).clip(1, 200) / speed
        for span in chosen:
            steps[span.first - start + 1 : span.last - start + 1] *= 1 if span.letter in MOVING else holding
        poses, times = take.skeletons[start : end + 1].copy(), np.cumsum(steps)
        marks = [(span.letter, times[span.first - start], times[span.last - start]) for span in chosen]
        if not drawn and random.random() < 0.35:
            marks = [(letter, times[-1] - until, times[-1] - since) for letter, since, until in reversed(marks)]
            poses, times = poses[::-1], times[-1] - times[::-1]
        if script.cues and script.cues[-1].letter == marks[0][0]:
            return
        poses[:, PLACE] += (script.poses[-1][PLACE] if script.poses else 0) - poses[0, PLACE]
        period = (times[-1] + 60) / len(chosen)
        if not opens:
            script.go(poses[0], min(period, 500) * random.uniform(0.3, 0.8))
        elif times[-1] and min(marks[0][1], times[-1] - marks[-1][2]) < 50:
            self._mime.enter(script, poses[0], period)
        offset = self._play(script, poses, times)
        for letter, since, until in marks:
            if letter in MOVING:
                script.cues.append(Cue(letter, offset + since, offset + until, offset + since, offset + until + 300))
            else:
                script.cue_held(letter, offset + since + min(60, (until - since) / 3), offset + until)
        if closes and times[-1] - marks[-1][2] < 50:
            self._mime.leave(script, period)

    def _real_gesture(self, script: Script) -> None:
        random, take = self._random, self._repertoire.gestures.draw(self._random)
        count = min(len(take.times), random.randint(20, 70))
        start = random.randint(0, len(take.times) - count)
        poses, times = take.skeletons[start : start + count], take.times[start : start + count]
        if random.random() < 0.25:
            poses, times = poses[::-1], -times[::-1]
        # A made-up way in and out, or the reader would learn that only spelling has one.
        if random.random() < 0.5:
            self._mime.enter(script, poses[0], 300)
        self._play(
            script, poses, np.cumsum(np.diff(times, prepend=times[0]).clip(1, 300)) / self._mime.spread(0.55, 1.35)
        )
        if random.random() < 0.5:
            self._mime.leave(script, 400)

    def _play(self, script: Script, poses: Floats, times: np.ndarray[tuple[int], np.dtype[np.float64]]) -> float:
        """Returns the script's time at the film's 0."""
        offset = script.now + bool(script.times) - times[0]
        script.times += (times + offset).tolist()
        script.poses += list(poses)
        script.eased += [False] * len(poses)
        return float(offset)
