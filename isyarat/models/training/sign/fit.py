"""Fitting one CNN-SVM: the network on ever new variations of the hands, then the SVM on the network's features."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.svm import LinearSVC

from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, Floats, describe
from isyarat.models.training.sign.augment import Labels, invent_non_letters, standardise, vary
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.network import Network, Recipe, new_head, train_network

EPOCH_HANDS = 16_384
EPOCHS = 30
# The score of a class that the training data lacks.
NEVER = -1e3
_INVENTED_SHARE = 0.1
_MOVING = [LETTERS.index("J"), LETTERS.index("Z")]


@dataclass
class Fitted:
    """`sharpness` times the SVM's scores, through a softmax, gives the probabilities."""

    network: Network
    svm: LinearSVC
    losses: list[float]
    sharpness: float = 3.0

    def scores(self, points: Floats) -> NDArray[np.float64]:
        scores = np.full((len(points), len(CLASSES)), NEVER)
        scores[:, self.svm.classes_] = self.svm.decision_function(self.network.features(describe(points)))
        return scores

    def probabilities(self, points: Floats) -> Floats:
        return np.asarray(softmax(self.sharpness * self.scores(points), axis=1), np.float32)


def balance(hands: Hands) -> NDArray[np.float64]:
    """Each row's chance of being drawn: letters alike, and within a letter, a source by the root of its rows' number."""
    _, cells, sizes = np.unique(
        np.char.add(hands.sources, np.array(CLASSES)[hands.labels]), return_inverse=True, return_counts=True
    )
    # Hundreds of frames of one take say little more than a few dozen.
    weights = np.sqrt(np.minimum(sizes, 50))[cells] / sizes[cells]
    weights /= np.bincount(hands.labels, weights)[hands.labels]
    # A still frame of a moving letter is weak evidence, and must not crowd out I and D.
    weights[np.isin(hands.labels, _MOVING)] *= 0.4
    weights[hands.labels == NO_LETTER] *= 1.5
    return np.asarray(weights / weights.sum())


def fit(hands: Hands, recipe: Recipe, *, epochs: int = EPOCHS, seed: int = 0, start: Network | None = None) -> Fitted:
    """Train from nothing, or go on from the network `start`."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    points, chances = standardise(hands.points), balance(hands)

    def draw() -> tuple[Floats, Labels]:
        rows = rng.choice(len(hands), EPOCH_HANDS, p=chances)
        drawn, labels = points[rows], hands.labels[rows]
        drawn = _blend(drawn, labels, rng)
        invented = invent_non_letters(drawn, labels, int(EPOCH_HANDS * _INVENTED_SHARE), rng)
        places = rng.choice(EPOCH_HANDS, len(invented), replace=False)
        drawn[places], labels[places] = invented, NO_LETTER
        return np.concatenate([describe(vary(part, rng)) for part in np.array_split(drawn, 16)]), labels

    network = copy.deepcopy(start) if start else Network(recipe.filters, recipe.kernel)
    losses = train_network(network, new_head(), draw, recipe, epochs)
    described, labels = draw()
    svm = LinearSVC(C=recipe.c, dual=False, tol=1e-3).fit(network.features(described), labels)
    return Fitted(network, svm, losses)


def _blend(points: Floats, labels: Labels, rng: np.random.Generator) -> Floats:
    """Move each hand part of the way to another of its letter, if the two are alike enough to have a hand between them."""
    order = np.argsort(labels, kind="stable")
    partner = np.empty_like(order)
    partner[order] = np.roll(order, 1)
    step = points[partner] - points
    alike = (labels == labels[partner]) & (labels != NO_LETTER) & ((step[:, :, :2] ** 2).sum(axis=2).mean(axis=1) < 0.4)
    return np.asarray(points + step * (alike * rng.uniform(-0.2, 0.5, len(points)))[:, None, None], np.float32)


def calibrate(scores: NDArray[np.float64], hands: Hands) -> float:
    """The sharpness under which held-out hands are likeliest (temperature scaling)."""
    rows = np.flatnonzero(scores[np.arange(len(hands)), hands.labels] > NEVER)
    weights, labels = balance(hands[rows]), hands.labels[rows]

    def loss(sharpness: float) -> float:
        return float(-weights @ log_softmax(sharpness * scores[rows], axis=1)[np.arange(len(rows)), labels])

    return float(minimize_scalar(loss, bounds=(1, 6), method="bounded").x)
