"""The decompositions are backward stable, keep their conventions, and report their failures."""

import functools

import numpy as np
import pytest
import scipy.linalg

import backward_errors
import lanewise as lw
from families import coupled_oscillators, mixed_batch
from lanewise import _core

Status = lw.linalg.Status

SIZES = (1, 2, 3, 4, 5, 8, 13, 16, 32)
RECTANGLES = ((1, 4), (5, 1), (2, 3), (3, 2), (4, 9), (16, 7), (40, 3))
DECOMPOSITIONS = ("eigh", "eigvalsh", "svd", "svdvals", "eig", "eigvals")
SIMILARITIES = ("hessenberg", "schur")


@pytest.fixture(autouse=True)
def lane_kernels(isa):
    """Those of each instruction set, at any size."""
    _core.set_lapack_policy("never")
    yield
    _core.set_lapack_policy("where faster")


@pytest.fixture(params=[np.float32, np.float64, np.complex64, np.complex128])
def dtype(request):
    return request.param


@pytest.fixture(params=[np.float32, np.float64])
def real_dtype(request):
    return request.param


def is_complex(dtype):
    return np.dtype(dtype).kind == "c"


def attempt(name, a, **options):
    """Returns the results of a decomposition, as a list of NumPy arrays, and the status."""
    result, status = getattr(lw.linalg, name)(a, with_status=True, **options)
    parts = result if isinstance(result, tuple) else (result,)
    return [np.asarray(part) for part in parts], np.asarray(status)


def decompose(name, a, **options):
    results, status = attempt(name, a, **options)
    assert (status == Status.OK).all()
    return results if len(results) > 1 else results[0]


def backward_error(name, a, **options):
    return getattr(backward_errors, name)(a, *decompose(name, a, **options))


def assert_exact(got, expected):
    """To 20 eps of the largest result."""
    expected = np.broadcast_to(expected, got.shape)
    assert np.abs(got - expected).max() <= 20 * np.finfo(got.dtype).eps * np.abs(expected).max()


def second_difference(n, dtype):
    return (2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)).astype(dtype)


def second_difference_eigenvalues(n):
    return 2 - 2 * np.cos(np.arange(1, n + 1) * np.pi / (n + 1))


