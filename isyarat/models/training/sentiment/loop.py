"""The one training loop, for teachers and students: AdamW, early stopping, and a checkpoint to resume from."""

import hashlib
import logging
import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from isyarat.errors import IsyaratError
from isyarat.models.training.sentiment.recipe import Schedule

log = logging.getLogger(__name__)

Measure = Literal["accuracy", "loss"]

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 300
WARM_UP_SHARE = 0.06
BATCHES_SORTED_TOGETHER = 40


@dataclass(frozen=True)
class Examples:
    tokens: Sequence[Sequence[int]]
    targets: NDArray[np.float32]  # a distribution over the labels for each text


def fit(
    model: Any,
    train: Examples,
    development: Examples,
    schedule: Schedule,
    folder: Path,
    on_step: Callable[[int, int], None] = lambda done, total: None,
    judged_by: Measure = "accuracy",
) -> list[dict[str, float]]:
    """Leave the model at its best epoch on the development rows, and return the figures of each epoch."""
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    log.info("training on %s", model.device)
    optimiser = torch.optim.AdamW(_parameter_groups(model, schedule), fused=True)
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    per_epoch = math.ceil(len(train.tokens) / schedule.batch_size)
    total = per_epoch * schedule.epochs
    run = _fingerprint(model, train, schedule)
    state = _resume(folder / CHECKPOINT, run, model, optimiser)
    saved_at = time.monotonic()

    while state["step"] < total and len(state["history"]) - state["best_epoch"] < schedule.patience:
        epoch, done = divmod(state["step"], per_epoch)
        for rows in _batches(train.tokens, schedule, epoch)[done:]:
            # Seeding each step makes a resumed run equal to an unbroken one.
            torch.manual_seed(schedule.seed * 1_000_003 + state["step"])
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * _warm_up_then_decay(state["step"], total)
            loss, right = _step(model, optimiser, train, rows)
            state.update(step=state["step"] + 1, loss=state["loss"] + loss, right=state["right"] + right)
            epoch_over = state["step"] % per_epoch == 0
            if epoch_over:
                _close_epoch(state, model, trained, len(train.tokens), development, judged_by)
            if epoch_over or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _save(folder / CHECKPOINT, state | {"weights": trained, "optimiser": optimiser.state_dict()})
                saved_at = time.monotonic()
            on_step(state["step"], total)

    model.load_state_dict(state["best"], strict=False)
    model.to("cpu").eval()
    return list(state["history"])


def best_epoch(history: Sequence[dict[str, float]], judged_by: Measure = "accuracy") -> int:
    """Counted from 1. On hard labels, loss rises with an overconfidence that calibration mends, so accuracy leads."""
    merits = [
        (figures["development_accuracy"] if judged_by == "accuracy" else 0, -figures["development_loss"])
        for figures in history
    ]
    return merits.index(max(merits)) + 1


def predict_logits(model: Any, tokens: Sequence[Sequence[int]], batch_size: int = 64) -> NDArray[np.float32]:
    model.eval()
    logits = np.empty((len(tokens), model.config.num_labels), np.float32)
    order = np.argsort([len(ids) for ids in tokens], kind="stable")
    with torch.no_grad(), _mixed_precision(model):
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            logits[rows] = model(**padded(model, [tokens[i] for i in rows])).logits.float().cpu().numpy()
    return logits


def padded(model: Any, tokens: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
    lengths = np.array([len(ids) for ids in tokens])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, model.config.pad_token_id or 0, np.int64)
    ids[mask] = np.concatenate(tokens)
    return {
        "input_ids": torch.from_numpy(ids).to(model.device),
        "attention_mask": torch.from_numpy(mask).long().to(model.device),
    }


def _step(model: Any, optimiser: torch.optim.Optimizer, train: Examples, rows: NDArray[np.intp]) -> tuple[float, int]:
    model.train()
    targets = torch.from_numpy(train.targets[rows]).to(model.device)
    with _mixed_precision(model):
        logits = model(**padded(model, [train.tokens[i] for i in rows])).logits.float()
    loss = cross_entropy(logits, targets)
    if not loss.isfinite():
        raise IsyaratError("training diverged (the loss is not a number); use a lower --learning-rate")
    loss.backward()  # type: ignore[no-untyped-call]
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    return loss.item() * len(rows), int((logits.argmax(1) == targets.argmax(1)).sum())


