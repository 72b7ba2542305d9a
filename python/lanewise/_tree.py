"""Trees: tuples, lists, dicts, named tuples, dataclasses and None, with anything else as leaves."""

from __future__ import annotations

import dataclasses
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from ._typing import Tree


class NodeType(NamedTuple):
    """How to take one type of container apart, to put it together again, and to name a member."""

    split: Callable[[Any], tuple[Iterable[Tree], Hashable]]
    join: Callable[[Any, list[Tree]], Any]
    label: Callable[[Any, int], str] = lambda _, index: f"[{index}]"
    #: Those of a named tuple or a dataclass, unless it is registered.
    fields: tuple[str, ...] | None = None


class Structure(NamedTuple):
    """A tree without its leaves. A leaf's own structure has no `kind`."""

    kind: type | None
    details: Hashable
    children: tuple[Structure, ...]

    def __repr__(self) -> str:
        if self.kind is None:
            return "*"
        details = "" if self.details is None else f"[{self.details!r}]"
        return f"{self.kind.__name__}{details}({', '.join(map(repr, self.children))})"


LEAF = Structure(None, None, ())


def _split_dict(mapping: dict[Any, Tree]) -> tuple[Iterable[Tree], Hashable]:
    try:
        keys = tuple(sorted(mapping))
    except TypeError:
        raise TypeError(
            f"the keys of a dict in a tree must sort, but {list(mapping)} do not"
        ) from None
    return [mapping[key] for key in keys], keys


def _split_defaultdict(mapping: defaultdict[Any, Tree]) -> tuple[Iterable[Tree], Hashable]:
    values, keys = _split_dict(mapping)
    return values, (mapping.default_factory, keys)


def _key_label(keys: tuple[Any, ...], index: int) -> str:
    return f"[{keys[index]!r}]"


def _named_tuple_node(kind: Any) -> NodeType:
    return NodeType(
        lambda items: (items, None),
        lambda _, items: tuple.__new__(kind, items),
        lambda _, index: f".{kind._fields[index]}",
        tuple(kind._fields),
    )


def _dataclass_node(kind: type) -> NodeType:
    names = [field.name for field in dataclasses.fields(kind)]

    def join(_: None, values: list[Tree]) -> Any:
        # Not through __init__, which may check or convert its arguments.
        instance: Any = object.__new__(kind)
        for name, value in zip(names, values, strict=True):
            object.__setattr__(instance, name, value)
        return instance

    return NodeType(
        lambda instance: ([getattr(instance, name) for name in names], None),
        join,
        lambda _, index: f".{names[index]}",
        tuple(names),
    )


class _NodeTypes(dict[type | None, NodeType | None]):
    """How to split and join each type, or None for a leaf. A new type is added when first seen."""

    def __missing__(self, kind: type) -> NodeType | None:
        found = None
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            found = _named_tuple_node(kind)
        elif dataclasses.is_dataclass(kind):
            found = _dataclass_node(kind)
        return self.setdefault(kind, found)


node_types = _NodeTypes(
    {
        None: None,
        type(None): NodeType(lambda _: ((), None), lambda _, __: None),
        tuple: NodeType(lambda items: (items, None), lambda _, items: tuple(items)),
        list: NodeType(lambda items: (items, None), lambda _, items: items),
        dict: NodeType(
            _split_dict, lambda keys, values: dict(zip(keys, values, strict=True)), _key_label
        ),
        OrderedDict: NodeType(
            lambda mapping: (mapping.values(), tuple(mapping)),
            lambda keys, values: OrderedDict(zip(keys, values, strict=True)),
            _key_label,
        ),
        defaultdict: NodeType(
            _split_defaultdict,
            lambda details, values: defaultdict(details[0], zip(details[1], values, strict=True)),
            lambda details, index: _key_label(details[1], index),
        ),
    }
)
BUILT_IN = frozenset(node_types)


