"""What `lanewise.torch.linalg` runs: functions of Lanewise arrays, with PyTorch's conventions.

Each returns `(result, status)`, as `with_status=True` does.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import lanewise as lw

from .._bridges.hermitian import adjoint, assumed_hermitian, with_tangent
from .._core import Array
from ..linalg import Status
from ..linalg._calling import Triangle

Outcome: TypeAlias = Any  # (result, status)


def plain(*arrays: Array, function: Callable[..., Any], **options: Any) -> Outcome:
    return function(*arrays, **options, with_status=True)


def of_triangle(a: Array, function: Callable[..., Any], **options: Any) -> Outcome:
    return function(assumed_hermitian(a), **options, with_status=True)


def _mirror_lower(a: Array) -> Array:
    below = lw.tril(a, k=-1)
    return below + adjoint(below) + lw.where(lw.eye(a.shape[-1], dtype=lw.bool), lw.real(a), 0)


_from_lower = with_tangent(_mirror_lower, lambda tangent: tangent)


# `info` counts from 1, and is 0 where all went well.


def _info_if(has_failed: Array, find: Callable[[], Array], a: Array) -> Any:
    """It takes more work to find, so that is done only if some matrix has failed."""
    return lw.cond(lw.any(has_failed), find, lambda: lw.zeros(a.shape[:-2], dtype=lw.int32))


def _first_zero_pivot(factors: Array) -> Array:
    is_zero = lw.linalg.diagonal(factors) == 0
    if is_zero.shape[-1] == 0:
        return lw.zeros(is_zero.shape[:-1], dtype=lw.int32)
    return lw.where(lw.any(is_zero, axis=-1), lw.argmax(is_zero, axis=-1) + 1, 0).astype(lw.int32)


def _first_bad_minor(a: Array, triangle: Triangle) -> Array:
    """By bisection: a leading block is positive definite only if all the smaller ones are."""
    n = int(a.shape[-1])
    order = lw.maximum(lw.arange(n)[:, None], lw.arange(n)) + 1  # of the first block with an entry
    good = lw.zeros(a.shape[:-2], dtype=lw.int32)
    for bit in reversed(range(n.bit_length())):
        trial = good + (1 << bit)
        block = lw.where(order <= trial[..., None, None], a, lw.eye(n, dtype=a.dtype))
        _, status = lw.linalg.cholesky(block, UPLO=triangle, with_status=True)
        good = lw.where(status == Status.OK, trial, good)
    return lw.where(good < n, good + 1, 0)


def cholesky_ex(a: Array, upper: bool) -> Outcome:
    triangle: Triangle = "U" if upper else "L"
    factor, status = of_triangle(a, lw.linalg.cholesky, upper=upper, UPLO=triangle)
    a = lw.stop_gradient(a)
    return (factor, _info_if(status != Status.OK, lambda: _first_bad_minor(a, triangle), a)), status


def with_pivot_info(
    a: Array, *others: Array, kernel: Callable[..., Outcome], **options: Any
) -> Outcome:
    result, status = kernel(a, *others, **options)

    def find() -> Array:
        factors, _ = lw.linalg.lu_factor(lw.stop_gradient(a), with_status=True)
        return _first_zero_pivot(factors[0])

    return (result, _info_if(status == Status.SINGULAR, find, a)), status


def lu_factor_ex(a: Array) -> Outcome:
    (factors, pivots), _ = lw.linalg.lu_factor(a, with_status=True)
    info = _first_zero_pivot(factors)
    status = lw.where(info > 0, int(Status.SINGULAR), int(Status.OK)).astype(lw.int32)
    return (factors, (pivots + 1).astype(lw.int32), info), status


# Solvers. X A = B is the transpose of Aᵀ Xᵀ = Bᵀ.


def inv(a: Array) -> Outcome:
    return lw.linalg.inv(a, with_status=True)


def matrix_power(a: Array, n: int) -> Outcome:
    return lw.linalg.matrix_power(a, n, with_status=True)


def solve(a: Array, b: Array, left: bool, is_vectors: bool) -> Outcome:
    if not left:
        x, status = lw.linalg.solve(a.mT, b.mT, with_status=True)
        return x.mT, status
    x, status = lw.linalg.solve(a, b[..., None] if is_vectors else b, with_status=True)
    return (x[..., 0] if is_vectors else x), status


def solve_triangular(a: Array, b: Array, upper: bool, left: bool, unit: bool) -> Outcome:
    x, status = lw.linalg.solve_triangular(
        a, b if left else b.mT, "N" if left else "T", not upper, unit, with_status=True
    )
    return (x if left else x.mT), status


def lu_solve(factors: Array, b: Array, pivots: Array, left: bool, is_adjoint: bool) -> Outcome:
    x, status = lw.linalg.lu_solve(
        (factors, pivots - 1),
        b if left else adjoint(b),
        "C" if is_adjoint == left else "N",
        with_status=True,
    )
    return (x if left else adjoint(x)), status


def lstsq(a: Array, b: Array, rcond: float | None, is_vectors: bool) -> Outcome:
    columns = b[..., None] if is_vectors else b
    (x, residuals, rank, _), status = plain(a, columns, function=lw.linalg.lstsq, rcond=rcond)
    return (x[..., 0] if is_vectors else x, residuals, rank.astype(lw.int64)), status


# A singular value counts if it is above both `atol` and `rtol` times the largest.


def _largest(values: Array) -> Array:
    return lw.sum(values[..., :1], axis=-1)


def matrix_rank(a: Array, atol: Array, rtol: Array, hermitian: bool) -> Outcome:
    values, status = lw.linalg.svdvals(_from_lower(a) if hermitian else a, with_status=True)
    limit = lw.maximum(atol, rtol * _largest(values))
    return lw.sum(values > limit[..., None], axis=-1, dtype=lw.int64), status


def pinv(a: Array, rtol: Array, atol: Array | None = None, *, hermitian: bool) -> Outcome:
    a = _from_lower(a) if hermitian else a
    if atol is not None:
        largest = _largest(lw.linalg.svdvals(lw.stop_gradient(a), with_status=True)[0])
        rtol = lw.maximum(rtol, atol / lw.where(largest > 0, largest, 1))
    return lw.linalg.pinv(a, rtol=lw.stop_gradient(rtol), with_status=True)
