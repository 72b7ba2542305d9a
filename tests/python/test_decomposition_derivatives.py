"""Derivatives of the spectral decompositions: against differences, closed forms and PyTorch."""

from functools import partial

import numpy as np
import pytest

import lanewise as lw
from lanewise.linalg import eig, eigh, eigvals, eigvalsh, hessenberg, schur, svd, svdvals
from samples import assert_same, scrambled


def quietly(decompose, **options):
    """The factors as a tuple, with no warning about unsymmetric or failed matrices."""

    def factors(a):
        result, _ = decompose(a, with_status=True, **options)
        return tuple(result) if isinstance(result, tuple) else (result,)

    return factors


def projector(columns):
    return columns @ lw.conj(columns).mT


def svd_with_complements(a):
    """A full svd, in which the extra vectors count only for the space that they span."""
    u, s, vh = quietly(svd)(a)
    k = s.shape[-1]
    return u[..., :k], s, vh[..., :k, :], projector(u[..., k:]), projector(vh.mT[..., k:])


FUNCTIONS = {
    "eigh": quietly(eigh),
    "eigh lower": quietly(eigh, UPLO="L"),
    "eigh upper": quietly(eigh, UPLO="U"),
    "eigvalsh": quietly(eigvalsh),
    "eigvalsh upper": quietly(eigvalsh, UPLO="U"),
    "eig": quietly(eig),
    "eig unbalanced": quietly(eig, balance=False),
    "eigvals": quietly(eigvals),
    "svd thin": quietly(svd, full_matrices=False),
    "svd full": svd_with_complements,
    "svdvals": quietly(svdvals),
    "hessenberg": quietly(hessenberg, calc_q=True),
    "hessenberg alone": quietly(hessenberg),
    "schur": quietly(schur),
}
SQUARE = [(1, 1), (2, 2), (3, 3), (7, 7)]
RECTANGULAR = [(4, 1), (1, 3), (6, 3), (3, 4)]

every_function = pytest.mark.parametrize("f", FUNCTIONS.values(), ids=FUNCTIONS)
every_precision = pytest.mark.parametrize("dtype", ["float32", "float64"])
every_case = pytest.mark.parametrize(
    ("f", "shape"),
    [
        pytest.param(f, shape, id=f"{name} {shape}")
        for name, f in FUNCTIONS.items()
        for shape in SQUARE + RECTANGULAR * name.startswith("svd")
    ],
)


def forward(f, a, da):
    return lw.jvp(f, (lw.asarray(a),), (lw.asarray(da),))[1]


def reverse(f, a, cotangents):
    return lw.vjp(f, lw.asarray(a))[1](lw.tree.map(lw.asarray, cotangents))[0]


def differences(f, a, da, step=1e-5):
    """Central differences of fourth order."""

    def combine(*results):
        far_left, left, right, far_right = map(np.asarray, results)
        return (8 * (right - left) - (far_right - far_left)) / (12 * step)

    return lw.tree.map(combine, *(f(lw.asarray(a + k * step * da)) for k in (-2, -1, 1, 2)))


def random_like(rng, arrays):
    def draw(x):
        x = np.asarray(x)
        real, imag = rng.standard_normal((2, *x.shape))
        return np.asarray(real + 1j * imag if x.dtype.kind == "c" else real, x.dtype)

    return tuple(map(draw, arrays))


def inner(xs, ys):
    return sum(np.vdot(np.asarray(x), np.asarray(y)).real for x, y in zip(xs, ys, strict=True))


def assert_near(actual, expected, tolerance):
    for x, y in zip(lw.tree.leaves(actual), lw.tree.leaves(expected), strict=True):
        x, y = np.asarray(x), np.asarray(y)
        assert x.shape == y.shape
        atol = tolerance * max(1, np.abs(y).max(initial=0))
        np.testing.assert_allclose(x, y, 0, atol, equal_nan=False)


def assert_both_modes(rng, f, a, da, expected, tolerance):
    """Forward mode gives `expected`, and reverse mode is the adjoint of that."""
    tangents = forward(f, a, da)
    assert_near(tangents, expected, tolerance)
    cotangents = random_like(rng, tangents)
    gradient = reverse(f, a, cotangents)
    assert_near(inner([gradient], [da]), inner(cotangents, expected), 10 * tolerance)


