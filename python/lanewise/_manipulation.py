"""Rearranging, joining and choosing."""

from collections.abc import Iterable
from functools import reduce

from . import _core
from ._core import Array
from ._creation import asarray
from ._typing import ArrayLike, Axes, Shape

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "clip",
    "concat",
    "diff",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "tile",
    "unstack",
    "where",
]


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The same elements, in row-major order, in another shape. One size may be -1.

    Memory is shared where strides allow. `copy=True` always copies, and `copy=False` raises rather
    than copy.
    """
    if copy is None:
        return _core.reshape(x, shape)
    x = asarray(x, copy=copy)
    result = _core.reshape(x, shape)
    if not _core.share_memory(x, result):
        raise ValueError(
            f"reshape: copy=False, but the strides of this array of shape {x.shape} cannot "
            f"express {result.shape}"
        )
    return result


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """`x` repeated to fill `shape`, without a copy."""
    return _core.broadcast_to(x, shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Each array, broadcast to the shape that holds them all."""
    return _core.broadcast_arrays(arrays)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    scalar: tuple[int, ...] = ()
    return reduce(_core.broadcast_shapes, shapes, scalar)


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
    return _core.unstack(x, axis)


def tile(x: ArrayLike, repetitions: Shape, /) -> Array:
    """`x` repeated whole along its last axes. If it has too few, it gains leading ones."""
    return _core.tile(x, repetitions)


def roll(x: ArrayLike, /, shift: Shape, *, axis: Axes | None = None) -> Array:
    """`x` with its elements moved up these axes, wrapping around. With None, in row-major order."""
    return _core.roll(x, shift, axis)


def diff(
    x: ArrayLike,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """`x[i + 1] - x[i]` along an axis, `n` times over. For bools, whether the two differ.

    `prepend` and `append` are first joined to `x`, and a scalar there stands for one slice.
    """
    return _core.diff(x, axis, n, prepend, append)


def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return _core.where(condition, x1, x2)


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """`x` held between two bounds, either of which may be missing. It keeps its dtype."""
    return _core.clip(x, min, max)
