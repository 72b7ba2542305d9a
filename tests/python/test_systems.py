"""Linear systems, norms and their kin: conventions, failures, edge cases and errors."""

import math
import re

import numpy as np
import pytest
import scipy.linalg

import lanewise as lw
from calculus import assert_trees_close, check_vmap, leaves
from lanewise import linalg
from lanewise.linalg import Status
from systems import FALLIBLE, assert_exact, normal_arrays

inf, nan = math.inf, math.nan


@pytest.fixture(params=["real", "complex"])
def draw(request, rng):
    return normal_arrays(rng, request.param == "complex")


each_fallible = pytest.mark.parametrize("f", FALLIBLE.values(), ids=FALLIBLE)


def test_square_matrices_as_in_numpy(draw):
    a = draw(2, 19, 4, 4)
    for name in ("inv", "det", "slogdet", "trace", "diagonal"):
        assert_trees_close(getattr(linalg, name)(a), getattr(np.linalg, name)(a), 1e-11)
    for b in (draw(4), draw(4, 2), draw(19, 4, 4), draw(3, 1, 1, 4, 1).real):
        assert_trees_close(linalg.solve(a, b), np.linalg.solve(a, b), 1e-11)
    for power in (-5, -1, 0, 1, 2, 6, 13):
        assert_trees_close(linalg.matrix_power(a, power), np.linalg.matrix_power(a, power), 1e-10)
    h = a @ a.conj().mT + np.eye(4)
    for upper in (False, True):
        factor = linalg.cholesky(h, upper=upper)
        assert_trees_close(factor, np.linalg.cholesky(h, upper=upper))
        littered = np.where(np.asarray(factor) == 0, nan, factor)
        assert_trees_close(linalg.cho_solve((littered, not upper), a), np.linalg.solve(h, a))


@pytest.mark.parametrize("shape", [(4, 4), (6, 3), (2, 5)], ids=str)
def test_any_shape_as_in_numpy(shape, draw):
    a = draw(7, *shape)
    for mode in ("reduced", "complete", "r"):
        assert_trees_close(linalg.qr(a, mode=mode), np.linalg.qr(a, mode=mode))
    a[::2] = draw(4, shape[0], 1) @ draw(4, 1, shape[1])
    for rtol in (None, 0.4, np.linspace(0.1, 0.9, 7)):
        assert_trees_close(linalg.pinv(a, rtol=rtol), np.linalg.pinv(a, rtol=rtol))
        assert_trees_close(linalg.matrix_rank(a, rtol=rtol), np.linalg.matrix_rank(a, rtol=rtol))
    for b in (draw(shape[0]), draw(shape[0], 2)):
        found = leaves(linalg.lstsq(a, b))
        for i, matrix in enumerate(a):
            x, _, rank, values = np.linalg.lstsq(matrix, b)
            residuals = np.atleast_1d(np.sum(abs(b - matrix @ x) ** 2, axis=0))
            assert_trees_close([y[i] for y in found], [x, residuals, np.int64(rank), values])


def test_lu_as_in_scipy(rng):
    """Among complex entries, LAPACK looks for its pivot by another measure of size."""
    for shape in [(5, 5), (6, 3), (2, 5)]:
        a = rng.standard_normal(shape)
        assert_trees_close(linalg.lu(a), scipy.linalg.lu(a))
        assert_trees_close(linalg.lu_factor(a), scipy.linalg.lu_factor(a))


@pytest.mark.parametrize("trans", [0, 1, 2])
def test_solves_with_factors_as_in_scipy(trans, draw):
    a, b = draw(4, 4) + 3 * np.eye(4), draw(4, 3)
    for lower, unit in [(False, False), (False, True), (True, False), (True, True)]:
        unread = np.tri(4, k=unit - 1, dtype=bool)
        littered = np.where(unread.T if lower else unread, nan, a)
        found = linalg.solve_triangular(littered, b, "NTC"[trans], lower, unit)
        assert_trees_close(found, scipy.linalg.solve_triangular(a, b, trans, lower, unit))
    expected = scipy.linalg.lu_solve((a, np.array([2, 3, 0, 1], np.int32)), b, trans)
    assert_trees_close(linalg.lu_solve((a, [2, 3, 0, 1]), b, trans), expected)