@functools.cache
def hard_matrices(shape, dtype, symmetric=False):
    each = 8 if max(shape) <= 8 else 2
    return mixed_batch(shape, dtype, each=each // (1 + is_complex(dtype)), symmetric=symmetric)


def assert_families_pass(ratios, names):
    for name in np.unique(names):
        own = ratios[names == name]
        assert np.mean(own < 20) >= 0.99, name
        assert own.max() < 50, name


def assert_unit_and_anchored(vectors):
    """Of each column, the first component that is as good as largest is real and positive."""
    eps = np.finfo(vectors.dtype).eps
    moduli = np.abs(vectors.astype(np.complex128))
    assert_exact(np.linalg.norm(moduli, axis=-2).astype(eps.dtype), 1)

    # A component that is within rounding of the threshold may fall on either side of it.
    shares = moduli / moduli.max(axis=-2, keepdims=True)
    may_anchor = shares >= 1 - np.sqrt(eps) - 4 * eps
    must_anchor = shares >= 1 - np.sqrt(eps) + 4 * eps
    is_preceded = np.cumsum(must_anchor, axis=-2) > must_anchor
    is_positive = (vectors.real > 0) & (vectors.imag == 0)
    assert (may_anchor & ~is_preceded & is_positive).any(axis=-2).all()


def assert_eigenvalue_order(values):
    n, eps = values.shape[-1], np.finfo(values.dtype).eps
    for w in values.astype(np.complex128):
        reals = np.sort(w.real)
        cluster_starts = reals[1:][np.diff(reals) > 32 * n * eps * np.abs(w).max()]
        clusters = np.searchsorted(cluster_starts, w.real, side="right")
        keys = list(zip(clusters, w.imag, strict=True))
        assert keys == sorted(keys)


def assert_conjugate_pairs(values, vectors):
    pairs = np.concatenate([values[:, None, :], vectors], axis=1)
    is_conjugate = (pairs[:, :, :, None] == pairs[:, :, None, :].conj()).all(axis=1)
    assert is_conjugate.any(axis=-1).all()


@pytest.mark.parametrize("n", SIZES)
def test_eigh_on_hard_families(n, dtype):
    a, names = hard_matrices((n, n), dtype, symmetric=True)
    w, v = decompose("eigh", a)
    assert_families_pass(backward_errors.eigh(a, w, v), names)
    assert (np.diff(w) >= 0).all()
    assert_unit_and_anchored(v)
    np.testing.assert_array_equal(decompose("eigvalsh", a), w)


@pytest.mark.parametrize(
    ("shape", "full"),
    [((n, n), True) for n in SIZES]
    + [(shape, full) for shape in RECTANGLES for full in (True, False)],
    ids=str,
)
def test_svd_on_hard_families(shape, full, dtype):
    a, names = hard_matrices(shape, dtype)
    u, s, vh = decompose("svd", a, full_matrices=full)
    (m, n), k = shape, min(shape)
    assert (u.shape[1:], vh.shape[1:]) == (((m, m), (n, n)) if full else ((m, k), (k, n)))
    assert_families_pass(backward_errors.svd(a, u, s, vh), names)
    assert (np.diff(s) <= 0).all()
    assert not np.signbit(s).any()
    assert_unit_and_anchored(vh.mT)
    np.testing.assert_array_equal(decompose("svdvals", a), s)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("n", SIZES)
def test_eig_on_hard_families(n, balance, dtype):
    a, names = hard_matrices((n, n), dtype)
    w, v = decompose("eig", a, balance=balance)
    judged = names == "dense" if balance else slice(None)
    assert_families_pass(backward_errors.eig(a, w, v)[judged], names[judged])
    assert_eigenvalue_order(w)
    if not is_complex(dtype):
        assert_conjugate_pairs(w, v)
    assert_unit_and_anchored(v)
    np.testing.assert_array_equal(decompose("eigvals", a, balance=balance), w)


@pytest.mark.parametrize("n", SIZES[:-1])
def test_hessenberg_on_hard_families(n, dtype):
    a, names = hard_matrices((n, n), dtype)
    h, q = decompose("hessenberg", a, calc_q=True)
    assert_families_pass(backward_errors.hessenberg(a, h, q), names)
    assert not np.tril(h, -2).any()
    assert not np.tril(h, -1).imag.any()
    assert (q[:, :, 0] == np.eye(n)[0]).all()
    np.testing.assert_array_equal(decompose("hessenberg", a), h)


def assert_schur_form(t):
    assert not np.tril(t, -1 if is_complex(t.dtype) else -2).any()
    diagonal, upper, lower = (np.linalg.diagonal(t, offset=k) for k in (0, 1, -1))
    is_block = lower != 0
    assert not (is_block[:, 1:] & is_block[:, :-1]).any()
    assert (np.diff(diagonal)[is_block] == 0).all()
    assert (np.sign(upper) == -np.sign(lower))[is_block].all()
    assert (np.abs(upper) >= np.abs(lower)).all()


@pytest.mark.parametrize("n", SIZES[:-1])
def test_schur_on_hard_families(n, dtype):
    a, names = hard_matrices((n, n), dtype)
    t, z = decompose("schur", a)
    assert t.dtype == z.dtype == dtype
    assert_families_pass(backward_errors.schur(a, t, z), names)
    assert_schur_form(t)
    assert_unit_and_anchored(z)


def test_complex_schur_form_of_a_real_matrix(real_dtype):
    a = np.array([[1, -2], [2, 1]], real_dtype)
    t, z = decompose("schur", a, output="complex")
    assert t.dtype == z.dtype == np.promote_types(real_dtype, np.complex64)
    assert_exact(np.sort(np.diag(t).imag), [-2, 2])
    assert backward_errors.schur(a, t, z) < 20
    with pytest.raises(ValueError, match="output must be 'real' or 'complex', not 'r'"):
        lw.linalg.schur(a, "r")


def test_hessenberg_has_the_signs_of_scipy(rng, dtype):
    real, imag = rng.standard_normal((2, 4, 5, 5))
    for one in (real + 1j * imag if is_complex(dtype) else real).astype(dtype):
        expected = scipy.linalg.hessenberg(one, calc_q=True)
        for got, theirs in zip(decompose("hessenberg", one, calc_q=True), expected, strict=True):
            np.testing.assert_allclose(got, theirs, atol=1000 * np.finfo(dtype).eps)


def assert_all_stable(a):
    assert backward_error("eig", a, balance=False).max() < 20
    assert backward_error("svd", a).max() < 20
    assert backward_error("eigh", a + a.conj().mT).max() < 20
    if a.shape[-1] < 100:
        assert backward_error("schur", a).max() < 20
        assert backward_error("hessenberg", a, calc_q=True).max() < 20


def test_lapack_hard_matrices(data_dir, dtype):
    names = [f"real_{k:02}" for k in range(1, 40)]
    names += [f"complex_{k:02}" for k in range(1, 23) if is_complex(dtype)]
    with np.load(data_dir / "lapack_eig.npz") as archive:
        for name in names:
            assert_all_stable(archive[name].astype(dtype))


def read_matrix_market(path, dtype):
    (rows, columns, _), *entries = np.loadtxt(path, comments="%")
    a = np.zeros((int(rows), int(columns)), dtype)
    for i, j, value in entries:
        a[int(i) - 1, int(j) - 1] = value
    return a


@pytest.mark.parametrize("name", ["bfwa62", "west0067"])
def test_matrices_from_applications(data_dir, name, dtype):
    assert_all_stable(read_matrix_market(data_dir / f"{name}.mtx", dtype))


class TestALargeMatrix:
    @pytest.fixture
    def lane_kernels(self):
        """One instruction set will do, since a single matrix uses width 1 or LAPACK."""
        yield
        _core.set_lapack_policy("where faster")

    @pytest.mark.parametrize(
        ("dtype", "policy"),
        [("float32", "never"), ("float32", "where faster"), ("float64", "where faster")],
    )
    def test_from_an_application(self, data_dir, dtype, policy):
        _core.set_lapack_policy(policy)
        assert_all_stable(read_matrix_market(data_dir / "olm500.mtx", dtype))


def test_diffusion_tensors(data_dir, dtype):
    with np.load(data_dir / "diffusion_mri.npz") as scan:
        signal, b, g = scan["signal"], scan["bvals"], np.nan_to_num(scan["bvecs"])
    weights = -b[:, None] * (g[:, :, None] * g[:, None, :]).reshape(-1, 9)
    logs = np.log(np.maximum(signal.reshape(-1, len(b)), 1.0))
    fit = np.linalg.lstsq(np.column_stack([weights, np.ones(len(b))]), logs.T)[0]
    tensors = fit[:9].T.reshape(-1, 3, 3)
    assert len(tensors) == 1000
    assert_all_stable(((tensors + tensors.mT) / 2).astype(dtype))


def spectral_distance(got, expected):
    gaps = np.abs(got[:, :, None] - expected[:, None, :])
    return np.maximum(gaps.min(axis=1).max(axis=1), gaps.min(axis=2).max(axis=1))


@functools.cache
def similar_matrices(n, dtype):
    """Two batches, their eigenvalues, and the errors that rounding leaves in those."""
    rng = np.random.default_rng(n)
    real, imag = rng.standard_normal((2, 200, n, n))
    a = (real + 1j * imag if is_complex(dtype) else real).astype(dtype)
    exponents = rng.permuted(np.tile(np.linspace(-20, 20, n).astype(int), (200, 1)), axis=1)
    scaled = (a * 2.0 ** (exponents[:, :, None] - exponents[:, None, :])).astype(
        dtype
    )  # 12 decades

    exact, vectors = np.linalg.eig(a.astype(np.promote_types(dtype, np.float64)))
    rounding = n * np.finfo(dtype).eps * np.linalg.norm(a, 2, axis=(1, 2)) * np.linalg.cond(vectors)
    return a, scaled, exact, rounding


@pytest.mark.parametrize("n", [2, 3, 8, 16])
def test_balancing_undoes_a_diagonal_similarity(n, dtype):
    a, scaled, exact, rounding = similar_matrices(n, dtype)
    for matrices in (a, scaled):
        assert (spectral_distance(decompose("eigvals", matrices), exact) < 10 * rounding).all()


def test_balancing_keeps_entries_from_both_ends_of_the_range(dtype):
    far = np.finfo(dtype).max ** 0.75
    assert_exact(decompose("eigvals", np.array([[1, far], [1 / far, 1]], dtype)), [0, 2])


@pytest.mark.parametrize("n", [2, 3, 7])
def test_permuted_triangular_matrices_have_exact_eigenvalues(n, dtype):
    rng = np.random.default_rng(n)
    triangles = np.tril(rng.integers(1, 4, (50, n, n))).astype(dtype)
    orders = [rng.permutation(n) for _ in triangles]
    a = np.array([t[np.ix_(order, order)] for t, order in zip(triangles, orders, strict=True)])
    np.testing.assert_array_equal(decompose("eigvals", a), np.sort(np.linalg.diagonal(a)))


@pytest.mark.parametrize("count", [32_769, 65_537, 250_000])
def test_every_slot_of_a_long_batch(count, real_dtype):
    a = np.tile(second_difference(3, real_dtype), (count, 1, 1))
    assert_exact(decompose("eigh", a)[0], second_difference_eigenvalues(3))


@pytest.mark.parametrize("n", [32, 33])
def test_values_on_both_sides_of_size_32(n, real_dtype):
    a = np.tile(second_difference(n, real_dtype), (128, 1, 1))
    expected = second_difference_eigenvalues(n)
    assert_exact(decompose("eigh", a)[0], expected)
    assert_exact(decompose("svdvals", a), expected[::-1])
    assert_exact(decompose("eigvals", a), expected)


@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)], ids=str)
@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_empty_input(name, shape, dtype):
    results, status = attempt(name, np.zeros(shape, dtype))
    expected = getattr(np.linalg, name)(np.zeros(shape))
    expected = expected if isinstance(expected, tuple) else (expected,)
    assert [part.shape for part in results] == [part.shape for part in expected]
    assert status.tolist() == [Status.OK] * shape[0]


