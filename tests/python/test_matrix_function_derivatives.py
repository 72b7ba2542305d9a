"""The derivatives of functions of matrices, above all where eigenvalues meet."""

import numpy as np
import pytest
import scipy.linalg

import lanewise as lw
from calculus import assert_trees_close, check_derivatives
from lanewise.linalg import expm, hermitian_function, logm, polar, sqrtm


def hermitian(f):
    def apply(a, with_status=False):
        # A finite difference leaves the Hermitian matrices, so the status is always asked for.
        results = hermitian_function(a, f, with_status=True)
        return results if with_status else results[0]

    return apply


FUNCTIONS = {
    "expm": expm,
    "logm": logm,
    "sqrtm": sqrtm,
    "polar": polar,
    "log": hermitian(lw.log),
    "evolution": hermitian(lambda x: lw.exp(-1.3j * x)),
}


def normal(rng, shape, imaginary):
    return rng.standard_normal(shape) + imaginary * rng.standard_normal(shape)


def with_spectra(rng, spectra, imaginary=0):
    spectra = np.array(spectra, float)
    q = np.linalg.qr(normal(rng, (*spectra.shape, spectra.shape[-1]), imaginary))[0]
    return (q * spectra[:, None]) @ q.conj().mT


@pytest.mark.parametrize("imaginary", [0, 1j])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_to_second_order_at_ties_and_between(rng, name, imaginary):
    spectra = [[1, 2, 3], [2, 2, 2]] + [
        [1, 1 + gap, 3] for gap in [0, 1e-12, 1e-8, 1e-6, 1e-4, 1e-3]
    ]
    others = [
        np.eye(3),
        2 * np.eye(3) + np.eye(3, k=1),
        3 * np.eye(3) + normal(rng, (3, 3), imaginary) / 2,
    ]
    a = np.concatenate([with_spectra(rng, spectra, imaginary), others])
    check_derivatives(FUNCTIONS[name], [a], rng)


@pytest.mark.parametrize("f", [expm, logm, sqrtm, polar])
def test_third_order(rng, f):
    check_derivatives(f, [2 * np.eye(2)], rng, order=3)


@pytest.mark.parametrize("f", [logm, sqrtm])
def test_on_the_branch_cut(rng, f):
    """Hermitian changes keep the eigenvalues on it."""
    a = with_spectra(rng, [[-2, -2, 1]], 1j)
    check_derivatives(lambda a: f((a + lw.conj(a).mT) / 2), [a], rng)


@pytest.mark.parametrize("imaginary", [0, 1j])
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("shape", [(4, 2), (2, 3)])
def test_rectangular_polar(rng, shape, side, imaginary):
    a = np.stack([normal(rng, shape, imaginary), 2 * np.eye(*shape)])
    check_derivatives(lambda a: polar(a, side), [a], rng)


def test_polar_of_symbolic_sizes_may_be_tall_or_wide(rng):
    def both_orders(a):
        return lw.jvp(lw.grad(lambda a: lw.sum(lw.sin(polar(a).U))), [a], [lw.cos(a)])

    compiled = lw.jit(both_orders, specs=[lw.Spec((lw.Dim("m"), lw.Dim("n")), lw.float64)])
    for shape in (5, 2), (2, 5), (3, 3):
        a = rng.standard_normal(shape)
        assert_trees_close(compiled(a), both_orders(a), 1e-10)


def test_the_polar_factor_at_a_tie_and_at_low_rank():
    _, (du, dp) = lw.jvp(polar, [3 * np.eye(2)], [np.eye(2, k=1)])
    assert_trees_close(
        [du, dp], [np.array([[0, 1], [-1, 0]]) / 6, np.array([[0, 1], [1, 0]]) / 2], 4e-15
    )
    for a in np.ones((4, 3)), np.zeros((3, 3)):
        assert np.isfinite(lw.grad(lambda a: sum(map(lw.sum, polar(a))))(a)).all()


