"""The eight experiments of Santika, Benhard, Arifin and Chowanda (2025): four models, on plain and augmented data.

Unlike our own model, these take x and y as they stand in the picture, as the paper's do.
"""

import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterSampler
from sklearn.svm import SVC
from torch import nn

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import LETTERS, NO_LETTER, Floats
from isyarat.models.training import report
from isyarat.models.training.sign.augment import Labels, turn
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.evaluate import Line

log = logging.getLogger(__name__)

MODELS = ("base CNN", "tuned CNN", "SVM", "CNN + SVM")
PUBLISHED = {"plain": (0.961, 1.0, 1.0, 1.0), "augmented": (0.775, 0.901, 0.84, 0.91)}

# The paper does not describe its base CNN. This is the smallest corner of its search.
_BASE = {"filters": 32, "kernel": 3, "learning_rate": 0.001, "batch": 64, "epochs": 100}
_BEST_CNN = {"filters": 128, "kernel": 5, "learning_rate": 0.001, "batch": 128, "epochs": 150}
_CNN_SPACE = {
    "filters": [32, 64, 128],
    "kernel": [3, 5],
    "learning_rate": [0.001, 0.0005, 0.0001],
    "batch": [64, 128],
    "epochs": [100, 150],
}
_BEST_C = {"plain": 10, "augmented": 100}
_SVM_SPACE = {
    "kernel": ["linear", "rbf", "poly", "sigmoid"],
    "gamma": ["scale", "auto"],
    "degree": [2, 3, 4, 5],
    "coef0": [0.1, 0.25, 0.5, 0.75, 1.0],
    "C": [0.001, 0.01, 0.1, 1, 10, 100],
}
_SVM_TRIALS = 10
_GROWTH = (5_497 + 1_387) / 1_092


class Part(NamedTuple):
    inputs: Floats
    labels: Labels


class Trained(NamedTuple):
    network: nn.Sequential
    history: list[dict[str, float]]
    setting: dict[str, Any]


def split(hands: Hands) -> tuple[Hands, Hands, Hands]:
    hands = hands[hands.labels != NO_LETTER]
    test = hands.splits == "test"
    parts = hands[~hands.held_out], hands[hands.held_out & ~test], hands[test]
    if not all(len(part) for part in parts) or len(np.unique(parts[0].labels)) < 2:
        raise IsyaratError("the experiments need several letters, in rows whose `split` is train, validation and test")
    return parts


def run_experiments(hands: Hands, out: Path, *, trials: int, epochs: int | None, seed: int) -> Iterator[Line]:
    """A line for each experiment, as it ends. Curves and confusion matrices go to `out`."""
    train, validation, test = (Part(part.points[:, :, :2], part.labels) for part in split(hands))
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.arange(round(len(train.labels) * _GROWTH)) % len(train.labels))
    grown, cut = _augment(train.inputs[rows], rng), round(0.8 * len(rows))
    both = Part(np.concatenate([validation.inputs, test.inputs]), np.concatenate([validation.labels, test.labels]))
    datasets = {
        "plain": (train, validation, test),
        "augmented": (Part(grown[:cut], train.labels[rows[:cut]]), Part(grown[cut:], train.labels[rows[cut:]]), both),
    }
    for data, parts in datasets.items():
        mean, spread = parts[0].inputs.mean(axis=(0, 1)), parts[0].inputs.std()
        scaled = [Part(((part.inputs - mean) / spread).transpose(0, 2, 1).copy(), part.labels) for part in parts]
        results = _four_models(scaled, _BEST_C[data], trials, epochs, seed)
        for model, published, (said, setting, history) in zip(MODELS, PUBLISHED[data], results, strict=True):
            name, title = f"{data}-{'-'.join(model.lower().replace('+', '').split())}", f"{model}, {data} data"
            matrix = report.confusion(parts[2].labels, said, len(LETTERS))
            report.plot_confusion(matrix, LETTERS, out / f"{name}-confusion.png", title)
            if history:
                report.plot_curves(history, out / f"{name}-curves.png", title)
            scores = report.score(matrix)
            shares = {key: round(getattr(scores, key), 4) for key in ("accuracy", "precision", "recall", "f1")}
            chosen = " ".join(f"{key}={value}" for key, value in sorted(setting.items()))
            yield {"data": data, "model": model, "rows": scores.rows, "paper": published, **shares, "setting": chosen}


def tabulate(lines: list[Line]) -> str:
    """The paper's table in Markdown, with its own figures in brackets."""
    rows = [f"| Test accuracy, % (paper) | {' | '.join(MODELS)} |", "| --- " * (len(MODELS) + 1) + "|"]
    for data in PUBLISHED:
        own = [line for line in lines if line["data"] == data]
        cells = " | ".join(f"{100 * line['accuracy']:.1f} ({100 * line['paper']:g})" for line in own)
        rows.append(f"| {data}, {own[0]['rows']} test rows | {cells} |")
    return "\n".join(rows)


