"""tensordot and vecdot, against NumPy."""

import numpy as np
import pytest

import lanewise as lw
from samples import DTYPES, assert_close, assert_same, random_array, scrambled


def sizes(rng, most):
    return rng.choice([0, 1, 2, 3, 5], rng.integers(most + 1), p=[0.04, 0.24, 0.24, 0.24, 0.24])


def operand(rng, dtype, summed):
    """An array with axes of these sizes among others, and where they are."""
    shape = [*summed, *sizes(rng, 2)]
    axes = [int(axis) - len(shape) * int(rng.integers(2)) for axis in rng.permutation(len(shape))]
    x = np.moveaxis(random_array(rng, shape, dtype), range(len(shape)), axes)
    return scrambled(rng, x), axes[: len(summed)]


def test_tensordot(rng):
    for _ in range(400):
        summed = sizes(rng, 2)
        (a, a_axes), (b, b_axes) = (operand(rng, d, summed) for d in rng.choice(DTYPES, 2))
        expected = np.tensordot(a, b, (a_axes, b_axes))
        assert_close(lw.tensordot(a, b, axes=(a_axes, b_axes)), expected, scale=50)


def test_tensordot_with_a_count(rng):
    a, b = random_array(rng, (2, 3, 3), "int16"), random_array(rng, (3, 3, 4), "int8")
    for axes in [0, 1, 2, (1, 0)]:
        assert_same(lw.tensordot(a, b, axes=axes), np.tensordot(a, b, axes))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", [0, 1, 3, 300])
def test_vecdot(rng, dtype, length):
    for a_shape, b_shape, axis in [
        ((length,), (length,), -1),
        ((4, length), (4, length), 1),
        ((2, length, 1), (length, 5), -2),
    ]:
        a, b = (scrambled(rng, random_array(rng, s, dtype)) for s in (a_shape, b_shape))
        assert_close(lw.vecdot(a, b, axis=axis), np.vecdot(a, b, axis=axis), scale=length**0.5)


@pytest.mark.parametrize("in_axes", [(0, 0), (0, None), (None, 0)])
def test_vmap_agrees_with_a_loop(rng, in_axes):
    for f in [lw.vecdot, lw.tensordot, lambda a, b: lw.tensordot(a, b, axes=(0, 0))]:
        batches = [random_array(rng, (5, 2, 3), "int32") for _ in in_axes]
        given = [x[0] if axis is None else x for x, axis in zip(batches, in_axes, strict=True)]
        items = zip(*(np.broadcast_to(x, (5, 2, 3)) for x in given), strict=True)
        assert_same(lw.vmap(f, in_axes)(*given), np.stack([f(a, b) for a, b in items]))


@pytest.mark.parametrize("length", [3, 300])
def test_gradients(rng, length):
    a, b = (random_array(rng, (2, length), "float64") for _ in range(2))
    for f in [lw.tensordot, lambda x, y: lw.sum(lw.vecdot(x, y))]:
        for gradient, expected in zip(lw.grad(f, argnums=(0, 1))(a, b), (b, a), strict=True):
            assert_same(gradient, expected)
