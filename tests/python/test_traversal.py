"""However the CPU device walks memory, the results are the same."""

import numpy as np
import pytest

import lanewise as lw
from samples import assert_same, random_array, scrambled

SHAPES = [(130, 257), (17, 1000), (1000, 17), (3, 70, 90), (70, 3, 90), (20, 30, 40), (2, 40_000)]


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64", "complex128"])
def test_elementwise_operations_in_any_layout(rng, dtype):
    for shape in SHAPES * 3:
        parts = [[n if rng.random() < 0.85 else 1 for n in shape] for _ in range(2)]
        x, y = (scrambled(rng, random_array(rng, part, dtype)) for part in parts)
        condition = scrambled(rng, random_array(rng, shape, "bool"))
        assert_same(lw.add(x, y), x + y)
        assert_same(lw.where(condition, x, 2), np.where(condition, x, 2))
        assert_same(lw.concat([x, x], axis=-1), np.concatenate([x, x], axis=-1))
        copy = np.asarray(lw.asarray(x, copy=True))
        assert_same(copy, x)
        assert copy.flags.c_contiguous


def test_a_result_is_laid_out_as_its_operands_are(rng):
    x = rng.standard_normal((4, 5, 6)).transpose(2, 0, 1)
    assert np.asarray(lw.exp(x) + x[0, 0]).strides == x.strides
    assert np.asarray(lw.add(x, x.copy())).flags.c_contiguous


def folded_in_halves(x):
    """The sum along the last axis, in the order that the manual promises."""
    while (length := x.shape[-1]) > 1:
        pairs, kept = length // 2, length - length // 2
        x = np.concatenate([x[..., :pairs] + x[..., kept:], x[..., pairs:kept]], axis=-1)
    return x[..., 0]


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("batch", "length"),
    [
        ((), 300_001),
        ((3,), 150_003),
        ((9,), 5000),
        ((40,), 129),
        ((150,), 1025),
        ((5000,), 67),
        ((33, 3), 85),
        ((70, 50), 10),
        ((40,), 257),
        ((5, 3), 2001),
        ((4, 20), 300),
        ((2, 130), 131),
    ],
)
def test_the_bits_of_a_sum_depend_only_on_its_length(rng, threads, batch, length, dtype):
    x = random_array(rng, (*batch, length), dtype)
    expected = folded_in_halves(x)
    side_by_side = [np.moveaxis(np.moveaxis(x, -1, i).copy(), i, -1) for i in range(x.ndim)]
    for i, stored in enumerate([*side_by_side, scrambled(rng, x), scrambled(rng, x)]):
        threads(1 + i % 3)
        assert_same(lw.sum(stored, axis=-1), expected)


def test_chunks_of_a_batch_do_not_change_a_sum(rng):
    x = rng.standard_normal((100, 6000), "float32")[:, ::2]
    assert_same(lw.vmap(lw.sum, chunk_size=7)(x), lw.vmap(lw.sum)(x))


def test_long_reductions_over_several_axes(rng):
    for _ in range(20):
        x = scrambled(rng, random_array(rng, (3, 90, 2, 70), "int16"))
        for axes in [(1, 3), (0, 1, 3), None]:
            assert_same(lw.sum(x, axis=axes), x.sum(axes))
    repeated = np.broadcast_to(x[0, :, :1, :1], (90, 50, 60))
    assert_same(lw.sum(repeated), repeated.sum())


@pytest.mark.parametrize("shape", [(32,), (4097,), (300_000,), (50, 33), (3, 140_000)])
def test_any_and_all_find_a_single_element(rng, shape):
    size = np.prod(shape)
    for place in [None, 0, size - 1, *rng.integers(0, size, 6)]:
        x = np.zeros(shape, np.uint8)
        if place is not None:
            x.flat[place] = 4  # foreign memory may hold any byte
        assert_same(lw.any(x.view(bool), axis=-1), x.any(-1))
        assert_same(lw.all(x == 0, axis=-1), ~x.any(-1))


def turned(xp, p):
    """Only moves the coordinates of each point, but has to take them apart for that."""
    return xp.stack([p[..., i - 1] for i in range(p.shape[-1])], axis=-1)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("width", [2, 3])
def test_points_in_any_number_and_layout(isa, rng, dtype, width):
    """The last count is beyond the cache, so that tiles are asked for ahead."""
    f = lw.jit(lambda p, q: (turned(lw, p) - q, lw.max(p, axis=-1)))
    for count in [2, 15, 16, 17, 64, 1000, 4099, 140_001]:
        wide = random_array(rng, (2, count, width + 1), dtype)
        p, q = wide[..., :width].copy()
        misaligned = np.frombuffer(b"\0" + p.tobytes(), dtype, offset=1).reshape(p.shape)
        for x in [
            p,
            p[::-1],
            p[:, ::-1],
            wide[0, :, 1:],
            misaligned,
            p[:1],
            np.stack([q, p])[:, 1:],
        ]:
            y = q[: x.shape[-2]]
            moved, largest = f(x, y)
            assert_same(moved, turned(np, x) - y)
            assert_same(largest, x.max(axis=-1))
            assert_same(lw.cumulative_sum(x, axis=-1, dtype=dtype), np.cumsum(x, -1, dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("n", [4, 5, 8, 16])
@pytest.mark.parametrize("count", [3, 32, 70])
def test_matrices_that_are_whole_pages_apart(isa, rng, count, n, dtype):
    """They are packed by way of a stage. At these sizes, that may not change a bit."""
    pages = rng.standard_normal((count, 4096 // np.dtype(dtype).itemsize)).astype(dtype)
    apart = pages[:, : n * n].reshape(count, n, n)
    for a in apart, apart.mT, apart[::-1]:
        np.testing.assert_array_equal(lw.linalg.inv(a), lw.linalg.inv(a.copy()))
        q, r = map(np.asarray, lw.linalg.qr(a))
        np.testing.assert_allclose(q @ r, a, atol=20 * n * np.finfo(dtype).eps)
