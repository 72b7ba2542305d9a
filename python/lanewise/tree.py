"""Trees: nested tuples, lists, dicts, named tuples, dataclasses and None. All else is a leaf."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from . import _tree
from ._typing import Tree

__all__ = ["flatten", "leaves", "map", "register", "unflatten"]

_Node = TypeVar("_Node")


def flatten(tree: Tree) -> tuple[list[Any], _tree.Structure]:
    """The leaves in order, with a dict's by sorted key, and the structure that holds them.

    Structures can be compared, hashed and printed.
    """
    return _tree.flatten(tree)


def unflatten(structure: _tree.Structure, leaves: Iterable[Any]) -> Tree:
    """The tree that has this structure and these leaves: the inverse of `flatten`."""
    if not isinstance(structure, _tree.Structure):
        raise TypeError(
            "tree.unflatten: the first argument must be a structure from tree.flatten, not "
            f"{type(structure).__name__}"
        )
    leaves = list(leaves)
    expected = _tree.leaf_count(structure)
    if len(leaves) != expected:
        raise ValueError(
            f"tree.unflatten: the structure {structure!r} takes {expected} leaves, not "
            f"{len(leaves)}; give one for each *"
        )
    return _tree.unflatten(structure, leaves)


def leaves(tree: Tree) -> list[Any]:
    """The leaves, in the order of `flatten`."""
    return _tree.flatten(tree)[0]


def map(f: Callable[..., Any], tree: Tree, *rest: Tree) -> Tree:
    """The tree of `f(leaf, *the leaves at the same place in rest)`. All must have one structure."""
    first, structure = _tree.flatten(tree)
    columns = [first]
    for number, other in enumerate(rest, 2):
        column, other_structure = _tree.flatten(other)
        _tree.require_same(f"tree.map: trees 1 and {number}", structure, other_structure)
        columns.append(column)
    return _tree.unflatten(structure, [f(*row) for row in zip(*columns, strict=True)])


def register(
    cls: type[_Node],
    flatten: Callable[[_Node], tuple[Iterable[Tree], Hashable]],
    unflatten: Callable[[Any, list[Tree]], _Node],
) -> None:
    """Makes instances of `cls`, but not of its subclasses, containers in every tree.

    `flatten(instance)` returns `(children, details)`, where `details` is any hashable data that
    holds no arrays. `unflatten(details, children)` builds an instance from them.
    """
    if not (callable(flatten) and callable(unflatten)):
        raise TypeError(
            f"tree.register: flatten and unflatten must be functions, not {flatten!r} and "
            f"{unflatten!r}"
        )
    _tree.register(cls, _tree.NodeType(flatten, unflatten))