@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)], ids=str)
def test_empty_similarities(shape, dtype):
    for f in lw.linalg.schur, functools.partial(lw.linalg.hessenberg, calc_q=True):
        for results in f(np.zeros(shape, dtype)), lw.vmap(f)(np.zeros(shape, dtype)):
            assert [part.shape for part in results] == [shape, shape]


def test_full_svd_of_an_empty_matrix_still_has_a_basis():
    np.testing.assert_array_equal(decompose("svd", np.zeros((3, 0)))[0], np.eye(3))
    np.testing.assert_array_equal(decompose("svd", np.zeros((0, 3)))[2], np.eye(3))


def test_cyclic_shift_does_not_stall(dtype):
    a = np.roll(np.eye(4, dtype=dtype), 1, axis=0)
    assert_exact(decompose("eig", a)[0], [-1, -1j, 1j, 1])


@functools.cache
def many_oscillators():
    rng = np.random.default_rng(0)
    return np.array([coupled_oscillators(rng, 4, False) for _ in range(2000)])


@pytest.mark.parametrize("balance", [False, True])
def test_coupled_oscillators_do_not_stall(balance, dtype):
    decompose("eigvals", many_oscillators().astype(dtype), balance=balance, max_sweeps=60)


def test_rank_one_matrix():
    u = np.arange(1, 65, dtype=np.float32)
    w, v = decompose("eigh", np.outer(u, u))
    assert_exact(w, [0] * 63 + [89_440])
    assert backward_errors.eigh(np.outer(u, u), w, v) < 20


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100, 2.0**-140, 2.0**125])
def test_extreme_scale(scale):
    w, v = decompose("eigh", (scale * np.array([[5, 2], [2, 2]])).astype(np.float32))
    assert_exact(w, scale * np.array([1, 6]))
    assert_exact(v, np.array([[-1, 2], [2, 1]]) / np.sqrt(5))


