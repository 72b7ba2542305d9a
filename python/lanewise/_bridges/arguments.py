"""The arguments of a wrapped function: arrays, which are traced, among constants, which are not."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from .. import _tree
from .._jit import distinction_of
from .._typing import Tree
from .operation import Marks, Operation, pick, place


class Trees(NamedTuple):
    """A host's own way to take containers apart, which knows the classes registered with it."""

    flatten: Callable[[Tree], tuple[list[Any], Hashable]]
    unflatten: Callable[[Any, list[Any]], Tree]


class _HostTree:
    """To us, a container whose members are the host's leaves. Those may be containers of ours."""

    def __init__(self, trees: Trees, tree: Tree) -> None:
        self.trees, self.tree = trees, tree

    def split(self) -> tuple[list[Any], Hashable]:
        leaves, definition = self.trees.flatten(self.tree)
        return leaves, (self.trees, definition)


def _join(details: tuple[Trees, Any], leaves: list[Any]) -> Tree:
    trees, definition = details
    return trees.unflatten(definition, leaves)


_tree.register(_HostTree, _tree.NodeType(_HostTree.split, _join))


class Signature(NamedTuple):
    """All of a call but its arrays."""

    structure: _tree.Structure
    is_array: Marks
    constants: tuple[Any, ...]
    distinction: Hashable

    def arguments(self, arrays: Iterable[Any]) -> Tree:
        constants = place(self.constants, tuple(not mark for mark in self.is_array))
        return _tree.unflatten(self.structure, place(arrays, self.is_array, constants))


def take_apart(
    trees: Trees, args: Tree, kwargs: Tree, array_types: tuple[type, ...]
) -> tuple[list[Any], Signature]:
    leaves, structure = _tree.flatten(_HostTree(trees, (args, kwargs)))
    is_array = tuple(isinstance(x, array_types) for x in leaves)
    constants = tuple(x for x in leaves if not isinstance(x, array_types))
    for constant in constants:
        try:
            hash(constant)
        except TypeError:
            raise TypeError(
                "wrap: an argument must be an array, a tree or a hashable constant, but one is a "
                f"{type(constant).__name__}"
            ) from None
    signature = Signature(structure, is_array, constants, distinction_of(constants))
    return pick(leaves, is_array), signature


def operation_of(
    f: Callable[..., Tree],
    trees: Trees,
    signature: Signature,
    finish: Callable[[Any], Any] = lambda result: result,
) -> Operation:
    """`f` as a function of its arrays. Each of its results passes through `finish`."""

    def of_arrays(*arrays: Any) -> Tree:
        args, kwargs = signature.arguments(arrays)
        leaves, structure = _tree.flatten(_HostTree(trees, f(*args, **kwargs)))
        return _HostTree(trees, _tree.unflatten(structure, map(finish, leaves)))

    return Operation(of_arrays, getattr(f, "__name__", type(f).__name__))