@pytest.mark.parametrize("n", [4, 20])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_size_of_a_direction_does_not_matter(rng, n, scale):
    a, e = rng.standard_normal((2, n, n)) / n
    x, dx = scipy.linalg.expm_frechet(a, e)
    assert_trees_close(lw.jvp(expm, [a], [scale * e])[1] / scale, dx, 1e-14)
    assert_trees_close(lw.jvp(logm, [x], [scale * dx])[1] / scale, e, 1e-13)
    assert_trees_close(lw.jvp(sqrtm, [x @ x], [scale * (x @ dx + dx @ x)])[1] / scale, dx, 1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rate", "centre"), [(1, 1), (1, 0), (300j, 1)])
def test_divided_differences_at_every_gap(rng, rate, centre, dtype):
    """Against the derivatives of expm, which use no eigenvalues."""
    gaps = np.geomspace(1e-17, 1, 69) / abs(rate)
    a = with_spectra(
        rng, [[centre, centre + gap, centre - 3 * gap, centre + 1 / abs(rate)] for gap in gaps]
    )
    a, e = a.astype(dtype), with_spectra(rng, [[1, -1, 0.5, 0]]) * np.ones_like(a) / abs(rate)

    def derivatives(f, a, e):
        return lw.jvp(lambda a: lw.jvp(f, [a], [e])[1], [a], [e])

    ours = derivatives(hermitian(lambda x: lw.exp(rate * x)), a, e.astype(dtype))
    theirs = derivatives(lambda a: expm(rate * (a + a.mT) / 2), a.astype(float), e)
    noise = np.finfo(dtype).eps * abs(rate)
    assert np.abs(ours[0] - theirs[0]).max() < 20 * noise ** (2 / 3)
    assert np.abs(ours[1] - theirs[1]).max() < 20 * noise ** (1 / 2)


def test_a_function_with_a_kink_between_eigenvalues(rng):
    a = with_spectra(rng, [[-1, 1, 2], [-1, -1, 2], [-2, 1, 1]])
    check_derivatives(hermitian(lambda x: lw.maximum(x, 0)), [a], rng)


@pytest.mark.parametrize("imaginary", [0, 1j])
def test_by_what_the_function_closes_over(rng, imaginary):
    def evolve(a, t):
        return hermitian(lambda x: lw.exp(-1j * t[0] * x) + t[1] * x**2)(a)

    a = with_spectra(rng, [[-1, -1, 2], [0, 1, 3]], imaginary)
    check_derivatives(evolve, [a, np.array([0.7, 0.3])], rng)
    check_derivatives(lw.vmap(evolve, (None, 0)), [a, rng.standard_normal((3, 2))], rng, order=1)
    check_derivatives(lambda t: evolve(a, t), [np.array([0.7, 0.3])], rng, order=3)


def test_a_third_derivative_of_hermitian_function_is_refused():
    def trace(t):
        return lw.trace(hermitian_function(t * np.eye(2), lw.exp))

    assert float(lw.grad(lw.grad(trace))(1.0)) == pytest.approx(2 * np.e)
    with pytest.raises(TypeError, match="up to the second"):
        lw.grad(lw.grad(lw.grad(trace)))(1.0)


def test_an_infinite_second_derivative_leaves_the_first_alone():
    gradient = lw.grad(lambda a: lw.trace(hermitian_function(a, lambda x: x**1.5)))
    assert_trees_close(lw.jit(gradient)(np.diag([0.0, 4])), np.diag([0.0, 3]))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_failed_matrix_spoils_only_its_own_gradient(rng, name):
    def loss(a, weights):
        x = lw.tree.leaves(FUNCTIONS[name](a, with_status=True)[0])
        return sum(lw.sum(lw.sin(lw.where(weights, part.real, 0))) for part in x)

    def both_orders(a, weights):
        return lw.jvp(lambda a: lw.grad(loss)(a, weights), [a], [np.ones_like(a)])

    a = with_spectra(rng, [[1, 2, 3]] * 3)
    a[1, 0, 0] = np.inf
    is_good = np.array([True, False, True])[:, None, None]
    alone = both_orders(a[::2], True)
    for masked, expected in zip(both_orders(a, is_good), alone, strict=True):
        assert_trees_close(masked[::2], expected)
        assert not np.any(masked[1])
    unmasked = lw.grad(loss)(a, True)
    assert_trees_close(unmasked[::2], alone[0])
    assert np.isnan(unmasked[1]).all()