def assert_derivatives(rng, f, a, dtype="float64", step=1e-5):
    """At `a`, or at `a` rounded to float32, against differences in float64."""
    (da,) = random_like(rng, [a])
    dtype = np.promote_types(dtype, np.complex64) if a.dtype.kind == "c" else np.dtype(dtype)
    tolerance = 1e-7 if np.finfo(dtype).bits == 64 else 2e-4
    expected = differences(f, a, da, step)
    assert_both_modes(rng, f, a.astype(dtype), da.astype(dtype), expected, tolerance)


def assert_finite_to_second_order(rng, f, a):
    da, db = random_like(rng, [a, a])
    cotangents = random_like(rng, f(a))
    for first in (lambda x: forward(f, x, da), lambda x: (reverse(f, x, cotangents),)):
        values = first(a)
        second = *forward(first, a, db), reverse(first, a, random_like(rng, values))
        assert all(np.isfinite(np.asarray(x)).all() for x in (*values, *second))


def with_singular_values(rng, values, shape, symmetric=False):
    """Eight matrices in random bases, so that rounding splits any ties."""
    u, v = (np.linalg.qr(rng.standard_normal((8, n, len(values)))).Q for n in shape)
    return u * values @ (u if symmetric else v).mT


def random_matrices(rng, f, shape, kind=float):
    """Six for which both precisions choose the same anchors, and the same order in a Schur form."""
    (a,) = random_like(rng, [np.zeros((16, *shape), kind)])
    single = a.astype("complex64" if kind is complex else "float32")
    gaps = [np.abs(np.asarray(x - y)).reshape(16, -1) for x, y in zip(f(a), f(single), strict=True)]
    return a[np.hstack(gaps).max(axis=1) < 0.01][:6].reshape(2, 3, *shape)


def with_eigenvalues(rng, values):
    return with_singular_values(rng, values, (len(values),) * 2, symmetric=True)


# Distinct values


@every_case
@every_precision
def test_first_derivatives(rng, f, shape, dtype):
    assert_derivatives(rng, f, random_matrices(rng, f, shape), dtype)


@every_case
def test_second_derivatives_in_every_order_of_modes(rng, f, shape):
    a, da = rng.standard_normal((2, 3, *shape))
    cotangents = random_like(rng, f(a))
    assert_derivatives(rng, lambda x: forward(f, x, da), a)
    assert_derivatives(rng, lambda x: (reverse(f, x, cotangents),), a)


@every_function
def test_complex_matrices_to_second_order(rng, f):
    is_rectangular = any(f is FUNCTIONS[name] for name in ("svd thin", "svd full"))
    for shape in [(1, 1), (5, 5), *[(5, 3), (2, 4)] * is_rectangular]:
        a = random_matrices(rng, f, shape, complex)
        da, *cotangents = random_like(rng, [a, *f(a)])
        assert_derivatives(rng, f, a)
        assert_derivatives(rng, f, a, "float32")
        assert_derivatives(rng, partial(forward, f, da=da), a)
        assert_derivatives(rng, lambda x, c=tuple(cotangents): (reverse(f, x, c),), a)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("uplo", [None, "U"])
def test_generalized_eigh_to_second_order(rng, dtype, uplo):
    def f(pair):
        (w, v), _ = eigh(pair[0], pair[1] / 4 + 2 * lw.eye(4), UPLO=uplo, with_status=True)
        return w, v, eigvalsh(pair[1], pair[0] / 4 + 2 * lw.eye(4), UPLO="L")

    a, da = random_like(rng, np.zeros((2, 2, 3, 4, 4), dtype))
    cotangents = random_like(rng, f(a))
    assert_derivatives(rng, f, a)
    assert_derivatives(rng, lambda x: forward(f, x, da), a)
    assert_derivatives(rng, lambda x: (reverse(f, x, cotangents),), a)


def test_complex_schur_form_of_a_real_matrix(rng):
    """Rounding decides which of two conjugates is first, so the factors are checked as a whole."""

    def rebuilt(a):
        t, z = schur(a, "complex")
        return z @ t @ lw.conj(z).mT, projector(z), lw.tril(t, k=-1)

    a, da = rng.standard_normal((2, 3, 5, 5))
    assert_both_modes(rng, rebuilt, a, da, (da + 0j, 0j * a, 0j * a), 1e-12)


