"""lw.roots: accuracy on hard polynomials, order, failures, independence and derivatives."""

import numpy as np
import pytest

import lanewise as lw
from calculus import check_derivatives, check_vmap
from lanewise.linalg import Status

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]
WIDE = np.clongdouble


def roots(p, **options):
    return np.asarray(lw.roots(p, **options))


def expand(z):
    """The monic polynomials with these roots, in wide precision."""
    p = np.ones((len(z), 1), WIDE)
    for column in z.astype(WIDE).T:
        p = np.pad(p, [(0, 0), (0, 1)]) - np.pad(p * column[:, None], [(0, 0), (1, 0)])
    return p


def hard_polynomials(n, dtype, each, seed=0):
    rng = np.random.default_rng([seed, n])
    is_complex = np.dtype(dtype).kind == "c"
    decades = np.log10(np.finfo(dtype).max) / 2

    def normal(*shape):
        return rng.standard_normal(shape) + 1j * is_complex * rng.standard_normal(shape)

    def paired(z):
        """Turns about half of the roots into conjugate pairs of the same moduli."""
        half = n // 4 + (n in (2, 3))
        turned = z[:, :half] * np.exp(1j * rng.choice([1e-7, 1e-4, 0.5, np.pi / 2], (each, 1)))
        return np.concatenate([turned, turned.conj(), z[:, 2 * half :]], axis=1)

    root_sets = [
        normal(each, n),
        rng.integers(-2, 3, (each, n)) + 0j,
        normal(each, 1) * np.ones(n),
        normal(each, 1) + 10 ** rng.uniform(-12, -1, (each, 1)) * normal(each, n),
        normal(each, 2)[:, np.arange(n) % 2],
        normal(each, n) * 10 ** rng.uniform(-decades / n, decades / n, (each, n)),
        (np.arange(1, n + 1) / n + 0j) * np.ones((each, 1)),
        np.cos(np.pi * (np.arange(n) + 0.5) / n + 0j) * np.ones((each, 1)),
    ]
    batches = [expand(z) for z in root_sets] + [expand(paired(z)) for z in root_sets]
    batches += [
        normal(each, n + 1),
        normal(each, n + 1) * 10 ** rng.uniform(-decades / 2, decades / 2, (each, n + 1)),
        rng.integers(-1, 2, (each, n + 1)) + 2 * np.eye(1, n + 1) + 0j,
        np.eye(1, n + 1) + normal(each, 1) * np.eye(1, n + 1, n),
    ]
    p = np.concatenate(batches)
    return rng.permutation((p if is_complex else p.real).astype(dtype))


def backward_errors(p, z):
    """In units of n eps: of each root alone, coefficient by coefficient; and of all together."""
    unit = z.shape[1] * np.finfo(p.dtype).eps
    value, terms = np.zeros(z.shape, WIDE), np.zeros(z.shape, np.longdouble)
    for c in p.T[..., None]:
        value, terms = value * z + c, terms * np.abs(z.astype(WIDE)) + np.abs(c)
    alone = np.abs(value) / np.where(terms > 0, terms, 1)
    sizes = np.abs(p[:, :1] * expand(-np.abs(z)))
    together = np.abs(p[:, :1] * expand(z) - p) / np.where(sizes > 0, sizes, 1)
    return alone.max(axis=1) / unit, together.max(axis=1) / unit


def in_promised_order(z):
    z = np.sort(z)
    width = 32 * z.shape[1] * np.finfo(z.dtype).eps * np.maximum(abs(z[:, 1:]), abs(z[:, :-1]))
    clusters = np.pad(np.cumsum(np.diff(z.real) > width, axis=1), [(0, 0), (1, 0)])
    return np.take_along_axis(z, np.lexsort((z.real, z.imag, clusters)), axis=1)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 2, 3, 5, 8, 16])
