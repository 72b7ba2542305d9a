"""Eigenvalues and singular values."""

from typing import Literal, NamedTuple

from .. import _core
from .._core import Array
from .._typing import ArrayLike
from ._calling import Triangle, WithStatus, decompose, only, triangle_code

__all__ = [
    "EigResult",
    "EighResult",
    "HessenbergResult",
    "SVDResult",
    "SchurResult",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "hessenberg",
    "schur",
    "svd",
    "svdvals",
]


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class HessenbergResult(NamedTuple):
    H: Array
    Q: Array


class SchurResult(NamedTuple):
    T: Array
    Z: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def eigh(
    x: ArrayLike,
    /,
    b: ArrayLike | None = None,
    *,
    UPLO: Triangle = None,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> EighResult | WithStatus:
    """The eigenvalues, ascending, and the eigenvectors, in columns, of Hermitian matrices.

    By default it reads the Hermitian part, and a matrix that is far from Hermitian is
    `NOT_HERMITIAN` but keeps its results. `UPLO="L"` or `"U"` reads that triangle alone.

    With `b`, which is read in the same way and must be positive definite, it solves
    `x @ v = w * (b @ v)`. In place of unit length, the vectors then have `V.conj().mT @ b @ V = I`.
    """
    return decompose(
        _core.eigh, EighResult, x, with_status, tol, max_sweeps, triangle_code(UPLO), b
    )


def eigvalsh(
    x: ArrayLike,
    /,
    b: ArrayLike | None = None,
    *,
    UPLO: Triangle = None,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | WithStatus:
    """The eigenvalues of `eigh`, for less work."""
    return decompose(_core.eigvalsh, only, x, with_status, tol, max_sweeps, triangle_code(UPLO), b)


def eig(
    x: ArrayLike,
    /,
    *,
    balance: bool = True,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> EigResult | WithStatus:
    """The eigenvalues and the eigenvectors, in columns, of square matrices.

    Results are complex, ascending by real part and then by imaginary part. Balancing saves the
    eigenvalues of badly scaled matrices, but can enlarge the residuals of their eigenvectors.
    """
    return decompose(_core.eig, EigResult, x, with_status, tol, max_sweeps, balance)


def eigvals(
    x: ArrayLike,
    /,
    *,
    balance: bool = True,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | WithStatus:
    """The eigenvalues of `eig`, for less work."""
    return decompose(_core.eigvals, only, x, with_status, tol, max_sweeps, balance)


def hessenberg(
    a: ArrayLike, /, calc_q: bool = False, *, with_status: bool = False
) -> Array | HessenbergResult | WithStatus:
    """`H`, or with `calc_q` both factors, of `a = Q @ H @ Q.conj().mT`.

    `H` is zero below its subdiagonal, which is real. `Q` is unitary, and keeps the first axis.
    """
    result = HessenbergResult if calc_q else only
    return decompose(_core.hessenberg, result, a, with_status, None, None, calc_q)


def schur(
    a: ArrayLike,
    /,
    output: Literal["real", "complex"] = "real",
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> SchurResult | WithStatus:
    """`a = Z @ T @ Z.conj().mT`, with `Z` unitary and `T` upper triangular.

    The eigenvalues are on the diagonal, in no particular order. A real matrix has real factors,
    unless `output` is "complex". Each pair of conjugates `m ± i sqrt(-b c)` is then a block
    `[[m, b], [c, m]]` with `abs(b) >= abs(c)`.
    """
    if output not in ("real", "complex"):
        raise ValueError(f"schur: output must be 'real' or 'complex', not {output!r}")
    return decompose(_core.schur, SchurResult, a, with_status, tol, max_sweeps, output == "complex")


def svd(
    x: ArrayLike,
    /,
    *,
    full_matrices: bool = True,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> SVDResult | WithStatus:
    """`x = U @ diag(S) @ Vh`, with `S` descending.

    With `full_matrices`, `U` and `Vh` are square. The sign rule holds for the rows of `Vh`.
    """
    return decompose(_core.svd, SVDResult, x, with_status, tol, max_sweeps, full_matrices)


def svdvals(
    x: ArrayLike,
    /,
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | WithStatus:
    """The singular values of `svd`, for less work."""
    return decompose(_core.svdvals, only, x, with_status, tol, max_sweeps)
