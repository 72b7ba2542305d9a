"""Picking, sorting, searching, sets and running totals, against NumPy."""

import numpy as np
import pytest

import lanewise as lw
from samples import DTYPES, assert_close, assert_same, random_array, scrambled

REAL = [dtype for dtype in DTYPES if "complex" not in dtype]


def spiced(rng, shape, dtype):
    """With ties, and the extreme values of the dtype."""
    x = random_array(rng, shape, dtype)
    if x.dtype.kind in "iu":
        specials = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    else:
        specials = [0.0, -0.0, 1.0, np.inf, -np.inf, np.nan, -np.nan]
    chosen = rng.random(shape) < rng.choice([0, 0.05, 0.5])
    x[chosen] = rng.choice(np.array(specials, dtype), np.sum(chosen))
    return x


def cases(seed, dtypes, make=spiced, sizes=(0, 1, 2, 3, 7, 45)):
    rng = np.random.default_rng(seed)
    for dtype in dtypes:
        for _ in range(25):
            x = make(rng, tuple(rng.choice(sizes, rng.integers(1, 4))), dtype)
            yield rng, scrambled(rng, x), int(rng.integers(-x.ndim, x.ndim))


def descending_order(x, axis):
    keys = ~x if x.dtype.kind in "biu" else -x
    return np.argsort(keys, axis=axis, kind="stable")


def check_order(x, axis):
    """To the bit, so that zeros and NaNs must keep their order too."""
    orders = np.argsort(x, axis=axis, kind="stable"), descending_order(x, axis)
    for descending, order in enumerate(orders):
        assert_same(lw.argsort(x, axis=axis, descending=descending), order)
        actual = np.asarray(lw.sort(x, axis=axis, descending=descending))
        assert actual.tobytes() == np.take_along_axis(x, order, axis).tobytes()


def test_sort():
    for _, x, axis in cases(0, DTYPES):
        check_order(x, axis)
    z = lw.sort([complex(0, np.nan), 1 + 1j, 1 - 1j, 2])
    assert z[:3].tolist() == [1 - 1j, 1 + 1j, 2]


