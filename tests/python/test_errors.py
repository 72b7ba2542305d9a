"""Wrong shapes, axes and dtypes give errors that name them."""

import re

import numpy as np
import pytest

import lanewise as lw

x = lw.ones((2, 3))
cyclic = []
cyclic.append(cyclic)

# The code, the exception, and what the message must contain.
CASES = [
    ("x + lw.ones(4)", ValueError, "add: shapes (2, 3) and (4,) do not broadcast"),
    ("lw.where(x > 0, x, lw.ones(2))", ValueError, "(2, 3), (2, 3) and (2,)"),
    ("x @ x", ValueError, "matmul: shapes (2, 3) and (2, 3) do not fit"),
    ("x @ lw.ones(2)", ValueError, "(2, 3) and (2,)"),
    ("x @ 2", ValueError, "include a scalar"),
    (
        "lw.ones((2, 3, 3)) @ lw.ones((4, 3, 3))",
        ValueError,
        "leading axes of shapes (2, 3, 3) and (4, 3, 3)",
    ),
    ("x.reshape(4)", ValueError, "shape (2, 3), with 6 elements, cannot become (4,)"),
    ("x.reshape(4, -1)", ValueError, "cannot become (4, -1)"),
    ("x.reshape(-1, -1)", ValueError, "only one size"),
    ("x.reshape(-2, -3)", ValueError, "negative size"),
    ("lw.zeros((0, 2)).reshape(0, -1)", ValueError, "cannot become (0, -1)"),
    ("lw.broadcast_to(x, (3,))", ValueError, "shape (2, 3) cannot become (3,)"),
    ("lw.broadcast_to(x, (2, 4))", ValueError, "shape (2, 3) cannot become (2, 4)"),
    (
        "lw.concat([x, x.T])",
        ValueError,
        "shapes (2, 3) and (3, 2), which must agree except on axis 0",
    ),
    ("lw.concat([x, x[:1]], axis=1)", ValueError, "shapes (2, 3) and (1, 3)"),
    ("lw.concat([])", ValueError, "at least one array"),
    ("lw.stack([x, x[0]])", ValueError, "(2, 3) and (3,)"),
    ("lw.squeeze(x, 0)", ValueError, "axis 0 of shape (2, 3) does not have size 1"),
    ("lw.tril(x[0])", ValueError, "at least 2 axes, but the shape is (3,)"),
    ("x[0].mT", ValueError, "matrix_transpose: needs at least 2 axes"),
    ("lw.max(lw.ones((2, 0)), axis=1)", ValueError, "max: the reduced axes, of shape (0,)"),
    ("lw.sum(x, axis=2)", ValueError, "sum: axis 2 is out of range for an array with 2 axes"),
    ("lw.mean(x, axis=(1, -1))", ValueError, "mean: axis 1 is given twice"),
    ("lw.sum(x, axis=1.0)", TypeError, "float"),
    ("lw.permute_dims(x, (0,))", ValueError, "shape (2, 3) needs 2 axes"),
    ("lw.moveaxis(x, (0, 1), 0)", ValueError, "2 sources, but 1 destinations"),
    ("lw.expand_dims(x, 3)", ValueError, "axis 3 is out of range"),
    ("lw.stack([x], axis=-4)", ValueError, "stack: axis -4"),
    ("x[2]", IndexError, "index 2 is out of range for axis 0, of size 2"),
    ("x[0, -4]", IndexError, "index -4 is out of range for axis 1, of size 3"),
    ("x[0, 0, 0]", IndexError, "too many indices: 3, for an array of shape (2, 3)"),
    ("x[..., ...]", IndexError, "one ellipsis"),
    ("x[0.5]", IndexError, "not a float"),
    ("x[::0]", ValueError, "step cannot be zero"),
    ("x & x", TypeError, "bitwise_and: dtype float64 is not supported; it takes bool or integer"),
    ("x * 1j < x", TypeError, "less: dtype complex128"),
    ("-(x > 0)", TypeError, "negative: dtype bool"),
    ("lw.max(x * 1j)", TypeError, "max: dtype complex128"),
    ("(x * 1j).astype(lw.float32)", TypeError, "would drop the imaginary part"),
    ("lw.ones(2, dtype=lw.uint8) + 256", ValueError, "add: 256 does not fit in uint8"),
    ("lw.asarray([-129], dtype=lw.int8)", ValueError, "-129 does not fit in int8"),
    ("lw.zeros(2, dtype='text')", TypeError, "'text' is not a dtype"),
    ("lw.asarray('abc')", TypeError, "cannot make an array of a str"),
    ("lw.asarray(np.array([None]))", TypeError, "dtype('O') is not a dtype"),
    ("lw.asarray(np.datetime64('2020'))", TypeError, "is not a dtype"),
    ("lw.asarray([[1, 2], [3]])", ValueError, "(2,) and (1,)"),
    ("lw.asarray(cyclic)", ValueError, "0 to 64 axes"),
    ("lw.zeros(-1)", ValueError, "shape (-1,) has a negative size"),
    ("lw.zeros((1,) * 65)", ValueError, "0 to 64 axes, not 65"),
    ("lw.zeros((1,) * 64)[None]", ValueError, "0 to 64 axes, not 65"),
    ("lw.zeros((2**40, 2**40))", ValueError, "too large"),
    ("lw.zeros(2**55)", MemoryError, "cannot allocate"),
    ("lw.arange(0, 1, 0)", ValueError, "step must not be zero"),
    ("lw.arange(lw.nan)", ValueError, "no finite length"),
    ("bool(x)", ValueError, "needs one element, but the shape is (2, 3)"),
    ("lw.set_num_threads(0)", ValueError, "from 1 to 1024, not 0"),
    (
        "lw.linalg.eigh(x)",
        ValueError,
        "eigh: the last two axes must be square, but the shape is (2, 3)",
    ),
    ("lw.linalg.eigvals(x)", ValueError, "eigvals: the last two axes must be square"),
    ("lw.linalg.svd(x[0])", ValueError, "svd: needs at least 2 axes, but the shape is (3,)"),
    ("lw.linalg.svd(x, tol=-1)", ValueError, "tolerance must be at least 0 and below 1, not -1"),
    ("lw.linalg.svd(x, max_sweeps=0)", ValueError, "max_sweeps must be at least 1"),
    ("lw.linalg.eigh(x @ x.T, UPLO='X')", ValueError, "UPLO must be 'L', 'U' or None"),
    ("lw.linalg.svdvals(x * 1j)", TypeError, "svdvals: dtype complex128"),
    (
        "lw.vmap(lw.add)(x, x.T)",
        ValueError,
        "axis 0 of input 0, of shape (2, 3), has 2 and axis 0 of input 1, of shape (3, 2), has 3",
    ),
    ("lw.vmap(lw.add)(x, 1.0)", ValueError, "input 1, of shape (), has no axis 0"),
    ("lw.vmap(lw.exp, 2)(x)", ValueError, "input 0, of shape (2, 3), has no axis 2"),
    ("lw.vmap(lw.exp, None)(x)", ValueError, "no input is mapped"),
    (
        "lw.vmap(lw.exp, (0, 0))(x)",
        ValueError,
        "in_axes has (0, 0) where the values have the structure tuple(*)",
    ),
    ("lw.vmap(lw.exp, 0, 2)(x)", ValueError, "items of shape (3,), so out_axes cannot be 2"),
    ("lw.vmap(lw.exp, 0, None)(x)", ValueError, "output 0 differs between items"),
    ("lw.vmap(lw.exp, chunk_size=0)", ValueError, "chunk_size must be at least 1"),
    ("lw.vmap(3)", TypeError, "needs a function"),
    ("lw.vmap(lambda a: 'text')(x)", TypeError, "cannot make an array of a str"),
    ("lw.vmap(lambda a: a @ x)(x)", ValueError, "shapes (3,) and (2, 3)"),
    ("lw.vmap(lambda a: a if a[0] > 0 else -a)(x)", TypeError, "lw.where"),
    ("lw.vmap(np.linalg.norm)(x)", TypeError, "is being traced"),
]


@pytest.mark.parametrize(("code", "exception", "message"), CASES, ids=[case[0] for case in CASES])
def test_error(code, exception, message):
    with pytest.raises(exception, match=re.escape(message)):
        eval(code, {"lw": lw, "np": np, "x": x, "cyclic": cyclic})
