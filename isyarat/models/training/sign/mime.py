"""Made-up movements of a hand, between real poses. Times are in ms and lengths in palms.

The hand is the standardised one: when its palm faces the camera its thumb is at +x. y runs down, and z away.
"""

from math import cos, exp, log, pi, sin
from random import Random

import numpy as np

from isyarat.models.sign.features import LETTERS, NO_LETTER, Floats
from isyarat.models.training.sign.repertoire import Repertoire
from isyarat.models.training.sign.script import WAITING_MS, Cue, Script
from isyarat.models.training.sign.skeleton import ACROSS, BEARING, HINGED, PARTS, PLACE, UP

A, B, C, D, E, I, J, K, M, N, O, P, S, T, U, W, Z = map(LETTERS.index, "ABCDEIJKMNOPSTUWZ")  # noqa: E741
# The letters whose fingers fold over the thumb, and how many do. They are stretched first, as in these others.
_FOLDING, _UNFOLDED = {T: 1, N: 2, M: 3}, {N: U, M: W, E: B}
# How far each number of a skeleton may move in a hold.
_SETTLING = np.full((PLACE + 1, 3), 0.012, np.float32)
_SETTLING[HINGED, 2], _SETTLING[BEARING], _SETTLING[PLACE] = 0.1, 0.1, (0.13, 0.13, 0.04)


