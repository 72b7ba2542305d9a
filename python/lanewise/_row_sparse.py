"""Gradients that touch a few rows, and trees that hold them."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _creation, _dtypes, _tree
from ._flat import Leaves, flatten
from ._tree import LEAF, Structure
from ._typing import Tree


class _Fields(NamedTuple):
    indices: Any
    rows: Any


class RowSparse(_Fields):
    """The gradient of a table that is zero but for `rows[i]` in row `indices[i]`.

    It is what differentiating with respect to `table[indices]` gives. `indices` may have any shape,
    and those that repeat add up.
    """

    __slots__ = ()

    def __new__(cls, indices: Any, rows: Any) -> "RowSparse":
        # A list would be a tree of its own.
        if isinstance(indices, list | tuple):
            indices = _creation.asarray(indices, dtype=None if indices else _dtypes.int64)
        if isinstance(rows, list | tuple):
            rows = _creation.asarray(rows)
        return super().__new__(cls, indices, rows)


SPARSE = Structure(RowSparse, None, (LEAF, LEAF))


@functools.lru_cache(64)
def as_dense(structure: Structure) -> Structure:
    """The structure with a leaf for each RowSparse."""
    return _as_dense(structure)


def _as_dense(structure: Structure) -> Structure:
    if structure in (LEAF, SPARSE):
        return LEAF
    return structure._replace(children=tuple(map(_as_dense, structure.children)))


def _completed(wanted: Structure, given: Structure, sizes: list[int]) -> Structure:
    """What `given` stands for. `sizes` gets the number of its leaves for each wanted one."""
    if given.kind is type(None):
        sizes += [0] * _tree.leaf_count(wanted)
        return wanted
    if given in (LEAF, SPARSE):
        sizes.append(_tree.leaf_count(given))
        return LEAF
    if len(given.children) != len(wanted.children):
        return given
    pairs = zip(wanted.children, given.children, strict=True)
    return given._replace(children=tuple(_completed(w, g, sizes) for w, g in pairs))


@functools.lru_cache(64)
def _sizes(what: str, wanted: Structure, given: Structure) -> list[int]:
    sizes: list[int] = []
    _tree.require_same(what, wanted, _completed(wanted, given, sizes))
    return sizes


def split_leaves(
    what: str, wanted: Structure, leaves: Leaves, given: Structure
) -> tuple[Leaves, Leaves]:
    """As `split_gradients`, for a tree that is flat already."""
    if given == wanted:
        return leaves, (None,) * len(leaves)
    rest: Iterator[Any] = iter(leaves)
    values, indices = [], []
    for size in _sizes(what, wanted, given):
        indices.append(next(rest) if size == 2 else None)
        values.append(next(rest) if size else None)
    return tuple(values), tuple(indices)


def split_gradients(what: str, structure: Structure, gradients: Tree) -> tuple[Leaves, Leaves]:
    """The values and the indices for each leaf of `structure`, with None for what one lacks."""
    return split_leaves(what, structure, *flatten(gradients))
