"""What the sequence model is trained on must be what it is later given."""

from functools import cache
from itertools import groupby, product

import numpy as np
import pytest
import torch

from isyarat.hands import HandFrame
from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, to_pixels
from isyarat.models.sign.model import BUNDLED
from isyarat.models.sign.poses import read_poses
from isyarat.models.sign.synthesis import sample_signing
from isyarat.models.training.sign import filming
from isyarat.models.training.sign.alignment import align
from isyarat.models.training.sign.clips import Clip
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.repertoire import Repertoire
from isyarat.models.training.sign.sequence import timely_ctc
from isyarat.models.training.sign.skeleton import put_together, take_apart
from isyarat.models.training.sign.writer import Writer
from isyarat.processors.sign import stage as stage_module
from tests.support.signing import POSES, model, pack, run


@cache
def scripts():
    poses = read_poses(BUNDLED)
    labels = np.concatenate([[CLASSES.index(label)] * len(rows) for label, rows in poses.items()])
    hands = Hands(np.concatenate(list(poses.values())), labels, *[np.full(len(labels), "a")] * 2)
    writer = Writer(Repertoire(hands, [], model().probabilities, 0), ["KABAR", "TOLONG"], 0)
    return [writer.write() for _ in range(200)]


def test_a_hand_taken_apart_is_put_together_as_it_was():
    hands = np.array(list(POSES.values())) * 480
    hands[:, :, 2] -= hands[:, :1, 2]
    assert np.allclose(put_together(take_apart(hands), np.eye(3)[None]), hands, atol=1e-2)


def test_a_film_shows_the_letters_that_it_is_labelled_with():
    hands, _, films = filming.film(scripts(), np.random.default_rng(0))
    shown = np.concatenate([film.shown[film.rows >= 0] for film in films])
    held = (shown >= 0) & (shown < NO_LETTER)
    assert (model().probabilities(hands[held]).argmax(axis=1) == shown[held]).mean() > 0.75
    assert all(film.allowed[:, film.letters].any(axis=0).all() for film in films)


def test_the_stage_takes_the_steps_that_training_takes(monkeypatch):
    taken, measure = [], stage_module.measure
    monkeypatch.setattr(stage_module, "measure", lambda steps, *models: taken.extend(steps) or measure(steps, *models))
    compared = 0
    for script in scripts()[:60]:
        times, steps, is_hand = filming._frame_times(script, np.random.default_rng(len(script.times)))
        if np.diff(times, prepend=-25).min() >= 25 and np.diff(steps).max() < 500:
            frames = [
                HandFrame(t, POSES["A"] if hand else None, 1, 1)
                for t, hand in zip(steps.tolist(), is_hand, strict=True)
            ]
            taken.clear()
            run(pack(frames[:-4]), word_gap_seconds=5)
            assert [step.hand != bytes(252) for step in taken] == is_hand.tolist()
            compared += 1
    assert compared > 30


def test_a_clips_letters_are_found_in_it():
    frames = [frame for frame in sample_signing("BALI", seed=0) if frame.points is not None]
    times = np.array([frame.t_ms for frame in frames])
    spans = align(Clip("", "BALI", times, to_pixels(frames), np.full(len(times), ""), ""), model().probabilities, "L")
    assert [(LETTERS[span.letter], span.sound) for span in spans] == [(letter, letter != "L") for letter in "BALI"]
    assert [times[span.first] for span in spans[1:]] == pytest.approx([1_050, 1_850, 2_650], abs=120)


def test_the_loss_and_its_gradient_are_those_of_the_timely_paths_alone():
    scores = torch.randn(5, 1, len(CLASSES), generator=torch.Generator().manual_seed(0), requires_grad=True)
    allowed = np.zeros((5, len(CLASSES)), bool)
    allowed[:, NO_LETTER] = allowed[1:3, 0] = allowed[2:, 1] = True
    logs = scores.log_softmax(dim=2)
    paths = [
        logs[range(5), 0, path].sum()
        for path in product(*(np.flatnonzero(row).tolist() for row in allowed))
        if [letter for letter, _ in groupby(path) if letter != NO_LETTER] == [0, 1]
    ]
    expected = -torch.stack(paths).logsumexp(dim=0)
    loss = timely_ctc(logs, [filming.Film(np.arange(5), [0, 1], allowed, np.zeros(5))])
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    ours, theirs = (torch.autograd.grad(one, scores, retain_graph=True)[0] for one in (loss, expected))
    assert torch.allclose(ours, theirs, atol=1e-5)
