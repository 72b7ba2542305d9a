"""Factorisations and solves are backward stable, and independent of the rest of their batch."""

import functools

import numpy as np
import pytest
import scipy.io

import backward_errors
import lanewise as lw
from backward_errors import _norm, _orthogonality, _ratio, _widen
from calculus import assert_trees_close
from families import mixed_batch
from lanewise.linalg import Status

SQUARES = [(n, n) for n in (1, 2, 3, 5, 8, 16)]
RECTANGLES = [(1, 4), (5, 1), (4, 9), (11, 3)]


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def dtype(request):
    return np.dtype(request.param)


@functools.cache
def hard_matrices(shape, dtype):
    a = mixed_batch(shape, dtype, each=3 if max(shape) < 16 else 1)[0]
    a[::2] *= -1  # for negative zeros
    return a


def attempt(name, *args, **options):
    """The results as NumPy arrays, and then the status."""
    result, status = getattr(lw.linalg, name)(*args, with_status=True, **options)
    return [np.asarray(x) for x in (*(result if isinstance(result, tuple) else [result]), status)]


def adjoint(a):
    return a.conj().mT


def product_error(a, *factors):
    product = functools.reduce(np.matmul, map(_widen, factors))
    return _ratio(_widen(a) - product, _norm(_widen(a)), max(a.shape[-2:]), a.dtype)


def right_hand_sides(a):
    """At the matrix's scale if that is small, so that most solutions are representable."""
    b = np.random.default_rng(0).standard_normal((*a.shape[:-1], 2))
    return (b * np.minimum(np.abs(a).max(axis=(-2, -1), keepdims=True), 1)).astype(a.dtype)


def assert_solves(a, b, x, status, share):
    """Where the status is OK and x is representable, which is in at least `share` of the batch."""
    assert np.isin(status, [Status.OK, Status.SINGULAR]).all()
    assert np.isnan(x[status != Status.OK]).all()
    judged = np.isfinite(x).all(axis=(-2, -1))
    assert judged.mean() >= share
    system = (np.broadcast_to(y, (len(x), *y.shape[-2:]))[judged] for y in (a, b, x))
    assert (backward_errors.solve(*system) < 20).all()


def assert_solvers_stable(a, share):
    b, identity = right_hand_sides(a), np.eye(a.shape[-1], dtype=a.dtype)
    x, status = attempt("solve", a, b)
    assert_solves(a, b, x, status, share)
    assert_solves(a, identity, *attempt("inv", a), share)
    factors = lw.linalg.lu_factor(a)
    assert_solves(a, b, *attempt("lu_solve", factors, b), share)
    if a.shape[-1] <= 16:
        np.testing.assert_equal(attempt("lu_solve", factors, b), [x, status])
    assert_solves(adjoint(a), b, *attempt("lu_solve", factors, b, "C"), share)
    assert_solves(np.triu(a), b, *attempt("solve_triangular", a, b), share / 2)
    assert_solves(np.tril(a), b, *attempt("solve_triangular", a, b, lower=True), share / 2)


def assert_factorisations_stable(a):
    p, lower, upper, status = attempt("lu", a)
    assert not status.any()
    assert (product_error(a, p.astype(a.dtype) @ lower, upper) < 20).all()
    assert np.abs(lower).max() <= (1 if a.dtype.kind == "f" else 1.42)
    for mode in ("complete", "reduced")[a.shape[-2] <= a.shape[-1] :]:
        q, r, status = attempt("qr", a, mode=mode)
        assert not status.any()
        assert (np.maximum(product_error(a, q, r), _orthogonality(q, a.dtype)) < 20).all()
        assert not np.tril(r, -1).any()
        assert not np.diagonal(r, 0, -2, -1).imag.any()
    np.testing.assert_array_equal(lw.linalg.qr(a, mode="r"), r)


def gram(a):
    """Positive semidefinite matrices with the scales of `a`, and twice its grading."""
    wide = _widen(a)
    size = np.abs(wide).max(axis=(-2, -1), keepdims=True)
    return (wide @ adjoint(wide) / np.where(size > 0, size, 1)).astype(a.dtype)


def assert_cholesky_stable(a):
    """It may fail only on a matrix that is within rounding of a singular one."""
    h = gram(a)
    factor, status = attempt("cholesky", h)
    ok = status == Status.OK
    assert (product_error(h[ok], factor[ok], adjoint(factor[ok])) < 20).all()
    assert (status[~ok] == Status.NOT_POSITIVE_DEFINITE).all()
    assert np.isnan(factor[~ok]).all()
    values = np.linalg.eigvalsh(h[~ok].astype(complex))
    assert (values[:, 0] <= 2 * h.shape[-1] * np.finfo(h.dtype).eps * values[:, -1]).all()
    b = right_hand_sides(h[ok])
    if ok.any():
        assert_solves(h[ok], b, *attempt("cho_solve", (factor[ok], True), b), 0.5)


