"""Picking, sorting, searching, sets and running totals. Positions are int64."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from . import _core
from ._core import Array
from ._creation import asarray
from ._dtypes import DTypeLike
from ._symbolic import check
from ._typing import ArrayLike, Shape

__all__ = [
    "argmax",
    "argmin",
    "argsort",
    "cumulative_prod",
    "cumulative_sum",
    "dynamic_slice",
    "isin",
    "nonzero",
    "repeat",
    "searchsorted",
    "sort",
    "take",
    "take_along_axis",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


def _only_axis(operation: str, x: Array, axis: int | None) -> int | None:
    if axis is None and x.ndim > 1:
        raise ValueError(f"{operation}: shape {x.shape} has several axes; choose one with axis=")
    return axis


def take(x: ArrayLike, indices: ArrayLike, /, *, axis: int | None = None) -> Array:
    """The elements at `indices` along an axis, which may be left out if there is only one."""
    x = asarray(x)
    return _core.take(x, indices, _only_axis("take", x, axis))


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, *, axis: int = -1) -> Array:
    """One element for each index. The two have as many axes, and broadcast on the other ones."""
    return _core.take_along_axis(x, indices, axis)


def dynamic_slice(x: ArrayLike, starts: Iterable[ArrayLike], sizes: Shape, /) -> Array:
    """The block of shape `sizes` at `starts`, which may be traced. It must lie within `x`."""
    return _core.dynamic_slice(x, tuple(starts), sizes)


def repeat(x: ArrayLike, repeats: ArrayLike, /, *, axis: int | None = None) -> Array:
    """Each element, as many times as `repeats` says. Without an axis, `x` is flattened first."""
    return _core.repeat(x, repeats, axis)


def sort(
    x: ArrayLike, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Array:
    """A sorted copy, with NaN last in either direction. It is stable whatever `stable` says."""
    return _core.sort(x, axis, descending)


def argsort(
    x: ArrayLike, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Array:
    """The positions of the elements, in the order that `sort` gives them."""
    return _core.argsort(x, axis, descending)


def argmax(x: ArrayLike, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The first position of the largest element, or of NaN. Without an axis, a flat position."""
    return _core.argmax(x, axis, keepdims)


def argmin(x: ArrayLike, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The first position of the smallest element, or of NaN. Without an axis, a flat position."""
    return _core.argmin(x, axis, keepdims)


def searchsorted(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of `x2` would go in `x1`, which ascends, or does when taken at `sorter`."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side is 'left' or 'right', not {side!r}")
    if sorter is not None:
        x1, sorter = asarray(x1), asarray(sorter)
        same = [a == b for a, b in zip(x1.shape, sorter.shape, strict=False)]
        if x1.ndim != sorter.ndim or any(answer is False for answer in same):
            raise ValueError(f"searchsorted: sorter needs shape {x1.shape}, not {sorter.shape}")
        for answer in same:
            check(answer, "searchsorted: sorter has the shape of x1")
        x1 = _core.take(x1, sorter, 0)
    return _core.searchsorted(x1, x2, side == "right")


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` equals one of `x2`; with `invert`, whether it equals none."""
    found = _core.isin(x1, x2)
    return ~found if invert else found


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """The coordinates of the elements that are not zero: one array for each axis."""
    return _core.nonzero(x)


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_values(x: ArrayLike, /) -> Array:
    """The different elements, sorted. Each NaN differs from every other."""
    return _core.unique(x, False, False, False)[0]


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """`unique_values`, and how often each occurs."""
    return UniqueCounts(*_core.unique(x, False, False, True))


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """`unique_values`, and the indices into them that give `x` again."""
    return UniqueInverse(*_core.unique(x, False, True, False))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """`unique_values`, the first flat position of each, the inverse indices, and the counts."""
    return UniqueAll(*_core.unique(x, True, True, True))


def _accumulate(
    f: Callable[[ArrayLike, int | None, bool], Array],
    x: ArrayLike,
    axis: int | None,
    dtype: DTypeLike | None,
    include_initial: bool,
) -> Array:
    x = asarray(x, dtype=dtype)
    return asarray(f(x, _only_axis(f.__name__, x, axis), include_initial), dtype=dtype)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """Running sums, from 0 if `include_initial`. Booleans and narrow integers give 64 bits."""
    return _accumulate(_core.cumulative_sum, x, axis, dtype, include_initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """Running products, from 1 if `include_initial`. Booleans and narrow integers give 64 bits."""
    return _accumulate(_core.cumulative_prod, x, axis, dtype, include_initial)
