"""`jax.numpy.linalg`, with its decompositions and solvers computed by Lanewise.

Signatures, defaults, result types and errors are JAX's, and so are the names not defined here.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax.numpy import linalg as host

from .. import linalg as ours
from .._bridges.hermitian import assumed_hermitian, hermitian_part
from ._replacing import inexact, quietly, replacing

__all__ = [name for name in dir(host) if not name.startswith("_")]

_SPECTRAL_ORDERS = {"nuc": jnp.sum, 2: jnp.max, -2: jnp.min}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(host, name)


def __dir__() -> list[str]:
    return __all__


def _reading(a: Any, function: Any, triangle: str | None, **options: Any) -> Any:
    """A function of a Hermitian matrix: of that triangle, or else of the Hermitian part."""
    return function(assumed_hermitian(a) if triangle else a, UPLO=triangle, **options)


def _symmetrized(a: Any, function: Any, is_hermitian: bool, **options: Any) -> Any:
    return function(hermitian_part(a) if is_hermitian else a, **options)


# Eigenvalues and singular values


@replacing(host.eig)
def eig(a: Any) -> Any:
    return quietly(ours.eig, *inexact(a))


@replacing(host.eigvals)
def eigvals(a: Any) -> Any:
    return quietly(ours.eigvals, *inexact(a))


@replacing(host.eigh, "UPLO", "symmetrize_input")
def eigh(a: Any, UPLO: str | None = None, symmetrize_input: bool = True) -> Any:
    return quietly(_reading, *inexact(a), ours.eigh, None if symmetrize_input else UPLO or "L")


@replacing(host.eigvalsh, "UPLO", "symmetrize_input")
def eigvalsh(a: Any, UPLO: str | None = "L", *, symmetrize_input: bool = True) -> Any:
    return quietly(_reading, *inexact(a), ours.eigvalsh, None if symmetrize_input else UPLO or "L")


@replacing(host.svd, "full_matrices", "compute_uv", "hermitian", "subset_by_index")
def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    subset_by_index: tuple[int, int] | None = None,
) -> Any:
    if subset_by_index is not None:
        return NotImplemented
    if not compute_uv:
        return quietly(_symmetrized, *inexact(a), ours.svdvals, hermitian)
    return quietly(_symmetrized, *inexact(a), ours.svd, hermitian, full_matrices=full_matrices)


@replacing(host.svdvals)
def svdvals(x: Any, /) -> Any:
    return quietly(ours.svdvals, *inexact(x))


# Factors and systems


@replacing(host.cholesky, "upper", "symmetrize_input")
def cholesky(a: Any, *, upper: bool = False, symmetrize_input: bool = True) -> Any:
    triangle = None if symmetrize_input else "L"
    return quietly(_reading, *inexact(a), ours.cholesky, triangle, upper=upper)


@replacing(host.qr, "mode")
def qr(a: Any, mode: str = "reduced") -> Any:
    if mode == "raw":
        return NotImplemented
    return quietly(ours.qr, *inexact(a), mode="reduced" if mode == "full" else mode)


@replacing(host.solve)
def solve(a: Any, b: Any) -> Any:
    return quietly(ours.solve, *inexact(a, b))


@replacing(host.inv)
def inv(a: Any) -> Any:
    return quietly(ours.inv, *inexact(a))


@replacing(host.det)
def det(a: Any) -> Any:
    return quietly(ours.det, *inexact(a))


@replacing(host.slogdet, "method")
def slogdet(a: Any, *, method: str | None = None) -> Any:
    return quietly(ours.slogdet, *inexact(a))


@replacing(host.matrix_power, "n")
def matrix_power(a: Any, n: int) -> Any:
    return quietly(ours.matrix_power, *inexact(a), int(n)) if n < 0 else NotImplemented


# What rests on singular values


@replacing(host.pinv, "hermitian")
def pinv(a: Any, rtol: Any = None, hermitian: bool = False, *, rcond: Any = None) -> Any:
    (a,) = inexact(a)
    if rtol is None:
        rtol = 10 * max(a.shape[-2:]) * float(jnp.finfo(a.dtype).eps) if rcond is None else rcond
    return quietly(_symmetrized, a, ours.pinv, hermitian, rtol=jax.lax.stop_gradient(rtol))


@replacing(host.lstsq)
def _lstsq(a: Any, b: Any, rcond: Any) -> Any:
    a, b = inexact(a, b)
    return quietly(ours.lstsq, a, b, jax.lax.stop_gradient(rcond)) if a.size else NotImplemented


def lstsq(a: Any, b: Any, rcond: Any = None, *, numpy_resid: bool = False) -> Any:
    """`jax.numpy.linalg.lstsq`, computed by Lanewise."""
    x, residuals, rank, values = _lstsq(a, b, rcond)
    if numpy_resid and (rank < len(x) or len(a) <= len(x)):
        residuals = jnp.asarray([])
    return x, residuals, rank, values


@replacing(host.matrix_rank, "hermitian")
def matrix_rank(M: Any, rtol: Any = None, *, hermitian: bool = False, tol: Any = None) -> Any:
    if jnp.ndim(M) < 2:
        return NotImplemented
    values = svd(M, compute_uv=False, hermitian=hermitian)
    limit = tol if rtol is None else rtol  # JAX takes either to be absolute
    if limit is None:
        limit = values.max(-1) * max(M.shape[-2:]) * jnp.finfo(values.dtype).eps
    return jnp.sum(values > jnp.expand_dims(limit, -1), axis=-1)


@replacing(host.norm, "ord", "axis", "keepdims")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    axes = tuple(range(jnp.ndim(x))) if axis is None else axis
    if ord not in _SPECTRAL_ORDERS or not isinstance(axes, tuple) or len(axes) != 2 or not x.size:
        return NotImplemented
    return _SPECTRAL_ORDERS[ord](svdvals(jnp.moveaxis(x, axes, (-2, -1))), axis=-1)


@replacing(host.matrix_norm, "keepdims", "ord")
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return norm(x, ord, (-2, -1), keepdims)


@replacing(host.cond, "p")
def cond(x: Any, p: Any = None) -> Any:
    if p in (None, 2, -2):
        values = svdvals(x)
        ends = values[..., 0], values[..., -1]
        ratio = ends[1] / ends[0] if p == -2 else ends[0] / ends[1]
    else:
        ratio = matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)
    is_singular = jnp.isnan(ratio) & ~jnp.isnan(x).any(axis=(-2, -1))
    return jnp.where(is_singular, jnp.inf, ratio)
