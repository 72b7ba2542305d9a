"""Random arrays of every dtype and layout, and comparison with NumPy."""

import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEX]


def random_array(rng, shape, dtype):
    """Values of modest size, so that sums and products of a few stay in range."""
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if kind in "iu":
        return np.asarray(rng.integers(-9 if kind == "i" else 0, 10, shape)).astype(dtype)
    values = rng.standard_normal(shape)
    if kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def scrambled(rng, x):
    """The same values, with the axes stored in a random order, direction and spacing."""
    order = rng.permutation(x.ndim)
    steps = rng.choice([1, 1, 1, -1, 2], x.ndim)
    room = np.zeros(
        [x.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)], x.dtype
    )
    view = room[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = x
    return view


def assert_same(actual, expected):
    """The same dtype, shape and values, with NaN equal to itself."""
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def assert_close(actual, expected, ulps=8, scale=0.0):
    """Within `ulps` of each value, plus as many of `scale`. Exact dtypes must be equal."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    if expected.dtype.kind not in "fc":
        assert_same(actual, expected)
        return
    info = np.finfo(expected.dtype)
    atol = ulps * (float(info.eps) * scale + float(info.smallest_subnormal))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(actual, expected, ulps * float(info.eps), atol, strict=True)
