"""Functions of trees, as the functions of flat tuples that the extension's transforms take."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _tree
from ._typing import Tree

Leaves = tuple[Any, ...]


def flatten(tree: Tree) -> tuple[Leaves, _tree.Structure]:
    leaves, structure = _tree.flatten(tree)
    return tuple(leaves), structure


def leaves_like(what: str, tree: Tree, structure: _tree.Structure) -> Leaves:
    """The leaves of a tree that must have that structure."""
    leaves, own = flatten(tree)
    _tree.require_same(what, structure, own)
    return leaves


def require_function(transform: str, *functions: object) -> None:
    for f in functions:
        if not callable(f):
            raise TypeError(f"{transform}: needs a function, but got a {type(f).__name__}")


class FlatFunction:
    """`f(*args)` for arguments of one structure. It learns its result's structure when called."""

    __slots__ = ("_arguments", "_f", "result")

    def __init__(self, f: Callable[..., Tree], arguments: _tree.Structure) -> None:
        self._f = f
        self._arguments = arguments
        self.result = _tree.LEAF

    def __call__(self, leaves: Sequence[Any]) -> Leaves:
        outputs, self.result = flatten(self._f(*_tree.unflatten(self._arguments, leaves)))
        return outputs

    def unflatten(self, leaves: Sequence[Any]) -> Tree:
        return _tree.unflatten(self.result, leaves)