def test_products_as_in_numpy(draw):
    x, y = draw(2, 3, 3), draw(3, 1)
    assert_trees_close(linalg.cross(x, y, axis=-2), np.linalg.cross(x, y, axis=-2))
    assert_trees_close(linalg.cross(x, [1, 2, 3]), np.linalg.cross(x, [1, 2, 3]))
    assert_trees_close(linalg.outer(y[:, 0], [1, 2]), np.outer(y, [1, 2]))
    assert_trees_close(linalg.trace(x, offset=-1), np.linalg.trace(x, offset=-1))
    assert linalg.trace(np.full((2, 2), 100, np.int8)) == 200
    assert linalg.matrix_power([[1, 1], [1, 0]], 90)[0, 1].item() == 2880067194370816120


def test_norms_as_in_numpy(draw):
    x = draw(3, 4, 5)
    x[0, 0, 0] = 0
    for keepdims in (False, True):
        for order in (2, 1, 0, inf, -inf, 3, 0.5, -1, -2.5):
            for axis in (None, 1, (0, -1)):
                with np.errstate(divide="ignore"):
                    expected = np.linalg.vector_norm(x, ord=order, axis=axis, keepdims=keepdims)
                found = linalg.vector_norm(x, ord=order, axis=axis, keepdims=keepdims)
                assert_trees_close(found, expected)
        for order in (None, "fro", "nuc", 1, -1, 2, -2, inf, -inf):
            for args in ((x, order, (2, 0), keepdims), (x[0], order, None, keepdims)):
                assert_trees_close(linalg.norm(*args), np.linalg.norm(*args))
    assert_trees_close(linalg.norm(x, 1, -2), np.linalg.norm(x, 1, -2))


@pytest.mark.parametrize(
    ("dtype", "unit"),
    [
        ("float16", 100),
        ("float64", 1e200),
        ("float64", 1e-200),
        ("float32", 2.0**124),
        ("float32", 2.0**-120),
    ],
)
def test_norms_do_not_overflow_on_the_way(dtype, unit):
    x = np.array([3 * unit, 4 * unit], dtype)
    for f in (linalg.norm, lambda x: linalg.matrix_norm(x[None])):
        value, gradient = lw.value_and_grad(f)(x)
        assert value.dtype == getattr(lw, dtype)
        assert_exact(value, 5 * unit)
        assert_exact(gradient, [0.6, 0.8])
    assert_exact(linalg.norm(x, 3), 91 ** (1 / 3) * unit)
    assert_exact(linalg.norm(x, -2), 2.4 * unit)
    assert_exact(linalg.norm(x[:1] + 1j * x[1:]), 5 * unit)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_norm_and_its_gradient_hold_in_every_binade(dtype):
    info = np.finfo(dtype)
    units = np.ldexp(dtype(1), np.arange(info.minexp - info.nmant, info.maxexp - 2))
    x = units[:, None] * np.array([3, 4], dtype)
    norms, pull_back = lw.vjp(lambda x: linalg.vector_norm(x, axis=1), x)
    np.testing.assert_array_equal(norms, 5 * units)
    for weight in (1e-30, 1e30):
        gradient = pull_back(np.full_like(units, weight))[0]
        assert_exact(gradient, np.broadcast_to([0.6 * weight, 0.8 * weight], x.shape))


@pytest.mark.parametrize("order", [2, 1, 3, 0.5, inf])
def test_norms_of_special_vectors(order):
    x = [[0, 0], [inf, 1], [nan, 1], [0, -2]]
    assert_exact(lw.minimum(linalg.vector_norm(x, axis=1, ord=order), 9), [0, 9, nan, 2])
    slopes = lw.vmap(lw.grad(lambda v: linalg.norm(v, order)))(lw.asarray(x)[::3])
    assert_exact(slopes, [[0, 0], [0, -1]])
    assert linalg.vector_norm(np.zeros(0), ord=order) == 0


