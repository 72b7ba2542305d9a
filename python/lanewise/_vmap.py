"""vmap over trees. The transform itself is in C, and sees flat tuples."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from . import _core, _tree
from ._flat import ARRAY_TYPES, require_function, shielded
from ._transformed import Transformed
from ._typing import Tree


def _on_leaves(
    f: Callable[..., Any], arguments: Tree, in_axes: Tree
) -> tuple[Callable[..., Any], tuple[Any, ...], tuple[Any, ...]]:
    """`f` as a function of the leaves of (args, kwargs), those leaves, and their axes."""
    leaves, structure = _tree.flatten(arguments)
    leaf_axes = _tree.spread_prefix("vmap: in_axes", (in_axes, 0), structure)

    def of_leaves(*items: Any) -> Any:
        args, kwargs = _tree.unflatten(structure, map(shielded, items))
        return f(*args, **kwargs)

    return of_leaves, tuple(leaves), tuple(leaf_axes)


def _flatten_result(result: Tree, axes: Tree) -> tuple[tuple[Any, ...], Any, Callable[..., Tree]]:
    leaves, structure = _tree.flatten(result)
    if type(axes) is not int:
        axes = tuple(_tree.spread_prefix("vmap: out_axes", axes, structure))
    return tuple(leaves), axes, partial(_tree.unflatten, structure)


class Vmap(Transformed):
    __slots__ = ("_chunk_size", "_in_axes", "_out_axes")
    _map_flat = staticmethod(_core.vmap)

    def __init__(
        self, f: Callable[..., Any], in_axes: Tree, out_axes: Tree, chunk_size: int | None
    ) -> None:
        require_function("vmap", f)
        if chunk_size is not None and operator.index(chunk_size) < 1:
            raise ValueError(f"vmap: chunk_size must be at least 1, not {chunk_size}")
        self.__wrapped__ = f
        self._in_axes = in_axes
        self._out_axes = out_axes
        self._chunk_size = chunk_size or 0

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        f, in_axes = self.__wrapped__, self._in_axes
        # Plain arrays, the usual case, need no flattening.
        if type(in_axes) is not int or kwargs or not ARRAY_TYPES.issuperset(map(type, args)):
            f, args, in_axes = _on_leaves(f, (args, kwargs), in_axes)
        return self._map_flat(f, args, in_axes, self._out_axes, self._chunk_size, _flatten_result)


def vmap(
    f: Callable[..., Any], in_axes: Tree = 0, out_axes: Tree = 0, *, chunk_size: int | None = None
) -> Callable[..., Any]:
    """The function that applies `f`, written for one item, to a whole batch.

    `f` runs once per call, on traced arrays that have shapes and dtypes but no values. Arguments
    and results may be trees: tuples, lists, dicts, named tuples and dataclasses of arrays.

    in_axes: the axis to map, or None for an argument that all items share. Give one for all the
        arguments, or a tuple with an entry for each, nested as far into their trees as needed.
        Keyword arguments are mapped over axis 0.
    out_axes: where the mapped axis goes in the results, in the same form.
    chunk_size: the most items whose intermediate values are in memory at once.
    """
    return Vmap(f, in_axes, out_axes, chunk_size)