@every_function
def test_third_derivatives(rng, f):
    a, da, db = rng.standard_normal((3, 3, 3))
    assert_derivatives(rng, lambda x: forward(lambda y: forward(f, y, da), x, db), a)


@every_function
@every_precision
def test_tangents_keep_the_precision(rng, f, dtype):
    a, da = rng.standard_normal((2, 3, 3)).astype(dtype)
    assert [x.dtype for x in forward(f, a, da)] == [x.dtype for x in f(a)]
    assert np.asarray(reverse(f, a, f(a))).dtype == dtype


@every_case
def test_vmap_inside_and_outside_agrees_with_a_loop(rng, f, shape):
    a, da = (scrambled(rng, x) for x in rng.standard_normal((2, 3, *shape)))

    def stacked(results):
        return lw.tree.map(lambda *items: np.stack(items), *results)

    push, pull = partial(forward, f), partial(reverse, f)
    looped = stacked(map(push, a, da))
    assert_near(lw.vmap(push)(a, da), looped, 1e-12)
    assert_near(forward(lw.vmap(f), a, da), looped, 1e-12)
    assert_near(lw.vmap(push, (None, 0))(a[0], da), stacked(push(a[0], x) for x in da), 1e-12)

    cotangents = random_like(rng, looped)
    looped = stacked(map(pull, a, zip(*cotangents, strict=True)))
    assert_near(lw.vmap(pull)(a, cotangents), looped, 1e-12)
    assert_near(reverse(lw.vmap(f), a, cotangents), looped, 1e-12)


@every_function
@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)])
def test_empty_input(f, shape):
    a = np.zeros(shape)
    assert [x.shape for x in forward(f, a, a)] == [x.shape for x in f(a)]
    assert_same(reverse(f, a, f(a)), a)


@pytest.mark.parametrize("shape", [(3, 0), (0, 3)])
def test_the_full_basis_of_an_empty_matrix_stays_put(shape):
    a = np.zeros(shape)
    assert not any(np.asarray(x).any() for x in forward(svd, a, a))


@every_function
@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_extreme_scales(rng, f, scale):
    a, da = rng.standard_normal((2, 3, 3)).astype("float32")
    results = zip(f(a * scale), f(a), strict=True)
    units = [1 if np.array_equal(x, y) else scale for x, y in results]
    scaled = forward(f, a * scale, da * scale)
    assert_near([x / unit for x, unit in zip(scaled, units, strict=True)], forward(f, a, da), 1e-5)


@pytest.mark.parametrize(("uplo", "unread"), [("L", np.triu), ("U", np.tril)])
def test_the_unread_triangle_has_no_say(rng, uplo, unread):
    f, (a, da) = quietly(eigh, UPLO=uplo), rng.standard_normal((2, 4, 4))
    ignored = unread(np.ones((4, 4), bool)) & ~np.eye(4, dtype=bool)
    a[ignored] = da[ignored] = np.nan
    assert_near(forward(f, a, da), forward(f, np.nan_to_num(a), np.nan_to_num(da)), 0)
    assert not np.asarray(reverse(f, a, random_like(rng, f(a))))[ignored].any()


def test_nonsymmetric_vectors():
    def weight(b):
        a = lw.asarray([[1.0, 0], [0, 3]]) + b * lw.asarray([[0.0, 1], [0, 0]])
        return lw.abs(eig(a).eigenvectors[0, 1]) ** 2

    assert_near(lw.jvp(weight, (lw.asarray(1.0),), (lw.asarray(1.0),)), (0.2, 0.32), 1e-15)
    assert_near(lw.grad(weight)(lw.asarray(1.0)), 0.32, 1e-15)


def test_the_anchor_is_the_first_of_equal_components(rng):
    """Every component of an eigenvector of a circulant matrix has the same modulus."""
    first_row = rng.standard_normal(5)
    a = np.stack([np.roll(first_row, i) for i in range(5)])

    def anchored(x):
        v = np.asarray(eig(x).eigenvectors)
        return v * np.abs(v[0]) / v[0]

    da = rng.standard_normal((5, 5))
    assert_near(forward(eig, a, da).eigenvectors, differences(anchored, a, da), 1e-8)


