"""Functions of trees, as the functions of flat tuples that the extension's transforms take."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core, _tree
from ._typing import Tree

Leaves = tuple[Any, ...]

# Arguments of these types need no flattening.
ARRAY_TYPES = frozenset({_core.Array, np.ndarray})
# Python's own numbers, which widen no array.
NUMBER_TYPES = (bool, int, float, complex)


def flatten(tree: Tree) -> tuple[Leaves, _tree.Structure]:
    leaves, structure = _tree.flatten(tree)
    return tuple(leaves), structure


def leaves_like(what: str, tree: Tree, structure: _tree.Structure) -> Leaves:
    """The leaves of a tree that must have that structure."""
    leaves, own = flatten(tree)
    _tree.require_same(what, structure, own)
    return leaves


def as_pair(demand: str, returned: Any) -> tuple[Tree, Tree]:
    """The two parts of what a user's function returned. `demand` begins the error's message."""
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise TypeError(f"{demand}, but returned {flatten(returned)[1]!r}")
    return returned[0], returned[1]


def _is_array(x: object) -> bool:
    if type(x) is _core.Array:
        return not _core.is_traced_number(x)
    return type(x) is np.ndarray and x.dtype.kind in "biufc"


def shielded(tree: Tree) -> Tree:
    """An argument that is passed on untraced, with new Array objects for its arrays.

    So `x += y` in a transformed function never changes its caller's array, ours or NumPy's.
    """
    try:
        leaves, structure = _tree.flatten(tree)
    except TypeError:  # a dict that is not a tree
        return tree
    if not any(map(_is_array, leaves)):
        return tree
    return _tree.unflatten(
        structure, [_core.asarray(x, None) if _is_array(x) else x for x in leaves]
    )


def call_shielded(f: Callable[..., Tree], args: Sequence[Any], kwargs: dict[str, Any]) -> Tree:
    return f(*map(shielded, args), **{name: shielded(x) for name, x in kwargs.items()})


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
