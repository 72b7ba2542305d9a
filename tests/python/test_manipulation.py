"""Creation, views, indexing and joining, against NumPy."""

import math

import hypothesis.extra.numpy as array_strategies
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw
from samples import DTYPES, assert_close, assert_same, random_array, scrambled

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@st.composite
def numbered_arrays(draw):
    shape = draw(array_strategies.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    return scrambled(rng, np.arange(math.prod(shape)).reshape(shape))


@seeded
@given(numbered_arrays(), st.data())
def test_indexing(x, data):
    index = data.draw(array_strategies.basic_indices(x.shape, allow_newaxis=True))
    assert_same(lw.asarray(x)[index], x[index])


def test_slices_clamp_like_pythons():
    ends = [None, -(10**30), -7, -5, -1, 0, 2, 5, 7, 10**30]
    for size in [0, 1, 5]:
        x = lw.arange(size)
        for step in [None, 1, 2, -1, -3, 10**30, -(10**30)]:
            for start in ends:
                for stop in ends:
                    assert x[start:stop:step].tolist() == list(range(size))[start:stop:step]


@seeded
@given(numbered_arrays(), st.data())
def test_reshape(x, data):
    factors = [f for size in x.shape for f in ([2, 2] if size == 4 else [size])] + [1]
    factors = data.draw(st.permutations(factors))
    cut = data.draw(st.integers(0, len(factors)))
    shape = (math.prod(factors[:cut]), *factors[cut:])
    assert_same(lw.reshape(x, shape), x.reshape(shape))
    if x.size:
        assert_same(lw.asarray(x).reshape(-1, *shape[1:]), x.reshape(shape))


@seeded
@given(numbered_arrays(), st.data())
def test_axis_functions(x, data):
    order, other = (data.draw(st.permutations(range(x.ndim))) for _ in range(2))
    count = data.draw(st.integers(0, x.ndim))
    some = tuple(order[:count])
    assert_same(lw.permute_dims(x, order), x.transpose(order))
    assert_same(lw.moveaxis(x, some, other[:count]), np.moveaxis(x, some, other[:count]))
    assert_same(lw.flip(x, axis=some), np.flip(x, some))
    assert_same(lw.expand_dims(x, some), np.expand_dims(x, some))
    assert_same(lw.squeeze(np.expand_dims(x, some), some), x)
    assert_same(lw.squeeze(x), np.squeeze(x))
    assert_same(lw.asarray(x).T, x.T)
    assert_same(
        lw.broadcast_to(x[..., None], (2, *x.shape, 3)),
        np.broadcast_to(x[..., None], (2, *x.shape, 3)),
    )


def test_views_share_memory():
    x = np.arange(24.0).reshape(2, 3, 4)
    a = lw.asarray(x)
    for view in [a.T, a.mT, a[1, ::-1], a.reshape(6, 4), a[:, 1].reshape(2, 2, 2), lw.flip(a)]:
        assert np.shares_memory(np.asarray(view), x)


def test_joining(rng):
    for _ in range(200):
        shape = rng.choice([0, 1, 2, 33], rng.integers(1, 4), p=[0.1, 0.3, 0.3, 0.3])
        axis = int(rng.integers(-len(shape), len(shape)))
        dtypes = rng.choice(DTYPES, 2)
        alike = [scrambled(rng, random_array(rng, shape, dtype)) for dtype in dtypes]
        assert_same(lw.stack(alike, axis=axis), np.stack(alike, axis))
        shape[axis] = rng.integers(0, 50)
        parts = [*alike, scrambled(rng, random_array(rng, shape, dtypes[0]))]
        assert_same(lw.concat(parts, axis=axis), np.concatenate(parts, axis))
        assert_same(lw.concat(parts, axis=None), np.concatenate(parts, None))


def test_unstack():
    x = np.arange(6).reshape(2, 3)
    assert [part.tolist() for part in lw.unstack(x, axis=1)] == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_filled_arrays(dtype):
    assert_same(lw.zeros((2, 3), dtype=dtype), np.zeros((2, 3), dtype))
    assert_same(lw.ones_like(np.zeros(4, dtype)), np.ones(4, dtype))
    assert_same(lw.full(3, 7, dtype=dtype), np.full(3, 7, dtype))
    for k in [-5, -1, 0, 2]:
        assert_same(lw.eye(3, 4, k=k, dtype=dtype), np.eye(3, 4, k, dtype))
        x = np.ones((2, 3, 4), dtype)
        assert_same(lw.tril(x, k=k), np.tril(x, k))
        assert_same(lw.triu(x, k=k), np.triu(x, k))


@pytest.mark.parametrize(
    "arguments",
    [(5,), (0,), (-3,), (2, 11, 3), (11, 2, -3), (2**62, 2**62 + 3), (0, 1, 0.1), (1.5,)],
)
def test_arange(arguments):
    assert_close(lw.arange(*arguments), np.arange(*arguments), ulps=1)


@pytest.mark.parametrize("count", [0, 1, 2, 7])
@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace(count, endpoint):
    for ends in [(0, 1), (0.1, -0.7), (1j, 2)]:
        ours, theirs = (m.linspace(*ends, count, endpoint=endpoint) for m in (lw, np))
        assert_close(ours, theirs, ulps=2, scale=1)
    if endpoint and count > 1:
        assert float(lw.linspace(0.1, -0.7, count)[-1]) == -0.7


def test_arange_beyond_int64():
    assert_same(lw.arange(2**63, 2**63 + 2), np.array([2**63, 2**63 + 1], np.uint64))
    assert_same(lw.arange(2**64 - 1, 2**64 - 3, -1), np.array([2**64 - 1, 2**64 - 2], np.uint64))
    assert_same(lw.arange(0, 10**20, 5 * 10**19, dtype=lw.float64), [0, 5e19])


def test_linspace_rounds_integers_down():
    assert_same(lw.linspace(-3, 2, 4, dtype=lw.int32), np.linspace(-3, 2, 4, dtype=np.int32))


def test_empty_matrices_cost_nothing():
    for shape in [(0, 2**40), (2**40, 0)]:
        assert lw.eye(*shape).shape == lw.tril(lw.empty(shape)).shape == shape
    assert lw.tile(lw.ones((2, 2)), (0, 2**40)).shape == (0, 2**41)


def test_reshape_copies_on_request():
    x = np.arange(6).reshape(2, 3)
    assert np.shares_memory(np.asarray(lw.reshape(x, (3, 2), copy=False)), x)
    assert not np.shares_memory(np.asarray(lw.reshape(x, (2, 3), copy=True)), x)
    with pytest.raises(ValueError, match="reshape: copy=False"):
        lw.reshape(x.T, -1, copy=False)


@seeded
@given(numbered_arrays(), st.data())
def test_tile_roll_and_diff(x, data):
    repetitions = data.draw(st.lists(st.integers(0, 3), max_size=5))
    assert_same(lw.tile(x, repetitions), np.tile(x, repetitions))
    shift = data.draw(st.integers(-12, 12))
    assert_same(lw.roll(x, shift), np.roll(x, shift))
    if x.ndim == 0:
        return
    axes = data.draw(st.lists(st.integers(-x.ndim, x.ndim - 1), min_size=1, max_size=3))
    for shifts in [shift, [shift + i for i in range(len(axes))]]:
        assert_same(lw.roll(x, shifts, axis=axes), np.roll(x, shifts, axes))
    ends = data.draw(st.sampled_from([{}, {"prepend": 0.5}, {"prepend": x, "append": 7}]))
    options = {"axis": axes[0], "n": data.draw(st.integers(1, 7)), **ends}
    assert_same(lw.diff(x**3, **options), np.diff(x**3, **options))
    assert_same(lw.diff(x % 3 == 0), np.diff(x % 3 == 0))


@seeded
@given(array_strategies.mutually_broadcastable_shapes(num_shapes=3, min_side=0))
def test_broadcasting_together(shapes):
    assert lw.broadcast_shapes(*shapes.input_shapes) == shapes.result_shape
    arrays = [np.arange(math.prod(shape)).reshape(shape) for shape in shapes.input_shapes]
    arrays[0] = arrays[0].astype(np.float32)
    for pair in zip(lw.broadcast_arrays(*arrays), np.broadcast_arrays(*arrays), strict=True):
        assert_same(*pair)


@pytest.mark.parametrize("indexing", ["xy", "ij"])
@pytest.mark.parametrize("count", range(4))
def test_meshgrid(indexing, count):
    vectors = [np.arange(2), np.arange(3.0), np.ones(1, bool)][:count]
    ours, theirs = (m.meshgrid(*vectors, indexing=indexing) for m in (lw, np))
    for pair in zip(ours, theirs, strict=True):
        assert_same(*pair)


@pytest.mark.parametrize(
    "f",
    [
        lambda m, x: m.tile(x, (2, 1, 3)),
        lambda m, x: m.roll(x, 4),
        lambda m, x: m.roll(x, (1, -1), axis=(0, 1)),
        lambda m, x: m.diff(x, n=2, prepend=1),
        lambda m, x: m.meshgrid(x[0], x[:, 0])[1],
        lambda m, x: m.broadcast_arrays(x[0], x)[0],
        lambda m, x: m.unstack(x, axis=1)[2],
        lambda m, x: m.count_nonzero(x > 0, axis=0),
    ],
)
def test_composites_under_vmap(rng, f):
    batch = scrambled(rng, random_array(rng, (4, 2, 3), "int64"))
    assert_same(lw.vmap(lambda x: f(lw, x))(batch), np.stack([f(np, x) for x in batch]))
