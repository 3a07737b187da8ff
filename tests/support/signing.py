"""Frames, records and logs for the tests of sign reading."""

from functools import cache

import numpy as np

from isyarat.events import Letter, Word, from_ms
from isyarat.hands import HandFrame, Packer
from isyarat.models.sign import SignModel, average_poses
from isyarat.models.sign.sequence import SequenceModel
from isyarat.models.sign.spelling import Speller
from isyarat.models.sign.words import read_words
from isyarat.processors.sign.stage import SignStage
from isyarat.processors.stage import Batch, Received
from isyarat.settings.sign import SignSettings

POSES = average_poses()
PALM = 0.28
NOON = 1_800_000_000_000
model, sequence = cache(SignModel), cache(SequenceModel)


@cache
def speller():
    return Speller(read_words())


def stage(**settings):
    return SignStage(model(), sequence(), speller(), SignSettings(**settings))


def at(letter, right=0.0, down=0.0, turn=0.0):
    """A letter's pose, moved by so many palms and turned about the wrist by so many degrees."""
    pose, cos, sin = POSES[letter], np.cos(np.radians(turn)), np.sin(np.radians(turn))
    turned = (pose - pose[0]) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + pose[0]
    return turned + np.array([right * PALM, down * PALM, 0])


def perform(*steps, fps=30, noise=0.002, mirror=False):
    """Each step is `(pose, ms)`: glide to that pose in that time. A pose of None is no hand."""
    rng, frames, start, before = np.random.default_rng(0), [], 0, None
    for pose, ms in steps:
        while (t := round(len(frames) * 1000 / fps)) < start + ms:
            points = pose if pose is None or before is None else before + (pose - before) * (t - start) / ms
            if points is not None:
                points = ((points + rng.normal(0, noise, (21, 3))) * [-1 if mirror else 1, 1, 1]).astype(np.float32)
            frames.append(HandFrame(t, points, 480, 480))
        start, before = start + ms, pose
    return frames


def pack(frames, camera="a", started=NOON, *, end=True, sample=False):
    """The log of a live camera: each record reaches the broker with its last frame."""
    packer, t = Packer(camera, from_ms(started), sample=sample), 0
    log = [Received(record, started + (t := frame.t_ms)) for frame in frames for record in packer.add(frame)]
    return [*log, Received(packer.close(), started + t)] if end else log


def run(log, state=None, **settings):
    reader = stage(**settings)
    return reader.step([Batch(log, state or reader.state_type())])


def letters(events):
    return "".join(event.letter for event in events if isinstance(event, Letter))


def words(events):
    return [event.word for event in events if isinstance(event, Word)]


def read(*steps, **options):
    return letters(run(pack(perform(*steps, **options))))
