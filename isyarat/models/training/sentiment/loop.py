"""The one training loop, for teachers and students: AdamW, early stopping, and a checkpoint to resume from."""

import hashlib
import logging
import math
import re
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.models.sentiment.marking import read_positions
from isyarat.models.sentiment.outputs import EVENT, GROUPS, LABEL, Table, split_rows
from isyarat.models.training.sentiment.pretrained import marker_ids
from isyarat.models.training.sentiment.recipe import Schedule

log = logging.getLogger(__name__)

Measure = Literal["accuracy", "loss"]

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 300
WARM_UP_SHARE = 0.06
BATCHES_SORTED_TOGETHER = 40
PREDICTED_TOGETHER = 32


@dataclass(frozen=True)
class Examples:
    tokens: Sequence[Sequence[int]]
    targets: Sequence[Table]  # in the rows of `SentimentModel.read`; a group of zeros is not known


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
        model.train(schedule.dropout)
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


def predict_logits(model: Any, tokens: Sequence[Sequence[int]], *, exact: bool = False) -> list[Table]:
    """In the rows of `SentimentModel.read`. `exact` keeps to float32."""
    model.eval()
    order = np.argsort([len(ids) for ids in tokens], kind="stable")
    tables: list[Table] = []
    with torch.no_grad(), nullcontext() if exact else _mixed_precision(model):
        for rows in np.split(order, range(PREDICTED_TOGETHER, len(order), PREDICTED_TOGETHER)):
            logits, sizes = _forward(model, [tokens[i] for i in rows])
            tables += split_rows(logits.cpu().numpy(), sizes)
    return [tables[place] for place in np.argsort(order)]


def _forward(model: Any, tokens: Sequence[Sequence[int]]) -> tuple[torch.Tensor, list[int]]:
    """The logits of each text and its marked subjects, and how many rows each text has."""
    lengths = np.array([len(ids) for ids in tokens])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, model.config.pad_token_id or 0, np.int64)
    ids[mask] = np.concatenate(tokens)
    logits = model(
        input_ids=torch.from_numpy(ids).to(model.device), attention_mask=torch.from_numpy(mask).long().to(model.device)
    ).logits.float()
    markers = marker_ids(model)
    reads = [read_positions(text, markers) for text in tokens]
    if markers:
        logits = logits[[text for text, row in enumerate(reads) for _ in row], list(chain.from_iterable(reads))]
    return logits, [len(row) for row in reads]


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The cross-entropy of every group that is known, summed."""
    return -(targets * torch.cat([logits[:, group].log_softmax(1) for group in GROUPS], 1)).sum()


def _right(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Whether each row whose answer is known has it."""
    return (logits.argmax(1) == targets.argmax(1))[targets.any(1)].float()


def _stacked(tables: Sequence[Table]) -> tuple[torch.Tensor, torch.Tensor]:
    """The tables as one, and which of its rows are whole texts'."""
    whole = np.concatenate([np.arange(len(table)) == 0 for table in tables])
    return torch.from_numpy(np.concatenate(tables)), torch.from_numpy(whole)


def _step(model: Any, optimiser: torch.optim.Optimizer, train: Examples, rows: NDArray[np.intp]) -> tuple[float, int]:
    targets, whole = (each.to(model.device) for each in _stacked([train.targets[i] for i in rows]))
    with _mixed_precision(model):
        logits, _ = _forward(model, [train.tokens[i] for i in rows])
    loss = _loss(logits, targets)
    if not loss.isfinite():
        raise IsyaratError("training diverged (the loss is not a number); use a lower --learning-rate")
    (loss / len(rows)).backward()  # type: ignore[no-untyped-call]
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    return loss.item(), int(_right(logits[whole, LABEL], targets[whole, LABEL]).sum())


def _close_epoch(
    state: dict[str, Any],
    model: Any,
    trained: dict[str, torch.Tensor],
    seen: int,
    development: Examples,
    judged_by: Measure,
) -> None:
    logits, whole = _stacked(predict_logits(model, development.tokens))
    targets, _ = _stacked(development.targets)
    figures = {
        "train_loss": state["loss"] / seen,
        "train_accuracy": state["right"] / seen,
        "development_loss": _loss(logits, targets).item() / len(development.tokens),
        "development_accuracy": _right(logits[whole, LABEL], targets[whole, LABEL]).mean().item(),
    }
    for name, group in (("company", LABEL), ("event", EVENT)):
        if (known := targets[~whole, group]).any():
            figures[f"development_{name}_accuracy"] = _right(logits[~whole, group], known).mean().item()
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
    return hashlib.sha256(described.encode() + np.concatenate(train.targets).tobytes()).hexdigest()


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
