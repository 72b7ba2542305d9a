"""Derivatives of factorisations, solves and norms, at ordinary and at awkward matrices."""

import math

import numpy as np
import pytest

import lanewise as lw
from calculus import assert_trees_close, check_derivatives, directions, leaves
from lanewise import linalg
from systems import FALLIBLE, assert_exact, normal_arrays

SQUARE, TALL, WIDE = (3, 3), (5, 3), (2, 4)


@pytest.fixture(params=["real", "complex"])
def draw(request, rng):
    return normal_arrays(rng, request.param == "complex")


def definite(a):
    """Hermitian but for a small part, which a finite difference must see treated rightly."""
    return a * 0.01 + lw.eye(a.shape[-1])


CASES = {
    "solve": (linalg.solve, (2, 3, 3), (3, 2)),
    "shared solve": (linalg.solve, (2, 1, 3, 3), (4, 3, 1)),
    "solve_triangular": (lambda a, b: linalg.solve_triangular(a, b, "C"), SQUARE, (2, 3, 2)),
    "unit triangle": (lambda a, b: linalg.solve_triangular(a, b, 0, True, True), SQUARE, (3,)),
    "cho_solve": (lambda a, b: linalg.cho_solve((a, False), b), SQUARE, (3,)),
    "lu_solve": (lambda a, b: linalg.lu_solve((a, [2, 2, 2]), b, "T"), SQUARE, (3, 2)),
    "inv": (linalg.inv, SQUARE),
    "det": (linalg.det, (2, 4, 4)),
    "slogdet": (linalg.slogdet, SQUARE),
    "matrix_power": (lambda a: linalg.matrix_power(a, -3), SQUARE),
    "cross": (linalg.cross, (2, 3), (3,)),
    **{
        f"cholesky {uplo}": (
            lambda a, uplo=uplo: 100 * linalg.cholesky(definite(a), UPLO=uplo, with_status=True)[0],
            SQUARE,
        )
        for uplo in (None, "L", "U")
    },
    **{
        f"{name} {shape}": (getattr(linalg, name), shape)
        for name in ("lu", "qr", "pinv")
        for shape in (SQUARE, TALL, WIDE)
    },
    **{
        f"qr {mode}": (lambda a, mode=mode: linalg.qr(a, mode=mode), TALL)
        for mode in ("complete", "r")
    },
    "tall lstsq": (linalg.lstsq, TALL, (2, 5, 2)),
    "wide lstsq": (linalg.lstsq, WIDE, (2,)),
    **{
        f"norm {order}": (lambda x, order=order: linalg.norm(x, order), (4,))
        for order in (2, 1, 3.5, -1, math.inf)
    },
    **{
        f"matrix_norm {order}": (lambda a, order=order: linalg.matrix_norm(a, ord=order), TALL)
        for order in ("fro", "nuc", -2, 1)
    },
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_against_finite_differences(case, draw, rng):
    f, shape, *others = case
    a = draw(*shape) + (3 * np.eye(*shape[-2:])[::-1] + 2 * np.eye(*shape[-2:]) if shape[1:] else 0)
    check_derivatives(f, [a, *(draw(*other) for other in others)], rng)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("inv", SQUARE),
        ("det", SQUARE),
        ("slogdet", SQUARE),
        ("cholesky", SQUARE),
        ("solve", SQUARE),
        ("qr", TALL),
        ("qr", WIDE),
        ("pinv", TALL),
        ("matrix_norm", WIDE),
    ],
)
def test_gradients_as_in_pytorch(name, shape, draw, rng, torch):
    a = draw(4, *shape)
    args = [a @ a.conj().mT if name == "cholesky" else a, *[draw(3, 2)] * (name == "solve")]
    values, pull_back = lw.vjp(lambda *xs: lw.tree.leaves(getattr(linalg, name)(*xs)), *args)
    cotangents = directions(rng, values)
    inputs = [torch.tensor(x, requires_grad=True) for x in args]
    outputs = getattr(torch.linalg, name)(*inputs)
    expected = torch.autograd.grad(outputs, inputs, [torch.tensor(x) for x in cotangents])
    if name == "cholesky":  # PyTorch's gradient is only meant for Hermitian directions
        expected = [(x + x.mH) / 2 for x in expected]
    assert_trees_close(pull_back(cotangents), [x.resolve_conj().numpy() for x in expected], 1e-9)