def register(kind: type, node: NodeType) -> None:
    if not isinstance(kind, type):
        raise TypeError(f"tree.register: expected a class, not {kind!r}")
    if kind in BUILT_IN:
        raise ValueError(
            f"tree.register: {kind.__name__} is a container already; register a subclass of it"
        )
    node_types[kind] = node


def _flatten_into(leaves: list[Any], tree: Tree) -> Structure:
    node = node_types[type(tree)]
    if node is None:
        leaves.append(tree)
        return LEAF
    children, details = node.split(tree)
    parts = tuple([_flatten_into(leaves, child) for child in children])
    return tuple.__new__(Structure, (type(tree), details, parts))  # thrice as fast as Structure()


def flatten(tree: Tree) -> tuple[list[Any], Structure]:
    """The leaves in order, with a dict's by sorted key, and the structure that holds them."""
    leaves: list[Any] = []
    return leaves, _flatten_into(leaves, tree)


def _build(structure: Structure, leaves: Iterator[Any]) -> Tree:
    node = node_types[structure.kind]
    if node is None:
        return next(leaves)
    return node.join(structure.details, [_build(child, leaves) for child in structure.children])


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Tree:
    """The inverse of `flatten`."""
    return _build(structure, iter(leaves))


def leaf_count(structure: Structure) -> int:
    return 1 if structure.kind is None else sum(map(leaf_count, structure.children))


def spread_prefix(name: str, prefix: Tree, structure: Structure) -> list[Any]:
    """One value of `prefix` for each leaf. A leaf of `prefix`, or None, covers a whole subtree."""
    node = None if prefix is None else node_types[type(prefix)]
    if node is None:
        return [prefix] * leaf_count(structure)
    children, details = node.split(prefix)
    children = list(children)
    # A plain sequence may stand for a named tuple, or for the other plain sequence.
    is_sequence = type(prefix) in (tuple, list) and issubclass(structure.kind or type, tuple | list)
    same_node = is_sequence or (type(prefix), details) == (structure.kind, structure.details)
    if not same_node or len(children) != len(structure.children):
        raise ValueError(
            f"{name} has {prefix!r} where the values have the structure {structure!r}; give one "
            "entry for each member, or a single one for all"
        )
    pairs = zip(children, structure.children, strict=True)
    return [value for child, part in pairs for value in spread_prefix(name, child, part)]


def _first_difference(first: Structure, second: Structure) -> tuple[str, Structure, Structure]:
    """The path to the first node at which two unequal structures differ, and those two nodes."""
    path = ""
    while first[:2] == second[:2] and len(first.children) == len(second.children):
        node = node_types[first.kind]
        assert node is not None  # two leaves are equal
        index = next(i for i, child in enumerate(first.children) if child != second.children[i])
        path += node.label(first.details, index)
        first, second = first.children[index], second.children[index]
    return path, first, second


def _describe_node(structure: Structure) -> str:
    if structure.kind is None:
        return "a leaf"
    if structure.kind is type(None):
        return "None"
    if structure.details is None:
        return f"{structure.kind.__name__} of length {len(structure.children)}"
    if structure.kind in (dict, OrderedDict):
        return f"{structure.kind.__name__} with the keys {structure.details!r}"
    return f"{structure.kind.__name__}[{structure.details!r}] of length {len(structure.children)}"


def require_same(what: str, first: Structure, second: Structure) -> None:
    """Raises ValueError unless the structures are equal.

    `what` is the subject of the message's first sentence, as in "jvp: primals and tangents".
    """
    if first == second:
        return
    path, one, other = _first_difference(first, second)
    raise ValueError(
        f"{what} must have the same tree structure, but at {path or 'the root'} the first has "
        f"{_describe_node(one)} and the second has {_describe_node(other)}; give both the same "
        f"containers, keys and lengths\n  first:  {first!r}\n  second: {second!r}"
    )
