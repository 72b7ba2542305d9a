"""Looking at what a function traces to."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from . import _core, _spec
from ._flat import FlatFunction, flatten, require_function
from ._typing import Tree

# A name, the numbers of the values that it uses, and the number and type of each that it makes.
_Node: TypeAlias = tuple[str, list[int], list[tuple[int, str]]]


class Graph:
    """The primitives that a function applies. It prints as text, whose form may change."""

    __slots__ = ("_boxes", "_text", "ops")

    def __init__(
        self, text: str, sources: list[_Node], nodes: list[_Node], outputs: list[int]
    ) -> None:
        self._text = text
        self._boxes = [*sources, *nodes, ("return", outputs, [])]
        #: The names of the primitives in order, without those inside branches and loops.
        self.ops = [name for name, _, _ in nodes]

    def __repr__(self) -> str:
        return self._text

    def to_dot(self) -> str:
        """The graph in Graphviz's language, with the type of each value on its edges."""
        made = {
            number: (box, kind)
            for box, (_, _, results) in enumerate(self._boxes)
            for number, kind in results
        }
        lines = ["digraph {", "    node [shape=box]"]
        for box, (name, operands, _) in enumerate(self._boxes):
            lines.append(f'    n{box} [label="{name}"]')
            lines += [
                f'    n{made[used][0]} -> n{box} [label="{made[used][1]}"]' for used in operands
            ]
        return "\n".join([*lines, "}"])


def _trace(f: Callable[..., Tree], /, *args: Any, **kwargs: Any) -> Graph:
    leaves, structure = flatten((args, kwargs))
    flat = FlatFunction(lambda args, kwargs: f(*args, **kwargs), structure)
    return Graph(*_core.make_graph(flat, _spec.encode(leaves)))


def make_graph(f: Callable[..., Tree]) -> Callable[..., Graph]:
    """The function that traces `f` on its arguments, arrays or `Spec`, and returns the graph."""
    require_function("make_graph", f)
    return functools.partial(_trace, f)
