"""Reductions. `axis=None` means all axes, and `keepdims` leaves the reduced ones with size 1."""

from . import _core
from ._core import Array
from ._creation import asarray
from ._dtypes import DTypeLike
from ._typing import ArrayLike, Axes

__all__ = ["all", "any", "count_nonzero", "max", "mean", "min", "prod", "std", "sum", "var"]


def sum(
    x: ArrayLike,
    /,
    *,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum, taken pairwise. Booleans and narrow integers give 64 bits."""
    if dtype is None:
        return _core.sum(x, axis, keepdims)
    return asarray(_core.sum(asarray(x, dtype=dtype), axis, keepdims), dtype=dtype)


def prod(
    x: ArrayLike,
    /,
    *,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The product. Booleans and narrow integers give 64 bits."""
    if dtype is None:
        return _core.prod(x, axis, keepdims)
    return asarray(_core.prod(asarray(x, dtype=dtype), axis, keepdims), dtype=dtype)


def mean(x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The arithmetic mean."""
    return _core.mean(x, axis, keepdims)


def max(x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The largest element. NaN wins."""
    return _core.max(x, axis, keepdims)


def min(x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The smallest element. NaN wins."""
    return _core.min(x, axis, keepdims)


def all(x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """Whether every element is true."""
    return _core.all(x, axis, keepdims)


def any(x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """Whether some element is true."""
    return _core.any(x, axis, keepdims)


def count_nonzero(x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    return _core.count_nonzero(x, axis, keepdims)


def var(
    x: ArrayLike, /, *, axis: Axes | None = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance: the squared deviations, over their count less `correction`."""
    return _core.var(x, axis, keepdims, correction)


def std(
    x: ArrayLike, /, *, axis: Axes | None = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _core.std(x, axis, keepdims, correction)
