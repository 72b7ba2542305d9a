"""Optimizer steps: Adam against PyTorch's fused one and against memory, and sparse steps.

PyTorch writes over its tensors, so the step that is judged is ours with them donated. The plain
step, which leaves its arguments as they were and so writes new memory, is shown beside it.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import lanewise as lw
from peers import OURS, PEERS
from report import Row, figure, print_table, standing, verdict
from timing import best_times
from whole_functions import RNG, Function, random

TENSORS, LENGTH = 200, 50_000
FLOOR, TARGET, BANDWIDTH_TARGET = 0.9, 1.2, 0.9
TABLE_ROWS, WIDTH, TOUCHED = (50_000, 1_000_000), 64, 4096
MOST_GROWTH = 2  # for 20 times the rows, of which fewer are in the cache


class Training:
    """The usual loop, one step to a call."""

    def __init__(self, opt: lw.optim.Optimizer, step: Function, params: Any, grads: Any) -> None:
        self.params, self.grads = lw.tree.map(OURS.convert, (params, grads))
        self.state, self.step = opt.init(self.params), step

    def __call__(self) -> None:
        self.params, self.state = self.step(self.params, self.grads, self.state)


def _fused_adam(torch: Any, params: list[Any], grads: list[Any]) -> Function:
    tensors = [torch.tensor(p) for p in params]
    for tensor, g in zip(tensors, grads, strict=True):
        tensor.grad = torch.tensor(g)
    step: Function = torch.optim.Adam(tensors, lr=1e-3, fused=True).step
    return step


def _streams(xp: Any) -> Callable[[], None]:
    """One addition that moves as many bytes as Adam, which reads four arrays and writes three."""
    arrays = [xp.ones(TENSORS * LENGTH * 7 // 3, dtype=xp.float32) for _ in range(2)]

    def add() -> None:
        arrays[0] += arrays[1]

    return add


def _check(training: Training, params: list[Any], grads: list[Any]) -> None:
    """Under a steady gradient, each step is the rate times its sign."""
    steps = int(training.state.step)
    for got, p, g in zip(training.params, params, grads, strict=True):
        error = abs(np.asarray(got) - (p - 1e-3 * steps * g / (abs(g) + 1e-8))).max()
        if not error < 1e-6 * steps:
            raise SystemExit(f"Adam is wrong by {error} after {steps} steps")


def _adam_rows() -> Iterator[Row]:
    params, grads = ([random(LENGTH) for _ in range(TENSORS)] for _ in range(2))
    opt = lw.optim.adam(1e-3)
    ours = {
        "donated": Training(opt, lw.jit(opt.step, donate_argnums=(0, 2)), params, grads),
        "plain": Training(opt, opt.step, params, grads),
    }
    calls: dict[str, Callable[[], object]] = {**ours, "memory": _streams(lw)}
    for peer in PEERS:
        if peer.name == "PyTorch":
            calls["PyTorch"] = _fused_adam(peer.namespace, params, grads)
            calls["its memory"] = _streams(peer.namespace)
    times = best_times(calls)
    memory = min(times["memory"], times.get("its memory", np.inf))
    for name, training in ours.items():
        _check(training, params, grads)
        share, ratio = memory / times[name], times.get("PyTorch", np.nan) / times[name]
        reached = standing(ratio, FLOOR, FLOOR if share >= BANDWIDTH_TARGET else TARGET)
        is_judged = name == "donated" and "PyTorch" in times
        yield [
            name,
            figure(times.get("PyTorch", np.nan) * 1e6),
            figure(times[name] * 1e6),
            figure(ratio),
            f"{share:.0%}",
            *(
                [str(FLOOR), f"{TARGET} or {BANDWIDTH_TARGET:.0%}", reached]
                if is_judged
                else [""] * 3
            ),
        ]


def _sparse_row(name: str, opt: lw.optim.Optimizer) -> Row:
    calls = {}
    for rows in TABLE_ROWS:
        gradient = lw.RowSparse(RNG.integers(0, rows, TOUCHED), random(TOUCHED, WIDTH))
        calls[str(rows)] = Training(opt, opt.step, np.ones((rows, WIDTH), np.float32), gradient)
    small, large = best_times(calls, seconds=1).values()
    growth = large / small
    return [
        name,
        figure(small * 1e6),
        figure(large * 1e6),
        figure(growth),
        verdict(growth <= MOST_GROWTH),
    ]


def run() -> bool:
    header = [
        "step",
        "PyTorch's fused",
        "Lanewise",
        "ratio",
        "of bandwidth",
        "floor",
        "target",
        "reached",
    ]
    title = f"Adam on {TENSORS} float32 tensors of {LENGTH:,}, in µs"
    dense = print_table(title, header, _adam_rows())
    header = ["optimizer", *(f"{n:,} rows" for n in TABLE_ROWS), "growth", f"at most {MOST_GROWTH}"]
    names = ["adam", "rowwise_adagrad"]
    rows = (_sparse_row(name, getattr(lw.optim, name)(1e-3)) for name in names)
    title = f"A plain step on {TOUCHED} rows of {WIDTH} float32, in µs"
    return print_table(title, header, rows) and dense
