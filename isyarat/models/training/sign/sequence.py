"""The sequence model, an LSTM over the CNN-SVM's readings and the hand's movement, and the loop that trains it."""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from isyarat.models.sign.features import CHANNELS, CLASSES, NO_LETTER, Floats, describe
from isyarat.models.sign.motion import MOTION, SECONDS, SPEEDS, movement
from isyarat.models.training.sign.filming import UNKNOWN, Film, film
from isyarat.models.training.sign.writer import Writer

log = logging.getLogger(__name__)

SHAPE = 20 * CHANNELS
# A chance also enters as its logarithm, which is cut off at this floor.
FLOOR = 1e-3
# The time constants of the running means. The frame itself votes beside them.
WINDOWS_MS = (70.0, 180.0, 450.0)
VOTERS, AVERAGED = 1 + len(WINDOWS_MS), len(CLASSES) + SPEEDS.stop - SPEEDS.start
_ROUND_SCRIPTS, _BATCH_STEPS, _PART_SCRIPTS = 1_024, 1_536, 32
_LEARNING_RATE, _DECAY, _NAMING = 0.003, 0.05, 0.1
# In these shares of films the model sees no shapes, or another hand's. So it learns to follow the CNN-SVM where the
# two disagree, as they do once a venue has taught that its own form of a letter.
_BLIND, _MISLED = 0.08, 0.07
_FORBIDDEN = -40.0


class SequenceNetwork(nn.Module):
    """It decides apart whether a letter is due, and which: by the votes of the windows, and by what it remembers."""

    def __init__(self, width: int = 192, memory: int = 160) -> None:
        super().__init__()
        self.shapes = nn.Linear(SHAPE, width, bias=False)
        self.readings = nn.Linear(2 * len(CLASSES) + MOTION + len(WINDOWS_MS) * AVERAGED + VOTERS**2, width)
        self.frame = nn.Linear(width, 128)
        self.lstm = nn.LSTM(128, memory)
        self.mix = nn.Linear(memory + 128, 128)
        self.due, self.trust, self.letters = nn.Linear(128, 1), nn.Linear(128, VOTERS), nn.Linear(128, NO_LETTER)
        # Only for training: naming the letter that is shown teaches far sooner than CTC alone does.
        self.shown = nn.Linear(128, len(CLASSES))
        with torch.no_grad():
            self.lstm.get_parameter("bias_hh_l0")[memory : 2 * memory] += 1
            self.due.bias[:], self.trust.bias[:] = -2, 0.3

    def forward(
        self, shapes: torch.Tensor, chances: torch.Tensor, motion: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """For each step of each film: the log chances of writing each letter or none, and scores for what is shown."""
        windows = _windows(chances, motion)
        votes = torch.cat([chances[:, :, None], windows[..., : len(CLASSES)]], dim=2)
        evidence, agreement = torch.log1p(votes / FLOOR), votes @ votes.transpose(2, 3)
        readings = [2 * chances, evidence[:, :, 0] / 3, motion, 2 * windows.flatten(2), 2 * agreement.flatten(2)]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and torch.cpu._is_avx512_bf16_supported()):
            frames = torch.relu(self.frame(torch.relu(self.shapes(shapes) + self.readings(torch.cat(readings, dim=2)))))
            mixed = torch.relu(self.mix(torch.cat([self.lstm(frames)[0], frames], dim=2))).float()
        which = self.letters(mixed) + (self.trust(mixed)[..., None] * evidence[..., :NO_LETTER]).sum(dim=2)
        due, logsigmoid = self.due(mixed), nn.functional.logsigmoid
        return torch.cat([which.log_softmax(dim=2) + logsigmoid(due), logsigmoid(-due)], dim=2), self.shown(mixed)


def _windows(chances: torch.Tensor, motion: torch.Tensor) -> torch.Tensor:
    """Running means of the chances and speeds, in which a frame counts by the time that it stands for."""
    values = torch.cat([chances, motion[..., SPEEDS]], dim=2)[:, :, None].numpy()
    pulls = 1 - torch.exp(motion[..., SECONDS, None, None] * -1000 / torch.tensor(WINDOWS_MS)[:, None]).numpy()
    windows = values * pulls
    for step in range(1, len(windows)):
        windows[step] += windows[step - 1] * (1 - pulls[step])
    return torch.from_numpy(windows)


class Batch(NamedTuple):
    """The tensors are steps by films by features."""

    films: list[Film]
    shapes: torch.Tensor
    chances: torch.Tensor
    motion: torch.Tensor
    shown: torch.Tensor


