"""Uses of each public function at symbolic sizes: x is (n, m), v is (n,), a is (n, n)."""

from functools import partial

import numpy as np

import lanewise as lw
from lanewise import _elementwise

la = lw.linalg
KEY = lw.random.key(7)

# What makes no array, or none whose shape depends on a size.
WITHOUT_SIZES = """Array Cancelled DType Dim LinAlgWarning Spec __array_api_version__
load save
__array_namespace_info__ can_cast device_count devices finfo from_dlpack get_num_threads iinfo
export isdtype jit load_program make_graph profile set_num_threads linalg.Status random.key"""

# Each row is a function of (x, v, a) and of their sizes (n, m), with the names that it tests.
ROWS = {}
# The same for what cannot be traced, with the error that says so.
REFUSED = {}


def row(names, f):
    for name in names.split():
        ROWS.setdefault(name, []).append(f)


def function(name):
    module, _, last = name.rpartition(".")
    return getattr(getattr(lw, module) if module else lw, last)


def each(names, use, module=""):
    """`use` takes the function before the rest."""
    for name in names.split():
        row(module + name, partial(use, function(module + name)))


def integers(x):
    return lw.astype(lw.abs(x) * 3, lw.int32)


def positive(a):
    return a @ a.mT + lw.eye(a.shape[-1])


def stack_of(x):
    """(n, m, 2, 2)"""
    return lw.sin(x[..., None, None] * lw.asarray([[1.0, 2.0], [-3.0, 5.0]]))


def elementwise(f, x, v, **_):
    x, v = (integers(x), integers(v)) if f.__name__.startswith("bitwise") else (x, v)
    return f(x) if "x1" not in f.__text_signature__ else f(x, v[:, None])


each(" ".join(_elementwise.__all__), elementwise)

each("zeros ones empty", lambda f, n, m, **_: (f((n, 2 * m + 1)), f(n, dtype=lw.int8)))
each("zeros_like ones_like empty_like flip matrix_transpose angle", lambda f, x, **_: f(x))
each("nan_to_num tril triu diag trace", lambda f, x, **_: f(x))
each("tril triu", lambda f, x, n, m, **_: f(x, k=m - n))
each("diag trace", lambda f, x, n, m, **_: (f(x, 1), f(x, -2), f(x, n - m)))
row("diag", lambda v, m, **_: (lw.diag(v), lw.diag(v, -1), lw.diag(v, m)))
row("full full_like", lambda x, n, m, **_: (lw.full((n, m), n), lw.full_like(x, m)))
row("eye", lambda n, m, **_: (lw.eye(n), lw.eye(n, m, k=1), lw.eye(m, k=n - 1)))
row("arange", lambda n, m, **_: (lw.arange(n), lw.arange(m, 3 * n, 2), lw.arange(n, -m, -3)))
row("arange", lambda n, m, **_: (lw.arange(0, 9, m + 1), lw.arange(n, dtype=lw.float32)))
row("linspace", lambda n, m, **_: (lw.linspace(0, m, n), lw.linspace(1, 2, n, endpoint=False)))
row(
    "asarray",
    lambda x, n, m, **_: (lw.asarray([n, 2, m]), lw.asarray([[1.5, n]]), lw.asarray(x.size)),
)
row("astype result_type", lambda x, n, **_: lw.astype(x, lw.result_type(lw.float32, n)) / (n + 1))
row("meshgrid", lambda v, m, **_: lw.meshgrid(v, lw.arange(m)))