def test_one_bad_member():
    a = [[[2, 0], [0, 4]], [[1, 2], [2, 4]], [[1, 1], [0, 1]]]
    x, status = linalg.solve(a, [2, 4], with_status=True)
    assert_exact(x, [[1, 1], [nan, nan], [-2, 4]])
    assert status.tolist() == [Status.OK, Status.SINGULAR, Status.OK]
    with pytest.warns(lw.LinAlgWarning, match="solve: 1 of 3 .* index 1, is SINGULAR") as caught:
        linalg.solve(a, [2, 4])
    assert len(caught) == 1


def test_a_singular_matrix_fails_only_where_it_is_inverted():
    a = np.array([[1.0, 2], [2, 4]])
    for name in ("inv", "solve", "lu_solve", "matrix_power"):
        assert FALLIBLE[name](a, a)[1] == Status.SINGULAR
    for name in ("solve_triangular", "cho_solve"):
        assert FALLIBLE[name](a - np.eye(2), a)[1] == Status.SINGULAR
    assert linalg.det(a) == 0
    assert leaves(linalg.slogdet(a)) == [0, -inf]
    assert_exact(linalg.lu(a).U, [[2, 4], [0, 0]])
    assert_exact(linalg.pinv(a), a / 25)
    assert_exact(linalg.lstsq(a, [5, 10]).x, [1, 2])


@each_fallible
@pytest.mark.parametrize("poison", [nan, inf])
def test_a_matrix_that_is_not_finite_spoils_only_itself(f, poison, draw):
    a, b = np.tile(np.eye(3) + 0.001 * draw(3, 3), (3, 1, 1)), draw(3, 2)
    good = leaves(f(a, b)[0])
    a[1, 2, 2] = poison
    results, status = f(a, b)
    assert status.tolist() == [Status.OK, Status.NOT_FINITE, Status.OK]
    for found, expected in zip(leaves(results), good, strict=True):
        np.testing.assert_array_equal(found[::2], expected[::2])
        assert found.dtype.kind == "i" or np.isnan(found[1]).all()


@pytest.mark.parametrize("name", ["solve", "solve_triangular", "cho_solve", "lu_solve", "lstsq"])
def test_a_right_hand_side_spoils_only_its_column(name, draw):
    a, b = draw(3, 3), draw(3, 3)
    expected = leaves(FALLIBLE[name](a, b))[0]
    b[1, 0], b[2, 2] = nan, inf
    x, *_, status = leaves(FALLIBLE[name](a, b))
    assert status == Status.OK
    np.testing.assert_array_equal(x[:, 1], expected[:, 1])
    assert np.isfinite(x).all(axis=0).tolist() == [False, True, False]


@pytest.mark.parametrize("scale", [1, 2.0**-120, 2.0**122])
def test_what_cholesky_reads(scale):
    a = np.array(
        [[[4, 2 + gap], [2 - gap, 5]] for gap in (0.024, 0.026, 0.02 + 0.02j)] + [[[1, 3], [2, 1]]]
    )
    factor, status = linalg.cholesky((a * scale).astype(np.complex64), with_status=True)
    skewed = Status.NOT_HERMITIAN
    assert status.tolist() == [Status.OK, skewed, Status.OK, Status.NOT_POSITIVE_DEFINITE]
    expected = np.array([[2, 0], [1, 2]]) * scale**0.5
    assert_exact(factor[1], expected)
    one_sided = np.array([[4 + 9j, nan], [2j, 5]]) * scale
    assert_exact(linalg.cholesky(one_sided, UPLO="L"), expected * [[1, 1], [1j, 1]])
    assert_exact(linalg.cholesky(one_sided.T, UPLO="U"), expected * [[1, 1], [-1j, 1]])


def test_small_entries_count_beside_large_ones():
    sizes = np.array([2.0**120, 2.0**100, 2.0**-100, 2.0**-120], np.float32)
    a = np.diag(sizes)
    assert linalg.det(a) == 1
    assert leaves(linalg.slogdet(a)) == [1, 0]
    np.testing.assert_array_equal(lw.grad(linalg.det)(a), np.diag(1 / sizes))
    np.testing.assert_array_equal(linalg.inv(a), np.diag(1 / sizes))
    np.testing.assert_array_equal(linalg.cholesky(a), np.sqrt(a))
    np.testing.assert_array_equal(np.abs(linalg.qr(a[::-1], mode="r")), a)


