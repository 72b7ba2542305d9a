"""A call that `torch.compile` puts in its graph whole, and then runs on fake tensors.

Such a call can neither take None nor return None or a named tuple. So a string stands for None, and
the results come flat, under the name of a skeleton from which the compiler builds their tree.
"""

import types
from typing import Any

import numpy as np
import torch
import torch._dynamo
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_map

from .._typing import Tree
from ._opaque import functions

_NONE = "lanewise.torch: None"
_NUMBERS = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}

# Each is a `TreeSpec` and which of its leaves are None. The compiler would read a list or a dict
# only once, and miss what is added later, but it reads attributes one by one.
_skeletons = types.ModuleType("skeletons")


def _for_graph(x: Any) -> Any:
    return _NONE if x is None else torch.as_tensor(x) if isinstance(x, np.ndarray) else x


def _constant(x: Any) -> Any:
    """The compiler makes a symbol of a number that it has seen change, but to us it is constant."""
    if isinstance(x, str) and x == _NONE:
        return None
    return _NUMBERS[type(x)](x) if type(x) in _NUMBERS else x


def _call(key: str, arguments: Tree) -> dict[str, list[Tensor]]:
    args, kwargs = tree_map(_constant, arguments)
    leaves, definition = tree_flatten(functions[key](*args, **kwargs))
    skeleton = definition, tuple(x is None for x in leaves)
    known = vars(_skeletons)
    name = next((name for name, x in known.items() if x == skeleton), f"tree_{len(known)}")
    known.setdefault(name, skeleton)
    return {name: [x for x in leaves if x is not None]}


_call_untraced = torch._dynamo.nonstrict_trace(_call)


def call_by_key(key: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Tree:
    arguments = tree_map(_for_graph, (args, kwargs))
    ((name, tensors),) = _call_untraced(key, arguments).items()
    definition, is_none = getattr(_skeletons, name)
    rest = iter(tensors)
    return definition.unflatten([None if mark else next(rest) for mark in is_none])
