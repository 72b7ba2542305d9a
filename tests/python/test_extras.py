"""The functions beyond the standard, against NumPy."""

import itertools
import re

import numpy as np
import pytest

import lanewise as lw
from samples import COMPLEX, DTYPES, FLOATS, assert_close, assert_same, random_array, scrambled

MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def sample(rng, rank, dtype="int32", smallest=0):
    return scrambled(rng, random_array(rng, rng.integers(smallest, 5, rank), dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_diag(rng, dtype):
    for rank, k in itertools.product([1, 2], range(-5, 6)):
        x = sample(rng, rank, dtype)
        assert_same(lw.diag(x, k), np.diag(x, k))
    assert lw.diag(np.ones((2, 2), dtype), -(10**30)).shape == (0,)


def test_trace(rng):
    for axes, offset in itertools.product(itertools.permutations([0, 1, -1], 2), range(-3, 4)):
        x = sample(rng, 3)
        assert_same(lw.trace(x, offset, *axes), np.trace(x, offset, *axes))
    x = np.full((3, 3), 100, np.int8)
    for dtype in [None, "int8", "float32"]:
        assert_same(lw.trace(x, dtype=dtype), np.trace(x, dtype=dtype))


@pytest.mark.parametrize("name", ["outer", "kron"])
def test_products(rng, name):
    for ranks in itertools.product(range(4), repeat=2):
        for _ in range(5):
            a, b = sample(rng, ranks[0], "int8"), sample(rng, ranks[1], "float32")
            assert_same(getattr(lw, name)(a, b), getattr(np, name)(a, b))
    assert lw.kron(np.ones((1,) * 63 + (2,)), np.ones((3,) + (1,) * 63)).size == 6


@pytest.mark.parametrize("mode", MODES)
def test_pad(rng, mode):
    for rank in [1, 2, 3] * 20:
        x = sample(rng, rank, smallest=int(mode != "constant"))
        for shape in [(), (2,), (1, 2), (rank, 2)]:
            widths = rng.integers(0, 11, shape)
            assert_same(lw.pad(x, widths, mode), np.pad(x, widths, mode))
    assert_same(lw.pad(np.float32(2), 1, mode), np.float32(2))
    empty = np.ones((0, 2))
    assert_same(lw.pad(empty, [(0, 0), (1, 3)], mode), np.ones((0, 6)))


def test_pad_with_constants(rng):
    x = sample(rng, 2, smallest=1)
    for values in [7, 2.5, (1, 2), [(1, 2), (3, 4)]]:
        assert_same(lw.pad(x, 2, constant_values=values), np.pad(x, 2, constant_values=values))


def test_split(rng):
    x = random_array(rng, (6, 0, 4), "int8"), random_array(rng, (6, 2, 4), "int8")
    cuts = [1, 2, np.int64(2), [], [1, 3], (3, 1, 9), [-1], np.array([0, 2]), lw.arange(3)]
    for array, cut, axis in itertools.product(x, cuts, [0, 1, -1]):
        expected = np.split(array, np.asarray(cut, int) if np.ndim(cut) else cut, axis)
        for part, other in zip(lw.split(array, cut, axis), expected, strict=True):
            assert_same(part, other)


@pytest.mark.parametrize("dtype", ["int64", *FLOATS, *COMPLEX])
def test_angle(rng, dtype):
    x = random_array(rng, 50, dtype)
    x[:2] = 0, -0.0
    for deg in [False, True]:
        assert_close(lw.angle(x, deg), np.angle(x, deg))


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
def test_nan_to_num(dtype):
    parts = list(itertools.product([np.nan, np.inf, -np.inf, -0.0, 1.5], repeat=2))
    x = np.array(parts, np.finfo(dtype).dtype).view(dtype)
    for options in [{}, {"nan": np.inf, "posinf": 2}, {"nan": -1, "neginf": -np.inf}]:
        assert (
            np.asarray(lw.nan_to_num(x, **options)).tobytes()
            == np.nan_to_num(x, **options).tobytes()
        )


def test_nan_to_num_of_other_dtypes():
    assert_same(lw.nan_to_num(np.arange(3)), np.arange(3))
    assert lw.nan_to_num(lw.asarray(np.inf, dtype=lw.bfloat16)).item() == 2.0**128 - 2.0**120


def test_allclose():
    numbers = [0, 1e-9, 1e-7, 1, 1 + 1e-6, 1.1, 1 + 1e-6j, np.inf, -np.inf, np.nan, True]
    for a, b, equal_nan in itertools.product(numbers, numbers, [False, True]):
        for rtol in [1e-5, 0.095]:
            expected = np.allclose([a, b], b, rtol, equal_nan=equal_nan)
            assert_same(lw.allclose([a, b], b, rtol, equal_nan=equal_nan), expected)
    assert lw.allclose(np.uint8(1), np.uint8(2), atol=1)
    assert lw.allclose([], [])


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_polynomials(rng, dtype):
    for degree in range(6):
        roots = scrambled(rng, random_array(rng, (2, 3, degree), dtype))
        expected = np.array([[np.atleast_1d(np.poly(r)) for r in rows] for rows in roots])
        coefficients = lw.poly(roots)
        assert coefficients.dtype == (dtype if dtype != "int32" else "float64")
        assert_close(coefficients, expected.astype(coefficients.dtype.name), scale=10)

        x = random_array(rng, (4, 1, 1), dtype)
        values = [[np.polyval(p, x[:, 0, 0]) for p in rows] for rows in roots]
        assert_close(lw.polyval(roots, x), np.transpose(values, (2, 0, 1)), scale=10)


FUNCTIONS = {
    "diag of a matrix": lambda xp, x: xp.diag(x, 1),
    "diag of a vector": lambda xp, x: xp.diag(x[0], -2),
    "trace": lambda xp, x: xp.trace(x, -1),
    "outer": lambda xp, x: xp.outer(x, x[0]),
    "kron": lambda xp, x: xp.kron(x, x[1]),
    "split": lambda xp, x: xp.split(x, 2, axis=1)[1],
    "angle": lambda xp, x: xp.angle(x),
    "nan_to_num": lambda xp, x: xp.nan_to_num(x + np.array([0, np.nan, 0, np.inf]), posinf=1),
    "poly": lambda xp, x: xp.poly(x[0]),
    "polyval": lambda xp, x: xp.polyval(x[0], x),
    "pad with a value": lambda xp, x: xp.pad(x, 1, constant_values=x[0, 0]),
    **{f"pad, {m}": lambda xp, x, m=m: xp.pad(x, (2, 5), m) for m in MODES},
}


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_vmap_and_derivatives(rng, name, dtype):
    def ours(x):
        return FUNCTIONS[name](lw, x)

    def theirs(x):
        return FUNCTIONS[name](np, x)

    x, step = batch = random_array(rng, (2, 3, 4), dtype)
    mapped = lw.vmap(ours, 1)(batch.transpose(1, 0, 2))
    assert_close(mapped, np.stack([theirs(x), theirs(step)]), scale=10)

    slope = (theirs(x + 1e-6 * step) - theirs(x - 1e-6 * step)) / 2e-6
    np.testing.assert_allclose(lw.jvp(ours, (x,), (step,))[1], slope, 1e-6, 1e-7)
    weights = random_array(rng, slope.shape, slope.dtype)
    (pulled,) = lw.vjp(ours, x)[1](weights)
    np.testing.assert_allclose(np.vdot(pulled, step).real, np.vdot(weights, slope).real, 1e-6, 1e-7)


def test_allclose_under_vmap():
    assert lw.vmap(lambda x: lw.allclose(x, 1))(np.array([[1, 1], [1, 2]])).tolist() == [
        True,
        False,
    ]


ONES = np.ones((2, 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lw.diag(np.ones((2, 2, 2))), "diag: needs a vector or a matrix"),
        (lambda: lw.trace(ONES[0]), "trace: "),
        (lambda: lw.trace(ONES, 0, 1, -1), "trace: "),
        (lambda: lw.pad(ONES, -1), "pad: the widths (-1, -1) include a negative one"),
        (lambda: lw.pad(ONES, [1, 2, 3]), "do not suit shape (2, 3)"),
        (lambda: lw.pad(ONES, 1, "mean"), "'mean' is not a mode"),
        (lambda: lw.pad(ONES, 1, "edge", constant_values=1), "only the mode 'constant'"),
        (lambda: lw.pad(ONES, 1, constant_values=[1, 2, 3]), "constants of shape (3,)"),
        (lambda: lw.pad(np.ones(2, "int8"), 1, constant_values=300), "300 does not fit in int8"),
        (lambda: lw.pad(ONES[:0], 1, "wrap"), "axis 0 is empty"),
        (lambda: lw.split(ONES, 2, 1), "axis 1 of shape (2, 3) does not divide into 2"),
        (lambda: lw.split(ONES, 0), "split: the number of parts"),
        (lambda: lw.split(ONES, 10**12), "split: the number of parts"),
        (lambda: lw.allclose(ONES, ONES.T), "allclose: shapes (2, 3) and (3, 2)"),
        (lambda: lw.poly(1.0), "poly: the roots need a last axis"),
        (lambda: lw.polyval(ONES, ONES), "polyval: points of shape (2, 3)"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize("mode", MODES)
def test_absurd_widths_fail_cleanly(mode):
    for width in [2**45, 2**62, 10**30]:
        with pytest.raises((ValueError, MemoryError)):
            lw.pad(ONES, width, mode)
    with pytest.raises((ValueError, MemoryError)):
        lw.diag(ONES[0], 10**30)
