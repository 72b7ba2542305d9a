"""Plain arithmetic runs in registers, and gives exactly the numbers of separate steps."""

import operator

import numpy as np
import pytest

import lanewise as lw

OPERATORS = [operator.add, operator.mul] * 3 + [operator.sub, operator.truediv, None]


@pytest.mark.parametrize("unary", ["sqrt", "floor"], ids=["one chain", "several"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_arithmetic(isa, rng, dtype, unary):
    for trial in range(150):
        steps = rng.integers(0, [len(OPERATORS), 1000, 8], (rng.integers(2, 16), 3))
        kept = rng.integers(5, 5 + len(steps), 2)

        def f(xp, *values, steps=steps, kept=kept):
            values = list(values)
            for op, i, j in steps:
                x, y = [values[[i % 2, -1, i % len(values)][i % 3]], values[-1 - j // 2]][
                    :: 1 if j % 2 else -1
                ]
                values.append(OPERATORS[op](x, y) if OPERATORS[op] else getattr(xp, unary)(y))
            return values[-1], values[kept[0]], values[kept[1]]

        shape = [(512,), (1777,), (3, 700), (300_001,)][3 if trial == 0 else trial % 3]
        arguments = [
            (rng.random(s) + 0.5).astype(dtype) for s in [(), (), shape[-1:], shape, shape]
        ]
        arguments = [np.asarray(x) for x in arguments]
        arguments[3] = arguments[3][..., :: 1 if trial % 5 else -1]
        with np.errstate(all="ignore"):
            wanted = f(np, *arguments)
        compiled = lw.jit(lambda *values, f=f: f(lw, *values), donate_argnums=4)
        got = compiled(*arguments[:4], lw.asarray(arguments[4], copy=True))
        for a, b in zip(got, wanted, strict=True):
            np.testing.assert_array_equal(a, b)


def largest(x):
    """A reduction that NumPy does with the same bits."""
    return x.max(axis=-1, keepdims=True)


ON_ROWS = [
    *[lambda xp, x, y, op=op: op(x, y) for op in OPERATORS[:-1]],
    lambda xp, x, y: xp.sqrt(x * x),
    lambda xp, x, y: largest(x),
    lambda xp, x, y: y - largest(x),
    lambda xp, x, y: largest(y) / x,
    lambda xp, x, y: x + y * largest(x),
    lambda xp, x, y: 2 - x[..., -1:] * y,
    lambda xp, x, y: xp.broadcast_arrays(largest(x), y)[0],
    lambda xp, x, y: xp.flip(x, axis=-1),
    lambda xp, x, y: xp.roll(x, 1, axis=-1) + y,
    lambda xp, x, y: xp.split(xp.concat(xp.broadcast_arrays(x, y), axis=-1), 2, axis=-1)[1] * x + y,
    lambda xp, x, y: abs(x),
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_arithmetic_between_reductions_of_rows(isa, rng, dtype):
    for _ in range(200):
        count = rng.integers(3, 16)
        steps = zip(rng.choice(ON_ROWS, count), *rng.geometric(0.4, (2, count)), strict=True)
        kept = rng.integers(4, 4 + count)

        def f(xp, *values, steps=tuple(steps), kept=kept):
            values = list(values)
            for step, i, j in steps:
                values.append(step(xp, values[-i % len(values)], values[-j % len(values)]))
            return values[-1], values[kept]

        rows, length = rng.choice([1, 5]), rng.choice([192, 256, 301, 1024])
        shapes = [(length,), (rows, 1), (rows, length), (rows, length)]
        arguments = [rng.uniform(-2, 2, shape).astype(dtype) for shape in shapes]
        with np.errstate(all="ignore"):
            wanted = f(np, *arguments)
        compiled = lw.jit(lambda *values, f=f: f(lw, *values), donate_argnums=3)
        got = compiled(*arguments[:3], lw.asarray(arguments[3], copy=True))
        for a, b in zip(got, wanted, strict=True):
            np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.parametrize("length", [1024, 1040, 1001])
@pytest.mark.parametrize(
    "f",
    [
        lambda x: 2 * x + 1,
        lambda x: (x + x[0]) * x,
        lambda x: (x - largest(x)) * x,
        lambda x: 2 * abs(x) + 1,
    ],
    ids=["one run", "a shared row", "row by row", "after another step"],
)
def test_an_output_larger_than_the_cache(isa, rng, f, length):
    x = rng.random((6500, length), np.float32)
    assert np.array_equal(lw.jit(f)(x), f(x))
