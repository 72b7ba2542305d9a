"""vmap, against Python loops."""

import dataclasses
import inspect
import itertools
import threading
from collections import namedtuple

import numpy as np
import pytest

import lanewise as lw
from memory import needs_peak_memory, peak_megabytes
from samples import assert_close, assert_same


def loop(f, args, in_axes, out_axis=0):
    pairs = list(zip(args, in_axes, strict=True))
    size = next(x.shape[axis] for x, axis in pairs if axis is not None)
    items = [[x if axis is None else np.take(x, i, axis) for x, axis in pairs] for i in range(size)]
    return np.stack([np.asarray(f(*map(lw.asarray, item))) for item in items], out_axis)


# Functions of a 3 by 3 matrix and a vector of 3.
FUNCTIONS = {
    "broadcast": lambda a, v: a * v + v[0],
    "elementary": lambda a, v: lw.where(a > v, lw.exp(a), lw.atan2(v, a)),
    "reduce": lambda a, v: lw.sum(a, axis=0) * lw.max(v) + lw.var(a),
    "keepdims": lambda a, v: a - lw.mean(a * v, axis=1, keepdims=True),
    "matrix-vector": lambda a, v: a @ v + v @ a + v @ v,
    "matrix-matrix": lambda a, v: lw.stack([a, a.T]) @ (v[:, None] * v),
    "reshape": lambda a, v: a.T.reshape(-1)[1::3] * v,
    "join": lambda a, v: lw.concat([a, v[None], lw.eye(3)])[::-1],
    "list": lambda a, v: lw.asarray([[a[0, 0], 1.0], [v[2], a[1, 2]]]),
    "expand": lambda a, v: lw.broadcast_to(v, (2, 3, 3)) + lw.tril(a),
    "convert": lambda a, v: (a * 10).astype(lw.int32) + (v > 0),
    "eigh": lambda a, v: lw.linalg.eigh(a @ a.T + v[:, None] * v).eigenvectors,
    "svd": lambda a, v: lw.linalg.svd(lw.concat([a, v[None]])).U,
    "eig": lambda a, v: lw.linalg.eig(a * v).eigenvectors,
    "constant": lambda a, v: lw.arange(2),
    "identity": lambda a, v: v,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_choice_of_axes(rng, name):
    f = FUNCTIONS[name]
    for in_axes in itertools.product([None, 0, 1, -1], [None, 0, -1]):
        if in_axes == (None, None):
            continue
        args = [
            rng.standard_normal(core)
            if axis is None
            else np.moveaxis(rng.standard_normal((5, *core)), 0, axis)
            for core, axis in zip([(3, 3), (3,)], in_axes, strict=True)
        ]
        for out_axis in [0, -1]:
            mapped = lw.vmap(f, in_axes, out_axis)(*map(lw.asarray, args))
            assert_same(mapped, loop(f, args, in_axes, out_axis))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_nested(rng, name):
    f = FUNCTIONS[name]
    a, v = rng.standard_normal((4, 3, 3)), rng.standard_normal((2, 3))
    expected = np.stack([loop(f, (each, v), (None, 0)) for each in a])
    assert_same(lw.vmap(lw.vmap(f, (None, 0)), (0, None))(a, v), expected)
    assert_same(lw.vmap(lambda each: lw.vmap(lambda w: f(each, w))(v))(a), expected)
    assert_same(lw.vmap(lw.vmap(f, (0, None)), (None, 0), 1)(a, v), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_batch_sizes_and_chunks(rng, name):
    f = FUNCTIONS[name]
    a, v = rng.standard_normal((7, 3, 3)), rng.standard_normal((7, 3))
    expected = loop(f, (a, v), (0, 0))
    for size, chunk_size in itertools.product([0, 1, 7], [None, 1, 3, 100]):
        assert_same(lw.vmap(f, chunk_size=chunk_size)(a[:size], v[:size]), expected[:size])
    chunked_inside = lw.vmap(lw.vmap(f, chunk_size=2))
    assert_same(chunked_inside(np.stack([a, a]), np.stack([v, v])), [expected, expected])


def test_surface_normals(rng):
    def normal(points):
        centred = points - lw.mean(points, axis=0)
        return lw.linalg.eigh(centred.T @ centred).eigenvectors[:, 0]

    xy = rng.standard_normal((1000, 16, 2))
    on_a_plane = np.concatenate([xy, xy @ [[1.0], [2.0]] + 5], axis=2)
    expected = np.broadcast_to(np.array([1, 2, -1]) / np.sqrt(6), (1000, 3))
    assert_close(lw.vmap(normal)(on_a_plane), expected, ulps=200)


def test_a_shared_operand_keeps_its_own_rank():
    a, b = np.stack([np.eye(2), 2 * np.eye(2)]), np.array([[2.0, 4.0], [6.0, 8.0]])
    assert_same(lw.vmap(lw.matmul, (0, None))(a, b), [b, 2 * b])


Pair = namedtuple("Pair", ["first", "second"])


@dataclasses.dataclass(frozen=True)
class Line:
    slope: object
    offset: object = None


def test_trees():
    def f(line, table, *, scale):
        y = line.slope * table["x"] + line.offset
        return {"pair": Pair(y * scale, table["name"] == "ok"), "rest": [None, Line(y)]}

    x = np.arange(3.0)
    result = lw.vmap(f, (Line(0, None), {"x": 0, "name": None}))(
        Line(x, 1.0), {"x": x, "name": "ok"}, scale=x
    )
    assert result["pair"].first.tolist() == [0, 2, 10]
    assert result["pair"].second.tolist() == [True] * 3
    assert result["rest"][0] is None
    assert result["rest"][1].slope.tolist() == [1, 2, 5]


def test_out_axes_for_each_result():
    x = np.arange(6.0).reshape(2, 3)
    moved, shared = lw.vmap(lambda row: (row, lw.ones(4)), out_axes=(1, None))(x)
    assert_same(moved, x.T)
    assert shared.shape == (4,)


def test_the_function_runs_once_on_traced_items():
    seen = []
    lw.vmap(lambda x: seen.append(repr(x)), chunk_size=2)(np.ones((9, 4), np.float32))
    assert seen == ["Array(traced, shape=(4,), dtype=float32)"]


def test_it_looks_like_its_function():
    class Model:
        scale = 3

        def apply(self, x):
            """Scales."""
            return self.scale * x

        apply_all = lw.vmap(apply, (None, 0))

    assert Model().apply_all(np.arange(2)).tolist() == [0, 3]
    assert (Model.apply_all.__name__, Model.apply_all.__doc__) == ("apply", "Scales.")
    assert list(inspect.signature(Model.apply_all).parameters) == ["self", "x"]


def test_an_exception_passes_through_and_leaves_no_trace():
    def fail(x):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        lw.vmap(lw.vmap(fail))(np.ones((2, 2)))
    assert lw.vmap(lw.negative)(np.ones(2)).tolist() == [-1, -1]


def test_an_error_caught_inside_does_not_spoil_the_trace():
    def f(x):
        with pytest.raises(ValueError, match="broadcast"):
            x + lw.ones(5)
        return x + 1

    assert lw.vmap(f)(np.zeros((1, 2))).tolist() == [[1, 1]]


def test_an_escaped_array_says_so():
    kept, errors = [], []

    def use_on_another_thread(x):
        def use():
            with pytest.raises(ValueError, match="on another thread") as caught:
                x + 1
            errors.append(caught)

        thread = threading.Thread(target=use)
        thread.start()
        thread.join()
        kept.append(x)

    lw.vmap(use_on_another_thread)(np.ones(3))
    assert len(errors) == 1
    with pytest.raises(ValueError, match="escaped from vmap"):
        kept[0] * 2
    with pytest.raises(ValueError, match="escaped from vmap"):
        lw.vmap(lambda _: kept[0])(np.ones(3))


def test_a_long_chain_needs_no_stack():
    def count(x):
        for _ in range(200_000):
            x = x + 1
        return x

    assert lw.vmap(count)(np.arange(2)).tolist() == [200_000, 200_001]


@needs_peak_memory
def test_chunks_bound_the_memory():
    program = """
x = np.broadcast_to(np.ones(1024, np.float32), (10_007, 1024))
total = lw.vmap(lambda x: lw.sum(x[:, None] * x[None, :]), chunk_size=64)(x)
assert np.array_equal(total, np.full(10_007, 1_048_576))
"""
    chunk_megabytes = 64 * 4
    assert peak_megabytes(program) < 1.5 * chunk_megabytes


@needs_peak_memory
def test_the_results_of_chunks_are_in_memory_once():
    program = "lw.vmap(lambda x: x + 1, chunk_size=64)(np.broadcast_to(1.0, (12_800, 1024)))"
    assert peak_megabytes(program) < 1.2 * 100
