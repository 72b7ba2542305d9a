"""How a program's arrays nest, as the JSON that docs/program-format.md describes.

A file never makes Python import or run anything. A class that it names is used only if it is
loaded already, and is a container with the same fields. Otherwise a named tuple stands in for it.
"""

import collections
import functools
import sys
from collections.abc import Hashable, Iterator
from typing import Any, TypeAlias

from . import _tree
from ._tree import LEAF, Structure

Description: TypeAlias = Any

_PLAIN_KINDS: dict[str, type] = {
    "none": type(None),
    "tuple": tuple,
    "list": list,
    "dict": dict,
    "ordered_dict": collections.OrderedDict,
}
_KIND_NAMES = {kind: name for name, kind in _PLAIN_KINDS.items()}


def _fields_of(kind: type) -> list[str] | None:
    node = _tree.node_types[kind]
    return None if node is None or node.fields is None else list(node.fields)


def _plain(details: Hashable, owner: type) -> Any:
    if isinstance(details, tuple):
        return [_plain(each, owner) for each in details]
    if details is None or isinstance(details, bool | int | float | str):
        return details
    raise TypeError(
        f"export: a {owner.__name__} among the inputs or outputs is described by {details!r}; "
        "only numbers, strings, None and tuples of them can be saved"
    )


def _hashable(details: Any) -> Hashable:
    result: Hashable = tuple(map(_hashable, details)) if isinstance(details, list) else details
    hash(result)
    return result


def describe(structure: Structure) -> Description:
    kind, details, children = structure
    if kind is None:
        return "array"
    if kind is collections.defaultdict:
        kind, details = dict, details[1]  # type: ignore[index]
    node: dict[str, Any] = {"kind": _KIND_NAMES.get(kind, "class")}
    if kind not in _KIND_NAMES:
        node |= {"module": kind.__module__, "name": kind.__qualname__}
        if (fields := _fields_of(kind)) is not None:
            node["fields"] = fields
    if details is not None:
        node["details"] = _plain(details, kind)
    return node | {"items": [describe(child) for child in children]}


def outline(description: Description) -> Hashable:
    """What an argument must have in common with its spec. Classes need only the same fields."""
    if description == "array":
        return None
    kind = "tuple" if description["kind"] == "list" else description["kind"]
    labels = _hashable([description.get("fields"), description.get("details")])
    return kind, labels, tuple(map(outline, description["items"]))


def restore_record(name: str, fields: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    """What a pickle of a stand-in calls, so this name and its arguments can never change."""
    return tuple.__new__(_stand_in(name, fields), values)


@functools.cache
def _stand_in(name: str, fields: tuple[str, ...]) -> type:
    def reduce(self: tuple[Any, ...]) -> tuple[Any, ...]:
        return restore_record, (name, fields, tuple(self))

    record = collections.namedtuple(name, fields, rename=True)  # type: ignore[misc]
    return type(name, (record,), {"__slots__": (), "__reduce__": reduce})


def _loaded_container(module: str, name: str) -> type | None:
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    is_class = isinstance(found, type) and found not in _tree.BUILT_IN
    return found if is_class and _tree.node_types[found] else None


def structure_of(description: Description) -> Structure:
    """The inverse of `describe`. What is malformed raises KeyError, TypeError or ValueError."""
    if description == "array":
        return LEAF
    children = tuple(map(structure_of, description["items"]))
    details = _hashable(description.get("details"))
    if description["kind"] != "class":
        kind = _PLAIN_KINDS[description["kind"]]
        is_empty = kind is type(None)
        keys: Any = details if issubclass(kind, dict) else range(0 if is_empty else len(children))
        if len(set(keys)) != len(children):
            raise ValueError(f"a {description['kind']} has the wrong number of items")
        return Structure(kind, details, children)
    name, fields = str(description["name"]), description.get("fields")
    if fields is not None and len(fields) != len(children):
        raise ValueError(f"{name} has the wrong number of items")
    own = _loaded_container(str(description["module"]), name)
    if own is not None and fields == _fields_of(own):
        return Structure(own, details, children)
    stand_in = tuple if fields is None else _stand_in(name.rpartition(".")[2], tuple(fields))
    return Structure(stand_in, None, children)


def leaf_paths(structure: Structure, prefix: tuple[str, ...] = ()) -> Iterator[str]:
    """For each leaf, its keys, fields and positions, with dots between."""
    kind, details, children = structure
    if kind is None:
        yield ".".join(prefix)
        return
    if kind is collections.defaultdict:
        details = details[1]  # type: ignore[index]
    labels: Any = details if kind in _tree.BUILT_IN else _fields_of(kind)
    if labels is None:
        labels = range(len(children))
    for label, child in zip(labels, children, strict=True):
        yield from leaf_paths(child, (*prefix, str(label)))