def test_hard_polynomials_are_solved_backward_stably(isa, n, dtype):
    p = hard_polynomials(n, dtype, each=12)
    z = roots(p)
    assert z.dtype == np.result_type(dtype, np.complex64)
    alone, together = backward_errors(p, z)
    assert alone.max() < 20
    assert together.max() < 50

    np.testing.assert_array_equal(z, in_promised_order(z))
    if np.dtype(dtype).kind == "f":
        np.testing.assert_array_equal(np.sort(z), np.sort(z.conj()))


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_result_does_not_depend_on_its_neighbours(isa, dtype):
    p = hard_polynomials(7, dtype, each=4)
    p[::7, :2], p[3::11, 4], p[5] = 0, np.nan, 0
    whole = np.asarray(lw.roots(p, with_status=True)[0])
    assert np.asarray(lw.roots(p[::-1], with_status=True)[0])[::-1].tobytes() == whole.tobytes()
    for row, expected in zip(p, whole, strict=True):
        assert np.asarray(lw.roots(row, with_status=True)[0]).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("p", "expected"),
    [
        ([[0, 1, -7, 10], [1, -7, 14, -8]], [[2, 5, np.nan], [1, 2, 4]]),
        ([1e-16, 1, -0.3], [-1e16, 0.3]),
        ([1e-16, 1, -7, 14, -8], [-1e16, 1, 2, 4]),
        ([0, 1, -3, 2, 0, 0], [0, 0, 1, 2, np.nan]),
        ([0, 0, 5], [np.nan, np.nan]),
        ([3, 0, 0], [0, 0]),
        ([1, 0, 0, 0, -1], [-1, -1j, 1j, 1]),
        ([1e-30, -1, 1e-30], [1e-30, 1e30]),
        ([1e-30, 0, 1e30], [-1e30j, 1e30j]),
        ([2.0**-140, -(2.0**-139)], [2]),
        ([2.0**127, -(2.0**126)], [0.5]),
    ],
)
def test_known_roots(isa, p, expected, dtype):
    z, status = lw.roots(np.array(p, dtype), with_status=True)
    assert not np.any(status)
    np.testing.assert_allclose(z, expected, rtol=50 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_high_degrees(rng, dtype):
    p = np.stack([rng.standard_normal(301), np.eye(301)[0] - np.eye(301)[-1]]).astype(dtype)
    z = roots(p)
    assert backward_errors(p, z)[0].max() < 2
    unity = np.exp(2j * np.pi * np.arange(300) / 300)
    assert np.abs(z[1] - unity[:, None]).min(axis=1).max() < 50 * np.finfo(dtype).eps


@pytest.mark.parametrize("dtype", DTYPES)
def test_coefficients_may_span_the_whole_range(isa, dtype):
    info = np.finfo(dtype)
    p = np.zeros((7, 11), dtype)
    p[:3, 0] = info.tiny, info.smallest_subnormal, info.tiny * 1e3
    p[:3, -1] = -info.max, info.max, info.max / 1e3
    p[3:6], p[6] = p[:3, ::-1], np.arange(1, 12)
    z = roots(p)
    assert backward_errors(p, z)[0].max() < 20
    assert z[6].tobytes() == roots(p[6]).tobytes()

    size = info.max / 1e3
    expected = np.array([0, size * np.exp(-2j * np.pi / 3), size * np.exp(2j * np.pi / 3), np.nan])
    z = roots(np.array([0, 1 / size, 1, size, 0], dtype))
    np.testing.assert_allclose(z, expected[[1, 2, 0, 3]], rtol=50 * info.eps)

    beyond = np.zeros((2, 9), dtype)
    beyond[0, ::4] = info.tiny, info.max, info.tiny  # no scale of the variable saves both ends
    beyond[1, -3::2] = info.smallest_subnormal, info.max  # the roots overflow
    assert lw.roots(beyond, with_status=True)[1].tolist() == [Status.NOT_FINITE] * 2


def test_a_cluster_has_an_accurate_centre():
    z = roots(np.poly([1] * 5 + [3] * 3))
    np.testing.assert_allclose([z[:5].mean(), z[5:].mean()], [1, 3], rtol=1e-11)


def test_failures():
    p = np.array([[0, 0, 0], [1, np.inf, 1], [1, -3, 2], [0, 1e-30, 1e30]], np.float32)
    z, status = lw.roots(p, with_status=True)
    assert status.tolist() == [Status.SINGULAR, Status.NOT_FINITE, Status.OK, Status.NOT_FINITE]
    assert np.isnan(z).all(axis=1).tolist() == [True, True, False, True]
    with pytest.warns(lw.LinAlgWarning, match="roots: 3 of 4.*SINGULAR"):
        lw.roots(p)
    z, status = lw.roots([1, -7, 14, -8], max_sweeps=1, with_status=True)
    assert status == Status.NO_CONVERGENCE
    assert np.isnan(z).all()
    with pytest.raises(ValueError, match="roots: needs at least 1 ax"):
        lw.roots(2.0)


@pytest.mark.parametrize(
    ("shape", "expected"), [((0, 4), (0, 3)), ((4, 1), (4, 0)), ((4, 0, 0), (4, 0, 0))]
)
def test_empty(shape, expected):
    assert lw.roots(np.ones(shape)).shape == lw.vmap(lw.roots)(np.ones(shape)).shape == expected
    assert lw.grad(lambda p: lw.sum(lw.abs(lw.roots(p))))(np.ones(shape)).shape == shape


def test_vmap(rng):
    check_vmap(lw.roots, lambda: (rng.standard_normal(5),))


@pytest.mark.parametrize("imaginary", [0, 1j])
def test_derivatives(rng, imaginary):
    p = rng.standard_normal((2, 5)) + imaginary * rng.standard_normal((2, 5))
    check_derivatives(lw.roots, [p], rng, order=3)


def finite_sum(p):
    z = lw.roots(p, with_status=True)[0]
    return lw.sum(lw.where(lw.isnan(z), 0, z).real)


def test_missing_and_failed_roots_leave_a_gradient_alone():
    p = np.array([[0, 1, -7, 10], [0, 0, 0, 0], [1, np.nan, 0, 0], [2, -6, 4, 0]])
    expected = [[-39, -7, -1, 0], [0, 0, 0, 0], [0, 0, 0, 0], [-1.5, -0.5, 0, 0]]
    np.testing.assert_allclose(lw.grad(finite_sum)(p), expected, atol=1e-13)
    _, dz = lw.jvp(lambda p: lw.roots(p, with_status=True)[0], [p], [np.ones_like(p)])
    assert np.asarray(dz)[0, 2] == 0
    assert np.isnan(dz).all(axis=1).tolist() == [False, True, True, False]


def test_derivatives_at_extreme_scales_and_multiple_roots():
    p = np.array([1e-16, 1, -7, 14, -8], np.float32)
    gradient = lw.grad(lambda p: lw.roots(p)[0].real)(p)
    np.testing.assert_allclose(np.asarray(gradient)[:3], [1e32, -1e16, 1], rtol=1e-5)
    assert np.isfinite(lw.grad(finite_sum)(np.array([[1.0, -2, 1], [1, 0, 0]]))).all()


def test_sunspots_have_a_pole_near_eleven_years(data_dir):
    x = np.load(data_dir / "sunspots_monthly.npy")
    windows = np.lib.stride_tricks.sliding_window_view(x - x.mean(), 37)
    weights = lw.linalg.lstsq(windows[:, -2::-1], windows[:, -1])[0]
    poles = roots(lw.concat([lw.ones(1), -weights]))
    strongest = poles[np.argmax(np.abs(poles) * (poles.imag > 0))]
    assert 10 < 2 * np.pi / np.angle(strongest) / 12 < 12
