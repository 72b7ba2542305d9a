"""What symbolic sizes cost, and that the cost is linear in their number."""

import ctypes
import gc
import importlib.util
import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import lanewise as lw
from report import Row, figure, print_table, verdict

COUNTS = (300, 3_000, 30_000)
MOST_GROWTH = 15
ROUNDS = 7

# A job takes a count, and prepares the work to measure. Sizes are interned for good, so each job
# makes new ones, and no round finds its sums already formed.
Work = Callable[[], object]
_serial = itertools.count()


def _new_sizes(count: int) -> list[Any]:
    return [lw.Dim(f"d{next(_serial)}") for _ in range(count)]


def sym_sum(count: int) -> Work:
    terms = _new_sizes(count)
    return lambda: lw.sym_sum(terms)


def python_sum(count: int) -> Work:
    terms = _new_sizes(count)
    return lambda: sum(terms).bounds  # type: ignore[attr-defined]  # which forms the sum


def _first_call(f: Callable[..., Any], specs: list[lw.Spec], *arguments: Any) -> Work:
    return partial(lw.jit(f, specs=specs), *arguments)


def graph_nodes(count: int) -> Work:
    def chain(x: Any) -> Any:
        for _ in range(count // 3):
            x = lw.sin(x) * x.shape[0]
        return x

    return _first_call(chain, [lw.Spec(_new_sizes(1), lw.float64)], np.ones(4))


def joined_inputs(count: int) -> Work:
    specs = [lw.Spec(size, lw.float64) for size in _new_sizes(count)]
    return _first_call(lambda *xs: lw.concat(xs), specs, *(lw.ones(i % 3) for i in range(count)))


def _ragged(x: Any, lengths: Any) -> Any:
    return lw.split(x, list(itertools.accumulate(map(lw.dim_from, lw.unstack(lengths)))))


def first_split(count: int) -> Work:
    specs = [lw.Spec(_new_sizes(1), lw.float64), lw.Spec(count, lw.int64)]
    return _first_call(_ragged, specs, np.ones(count), np.arange(count) % 3)


def later_split(count: int) -> Work:
    work = first_split(count)
    work()
    return work


JOBS = {
    "`sym_sum` of N sizes": sym_sum,
    "`sum` of N sizes": python_sum,
    "first call, N nodes": graph_nodes,
    "first call, N inputs joined": joined_inputs,
    "first call, split by N traced lengths": first_split,
    "later call of that split": later_split,
}


def _torch_sum(count: int) -> Work:
    import torch
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    environment = ShapeEnv()
    terms = [environment.create_unbacked_symint() for _ in range(count)]
    return lambda: torch.sym_sum(terms)


class _HeapFigures(ctypes.Structure):
    """glibc's mallinfo2, of which the fifth and the eighth count the bytes in use."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


def _heap_bytes() -> int:
    """0 where the C library does not tell."""
    ask = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if ask is None:
        return 0
    ask.restype = _HeapFigures
    counts = ask().counts
    return int(counts[4] + counts[7])


def _cost(work: Work) -> tuple[float, int]:
    """The CPU time, and the bytes that the work and its result hold."""
    gc.collect()
    gc.disable()
    before, start = _heap_bytes(), time.thread_time()
    _result = work()
    cost = time.thread_time() - start, _heap_bytes() - before
    gc.enable()
    return cost


def _costs(jobs: list[Callable[[], Work]]) -> tuple[list[float], list[float]]:
    """The least time and the median bytes of each job, over interleaved rounds."""
    rounds = np.array([[_cost(job()) for job in jobs] for _ in range(ROUNDS)])
    return rounds[..., 0].min(axis=0).tolist(), np.median(rounds[..., 1], axis=0).tolist()


def _against_torch() -> Iterator[Row]:
    (theirs, *both), _ = _costs([partial(job, 3_000) for job in (_torch_sum, sym_sum, python_sum)])
    for name, ours in zip(JOBS, both, strict=False):
        times = [f"{figure(seconds * 1e3)} ms" for seconds in (ours, theirs)]
        yield [name, *times, figure(ours / theirs), "≤ 0.1", verdict(ours <= theirs / 10)]


def _growth_row(name: str, values: list[float], unit: str) -> Row:
    growth = max(after / before for before, after in itertools.pairwise(values))
    figures = [f"{figure(value)} {unit}" for value in values]
    return [name, *figures, figure(growth), f"≤ {MOST_GROWTH}", verdict(growth <= MOST_GROWTH)]


def _growth() -> Iterator[Row]:
    for name, job in JOBS.items():
        seconds, held = _costs([partial(job, count) for count in COUNTS])
        yield _growth_row(name, [1e3 * s for s in seconds], "ms")
        if min(held) > 0:
            yield _growth_row("the memory that it holds", [b / 1e3 for b in held], "kB")


def run() -> bool:
    header = ["what", *(f"N = {count:,}" for count in COUNTS), "worst growth", "goal", "verdict"]
    passed = print_table("Symbolic sizes: ten times as many", header, _growth())
    if importlib.util.find_spec("torch"):
        header = ["N = 3,000", "Lanewise", "`torch.sym_sum`", "ratio", "goal", "verdict"]
        passed &= print_table("Symbolic sizes: sums", header, _against_torch())
    return passed
