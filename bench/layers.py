"""Layers of neural networks: the time of the fastest peer over ours.

Each peer uses its own function where it has one. Ours is timed both eagerly and under jit, and the
slower of the two is the one that is judged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import lanewise as lw
from peers import OURS, PEERS
from report import Row, figure, print_table, standing
from timing import best_times
from whole_functions import RNG, Function, random

BAGS, BAG_LENGTH = 4096, 40


@dataclass(frozen=True)
class Case:
    name: str
    floor: float
    target: float
    inputs: Callable[[], list[Any]]
    ours: Function
    theirs: Callable[[Any], Function]  # of a peer's namespace


def bag_inputs() -> list[Any]:
    indices = RNG.integers(0, 1_000_000, BAGS * BAG_LENGTH)
    return [random(1_000_000, 64).astype(np.float16), indices, np.full(BAGS, BAG_LENGTH)]


def bag_sums(xp: Any) -> Function:
    """The peers are spared the lengths: PyTorch has its offsets, and the others know the shape."""
    if xp.__name__ == "torch":
        offsets = xp.arange(BAGS) * BAG_LENGTH
        return lambda table, indices, _: xp.nn.functional.embedding_bag(
            indices, table, offsets, mode="sum"
        )
    return lambda table, indices, _: xp.sum(
        table[indices.reshape(BAGS, BAG_LENGTH)], axis=1, dtype=xp.float32
    )


def layer_norm(xp: Any) -> Function:
    if xp.__name__ == "torch":
        return lambda x, scale, bias: xp.nn.functional.layer_norm(x, scale.shape, scale, bias)

    def normalize(x: Any, scale: Any, bias: Any) -> Any:
        centred = x - xp.mean(x, axis=-1, keepdims=True)
        variance = xp.mean(centred * centred, axis=-1, keepdims=True)
        return centred * (1 / xp.sqrt(variance + 1e-5)) * scale + bias

    return normalize


CASES = [
    Case(
        "lengths_sum, float16 table of 10⁶×64, 4096 bags of 40",
        0.8,
        1.2,
        bag_inputs,
        lw.ragged.lengths_sum,
        bag_sums,
    ),
    Case(
        "layer norm, 8192×1024 float32",
        1,
        2,
        lambda: [random(8192, 1024), random(1024), random(1024)],
        lw.nn.layer_norm,
        layer_norm,
    ),
]


def _measure(case: Case) -> Row:
    inputs = case.inputs()
    arrays = [OURS.convert(x) for x in inputs]
    compiled = lw.jit(case.ours)
    ours = {"eager": lambda: case.ours(*arrays), "jit": lambda: compiled(*arrays)}
    truth = case.theirs(np)(*inputs)
    for name, call in ours.items():
        error = abs(np.asarray(call()) - truth).max()
        if not error < 1e-5 * abs(truth).max():
            raise SystemExit(f"{case.name}, {name}, is wrong by {error}")
    times = best_times(ours | {peer.name: peer.prepare(case.theirs, *inputs) for peer in PEERS})
    own = [times.pop(name) for name in ours]
    fastest = min(times, key=times.__getitem__)
    ratio = times[fastest] / max(own)
    micros = [figure(seconds * 1e6) for seconds in (times[fastest], *own)]
    limits = [str(case.floor), str(case.target), standing(ratio, case.floor, case.target)]
    return [case.name, fastest, *micros, figure(ratio), *limits]


def run() -> bool:
    header = ["work", "fastest peer", "its time", "eager", "jit", "ratio", "floor", "target"]
    return print_table("Layers, in µs", [*header, "reached"], map(_measure, CASES))
