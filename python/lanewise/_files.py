"""Trees in files. The library reads and writes named arrays; this names a tree's leaves by their
paths, and describes its containers as docs/files.md says."""

from __future__ import annotations

import copy
import functools
import json
import os
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _core, _tree
from ._core import Array
from ._creation import asarray
from ._flat import NUMBER_TYPES
from ._typing import FilePath, Tree

__all__ = ["load", "save"]

_Place = tuple[str | int, ...]

_VERSION = 1
_DEEPEST = 60  # each level takes two of the 128 that JSON may have
_LONE_NAME = "arr_0"  # as in np.savez


class _Container(NamedTuple):
    kind: str  # "dict", "list", "tuple" or "none"
    members: dict[str | int, Tree]
    rebuild: Callable[[list[Tree]], Tree]


def _open_dict(mapping: dict[Any, Tree]) -> _Container:
    """Unlike other trees' dicts, a file's keep their order."""

    def rebuild(values: list[Tree]) -> Tree:
        rebuilt = copy.copy(mapping)
        rebuilt.update(zip(mapping, values, strict=True))
        return rebuilt

    return _Container("dict", mapping, rebuild)


def _open(operation: str, tree: Tree, place: _Place) -> _Container | None:
    """None for a leaf. What has fields is a dict, and a registered class is a list."""
    node = _tree.node_types[type(tree)]
    if node is None:
        return None
    if len(place) >= _DEEPEST:
        raise ValueError(
            f"{operation}: the tree holds itself, or is deeper than the limit of {_DEEPEST} levels"
        )
    if type(tree) in (dict, OrderedDict, defaultdict):
        for key in tree:
            if not isinstance(key, str | int):
                raise TypeError(
                    f"{operation}: a key in a file must be a string or an int, not {key!r}"
                )
        return _open_dict(tree)
    children, details = node.split(tree)
    rebuild = functools.partial(node.join, details)
    if node.fields is not None:
        return _Container("dict", dict(zip(node.fields, children, strict=True)), rebuild)
    kind = "none" if tree is None else "tuple" if type(tree) is tuple else "list"
    return _Container(kind, dict(enumerate(children)), rebuild)


def _name(operation: str, place: _Place, taken: dict[str, Any]) -> str:
    name = ".".join(map(str, place)) if place else _LONE_NAME
    if name in taken:
        raise ValueError(f"{operation}: two leaves would both be named {name!r}; rename a key")
    return name


# Saving


def _describe(tree: Tree, place: _Place, leaves: dict[str, Any]) -> Any:
    """The tree's containers, as JSON. Its leaves are added to `leaves`."""
    container = _open("save", tree, place)
    if container is None:
        name = _name("save", place, leaves)
        leaves[name] = tree
        return name
    if container.kind == "none":
        return None
    items = [_describe(child, (*place, key), leaves) for key, child in container.members.items()]
    if container.kind == "dict":
        return {"keys": list(container.members), "dict": items}
    return {container.kind: items}


def _as_array(name: str, leaf: Any) -> Array:
    if isinstance(leaf, int) and not -(2**63) <= leaf < 2**64:
        raise ValueError(f"save: the integer at {name!r} does not fit in 64 bits")
    try:
        return asarray(leaf)
    except TypeError as error:
        raise TypeError(f"save: at {name!r}: {error}") from None


def _as_one_array(tree: Tree) -> Array:
    is_literal = type(tree) in (list, tuple) and all(
        isinstance(leaf, NUMBER_TYPES) for leaf in _tree.flatten(tree)[0]
    )
    if not is_literal and _tree.node_types[type(tree)] is not None:
        raise TypeError(
            f"save: a .npy file holds one array, not a {type(tree).__name__}; use .npz or "
            ".safetensors for a tree"
        )
    return _as_array("the root", tree)