def test_order_of_a_conjugate_pair_is_stable(dtype):
    angles = np.linspace(0, np.pi, 1001)[1:-1]
    cos, sin = np.cos(angles), np.sin(angles)
    a = np.array([[cos, -sin], [sin, cos]], dtype).transpose(2, 0, 1)
    assert_exact(decompose("eigvals", a), np.exp(1j * np.outer(angles, [-1, 1])))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", DECOMPOSITIONS + SIMILARITIES)
def test_non_finite_entry_anywhere_is_reported(name, bad, dtype):
    a = np.tile(second_difference(4, dtype), (17, 1, 1))
    a.reshape(17, 16)[range(16), range(16)] = bad
    if is_complex(dtype):
        a.reshape(17, 16)[range(0, 16, 2), range(0, 16, 2)] = complex(1, bad)
    results, status = attempt(name, a)
    assert status.tolist() == [Status.NOT_FINITE] * 16 + [Status.OK]
    for part in results:
        assert np.isnan(part[:16]).all()
        assert np.isfinite(part[16]).all()


def test_nan_is_not_hidden():
    (w,), status = attempt("eigvalsh", np.array([[np.nan, 3], [3, 2]]))
    assert status == Status.NOT_FINITE
    assert np.isnan(w).all()


@pytest.mark.parametrize("name", (*DECOMPOSITIONS, "schur"))
def test_running_out_of_sweeps_is_reported(name, dtype):
    a = np.array([second_difference(6, dtype), np.eye(6, dtype=dtype)])
    results, status = attempt(name, a, max_sweeps=1)
    assert status.tolist() == [Status.NO_CONVERGENCE, Status.OK]
    for part in results:
        assert np.isnan(part[0]).all()
        assert np.isfinite(part[1]).all()


