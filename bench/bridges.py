"""The bridges: how much of our speed is left when PyTorch or JAX makes the call."""

from collections.abc import Iterator
from importlib import import_module

import lanewise as lw
from linear_algebra import ELEMENTS, SECONDS
from peers import NUMPY, OURS, PEERS, Library
from problems import check, make_inputs
from report import Row, figure, print_table, verdict
from timing import best_times

LEAST_PERCENT = 70

ROWS = [
    ("svd", 3, "float32"),
    ("svd", 3, "float64"),
    ("eigh", 10, "float32"),
    ("eigh", 10, "float64"),
    ("eig", 8, "float32"),
    ("eig", 8, "complex128"),
]
BRIDGES = {"JAX": "lanewise.jax", "PyTorch": "lanewise.torch"}


def _measure(host: Library, name: str, n: int, dtype: str) -> Row:
    count = ELEMENTS // n**2
    inputs = make_inputs(name, count, n, dtype)
    bridged = getattr(import_module(BRIDGES[host.name]).linalg, name)
    calls = {
        "host": host.prepare(lambda library: getattr(library.linalg, name), *inputs),
        "bridge": host.prepare(lambda _: bridged, *inputs),
        "direct": OURS.prepare(lambda _: getattr(lw.linalg, name), *inputs),
    }
    check(name, inputs, calls["bridge"]())
    times = best_times(calls, SECONDS)
    kept = 100 * times["direct"] / times["bridge"]
    return [
        name,
        str(n),
        dtype,
        host.name,
        *(figure(seconds / count * 1e9) for seconds in times.values()),
        figure(times["host"] / times["bridge"]),
        f"{kept:.0f}%",
        verdict(kept >= LEAST_PERCENT),
    ]


def _rows() -> Iterator[Row]:
    return (_measure(host, *row) for host in PEERS if host is not NUMPY for row in ROWS)


def run() -> bool:
    times = ["its own", "by the bridge", "Lanewise alone"]
    header = ["function", "n", "dtype", "host", *times, "ratio", "speed kept", f"{LEAST_PERCENT}%"]
    return print_table("Through the bridges, in ns per matrix", header, _rows())