def assert_all_stable(a, share=0):
    assert_factorisations_stable(a)
    assert_solvers_stable(a, share)
    assert_cholesky_stable(a)


@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_hard_families(shape, dtype):
    assert_all_stable(hard_matrices(shape, dtype), share=0.5)


@pytest.mark.parametrize("shape", RECTANGLES, ids=str)
def test_hard_rectangles(shape, dtype):
    assert_factorisations_stable(hard_matrices(shape, dtype))


def test_hard_families_on_each_instruction_set(isa, dtype):
    assert_all_stable(hard_matrices((4, 4), dtype), share=0.5)


def test_lapack_hard_matrices(data_dir, dtype):
    kinds = ("real", "complex") if np.dtype(dtype).kind == "c" else ("real",)
    with np.load(data_dir / "lapack_eig.npz") as archive:
        names = [x for x in archive if x.startswith(kinds) and not x.endswith("eigenvalues")]
        matrices = [archive[name].astype(dtype) for name in names]
    assert len(matrices) >= 39
    for n in {len(a) for a in matrices}:
        assert_all_stable(np.stack([a for a in matrices if len(a) == n]))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bfwa62", "complex64"),
        ("bfwa62", "float64"),
        ("west0067", "float32"),
        ("west0067", "complex128"),
        ("olm500", "float32"),
    ],
)
def test_matrices_from_applications(data_dir, name, dtype):
    a = scipy.io.mmread(data_dir / f"{name}.mtx", spmatrix=False).toarray().astype(dtype)[None]
    assert_all_stable(a)
    assert np.isfinite(lw.linalg.inv(a)).all()


def test_least_squares_fits_diffusion_tensors(data_dir):
    with np.load(data_dir / "diffusion_mri.npz") as scan:
        signal, b, g = scan["signal"], scan["bvals"], np.nan_to_num(scan["bvecs"])
    weights = -b[:, None] * (g[:, :, None] * g[:, None, :]).reshape(-1, 9)
    design, logs = np.column_stack([weights, np.ones(len(b))]), np.log(np.maximum(signal, 1.0))
    fit = lw.linalg.lstsq(design, logs[..., None])
    expected = np.linalg.lstsq(design, logs.reshape(1000, -1).T)[0].T
    assert fit.rank == 7
    assert_trees_close(lw.reshape(fit.x, (1000, 10)), expected, 1e-11)


@pytest.mark.parametrize("shape", [(5, 5), (4, 9), (11, 3)], ids=str)
def test_least_squares_is_backward_stable(shape, dtype):
    """The residual is orthogonal to the range, up to the errors of rounding and of the cutoff."""
    a = hard_matrices(shape, dtype)
    b = (right_hand_sides(a) * np.sqrt(np.abs(a).max(axis=(1, 2), keepdims=True).clip(1))).astype(
        dtype
    )
    x, _, rank, _, status = attempt("lstsq", a, b)
    assert not status.any()
    np.testing.assert_array_equal(rank, lw.linalg.matrix_rank(a))
    a, b, x = (y.astype(np.clongdouble) for y in (a, b, x))
    size = _norm(a) * (_norm(a) * _norm(x) + _norm(b))
    assert (_ratio(adjoint(a) @ (b - a @ x), size, max(shape), dtype) < 20).all()


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_the_norms_of_a_zero_matrix_have_no_slope(order, dtype):
    assert not np.any(lw.grad(lw.linalg.matrix_norm)(np.zeros((2, 3), dtype), ord=order))


def test_rcond_is_a_share_of_the_largest_singular_value(dtype):
    eps = np.finfo(dtype).eps
    a = np.diag([1, 0.25, 2 * eps, eps / 2]).astype(dtype)
    fit = lw.linalg.lstsq(a, a.diagonal(), rcond=[0.5, 0.1, -1, 0])
    assert fit.rank.tolist() == [1, 2, 3, 4]
    np.testing.assert_allclose(fit.x, np.tri(4), rtol=4 * eps)
    assert lw.linalg.lstsq(a, a.diagonal()).rank == 2
    fit = lw.linalg.lstsq(np.ones((3, 2), dtype), np.array([1, 2, 3], dtype), rcond=-1)
    np.testing.assert_allclose(fit.x, [1, 1], rtol=8 * eps)


