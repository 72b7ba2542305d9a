"""Factorisations, linear systems and least squares.

A right-hand side with one axis is a vector, and any other is a batch of matrices.
"""

import operator
from typing import Any, Literal, NamedTuple, TypeAlias

from .. import _core
from .._core import Array
from .._typing import ArrayLike
from ._calling import Triangle, WithStatus, call, only, triangle_code

__all__ = [
    "LUFactors",
    "LUResult",
    "LstsqResult",
    "QRResult",
    "SlogdetResult",
    "cho_solve",
    "cholesky",
    "det",
    "inv",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "matrix_power",
    "matrix_rank",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
]

Transposition: TypeAlias = Literal[0, 1, 2, "N", "T", "C"]

_QR_MODES = ("reduced", "complete", "r")
_LARGEST_POWER = 2**62


class QRResult(NamedTuple):
    Q: Array
    R: Array


class LUResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class LUFactors(NamedTuple):
    lu: Array
    pivots: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class LstsqResult(NamedTuple):
    x: Array
    residuals: Array
    rank: Array
    s: Array


def _transposition_code(operation: str, trans: Transposition) -> int:
    choices = (0, 1, 2, "N", "T", "C")
    if trans not in choices:
        raise ValueError(f"{operation}: trans must be one of {choices}, not {trans!r}")
    return choices.index(trans) % 3


def _pair(operation: str, given: object, meaning: str) -> tuple[Any, Any]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise TypeError(f"{operation}: the first argument must be the pair {meaning}")
    return given[0], given[1]


def solve(x1: ArrayLike, x2: ArrayLike, /, *, with_status: bool = False) -> Array | WithStatus:
    """`x` for which `x1 @ x == x2`. A matrix that many right-hand sides share is factored once."""
    return call(_core.solve, only, x1, with_status, x2)


def inv(x: ArrayLike, /, *, with_status: bool = False) -> Array | WithStatus:
    """The inverse. A matrix with a pivot that is exactly zero is `SINGULAR`."""
    return call(_core.inv, only, x, with_status)


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: Transposition = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    *,
    with_status: bool = False,
) -> Array | WithStatus:
    """`solve`, reading only one triangle of `a`.

    `trans="T"` or 1 solves with its transpose, and `"C"` or 2 with its conjugate transpose.
    """
    code = _transposition_code("solve_triangular", trans)
    return call(_core.solve_triangular, only, a, with_status, b, lower, unit_diagonal, code)


def cholesky(
    x: ArrayLike, /, *, upper: bool = False, UPLO: Triangle = None, with_status: bool = False
) -> Array | WithStatus:
    """The lower triangular `L` for which `x == L @ conj(L).mT`, or with `upper`, `conj(L).mT`.

    By default it reads the Hermitian part, and a matrix that is far from Hermitian is
    `NOT_HERMITIAN` but keeps its results. `UPLO="L"` or `"U"` reads that triangle alone.
    """
    return call(_core.cholesky, only, x, with_status, upper, triangle_code(UPLO))


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, *, with_status: bool = False
) -> Array | WithStatus:
    """`solve`, given a factor from `cholesky` and whether that is the lower one."""
    factor, lower = _pair("cho_solve", c_and_lower, "(factor, lower)")
    return call(_core.cho_solve, only, factor, with_status, b, not lower)


def lu(a: ArrayLike, *, with_status: bool = False) -> LUResult | WithStatus:
    """`a == P @ L @ U`, by partial pivoting, at any shape and rank."""
    return call(_core.lu, LUResult, a, with_status)


def lu_factor(a: ArrayLike, *, with_status: bool = False) -> LUFactors | WithStatus:
    """`L` and `U` in one matrix, and the pivots: step `k` exchanged rows `k` and `pivots[k]`."""
    return call(_core.lu_factor, LUFactors, a, with_status)


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: Transposition = 0,
    *,
    with_status: bool = False,
) -> Array | WithStatus:
    """`solve`, given the result of `lu_factor`. `trans` is as in `solve_triangular`."""
    factors, pivots = _pair("lu_solve", lu_and_piv, "that lu_factor returns")
    code = _transposition_code("lu_solve", trans)
    return call(_core.lu_solve, only, factors, with_status, b, pivots, code)


def det(x: ArrayLike, /, *, with_status: bool = False) -> Array | WithStatus:
    """The determinant. Its derivatives hold at singular matrices too."""
    return call(_core.det, only, x, with_status)


def slogdet(x: ArrayLike, /, *, with_status: bool = False) -> SlogdetResult | WithStatus:
    """`det(x) == sign * exp(logabsdet)`. A singular matrix gives 0 and minus infinity."""
    return call(_core.slogdet, SlogdetResult, x, with_status)


def qr(
    x: ArrayLike,
    /,
    *,
    mode: Literal["reduced", "complete", "r"] = "reduced",
    with_status: bool = False,
) -> QRResult | Array | WithStatus:
    """`x == Q @ R`, at any shape and rank, with the signs that NumPy gives.

    `mode="complete"` makes `Q` square, and `mode="r"` returns `R` alone.
    """
    if mode not in _QR_MODES:
        raise ValueError(f"qr: mode must be one of {_QR_MODES}, not {mode!r}")
    return call(_core.qr, only if mode == "r" else QRResult, x, with_status, _QR_MODES.index(mode))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: ArrayLike | None = None, *, with_status: bool = False
) -> LstsqResult | WithStatus:
    """The shortest `x` of those that minimise the norm of `b - a @ x`.

    It comes with that squared norm for each column, at any shape and rank, and with the rank and
    the singular values of `a`. `rcond` is the `rtol` of `pinv`.
    """
    return call(_core.lstsq, LstsqResult, a, with_status, b, rcond)


def pinv(
    x: ArrayLike, /, *, rtol: ArrayLike | None = None, with_status: bool = False
) -> Array | WithStatus:
    """The pseudoinverse.

    A singular value of at most `rtol` times the largest counts as zero. The default is epsilon
    times the longer side.
    """
    return call(_core.pinv, only, x, with_status, rtol)


def matrix_rank(
    x: ArrayLike, /, *, rtol: ArrayLike | None = None, with_status: bool = False
) -> Array | WithStatus:
    """How many singular values `pinv` would keep. It is 0 for a matrix that failed."""
    return call(_core.matrix_rank, only, x, with_status, rtol)


def matrix_power(x: ArrayLike, n: int, /, *, with_status: bool = False) -> Array | WithStatus:
    """The product of `n` copies of `x`, or of `-n` copies of its inverse."""
    if abs(operator.index(n)) > _LARGEST_POWER:
        raise ValueError(f"matrix_power: the power {n} is beyond 2**62")
    return call(_core.matrix_power, only, x, with_status, n)
