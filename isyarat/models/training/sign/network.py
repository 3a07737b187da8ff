"""The 1D CNN, and the loop that trains it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from isyarat.models.sign.features import CHANNELS, CLASSES, Floats
from isyarat.models.training.sign.augment import Labels

FEATURES = 64


class Recipe(NamedTuple):
    """What the random search chooses."""

    filters: int = 96
    kernel: int = 3
    learning_rate: float = 0.004
    batch: int = 256
    c: float = 0.01


class Network(nn.Module):
    """Three convolutions along the joints. The first reads each finger whole, and the others compare neighbours."""

    def __init__(self, filters: int, kernel: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [
                nn.Conv1d(CHANNELS, filters, 4, stride=4),
                nn.Conv1d(filters, filters, kernel, padding=kernel // 2),
                nn.Conv1d(filters, filters, kernel, padding=kernel // 2),
            ]
        )
        self.dense = nn.Linear(5 * filters, FEATURES)

    def forward(self, hands: torch.Tensor) -> torch.Tensor:
        for convolution in self.convolutions:
            hands = torch.relu(convolution(hands))
        if self.training:
            hands = hands * (torch.rand_like(hands) > 0.1) / 0.9
        return torch.relu(self.dense(hands.flatten(1)))

    def features(self, described: Floats) -> Floats:
        with torch.no_grad():
            return np.concatenate([self(part).numpy() for part in torch.split(torch.from_numpy(described), 1024)])


def train_network(
    network: Network, head: nn.Linear, draw: Callable[[], tuple[Floats, Labels]], recipe: Recipe, epochs: int
) -> list[float]:
    """Train under a softmax head, which the SVM later replaces. `draw` gives each epoch's hands. Returns the losses."""
    weights = [*network.parameters(), *head.parameters()]
    optimiser = torch.optim.AdamW(weights, recipe.learning_rate, weight_decay=0.05, fused=True)
    losses = []
    network.train()
    for epoch in range(epochs):
        inputs, labels = map(torch.from_numpy, draw())
        batches = list(zip(torch.split(inputs, recipe.batch), torch.split(labels, recipe.batch), strict=True))
        total = 0.0
        for step, (batch, wanted) in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * min(done / 0.1, (1 - done) / 0.9)
            loss = nn.functional.cross_entropy(head(network(batch)), wanted, label_smoothing=0.1)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            total += loss.item()
        losses.append(total / len(batches))
    network.eval()
    return losses


def new_head() -> nn.Linear:
    return nn.Linear(FEATURES, len(CLASSES))
