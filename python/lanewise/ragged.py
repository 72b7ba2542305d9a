"""Ragged features: lists of different lengths, stored end to end beside those lengths."""

import math

from . import _core
from ._core import Array
from ._typing import ArrayLike

__all__ = ["count_rows", "from_dense", "lengths_mean", "lengths_sum", "split_by_lengths"]


def lengths_sum(
    table: ArrayLike, indices: ArrayLike, lengths: ArrayLike, weights: ArrayLike | None = None
) -> Array:
    """Row m adds the rows of `table` that the m-th run of `indices` names, each times its weight.

    An empty run gives zeros. A table in half precision gives float32.
    """
    return _core.lengths_sum(table, indices, lengths, weights)


def lengths_mean(table: ArrayLike, indices: ArrayLike, lengths: ArrayLike) -> Array:
    """`lengths_sum` over the length of each run. An empty run gives zeros."""
    return _core.lengths_mean(table, indices, lengths)


def split_by_lengths(
    x: ArrayLike, lengths: ArrayLike, axis: int = 0, scale: bool = False
) -> list[Array]:
    """Cut an axis into parts of these lengths, which may be traced.

    With `scale` they are first stretched by `size / sum(lengths)`, which must be whole.
    """
    return list(_core.split_by_lengths(x, lengths, axis, scale))


def from_dense(values: ArrayLike, present: ArrayLike, ids: ArrayLike) -> tuple[Array, Array, Array]:
    """`(lengths, keys, values)` of the features that are present, one example after another.

    `values` and `present` have a row for each example, and a column for each of `ids`.
    """
    return _core.from_dense(values, present, ids)


def count_rows(
    counts: ArrayLike,
    last_steps: ArrayLike,
    indices: ArrayLike,
    step: ArrayLike,
    half_life: float = math.inf,
) -> tuple[Array, Array]:
    """The new `(counts, last_steps)`, in float64 and int64, after these rows are used at `step`.

    For each index, `count = 1 + count * 2 ** (-(step - last) / half_life)`.
    """
    return _core.count_rows(counts, last_steps, indices, step, half_life)
