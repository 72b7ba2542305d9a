import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.multi_tensor import axpby, l2norm, scale

SHAPES = [(), (0, 3), (7,), (1031,), (50, 100), (20_000,)]


def draw(rng, dtype=np.float32):
    return [rng.standard_normal(shape).astype(dtype) for shape in SHAPES]


def dense(g):
    table = np.zeros((4, 2))
    if not isinstance(g, lw.RowSparse):
        return table + np.asarray(g)
    np.add.at(table, np.asarray(g.indices), np.asarray(g.rows))
    return table


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
def test_values_and_dtypes(rng, dtype):
    x, y, wide = draw(rng, dtype), draw(rng, dtype), np.result_type(dtype, np.float32)
    x[2] = x[2] * (1 + 2j if dtype == np.complex64 else 1)
    (scaled, first), (sums, second), (norm, third) = scale(x, 0.3), axpby(2, x, -0.7, y), l2norm(x)
    assert first and second and third
    for a, b, got, total in zip(x, y, scaled, sums, strict=True):
        a, b = a.astype(wide), b.astype(wide)
        assert_array_equal(np.asarray(got), (0.3 * a).astype(dtype), strict=True)
        assert_array_equal(np.asarray(total), (2 * a - 0.7 * b).astype(dtype), strict=True)
    assert norm.dtype == (lw.float64 if dtype == np.float64 else lw.float32)
    everything = np.concatenate([a.ravel() for a in x]).astype(complex)
    assert float(norm) == pytest.approx(
        np.linalg.norm(everything), rel=2 * float(np.finfo(wide).eps)
    )


@pytest.mark.parametrize("bad", [np.inf, np.nan])
@pytest.mark.parametrize("leaf", [0, 2, 3, 4, 5])
def test_one_bad_input_shows_even_with_a_factor_of_zero(rng, leaf, bad):
    x, y = draw(rng), draw(rng)
    x[leaf].flat[-1] = bad
    assert not any(r[1] for r in (scale(x, 0), axpby(0, x, 1, y), axpby(1, y, 0, x), l2norm(x)))


def test_an_output_that_overflows_shows():
    x = np.float16([1, 40_000])
    assert scale(x, 1.5)[1] and not scale(x, 2)[1] and not axpby(1, x, 1, x)[1]


@pytest.mark.parametrize("size", [np.float16(4e4), np.float32(1e30), np.float32(1e-30)])
def test_squares_neither_overflow_nor_vanish(size):
    norm, finite = l2norm({"a": np.full(2500, size)})
    assert finite and float(norm) == pytest.approx(50 * float(size), rel=1e-6, abs=0)


@pytest.mark.parametrize("unit", [2.0**-1060, 1e-200, 1e200, 2.0**1010])
def test_the_squares_of_float64_neither_overflow_nor_vanish(unit):
    def norm(x):
        rows = lw.RowSparse([0, 0], lw.stack([x[:1], x[:1]]) * 42)
        return l2norm([x, x[:1] * (72 + 96j), rows, np.zeros(3, np.float32)])

    x = np.full(169, unit)
    wanted = math.hypot(13, 120, 84)
    (found, finite), slope = lw.value_and_grad(norm, has_aux=True)(x)
    tolerance = 1e-15 + math.ulp(wanted * unit) / (wanted * unit)
    assert finite and float(found) == pytest.approx(wanted * unit, rel=tolerance, abs=0)
    assert_allclose(slope[1:], 1 / wanted, rtol=2 * tolerance)


def test_a_norm_beyond_the_range_is_not_finite():
    assert l2norm([np.full(2048, 1e306)])[1] and not l2norm([np.full(2048, 1e307)])[1]


def test_row_sparse_leaves(rng):
    sparse = lw.RowSparse(np.int32([[3, 0, 3]]), rng.standard_normal((1, 3, 2)))
    other, full = lw.RowSparse([1, 3], rng.standard_normal((2, 2))), rng.standard_normal((4, 2))
    x, y = [sparse, sparse, full, sparse], [other, full, other, None]
    sums, _ = axpby(2, x, 3, y)
    assert [isinstance(g, lw.RowSparse) for g in sums] == [True, False, False, True]
    for got, a, b in zip(sums, x, y, strict=True):
        assert_allclose(dense(got), 2 * dense(a) + (0 if b is None else 3 * dense(b)))
    assert_allclose(dense(scale({"a": sparse}, 4)[0]["a"]), 4 * dense(sparse))
    assert float(l2norm([sparse, full])[0]) == pytest.approx(np.linalg.norm([dense(sparse), full]))


def test_an_empty_tree():
    assert scale({}, 2) == ({}, True) and l2norm([None]) == (0, True)


def test_nothing_of_full_size_is_written_but_the_results():
    x = [lw.ones(50_000, dtype=lw.float32)] * 3
    assert lw.jit(l2norm).explain(x).peak_bytes < 5000
    assert lw.jit(lambda x: scale(x, 2)).explain(x).peak_bytes < 3 * 200_000 + 5000


def test_under_vmap_and_grad(rng):
    x = rng.standard_normal((2, 3000))
    slopes = lw.vmap(lw.grad(lambda x, s: l2norm(scale([x], s)[0])[0]))(x, np.array([2.0, 3.0]))
    assert_allclose(slopes, [[2], [3]] * x / np.linalg.norm(x, axis=1, keepdims=True))
    x[1, 5] = np.nan
    assert lw.vmap(lambda x: scale(x, 2)[1])(x).tolist() == [True, False]


def test_the_norm_of_zeros_has_slope_zero():
    norm, slope = lw.value_and_grad(lambda x: l2norm([x])[0])(np.zeros(2))
    assert (norm.tolist(), slope.tolist()) == (0, [0, 0])


def test_on_a_device(gpu):
    x = [lw.full(20_000, 3.0, dtype=lw.float32, device=gpu)] * 2
    scaled, finite = scale(x, 2)
    assert finite and scaled[1].device == gpu
    assert float(l2norm(scaled)[0]) == 1200


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: scale([1.0], np.ones(2)), "must be one real number"),
        (lambda: axpby(1, np.ones(6), 1, np.ones((2, 3))), "does not match"),
        (lambda: axpby(1, [1.0], 1, {"a": 1.0}), "same tree structure"),
        (lambda: axpby(1, lw.RowSparse([0], [[1.0]]), 1, lw.RowSparse([0], [[1.0, 2.0]])), "shape"),
    ],
)
def test_errors(call, text):
    with pytest.raises(ValueError, match=text):
        call()
