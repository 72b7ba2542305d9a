"""Rearranging, joining and choosing."""

from collections.abc import Iterable

from . import _core
from ._core import Array
from ._typing import ArrayLike, Axes, Shape

__all__ = [
    "broadcast_to",
    "clip",
    "concat",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "reshape",
    "squeeze",
    "stack",
    "unstack",
    "where",
]


def reshape(x: ArrayLike, /, shape: Shape) -> Array:
    """The same elements, in row-major order, in another shape. One size may be -1."""
    return _core.reshape(x, shape)


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """`x` repeated to fill `shape`, without a copy."""
    return _core.broadcast_to(x, shape)


def expand_dims(x: ArrayLike, /, axis: Axes = 0) -> Array:
    """`x` with new axes of size 1, at these positions of the result."""
    return _core.expand_dims(x, axis)


def squeeze(x: ArrayLike, /, axis: Axes | None = None) -> Array:
    """`x` without these axes, which have size 1. By default, without all such axes."""
    return _core.squeeze(x, axis)


def permute_dims(x: ArrayLike, /, axes: Axes) -> Array:
    """The array whose axis i is axis `axes[i]` of `x`."""
    return _core.permute_dims(x, axes)


def moveaxis(x: ArrayLike, source: Axes, destination: Axes, /) -> Array:
    """`x` with some axes moved, and the others left in order."""
    return _core.moveaxis(x, source, destination)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """`x` with its last two axes swapped."""
    return _core.matrix_transpose(x)


def flip(x: ArrayLike, /, *, axis: Axes | None = None) -> Array:
    """`x` reversed along these axes, or along all."""
    return _core.flip(x, axis)


def concat(arrays: Iterable[ArrayLike], /, *, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have. With None, they are flattened first."""
    if axis is None:
        return _core.concat(tuple(reshape(x, -1) for x in arrays), 0)
    return _core.concat(tuple(arrays), axis)


def stack(arrays: Iterable[ArrayLike], /, *, axis: int = 0) -> Array:
    """The arrays joined along a new axis."""
    return _core.stack(tuple(arrays), axis)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices of `x` along an axis: the inverse of `stack`."""
    return tuple(moveaxis(x, axis, 0))


def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return _core.where(condition, x1, x2)


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """`x` held between two bounds, either of which may be missing."""
    return _core.clip(x, min, max)