@pytest.mark.parametrize("name", ["eigh", "eig", "svd"])
@pytest.mark.parametrize("dtype", [float, complex])
def test_gradients_match_pytorch(rng, torch, name, dtype):
    """Through a loss that ignores the order of the values and the phases of the vectors."""
    (a,) = random_like(rng, [np.zeros((4, 6 if name == "svd" else 4, 4), dtype)])
    a = a + a.conj().mT if name == "eigh" else a
    weights = rng.standard_normal((a.shape[-2], 1))

    def loss(xp, x):
        if name == "svd":
            vectors, values, _ = xp.linalg.svd(x, full_matrices=False)
        else:
            values, vectors = getattr(xp.linalg, name)(x)
        shares = xp.asarray(weights) * xp.abs(vectors) ** 2
        return xp.sum(shares * xp.real(xp.sin(values))[:, None, :])

    expected = torch.func.grad(partial(loss, torch))(torch.asarray(a))
    assert_near(lw.grad(partial(loss, lw))(lw.asarray(a)), expected.numpy(), 1e-11)


# The extra vectors of a full svd


@pytest.mark.parametrize("shape", [(4, 3), (2, 3)])
def test_one_extra_vector_has_an_exact_derivative(rng, shape):
    assert_derivatives(rng, quietly(svd), rng.standard_normal(shape))


def test_extra_vectors_stay_orthonormal_and_do_not_turn_among_themselves(rng):
    a, da = rng.standard_normal((2, 6, 2))
    spin = np.asarray(svd(a).U.mT @ forward(svd, a, da).U)
    assert_near(spin, -spin.T, 1e-14)
    assert_near(spin[2:, 2:], np.zeros((4, 4)), 1e-14)


def test_the_values_of_a_full_svd(rng):
    a = rng.standard_normal((7, 3))
    u, _, vh = np.linalg.svd(a, full_matrices=False)
    assert_near(lw.grad(lambda x: lw.sum(svd(x).S))(lw.asarray(a)), u @ vh, 1e-14)


# Ties


def polar_factor(a):
    u, _, vh = svd(a, full_matrices=False)
    return (u @ vh,)


@pytest.mark.parametrize("decompose", [eigh, eig])
def test_tie_elsewhere(rng, decompose):
    def top(a):
        return (lw.real(decompose(a).eigenvectors[:, 2]),)

    da = np.array([[0.0, 0, 1], [0, 0, 0], [1, 0, 0]])
    assert_both_modes(rng, top, np.diag([2.0, 2, 7]), da, (np.array([0.2, 0, 0]),), 1e-15)


def test_tie_in_a_smooth_function(rng):
    da, expected = np.array([[0.0, 1], [0, 0]]), np.array([[0, 1 / 6], [-1 / 6, 0]])
    assert_both_modes(rng, polar_factor, 3 * np.eye(2), da, (expected,), 1e-15)


@every_precision
def test_rotated_ties_in_eigh(rng, dtype):
    def smooth(a):
        w, v = FUNCTIONS["eigh"](a)
        clusters = projector(v[..., :3]), projector(v[..., 4:])
        return *clusters, v[..., 3], w[..., 3], lw.sum(lw.exp(w), axis=-1)

    assert_derivatives(rng, smooth, with_eigenvalues(rng, [-1, -1, -1, 0.5, 2, 2]), dtype)


@every_precision
def test_rotated_ties_in_eig(rng, dtype):
    def smooth(a):
        w, v = eig(a)
        return v[..., 2], w[..., 2], lw.sum(lw.exp(w), axis=-1)

    basis = np.eye(5) + 0.1 * rng.standard_normal((8, 5, 5))
    assert_derivatives(rng, smooth, basis * [-1, -1, 0.5, 2, 2] @ np.linalg.inv(basis), dtype)


