"""Lanewise functions as PyTorch's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree

from .. import _core, _tree
from .._bridges.arguments import Signature, Trees, operation_of, take_apart
from .._bridges.operation import Operation
from .._creation import asarray
from .._flat import require_function
from .._transformed import Transformed
from .._typing import Tree
from ._autograd import apply
from ._opaque import opaque
from ._operator import results_for

_CACHED_SIGNATURES = 64
_TREES = Trees(_pytree.tree_flatten, lambda definition, leaves: definition.unflatten(leaves))
_ARRAY_TYPES = (Tensor, np.ndarray, _core.Array)


def _tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else torch.from_dlpack(asarray(x))


def _call(operation_for: Callable[[Signature], Operation], /, *args: Any, **kwargs: Any) -> Any:
    arrays, signature = take_apart(_TREES, args, kwargs, _ARRAY_TYPES)
    if not arrays:
        raise TypeError("wrap: no argument is a tensor, so the results have no device")
    operation, inputs = operation_for(signature), [_tensor(x) for x in arrays]
    return _tree.unflatten(results_for(operation, inputs)[1], apply(operation, inputs))


class _Wrap(Transformed):
    __slots__ = ("_call",)

    def __init__(self, f: Callable[..., Tree]) -> None:
        self.__wrapped__ = f
        cache = functools.lru_cache(_CACHED_SIGNATURES)
        operation_for = cache(functools.partial(operation_of, f, _TREES))
        self._call = opaque(functools.partial(_call, operation_for))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return wrap, (self.__wrapped__,)


def wrap(f: Callable[..., Tree]) -> Callable[..., Any]:
    """`f`, a function of Lanewise arrays, as a function of tensors, for autograd, vmap and compile.

    Arguments and results may be trees. `f` is traced as by `lanewise.jit`, and sees the leaves that
    are not arrays as they are: those must be hashable, and each new value is traced anew.
    """
    require_function("wrap", f)
    return _Wrap(f)