def differences(hands: Hands, trials: int) -> str:
    train, validation, test = map(len, split(hands))
    return f"""\
How this differs from the paper:
- Rows: {train:,} train, {validation:,} validation and {test:,} test. The paper has 1,092, 220 and 26 photos.
- The paper augments photos and then finds hands. Here the same transforms move the landmarks, so no hand is lost.
- The paper does not describe its base CNN. Ours has 32 filters of 3; every CNN here pools by 2 and has 128 features.
- Each search starts at the paper's best, and picks on validation rows. Trials: CNN {trials}, SVM {_SVM_TRIALS}.
- Lemlitbang's splits share signers and photos, so none of these figures says how well strangers are read."""


def _four_models(
    parts: list[Part], best_c: int, trials: int, epochs: int | None, seed: int
) -> Iterator[tuple[Labels, dict[str, Any], list[dict[str, float]]]]:
    def train(setting: dict[str, Any]) -> Trained:
        return _train_cnn(parts[0], parts[1], setting | ({"epochs": epochs} if epochs else {}), seed)

    def through(layers: nn.Module) -> list[Part]:
        with torch.no_grad():
            return [Part(layers(torch.from_numpy(part.inputs)).numpy(), part.labels) for part in parts]

    base = train(_BASE)
    yield through(base.network)[2].inputs.argmax(axis=1), base.setting, base.history
    settings = [_BEST_CNN, *ParameterSampler(_CNN_SPACE, trials, random_state=seed)][:trials]
    tuned = max(map(train, settings), key=lambda trained: trained.history[-1]["validation_accuracy"])
    yield through(tuned.network)[2].inputs.argmax(axis=1), tuned.setting, tuned.history
    yield (*_tune_svm(through(nn.Flatten()), best_c, seed), [])
    yield (*_tune_svm(through(tuned.network[:-1]), best_c, seed), [])


def _augment(points: Floats, rng: np.random.Generator) -> Floats:
    """Rotation 40 degrees, shift, shear and zoom 0.2, and a flip. The picture is taken as twice the hand's size."""
    count, centre = len(points), points.mean(axis=1, keepdims=True)
    picture = 2 * np.ptp(points, axis=1).max(axis=1)[:, None, None]
    moved = turn(points - centre, np.radians(rng.uniform(-40, 40, count)))
    moved[:, :, 0] += moved[:, :, 1] * rng.uniform(-0.2, 0.2, (count, 1))
    moved[:, :, 0] *= rng.choice([-1, 1], (count, 1))
    moved *= rng.uniform(0.8, 1.2, (count, 1, 2))
    return np.asarray(moved + centre + picture * rng.uniform(-0.2, 0.2, (count, 1, 2)), np.float32)


def _train_cnn(train: Part, validation: Part, setting: dict[str, Any], seed: int) -> Trained:
    log.info("training a CNN on %d hands: %s", len(train.labels), setting)
    torch.manual_seed(seed)
    filters, kernel = setting["filters"], setting["kernel"]
    network = nn.Sequential()
    for inputs in (2, filters, filters):
        network.extend([nn.Conv1d(inputs, filters, kernel, padding=kernel // 2), nn.ReLU(), nn.MaxPool1d(2)])
    network.extend([nn.Flatten(), nn.Linear(2 * filters, 128), nn.ReLU(), nn.Linear(128, len(LETTERS))])
    optimiser = torch.optim.Adam(network.parameters(), setting["learning_rate"], fused=True)
    hands, labels = map(torch.from_numpy, train)
    unseen, truth = map(torch.from_numpy, validation)
    history = []
    for _ in range(setting["epochs"]):
        total = right = 0.0
        for rows in torch.split(torch.randperm(len(labels)), setting["batch"]):
            scores = network(hands[rows])
            loss = nn.functional.cross_entropy(scores, labels[rows])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            total += loss.item() * len(rows)
            right += (scores.argmax(1) == labels[rows]).sum().item()
        with torch.no_grad():
            scores = network(unseen)
        history.append(
            {
                "train_loss": total / len(labels),
                "validation_loss": nn.functional.cross_entropy(scores, truth).item(),
                "train_accuracy": right / len(labels),
                "validation_accuracy": (scores.argmax(1) == truth).float().mean().item(),
            }
        )
    return Trained(network, history, setting)


def _tune_svm(parts: list[Part], best_c: int, seed: int) -> tuple[Labels, dict[str, Any]]:
    settings = [{"kernel": "linear", "C": best_c}, *ParameterSampler(_SVM_SPACE, _SVM_TRIALS - 1, random_state=seed)]
    with warnings.catch_warnings():
        # Some corners of the search never converge. They are cut short, and lose.
        warnings.simplefilter("ignore", ConvergenceWarning)
        tried = [(SVC(**setting, max_iter=100_000).fit(*parts[0]), setting) for setting in settings]
    svm, setting = max(tried, key=lambda pair: pair[0].score(*parts[1]))
    return svm.predict(parts[2].inputs), setting