@pytest.mark.parametrize("length", [21, 3000, 70_000, 140_001])
def test_sorting_awkward_distributions(length):
    rng = np.random.default_rng(1)
    close = 1 + rng.integers(0, 999, length) * 2.0**-52
    close[:2] = -1e300, np.nan  # the rest then differ only in bits that are dropped at first
    for x in (
        rng.standard_normal(length),
        close,
        np.zeros(length, "float32"),
        np.arange(length)[::-1],
        np.abs(np.arange(length, dtype="int32") - length // 2),
        np.where(rng.random(length) < 0.9, np.nan, 0),
        1 << rng.integers(0, 63, length),
        rng.integers(0, 2**64, length, "uint64"),
        spiced(rng, (2, length), "float16"),
    ):
        check_order(x, -1)


def test_bfloat16():
    x = lw.asarray([3.0, np.nan, -1.0, -np.inf, 3.0], dtype=lw.bfloat16)
    assert lw.argsort(x).tolist() == [3, 2, 0, 4, 1]
    assert (lw.argmax(x[2:]), lw.argmin(x), lw.searchsorted(lw.sort(x), 3.0)) == (2, 1, 2)
    assert lw.cumulative_sum(lw.ones(512, dtype=lw.bfloat16))[-1] == 512


def test_extremes():
    for rng, x, axis in cases(2, REAL, sizes=(1, 2, 3, 7, 45)):
        for name in "argmax", "argmin":
            options = {"axis": rng.choice([axis, None]), "keepdims": rng.random() < 0.5}
            assert_same(getattr(lw, name)(x, **options), getattr(np, name)(x, **options))
    for dtype in "bool", "int8", "float32", "float64":
        x = np.zeros((3, 200_001), dtype)
        x[0, [70_000, 150_000]], x[1, -1] = 1, 1
        assert lw.argmax(x, axis=1).tolist() == [70_000, 200_000, 0]
    assert lw.argmin(5) == 0


def test_searchsorted():
    for rng, values, _ in cases(3, REAL):
        x = spiced(rng, rng.choice([0, 1, 2, 9, 100]), values.dtype)
        for side in "left", "right":
            expected = np.searchsorted(np.sort(x), values, side=side)
            assert_same(lw.searchsorted(scrambled(rng, np.sort(x)), values, side=side), expected)
            assert_same(lw.searchsorted(x, values, side=side, sorter=np.argsort(x)), expected)
    assert lw.searchsorted([1, 2, 3], 2.5) == 2


def test_running_totals():
    for rng, x, axis in cases(4, DTYPES, random_array, sizes=(0, 1, 2, 3, 7)):
        options = {"axis": axis, "include_initial": rng.random() < 0.5}
        wide = x.astype("float32") if x.dtype == "float16" else x
        for name in "cumulative_sum", "cumulative_prod":
            expected = getattr(np, name)(wide, **options)
            expected = expected.astype(x.dtype) if wide is not x else expected
            assert_close(getattr(lw, name)(x, **options), expected)
    for shape in (600_000,), (100_000, 3), (300, 2500):
        x = np.random.default_rng(5).standard_normal(shape)
        assert_same(lw.cumulative_sum(x, axis=0), np.cumsum(x, axis=0))
    assert_same(lw.cumulative_sum([100, 100], dtype=lw.int8), np.array([100, -56], "int8"))


def test_take():
    for rng, x, axis in cases(6, DTYPES, sizes=(1, 2, 3, 7)):
        size = x.shape[axis]
        indices = rng.integers(-size, size, rng.integers(0, 4, rng.integers(3)))
        assert_same(lw.take(x, indices, axis=axis), np.take(x, indices, axis))
        shape = [rng.choice([1, n]) if n > 1 else 2 for n in x.shape]
        shape[axis] = rng.integers(4)
        indices = rng.integers(-size, size, shape)
        assert_same(lw.take_along_axis(x, indices, axis=axis), np.take_along_axis(x, indices, axis))


def test_dynamic_slice():
    for rng, x, _ in cases(7, ["int8", "float64"]):
        sizes = [rng.choice([n, rng.integers(n + 1)]) for n in x.shape]
        starts = np.array([rng.integers(n - k + 1) for n, k in zip(x.shape, sizes, strict=True)])
        expected = x[tuple(map(slice, starts, starts + sizes))]
        assert_same(lw.dynamic_slice(x, starts, sizes), expected)
        from_end = np.where(starts < x.shape, starts - x.shape, starts)
        mapped = lw.vmap(lambda at, x=x, sizes=sizes: lw.dynamic_slice(x, at, sizes))
        assert_same(mapped(np.stack([starts, from_end])), np.stack([expected, expected]))


def test_repeat():
    for rng, x, axis in cases(8, ["bool", "float32"], sizes=(0, 1, 2, 5)):
        for repeats in 0, 3, [2], rng.integers(0, 4, x.shape[axis], "int8"):
            assert_same(lw.repeat(x, repeats, axis=axis), np.repeat(x, repeats, axis))
        assert_same(lw.repeat(x, 2), np.repeat(x, 2))


def test_nonzero():
    rng = np.random.default_rng(9)
    masks = [rng.random((7, 300, 41)) < share for share in (0, 0.001, 0.5, 1)]
    for x in masks + [x for _, x, _ in cases(9, DTYPES)]:
        for actual, expected in zip(lw.nonzero(x), np.nonzero(x), strict=True):
            assert_same(actual, expected)


def test_sets():
    for rng, x, _ in cases(10, DTYPES, sizes=(0, 1, 3, 9)):
        expected = np.unique_all(x)
        for actual, truth in zip(lw.unique_all(x), expected, strict=True):
            assert_same(actual, truth)
        assert_same(lw.unique_values(x), expected.values)
        assert_same(lw.unique_counts(x).counts, expected.counts)
        assert_same(lw.unique_inverse(x).inverse_indices, expected.inverse_indices)
        chosen = np.append(x[rng.random(x.shape) < 0.3], spiced(rng, rng.integers(3), x.dtype))
        assert_same(lw.isin(x, chosen), np.isin(x, chosen))
        assert_same(lw.isin(x, chosen, invert=True), np.isin(x, chosen, invert=True))
    assert lw.isin([1 + 2j, 1 + 4j], [1 + 2j, 3 + 4j]).tolist() == [True, False]
    assert not lw.isin(300, np.array([44], "int8"))


@pytest.mark.parametrize(
    "f",
    [
        lambda x, i: lw.sort(x, axis=0, descending=True),
        lambda x, i: lw.argmax(x) + lw.argmin(x, axis=0),
        lambda x, i: lw.cumulative_prod(x, axis=0, include_initial=True),
        lambda x, i: lw.cumulative_sum(i, axis=1),
        lambda x, i: lw.searchsorted(lw.sort(x[0]), i),
        lambda x, i: lw.take(x, i, axis=1),
        lambda x, i: lw.take_along_axis(x, i, axis=0),
        lambda x, i: lw.isin(i, lw.round(x)),
        lambda x, i: lw.repeat(x, [2, 0, 1], axis=0),
    ],
)
def test_vmap_agrees_with_a_loop(f):
    rng = np.random.default_rng(11)
    xs, indices = rng.standard_normal((5, 3, 4)), rng.integers(-3, 3, (5, 2, 4))
    pairs = np.array([[f(x, i) for i in indices] for x in xs])
    nested = lw.vmap(lw.vmap(f, in_axes=(None, 0)), in_axes=(2, None))
    assert_same(nested(np.moveaxis(xs, 0, 2), indices), pairs)
    assert_same(lw.vmap(f)(xs, indices), pairs[range(5), range(5)])
    assert lw.vmap(f)(xs[:0], indices[:0]).shape == (0, *pairs.shape[2:])


X = np.zeros((2, 3))


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: lw.take(X, [0]), ValueError, "take: .* choose one with axis="),
        (lambda: lw.take(X, [3], axis=1), IndexError, "take: index 3 .* axis 1, of size 3"),
        (lambda: lw.take(X, [True], axis=1), IndexError, "integers, not bool"),
        (lambda: lw.take_along_axis(X, [0]), ValueError, "as many axes"),
        (lambda: lw.dynamic_slice(X, (0, 2), (1, 2)), IndexError, "2 from index 2 .* axis 1"),
        (lambda: lw.dynamic_slice(X, (0, -1), (1, 2)), IndexError, "2 from index -1"),
        (lambda: lw.dynamic_slice(X, (0, 0), (3, 3)), IndexError, "3 from index 0 .* size 2"),
        (lambda: lw.dynamic_slice(X, (0,), (1,)), ValueError, "needs 2 starts"),
        (lambda: lw.repeat(X, -1), ValueError, "-1 is negative"),
        (lambda: lw.repeat(X, [2**62] * 2, axis=0), ValueError, "too large"),
        (lambda: lw.repeat(X, [1, 2]), ValueError, "one for each of 6"),
        (lambda: lw.argmax(X[:0], axis=0), ValueError, "no elements"),
        (lambda: lw.argmax([1j]), TypeError, "complex128"),
        (lambda: lw.sort(X, axis=2), ValueError, "sort"),
        (lambda: lw.searchsorted(X, 0), ValueError, "needs one axis"),
        (lambda: lw.searchsorted(X[0], 0, side="up"), ValueError, "'left' or 'right'"),
        (lambda: lw.nonzero(1), ValueError, "at least one axis"),
        (lambda: lw.cumulative_sum(X), ValueError, "cumulative_sum: .* axis="),
        (lambda: lw.vmap(lw.nonzero)(X), TypeError, r"depends on values.*lw\.where"),
        (lambda: lw.vmap(lw.unique_all)(X), TypeError, r"depends on values.*lw\.sort"),
        (lambda: lw.vmap(lw.repeat)(X, lw.arange(2)), TypeError, "same for every item"),
    ],
)
def test_errors(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()
