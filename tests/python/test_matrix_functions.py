"""The values of expm, logm, sqrtm, polar and hermitian_function."""

import numpy as np
import pytest
import scipy.linalg

import lanewise as lw
from calculus import check_vmap
from families import mixed_batch
from lanewise.linalg import Status, expm, hermitian_function, logm, polar, sqrtm

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


def cosine(a, **options):
    return hermitian_function((a + lw.conj(lw.asarray(a)).mT) / 2, lw.cos, **options)


def unitary_factor(a, with_status=False):
    factors, status = polar(a, with_status=True)
    return (factors.U, status) if with_status else factors.U


FUNCTIONS = [expm, logm, sqrtm, unitary_factor, cosine]


def norm(a):
    return np.abs(a).sum(axis=-2).max(axis=-1)


def wide(a):
    return np.asarray(a).astype(np.clongdouble)


def normal(rng, shape, dtype):
    parts = rng.standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def hard_matrices(shape, dtype, each=2):
    """The hard families, with their columns turned in the complex plane if the dtype has one."""
    a = mixed_batch(shape, np.finfo(dtype).dtype, each=each)[0]
    turns = np.exp(1j * np.arange(shape[1])) if np.dtype(dtype).kind == "c" else 1
    return (a * turns).astype(dtype)


def near_one(a):
    return a[(norm(a) > 1e-3) & (norm(a) < 1e3)]


def assert_close(actual, expected, units, dtype):
    """To that many eps of each matrix's norm."""
    assert actual.dtype == lw.asarray(np.zeros(1, dtype)).dtype
    errors = norm(wide(actual) - expected) / np.maximum(norm(wide(expected)), np.finfo(dtype).tiny)
    assert errors.max() <= units * np.finfo(dtype).eps


def wide_exponential(a):
    """By the plainest method, with eleven bits or more to spare."""
    count = int(np.log2(max(norm(a).max(), 1))) + 3
    e = term = a = wide(a) / 2**count
    for k in range(2, 20):
        term = term @ a / k
        e = e + term
    for _ in range(count):
        e = e @ e + 2 * e
    return e + np.eye(a.shape[-1])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 2, 3, 8])
def test_expm_on_the_hard_families(isa, n, dtype):
    a = hard_matrices((n, n), dtype)
    a = a[norm(a) < 1e3]
    assert_close(expm(a), wide_exponential(a), 20, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "n"), [(30, 4), (3, 19), (16, 29), (3, 29), (3, 50)])
def test_expm_against_scipy_at_mixed_norms(rng, count, n, dtype):
    a = (
        normal(rng, (count, n, n), dtype)
        * np.geomspace(1e-3, 9 / n**0.5, count, dtype=dtype)[:, None, None]
    )
    assert_close(expm(a), scipy.linalg.expm(a.astype(complex)), 300, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("copies", [1, 15])
def test_expm_is_not_spoilt_by_overscaling_or_decay(copies, dtype):
    def check(a, expected, units):
        spread = np.eye(copies)
        actual = expm(np.kron(spread, a).astype(dtype))
        np.testing.assert_allclose(
            actual, np.kron(spread, expected), rtol=units * np.finfo(dtype).eps
        )

    for b in [1e4, 1e8, 1e17, 1e30]:
        check([[1, b], [0, -1]], [[np.e, b * np.sinh(1)], [0, 1 / np.e]], 20)
        check([[-b, 0], [b, -1]], [[0, 0], [b / (b - 1) / np.e, 1 / np.e]], 20)
        check(
            [[0, b], [1 / b, 0]] if b < 1e9 else [[0, b], [0, 0]],
            [[np.cosh(1), b * np.sinh(1)], [np.sinh(1) / b, np.cosh(1)]]
            if b < 1e9
            else [[1, b], [0, 1]],
            20,
        )
    check([[-60, 1], [0, -60]], np.exp(-60) * np.array([[1, 1], [0, 1]]), 200)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 2, 3, 8])