@each_fallible
def test_other_dtypes_are_widened(f):
    a = np.array([[9, 3], [3, 5]])
    for given, working in [(np.float16, np.float32), (np.int8, np.float64)]:
        expected = leaves(f(*[a.astype(working)] * 2))
        if f is FALLIBLE["matrix_norm"] and given is np.float16:
            expected[0] = expected[0].astype(given)
        assert_trees_close(f(*[a.astype(given)] * 2), expected, 0)


@each_fallible
@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)], ids=str)
def test_empty(f, shape):
    a, sample = np.zeros(shape), leaves(f(*[np.tile(np.eye(3), (5, 1, 1))] * 2))
    expected = [(shape[0], *[shape[1]] * (x.ndim - 1)) for x in sample]
    for found in (leaves(f(a, a)), leaves(lw.vmap(f)(a, a))):
        assert [x.shape for x in found] == expected
        assert not found[-1].any()
    if sample[0].dtype.kind == "f":
        assert lw.grad(lambda x: lw.sum(lw.tree.leaves(f(x, x))[0]))(a).shape == shape


def test_the_values_of_empty_matrices():
    assert linalg.det(np.zeros((4, 0, 0))).tolist() == [1] * 4
    assert leaves(linalg.slogdet(np.zeros((0, 0)))) == [1, 0]
    assert_exact(linalg.qr(np.zeros((3, 0)), mode="complete").Q, np.eye(3))
    assert_exact(linalg.lu(np.zeros((3, 0))).P, np.eye(3))
    assert linalg.lstsq(np.zeros((0, 2)), np.zeros(0)).x.tolist() == [0, 0]
    assert linalg.lstsq(np.zeros((2, 0)), [3, 4]).residuals.tolist() == [25]
    for order in ("fro", "nuc", 1, 2, inf):
        assert linalg.matrix_norm(np.zeros((2, 0, 3)), ord=order).tolist() == [0, 0]


@pytest.mark.parametrize("name", ["solve", "lu_solve", "lstsq"])
def test_vmap_is_a_loop(name, rng):
    check_vmap(FALLIBLE[name], lambda: [rng.random((3, 3)) + 2 * np.eye(3), rng.random(3)])


@each_fallible
def test_compiled_once_for_every_size(f, draw):
    """With the gradient, which uses most of the other primitives."""

    def with_gradient(a, b):
        def loss(a):
            first = lw.tree.leaves(f(a, b))[0]
            return lw.sum(lw.astype(lw.real(first), lw.float64) ** 2)

        return f(a, b), lw.grad(loss)(a)

    batch, n, dtype = lw.Dim("batch"), lw.Dim("n"), lw.asarray(draw(1)).dtype
    compiled = lw.jit(
        with_gradient, specs=[lw.Spec((batch, n, n), dtype), lw.Spec((batch, n, 2), dtype)]
    )
    for count, size in [(40, 3), (1, 5), (0, 2), (2, 0)]:
        a, b = np.eye(size) + 0.1 * draw(count, size, size), draw(count, size, 2)
        assert_trees_close(compiled(a, b), with_gradient(a, b))


def test_vmap_keeps_the_rank_of_a_right_hand_side():
    b = np.array([[2.0, 4], [6, 8]])
    found = lw.vmap(linalg.solve, (0, None))(np.array([np.eye(2), 2 * np.eye(2)]), b)
    assert_exact(found, [b, b / 2])


@pytest.mark.parametrize("n", [3, 64])
def test_a_shared_matrix_is_factored_once(n, draw):
    a, b = draw(n, n), draw(7, n, 2)
    for f in (linalg.solve, lw.vmap(linalg.solve, (None, 0))):
        assert_trees_close(f(a, b), np.linalg.solve(a, b), 1e-10)
        gradient = lw.grad(lambda a, b, f=f: lw.sum(lw.real(f(a, b))), (0, 1))
        text = str(lw.make_graph(gradient)(a, b))
        assert set(re.findall(r"int32(\(.*?\)).* = (?:solve|lu)\b", text)) == {"()"}
        assert f"(7, {n}, {n})" not in text


