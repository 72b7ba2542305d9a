"""Products of every size, dtype and layout."""

import itertools

import numpy as np
import pytest

import lanewise as lw
from samples import DTYPES, INTEGERS, assert_close, assert_same, random_array, scrambled


def check_product(a, b):
    dtype = np.result_type(a, b)
    if dtype.kind not in "fc":
        assert_same(lw.matmul(a, b), a @ b)
        return
    wide = np.result_type(dtype, np.float64)
    expected = np.asarray(a.astype(wide) @ b.astype(wide)).astype(dtype)
    assert_close(lw.matmul(a, b), expected, ulps=4, scale=a.shape[-1])


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_shapes_and_layouts(isa, rng, dtype):
    for _ in range(60 if dtype in ("float32", "float64") else 15):
        m, k, n = rng.choice([0, 1, 2, 3, 5, 10, 17, 40], 3, p=[0.02] + [0.14] * 7)
        batch = rng.choice([1, 2, 7, 35], rng.integers(0, 3))
        a, b = (
            random_array(rng, (*np.where(rng.random(len(batch)) < 0.3, 1, batch), *core), dtype)
            for core in [(m, k), (k, n)]
        )
        check_product(scrambled(rng, a), scrambled(rng, b))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "complex64"])
@pytest.mark.parametrize(
    ("m", "k", "n"), [(130, 300, 270), (1, 600, 300), (300, 600, 1), (3, 5000, 3)]
)
def test_large(isa, rng, dtype, m, k, n):
    check_product(random_array(rng, (m, k), dtype), random_array(rng, (k, n), dtype))
    check_product(random_array(rng, (k, m), dtype).T, random_array(rng, (n, k), dtype).T)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_many_tiny_exact_products_wrap_around(isa, rng, dtype):
    a, b = rng.integers(0, 2**64, (2, 20_000, 3, 4), np.uint64).astype(dtype)
    if dtype == "bool":
        a, b = rng.random((2, *a.shape)) < 0.4
    for left, right in [(a, b.mT), (a.mT, b), (a[:, :1], b[0].T), (a[0], b[::-1, 0, ::-1, None])]:
        check_product(left, right)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_whole_blocks_are_read_and_written_in_place(isa, rng, dtype):
    a, b = random_array(rng, (96, 300), dtype), random_array(rng, (300, 64), dtype)
    for left in [a, a[::-1], a[::2], a[:72], np.broadcast_to(a[0], a.shape), a.reshape(2, 48, 300)]:
        check_product(left, b)
    check_product(a.reshape(96, 1, 300), b)
    check_product(a, b[:, :10])
    check_product(a[:8, :40, None], a[:8, None, 40:90])


@pytest.mark.parametrize(
    ("left", "right"), [((4,), (4,)), ((900,), (900,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))]
)
def test_vectors(rng, left, right):
    check_product(random_array(rng, left, "float64"), random_array(rng, right, "float32"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_bits_do_not_depend_on_the_batch_or_on_sharing(isa, rng, dtype):
    for n in [2, 3, 10, 16]:
        a, b = random_array(rng, (2, 200, n, n), dtype)
        together = np.asarray(lw.matmul(a, b))
        for i in [0, 77, 199]:
            assert_same(lw.matmul(a[i], b[i]), together[i])
            assert_same(lw.matmul(a, b[i])[i], together[i])
            assert_same(lw.matmul(a[i], b)[i], together[i])


def test_half_precision_accumulates_in_float32():
    ones = lw.ones((1, 4096), dtype=lw.bfloat16)
    product = ones @ ones.T
    assert (product.dtype, product.item()) == (lw.bfloat16, 4096)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_outer_products_of_every_width_have_the_bits_of_a_sum_from_zero(isa, rng, dtype):
    values = np.array([0.0, -0.0, 1.5, -3.0, 7.0, np.inf, -np.nan], dtype)
    for n, count in itertools.product([*range(1, 35), 48, 65], [1, 40]):
        a, b = rng.choice(values, (count, 6, 1)), rng.choice(values, (count, 1, n + 1))[..., 1:]
        for left, right in [(a, b), (a[::-1, ::-2], b[:1]), (a[:1], b[::-1]), (a, b[..., ::-1])]:
            with np.errstate(invalid="ignore"):
                expected = 0 + left * right
            expected[np.isnan(expected)] = np.nan
            bits = f"u{expected.itemsize}"
            assert_same(np.asarray(lw.matmul(left, right)).view(bits), expected.view(bits))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_bands_of_every_height(isa, rng, dtype):
    for m, n in itertools.product(range(1, 27), [7, 19]):
        a, b = random_array(rng, (3, m, 5), dtype), random_array(rng, (3, 5, n), dtype)
        for left in [a, a[:, ::-1, ::-1], a.mT.copy().mT]:
            check_product(left, b)
