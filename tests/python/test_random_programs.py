"""Random programs under random stacks of transforms, against loops and finite differences.

Each is also compiled, for its own shapes and for a symbolic batch.
"""

import contextlib

import numpy as np
import pytest

import lanewise as lw
from calculus import finite_difference

N = 3


class NearAJump(Exception):
    """Finite differences mean nothing across the edge of a branch."""


class Plain:
    """What a program needs, in NumPy and Python's own control flow."""

    xp = np
    checkpoint = staticmethod(lambda f: f)
    softplus = staticmethod(lambda x: np.logaddexp(x, 0))

    @staticmethod
    def if_positive(gap, if_true, if_false, x):
        if abs(gap) < 0.01:
            raise NearAJump
        return if_true(x) if gap > 0 else if_false(x)

    @staticmethod
    def scan(f, state, xs):
        ys = []
        for x in xs:
            state, y = f(state, x)
            ys.append(y)
        return state, np.stack(ys)

    @staticmethod
    def vmap(f):
        return lambda xs: np.stack([f(x) for x in xs])


@lw.custom_jvp
def softplus(x):
    return lw.logaddexp(x, 0)


softplus.defjvp(lambda x, dx: (softplus(*x), dx[0] / (1 + lw.exp(-x[0]))))


class Ours:
    xp = lw
    checkpoint, scan, vmap, softplus = map(
        staticmethod, [lw.checkpoint, lw.scan, lw.vmap, softplus]
    )
    if_positive = staticmethod(lambda gap, *rest: lw.cond(gap > 0, *rest))


# Each makes a vector of N from two others. The values stay near 1, and so do their derivatives.
STEPS = [
    lambda m, x, y: x * y / 2,
    lambda m, x, y: m.xp.sin(x) - y / 2,
    lambda m, x, y: m.xp.tanh(x + m.xp.mean(y)),
    lambda m, x, y: x / (2 + m.xp.cos(y)),
    lambda m, x, y: m.xp.concat([x[::-1][:1], y[1:]]),
    lambda m, x, y: m.xp.tanh((x[:, None] * y) @ x / N),
    lambda m, x, y: x[np.array([2, 0, 0])] + m.xp.cumulative_sum(y) / N,
    lambda m, x, y: m.xp.imag(m.xp.exp(1j * x) * (y + 1j)),
    lambda m, x, y: m.xp.where(np.arange(N) == 1, x, m.softplus(y)),
    lambda m, x, y: m.xp.linalg.eigvalsh(x[:, None] * x / 9 + np.diag([0.0, 4, 8])) / 8,
]


def random_program(rng, depth):
    """A function of a library and two vectors."""
    if depth == 0:
        return STEPS[rng.integers(len(STEPS))]
    f, g = random_program(rng, depth - 1), random_program(rng, rng.integers(depth))

    def scanned(m, x, y):
        state, ys = m.scan(lambda state, t: (f(m, state, y * t), m.xp.mean(state)), x, x)
        return (state + ys) / 2

    return [
        lambda m, x, y: f(m, g(m, y, x), y),
        lambda m, x, y: f(m, x, g(m, x, x)),
        lambda m, x, y: m.if_positive(
            x[0] + 0.123 - y[1], lambda z: f(m, z, y), lambda z: g(m, x, z), x
        ),
        lambda m, x, y: m.checkpoint(lambda z: f(m, z, y))(x),
        lambda m, x, y: m.xp.mean(m.vmap(lambda z: f(m, x, z))(m.xp.stack([x, y])), axis=0),
        scanned,
    ][rng.integers(6)]


def difference(f, x, step):
    """Wide enough to be taken twice."""
    return finite_difference(lambda x: f(np.asarray(x)), [x], [step], h=2e-3)[0]


def gradient(f, x):
    return np.reshape(
        [difference(f, x, step) for step in np.eye(x.size).reshape(-1, *x.shape)], x.shape
    )


def transformed(rng, name, ours, plain, x):
    """Both functions under one more transform, and an argument for them."""
    if name == "vmap":
        axis = int(rng.integers(x.ndim + 1))
        chunk_size = [None, 1][rng.integers(2)]
        batch = np.stack([x, rng.uniform(-1, 1, x.shape)], axis)
        return (
            lw.vmap(ours, axis, chunk_size=chunk_size),
            lambda xs: Plain.vmap(plain)(np.moveaxis(xs, axis, 0)),
            batch,
        )
    if name in ("checkpoint", "jit"):
        return getattr(lw, name)(ours), plain, x
    if name == "jvp":
        step = rng.uniform(-1, 1, x.shape)
        return lambda x: lw.jvp(ours, (x,), (step,))[1], lambda x: difference(plain, x, step), x
    weights = rng.uniform(-1, 1, np.shape(plain(x)))
    derivative = {
        "grad": lw.grad(lambda x: lw.sum(ours(x) * weights)),
        "vjp": lambda x: lw.vjp(ours, x)[1](weights)[0],
        "jacfwd": lambda x: lw.tensordot(weights, lw.jacfwd(ours)(x), axes=weights.ndim),
        "jacrev": lambda x: lw.tensordot(weights, lw.jacrev(ours)(x), axes=weights.ndim),
    }[name]
    return derivative, lambda x: gradient(lambda x: np.sum(plain(x) * weights), x), x


def random_case(rng):
    """Our function, its argument, and the answer."""
    program = random_program(rng, rng.integers(1, 4))
    ours, plain = (lambda x: program(Ours, x[0], x[1])), (lambda x: program(Plain, x[0], x[1]))
    x = rng.uniform(-1, 1, (2, N))
    derivatives = rng.choice(["jvp", "grad", "vjp", "jacfwd", "jacrev"], rng.integers(3))
    others = rng.choice(
        ["vmap", "vmap", "checkpoint", "jit"], rng.integers(3 - len(derivatives) // 2)
    )
    for name in rng.permutation([*derivatives, *others]):
        ours, plain, x = transformed(rng, name, ours, plain, x)
    return ours, x, plain(x)


@pytest.mark.parametrize("seed", range(200))
def test_a_random_stack_of_transforms(seed):
    rng = np.random.default_rng(seed)
    case = None
    while case is None:
        with contextlib.suppress(NearAJump):
            case = random_case(rng)
    ours, x, expected = case
    eager = ours(lw.asarray(x))
    np.testing.assert_allclose(eager, expected, rtol=1e-6, atol=1e-6, strict=True)
    np.testing.assert_allclose(lw.jit(ours)(x), eager, rtol=1e-13, atol=1e-13, strict=True)

    symbolic = lw.jit(lw.vmap(ours), specs=[lw.Spec((lw.Dim("b"), *x.shape), lw.float64)])
    batch = np.stack([x, -x, x / 2])
    wanted = np.stack([eager, *(ours(lw.asarray(item)) for item in batch[1:])])
    for size in [0, 1, 3]:
        got = symbolic(batch[:size])
        np.testing.assert_allclose(got, wanted[:size], rtol=1e-12, atol=1e-12, strict=True)
