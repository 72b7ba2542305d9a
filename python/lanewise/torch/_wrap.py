"""Lanewise functions as PyTorch's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree

from .. import _core, _tree
from .._bridges.arguments import Trees, operation_of, take_apart
from .._creation import asarray
from .._flat import require_function
from .._typing import Tree
from ._autograd import apply
from ._opaque import opaque
from ._operator import results_for

_CACHED_SIGNATURES = 64
_TREES = Trees(_pytree.tree_flatten, lambda definition, leaves: definition.unflatten(leaves))
_ARRAY_TYPES = (Tensor, np.ndarray, _core.Array)


def _tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else torch.from_dlpack(asarray(x))


def wrap(f: Callable[..., Tree]) -> Callable[..., Any]:
    """`f`, a function of Lanewise arrays, as a function of tensors, for autograd, vmap and compile.

    Arguments and results may be trees. `f` is traced as by `lanewise.jit`, and sees the leaves that
    are not arrays as they are: those must be hashable, and each new value is traced anew.
    """
    require_function("wrap", f)
    operation_for = functools.lru_cache(_CACHED_SIGNATURES)(
        functools.partial(operation_of, f, _TREES)
    )

    @functools.wraps(f, updated=())
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        arrays, signature = take_apart(_TREES, args, kwargs, _ARRAY_TYPES)
        if not arrays:
            raise TypeError("wrap: no argument is a tensor, so the results have no device")
        operation, inputs = operation_for(signature), [_tensor(x) for x in arrays]
        return _tree.unflatten(results_for(operation, inputs)[1], apply(operation, inputs))

    return opaque(wrapped)
