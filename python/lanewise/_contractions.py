"""Sums of products over chosen axes."""

from collections.abc import Sequence

from . import _core
from ._core import Array
from ._typing import ArrayLike, Axes


def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: int | Sequence[Axes] = 2) -> Array:
    """The sum of products over pairs of axes.

    `axes` lists those of each array, or counts the last of `x1` and the first of `x2`. The result
    has the other axes of `x1`, then those of `x2`.
    """
    if not isinstance(axes, Sequence):
        return _core.tensordot(x1, x2, axes, None)
    if len(axes) != 2 or any(listed is None for listed in axes):
        raise ValueError(f"tensordot: axes must be a count or two lists of axes, not {axes!r}")
    return _core.tensordot(x1, x2, axes[0], axes[1])


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along an axis. The other axes broadcast."""
    return _core.vecdot(x1, x2, axis)
