"""lw.linalg.eigs, against dense eigenvalues and residuals."""

import numpy as np
import pytest
import scipy.io

import lanewise as lw
from lanewise.linalg import Status, eigs
from memory import needs_peak_memory, peak_megabytes


def product_with(a):
    return lambda x: lw.matmul(a, x)


def assert_eigenpairs(a, result, tolerance):
    w, v = map(np.asarray, result)
    assert np.abs(a @ v - v * w).max() <= tolerance * np.linalg.norm(a, 1)
    np.testing.assert_allclose(np.linalg.norm(v, axis=0), 1, rtol=tolerance)
    sizes = np.abs(v)
    is_large = sizes >= (1 - np.finfo(v.dtype).eps ** 0.5) * sizes.max(axis=0)
    anchors = v[is_large.argmax(axis=0), range(len(w))]
    assert ((anchors.imag == 0) & (anchors.real > 0)).all()


def test_a_fluid_flow(data_dir):
    a = scipy.io.mmread(data_dir / "olm500.mtx", spmatrix=False).toarray()
    dense = np.linalg.eigvals(a)
    result = eigs(product_with(a), np.ones(500), 6)
    w = np.asarray(result.eigenvalues)
    np.testing.assert_allclose(w, dense[np.argsort(-np.abs(dense))[:6]], rtol=1e-10)
    np.testing.assert_allclose(w[[0, 5]], [-2544.01716762, -2540.51883418], rtol=1e-10)
    assert_eigenpairs(a, result, 1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("which", ["LM", "SM", "LR", "SR", "LI", "SI"])
def test_each_end_of_the_spectrum(rng, which, dtype):
    is_real = np.dtype(dtype).kind == "f"
    parts = rng.standard_normal((2, 60, 60)) / 60**0.5
    a = parts[0] + (0 if is_real else 1j) * parts[1]
    if which == "SM":
        a += 2 * np.eye(60)
    if which == "SI" and is_real:  # the only real eigenvalues are the outer ones
        a = (
            a / 9
            + np.kron(np.diag([0, 0] + [1] * 28), [[0, 1], [-1, 0]])
            + np.diag([3, 4, 5, 6] + [0] * 56)
        )
    a = a.astype(dtype)

    def matvec(x):
        assert (x.shape, x.dtype) == ((60,), lw.asarray(a).dtype)
        return lw.matmul(a, x)

    def keys(w):
        key = {"M": np.abs(w), "R": w.real, "I": np.abs(w.imag) if is_real else w.imag}[which[1]]
        return -key if which[0] == "L" else key

    result = eigs(matvec, np.ones(60, dtype), 3, which=which, basis_size=24)
    tolerance = 300 * np.finfo(dtype).eps
    expected = np.sort(keys(np.linalg.eigvals(a.astype(complex))))[:3]
    np.testing.assert_allclose(keys(np.asarray(result.eigenvalues)), expected, atol=10 * tolerance)
    assert_eigenpairs(a, result, tolerance)


def test_a_far_from_normal_operator():
    """Grcar's matrix, whose eigenvectors are all but dependent."""
    a = sum(np.eye(80, k=k) for k in range(4)) - np.eye(80, k=-1)
    assert_eigenpairs(a, eigs(product_with(a), np.ones(80), 4), 1e-13)


@pytest.mark.parametrize(
    ("diagonal", "v0", "expected"),
    [
        (np.r_[np.linspace(0, 1, 47), 5, 6, 7], np.eye(50)[3], [7, 6, 5]),
        (np.r_[np.linspace(0, 1, 47), 5, 6, 7], np.zeros(50), [7, 6, 5]),
        (np.r_[np.ones(48), 2, 2], np.ones(50), [2, 2, 1]),
        (np.zeros(50), np.ones(50), [0, 0]),
        (np.array([3.0]), np.ones(1), [3]),
        (np.array([1.0, -2, 3]), np.eye(3)[0], [3, -2, 1]),
        (1e200 * 0.5 ** np.arange(50), np.full(50, 1e-200), [1e200, 0.5e200]),
    ],
)
def test_invariant_subspaces_and_small_operators(diagonal, v0, expected):
    result = eigs(lambda x: x * diagonal, v0, len(expected))
    np.testing.assert_allclose(result.eigenvalues, expected, rtol=1e-13)
    assert_eigenpairs(np.diag(diagonal), result, 1e-13)


def test_the_smallest_basis_and_a_complex_operator_on_a_real_start():
    a = np.kron(np.diag(0.3 ** np.arange(10)), [[1, -2], [2, 1]])
    w = eigs(product_with(a), np.arange(20), 2, basis_size=4).eigenvalues
    np.testing.assert_allclose(w, [1 - 2j, 1 + 2j], rtol=1e-13)
    w = eigs(lambda x: 1j * lw.matmul(a, x), np.ones(20), 1, which="LR").eigenvalues
    np.testing.assert_allclose(w, [2 + 1j], rtol=1e-13)


def test_each_item_of_a_batch_takes_its_own_restarts():
    def largest(top):
        diagonal = lw.concat([lw.linspace(0, 1, 199), top[None]])
        (w, _), status = eigs(
            lambda x: diagonal * x,
            np.ones(200),
            1,
            basis_size=10,
            max_restarts=20,
            with_status=True,
        )
        return w[0], status

    tops = np.array([1000, 2, 1.1, 1.00001, np.nan])
    for run in lw.vmap(largest), lw.jit(lw.vmap(largest)):
        w, status = run(tops)
        assert status.tolist() == [Status.OK] * 3 + [Status.NO_CONVERGENCE, Status.NOT_FINITE]
        np.testing.assert_allclose(w, [1000, 2, 1.1, np.nan, np.nan], rtol=1e-13)
    assert lw.vmap(largest)(tops[:0])[0].shape == (0,)


def test_a_symbolic_size():
    def largest(diagonal):
        return eigs(lambda x: diagonal * x, diagonal, 1, basis_size=8).eigenvalues

    compiled = lw.jit(largest, specs=[lw.Spec((lw.Dim("n"),), lw.float64)])
    for n in 8, 30:
        np.testing.assert_allclose(compiled(np.arange(1.0, n + 1)), [n], rtol=1e-13)


def test_running_out_of_restarts_warns_once_and_a_tolerance_helps():
    def matvec(x):
        return x * np.linspace(0, 1, 300)

    with pytest.warns(lw.LinAlgWarning, match="eigs.*NO_CONVERGENCE") as caught:
        assert np.isnan(eigs(matvec, np.ones(300), 1, max_restarts=0).eigenvectors).all()
    assert len(caught) == 1
    w = eigs(matvec, np.ones(300), 1, max_restarts=0, tol=0.05).eigenvalues
    np.testing.assert_allclose(w, [1], rtol=0.05)


def test_differentiating_is_an_error():
    def by_operator(d):
        return eigs(lambda x: d * x, np.ones(40), 1).eigenvalues[0].real

    def by_start(v0):
        return eigs(lambda x: 2 * x, v0, 1).eigenvalues[0].real

    d = np.arange(40.0)
    for f in by_operator, by_start, lw.jit(by_operator):
        for differentiate in lw.grad, lw.jacfwd:
            with pytest.raises(TypeError, match="eigs is not differentiable"):
                differentiate(f)(d)
    gradient = lw.grad(lambda d: d[0] * by_operator(lw.stop_gradient(d)))(d)
    assert float(gradient[0]) == pytest.approx(39)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"k": 0}, "cannot find 0"),
        ({"k": 11}, "cannot find 11 eigenvalues of an operator of size 10"),
        ({"basis_size": 3}, r"k \+ 2 = 4"),
        ({"basis_size": 0}, "basis_size"),
        ({"which": "LA"}, "one of LM"),
        ({"tol": -1}, "tolerance"),
        ({"max_restarts": -1}, "max_restarts"),
        ({"v0": np.ones((2, 5))}, "use vmap"),
        ({"matvec": lambda x: x[1:]}, r"takes \(10,\) to \(9,\)"),
        ({"matvec": lw.sum}, "keep the shape"),
    ],
)
def test_errors(changes, message):
    with pytest.raises(ValueError, match=message):
        eigs(**{"matvec": lambda x: x, "v0": np.ones(10), "k": 2} | changes)


@needs_peak_memory
def test_a_million_unknowns_take_memory_in_proportion_to_the_basis():
    setup = "import scipy.linalg; d = np.linspace(0, 1, 10**6, dtype=np.float32); d[:2] = 40, 30"
    program = """
w, _ = lw.linalg.eigs(lambda x: d * x + 0.1 * lw.roll(x, 1), np.ones_like(d), 2, basis_size=6)
np.testing.assert_allclose(w, [40, 30], rtol=1e-5)
"""
    # Four copies of the basis, and the temporaries of one step or of the complex results.
    vector_megabytes = 4
    assert peak_megabytes(program, setup) < (4 * 7 + 50) * vector_megabytes
