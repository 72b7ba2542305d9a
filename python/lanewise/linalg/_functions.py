"""Functions of matrices, and a few eigenvalues of an operator."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, get_args

from .. import _core
from .._core import Array
from .._typing import ArrayLike
from ._calling import WithStatus, call, decompose, only
from ._spectral import EigResult

__all__ = ["PolarResult", "eigs", "expm", "hermitian_function", "logm", "polar", "sqrtm"]

Which: TypeAlias = Literal["LM", "SM", "LR", "SR", "LI", "SI"]


class PolarResult(NamedTuple):
    U: Array
    P: Array


def _on_tuples(f: Callable[[Array], ArrayLike]) -> Callable[[tuple[Array]], tuple[ArrayLike]]:
    return lambda arguments: (f(arguments[0]),)


def expm(x: ArrayLike, /, *, with_status: bool = False) -> Array | WithStatus:
    """The exponential of square matrices. One that overflows is `NOT_FINITE`."""
    return decompose(_core.expm, only, x, with_status, None, None)


def logm(
    x: ArrayLike,
    /,
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | WithStatus:
    """The principal logarithm of square matrices. A zero eigenvalue is `SINGULAR`.

    Real input gives real results. A negative eigenvalue is then `NOT_POSITIVE_DEFINITE`: convert
    the matrix to a complex dtype to get its complex logarithm.
    """
    return decompose(_core.logm, only, x, with_status, tol, max_sweeps)


def sqrtm(
    x: ArrayLike,
    /,
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | WithStatus:
    """The principal square root of square matrices. A defective zero eigenvalue is `SINGULAR`.

    Real input gives real results. An eigenvalue that is negative by more than rounding is then
    `NOT_POSITIVE_DEFINITE`: convert the matrix to a complex dtype to get its complex root.
    """
    return decompose(_core.sqrtm, only, x, with_status, tol, max_sweeps)


def polar(
    x: ArrayLike,
    /,
    side: Literal["right", "left"] = "right",
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> PolarResult | WithStatus:
    """`x = U @ P`, or with `side="left"`, `x = P @ U`.

    `U` has the shape of `x` and orthonormal rows or columns, at any rank. `P` is Hermitian and
    positive semidefinite.
    """
    if side not in ("right", "left"):
        raise ValueError(f"polar: side must be 'right' or 'left', not {side!r}")
    return decompose(_core.polar, PolarResult, x, with_status, tol, max_sweeps, side == "left")


def hermitian_function(
    x: ArrayLike,
    f: Callable[[Array], ArrayLike],
    /,
    *,
    tol: float | None = None,
    max_sweeps: int | None = None,
    with_status: bool = False,
) -> Array | WithStatus:
    """`V @ diag(f(w)) @ V^H`, for the eigenvalues `w` and eigenvectors `V` of Hermitian matrices.

    `f` is traced on one real scalar, and may return a complex one. It may close over arrays that
    are being differentiated. First and second derivatives are exact where eigenvalues repeat. A
    matrix for which `f` gives a NaN or an infinity is `NOT_FINITE`.
    """
    return decompose(_core.hermitian_function, only, x, with_status, tol, max_sweeps, _on_tuples(f))


def eigs(
    matvec: Callable[[Array], ArrayLike],
    v0: ArrayLike,
    k: int,
    *,
    which: Which = "LM",
    basis_size: int | None = None,
    tol: float | None = None,
    max_restarts: int = 100,
    with_status: bool = False,
) -> EigResult | WithStatus:
    """The `k` best eigenvalues of a linear operator, best first, and their eigenvectors.

    `matvec` is traced, and takes a vector like `v0` to its image. If both are real it only ever
    sees real vectors. Use `vmap` for a batch of operators. There are no derivatives.

    which: Largest or Smallest, by Modulus, Real part or Imaginary part. For a real operator the
        last goes by magnitude.
    basis_size: how many vectors to keep; at least `k + 2`, and by default `max(3 * k, 32)`.
    tol: the bound on `|A x - w x| / |w|`; by default as small as rounding allows.
    max_restarts: past this many, the results are NaN and the status is `NO_CONVERGENCE`.
    """
    choices = get_args(Which)
    if which not in choices:
        raise ValueError(f"eigs: which must be one of {', '.join(choices)}, not {which!r}")
    if max_restarts < 0:
        raise ValueError(f"eigs: max_restarts cannot be {max_restarts}")
    if basis_size is not None and basis_size < 1:
        raise ValueError(f"eigs: basis_size cannot be {basis_size}")
    settings = (_on_tuples(matvec), k, choices.index(which), basis_size or 0)
    return call(_core.eigs, EigResult, v0, with_status, tol or 0.0, max_restarts or -1, *settings)
