"""Batched linear algebra: the time of the fastest peer over ours."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

import lanewise as lw
from peers import OURS, PEERS
from report import Row, figure, print_table, standing
from timing import best_times

ELEMENTS = 1_000_000
CHECKED = 200  # matrices from each end of the batch

# The function, n, the dtype, then the least ratio that is acceptable and the one aimed for.
ROWS = [
    ("svd", 3, "float32", 20, 50),
    ("svd", 3, "float64", 9, 20),
    ("svd", 8, "float32", 6, 12),
    ("svd", 16, "float32", 3, 7),
    ("svd", 32, "float32", 1.5, 4),
    ("eigh", 3, "float32", 12, 30),
    ("eigh", 10, "float32", 6, 12),
    ("eigh", 10, "float64", 3.5, 7),
    ("eigh", 32, "float64", 2, 4),
    ("eigvals", 8, "float32", 7, 14),
    ("eigvals", 8, "float64", 3.5, 7),
    ("eig", 4, "float64", 4, 8),
    ("eig", 8, "float32", 5, 10),
    ("eig", 16, "float64", 2, 4),
    ("matmul", 10, "float32", 2, 4),
]


def _residual(name: str, inputs: list[Any], results: list[Any]) -> Any:
    """A matrix that is zero if the results are right."""
    a = inputs[0]
    if name == "matmul":
        return a @ inputs[1] - results[0]
    if name == "svd":
        u, s, vh = results
        return u * s[:, None] @ vh - a
    if name == "eigvals":  # each eigenvalue makes the matrix singular, and together they are all
        shifted = a[:, None] - results[0][..., None, None] * np.eye(a.shape[-1])
        trace_error = results[0].sum(axis=1) - np.trace(a, axis1=1, axis2=2)
        return np.linalg.svdvals(shifted)[..., -1] + abs(trace_error[:, None])
    values, vectors = results
    length_error = abs(np.linalg.norm(vectors, axis=1, keepdims=True) - 1)
    return abs(a @ vectors - vectors * values[:, None]) + length_error


def _check(name: str, inputs: list[Any], result: Any) -> None:
    def sample(x: Any) -> Any:
        return np.asarray(x)[np.r_[:CHECKED, -CHECKED:0]].astype(np.complex128)

    results = result if isinstance(result, tuple) else [result]
    error = abs(_residual(name, [*map(sample, inputs)], [*map(sample, results)])).max()
    a = inputs[0]
    if not error < 20 * a.shape[-1] * np.finfo(a.dtype).eps * abs(a).max():
        raise SystemExit(f"{name} of {a.shape} {a.dtype} is wrong by {error}")


def _measure(name: str, n: int, dtype: str, floor: float, target: float) -> Row:
    count = ELEMENTS // n**2
    rng = np.random.default_rng(n)
    inputs = [
        rng.standard_normal((count, n, n), dtype) for _ in range(2 if name == "matmul" else 1)
    ]
    if name == "eigh":
        inputs[0] += inputs[0].mT

    def work(library: ModuleType) -> Callable[..., Any]:
        f: Callable[..., Any] = getattr(library.linalg, name)
        return lw.vmap(f) if library is lw else f

    calls = {library.name: library.prepare(work, *inputs) for library in [*PEERS, OURS]}
    _check(name, inputs, calls[OURS.name]())
    times = best_times(calls)
    ratio = min(times[peer.name] for peer in PEERS) / times[OURS.name]
    each = [figure(seconds / count * 1e9) for seconds in times.values()]
    return [
        name,
        str(n),
        dtype,
        *each,
        figure(ratio),
        str(floor),
        str(target),
        standing(ratio, floor, target),
    ]


def _rows() -> Iterator[Row]:
    return (_measure(*row) for row in ROWS)


def run() -> bool:
    names = [library.name for library in [*PEERS, OURS]]
    header = ["function", "n", "dtype", *names, "ratio", "floor", "target", "reached"]
    return print_table("Batched linear algebra, in ns per matrix", header, _rows())