@every_precision
@pytest.mark.parametrize("shape", [(4, 4), (6, 4), (4, 7), (300, 4)])
def test_rotated_ties_in_svd(rng, dtype, shape):
    def smooth(a):
        u, s, vh = svd(a, full_matrices=False)
        clusters = projector(u[..., :4, :3]), projector(vh.mT[..., :3])
        return *polar_factor(a), *clusters, vh[..., 3, :], lw.sum(lw.log(s), axis=-1)

    assert_derivatives(rng, smooth, with_singular_values(rng, [3, 3, 3, 1], shape), dtype)


def test_ties_of_complex_matrices(rng):
    def smooth(a):
        w, v = FUNCTIONS["eigh"](a)
        values, vectors = eig(a)
        simple = v[..., 2], vectors[..., 2], lw.sum(lw.exp(values), axis=-1)
        return *simple, projector(v[..., :2]), lw.sum(lw.exp(w), axis=-1), *polar_factor(a)

    q = np.linalg.qr(random_like(rng, [np.zeros((8, 5, 5), complex)])[0]).Q
    assert_derivatives(rng, smooth, q * [-1, -1, 0.5, 2, 2] @ q.conj().mT)


@every_precision
@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("size", [2, 3, 6])
@pytest.mark.parametrize(("defective", "split"), [(0, 0), (1, 0), (1, 1e-9)])
def test_simple_eigenpairs_beside_a_defective_one(rng, size, defective, split, kind, dtype):
    """In triangular form, at any place on the diagonal, and in a random basis."""

    def simple(a):
        w, v = eig(a)
        return w[..., 0], w[..., -1], v[..., 0], v[..., -1], eigvals(a)[..., -1]

    n = size + 2
    (noise,) = random_like(rng, [np.zeros((2, 8, n, n), kind)])
    diagonals = rng.permuted(
        np.tile([-3, 4, *(defective + split * np.arange(size))], (8, 1)), axis=1
    )
    t = np.triu(noise[0], 1) + diagonals[:, None, :] * np.eye(n)
    q = np.linalg.qr(noise[1]).Q
    assert_derivatives(rng, simple, np.concatenate([t, t.mT, q @ t @ q.conj().mT]), dtype)


def test_refined_eigenpairs_keep_their_second_derivatives(rng):
    """Two eigenvalues are so close that V is ill-conditioned, and the third is refined."""

    def top(a):
        w, v = eig(a)
        return w[..., -1], v[..., -1]

    q = np.linalg.qr(rng.standard_normal((4, 3, 3))).Q
    a, da = q @ [[1, 1, 1], [0, 1.001, 1], [0, 0, 3]] @ q.mT, rng.standard_normal((4, 3, 3))
    cotangents = random_like(rng, top(a))
    for first in (lambda x: forward(top, x, da), lambda x: (reverse(top, x, cotangents),)):
        assert_both_modes(rng, first, a, da, differences(first, a, da), 1e-6)


def test_badly_scaled_matrices_keep_their_derivatives(rng):
    a, da = rng.standard_normal((2, 50, 5, 5))
    weights = 2.0 ** rng.permutation([-20, -10, 0, 10, 20])
    similar = np.outer(weights, 1 / weights)
    assert_near(forward(eigvals, a * similar, da * similar), forward(eigvals, a, da), 1e-12)


def test_close_values_of_a_tall_matrix_are_not_tied(rng):
    def vh(x):
        return svd(x, full_matrices=False).Vh

    a = with_singular_values(rng, [1, 0.995], (10_000, 2))[0]
    da = a[:, ::-1] * [1, 2]
    actual = forward(vh, a.astype("float32"), da.astype("float32"))
    assert_near(actual, differences(vh, a, da, 1e-6), 1e-3)


@every_precision
@pytest.mark.parametrize("shape", [(4, 4), (6, 4), (4, 7)])
def test_the_range_of_a_rank_deficient_matrix(rng, dtype, shape):
    def leading(a):
        u, s, vh = svd(a)
        return u[..., :2], s[..., :2], vh[..., :2, :], projector(u[..., 2:])

    assert_derivatives(rng, leading, with_singular_values(rng, [3, 1], shape), dtype)


@every_case
@every_precision
def test_everything_is_finite_at_ties(rng, f, shape, dtype):
    values = np.resize([2, 0, 2], min(shape))
    repeated = with_singular_values(rng, values, shape, symmetric=shape[0] == shape[1])
    a = np.stack([np.zeros(shape), np.eye(*shape), np.ones(shape), *repeated])
    assert_finite_to_second_order(rng, f, a.astype(dtype))