def test_least_squares_at_the_ends_of_the_range(dtype):
    info = np.finfo(dtype)
    huge, tiny = info.max / 2, info.smallest_subnormal * 16

    def check(found, expected):
        np.testing.assert_allclose(found, expected, rtol=16 * info.eps)

    for size in huge, tiny:
        a = np.full((8, 8), size, dtype)
        assert lw.linalg.matrix_rank(a) == 1
        check(lw.linalg.lstsq(a, a[0]).x, np.full(8, 1 / 8))
        fit = lw.linalg.lstsq(np.eye(2, dtype=dtype) * size, np.array([size, 2 * size], dtype))
        check(fit.x, [1, 2])
        check(fit.s, [size, size])
    check(lw.linalg.pinv(np.full((2, 2), info.max, dtype)) * info.max, np.full((2, 2), 1 / 4))
    b = np.array([[huge, tiny], [huge, tiny], [3, 0]], dtype)
    fit = lw.linalg.lstsq(np.eye(3, 2, dtype=dtype), b)
    check(fit.x, b[:2])
    check(fit.residuals, [9, 0])
    graded = np.array([1, tiny], dtype)
    check(lw.linalg.lstsq(np.diag(graded), graded, rcond=0).x, [1, 1])


@pytest.mark.parametrize("n", [1, 3, 8, 16])
def test_determinants_are_the_products_of_the_pivots(n, dtype):
    """At the extreme scales, those are far outside the range of the type."""
    a, eps = hard_matrices((n, n), dtype), np.finfo(dtype).eps
    factors, pivots, _ = attempt("lu_factor", a)
    diagonal = np.diagonal(factors, 0, -2, -1).astype(np.clongdouble)
    exact = diagonal.prod(axis=-1) * (-1) ** (pivots != np.arange(n)).sum(axis=-1)
    with np.errstate(all="ignore"):
        logarithm = np.log(np.abs(diagonal)).sum(axis=-1)
        phase = np.sign(diagonal).prod(axis=-1) * (-1) ** (pivots != np.arange(n)).sum(axis=-1)
    sign, found, status = attempt("slogdet", a)
    assert not status.any()
    np.testing.assert_allclose(sign, phase, rtol=0, atol=2 * n * eps)
    np.testing.assert_allclose(found, logarithm, rtol=2 * eps, atol=2 * n * eps)
    fits = logarithm < np.log(np.finfo(dtype).max) - 1
    det = np.asarray(lw.linalg.det(a))
    np.testing.assert_allclose(det[fits], exact[fits], rtol=2 * n * eps, atol=np.finfo(dtype).tiny)
    assert np.isinf(det[logarithm > np.log(np.finfo(dtype).max) + 1]).all()


def result_bytes(a, h, b):
    """One row of bytes for each item, with every result and status. So signs of zeros count."""
    parts = [
        *attempt("qr", a, mode="complete"),
        *attempt("qr", a[:, :, :2], mode="complete"),
        *attempt("lu", a[:, :2]),
        *attempt("solve", a, b),
        *attempt("solve_triangular", a, b, lower=True),
        *attempt("solve_triangular", a, b, unit_diagonal=True),
        *attempt("lu_solve", attempt("lu_factor", a)[:2], b, "T"),
        *attempt("lstsq", a, b),
        *attempt("cholesky", h),
        *attempt("cholesky", a, UPLO="U"),
        *(part for name in ("inv", "det", "slogdet", "cholesky") for part in attempt(name, a)),
        lw.nan_to_num(lw.grad(lambda x: lw.sum(lw.real(lw.linalg.det(x, with_status=True)[0])))(a)),
    ]
    return np.hstack([np.ascontiguousarray(x).reshape(len(a), -1).view(np.uint8) for x in parts])


@pytest.mark.parametrize("n", [3, 16])
def test_bits_depend_on_nothing_else_in_the_batch(isa, threads, n, dtype, rng):
    a = hard_matrices((n, n), dtype).copy()
    batch = a, gram(a) if n < 16 else a + adjoint(a), right_hand_sides(a)
    for i, x in enumerate(batch):
        x[i::11, 1, 1], x[i + 3 :: 11, 0, 1] = np.inf, -np.nan
    expected = result_bytes(*batch)
    threads(1)
    for chosen in (rng.permutation(len(a)), rng.integers(len(a), size=37), *np.arange(12)[:, None]):
        np.testing.assert_array_equal(result_bytes(*(x[chosen] for x in batch)), expected[chosen])


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize(("m", "n", "k"), [(20, 3, 1), (3, 20, 1), (256, 16, 2)])
def test_least_squares_with_a_shared_matrix_has_the_same_bits_in_any_batch(m, n, k, real, rng):
    a, b = rng.standard_normal((m, n), real), rng.standard_normal((60000 // max(m, n), m, k), real)
    whole = attempt("lstsq", a, b)[:2]
    for count in 1, 10:
        for found, expected in zip(attempt("lstsq", a, b[:count])[:2], whole, strict=True):
            assert found.tobytes() == expected[:count].tobytes()


def test_a_shared_matrix_gives_the_bits_of_a_repeated_one(dtype):
    a = hard_matrices((5, 5), dtype)
    b = np.stack([right_hand_sides(a), a[..., :2]])
    repeated = attempt("solve", np.stack([a, a]), b)
    assert [x.tobytes() for x in attempt("solve", a, b)] == [x.tobytes() for x in repeated]
