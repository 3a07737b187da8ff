"""Fitting one CNN-SVM: the network on ever new variations of the hands, then the SVM on the network's features."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.svm import LinearSVC
from torch import nn

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CLASSES, MOVING, NO_LETTER, Floats, describe
from isyarat.models.training.sign.augment import Labels, invent_non_letters, standardise, vary
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.network import Network, Recipe, new_head, train_network

EPOCH_HANDS = 16_384
# The score of a class that the training data lacks.
NEVER = -1e3
_INVENTED_SHARE = 0.1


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
    """Each row's chance of being drawn: letters alike, and within a letter, a source by the root of its size."""
    _, cells, sizes = np.unique(
        np.char.add(hands.sources, np.array(CLASSES)[hands.labels]), return_inverse=True, return_counts=True
    )
    # Hundreds of frames of one take say little more than a few dozen.
    weights = np.sqrt(np.minimum(sizes, 50))[cells] / sizes[cells]
    weights /= np.bincount(hands.labels, weights)[hands.labels]
    # A still frame of a moving letter is weak evidence, and must not crowd out I and D.
    weights[np.isin(hands.labels, MOVING)] *= 0.4
    weights[hands.labels == NO_LETTER] *= 1.5
    return np.asarray(weights / weights.sum())


def fit(
    hands: Hands, recipe: Recipe, *, epochs: int, seed: int = 0, start: tuple[Network, nn.Linear] | None = None
) -> Fitted:
    """Train from nothing, or go on from a network and its head."""
    if len(np.unique(hands.labels)) < 3:
        raise IsyaratError("training needs hands of 3 letters or more; to teach a model a few letters, add --adapt")
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    points, chances = standardise(hands.points), balance(hands)

    def draw() -> tuple[Floats, Labels]:
        rows = rng.choice(len(hands), EPOCH_HANDS, p=chances)
        drawn, labels = points[rows], hands.labels[rows]
        invented = invent_non_letters(drawn, labels, int(EPOCH_HANDS * _INVENTED_SHARE), rng)
        places = rng.choice(EPOCH_HANDS, len(invented), replace=False)
        drawn[places], labels[places] = invented, NO_LETTER
        return np.concatenate([describe(vary(part, rng)) for part in np.array_split(drawn, 16)]), labels

    network, head = copy.deepcopy(start) if start else (Network(recipe.filters, recipe.kernel), new_head())
    losses = train_network(network, head, draw, recipe, epochs)
    described, labels = draw()
    svm = LinearSVC(C=recipe.c, dual=False, tol=1e-3).fit(network.features(described), labels)
    return Fitted(network, svm, losses)


def calibrate(scores: NDArray[np.float64], hands: Hands) -> float:
    """The sharpness under which held-out hands are likeliest (temperature scaling)."""
    rows = np.flatnonzero(scores[np.arange(len(hands)), hands.labels] > NEVER)
    weights, labels = balance(hands[rows]), hands.labels[rows]

    def loss(sharpness: float) -> float:
        return float(-weights @ log_softmax(sharpness * scores[rows], axis=1)[np.arange(len(rows)), labels])

    return float(minimize_scalar(loss, bounds=(1, 6), method="bounded").x)
