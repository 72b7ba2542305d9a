"""Linear algebra on the last two axes; the others are a batch.

Integers are decomposed in float64, and half precision in float32. A matrix that fails gets NaN
results, and its neighbours are untouched. Every decomposition takes:

with_status: return `(result, status)`, with an int32 `Status` per matrix. Without it, failures give
    one `LinAlgWarning`.
tol: the relative size below which an entry is negligible; by default, the dtype's precision.
max_sweeps: the most sweeps that one matrix may take before it is `NO_CONVERGENCE`.

Vectors have unit length, and their first component within a factor 1 - sqrt(epsilon) of the largest
is real and positive.
"""

import enum
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core
from ._core import Array, matmul
from ._manipulation import matrix_transpose
from ._typing import ArrayLike

__all__ = [
    "EigResult",
    "EighResult",
    "SVDResult",
    "Status",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "matmul",
    "matrix_transpose",
    "svd",
    "svdvals",
]

_Triangle: TypeAlias = Literal["L", "U"] | None
# In a return type, beside the usual result: the pair that `with_status=True` gives.
_WithStatus: TypeAlias = Any


class Status(enum.IntEnum):
    """What became of one matrix."""

    OK = 0
    NOT_FINITE = 1
    NO_CONVERGENCE = 2
    SINGULAR = 3
    NOT_POSITIVE_DEFINITE = 4
    NOT_HERMITIAN = 5


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _only(values: Array) -> Array:
    return values


def _triangle(uplo: _Triangle) -> int:
    if uplo not in (None, "L", "U"):
        raise ValueError(f"UPLO must be 'L', 'U' or None, not {uplo!r}")
    return (None, "L", "U").index(uplo)


def _decompose(
    kernel: Callable[..., tuple[Array, ...]],
    result: Callable[..., Any],
    x: ArrayLike,
    with_status: bool,
    tol: float | None,
    max_sweeps: int | None,
    *option: int,
) -> Any:
    if max_sweeps is not None and max_sweeps < 1:
        raise ValueError(f"{kernel.__name__}: max_sweeps must be at least 1, not {max_sweeps}")
    arrays = kernel(x, with_status, tol or 0.0, max_sweeps or 0, *option)
    return (result(*arrays[:-1]), arrays[-1]) if with_status else result(*arrays)


def eigh(
    x: ArrayLike,
    /,
    *,
    UPLO: _Triangle = None,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> EighResult | _WithStatus:
    """The eigenvalues, ascending, and the eigenvectors, in columns, of symmetric matrices.

    By default it reads the Hermitian part, and a matrix that is far from symmetric is
    `NOT_HERMITIAN` but keeps its results. `UPLO="L"` or `"U"` reads that triangle alone.
    """
    return _decompose(_core.eigh, EighResult, x, with_status, tol, max_sweeps, _triangle(UPLO))


def eigvalsh(
    x: ArrayLike,
    /,
    *,
    UPLO: _Triangle = None,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | _WithStatus:
    """The eigenvalues of `eigh`, for less work."""
    return _decompose(_core.eigvalsh, _only, x, with_status, tol, max_sweeps, _triangle(UPLO))


def eig(
    x: ArrayLike,
    /,
    *,
    balance: bool = True,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> EigResult | _WithStatus:
    """The eigenvalues and the eigenvectors, in columns, of square matrices.

    Results are complex, ascending by real part and then by imaginary part. Balancing saves the
    eigenvalues of badly scaled matrices, but can enlarge the residuals of their eigenvectors.
    """
    return _decompose(_core.eig, EigResult, x, with_status, tol, max_sweeps, balance)


def eigvals(
    x: ArrayLike,
    /,
    *,
    balance: bool = True,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | _WithStatus:
    """The eigenvalues of `eig`, for less work."""
    return _decompose(_core.eigvals, _only, x, with_status, tol, max_sweeps, balance)


def svd(
    x: ArrayLike,
    /,
    *,
    full_matrices: bool = True,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> SVDResult | _WithStatus:
    """`x = U @ diag(S) @ Vh`, with `S` descending.

    With `full_matrices`, `U` and `Vh` are square. The sign rule holds for the rows of `Vh`.
    """
    return _decompose(_core.svd, SVDResult, x, with_status, tol, max_sweeps, full_matrices)


def svdvals(
    x: ArrayLike,
    /,
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | _WithStatus:
    """The singular values of `svd`, for less work."""
    return _decompose(_core.svdvals, _only, x, with_status, tol, max_sweeps)