ERRORS = [
    ("solve(ones((2, 3)), ones(2))", ValueError, "solve: the last two axes must be square"),
    ("solve(a, ones(2))", ValueError, "solve: shapes (3, 3) and (2,) do not fit"),
    ("solve(a, 1.0)", ValueError, "shapes (3, 3) and () do not fit"),
    ("solve(ones((5, 3, 3)), ones((5, 3)))", ValueError, "a last axis of size 1"),
    ("cho_solve((ones((5, 3, 3)), 1), ones((4, 3, 1)))", ValueError, "cho_solve: the leading axes"),
    ("cho_solve(a, a)", TypeError, "must be the pair (factor, lower)"),
    ("solve_triangular(a, a, 'H')", ValueError, "solve_triangular: trans must be one of"),
    ("lu_solve((a, [0, 1]), a)", ValueError, "a pivot for each row, not the shape (2,)"),
    ("lu_solve((a, [0, 1, 3]), a)", IndexError, "lu_solve: index 3 is out of range"),
    ("lu_solve((a, [-1, 1, 2]), a)", IndexError, "lu_solve: a negative pivot"),
    ("lu_solve((a, ones(3)), a)", IndexError, "must be integers"),
    ("lu_solve((1.0, 0), a)", ValueError, "lu_solve: needs at least 2 axes"),
    ("inv(ones(3))", ValueError, "inv: needs at least 2 axes, but the shape is (3,)"),
    ("det(ones((2, 3)))", ValueError, "det: the last two axes must be square"),
    ("cholesky(a, UPLO='X')", ValueError, "UPLO must be"),
    ("qr(ones(3), mode='r')", ValueError, "qr: needs at least 2 axes"),
    ("qr(a, mode='raw')", ValueError, "qr: mode must be one of"),
    ("lstsq(ones((4, 3)), a)", ValueError, "lstsq: shapes (4, 3) and (3, 3) do not fit"),
    ("pinv(1.0)", ValueError, "pinv: needs at least 2 axes"),
    ("pinv(a, rtol=1j)", TypeError, "pinv: the tolerance must be real"),
    ("matrix_rank(ones((2, 3, 3)), rtol=ones(3))", ValueError, "a tolerance of shape (3,)"),
    ("matrix_power(a, 0.5)", TypeError, "float"),
    ("matrix_power(a, 2**70)", ValueError, "beyond 2**62"),
    ("matrix_power(ones((2, 3)), 1)", ValueError, "matrix_power: the last two axes must be square"),
    ("matrix_norm(a, ord=3)", ValueError, "matrix_norm: ord must be one of"),
    ("matrix_norm(ones(3))", ValueError, "matrix_norm: needs at least 2 axes"),
    ("vector_norm(a, ord='fro')", ValueError, "ord must be a number"),
    ("vector_norm(a, ord=nan)", ValueError, "cannot be NaN"),
    ("vector_norm(a, axis=2)", ValueError, "vector_norm: axis 2 is out of range"),
    ("norm(ones((2, 3, 3)), 2)", ValueError, "norm: ord=2 has no meaning over the axes (0, 1, 2)"),
    ("cross(a, ones(2))", ValueError, "cross: axis 0 of the shape (2,) must have size 3"),
    ("cross(a > 0, a > 0)", TypeError, "cross: dtype bool"),
    ("outer(a, ones(3))", ValueError, "outer: needs two vectors"),
    ("diagonal(ones(3))", ValueError, "diagonal: needs at least 2 axes"),
]


@pytest.mark.parametrize(("code", "kind", "text"), ERRORS, ids=[row[0] for row in ERRORS])
def test_errors(code, kind, text):
    with pytest.raises(kind, match=re.escape(text)):
        eval(code, {**vars(linalg), "lw": lw, "ones": lw.ones, "a": lw.eye(3), "nan": nan})
