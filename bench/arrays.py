"""Elementwise operations, reductions and indexing of large arrays, against NumPy."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from peers import NUMPY, OURS
from report import Row, figure, print_table, verdict
from timing import best_times

SIDE = 2000
SECONDS_PER_ROW = 0.5

# Each row is one expression, in both libraries. `xp` is the library; the other names are below.
EXPRESSIONS = """
a + b; a32 * b32; a / b; xp.maximum(a, b); a < b; a32 == b32; xp.where(mask, a, b); xp.abs(a32)
xp.astype(a, xp.float32); xp.astype(i32, xp.float64); xp.astype(a32, xp.int32)
xp.exp(a); xp.exp(a32); xp.tanh(a); xp.tanh(a32); xp.sin(a); xp.sin(a32)
xp.log(b); xp.log(b32); xp.sqrt(b); xp.sqrt(b32)
i64 + i64; i32 * i32; i32 // 7; u8 + u8; mask & mask; ~mask; a16 * a16; xp.astype(a32, xp.float16)
z * z; z64 + z64; xp.abs(z)
a * 2.5; a32 > 0; a + row; a + column; column * row; points - point; points * weights; a + a32
a.T + b.T; a.T + b; xp.exp(a32.T); a[:, ::2] + b[:, ::2]; a[::-1, ::-1] * 2; a[1:, 1:] - a[:-1, :-1]
points[:, :2] * 2; xp.reshape(a32.T, (-1,))
xp.sum(a); xp.sum(a32); xp.sum(a, axis=0); xp.sum(a, axis=1); xp.sum(a.T); xp.sum(a[:, ::2])
xp.sum(points, axis=0); xp.sum(points, axis=1); xp.sum(i32); xp.sum(mask); xp.sum(z)
xp.max(a); xp.max(a32); xp.max(a, axis=0); xp.max(a, axis=1); xp.max(points, axis=1); xp.max(u8)
xp.mean(a32); xp.mean(a32, axis=0); xp.mean(a32, axis=1); xp.mean(points, axis=1)
xp.var(a); xp.var(a, axis=0); xp.var(a, axis=1); xp.var(points, axis=1)
xp.any(never); xp.any(mask); xp.any(never, axis=0); xp.any(never, axis=1); xp.all(mask, axis=1)
xp.any(triples, axis=1)
xp.argmax(a); xp.argmax(a, axis=0); xp.argmax(a32, axis=1)
xp.cumulative_sum(flat); xp.cumulative_sum(a, axis=0); xp.cumulative_sum(a, axis=1)
xp.sort(flat); xp.sort(a32, axis=1); xp.argsort(flat)
xp.take(flat, places); xp.take(a, lines, axis=0); xp.take(a, lines, axis=1); a[mask]
add_at(flat, places, flat)
"""


@cache
def _operands() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((SIDE, SIDE)), rng.uniform(0.5, 2, (SIDE, SIDE))
    points, integers = rng.standard_normal((1_000_000, 3)), rng.integers(0, 100, a.shape)
    return {
        "a": a,
        "b": b,
        "a32": a.astype(np.float32),
        "b32": b.astype(np.float32),
        "a16": a.astype(np.float16),
        "z": a + 1j * b,
        "z64": (a + 1j * b).astype(np.complex64),
        "i64": integers,
        "i32": integers.astype(np.int32),
        "u8": integers.astype(np.uint8),
        "mask": a > 0,
        "never": a > 100,
        "row": b[0].copy(),
        "column": b[:, :1].copy(),
        "points": points,
        "point": points[0].copy(),
        "weights": points[:, :1].copy(),
        "triples": points > 1,
        "flat": points[:, 0].copy(),
        "places": rng.integers(0, len(points), len(points)),
        "lines": rng.integers(0, SIDE, SIDE),
    }


def _add_at_in_numpy(x: Any, places: Any, values: Any) -> Any:
    result = x.copy()
    np.add.at(result, places, values)
    return result


def contenders(expression: str) -> dict[str, Callable[[], Any]]:
    """The expression as a call in each library, on the same memory, with its result checked."""
    helpers = {OURS.name: lambda x, i, v: x.at[i].add(v), NUMPY.name: _add_at_in_numpy}
    calls = {}
    for library in [OURS, NUMPY]:
        names = {name: library.namespace.asarray(x) for name, x in _operands().items()}
        names.update(xp=library.namespace, add_at=helpers[library.name])
        calls[library.name] = eval(f"lambda: {expression}", names)
    ours, theirs = (np.asarray(call()) for call in calls.values())
    if theirs.dtype.kind in "fc":
        tolerance = np.finfo(theirs.dtype).eps ** 0.75 * np.abs(theirs).max()
        np.testing.assert_allclose(ours, theirs, 0, tolerance * 10, err_msg=expression, strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs, err_msg=expression, strict=True)
    return calls


def _rows() -> Iterator[Row]:
    for expression in EXPRESSIONS.strip().replace("\n", "; ").split("; "):
        ours, theirs = best_times(contenders(expression), SECONDS_PER_ROW, settle=0).values()
        times = [f"{figure(seconds * 1e6)} µs" for seconds in (ours, theirs)]
        label = expression.replace("xp.", "")
        yield [f"`{label}`", *times, figure(theirs / ours), verdict(ours <= theirs)]


def run() -> bool:
    title = f"Large arrays ({SIDE}×{SIDE}, or a million points; float64 unless named)"
    return print_table(title, ["what", "Lanewise", "NumPy", "speed-up", "verdict"], _rows())