def test_a_loose_tolerance_saves_sweeps():
    a = np.diag([1.0, 2, 3, 4]) + 1e-6 * second_difference(4, np.float64)
    assert attempt("eigvalsh", a, max_sweeps=1)[1] == Status.NO_CONVERGENCE
    assert_exact(decompose("eigvalsh", a, max_sweeps=1, tol=1e-4), np.diag(a))


def test_asymmetry_is_reported_and_the_hermitian_part_is_used(dtype):
    a = np.array([[[100, 3 + skew], [3 - skew, 2]] for skew in (0, 0.25, 0.75, 3)], dtype)
    (w, v), status = attempt("eigh", a)
    assert status.tolist() == [Status.OK] * 2 + [Status.NOT_HERMITIAN] * 2
    assert (w == w[0]).all()
    assert (v == v[0]).all()


def test_a_complex_symmetric_matrix_is_not_hermitian():
    (w,), status = attempt("eigvalsh", np.array([[[2, 1j], [sign * 1j, 2]] for sign in (-1, 1)]))
    assert status.tolist() == [Status.OK, Status.NOT_HERMITIAN]
    assert_exact(w, [[1, 3], [2, 2]])


@pytest.mark.parametrize("triangle", ["L", "U"])
def test_the_unread_triangle_may_hold_anything(triangle, dtype):
    a, _ = hard_matrices((5, 5), dtype, symmetric=True)
    is_read = np.tri(5, dtype=bool) if triangle == "L" else np.tri(5, dtype=bool).T
    results = decompose("eigh", np.where(is_read, a, np.nan), UPLO=triangle)
    for got, expected in zip(results, decompose("eigh", a), strict=True):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    "sizes", [(1, 1, 1), (3, 0, 2), (2, 5, 7), (7, 4, 1), (10, 10, 10)], ids=str
)
def test_matmul(sizes, real_dtype):
    m, depth, n = sizes
    rng = np.random.default_rng(sizes)
    a, b = rng.integers(-99, 100, (70, m, depth)), rng.integers(-99, 100, (70, depth, n))
    np.testing.assert_array_equal(
        np.asarray(lw.matmul(a.astype(real_dtype), b.astype(real_dtype))), a @ b
    )
