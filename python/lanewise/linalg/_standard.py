"""Norms, and the rest of the standard's linalg extension."""

import math
from typing import Literal, TypeAlias

from .. import _core, _extras
from .._contractions import tensordot, vecdot
from .._core import Array, matmul
from .._creation import asarray
from .._dtypes import DTypeLike
from .._manipulation import matrix_transpose, moveaxis
from .._reductions import sum as total
from .._typing import ArrayLike
from ._calling import WithStatus, call, only

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_norm",
    "matrix_transpose",
    "norm",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

MatrixOrder: TypeAlias = float | Literal["fro", "nuc"]

# In the order of lw_matrix_norm_kind.
_MATRIX_ORDERS = ("fro", "nuc", 2, -2, 1, -1, math.inf, -math.inf)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of vectors of three elements. The other axes broadcast."""
    return _core.cross(x1, x2, axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """The diagonal of each matrix that lies `offset` places above the main one."""
    return _core.diagonal(x, offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of that diagonal. Unlike `lanewise.trace`, it takes the last two axes."""
    return total(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of products of the elements of two vectors."""
    u, v = asarray(x1), asarray(x2)
    if u.ndim != 1 or v.ndim != 1:
        raise ValueError(f"outer: needs two vectors, but the shapes are {u.shape} and {v.shape}")
    return _extras.outer(u, v)


def vector_norm(
    x: ArrayLike,
    /,
    *,
    axis: int | tuple[int, ...] | None = None,
    keepdims: bool = False,
    ord: float = 2,
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)`, which overflows only if its value does.

    `ord=inf` and `-inf` give the largest and the smallest modulus, and 0 counts what is not zero.
    """
    if isinstance(ord, str):
        raise ValueError(f"vector_norm: ord must be a number, not {ord!r}")
    return _core.vector_norm(x, ord, axis, keepdims)


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: MatrixOrder = "fro", with_status: bool = False
) -> Array | WithStatus:
    """A norm of each matrix.

    `ord` is "fro"; "nuc", 2 or -2 for the sum, the largest or the smallest of the singular values;
    1 or -1 for the largest or the smallest sum of moduli in a column; `inf` or `-inf`, in a row.
    """
    if ord not in _MATRIX_ORDERS:
        raise ValueError(f"matrix_norm: ord must be one of {_MATRIX_ORDERS}, not {ord!r}")
    return call(_core.matrix_norm, only, x, with_status, _MATRIX_ORDERS.index(ord), keepdims)


def norm(
    x: ArrayLike,
    ord: MatrixOrder | None = None,
    axis: int | tuple[int, ...] | None = None,
    keepdims: bool = False,
) -> Array:
    """As in NumPy: `vector_norm` over one axis, or `matrix_norm` over two.

    Without `axis` those are all the axes. Without `ord`, it is the root of the sum of squares.
    """
    if ord is None:
        return vector_norm(x, axis=axis, keepdims=keepdims)
    x = asarray(x)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise ValueError(
            f"norm: ord={ord!r} has no meaning over the axes {axes} of shape {x.shape}"
        )
    norms: Array = matrix_norm(moveaxis(x, axes, (-2, -1)), keepdims=keepdims, ord=ord)
    return moveaxis(norms, (-2, -1), axes) if keepdims else norms
