"""The results of `python -m benchmarks` as tables and a chart."""

import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from matplotlib.figure import Figure

Results = Mapping[str, Any]

# The part, a title, our way, the start of the names of the ways beside it (the quickest counts), and the target.
_COMPARISONS = (
    ("headlines", "Headlines: Quix Streams, plain ONNX", "Isyarat", "Quix, plain", 2),
    ("headlines", "Headlines: Quix Streams, our model", "Isyarat", "Quix, our", None),
    ("headlines", "Headlines: Faust, transformers, BERT-large", "Isyarat", "Faust", 100),
    ("frames", "Frames: Quix Streams, JSON for each", "Isyarat", "Quix, a JSON", 2),
    ("frames", "Frames: Quix Streams, packed", "Isyarat", "Quix, packed", None),
    ("inference", "Inference: stock dynamic int8", "our inference", "same weights, stock", 1.5),
    (
        "inference",
        "Inference, 32 at a time: stock dynamic int8",
        "our inference, 32 at a time",
        "same weights, stock",
        1.5,
    ),
    ("inference", "Inference: same weights in PyTorch", "our inference", "same weights, PyTorch", 5),
    ("inference", "classify: BERT-large in PyTorch", "isyarat classify, whole command", "BERT-large", 100),
    ("camera", "Camera at 640 by 480: MediaPipe alone", "producer", "MediaPipe", round(1 / 1.15, 2)),
    ("full-hd", "Camera at 1080p: MediaPipe alone", "producer", "MediaPipe", round(1 / 1.15, 2)),
    ("scaling", "Two workers: one worker", "two workers", "one worker", None),
)
_UNITS = {
    "headlines": "Headlines for each CPU-second, Kafka to Kafka",
    "frames": "Frames for each CPU-second, Kafka to Kafka",
    "inference": "Headlines for each CPU-second, no broker",
    "camera": "Frames for each CPU-second, from a video at 640 by 480",
    "full-hd": "Frames for each CPU-second, from a video at 1080p",
    "writer": "Events for each CPU-second, Kafka to Redis",
    "scaling": "Headlines a second",
    "start": "Seconds",
}


class Ratio(NamedTuple):
    title: str
    ratios: list[float]
    target: float | None


def ratios(results: Results) -> Iterator[Ratio]:
    for part, title, ours, peers, target in _COMPARISONS:
        if rates := results.get(part):
            best = max((found for name, found in rates.items() if name.startswith(peers)), key=median)
            yield Ratio(title, [mine / theirs for mine, theirs in zip(rates[ours], best, strict=True)], target)


def hardware() -> str:
    """Cloud machines of one name can differ threefold in int8 speed, so it says whether they have VNNI."""
    file = Path("/proc/cpuinfo")
    info = file.read_text() if file.exists() else ""
    name = found[1] if (found := re.search(r"model name\s*: (.*)", info)) else platform.processor()
    vnni = " with VNNI" if "vnni" in info else " without VNNI" if "sse2" in info else ""
    return f"{os.cpu_count()} cores of {name}{vnni}, Python {platform.python_version()}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _spread(values: Sequence[float]) -> list[str]:
    return [_number(median(values)), f"{_number(min(values))} to {_number(max(values))}"]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def tables(results: Results) -> str:
    rows = [[one.title, *_spread(one.ratios), f"{one.target or ''}"] for one in ratios(results)]
    parts = [f"{hardware()}.\n", _table(["Work: beside", "Times as fast", "Range", "Target"], rows)]
    for part, unit in _UNITS.items():
        if part in results:
            parts.append(
                _table([unit, "Median", "Range"], [[name, *_spread(all_)] for name, all_ in results[part].items()])
            )
    latency, footprint = results.get("live", ({}, {}))
    for title, figures in (("500 cameras on one core", results.get("capacity")), ("Send to Redis", latency)):
        if figures:
            parts.append(_table([title, ""], [[name, _number(value)] for name, value in figures.items()]))
    if footprint:
        rows = [[f"`{role}`", *map(_number, figures.values())] for role, figures in footprint.items()]
        parts.append(_table(["Role", "MB after load", "% of a core when idle"], rows))
    return "\n".join(parts)


def chart(results: Results, file: Path) -> None:
    found = list(ratios(results))[::-1]
    figure = Figure(figsize=(9, 1.3 + 0.38 * len(found)), layout="constrained")
    axes = figure.subplots()
    for row, one in enumerate(found):
        middle = median(one.ratios)
        colour = "#8a949e" if not one.target else "#1f7a68" if middle >= one.target else "#c2571a"
        axes.barh(row, middle - 1, left=1, height=0.6, color=colour)
        axes.plot([min(one.ratios), max(one.ratios)], [row, row], color="black", linewidth=1)
        axes.text(1.1 * max(*one.ratios, one.target or 1, 1), row, f"{_number(middle)}×", va="center")
        if one.target:
            axes.plot(one.target, row, "D", color="white", markeredgecolor="black", markersize=5)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlim=(0.6, 2.5 * max((max(one.ratios) for one in found), default=1)))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(found)), [one.title for one in found])
    legend = "Line: range of repeats. ◇ target. Green: met. Orange: missed. Grey: no target."
    axes.set_xlabel(f"Isyarat's speed over the other's, on {hardware()}\n{legend}", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)