class Mime:
    def __init__(self, repertoire: Repertoire, random: Random, seed: int) -> None:
        self._repertoire, self._random = repertoire, random
        self._noise = np.random.default_rng(seed).standard_normal((4_096, PLACE + 1, 3), np.float32)

    def poses(self, letters: list[int], haste: float) -> list[Floats]:
        """One signer's poses. In haste, fingers stay near where the next letters have them, and palms turn less."""
        random, pose_of = self._random, self._repertoire.pose
        signer = self._repertoire.signer(random) if random.random() < 0.85 else None
        starts = [I if letter == J else random.choice((D, Z, Z)) if letter == Z else letter for letter in letters]
        fluent = [random.random() < 0.7 for _ in starts] if haste and random.random() < 0.3 else [False] * len(starts)
        poses = [
            self._repertoire.fluent_pose(letter, random) if real else self._hasty(letter, signer, haste)
            for letter, real in zip(starts, fluent, strict=True)
        ]
        neutral = pose_of(A, signer, random)[BEARING]
        for letter, pose in zip(starts, poses, strict=True):
            # A little towards another person's way of making it, or away from that.
            pose[:UP] += (pose_of(letter, None, random) - pose)[:UP] * (0.1 + 0.25 * self.shake()[PARTS[:UP], :1])
            noise = self.shake()
            pose[HINGED, 2] += 0.07 * noise[HINGED, 2]
            pose[BEARING] += 0.07 * noise[BEARING] + (neutral - pose[BEARING]) * haste * random.uniform(0, 0.5)
        if not haste or len(poses) < 2:
            return poses
        blended = []
        for index, pose in enumerate(poses):
            pulls = (self.shake()[PARTS, :2] * 0.3 * haste).clip(0, 0.45)
            before, after = poses[max(index - 1, 0)], poses[min(index + 1, len(poses) - 1)]
            blended.append(pose + (before - pose) * pulls[:, :1] + (after - pose) * pulls[:, 1:])
        return blended

    def _hasty(self, letter: int, signer: str | None, haste: float) -> Floats:
        """Fluent signers leave out what is slow to do, so several letters have a quick form that no chart shows."""
        random, pose_of = self._random, self._repertoire.pose
        pose = pose_of(letter, signer, random)
        if random.random() > 1.4 * haste:
            return pose
        if letter in _FOLDING:
            # The fingers stay straight, and only dip at the knuckle.
            count = _FOLDING[letter] + (letter == M and random.random() < 0.5)
            dipped = pose_of(B, signer, random)
            dipped[HINGED, 2] = np.tile(random.uniform(0.35, 1.15) + np.arange(3) * random.uniform(0, 0.35), 4)
            pose[4 : 4 + 4 * count] += (dipped - pose)[4 : 4 + 4 * count] * min(random.uniform(0.6, 1.3), 1)
        elif letter == P:
            pose[:UP], upright = pose_of(K, signer, random)[:UP], pose_of(C, signer, random)
            pose[9:12, 2] += random.uniform(0, 0.7)
            pose[BEARING] += (upright - pose)[BEARING] * random.uniform(0, 0.7)
        elif letter == E:
            pose[4:UP] += (pose_of(B, signer, random) - pose)[4:UP] * random.uniform(0, 0.35)
        if letter in (D, E, O) and random.random() < 0.6:
            # Two fingers make the letter, and the others stay closed.
            pose[12:UP] = pose_of(S, signer, random)[12:UP]
        return pose

    def change(self, script: Script, pose: Floats, ms: float, period: float, groped_for: int | None) -> None:
        """To the next letter: straight, or by way of a looser hand."""
        random, last = self._random, script.poses[-1]
        if ms > 70 and random.random() < (0.12 if groped_for is None else 0.7):
            between = (last + pose) / 2
            between[:UP] += (self._ready(groped_for, pose) - between)[:UP] * random.uniform(
                0.1, 1 if period > 600 else 0.4
            )
            script.go(between, 0.6 * ms)
            if period > 900 and random.random() < 0.3:
                script.go(between, random.uniform(0, 200))
            script.go(pose, 0.6 * ms)
        else:
            script.go(pose, ms)

    def hold(self, script: Script, pose: Floats, ms: float) -> None:
        """No hand is quite still, and a long hold may sink or be adjusted."""
        steps = 1 + int(ms / self._random.uniform(400, 1_200))
        for _ in range(steps):
            noise = self.shake() * self._random.uniform(0, 1) * min(ms / 500, 1)
            pose = np.asarray(pose + noise * _SETTLING, np.float32)
            script.go(pose, ms / steps)

    def repeat(self, script: Script, ms: float) -> Floats:
        """A double: a slide, a bounce, or the fingers opened and closed again."""
        random, last = self._random, script.poses[-1]
        pose, way, ms = last.copy(), random.random(), max(ms, 110)
        if way < 0.4:
            pose[PLACE, :2] += random.choice((-1, -1, 1)) * random.uniform(0.4, 1.3), random.gauss(0, 0.1)
            script.go(pose, ms)
            return pose
        if way < 0.85:
            angle, reach = random.gauss(pi / 2, 0.7) + pi * (random.random() < 0.3), random.uniform(0.3, 0.9)
            pose[PLACE] += reach * cos(angle), reach * sin(angle), random.uniform(0, 0.12)
            pose[UP, 2] -= random.uniform(0, 0.3)
        else:
            pose[:UP] += (self.relaxed() - pose)[:UP] * random.uniform(0.5, 1)
        script.go(pose, max(0.65 * ms, 90), eased=random.random() < 0.7)
        script.go(last, max(0.65 * ms, 90))
        return last

    def draw(self, script: Script, letter: int, period: float) -> None:
        random, pose = self._random, script.poses[-1]
        start, waiting = script.now, WAITING_MS[I if letter == J else D]
        self.hold(script, pose, min(period * random.uniform(0, 0.8), waiting * random.uniform(0.2, 1)))
        ms = min(max(period, 170) * random.uniform(0.7, 1.8), random.uniform(450, 1_300)) * (1.5 if letter == Z else 1)
        path, begun = self._hook(pose) if letter == J else self._zigzag(pose), script.now
        halting = letter == Z and random.random() < 0.7
        for step in path:
            script.go(step, ms / len(path) * random.uniform(0.75, 1.25), eased=halting)
            if halting and period > 800 and random.random() < 0.25:
                script.go(step, random.uniform(50, 250))
        script.cues.append(Cue(letter, start, script.now, 0.2 * begun + 0.8 * script.now, script.now + 300))
        self.hold(script, path[-1], period * random.uniform(0, 0.7))

    def _hook(self, pose: Floats) -> list[Floats]:
        """J: from the wrist, which dips the little finger and turns the palm over, or from the arm, or from both."""
        uniform, by_arm = self._random.uniform, self._random.random() < 0.35
        twist = uniform(0, 0.45) if by_arm else uniform(0.6, 1)
        width, height = (uniform(0.7, 1.7) if by_arm else uniform(0, 0.9) for _ in range(2))
        width *= -1 if by_arm and self._random.random() < 0.3 else 1
        dipped = np.array([[uniform(-0.7, 0.3), uniform(-0.6, 0.5), -0.9], [0.9, uniform(-0.8, 0), 0]])
        turned = np.array([[uniform(0.3, 1), uniform(-0.8, 0.3), uniform(-0.9, 0)], [uniform(-0.7, 0.2), -0.9, 0.2]])
        if not by_arm and self._random.random() < 0.25:
            # The palm stays to the front, and the hand swings over to one side.
            side, twist = self._random.choice((-1, 1)), uniform(0.8, 1)
            dipped, turned = (np.array([[side * sin(a), -cos(a), 0], [cos(a), side * sin(a), 0]]) for a in (0.8, 1.6))
        bearings = ((pose[BEARING] + dipped) / 2, dipped, (dipped + turned) / 2, turned)
        path = []
        for bearing, (x, y) in zip(
            bearings, ((0, 0.5), (0.08, 0.9), (0.45, 1.05), (0.8, uniform(0.5, 1))), strict=True
        ):
            path.append(step := pose.copy())
            step[BEARING] += (bearing - step[BEARING]) * twist
            step[PLACE, :2] += width * x, height * y
        return path

    def _zigzag(self, pose: Floats) -> list[Floats]:
        """Z: the arm draws it, and the wrist may do a part."""
        random, size = self._random, self.spread(0.6, 2.2)
        width, height = size * random.choice((-1, -1, 1)), size * random.uniform(0.5, 1.3)
        wrist, path = random.uniform(0, 0.7) * min(1, 1 / size), []
        for x, y in ((1, 0), (0, 1), (1, 1)):
            path.append(step := pose.copy())
            x_way, y_way = width * (x + random.gauss(0, 0.12)), height * (y + random.gauss(0, 0.12))
            step[PLACE, :2] += x_way * (1 - wrist), y_way * (1 - wrist)
            step[UP] += np.array([0.6 * x_way, 0.4 * y_way, -0.6 * y_way]) * wrist
        return path

    def enter(self, script: Script, pose: Floats, period: float, letter: int | None = None) -> None:
        """A hand is raised into the picture, or is first seen as it already signs."""
        random = self._random
        if not script.poses and random.random() < 0.6:
            script.go(low := self._lowered(pose), 0)
            if random.random() < 0.15:
                self.hold(script, self.hanging(low), random.uniform(100, 900))
        if not script.poses:
            script.go(pose, 0)
            return
        # The arm comes in a curve, and slows down long before it stops.
        near = pose + (script.poses[-1] - pose) * random.uniform(0.05, 0.3)
        near[PLACE, :2] += self.shake()[0, :2] * 0.3
        ms = random.uniform(100, min(500, 150 + period))
        if period > 550 and random.random() < 0.55:
            # The fingers are not ready yet, and may linger in another letter's shape.
            near[:UP] += (self._ready(letter, pose) - near)[:UP] * min(random.uniform(0.4, 1.4), 1)
            script.go(near, ms)
            nearer = near.copy()
            nearer[UP:] += (pose - near)[UP:] * random.uniform(0.3, 1)
            script.go(nearer, random.uniform(0, 330), eased=False)
            script.go(pose, random.uniform(80, 300))
        elif random.random() < 0.6:
            near[:UP] = pose[:UP] + (near - pose)[:UP] * 0.5
            script.go(near, 0.7 * ms, eased=False)
            script.go(pose, random.uniform(0.2, 0.8) * ms, eased=False)
        else:
            script.go(pose, ms)

    def leave(self, script: Script, period: float) -> None:
        if self._random.random() < 0.6:
            self._lower(script, period)
            if self._random.random() < 0.15:
                self.hold(script, self.hanging(script.poses[-1]), self._random.uniform(100, 900))

    def _lower(self, script: Script, period: float) -> None:
        script.go(self._lowered(script.poses[-1]), self._random.uniform(120, min(650, 200 + period)))

    def _lowered(self, pose: Floats) -> Floats:
        """Below the picture or at its edge: more or less slack, and tipped forward."""
        uniform, low = self._random.uniform, pose.copy()
        slack = max(uniform(-0.3, 1.1), 0)
        low[:UP] += (self.relaxed() - low)[:UP] * min(slack, 1)
        tipped = np.array([[uniform(-0.3, 0.9), uniform(-0.3, 0.8), -0.8], [0.8, uniform(-0.7, 0.2), 0.2]])
        low[BEARING] += (tipped - low[BEARING]) * min(slack * uniform(0.3, 1.3), 1)
        low[PLACE] += self._random.gauss(0, 0.6), uniform(1, 3.5), self._random.gauss(0, 0.1)
        return low

    def hanging(self, pose: Floats) -> Floats:
        """Changes `pose`, so that the hand is never seen to stop in another."""
        pose[:UP] = self.relaxed()[:UP]
        pose[UP] = self._random.gauss(0.2, 0.4), 1, self._random.uniform(-0.8, 0)
        pose[ACROSS] = self._random.uniform(0, 1), 0, self._random.uniform(-1, 0.3)
        return pose

    def _ready(self, letter: int | None, pose: Floats) -> Floats:
        """The hand just before it forms a letter: unfolded, slack, or with only some of its fingers in place."""
        random = self._random
        if letter in _UNFOLDED and random.random() < 0.6:
            return self._repertoire.pose(_UNFOLDED[letter], None, random)
        if random.random() < 0.5:
            return self.relaxed()
        resting = self._repertoire.pose(random.choice((A, O, S, C)), None, random)
        return np.asarray(resting + (pose - resting) * (0.3 + 0.3 * self.shake()[PARTS, :1]).clip(0, 1))

    def relaxed(self) -> Floats:
        random, pose_of = self._random, self._repertoire.pose
        pose = pose_of(C, None, random)
        return pose + (pose_of(random.choice((B, NO_LETTER, A)), None, random) - pose) * random.uniform(0.2, 0.7)

    def wave(self, script: Script, pose: Floats) -> None:
        """To and fro, or round and round, with no rest."""
        random = self._random
        angle, reach, roundness = random.uniform(0, pi), self.spread(0.3, 1.2), max(random.uniform(-1, 1), 0)
        quarter, swing = random.uniform(70, 200), self.shake()[BEARING] * random.uniform(0, 0.35)
        for step in range(1, random.randint(5, 13)):
            along, aside = reach * sin(step * pi / 2), reach * roundness * (1 - cos(step * pi / 2))
            moved = pose.copy()
            moved[PLACE, :2] += along * cos(angle) - aside * sin(angle), along * sin(angle) + aside * cos(angle)
            moved[BEARING] += swing * sin(step * pi / 2)
            script.go(moved, quarter, eased=False)

    def reach(self, script: Script, pose: Floats) -> None:
        """A finger comes towards the screen, which is beside the camera, and taps it."""
        random = self._random
        pose[UP] = random.gauss(0.1, 0.35), random.uniform(-0.9, 0), -1
        pose[ACROSS] = 1, random.uniform(-0.7, 0.1), 0
        script.go(self._lowered(pose) if random.random() < 0.6 else pose, 300)
        for tap in range(random.randint(1, 3)):
            pose = pose.copy()
            pose[PLACE] += random.gauss(0, 0.7), random.gauss(0, 0.6), 0 if tap else random.uniform(0.25, 0.8)
            script.go(pose, random.uniform(300, 800))
            self.hold(script, pose, random.uniform(50, 500))

    def spread(self, least: float, most: float) -> float:
        return exp(self._random.uniform(log(least), log(most)))

    def shake(self) -> Floats:
        """Normal noise in a skeleton's shape. Drawing it afresh would take longer than all else here."""
        noise: Floats = self._noise[self._random.getrandbits(12)]
        return noise