# Failed matrices


@every_case
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_failed_matrix_spoils_only_its_own_derivative(rng, f, shape, bad):
    a, da = rng.standard_normal((2, 3, *shape))
    cotangents = random_like(rng, f(a))
    before = *forward(f, a, da), reverse(f, a, cotangents)
    a[1, 0, 0] = bad
    after = *forward(f, a, da), reverse(f, a, cotangents)
    for x, y in zip(before, after, strict=True):
        assert_same(y[::2], x[::2])
    for result, tangent in zip(f(a), after[:-1], strict=True):
        assert_same(lw.isnan(tangent), lw.isnan(result))
    assert np.isnan(np.asarray(after[-1])[1, 0, 0])


@pytest.mark.parametrize(
    "decompose", [eigh, eigvalsh, eig, eigvals, svd, svdvals, schur, hessenberg]
)
def test_a_failed_matrix_can_be_masked_out(rng, decompose):
    def loss(shared, batch):
        result, status = decompose(batch + shared + shared.mT, with_status=True)
        total = 0
        for x in lw.tree.leaves(result):
            ok = lw.reshape(status == 0, (-1,) + (1,) * (x.ndim - 1))
            total = total + lw.sum(lw.real(lw.sin(lw.where(ok, x, 0))))
        return total

    def derivatives(batch):
        gradient = lw.grad(partial(loss, batch=batch))
        return gradient(shared), forward(gradient, shared, step), reverse(gradient, shared, step)

    shared, step = map(lw.asarray, rng.standard_normal((2, 3, 3)))
    batch = with_eigenvalues(rng, [1, 2, 4])[:3]
    batch[1] = np.nan
    assert_near(derivatives(batch), derivatives(batch[::2]), 1e-13)


@pytest.mark.parametrize("dtype", [float, complex])
def test_an_indefinite_b_can_be_masked_out(rng, dtype):
    def loss(shared, b):
        (w, v), status = eigh(shared, b + shared / 10, UPLO="L", with_status=True)
        v = lw.where((status == 0)[:, None, None], v, 0)
        return lw.sum(lw.where((status == 0)[:, None], w, 0) ** 2) + lw.sum(lw.real(lw.sin(v)))

    def derivatives(b):
        gradient = lw.grad(partial(loss, b=b))
        return gradient(shared), forward(gradient, shared, step), reverse(gradient, shared, step)

    shared, step = map(lw.asarray, random_like(rng, np.zeros((2, 3, 3), dtype)))
    b = np.array([np.diag([1.0, 2, 3]), -np.eye(3), np.eye(3)])
    assert_near(derivatives(b), derivatives(b[::2]), 1e-13)


@pytest.mark.parametrize("decompose", [eigh, eigvalsh, eig, eigvals, svd, svdvals, schur])
def test_zero_stays_zero_on_a_matrix_that_did_not_converge(rng, decompose):
    f, a = quietly(decompose, max_sweeps=1), with_eigenvalues(rng, [1, 2, 4, 8, 9])
    zeros = tuple(np.zeros_like(np.asarray(x)) for x in f(a))
    assert np.isnan(np.asarray(f(a)[0])).all()
    assert_near(forward(f, a, 0 * a), zeros, 0)
    assert_near(reverse(f, a, zeros), 0 * a, 0)


def test_a_matrix_with_dependent_eigenvectors_is_like_a_failed_one(rng):
    a = np.stack([np.eye(4, k=1), np.diag([1.0, 2, 3, 4])])
    for weight, expected in (0, 0), (1, np.nan):
        gradient = reverse(eigvals, a, np.full((2, 4), [[weight], [1]], complex))
        assert_same(gradient, np.stack([np.full((4, 4), expected), np.eye(4)]))


@pytest.mark.parametrize("decompose", [eigvalsh, eigvals, svdvals])
def test_a_failure_is_reported_once(decompose):
    with pytest.warns(lw.LinAlgWarning, match=decompose.__name__) as warnings:
        lw.grad(lambda a: lw.sum(lw.real(decompose(a))))(lw.full((2, 2), np.nan))
    assert len(warnings) == 1
