"""One or more rows for each primitive of the registry."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.special

import lanewise as lw
from test_random import threefry

# These need symbolic sizes, and so are reached by tests/c/test_primitives.c and test_symbolic.py.
NEEDS_SYMBOLS = {"check_range", "check_sizes", "dim_from", "size", "split"}
# These refuse vmap, and are reached by tests/c/test_primitives.c and test_queues.py.
USE_A_QUEUE = {"dequeue", "enqueue"}


class Row(NamedTuple):
    primitive: str
    f: Callable
    reference: Callable  # the same in NumPy
    arguments: tuple  # a function of a random generator for each
    reverse: bool = True


def real(*shape, low=-2.0, high=2.0):
    return lambda rng: rng.uniform(low, high, shape)


def complex_(*shape):
    """Off the axes, where the branch cuts lie."""

    def draw(rng):
        parts = rng.uniform(0.2, 1.5, (2, *shape)) * rng.choice([-1, 1], (2, *shape))
        return np.asarray(parts[0] + 1j * parts[1])

    return draw


def integer(*shape, low=0, high=4):
    return lambda rng: rng.integers(low, high, shape)


def symmetric(n):
    return lambda rng: (lambda a: a + a.T)(rng.standard_normal((n, n)))


ROWS = []


def both(primitive, f, *arguments):
    """A function of a namespace and the arguments, which serves us and NumPy alike."""
    ROWS.append(Row(primitive, lambda *xs: f(lw, *xs), lambda *xs: f(np, *xs), arguments))


def named(names, *arguments):
    for name in names.split():
        ROWS.append(Row(name, getattr(lw, name), getattr(np, name), arguments))


def each_kind(primitive, f, *shapes):
    for kind in (real, complex_):
        both(primitive, f, *(kind(*shape) for shape in shapes))


# Collectives, of one process. test_dist_ranks.py has several.

ROWS += [
    Row("all_sum", lw.dist.all_reduce, np.asarray, (complex_(2, 3),)),
    Row("all_gather", lambda x: lw.dist.all_gather(x, 1), np.asarray, (real(2, 3),)),
    Row("from_root", lw.dist.broadcast, np.asarray, (real(2, 3),)),
    Row("replicated", lw.dist.vmap(lw.multiply, (0, None)), np.multiply, (real(2, 3), real(3))),
]

# Elementwise

named("negative abs sign exp expm1 sin cos atan sinh cosh tanh asinh round", real(2, 3))
named("floor ceil trunc isnan isinf isfinite signbit", real(2, 3))
named("sqrt log log1p log2 log10", real(2, 3, low=0.1))
named("tan asin acos atanh", real(2, 3, low=-0.9, high=0.9))
named("acosh", real(2, 3, low=1.1))
named("negative abs sign conj real imag sqrt exp expm1 log log1p log2 log10", complex_(2, 3))
named("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", complex_(2, 3))
named("add subtract multiply maximum minimum atan2 hypot logaddexp copysign", real(2, 1), real(3))
named("nextafter equal not_equal less less_equal", real(3), real(2, 3))
named("divide floor_divide remainder", real(2, 3), real(3, low=0.5))
named("pow", real(2, 3, low=0.1), real(3))
named("add subtract multiply divide pow", complex_(2, 1), complex_(3))
named("bitwise_and bitwise_or bitwise_xor", integer(2, 3), integer(3))
named("bitwise_left_shift bitwise_right_shift", integer(2, 3), integer(3))
named("bitwise_invert", integer(2, 3))
each_kind("where", lambda xp, c, x, y: xp.where(xp.real(c) > 0, x, y), (3,), (2, 1), ())
both("convert", lambda xp, x, z: xp.astype(x, xp.complex128) * z, real(3), complex_())
both("convert", lambda xp, x, n: x * n, real(3), integer(3))
ROWS.append(
    Row(
        "stop_gradient",
        lambda x: x * lw.floor(lw.stop_gradient(x)),
        lambda x: x * np.floor(x),
        (real(3),),
    )
)

both("complex", lambda xp, z: xp.nan_to_num(z), complex_(2, 3))

ROWS.append(
    Row(
        "threefry",
        lambda seed, data: lw.random.fold_in(lw.random.key(seed), data),
        lambda seed, data: np.uint64(threefry(threefry(int(seed), 1), int(data))),
        (integer(high=2**62), integer(high=2**62)),
    )
)

# Shapes

each_kind("reshape", lambda xp, x: xp.reshape(x.mT, (2, -1, 3)), (2, 2, 3))
each_kind("broadcast", lambda xp, x: xp.broadcast_to(x, (4, 2, 3)), (2, 1))
both("broadcast", lambda xp, x: xp.broadcast_to(x, (2, 3)), real(2, 1))
each_kind("permute", lambda xp, x: xp.permute_dims(x, (2, 0, 1)), (2, 3, 4))
each_kind("slice", lambda xp, x: (x[1:, 5:0:-2], x[0, ::3], x[:, 1:6:2], x[:, 2:2]), (3, 7))
each_kind("concat", lambda xp, x, y: xp.concat([x, xp.ones((2, 1)), y], axis=1), (2, 3), (2, 2))
each_kind("diagonal", lambda xp, x: (xp.diag(x, k=1), xp.einsum("ii", x)), (3, 3))
both("iota", lambda xp, x: x * xp.arange(3), real(3))

# Reductions and running totals

each_kind("sum", lambda xp, x: (xp.sum(x, axis=(0, 2)), xp.mean(x), xp.var(x, axis=1)), (2, 3, 2))
each_kind("prod", lambda xp, x: (xp.prod(x, axis=1), xp.prod(x[0] * (xp.arange(5) > 1))), (2, 5))
both("max", lambda xp, x: xp.max(x, axis=0, keepdims=True), real(3, 2))
both("min", lambda xp, x: xp.min(x), real(3, 2))
both("argmax", lambda xp, x: xp.argmax(x, axis=0), real(3, 2))
both("argmin", lambda xp, x: xp.argmin(x), real(3, 2))
each_kind("cumulative_sum", lambda xp, x: xp.cumulative_sum(x, axis=0), (4, 2))
each_kind("cumulative_prod", lambda xp, x: xp.cumulative_prod(x, axis=1), (2, 4))


def tangent_of_running_product(x, dx):
    return lw.jvp(lw.cumulative_prod, (x,), (dx,))[1]


ROWS.append(
    Row(
        "recurrence",
        tangent_of_running_product,
        lambda x, dx: np.cumprod(x) * np.cumsum(dx / x),
        (complex_(4), complex_(4)),
    )
)

# Order and indexing

both("argsort", lambda xp, x: xp.argsort(x, axis=0), real(4, 3))
both("argsort", lambda xp, z: xp.sort(z), complex_(4))
both("sort", lambda xp, x: xp.sort(x, axis=0), real(4, 3))
both("searchsorted", lambda xp, x, v: xp.searchsorted(xp.sort(x), v), real(5), real(2, 2))
both("gather", lambda xp, x, i: x[:, i], complex_(2, 4), integer(3, 2))
ROWS.append(Row("check", lambda x: (lw.check(x < 9), x * x)[1], np.square, (real(3),)))


def halved_by_the_loss_scale(x):
    rule = lw.amp.LossScale(4)
    return x * rule.update(rule.init(), x > 9).scale


ROWS.append(Row("warn", halved_by_the_loss_scale, lambda x: 2 * x, (real(),)))
both("check_indices", lambda xp, x, i, j: x[i, j], real(4, 4, 2), integer(3, low=-4), integer())


def numpy_update(at):
    def update(x, i, values):
        x = x.copy()
        at(x, i, values)
        return x

    return update


UPDATES = (real(4, 2), integer(5), real(5, 1))
ROWS.append(
    Row(
        "scatter_set", lambda x, i, v: x.at[i].set(v), numpy_update(np.ndarray.__setitem__), UPDATES
    )
)
ROWS.append(Row("scatter_add", lambda x, i, v: x.at[i].add(v), numpy_update(np.add.at), UPDATES))


def numpy_bags(table, indices, lengths, weights=1.0):
    runs = np.split(table[indices] * np.reshape(weights, (-1, 1)), np.cumsum(lengths)[:-1])
    return np.stack([run.sum(axis=0) for run in runs])


BAGS = real(4, 2), integer(5), lambda rng: rng.permutation([2, 0, 3])
ROWS.append(Row("sum_bags", lw.ragged.lengths_sum, numpy_bags, (*BAGS, real(5))))
ROWS.append(Row("check_choices", lw.ragged.lengths_sum, numpy_bags, BAGS))
ROWS.append(
    Row(
        "check_lengths",
        lambda lengths, table, indices: lw.ragged.lengths_sum(table, indices, lengths),
        lambda lengths, table, indices: numpy_bags(table, indices, lengths),
        (BAGS[2], *BAGS[:2]),
    )
)
ROWS.append(Row("erfc", lw.nn.gelu, lambda x: x * scipy.special.ndtr(x), (real(2, 3),)))

# Linear algebra. Vectors are compared through what does not depend on their signs or order.

for shapes in [((2, 3), (3, 4)), ((2, 1, 2, 3), (3, 3, 2)), ((3,), (2, 3, 2))]:
    each_kind("matmul", lambda xp, a, b: a @ b, *shapes)


def projectors(xp, a):
    values, vectors = xp.linalg.eigh(a)
    return values, vectors[:, None, :] * vectors[None, :, :]


def rank_one_parts(xp, a):
    u, s, vh = xp.linalg.svd(a, full_matrices=False)
    return s, u.T[:, :, None] * vh[:, None, :]


def weighted_moduli(xp, a):
    values, vectors = xp.linalg.eig(a)
    return xp.abs(vectors) ** 2 @ xp.real(xp.exp(values))


def exponential_trace(xp, a):
    return xp.real(xp.sum(xp.exp(xp.linalg.eigvals(a))))


both("eigh", projectors, symmetric(3))
both("eigvalsh", lambda xp, a: xp.linalg.eigvalsh(a, UPLO="L"), real(3, 3))
both("svd", rank_one_parts, real(4, 2))
both("svdvals", lambda xp, a: xp.linalg.svdvals(a), real(2, 3))
both("report_status", lambda xp, a: xp.linalg.svdvals(a), real(2, 2, 2))
both("eig", weighted_moduli, real(3, 3))
both("eigvals", exponential_trace, real(4, 4))


def rebuilt(form, basis):
    return basis @ form @ lw.linalg.inv(basis)


def by_hessenberg(a):
    return rebuilt(*lw.linalg.hessenberg(a, calc_q=True))


def by_eig(a):
    values, vectors = lw.linalg.eig(a)
    return lw.real(rebuilt(lw.diag(values), vectors))


ROWS.append(Row("hessenberg", lw.linalg.hessenberg, scipy.linalg.hessenberg, (real(4, 4),)))
ROWS.append(Row("hessenberg_factors", by_hessenberg, lambda a: a, (complex_(3, 3),)))
ROWS.append(Row("schur", lambda a: rebuilt(*lw.linalg.schur(a)), lambda a: a, (real(3, 3),)))
for name, f in [
    ("solve_commutator", by_hessenberg),
    ("left_eigenvectors", by_eig),
    ("resolvent", by_eig),
]:
    ROWS.append(
        Row(name, lambda a, da, f=f: lw.jvp(f, (a,), (da,))[1], lambda a, da: da, (real(3, 3),) * 2)
    )


def dominant(*shape):
    """Far from singular, with pivots that a small step does not change."""
    return lambda rng: rng.uniform(0.2, 1, shape) + 4 * np.roll(np.eye(*shape), 1, 0)


def solve_lower(a, b):
    return lw.linalg.solve_triangular(a, b, lower=True)


def solve_by_factors(a, b):
    return lw.linalg.lu_solve(lw.linalg.lu_factor(a), b)


def cofactors(a):
    return np.linalg.det(a) * np.linalg.inv(a).T


both("cholesky", lambda xp, a: xp.linalg.cholesky(a @ a.T), dominant(3, 3))
both("det", lambda xp, a: xp.linalg.det(a), real(3, 3))
both("slogdet", lambda xp, a: xp.linalg.slogdet(a), dominant(3, 3))
both("inv", lambda xp, a: xp.linalg.inv(a), dominant(3, 3))
both("solve", lambda xp, a, b: xp.linalg.solve(a, b), dominant(3, 3), real(3, 2))
both("qr", lambda xp, a: xp.linalg.qr(a), dominant(4, 2))
both("qr_r", lambda xp, a: xp.linalg.qr(a, mode="r"), dominant(2, 3))
ROWS += [
    Row("cofactors", lw.grad(lw.linalg.det), cofactors, (dominant(3, 3),)),
    Row("lu", solve_by_factors, np.linalg.solve, (dominant(3, 3), real(3))),
    Row("exchange_rows", solve_by_factors, np.linalg.solve, (dominant(2, 2), complex_(2, 2))),
    Row(
        "solve_triangular",
        solve_lower,
        lambda a, b: np.linalg.solve(np.tril(a), b),
        (real(3, 3, low=1), real(3, 2)),
    ),
]


def tangent_of_squared_spectrum(a, da):
    return lw.jvp(lambda a: lw.real(lw.sum(lw.linalg.eigvals(a) ** 2)), (a,), (da,))[1]


for name in ["solve", "multiply_nonzero"]:
    ROWS.append(
        Row(
            name,
            tangent_of_squared_spectrum,
            lambda a, da: 2 * np.trace(a @ da),
            (real(3, 3), real(3, 3)),
        )
    )

# Control


def branches(p, x, y):
    return lw.cond(p > 0, lambda x: (lw.sin(x) * y, p), lambda x: (x * x, lw.sum(y).real), x)


def numpy_branches(p, x, y):
    return (np.sin(x) * y, p) if p > 0 else (x * x, np.sum(y).real)


def recurrent(w, h, xs, reverse=False):
    def step(state, x):
        h, count = state
        return (lw.tanh(w @ h + x), count + 1), lw.sum(h * x) * count

    return lw.scan(step, (h, 0), xs, reverse=reverse)


def numpy_recurrent(w, h, xs):
    ys = []
    for count, x in enumerate(xs):
        ys.append(np.sum(h * x) * count)
        h = np.tanh(w @ h + x)
    return (h, np.int64(len(xs))), np.stack(ys)


def numpy_recurrent_backward(w, h, xs):
    state, ys = numpy_recurrent(w, h, xs[::-1])
    return state, ys[::-1]


def grow(x, rate):
    return lw.while_loop(
        lambda s: lw.sum(s[0]) < 9, lambda s: (s[0] * rate + 0.1, s[1] + 1), (x, 0)
    )


def numpy_grow(x, rate):
    steps = 0
    while x.sum() < 9:
        x, steps = x * rate + 0.1, steps + 1
    return x, np.int64(steps)


@lw.custom_jvp
def numpy_sine(x, scale):
    return lw.pure_callback(lambda x, scale: np.sin(x) * scale, x, x, scale)


@numpy_sine.defjvp
def _(primals, tangents):
    (x, scale), (dx, dscale) = primals, tangents
    return numpy_sine(x, scale), numpy_sine(x + np.pi / 2, scale) * dx + lw.sin(x) * dscale


@lw.custom_vjp
def scaled_exponential(x, scale):
    return lw.exp(x) * scale


scaled_exponential.defvjp(
    lambda x, scale: (scaled_exponential(x, scale), (lw.exp(x), scale)),
    lambda saved, g: (g * lw.conj(saved[0] * saved[1]), lw.sum(g * lw.conj(saved[0]))),
)

for kind in (real, complex_):
    ROWS += [
        Row("cond", branches, numpy_branches, (real(), kind(2), kind(2))),
        Row(
            "checkpoint",
            lw.checkpoint(lambda x, y: lw.exp(x @ y)),
            lambda x, y: np.exp(x @ y),
            (kind(2, 3), kind(3)),
        ),
        Row("scan", recurrent, numpy_recurrent, (kind(2, 2), kind(2), kind(3, 2))),
        Row(
            "custom_jvp", scaled_exponential, lambda x, scale: np.exp(x) * scale, (kind(3), kind())
        ),
        Row("pure_callback", numpy_sine, lambda x, scale: np.sin(x) * scale, (kind(3), kind())),
        Row(
            "custom_linear",
            lambda x, scale, dx: lw.jvp(lambda x: scaled_exponential(x, scale), (x,), (dx,))[1],
            lambda x, scale, dx: np.exp(x) * scale * dx,
            (kind(3), kind(), kind(3)),
        ),
    ]
ROWS += [
    Row(
        "scan",
        lambda *xs: recurrent(*xs, reverse=True),
        numpy_recurrent_backward,
        (real(2, 2), real(2), real(3, 2)),
    ),
    Row("while_loop", grow, numpy_grow, (real(2, low=0.1, high=6), real(low=1.2)), reverse=False),
]


def right_of_the_cut(rng):
    return rng.uniform(-1, 1, (3, 3)) + 4 * np.eye(3)


def polar_tangent(a, da):
    u, p = scipy.linalg.polar(a)
    return u @ scipy.linalg.solve_sylvester(p, p, u.T @ da - da.T @ u)


ROWS += [
    Row("expm", lw.linalg.expm, scipy.linalg.expm, (complex_(3, 3),)),
    Row("logm", lw.linalg.logm, scipy.linalg.logm, (right_of_the_cut,)),
    Row("sqrtm", lw.linalg.sqrtm, scipy.linalg.sqrtm, (right_of_the_cut,)),
    Row(
        "roots",
        lambda p: lw.poly(lw.roots(p)),
        lambda p: p / p[0],
        (complex_(4),),
    ),
    Row(
        "hermitian_function",
        lambda a, t: lw.linalg.hermitian_function(a + a.T, lambda x: lw.exp(1j * t * x)),
        lambda a, t: scipy.linalg.expm(1j * t * (a + a.T)),
        (real(3, 3), real()),
    ),
    Row(
        "matrix_derivative",
        lambda a, da: lw.jvp(lw.linalg.expm, (a,), (da,))[1],
        lambda a, da: scipy.linalg.expm_frechet(a, da)[1],
        (real(3, 3), real(3, 3)),
    ),
    Row(
        "lyapunov",
        lambda a, da: lw.jvp(lw.linalg.polar, (a,), (da,))[1].U,
        polar_tangent,
        (right_of_the_cut, real(3, 3)),
    ),
]
each_kind("to_device", lambda xp, x: x.to_device("cpu"), (2, 3))