def _close_epoch(
    state: dict[str, Any],
    model: Any,
    trained: dict[str, torch.Tensor],
    seen: int,
    development: Examples,
    judged_by: Measure,
) -> None:
    logits = torch.from_numpy(predict_logits(model, development.tokens))
    targets = torch.from_numpy(development.targets)
    figures = {
        "train_loss": state["loss"] / seen,
        "train_accuracy": state["right"] / seen,
        "development_loss": cross_entropy(logits, targets).item(),
        "development_accuracy": (logits.argmax(1) == targets.argmax(1)).float().mean().item(),
    }
    history = [*state["history"], figures]
    if best_epoch(history, judged_by) == len(history):
        state.update(best_epoch=len(history), best={name: w.detach().cpu().clone() for name, w in trained.items()})
    state.update(history=history, loss=0.0, right=0)
    log.info("epoch %d: %s", len(history), ", ".join(f"{k.replace('_', ' ')} {v:.4f}" for k, v in figures.items()))


def _batches(tokens: Sequence[Sequence[int]], schedule: Schedule, epoch: int) -> list[NDArray[np.intp]]:
    """Shuffled batches of texts of like length, so that little work is spent on padding."""
    random = np.random.default_rng([schedule.seed, epoch])
    lengths = np.array([len(ids) for ids in tokens])
    order, size = random.permutation(len(tokens)), schedule.batch_size
    pools = np.split(order, range(size * BATCHES_SORTED_TOGETHER, len(order), size * BATCHES_SORTED_TOGETHER))
    order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
    batches = np.split(order, range(size, len(order), size))
    return [batches[i] for i in random.permutation(len(batches))]


def _parameter_groups(model: Any, schedule: Schedule) -> list[dict[str, Any]]:
    """Embeddings lie at depth 0, layer n at n + 1 and the head on top. Lower weights learn slower, or not at all."""
    top = model.config.num_hidden_layers + 1
    groups: dict[tuple[int, bool], list[torch.Tensor]] = {}
    for name, weight in model.named_parameters():
        layer = re.search(r"\.(\d+)\.", name)
        depth = int(layer[1]) + 1 if layer else 0 if "embeddings" in name else top
        weight.requires_grad_(schedule.freeze is None or depth == top or depth > schedule.freeze)
        if weight.requires_grad:
            groups.setdefault((depth, weight.ndim > 1), []).append(weight)
    return [
        {
            "params": weights,
            "peak": schedule.learning_rate * schedule.layer_decay ** (top - depth),
            "weight_decay": 0.01 if is_matrix else 0.0,
        }
        for (depth, is_matrix), weights in groups.items()
    ]


def _warm_up_then_decay(step: int, total: int) -> float:
    warm_up = max(1.0, total * WARM_UP_SHARE)
    return min((step + 1) / warm_up, (total - step) / max(1.0, total - warm_up))


def _mixed_precision(model: Any) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    on_gpu = model.device.type == "cuda"
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False) if on_gpu else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(model.device.type, torch.bfloat16, enabled=native)


def _fingerprint(model: Any, train: Examples, schedule: Schedule) -> str:
    described = repr((model.name_or_path, model.num_parameters(), schedule, train.tokens))
    return hashlib.sha256(described.encode() + train.targets.tobytes()).hexdigest()


def _resume(path: Path, run: str, model: Any, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    if not path.exists():
        return {"run": run, "step": 0, "loss": 0.0, "right": 0, "history": [], "best_epoch": 0, "best": {}}
    state: dict[str, Any] = torch.load(path, map_location="cpu")
    if state["run"] != run:
        raise IsyaratError(
            f"{path} is from a run with other data or options; repeat that command to resume it, "
            "or choose another --out"
        )
    model.load_state_dict(state.pop("weights"), strict=False)
    optimiser.load_state_dict(state.pop("optimiser"))
    log.info("resuming from step %d", state["step"])
    return state


def _save(path: Path, state: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)