def train_sequence(
    network: SequenceNetwork, writer: Writer, classify: Callable[[Floats], Floats], rounds: int, seed: int
) -> Iterator[float]:
    """Each round has new films. `classify` takes described hands. Yields each round's loss for a letter."""
    rng = np.random.default_rng(seed)
    inner = [weight for weight in network.parameters() if weight.dim() == 2 and len(weight) > len(CLASSES)]
    outer = [weight for weight in network.parameters() if all(weight is not other for other in inner)]
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(inner, weight_decay=_DECAY, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(outer, betas=(0.9, 0.98), weight_decay=0, fused=True),
    )
    for done in range(rounds):
        batches, total = draw_batches(writer, classify, rng), 0.0
        network.train()
        for step, batch in enumerate(batches):
            rate = _learning_rate(done + (step + 0.5) / len(batches), rounds)
            written, shown = network(batch.shapes, batch.chances, batch.motion)
            loss = timely_ctc(written, batch.films)
            naming = nn.functional.cross_entropy(shown.flatten(0, 1), batch.shown.flatten(), reduction="sum")
            network.zero_grad()
            torch.autograd.backward((loss + _NAMING * naming) / 100)
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
            total += loss.item()
        network.eval()
        yield total / max(sum(len(film.letters) for batch in batches for film in batch.films), 1)


def _learning_rate(done: float, rounds: int) -> float:
    """It rises over two rounds, and falls over the second half."""
    return _LEARNING_RATE * min(done / 2, 1, 2 * (1 - done / rounds))


def timely_ctc(log_chances: torch.Tensor, films: list[Film]) -> torch.Tensor:
    """CTC over only those paths that write each letter in time. Left free, it would wait for the end of each hold."""
    allowed = np.zeros(log_chances.shape, bool)
    for column, one in enumerate(films):
        allowed[: len(one.rows), column] = one.allowed
    masked = torch.where(torch.from_numpy(allowed), log_chances, _FORBIDDEN)
    lengths = torch.tensor([len(one.rows) for one in films])
    letters = torch.tensor([letter for one in films for letter in one.letters], dtype=torch.long)
    counts = torch.tensor([len(one.letters) for one in films])
    losses = nn.functional.ctc_loss(masked, letters, lengths, counts, NO_LETTER, "none", zero_infinity=True)
    # PyTorch adds each chance to its gradient, counting on a softmax to cancel the sum. Masked, it is no longer 1.
    stray = (masked.exp() * torch.from_numpy(allowed)).sum(dim=(0, 2))
    return ((losses - stray + stray.detach()) * (losses.detach() > 0)).sum()


def draw_batches(writer: Writer, classify: Callable[[Floats], Floats], rng: Generator) -> list[Batch]:
    """Films of like length go together, so that little is padding."""
    parts, films, count = [], [], 1
    # In parts that stay in the processor's cache.
    for _ in range(_ROUND_SCRIPTS // _PART_SCRIPTS):
        hands, ms, part = film([writer.write() for _ in range(_PART_SCRIPTS)], rng)
        described = describe(hands)
        motion = movement(hands[np.arange(len(hands)) - (ms > 0)], hands, ms)[0]
        parts.append((described.reshape(-1, SHAPE), classify(described), motion))
        films += [one._replace(rows=np.where(one.rows < 0, 0, one.rows + count)) for one in part]
        count += len(hands)
    # Row 0 is the empty step.
    shapes, chances, motions = (np.concatenate([0 * column[0][:1], *column]) for column in zip(*parts, strict=True))
    films.sort(key=lambda one: len(one.rows))
    batches = []
    while films:
        size = max(_BATCH_STEPS // len(films[-1].rows), 1)
        chosen, films = films[-size:], films[:-size]
        rows = np.zeros((len(chosen[-1].rows), len(chosen)), np.intp)
        shown = np.full_like(rows, UNKNOWN)
        for column, one in enumerate(chosen):
            rows[: len(one.rows), column], shown[: len(one.rows), column] = one.rows, one.shown
        sight = rng.random(len(chosen))
        seen = np.where(sight < _MISLED, (rows + 1_000) % count * (rows > 0), rows * (sight > _MISLED + _BLIND))
        inputs = (torch.from_numpy(column) for column in (shapes[seen], chances[rows], motions[rows], shown))
        batches.append(Batch(chosen, *inputs))
    return [batches[place] for place in rng.permutation(len(batches))]
