"""Functions beyond the Array API standard, with NumPy's meanings."""

import math
from typing import Any, Literal, SupportsIndex, get_args

import numpy as np

from . import _core
from ._core import Array
from ._dtypes import DTypeLike, code_of
from ._typing import ArrayLike

__all__ = [
    "allclose",
    "angle",
    "diag",
    "einsum",
    "kron",
    "nan_to_num",
    "outer",
    "pad",
    "poly",
    "polyval",
    "split",
    "trace",
]

# In the order of lw_pad_mode in C.
_PadMode = Literal["constant", "edge", "reflect", "symmetric", "wrap"]
_PAD_MODES = get_args(_PadMode)


def einsum(subscripts: str, /, *operands: ArrayLike, optimize: object = True) -> Array:
    """A sum of products in Einstein's notation, such as "ij,jk->ik" or "...ii".

    Operands are always contracted two at a time, cheapest first, whatever `optimize` says.
    """
    if not isinstance(subscripts, str):
        raise TypeError(
            f"einsum: the first argument must be a string such as 'ij,jk->ik', not "
            f"{type(subscripts).__name__}"
        )
    return _core.einsum(subscripts, operands)


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    """The matrix of products of each element of `a` with each of `b`. Both are flattened."""
    return _core.outer(a, b)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a copy of `b` for each element of `a`, scaled by it."""
    return _core.kron(a, b)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Of a matrix, the diagonal `k` places above the main one. Of a vector, that matrix."""
    return _core.diag(v, k)


def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    """The sums along a diagonal of the matrices that two axes span, by default the first two."""
    if dtype is None:
        return _core.trace(a, offset, axis1, axis2)
    code = code_of(dtype)
    return _core.asarray(_core.trace(_core.asarray(a, code), offset, axis1, axis2), code)


def pad(
    array: ArrayLike,
    pad_width: ArrayLike,
    mode: _PadMode = "constant",
    *,
    constant_values: ArrayLike | None = None,
) -> Array:
    """The array extended at both ends of each axis.

    `pad_width` and `constant_values` are each one number, a pair `(before, after)`, or a pair for
    each axis. The constant is 0 by default.
    """
    if mode not in _PAD_MODES:
        raise ValueError(f"pad: {mode!r} is not a mode; use one of {', '.join(_PAD_MODES)}")
    x = _core.asarray(array, None)
    try:
        before, after = np.broadcast_to(np.asarray(pad_width), (x.ndim, 2)).T.tolist()
    except ValueError:
        raise ValueError(
            f"pad: the widths {pad_width!r} do not suit shape {x.shape}; give one, a pair, or a "
            "pair for each axis"
        ) from None
    return _core.pad(x, before, after, _PAD_MODES.index(mode), constant_values)


def split(
    ary: ArrayLike, indices_or_sections: SupportsIndex | ArrayLike, axis: int = 0
) -> list[Array]:
    """The parts of an axis: that many equal ones, or those between the given positions.

    Symbolic positions that ascend must lie within the axis, so that each part's size is their
    difference.
    """
    cuts: Any = indices_or_sections
    is_list = isinstance(cuts, list | tuple) or np.ndim(cuts)
    return list(_core.split(ary, tuple(cuts) if is_list else cuts, axis))


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of each number, from -pi to pi, or in degrees."""
    radians = _core.angle(z)
    return _core.multiply(radians, 180 / math.pi) if deg else radians


def nan_to_num(
    x: ArrayLike,
    *,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x` with NaN and the infinities replaced, the latter by default with the dtype's extremes."""
    return _core.nan_to_num(x, nan, posinf, neginf)


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether `|a - b| <= atol + rtol * |b|` everywhere, as a bool array with no axes."""
    return _core.allclose(a, b, rtol, atol, equal_nan)


def poly(roots: ArrayLike, /) -> Array:
    """The coefficients, from a leading 1 down, of the polynomials with roots on the last axis."""
    return _core.poly(roots)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The values at `x` of polynomials with coefficients on the last axis, highest power first.

    `x` broadcasts with the other axes of `p`.
    """
    return _core.polyval(p, x)
