"""Regions of plain arithmetic run in registers, and give the same bits as separate steps."""

import operator

import numpy as np
import pytest

import lanewise as lw

OPERATORS = [operator.add, operator.mul] * 3 + [operator.sub, operator.truediv, None]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_arithmetic(isa, rng, dtype):
    for trial in range(150):
        steps = rng.integers(0, [len(OPERATORS), 1000, 8], (rng.integers(2, 16), 3))
        kept = rng.integers(5, 5 + len(steps), 2)

        def f(xp, *values, steps=steps, kept=kept):
            values = list(values)
            for op, i, j in steps:
                x, y = [values[[i % 2, -1, i % len(values)][i % 3]], values[-1 - j // 2]][
                    :: 1 if j % 2 else -1
                ]
                values.append(OPERATORS[op](x, y) if OPERATORS[op] else xp.sqrt(y))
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
