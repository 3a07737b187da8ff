"""Kafka in to Kafka out, for each CPU-second of the worker's process. A warm-up comes first, and is not counted."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.stream import inputs
from benchmarks.stream.inputs import Pair
from benchmarks.stream.rig import Rig, cpu_seconds, wait_until
from isyarat.infra.local.stack import Stack

Rates = dict[str, list[float]]


class Way(NamedTuple):
    start: Callable[[Rig], psutil.Process]
    group: str = "peer"
    # It is timed on one in this many inputs, so that the slow ways end in reasonable time.
    thinning: int = 1


def _quix(job: str, *more: object) -> Callable[[Rig], psutil.Process]:
    return lambda rig: rig.start("benchmarks.stream.quix_peer", job, rig.broker, rig.prefix, rig.folder, *more)


def _cost(rig: Rig, worker: psutil.Process, group: str, topics: Sequence[str], pairs: Sequence[Pair]) -> float:
    before = cpu_seconds(worker)
    rig.send(topics[0], pairs)
    rig.wait_until_acked(group, *topics)
    return cpu_seconds(worker) - before


def headline_rates(stack: Stack, titles: Sequence[str], plain_onnx: Path, repeats: int) -> Rates:
    """Each repeat has titles of its own."""
    ways = {
        "Isyarat": Way(lambda rig: rig.start("benchmarks.stream.scoring_only"), "market"),
        "Isyarat, with votes and alerts": Way(lambda rig: rig.start("isyarat", "process", "market"), "market"),
        "Quix, plain ONNX, one at a time": Way(_quix("records", plain_onnx), thinning=4),
        "Quix, plain ONNX, batches of 32": Way(_quix("batches", plain_onnx), thinning=4),
        "Quix, our model, one at a time": Way(_quix("records"), thinning=2),
        "Quix, our model, batches of 32": Way(_quix("batches"), thinning=2),
        "Faust and transformers, BERT-large shape": Way(
            lambda rig: rig.start("benchmarks.stream.faust_peer", rig.broker, rig.prefix, rig.folder),
            thinning=max(1, len(titles) // repeats // 64),
        ),
    }
    rates: Rates = {}
    for name, way in ways.items():
        with Rig(stack) as rig:
            worker = way.start(rig)
            topics = ["headlines", "sentiment"] if "votes" in name else ["headlines"]
            rounds = [titles[:12], *(titles[n::repeats][:: way.thinning] for n in range(repeats))]
            sent, rates[name] = 0, []
            for some in rounds:
                seconds = _cost(rig, worker, way.group, topics, inputs.headlines(some, sent))
                rates[name] += [len(some) / seconds] if sent else []
                sent += len(some)
            wait_until(lambda: rig.size("sentiment") >= sent, 10)  # noqa: B023
    return rates


def frame_rates(stack: Stack, cameras: int, seconds: float, repeats: int) -> Rates:
    ways = {
        "Isyarat": (Way(lambda rig: rig.start("isyarat", "process", "sign"), "sign"), True),
        "Quix, a JSON record a frame": (Way(_quix("frames"), thinning=10), False),
        "Quix, packed records": (Way(_quix("frames"), thinning=5), True),
    }
    rates: Rates = {}
    for name, (way, packed) in ways.items():
        load = inputs.Cameras(cameras // way.thinning, seconds)
        schedule = load.schedule(packed=packed)
        with Rig(stack) as rig:
            worker, rates[name] = way.start(rig), []
            for repeat in range(-1, repeats):
                some = [one for one in schedule if repeat >= 0 or one[1] < 3]
                pairs = [inputs.named(camera, value, b"r%d-" % repeat) for _, camera, _, value in some]
                spent = _cost(rig, worker, way.group, ["landmarks"], pairs)
                rates[name] += [load.frames / spent] if repeat >= 0 else []
            if not any(b'"type":"word"' in (record.value or b"") for record in rig.bus.read("signs")):
                raise RuntimeError(f"{name} read no word")
    return rates


def scaling_rates(stack: Stack, titles: Sequence[str], repeats: int) -> Rates:
    """Headlines scored in a second of wall time, with the broker on the same cores."""
    rates: Rates = {}
    with Rig(stack) as rig:
        for workers, name in enumerate(("one worker", "two workers"), 1):
            rig.start("benchmarks.stream.scoring_only")
            rig.wait_for_members("market", workers)
            time.sleep(3)
            rates[name] = []
            for repeat in range(repeats):
                before, some = rig.size("sentiment"), titles[repeat::repeats]
                pairs, began = inputs.headlines(some, before), time.monotonic()
                rig.send("headlines", pairs)
                wait_until(lambda: rig.size("sentiment") >= before + len(some), every=0.05)  # noqa: B023
                rates[name].append(len(some) / (time.monotonic() - began))
                rig.wait_until_acked("market", "headlines")
    return rates
