"""How far the headline rows are from what the machine can do."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

import lanewise as lw
from linear_algebra import ELEMENTS
from peers import OURS, PEERS
from problems import make_inputs
from report import Row, figure, print_table
from timing import best_times

PRODUCT_SIDE = 1536

# The function, n, the dtype, and the textbook count of real operations. For an iteration that is
# the count of a typical matrix, with no lane idle and every division and square root as one.
ROWS = [
    ("svd", 3, "float32", 21 * 3**3),
    ("eigh", 10, "float64", 9 * 10**3),
    ("eig", 8, "float32", 26 * 8**3),
    ("solve", 8, "float32", 2 * 8**3 / 3 + 2 * 8**2),
    ("matmul", 10, "float32", 2 * 10**3),
]


def _in_each_library(f: Callable[..., Any], *inputs: Any) -> dict[str, Callable[[], Any]]:
    return {each.name: each.prepare(lambda _: f, *inputs) for each in [*PEERS, OURS]}


@cache
def _peak(dtype: str) -> float:
    """Operations a second, in the fastest large product that any library makes."""
    a = np.ones((PRODUCT_SIDE, PRODUCT_SIDE), dtype)
    return 2 * PRODUCT_SIDE**3 / min(best_times(_in_each_library(lambda a: a @ a, a)).values())


def _measure(name: str, n: int, dtype: str, operations: float) -> Row:
    count = ELEMENTS // n**2
    inputs = make_inputs(name, count, n, dtype)
    ours = OURS.prepare(lambda _: lw.vmap(getattr(lw.linalg, name)), *inputs)
    traffic = sum(np.asarray(x).nbytes for x in [*inputs, *lw.tree.leaves(ours())])
    # A sum of two arrays that moves as many bytes, and so meets the same caches.
    terms = np.ones((2, traffic // 12), np.float32)
    times = best_times({"ours": ours} | _in_each_library(lambda x, y: x + y, *terms))
    time = times.pop("ours")
    memory, arithmetic = min(times.values()), count * operations / _peak(dtype)
    return [
        f"{name}, {n}×{n} {dtype}",
        *(figure(seconds / count * 1e9) for seconds in (time, arithmetic, memory)),
        figure(_peak(dtype) / 1e9),
        figure(traffic / memory / 1e9),
        f"{max(memory, arithmetic) / time:.0%}",
    ]


def _rows() -> Iterator[Row]:
    return (_measure(*row) for row in ROWS)


def run() -> bool:
    header = [
        "function",
        "Lanewise",
        "arithmetic",
        "memory",
        "GFLOP/s",
        "GB/s",
        "share of the limit",
    ]
    return print_table("The machine's limits, in ns per matrix", header, _rows())
