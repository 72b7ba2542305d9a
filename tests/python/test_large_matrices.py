"""LAPACK and BLAS keep the conventions of the lane kernels, which serve as their reference."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

import backward_errors
import lanewise as lw
from families import mixed_batch
from lanewise import _core
from lanewise.linalg import Status
from samples import assert_close, assert_same, random_array, scrambled
from test_systems_accuracy import assert_all_stable, hard_matrices

N = 19
la = lw.linalg
every_dtype = pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])


@pytest.fixture(autouse=True)
def provider(threads):
    threads(1)  # the provider's threads spin, which is slow on a busy machine
    if not _core.lapack_provider()["origin"]:
        pytest.skip("there is no LAPACK")


@contextmanager
def lapack(policy):
    _core.set_lapack_policy(policy)
    try:
        yield
    finally:
        _core.set_lapack_policy("where faster")


def run(policy, f, *inputs):
    """The list of results, and the status."""
    with lapack(policy):
        result, status = f(*inputs, with_status=True)
    return [*map(np.asarray, result if isinstance(result, tuple) else [result])], status.tolist()


def check_agreement(f, *inputs):
    """The first matrix is an ordinary one. Returns the status."""
    results, status = run("where allowed", f, *inputs)
    references, reference_status = run("never", f, *inputs)
    assert status == reference_status
    assert not np.array_equal(results[-1], references[-1], equal_nan=True) or not np.array_equal(
        results[0], references[0], equal_nan=True
    ), "LAPACK was not used"
    tolerance = np.finfo(inputs[0].dtype).eps ** 0.5
    for result, reference in zip(results, references, strict=True):
        assert result.dtype == reference.dtype
        for x, y in zip(result, reference, strict=True):
            size = np.abs(y[np.isfinite(y)]).max(initial=0)
            np.testing.assert_allclose(x, y, rtol=0, atol=3 * tolerance * size)
    return status


def with_hazards(a):
    """As it is, with a NaN, with an infinity, and at both ends of the range."""
    info = np.finfo(a.dtype)
    batch = np.stack([a, a, a, a * (info.tiny / info.eps), a * (info.max * info.eps)])
    batch[1, 1, 1], batch[2, -1, 1], batch[2, 1, -1] = np.nan, np.inf, np.inf
    return batch


HAZARDS = [Status.OK, Status.NOT_FINITE, Status.NOT_FINITE, Status.OK, Status.OK]


def definite(rng, n, dtype):
    a = random_array(rng, (n, n), dtype)
    return a @ a.conj().T + np.eye(n, dtype=dtype)


@every_dtype
@pytest.mark.parametrize("shape", [(N, N), (45, N), (N, 30), (300, 2)])
def test_rectangular_decompositions(rng, dtype, shape):
    a = with_hazards(random_array(rng, shape, dtype))
    a[0, 0, 0] = -0.0
    reduced_svd = partial(la.svd, full_matrices=False)
    for f in [reduced_svd, la.svdvals, la.qr, partial(la.qr, mode="r")]:
        assert check_agreement(f, a) == HAZARDS
    assert check_agreement(partial(la.qr, mode="complete"), a[:2]) == HAZARDS[:2]
    factors, _ = run("where allowed", la.svd, a[:1])
    assert [x.shape[1:] for x in factors] == [(shape[0],) * 2, (min(shape),), (shape[1],) * 2]
    if max(shape) < 100:
        assert backward_errors.svd(a[:1], *factors) < 20


@every_dtype
def test_eigenproblems(rng, dtype):
    a = with_hazards(random_array(rng, (N, N), dtype))
    unbalanced, hessenberg = partial(la.eig, balance=False), partial(la.hessenberg, calc_q=True)
    for f in [la.eig, la.eigvals, unbalanced, hessenberg, la.hessenberg]:
        assert check_agreement(f, a) == HAZARDS


@every_dtype
def test_schur_forms(rng, dtype):
    """The order along the diagonal is the iteration's own, so these are not compared."""
    a = with_hazards(random_array(rng, (N, N), dtype))
    (t, z), status = run("where allowed", la.schur, a)
    assert status == HAZARDS and np.isnan(t[1:3]).all() and np.isnan(z[1:3]).all()
    for i, scale in [(0, 1), (3, np.abs(a[3]).max()), (4, np.abs(a[4]).max())]:
        assert_close(z[i] @ (t[i] / scale) @ z[i].conj().T, a[i] / scale, ulps=20, scale=N)
        assert not np.tril(t[i], -1 if "complex" in dtype else -2).any()
        for k in np.flatnonzero(np.diag(t[i], -1)):
            assert t[i, k, k] == t[i, k + 1, k + 1] and -1 <= t[i, k + 1, k] / t[i, k, k + 1] < 0
        anchors = z[i][np.abs(z[i]).argmax(axis=0), range(N)]
        assert (anchors.real > 0).all() and not anchors.imag.any()