def test_the_gradient_of_det_at_a_singular_matrix():
    assert_exact(lw.grad(linalg.det)(np.array([[1.0, 2], [2, 4]])), [[4, -2], [-2, 1]])


@pytest.mark.parametrize("rank", range(5))
def test_det_is_smooth_at_every_rank(rank, draw, rng):
    """With exactly zero pivots, and with those that rounding leaves."""
    product = draw(4, rank) @ draw(rank, 4)
    triangle = np.triu(draw(4, 4), 1) + np.diag(np.arange(4) >= 4 - rank)
    ties = np.diag(np.arange(4) < rank)
    check_derivatives(linalg.det, [np.stack([product, triangle, ties])], rng)


def test_the_gradient_of_det_is_its_multiple_of_the_inverse(draw):
    a = draw(40, 40)
    expected = (np.linalg.det(a) * np.linalg.inv(a)).T.conj()
    assert_trees_close(lw.grad(lambda a: lw.real(linalg.det(a)))(a), expected, 1e-11)


def test_cholesky_leaves_the_unread_triangle_alone():
    gradient = lw.grad(lambda a: lw.sum(linalg.cholesky(a, UPLO="L")))(np.array([[9.0, 3], [3, 5]]))
    assert_exact(gradient, [[5 / 36, 0], [1 / 6, 1 / 4]])


@pytest.mark.parametrize("shape", [(4, 3), (3, 5)], ids=str)
def test_least_squares_at_constant_rank_and_equal_singular_values(shape, draw, rng):
    def f(left, right, b):
        a = left @ right
        return linalg.pinv(a, rtol=1e-9), linalg.lstsq(a, b, 1e-9)[:2]

    left, right = (np.linalg.qr(draw(n, 2)).Q for n in shape)
    check_derivatives(f, [left, right.T, draw(shape[0])], rng)


def test_the_span_of_a_complete_q_is_smooth_where_q_jumps(rng):
    def projector(a):
        extra = linalg.qr(a, mode="complete").Q[:, 2:]
        return extra @ extra.T

    check_derivatives(projector, [np.triu(rng.random((4, 2)) + 1)], rng)


SMOOTH = [name for name in FALLIBLE if name != "matrix_rank"]
FAILURES = [
    *((name, math.nan) for name in SMOOTH),
    *((name, 0) for name in SMOOTH if name not in ("det", "pinv", "lstsq", "matrix_norm")),
]


@pytest.mark.parametrize(("name", "factor"), FAILURES)
def test_a_failed_matrix_spoils_only_its_own_derivatives(name, factor, draw):
    """A zero matrix either fails or has factors with no derivative."""

    def loss(a, b, mask):
        results = [x for x in lw.tree.leaves(FALLIBLE[name](a, b)[0]) if x.dtype != lw.int32]
        per_item = sum(lw.sum(lw.real(x), axis=tuple(range(1, x.ndim))) for x in results)
        return lw.sum(lw.where(mask, per_item, 0))

    def slopes(a, b, mask):
        gradient = lw.grad(lambda a, b: loss(a, b, mask), (0, 1))
        return leaves(
            [gradient(a, b), lw.grad(lambda a: lw.sum(lw.real(gradient(a, b)[0][::2])))(a)]
        )

    a, b = np.diag([1, 2, 3]) + 0.001 * draw(3, 3, 3), draw(3, 2)
    mask = np.array([True, False, True])
    expected = slopes(a, b, mask)
    a[1] *= factor
    masked = slopes(a, b, mask)
    assert_trees_close(masked, expected)
    assert not masked[0][1].any()
    unmasked = slopes(a, b, mask | True)[0]
    assert np.isnan(unmasked[1]).any()
    assert_trees_close(unmasked[::2], expected[0][::2])


@pytest.mark.parametrize("name", ["solve", "solve_triangular", "cho_solve", "lu_solve", "lstsq"])
def test_a_masked_right_hand_side_leaves_the_gradient_finite(name, draw):
    gradient = lw.grad(
        lambda a, b: lw.sum(lw.real(lw.tree.leaves(FALLIBLE[name](a, b))[0][0])), (0, 1)
    )
    a, b = draw(3, 3), draw(2, 3, 2)
    expected = gradient(a, b)
    b[1, 0] = math.nan, math.inf
    assert_trees_close(gradient(a, b), expected)
