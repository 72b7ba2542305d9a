"""Queues of trees. The queue itself is in C, and sees the arrays of a record as a flat tuple."""

import contextlib
import copy
import functools
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _core, _spec, _tree
from ._errors import QueueClosed
from ._flat import flatten
from ._foreign import has_masked_elements
from ._typing import Tree

__all__ = ["Queue", "dequeue", "enqueue"]


def _is_numeric(x: object) -> bool:
    """Whether `dequeue` can give this leaf as an array."""
    if isinstance(x, np.ndarray | np.generic):
        is_long_double = x.dtype.char in "gG"
        return x.dtype.kind in "biufc" and not is_long_double and not has_masked_elements(x)
    if type(x) is int:
        return -(2**63) <= x < 2**64
    return type(x) in (_core.Array, bool, float, complex)


def _snapshot(x: Any, above: tuple[int, ...] = ()) -> Any:
    """`x`, with arrays that no one else can change. Only the containers that hold one are new.

    Flattening would not do: it sorts a dict, and keeps only the fields of a dataclass.
    """
    if type(x) is _core.Array:
        return _core.with_own_memory(x)
    node = _tree.node_types[type(x)]
    if node is None:
        return x.copy("K") if isinstance(x, np.ndarray) else x
    if id(x) in above:
        raise RecursionError
    is_dict = isinstance(x, dict) and type(x) in _tree.BUILT_IN
    children, details = (x.values(), None) if is_dict else node.split(x)
    given = list(children)
    kept = [_snapshot(child, (*above, id(x))) for child in given]
    if all(map(operator.is_, kept, given)):
        return x
    if is_dict:
        rebuilt = copy.copy(x)
        rebuilt.update(zip(x, kept, strict=True))
        return rebuilt
    rebuilt = node.join(details, kept)
    if node.fields is not None and hasattr(x, "__dict__"):
        vars(rebuilt).update(vars(x) | vars(rebuilt))
    return rebuilt


class Queue:
    """Records on their way between threads, first in and first out, up to `capacity` at a time.

    A record is any object. A timeout is in seconds, and ends in `TimeoutError`. Iterating gives
    records until the queue is closed and empty.
    """

    __module__ = "lanewise"
    __slots__ = ("__weakref__", "_handle")

    def __init__(self, capacity: int) -> None:
        self._handle = _core.queue(capacity)

    def put(self, record: Tree, timeout: float | None = None) -> None:
        """Wait for room, and add the record. Later changes to the arrays in it do not show."""
        with contextlib.suppress(RecursionError):  # it holds itself
            record = _snapshot(record)
        try:
            leaves = _tree.flatten(record)[0]
        except (TypeError, RecursionError):  # it is not a tree
            leaves = [record]
        arrays = tuple(x if _is_numeric(x) else None for x in leaves)
        _core.put_record(self._handle, arrays, lambda _: record, timeout)

    def get(self, timeout: float | None = None) -> Tree:
        """Wait for a record, and take it. Raises `QueueClosed` if none will come."""
        return _core.get_records("get", self._handle, 1, timeout)[0]

    def get_many(self, k: int, timeout: float | None = None) -> list[Tree]:
        """Wait for `k` records, and take them at once. A closed queue gives what it has left."""
        return _core.get_records("get_many", self._handle, k, timeout)

    def close(self) -> None:
        """From now on `put` raises `QueueClosed`, and `get` does once the queue is empty."""
        _core.close_queue(self._handle)

    def __iter__(self) -> Iterator[Tree]:
        return self

    def __next__(self) -> Tree:
        try:
            return self.get()
        except QueueClosed:
            raise StopIteration from None


def _handle_of(operation: str, q: Queue) -> object:
    if not isinstance(q, Queue):
        raise TypeError(f"{operation}: needs a lanewise.Queue, but got a {type(q).__name__}")
    return q._handle


def enqueue(q: Queue, tree: Tree) -> _core.Array:
    """`q.put(tree)` for a traced function. Returns a bool, which is false if `q` is closed."""
    leaves, structure = flatten(tree)
    rebuild = functools.partial(_tree.unflatten, structure)
    return _core.enqueue(_handle_of("enqueue", q), leaves, rebuild)


def dequeue(q: Queue, specs: Tree) -> tuple[Tree, _core.Array]:
    """`q.get()` for a traced function. Returns the record and true, or at the end zeros and false.

    `specs` is a tree of `Spec`, or of arrays, whose leaves match the record's in order. A record
    that does not match is an error, and stays in the queue.
    """
    leaves, structure = flatten(specs)
    flag, *arrays = _core.dequeue(_handle_of("dequeue", q), _spec.encode(leaves))
    return _tree.unflatten(structure, arrays), flag
