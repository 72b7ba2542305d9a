"""Batched linear algebra: the time of the fastest peer over ours."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import lanewise as lw
from peers import NUMPY, OURS, PEERS
from problems import check, make_inputs
from report import Row, figure, print_table, standing
from timing import best_times

ELEMENTS = 1_000_000
SECONDS = 3.0  # for each row, unless its five rounds take longer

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
    ("eig", 8, "complex128", 2.5, 5),
    ("solve", 8, "float32", 4, 8),
    ("inv", 8, "float32", 4, 8),
    ("qr", 8, "float32", 4, 8),
    ("cholesky", 8, "float32", 1.5, 3),
    ("matmul", 10, "float32", 2, 4),
    ("expm", 4, "complex128", 3, 6),
    ("roots", 8, "float64", 3.5, 7),
]


def _roots_by_companion(library: ModuleType) -> Callable[..., Any]:
    """The best that NumPy and PyTorch offer for a batch of polynomials."""

    def roots(p: Any) -> Any:
        n = p.shape[1] - 1
        companion = library.zeros((len(p), n, n), dtype=p.dtype)
        companion[:, 0] = -p[:, 1:] / p[:, :1]
        companion[:, 1:, :-1] = library.eye(n - 1, dtype=p.dtype)
        return library.linalg.eigvals(companion)

    return roots


def _function(name: str, library: ModuleType) -> Callable[..., Any]:
    """The library's best way to apply a function to a batch."""
    match library.__name__, name:
        case "lanewise", _:
            return lw.vmap(getattr(lw if name == "roots" else lw.linalg, name))
        case "torch", "expm":
            return library.linalg.matrix_exp
        case "jax.numpy", "expm":
            return import_module("jax").vmap(import_module("jax.scipy.linalg").expm)
        case "jax.numpy", "roots":
            return import_module("jax").vmap(partial(library.roots, strip_zeros=False))
        case _, "roots":
            return _roots_by_companion(library)
    return getattr(library.linalg, name)


def _measure(name: str, n: int, dtype: str, floor: float, target: float) -> Row:
    count = ELEMENTS // n**2
    inputs = make_inputs(name, count, n, dtype)
    work = partial(_function, name)
    peers = [peer for peer in PEERS if (peer, name) != (NUMPY, "expm")]
    calls = {library.name: library.prepare(work, *inputs) for library in [*peers, OURS]}
    check(name, inputs, calls[OURS.name]())
    times = best_times(calls, SECONDS)
    ratio = min(times[peer.name] for peer in peers) / times[OURS.name]
    each = [figure(times[x.name] / count * 1e9) if x.name in times else "" for x in [*PEERS, OURS]]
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
    return (_measure(*row) for row in ROWS if row[0] != "expm" or PEERS != [NUMPY])


def run() -> bool:
    names = [library.name for library in [*PEERS, OURS]]
    header = ["function", "n", "dtype", *names, "ratio", "floor", "target", "reached"]
    return print_table("Batched linear algebra, in ns per matrix", header, _rows())