def test_sqrtm_and_logm_on_the_hard_families(isa, n, dtype):
    """A matrix may have no root, but one that is returned has a small residual."""
    eps, a = np.finfo(dtype).eps, hard_matrices((n, n), dtype)
    x, status = sqrtm(a, with_status=True)
    solved = np.asarray(status) == Status.OK
    x = wide(x)[solved]
    assert solved.mean() > (0.8 if np.dtype(dtype).kind == "c" else 0.25)
    assert (
        norm(x @ x - a[solved]) <= 30 * n * eps * np.maximum(norm(x) ** 2, norm(a[solved]))
    ).all()

    shifted = near_one(a) / norm(near_one(a))[:, None, None] + 1.25 * np.eye(n, dtype=dtype)
    assert_close(lw.asarray(shifted), wide_exponential(wide(logm(shifted))), 20 * n, dtype)
    assert (np.linalg.eigvals(np.asarray(sqrtm(shifted))).real > 0).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "n"), [(5, 4), (1, 70)])
def test_sqrtm_and_logm_are_the_principal_values(rng, count, n, dtype):
    """The eigenvalues of the logarithm come near to +-pi i, and those of the root to +-i."""
    b = normal(rng, (count, n, n), np.result_type(dtype, float))
    skew = b - b.conj().mT
    logarithm = 2.8 * skew / np.linalg.norm(skew, 2, axis=(1, 2), keepdims=True) + b / (20 * n)
    a = scipy.linalg.expm(logarithm).astype(dtype)
    assert_close(logm(a), logarithm, 50 * n, dtype)
    assert_close(sqrtm(a), scipy.linalg.expm(logarithm / 2), 50 * n, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_closed_forms(isa, rng, dtype):
    def check(f, a, expected, units=20):
        assert_close(f(np.array(a, dtype)), np.array(expected), units, dtype)

    one, shift = np.eye(3), np.eye(3, k=1)
    q = rng.standard_normal((3, 3)).astype(np.longdouble)  # so the machine's BLAS has no say in it
    for j in range(3):
        q[:, j] -= q[:, :j] @ (q[:, j] @ q[:, :j])
        q[:, j] /= np.sqrt(q[:, j] @ q[:, j])
    for basis in one, q:
        jordan = basis @ (4 * one + shift) @ basis.T
        check(sqrtm, jordan, basis @ (2 * one + shift / 4 - shift @ shift / 64) @ basis.T)
        check(logm, jordan, basis @ (np.log(4) * one + shift / 4 - shift @ shift / 32) @ basis.T)
    for scale in 2.0**-100, 2.0**100:
        check(sqrtm, scale * np.array([[5, 4], [4, 5]]), scale**0.5 * np.array([[2, 1], [1, 2]]))
        check(logm, scale * np.array([[1, 1], [0, 1]]), np.log(scale) * np.eye(2) + np.eye(2, k=1))
    check(logm, [[1, 1e30], [0, 1]], [[0, 1e30], [0, 0]])
    check(logm, [[1 + 2.0**-20]], [[np.log1p(2.0**-20)]], 4)
    check(logm, [[0, -1], [1, 0]], [[0, -np.pi / 2], [np.pi / 2, 0]])
    check(sqrtm, np.zeros((3, 3)), np.zeros((3, 3)))
    check(expm, np.zeros((3, 3)), one, 0)
    check(logm, one, np.zeros((3, 3)), 0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_jordan_block_in_any_basis(isa, rng, dtype):
    """Its Schur form takes many sweeps. The limit is that of the decompositions, 20 n eps."""
    q = np.linalg.qr(rng.standard_normal((1000, 3, 3)))[0]
    nilpotent = q @ np.eye(3, k=1) @ q.mT
    truth = np.log(4) * np.eye(3) + nilpotent / 4 - nilpotent @ nilpotent / 32
    assert_close(logm((4 * np.eye(3) + nilpotent).astype(dtype)), truth, 20 * 3, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_semidefinite_matrices_have_their_roots(rng, dtype):
    b = np.concatenate([normal(rng, (100, 6, 2), dtype), np.ones((1, 6, 2), dtype)])
    u, s, _ = np.linalg.svd(b.astype(complex), full_matrices=False)
    assert_close(
        sqrtm(b @ b.conj().mT),
        (u * s[:, None]) @ u.conj().mT,
        10 / np.finfo(dtype).eps ** 0.5,
        dtype,
    )


def test_sqrtm_keeps_small_eigenvalues_beside_large_entries(isa):
    def check(a, expected, dtype=np.complex64):
        np.testing.assert_allclose(sqrtm(np.array(a, dtype)), expected, rtol=2e-6)

    for values in [1e6, 1j], [1e7, -1 + 0j], 1j * np.logspace(0, -8, 20):
        check(np.diag(values), np.diag(np.sqrt(values)))
    check([[1j, 1e6], [0, 1j]], 1j**0.5 * np.array([[1, -5e5j], [0, 1]]))
    check(
        scipy.linalg.block_diag(1e7, [[0, 1], [-1, 0]]),
        scipy.linalg.block_diag(1e7**0.5, np.array([[1, 1], [-1, 1]]) / 2**0.5),
        np.float32,
    )
    _, status = sqrtm(np.array([[-1, 1e6], [0, 1]], np.float32), with_status=True)
    assert status == Status.NOT_POSITIVE_DEFINITE


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_negative_eigenvalues_are_on_the_upper_side_of_the_cut(rng, dtype):
    q = np.linalg.qr(normal(rng, (20, 3, 3), complex))[0]

    def spread(values):
        return (q * values) @ q.conj().mT

    a = spread([-4, -4, 1]).astype(dtype)
    assert_close(sqrtm(a), spread([2j, 2j, 1]), 50, dtype)
    assert_close(logm(a), spread(np.log([-4 + 0j, -4, 1])), 50, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (5, 2), (3, 6)])
def test_polar_on_the_hard_families(shape, dtype):
    a, unit = hard_matrices(shape, dtype), max(shape) * np.finfo(dtype).eps
    for side in "right", "left":
        u, p = map(np.asarray, polar(a, side))
        np.testing.assert_array_equal(p, p.conj().mT)
        assert (np.linalg.eigvalsh(p.astype(complex))[:, 0] >= -20 * unit * norm(a)).all()
        u, p = wide(u), wide(p)
        assert (norm((u @ p if side == "right" else p @ u) - a) <= 20 * unit * norm(a)).all()
        gram = u.conj().mT @ u if shape[0] >= shape[1] else u @ u.conj().mT
        assert norm(gram - np.eye(min(shape))).max() <= 20 * unit


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("shape", [(4, 3), (3, 4)])
def test_polar_against_scipy(rng, shape, side):
    a = normal(rng, shape, complex)
    for ours, theirs in zip(polar(a, side=side), scipy.linalg.polar(a, side), strict=True):
        assert_close(ours, theirs, 100, complex)


@pytest.mark.parametrize("dtype", DTYPES)
def test_hermitian_function(dtype):
    a = near_one(hard_matrices((4, 4), dtype))
    a = (a + a.conj().mT) / 2
    assert_close(hermitian_function(a, lw.exp), wide_exponential(a), 80, dtype)
    evolution = hermitian_function(a, lambda x: lw.exp(-0.7j * x))
    assert_close(evolution, wide_exponential(-0.7j * wide(a)), 80, np.result_type(dtype, 1j))
    assert_close(hermitian_function(a, lambda x: 2), 2 * np.eye(4), 80, dtype)
    projector = hermitian_function(np.array([[1, 2], [2, 1]], dtype), lambda x: x > 0)
    assert_close(projector, np.full((2, 2), 0.5), 20, dtype)


def test_hermitian_function_under_vmap_of_its_closure(rng):
    def evolve(a, t):
        return hermitian_function(a + a.mT, lambda x: lw.exp(-1j * t[0] * x) + t[1])

    check_vmap(evolve, lambda: (rng.standard_normal((2, 3, 3)), rng.standard_normal(2)))


def test_statuses():
    def statuses(f, *matrices):
        x, status = f(np.array(matrices, float), with_status=True)
        failed = ~np.isin(status, [Status.OK, Status.NOT_HERMITIAN])
        assert np.isnan(np.asarray(x)[failed]).all()
        assert np.isfinite(np.asarray(x)[~failed]).all()
        return [Status(code).name for code in status.tolist()]

    good, negative, singular, nilpotent = (
        np.eye(2),
        np.diag([1, -1]),
        np.diag([1, 0]),
        np.eye(2, k=1),
    )
    for f in FUNCTIONS:
        assert statuses(f, good, [[1, 0], [np.inf, 1]], good * np.nan) == [
            "OK",
            "NOT_FINITE",
            "NOT_FINITE",
        ]
    for one in good, np.eye(30):
        assert statuses(expm, 1e3 * one, -1e3 * one, np.where(one, np.inf, 0)) == [
            "NOT_FINITE",
            "OK",
            "NOT_FINITE",
        ]
    assert statuses(logm, negative, singular, nilpotent) == [
        "NOT_POSITIVE_DEFINITE",
        "SINGULAR",
        "SINGULAR",
    ]
    assert statuses(sqrtm, negative, singular, nilpotent) == [
        "NOT_POSITIVE_DEFINITE",
        "OK",
        "SINGULAR",
    ]
    assert statuses(
        lambda a, **options: hermitian_function(a, lw.log, **options), negative, good + nilpotent
    ) == ["NOT_FINITE", "NOT_HERMITIAN"]
    dense = np.vander([1.0, 2, 3, 5])
    assert logm(dense, max_sweeps=1, with_status=True)[1] == Status.NO_CONVERGENCE
    assert polar(dense, max_sweeps=1, with_status=True)[1] == Status.NO_CONVERGENCE


@pytest.mark.parametrize("f", [expm, logm, sqrtm, polar, cosine])
def test_a_failure_warns_once_also_under_a_derivative(f):
    a = np.stack([np.eye(2), np.full((2, 2), np.nan)])
    for run in f, lw.vmap(f), lw.jit(f), lambda a: lw.jvp(f, [a], [a]):
        with pytest.warns(lw.LinAlgWarning, match="1 of 2 matrices.*index 1") as caught:
            run(a)
        assert len(caught) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("n", [3, 16])
@pytest.mark.parametrize("f", FUNCTIONS)
def test_a_result_does_not_depend_on_its_neighbours(isa, f, n, dtype):
    def run(a):
        return np.asarray(f(a, with_status=True)[0])

    a = hard_matrices((n, n), dtype, each=1)
    a = a[norm(a) < 1e3] * 9
    a[4, 0, 1] = np.nan
    whole = run(a)
    assert run(a[::-1])[::-1].tobytes() == whole.tobytes()
    for i in range(0, len(a), 4):
        assert run(a[i]).tobytes() == whole[i].tobytes()


@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0), (0, 50, 50)])
@pytest.mark.parametrize("f", FUNCTIONS)
def test_empty(f, shape):
    a = np.zeros(shape)
    assert f(a).shape == lw.vmap(f)(a).shape == lw.grad(lambda a: lw.sum(f(a)))(a).shape == shape
    assert f(a, with_status=True)[1].tolist() == [Status.OK] * shape[0]