def save(path: FilePath, tree: Tree) -> None:
    """Writes an array to a .npy file, or any tree of them to a .npz or .safetensors file.

    Leaves are arrays on any device, or Python numbers. Each is named by its path, such as
    "layers.0.weight". Whatever goes wrong, the old file stays whole.
    """
    path = os.fsencode(path)
    if path.lower().endswith(b".npy"):
        _core.save_file(path, (b"",), (_as_one_array(tree),), None)
        return
    leaves: dict[str, Any] = {}
    root = _describe(tree, (), leaves)
    scalars = [name for name, leaf in leaves.items() if type(leaf) in NUMBER_TYPES]
    description = None
    if scalars or root != {"keys": list(leaves), "dict": list(leaves)}:
        fields = {"version": _VERSION, "root": root, "scalars": scalars}
        description = json.dumps(fields, separators=(",", ":")).encode()
    arrays = tuple(_as_array(name, leaf) for name, leaf in leaves.items())
    _core.save_file(path, tuple(name.encode() for name in leaves), arrays, description)


# Loading


def _build(node: Any, leaves: dict[str, Any]) -> Tree:
    """The inverse of `_describe`. It uses up the leaves."""
    match node:
        case None:
            return None
        case str(name) if name in leaves:
            return leaves.pop(name)
        case {"list": list(items)}:
            return [_build(item, leaves) for item in items]
        case {"tuple": list(items)}:
            return tuple(_build(item, leaves) for item in items)
        case {"keys": list(keys), "dict": list(items)} if all(
            isinstance(key, str | int) for key in keys
        ) and len(set(keys)) == len(keys) == len(items):
            return {key: _build(item, leaves) for key, item in zip(keys, items, strict=True)}
    raise ValueError(f"{node!r:.100} is neither a container nor one of the arrays")


def _restore(description: bytes, leaves: dict[str, Any]) -> Tree:
    """The tree that was saved. Leaves that were Python numbers become so again."""
    fields = json.loads(description)
    if "root" not in fields or not isinstance(fields.get("scalars"), list):
        raise ValueError("it lacks its root or its list of scalars")
    for name in fields["scalars"]:
        leaf = leaves.get(name) if isinstance(name, str) else None
        if not isinstance(leaf, Array) or leaf.ndim != 0:
            raise ValueError(f"{name!r:.100} is not a scalar")
        leaves[name] = leaf.item()
    unused = dict(leaves)
    tree = _build(fields["root"], unused)
    if unused:
        raise ValueError(f"it has no place for {_some(list(unused))}")
    return tree


def _fill(like: Tree, place: _Place, leaves: dict[str, Any], wanted: dict[str, None]) -> Tree:
    """`like` with those leaves. The names that it wants are added to `wanted`."""
    container = _open("load", like, place)
    if container is not None:
        members = container.members.items()
        return container.rebuild([_fill(m, (*place, key), leaves, wanted) for key, m in members])
    name = _name("load", place, wanted)
    wanted[name] = None
    leaf = leaves.get(name, like)
    if isinstance(leaf, Array) and isinstance(like, Array) and like.device != leaf.device:
        return leaf.to_device(like.device)
    return leaf


def _some(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def load(path: FilePath, *, like: Tree = None) -> Tree:
    """Reads a .npy, .npz or .safetensors file, into memory of its own.

    Without `like`, named tuples and dataclasses come back as dicts of their fields, and a file that
    another library wrote as a dict by name. `like` is a tree with leaves at the same paths: the
    result has its classes, and each array goes to the device of the one that it replaces.
    """
    file_format, leaves, description = _core.load_file(os.fsencode(path))
    blamed = f"load: {os.fsdecode(path)}"
    tree: Tree = leaves
    if file_format == "npy":
        tree = leaves[_LONE_NAME] = leaves.pop("")
    elif description is not None:
        try:
            tree = _restore(description, leaves)
        except ValueError as error:
            raise ValueError(f"{blamed}: the description of its tree is corrupt: {error}") from None
    if like is None:
        return tree

    wanted: dict[str, None] = {}
    tree = _fill(like, (), leaves, wanted)
    faults = [
        f"{owner} lacks {_some(names)}"
        for owner, names in [
            ("the file", [name for name in wanted if name not in leaves]),
            ("`like`", [name for name in leaves if name not in wanted]),
        ]
        if names
    ]
    if faults:
        raise ValueError(
            f"{blamed}: `like` must have the structure that was saved, but {', and '.join(faults)}"
        )
    return tree
