"""Collectives over trees."""

from collections.abc import Callable
from typing import Any, Literal

from .. import _core, _tree
from .. import tree as trees
from .._flat import flatten
from .._row_sparse import as_dense, split_leaves
from .._typing import ArrayLike, Tree
from .._vmap import Vmap

_REDUCTIONS = ("sum", "mean", "min", "max")  # in the order of lw_dist_reduction


def all_reduce(tree: Tree, op: Literal["sum", "mean", "min", "max"] = "sum") -> Tree:
    """Combines the ranks' arrays, element by element. Every rank gets the result."""
    if op not in _REDUCTIONS:
        raise ValueError(f"all_reduce: op must be one of {_REDUCTIONS}, not {op!r}")
    return trees.map(lambda x: _core.dist_all_reduce(x, _REDUCTIONS.index(op)), tree)


def all_gather(tree: Tree, axis: int = 0) -> Tree:
    """Joins the ranks' arrays along an axis, in which their lengths may differ.

    Under `jit` the joined length is therefore symbolic, as from `dim_from`.
    """
    return trees.map(lambda x: _core.dist_all_gather(x, axis), tree)


def broadcast(tree: Tree, root: int = 0) -> Tree:
    """The arrays that `root` gives. The other ranks give arrays of the same dtypes and shapes."""
    return trees.map(lambda x: _core.dist_broadcast(x, root), tree)


def barrier() -> None:
    """Waits until every rank has come this far."""
    _core.dist_barrier()


def average_gradients(tree: Tree, weight: ArrayLike = 1) -> Tree:
    """The mean of each gradient over the ranks, weighted by `weight`: the rank's batch size.

    A rank of weight 0 adds nothing, not even a NaN. A `RowSparse` gradient becomes one with all
    ranks' indices and their weighted rows.
    """
    leaves, structure = flatten(tree)
    pairs = list(
        zip(*split_leaves("average_gradients", as_dense(structure), leaves, structure), strict=True)
    )
    dense = tuple(values for values, indices in pairs if indices is None)
    averages = iter(_core.dist_average_gradients(dense, weight))
    results: list[Any] = []
    for values, indices in pairs:
        results += (
            [next(averages)]
            if indices is None
            else _core.dist_average_rows(indices, values, weight)
        )
    return _tree.unflatten(structure, results)


class _DistVmap(Vmap):
    __slots__ = ()
    _map_flat = staticmethod(_core.dist_vmap)


def vmap(
    f: Callable[..., Any], in_axes: Tree = 0, out_axes: Tree = 0, *, chunk_size: int | None = None
) -> Callable[..., Any]:
    """`lw.vmap`, with the batch split over the ranks.

    Every rank passes the whole batch, works on its share of it, and gets the whole result. If all
    form the same loss from that, each gets its whole gradient.
    """
    return _DistVmap(f, in_axes, out_axes, chunk_size)