@pytest.mark.parametrize("f", FUNCTIONS)
def test_transforms_and_dtypes(rng, f):
    def draw(n=3):
        return (rng.standard_normal((n, n)) + 9 * np.eye(n),)

    check_vmap(f, draw)
    n = lw.Dim("n")
    compiled = lw.jit(f, specs=[lw.Spec((n, n), lw.float64)])
    gradient = lw.grad(lambda a: lw.sum(f(a)))
    compiled_gradient = lw.jit(gradient, specs=[lw.Spec((n, n), lw.float64)])
    for (a,) in draw(2), draw(29):
        assert_close(compiled(a), np.asarray(f(a)), 100, float)
        assert_close(compiled_gradient(a), np.asarray(gradient(a)), 1000, float)
    batch = np.stack([draw()[0] for _ in range(40)])
    assert_close(lw.jit(lw.vmap(f))(batch), np.asarray(f(batch)), 100, float)
    assert_close(lw.jit(lw.vmap(gradient))(batch), np.asarray(gradient(batch)), 1000, float)
    assert f(np.eye(2, dtype=int)).dtype == lw.float64
    assert f(np.eye(2, dtype=np.float16)).dtype == lw.float32


def test_errors():
    for f in expm, logm, sqrtm, lambda a: hermitian_function(a, lw.exp):
        with pytest.raises(ValueError, match=r"square.*\(2, 3\)"):
            f(np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"polar.*\(3,\)"):
        polar(np.ones(3))
    with pytest.raises(ValueError, match="side must be"):
        polar(np.eye(2), "top")
    with pytest.raises(ValueError, match=r"shape \(3,\).*use vmap"):
        hermitian_function(np.eye(2), lambda x: x * np.ones(3))
    with pytest.raises(ZeroDivisionError):
        hermitian_function(np.eye(2), lambda x: 1 / 0)
