"""Factorisations and linear systems, with the signatures of `torch.linalg`."""

from typing import Any

import torch
from torch import Tensor, return_types

from .. import linalg as ours
from . import _kernels
from ._kernels import of_triangle, plain, with_pivot_info
from ._replacing import ANY_FAILURE, SINGULARITY, compute, replacing, require, require_matrices

__all__ = [
    "cholesky",
    "cholesky_ex",
    "det",
    "inv",
    "inv_ex",
    "lu",
    "lu_factor",
    "lu_factor_ex",
    "lu_solve",
    "matrix_power",
    "qr",
    "slogdet",
    "solve",
    "solve_ex",
    "solve_triangular",
]


def holds_vectors(a: Tensor, b: Tensor) -> bool:
    """PyTorch's rule for when a right-hand side is a vector, or a batch of them."""
    return bool(b.ndim == 1 or (b.ndim == a.ndim - 1 and b.shape == a.shape[:-1]))


def _solver_options(a: Tensor, b: Tensor, left: bool) -> dict[str, bool]:
    require_matrices(a, b)
    is_vectors = holds_vectors(a, b)
    require(left or not is_vectors)
    return {"left": left, "is_vectors": is_vectors}


@replacing
def cholesky(input: Tensor, *, upper: bool = False, out: Any = None) -> Any:
    require_matrices(input)
    options = {"function": ours.cholesky, "upper": upper, "UPLO": "U" if upper else "L"}
    return compute("cholesky", of_triangle, [input], ANY_FAILURE, **options)


@replacing
def cholesky_ex(
    input: Tensor, *, upper: bool = False, check_errors: bool = False, out: Any = None
) -> Any:
    require_matrices(input)
    errors = ANY_FAILURE if check_errors else ()
    results = compute("cholesky_ex", _kernels.cholesky_ex, [input], errors, upper=upper)
    return return_types.linalg_cholesky_ex(results)


@replacing
def qr(A: Tensor, mode: str = "reduced", *, out: Any = None) -> Any:
    require_matrices(A)
    result = compute("qr", plain, [A], function=ours.qr, mode=mode)
    return return_types.linalg_qr((A.new_empty(0), result) if mode == "r" else result)


def _require_the_same_pivots(a: Tensor, pivot: bool) -> None:
    """We always pivot, and compare complex entries in another way than LAPACK does."""
    require_matrices(a)
    require(pivot and not a.is_complex())


@replacing
def lu(A: Tensor, *, pivot: bool = True, out: Any = None) -> Any:
    _require_the_same_pivots(A, pivot)
    permutation, lower, upper = compute("lu", plain, [A], function=ours.lu)
    return return_types.linalg_lu((permutation.detach(), lower, upper))


def _lu_factor(name: str, a: Tensor, pivot: bool, check_errors: bool) -> Any:
    _require_the_same_pivots(a, pivot)
    return compute(name, _kernels.lu_factor_ex, [a], SINGULARITY if check_errors else ())


@replacing
def lu_factor(A: Tensor, *, pivot: bool = True, out: Any = None) -> Any:
    return return_types.linalg_lu_factor(_lu_factor("lu_factor", A, pivot, True)[:2])


@replacing
def lu_factor_ex(
    A: Tensor, *, pivot: bool = True, check_errors: bool = False, out: Any = None
) -> Any:
    return return_types.linalg_lu_factor_ex(_lu_factor("lu_factor_ex", A, pivot, check_errors))


@replacing
def lu_solve(
    LU: Tensor,
    pivots: Tensor,
    B: Tensor,
    *,
    left: bool = True,
    adjoint: bool = False,
    out: Any = None,
) -> Any:
    require_matrices(LU, B)
    require(B.ndim >= 2 and isinstance(pivots, Tensor) and pivots.dtype == torch.int32)
    return compute("lu_solve", _kernels.lu_solve, [LU, B, pivots], left=left, is_adjoint=adjoint)


@replacing
def solve(A: Tensor, B: Tensor, *, left: bool = True, out: Any = None) -> Any:
    return compute("solve", _kernels.solve, [A, B], SINGULARITY, **_solver_options(A, B, left))


@replacing
def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False, out: Any = None
) -> Any:
    errors, options = SINGULARITY if check_errors else (), _solver_options(A, B, left)
    results = compute("solve_ex", with_pivot_info, [A, B], errors, kernel=_kernels.solve, **options)
    return return_types.linalg_solve_ex(results)


@replacing
def solve_triangular(
    input: Tensor,
    B: Tensor,
    *,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
    out: Any = None,
) -> Any:
    require_matrices(input, B)
    require(B.ndim >= 2)
    options = {"upper": upper, "left": left, "unit": unitriangular}
    return compute("solve_triangular", _kernels.solve_triangular, [input, B], **options)


@replacing
def inv(A: Tensor, *, out: Any = None) -> Any:
    require_matrices(A)
    return compute("inv", _kernels.inv, [A], SINGULARITY)


@replacing
def inv_ex(A: Tensor, *, check_errors: bool = False, out: Any = None) -> Any:
    require_matrices(A)
    errors = SINGULARITY if check_errors else ()
    results = compute("inv_ex", with_pivot_info, [A], errors, kernel=_kernels.inv)
    return return_types.linalg_inv_ex(results)


@replacing
def det(A: Tensor, *, out: Any = None) -> Any:
    require_matrices(A)
    return compute("det", plain, [A], function=ours.det)


@replacing
def slogdet(A: Tensor, *, out: Any = None) -> Any:
    require_matrices(A)
    return return_types.linalg_slogdet(compute("slogdet", plain, [A], function=ours.slogdet))


@replacing
def matrix_power(input: Tensor, n: int, *, out: Any = None) -> Any:
    require_matrices(input)
    require(isinstance(n, int) and n < 0)
    return compute("matrix_power", _kernels.matrix_power, [input], SINGULARITY, n=n)
