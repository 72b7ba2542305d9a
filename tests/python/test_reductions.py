"""Reductions, against NumPy and exact sums."""

import math

import numpy as np
import pytest

import lanewise as lw
from samples import COMPLEX, DTYPES, INTEGERS, assert_close, assert_same, random_array, scrambled


def widest(x):
    """NumPy sums most axes naively, so the reference needs more digits than the result."""
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min", "all", "any", "var", "std"])
def test_any_axes_of_any_layout(isa, rng, name):
    for _ in range(120):
        shape = tuple(
            rng.choice([1, 2, 3, 19, 40, 300], rng.integers(0, 4), p=[0.2] * 4 + [0.1] * 2)
        )
        dtype = rng.choice([d for d in DTYPES if d not in COMPLEX or name not in ("max", "min")])
        if math.prod(shape) > 500_000:
            continue
        x = scrambled(rng, random_array(rng, shape, dtype))
        axes = tuple(
            int(axis) - x.ndim * int(rng.integers(2))
            for axis in range(x.ndim)
            if rng.random() < 0.5
        )
        options = {"axis": None if rng.random() < 0.2 else axes, "keepdims": rng.random() < 0.5}
        expected = getattr(np, name)(widest(x), **options)
        result_dtype = getattr(np, name)(np.ones(1, dtype)).dtype
        scale = math.sqrt(x.size / np.size(expected)) if name == "sum" else 1
        assert_close(getattr(lw, name)(x, **options), expected.astype(result_dtype), scale=scale)


@pytest.mark.parametrize("dtype", DTYPES)
def test_products(rng, dtype):
    x = random_array(rng, (5, 4, 3), dtype)
    assert_close(lw.prod(x, axis=1), np.prod(x, axis=1))


@pytest.mark.parametrize("shape", [(3_000_000,), (1_000_000, 3), (20_000, 100)])
def test_long_sums_are_pairwise_and_ignore_the_thread_count(rng, threads, shape):
    x = rng.random(shape, np.float32)
    threads(1)
    alone = lw.sum(x, axis=0)
    assert_close(alone, x.sum(axis=0, dtype=np.float64).astype(np.float32), ulps=4)
    threads(3)
    assert_same(lw.sum(x, axis=0), alone)


def test_a_short_sum_has_the_same_bits_in_any_layout(rng):
    x = random_array(rng, (100, 37), "float32")
    one_by_one = np.stack([np.asarray(lw.sum(row)) for row in x])
    assert_same(lw.sum(x, axis=1), one_by_one)
    assert_same(lw.sum(x.T.copy(), axis=0), one_by_one)


def test_narrow_types_accumulate_widely():
    assert int(lw.sum(np.full(1000, 127, np.int8))) == 127_000
    assert float(lw.sum(np.ones(5000, np.float16))) == 5000
    assert float(lw.mean(np.full(100, 60000, np.float16))) == 60000
    assert_same(lw.sum(np.full(3, 100), dtype=lw.int8), np.int8(44))


def test_variance_does_not_cancel():
    x = 1e9 + np.array([1.0, 2.0, 3.0])
    assert float(lw.var(x, correction=1)) == 1
    assert math.isnan(lw.var([1.0], correction=1))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_extremes_of_long_rows_of_integers(isa, rng, dtype):
    for length in [4096, 5001, 150_003]:
        x = random_array(rng, (3, length), dtype)
        x[[0, 1, 2], [0, length // 2, -1]] = np.iinfo(dtype).max
        x[[0, 1], [-1, 0]] = np.iinfo(dtype).min
        for name in ["max", "min"]:
            assert_same(getattr(lw, name)(x, axis=1), getattr(np, name)(x, axis=1))
            assert_same(getattr(lw, name)(x[2]), getattr(np, name)(x[2]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["max", "min"])
def test_extremes_of_long_rows_of_floats_have_the_same_bits_in_any_layout(isa, rng, name, dtype):
    for length in [4096, 5001, 150_003]:
        numbers = rng.standard_normal((9, length)).astype(dtype)
        numbers[[0, 1, 2], [0, length // 2, -1]] = [[9, -9][name == "min"], np.inf, -np.inf]
        for x in [numbers, *(np.copysign(dtype(tie), numbers) for tie in [0, np.nan])]:
            got = np.asarray(getattr(lw, name)(x, axis=1))
            np.testing.assert_array_equal(got, getattr(np, name)(x, axis=1))
            across = np.asarray(getattr(lw, name)(np.asfortranarray(x), axis=1))
            assert got.tobytes() == across.tobytes()


@pytest.mark.parametrize("length", [1000, 70_001])
def test_nan_wins_wherever_it_is(isa, length):
    for position in [0, 1, 499, length - 1]:
        x = np.arange(1.0, length + 1)
        x[position] = np.nan
        assert math.isnan(lw.max(x))
        assert math.isnan(lw.min(x))


def test_empty_axes():
    empty = lw.zeros((3, 0))
    assert lw.sum(empty, axis=1).tolist() == [0, 0, 0]
    assert lw.prod(empty, axis=1).tolist() == [1, 1, 1]
    assert lw.all(empty).item() is True
    assert lw.any(empty).item() is False
    assert lw.max(empty, axis=0).shape == (0,)
    assert math.isnan(lw.mean(empty))


@pytest.mark.parametrize("dtype", DTYPES)
def test_count_nonzero(rng, dtype):
    x = scrambled(rng, random_array(rng, (4, 5, 3), dtype) * random_array(rng, (4, 5, 3), "bool"))
    for options in [{}, {"axis": 1}, {"axis": (0, -1), "keepdims": True}]:
        assert_same(lw.count_nonzero(x, **options), np.count_nonzero(x, **options))