@every_dtype
def test_real_matrices_have_exact_conjugate_pairs_and_balancing_saves_eigenvalues(rng, dtype):
    a = random_array(rng, (N, N), dtype)
    weights = 2.0 ** rng.integers(-20, 20, N)
    spread = (a * weights[:, None] / weights).astype(dtype)
    (values, vectors), _ = run("where allowed", la.eig, np.stack([a, spread]))
    assert_close(values[1], values[0], ulps=50, scale=N)
    if "float" in dtype:
        lower = np.flatnonzero(values[0].imag < 0)
        assert len(lower) > 0 and not vectors[0][:, values[0].imag == 0].imag.any()
        assert np.array_equal(values[0, lower], values[0, lower + 1].conj())
        assert np.array_equal(vectors[0][:, lower], vectors[0][:, lower + 1].conj())


@every_dtype
@pytest.mark.parametrize("f", [la.eigh, la.eigvalsh, la.cholesky])
def test_hermitian_input(rng, dtype, f):
    a = definite(rng, N, dtype)
    assert check_agreement(f, with_hazards(a / N)) == HAZARDS
    skew = np.zeros_like(a)
    skew[5, 2], skew[2, 5] = 1, -1
    shifted = [a + np.abs(a).max() * size * skew for size in (0.001, 0.004, 0.006)]
    indefinite = Status.NOT_POSITIVE_DEFINITE if f is la.cholesky else Status.OK
    expected = [Status.OK, Status.OK, Status.NOT_HERMITIAN, indefinite]
    assert check_agreement(f, np.stack([*shifted, a - 2 * np.eye(N, dtype=dtype)])) == expected
    for uplo, read in [("L", np.tri(N, dtype=bool)), ("U", np.tri(N, dtype=bool).T)]:
        half = np.where(read, a, np.nan)[None]
        assert check_agreement(partial(f, UPLO=uplo), half) == [Status.OK]


def systems(rng, dtype):
    """The hazards, a singular matrix, two with pivots at the ends of the range, and overflow."""
    a = random_array(rng, (N, N), dtype) + 3 * np.eye(N, dtype=dtype)[::-1]
    huge = np.finfo(dtype).max / 2
    more = np.stack([a, a, a / np.abs(a).max() * huge, np.eye(N, dtype=dtype) - np.tri(N, k=-1)])
    more = more.astype(dtype)
    more[3, :, -1] = huge / 100  # doubles at each step
    more[0, :, 7] = 0
    more[1, :, 0] *= np.finfo(dtype).tiny / 16
    more[2] = np.triu(more[2][::-1])
    return np.concatenate([with_hazards(a), more])


@every_dtype
def test_linear_systems(rng, dtype):
    a, b = systems(rng, dtype), random_array(rng, (N, 3), dtype)
    expected = [*HAZARDS, Status.SINGULAR, Status.OK, Status.OK, Status.NOT_FINITE]
    assert check_agreement(la.inv, a[:6]) == expected[:6]
    assert check_agreement(la.solve, a, b[:, 0] / 2**20) == expected
    b[4, 1] = np.nan
    assert check_agreement(la.solve, a[:6], b) == expected[:6]
    for f in [la.det, la.slogdet]:
        assert check_agreement(f, a) == [*HAZARDS, *[Status.OK] * 3, Status.NOT_FINITE]


@every_dtype
@pytest.mark.parametrize("shape", [(N, N), (70, 37), (N, 30), (300, N)])
def test_lu(rng, dtype, shape):
    """LAPACK measures a complex pivot by |re| + |im|, which agrees with ours on the axes."""
    a = random_array(rng, shape, dtype)
    if "complex" in dtype:
        a = (a.real * 1j ** rng.integers(0, 4, shape[1])).astype(dtype)
    batch = np.concatenate([with_hazards(a), np.where(np.arange(shape[1]) == 7, 0, a)[None]])
    assert check_agreement(la.lu_factor, batch) == [*HAZARDS, Status.OK]


@every_dtype
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("unit", [False, True])
def test_triangular_systems(rng, dtype, lower, unit):
    a = random_array(rng, (4, N, N), dtype) / 4 + 2 * np.eye(N, dtype=dtype)
    read = np.tri(N, k=-unit, dtype=bool)
    a = np.where(read if lower else read.T, a, np.nan)
    a[1, 3, 3], a[2, 6, 4], a[2, 4, 6], a[3, -1, -1] = 0, np.inf, np.inf, np.finfo(dtype).max / 2
    f = partial(la.solve_triangular, lower=lower, unit_diagonal=unit)
    expected = [Status.OK, Status.OK if unit else Status.SINGULAR, Status.NOT_FINITE, Status.OK]
    for columns in (1, 5):
        assert check_agreement(f, a, random_array(rng, (N, columns), dtype)) == expected


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_the_gradient_of_det_at_any_rank(rng, dtype):
    a = random_array(rng, (3, N, N), dtype)
    a[1, :, 7] = 0
    a[2, 3] = a[2, 4] + a[2, 5]
    gradient = lw.vmap(lw.grad(lambda x: lw.real(la.det(x))))
    with lapack("never"):
        expected = np.asarray(gradient(a))
    with lapack("where allowed"):
        for found, wanted in zip(np.asarray(gradient(a)), expected, strict=True):
            assert np.abs(found - wanted).max() < 1e-10 * np.abs(wanted).max()