row("reshape", lambda x, n, m, **_: (x.reshape(-1), x.reshape(m, n), x.reshape(x.size, 1)))
row("reshape", lambda x, **_: lw.concat([x, x], axis=1).reshape(-1, 2))
row("reshape", lambda v, n, **_: v[: n - n % 2].reshape(n // 2, 2))
row("broadcast_to", lambda v, n, m, **_: lw.broadcast_to(v, (m, n)))
row("broadcast_arrays", lambda x, v, **_: lw.broadcast_arrays(x, v[:, None]))
row("broadcast_shapes", lambda n, m, **_: lw.ones(lw.broadcast_shapes((n, 1), (m,))))
row("expand_dims squeeze", lambda x, **_: lw.squeeze(lw.expand_dims(x, (0, 2)), 2))
row("permute_dims moveaxis", lambda x, **_: (lw.permute_dims(x, (1, 0)), lw.moveaxis(x, 0, 1)))
row("concat", lambda x, a, **_: (lw.concat([x, a, x], axis=1), lw.concat([x, a], axis=None)))
row("stack unstack", lambda x, **_: lw.unstack(lw.stack([x, -x], axis=1), axis=1))
row("tile", lambda x, n, **_: (lw.tile(x, (2, 3)), lw.tile(x, (n,))))
row("roll", lambda x, m, **_: (lw.roll(x, 3), lw.roll(x, -1, axis=0), lw.roll(x, m, axis=0)))
row("diff", lambda x, **_: (lw.diff(x), lw.diff(x, axis=0, n=2, prepend=1.0)))
row("where", lambda x, n, m, **_: (lw.where(x > 0, x, n), lw.where(n > m, x, -x)))
row(
    "where",
    lambda n, m, **_: (lw.where((n > 1) & (m != 2), 1, 2), lw.where(lw.arange(3) < n, 1, 2)),
)
row("where", lambda n, m, **_: lw.where((n > 1) == (m > 1), 1, 2))
row("clip", lambda x, n, **_: (lw.clip(x, -n, 1), lw.clip(lw.astype(x * 9, lw.int8), max=100 * n)))
row("pad", lambda x, n, m, **_: (lw.pad(x, 1), lw.pad(x, ((0, -n % 4), (m, 1)), constant_values=2)))
for mode in ("edge", "reflect", "symmetric", "wrap"):
    row("pad", lambda v, m, mode=mode, **_: lw.pad(v, (3, m), mode))
row(
    "split",
    lambda x, n, **_: (lw.split(x, [1, 3]), lw.split(x, [n // 2]), lw.split(x, [-n // 3, 2])),
)
row("split", lambda x, **_: lw.split(lw.tile(x, (3, 1)), 3))
row("split", lambda v, n, **_: lw.split(lw.tile(v, 12), [n * i for i in range(1, 12)]))
row(
    "sym_sum sym_min sym_max",
    lambda n, m, **_: lw.ones((lw.sym_sum([n, m]), lw.sym_min(n, m), lw.sym_max(n, 2))),
)
row("dim_from", lambda v, **_: v[: lw.dim_from(lw.sum(v > 0))])
row("check", lambda x, n, m, **_: (lw.check(n <= m + 3), lw.check(x < 100), x))

each(
    "sum prod mean std var all any count_nonzero",
    lambda f, x, **_: (f(x), f(x, axis=0, keepdims=True)),
)
each("max min argmax argmin", lambda f, x, **_: (f(x), f(x, axis=0)))
each(
    "cumulative_sum cumulative_prod",
    lambda f, x, **_: (f(x, axis=0), f(x, axis=1, include_initial=True)),
)
each("sort argsort", lambda f, x, **_: (f(x), f(x, axis=0, descending=True)))
row("take", lambda x, v, **_: lw.take(x, lw.argsort(v), axis=0))
row("take_along_axis", lambda x, **_: lw.take_along_axis(x, lw.argsort(x)))
row("dynamic_slice", lambda x, n, m, **_: lw.dynamic_slice(x, (n // 2, 0), (n // 2, m)))
row("repeat", lambda x, m, **_: (lw.repeat(x, 2), lw.repeat(x, m, axis=0)))
row("searchsorted", lambda x, v, **_: lw.searchsorted(v, x, sorter=lw.argsort(v)))
row("isin", lambda x, v, **_: lw.isin(integers(x), integers(v)))
row("allclose", lambda x, **_: lw.allclose(x, x + 1e-3))

each("matmul linalg.matmul", lambda f, x, v, a, **_: (f(a, x), f(v, x), f(x.T, x), f(v, v)))
each("tensordot linalg.tensordot", lambda f, x, a, **_: (f(a, x, axes=1), f(x, x)))
each("vecdot linalg.vecdot kron", lambda f, x, **_: f(x, x))
each("outer linalg.outer", lambda f, v, **_: f(v, v[1:]))
row(
    "einsum",
    lambda x, v, a, **_: (
        lw.einsum("ij,jk,i->k", a, x, v),
        lw.einsum("ii", a),
        lw.einsum("...j,...k", x, a),
    ),
)
row("poly polyval", lambda x, v, **_: lw.polyval(lw.poly(lw.stack([v, -v], axis=-1)), v))

row("random.split", lambda n, **_: lw.random.split(KEY, n))
row(
    "random.fold_in",
    lambda n, **_: (lw.random.fold_in(KEY, n), lw.random.fold_in(KEY, lw.arange(n))),
)
each(
    "uniform normal bernoulli",
    lambda f, n, m, **_: (f(KEY, (n, m)), f(KEY, n, lw.float32)),
    "random.",
)
row("random.randint", lambda n, m, **_: lw.random.randint(KEY, (n, m), high=m + 1))
row(
    "random.permutation",
    lambda x, n, **_: (lw.random.permutation(KEY, x), lw.random.permutation(KEY, n)),
)

GENERAL = "eig eigvals hessenberg schur det slogdet inv lu lu_factor"
RECTANGULAR = (
    "svd svdvals qr pinv matrix_rank matrix_norm norm vector_norm diagonal trace matrix_transpose"
)
each(f"{GENERAL} {RECTANGULAR}", lambda f, x, **_: f(stack_of(x)), "linalg.")
each(GENERAL, lambda f, a, **_: f(a), "linalg.")
each(RECTANGULAR, lambda f, x, **_: f(x), "linalg.")
each("eigh eigvalsh cholesky", lambda f, x, **_: f(positive(stack_of(x))), "linalg.")
each("eigh eigvalsh cholesky", lambda f, a, **_: f(positive(a)), "linalg.")
each("solve solve_triangular lstsq", lambda f, x, v, a, **_: (f(a, x), f(a, v)), "linalg.")
each("expm logm sqrtm polar", lambda f, x, **_: f(positive(stack_of(x))), "linalg.")
each("expm logm sqrtm polar", lambda f, a, **_: f(positive(a / 3)), "linalg.")
row(
    "linalg.hermitian_function", lambda x, **_: la.hermitian_function(positive(stack_of(x)), lw.log)
)
row("linalg.hermitian_function", lambda a, **_: la.hermitian_function(positive(a), lw.log))
row("roots", lambda x, **_: lw.roots(stack_of(x).reshape(*x.shape, 4)))
row("roots", lambda x, **_: lw.roots(lw.pad(x, ((0, 0), (1, 0)), constant_values=1)))
row(
    "linalg.eigs",
    lambda v, **_: la.eigs(
        lambda y: y * lw.arange(y.shape[0]),
        lw.pad(lw.stop_gradient(v), (0, 6), constant_values=1),
        1,
        basis_size=5,
    ),
)
row("linalg.cho_solve", lambda x, a, **_: la.cho_solve((la.cholesky(positive(a)), True), x))
row("linalg.lu_solve", lambda x, a, **_: la.lu_solve(la.lu_factor(a), x))
row("linalg.matrix_power", lambda a, **_: (la.matrix_power(a, 0), la.matrix_power(a, -3)))
row("linalg.cross", lambda v, **_: la.cross(v[:, None] * np.arange(3), np.ones(3)))


def norm(x):
    return lw.sum(lw.sin(x) ** 2) / (x.shape[0] + 1)


row("vmap", lambda x, v, **_: (lw.vmap(lambda r, s: r[::-1] * s)(x, v), lw.vmap(norm, 1)(x)))
row("vmap", lambda x, v, **_: lw.vmap(lambda r: (lw.outer(r, v), v), 0, (1, None), chunk_size=2)(x))
row("vmap", lambda x, **_: lw.vmap(lw.vmap(lw.exp, chunk_size=3), chunk_size=2)(x))
each("grad value_and_grad jacfwd jacrev hessian", lambda f, x, **_: f(norm)(x))
row("jvp", lambda x, **_: lw.jvp(norm, (x,), (x,)))
row("vjp", lambda x, **_: lw.vjp(lambda y: y[1:], x)[1](x[:-1]))
row("stop_gradient", lambda x, **_: x * lw.stop_gradient(x))
row("checkpoint", lambda x, n, **_: lw.checkpoint(lambda y: lw.tile(lw.sin(y), n))(x[0::2]))
row("cond", lambda x, v, n, **_: lw.cond(n > 0, lambda: v[0] * x[0], lambda: lw.zeros(x.shape[1])))
row("cond", lambda v, m, **_: lw.cond(lw.sum(v) > 0, lambda: v[1:] * m, lambda: lw.diff(v)))
row(
    "cond",
    lambda x, v, n, **_: lw.vmap(lambda r, s: lw.cond(s > 0, lambda: r * n, lambda: -r))(x, v),
)
row("scan", lambda x, m, **_: lw.scan(lambda s, r: (lw.sin(s + r), s[::2]), lw.ones(m), x))
row(
    "scan",
    lambda x, n, m, **_: lw.scan(lambda s, _: (s * 0.5 + n, lw.arange(m)), lw.sum(x), length=2 * n),
)
row(
    "fori_loop",
    lambda x, v, n, **_: lw.fori_loop(1, n, lambda i, s: lw.roll(s, 1) + x[i], lw.sum(x, axis=0)),
)
row(
    "while_loop",
    lambda n, m, **_: lw.while_loop(
        lambda s: s[0] < n * m, lambda s: (s[0] + 1, s[1] * 2), (0, lw.ones(n + m))
    ),
)
row(
    "pure_callback",
    lambda x, n, m, **_: lw.pure_callback(
        np.ravel, lw.Spec(n * m, lw.float64), lw.stop_gradient(x)
    ),
)


@lw.custom_jvp
def doubled(x):
    return lw.concat([x, x]) * x.shape[0]


@doubled.defjvp
def _(primals, tangents):
    return doubled(*primals), doubled(*tangents)


@lw.custom_vjp
def centred(x):
    return x - lw.sum(x) / (x.size + 1)


centred.defvjp(lambda x: (centred(x), None), lambda _, g: (centred(g),))
row("custom_jvp", lambda x, **_: doubled(x.reshape(-1)))
row("custom_vjp", lambda x, **_: centred(x))

for index in [
    lambda n, m: np.s_[1:, :-1],
    lambda n, m: np.s_[::-1, 3:0:-2],
    lambda n, m: np.s_[-3::2, None, ...],
    lambda n, m: np.s_[: n - 1, n - 3 : m // 2],
    lambda n, m: np.s_[m : n - 4 : -1],
    lambda n, m: np.s_[0],
    lambda n, m: np.s_[-2, 1],
    lambda n, m: np.s_[n - 1, m // 2],
    lambda n, m: np.s_[lw.arange(n)[::-1], 1:],
]:
    row("indexing", lambda x, n, m, index=index, **_: x[index(n, m)])
    row("indexing", lambda x, n, m, index=index, **_: x.at[index(n, m)].set(n))
    row("indexing", lambda x, n, m, index=index, **_: x.at[index(n, m)].add(x[index(n, m)]))
row("indexing", lambda x, **_: x.at[x > 0].set(0))

for name in ["nonzero", "unique_all", "unique_counts", "unique_inverse", "unique_values"]:
    REFUSED[name] = (lambda x, name=name, **_: function(name)(x), "traced")
REFUSED |= {
    "enqueue": (lambda x, **_: lw.vmap(lambda v: lw.enqueue(lw.Queue(1), v))(x), "under vmap"),
    "dequeue": (lambda x, **_: lw.vmap(lambda v: lw.dequeue(lw.Queue(1), v))(x), "under vmap"),
    "unstack": (lambda x, **_: lw.unstack(x), "cannot make n arrays"),
    "squeeze": (lambda x, **_: lw.squeeze(x), "may or may not have size 1"),
    "poly": (lambda v, **_: lw.poly(v), "last axis of known size"),
    "arange": (lambda n, **_: lw.arange(0, n, 0.5), "must be integers"),
    "len": (lambda v, **_: len(v), "size n is symbolic"),
    "iter": (lambda v, **_: list(v), "size n is symbolic"),
    "step": (lambda v, n, **_: v[::n], "size n is symbolic"),
    "axis": (lambda x, n, **_: lw.sum(x, axis=n), "size n is symbolic"),
    "if": (lambda x, n, m, **_: x if n == m else -x, "cannot tell whether n == m"),
}