@pytest.mark.parametrize(("dtype", "n"), [("float32", 70), ("complex64", 40), ("float64", 27)])
def test_accuracy_on_the_hard_families(dtype, n):
    general, _ = mixed_batch((n, n), dtype, each=1)
    hermitian, _ = mixed_batch((n, n), dtype, each=1, symmetric=True)
    for f, judge, a in [
        (la.eigh, backward_errors.eigh, hermitian),
        (la.svd, backward_errors.svd, general),
        (partial(la.eig, balance=False), backward_errors.eig, general),
    ]:
        factors, status = run("where allowed", f, a)
        assert not any(status) and judge(a, *factors).max() < 20


@every_dtype
def test_systems_on_the_hard_families(dtype):
    with lapack("where allowed"):
        assert_all_stable(hard_matrices((N, N), np.dtype(dtype)), share=0.5)


@pytest.mark.parametrize(("dtype", "n"), [("float32", 300), ("complex64", 132)])
def test_accuracy_where_the_routines_work_in_blocks(rng, dtype, n):
    a, spd = random_array(rng, (n, n), dtype), definite(rng, n, dtype)
    assert backward_errors.eigh(spd, *la.eigh(spd)) < 20
    assert backward_errors.svd(a, *la.svd(a)) < 20
    assert backward_errors.eig(a, *la.eig(a)) < 20

    (q, r), (t, z), (p, lower, upper) = la.qr(a), la.schur(a), la.lu(a)
    factor, inverse, identity = la.cholesky(spd), la.inv(a), np.eye(n)
    norm = partial(np.linalg.norm, ord=1)
    for factors, product, size in [
        ((q, r), a, norm(a)),
        ((q.mT.conj(), q), identity, 1),
        ((z, t, z.mT.conj()), a, norm(a)),
        ((p, lower, upper), a, norm(a)),
        ((factor, factor.mT.conj()), spd, norm(spd)),
        ((a, inverse), identity, norm(a) * norm(inverse)),
    ]:
        found = np.linalg.multi_dot([np.asarray(x).astype(np.complex128) for x in factors])
        assert norm(found - product) < 20 * n * np.finfo(dtype).eps * size


@pytest.mark.parametrize("count", [1, 3, 40])
def test_steps_of_a_fused_region(rng, count):
    def f(a, b):
        factor = la.cholesky(2 * a)
        return la.solve_triangular(factor, b + 1, lower=True), la.eigvalsh(a.mT)

    a = np.stack([definite(rng, N, "complex128") for _ in range(count)])
    b = random_array(rng, (N, 2), "complex128")
    with lapack("where allowed"):
        x, values = map(np.asarray, lw.jit(f)(a, b))
    assert np.allclose(np.linalg.cholesky(2 * a) @ x, b + 1)
    assert np.allclose(values, np.linalg.eigvalsh(a))


def test_what_stays_on_the_lane_kernels(rng):
    for a, options in [
        (rng.standard_normal((16, 16)), {}),
        (rng.standard_normal((256, 16)), {}),
        (rng.standard_normal((N, N)), {"max_sweeps": 1000}),
    ]:
        f = partial(la.svdvals, **options)
        assert_same(run("where allowed", f, a)[0][0], run("never", f, a)[0][0])
    _, status = la.svdvals(rng.standard_normal((100, 100)), max_sweeps=3, with_status=True)
    assert status == Status.NO_CONVERGENCE


def check_product(a, b):
    with lapack("where allowed"):
        product = lw.matmul(a, b)
    expected = a.astype(np.complex128) @ b.astype(np.complex128)
    expected = expected if a.dtype.kind == "c" else expected.real
    assert_close(product, expected.astype(a.dtype), ulps=4, scale=a.shape[-1])


def laid_out(rng, shape, dtype):
    """Mostly as BLAS can read it: in any order of axes, and with gaps between the rows."""
    if rng.random() < 0.15:
        return scrambled(rng, random_array(rng, shape, dtype))
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    room = np.array(shape) + (rng.random(len(shape)) < 0.2)
    x = random_array(rng, tuple(room[order]), dtype).transpose(np.argsort(order))
    return x[tuple(map(slice, shape))]


@every_dtype
def test_products_of_any_shape_and_layout(rng, threads, dtype):
    threads(3)
    for _ in range(100):
        m, k, n = rng.choice([1, 1, 2, 17, 70], 3)
        batch = rng.choice([1, 2, 3], rng.integers(0, 3))
        a, b = (
            laid_out(rng, (*np.where(rng.random(len(batch)) < 0.5, 1, batch), *core), dtype)
            for core in [(m, k), (k, n)]
        )
        check_product(a, b)
    for m, k, n in [(530, 20, 520), (20, 2100, 30), (600, 1100, 1)]:
        check_product(random_array(rng, (m, k), dtype), random_array(rng, (k, n), dtype))
    check_product(
        np.broadcast_to(random_array(rng, (1, 40), dtype), (40, 40)), np.eye(40, dtype=dtype)
    )
