"""How one of our functions stands in for one of `torch.linalg`."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

from .. import _reductions, _tree
from .._bridges.operation import Operation
from .._flat import Leaves
from ..linalg import Status
from ._autograd import apply
from ._opaque import opaque
from ._operator import is_device_ours, results_for

_DTYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)
_TENSOR_TYPES = (Tensor, torch.nn.Parameter, FakeTensor, FunctionalTensor)
_CACHED_OPERATIONS = 256

# PyTorch's functions also take NumPy's names for their parameters.
_ALIASES = {"a": "input", "x": "input", "x1": "input", "axis": "dim", "keepdims": "keepdim"}

# Programs look for these words in PyTorch's messages.
_CAUSES = {
    Status.NOT_FINITE: "the input matrix contained non-finite values, such as infs or NaNs",
    Status.NO_CONVERGENCE: "the algorithm failed to converge",
    Status.SINGULAR: "the input matrix is singular",
    Status.NOT_POSITIVE_DEFINITE: "the input is not positive-definite",
}
ANY_FAILURE = tuple(_CAUSES)
SINGULARITY = (Status.SINGULAR,)


class Unserved(Exception):
    """These arguments are for PyTorch, which either serves them or raises its own error."""


def require(condition: Any) -> None:
    if not condition:
        raise Unserved


def require_matrices(*tensors: Any) -> None:
    """Dense tensors of one of our four dtypes, on one of our devices; the first with two axes."""
    first = tensors[0]
    require(all(type(x) in _TENSOR_TYPES for x in tensors))
    require(first.ndim >= 2 and first.dtype in _DTYPES and is_device_ours(first.device))
    for x in tensors:
        require(x.layout == torch.strided and not x.is_nested)
        require(x.dtype == first.dtype and x.device == first.device)


def _raise_for(name: str, errors: Sequence[Status], results: Leaves) -> None:
    """This reads one number for each matrix, and more only if one has failed."""
    if not _reductions.any(results[-1]):
        return
    statuses = np.asarray(results[-1]).ravel()
    for index in np.flatnonzero(np.isin(statuses, errors))[:1]:
        where = f" (Batch element {index}):" if results[-1].ndim else ""
        raise torch.linalg.LinAlgError(f"linalg.{name}:{where} {_CAUSES[Status(statuses[index])]}")


@functools.lru_cache(_CACHED_OPERATIONS, typed=True)
def _operation(
    name: str, kernel: Callable[..., Any], errors: Sequence[Status], /, **options: Any
) -> Operation:
    if not errors:
        return Operation(lambda *arrays: kernel(*arrays, **options)[:1], name)
    verify = functools.partial(_raise_for, name, errors)
    return Operation(functools.partial(kernel, **options), name, verify)


def compute(
    name: str,
    kernel: Callable[..., Any],
    tensors: Sequence[Tensor],
    errors: Sequence[Status] = (),
    /,
    **options: Any,
) -> Any:
    """The kernel's result. A matrix whose status is among `errors` raises a `LinAlgError`."""
    operation = _operation(name, kernel, errors, **options)
    try:
        structure = results_for(operation, tensors)[1]
    except (TypeError, ValueError):  # the shapes or the options are wrong
        raise Unserved from None
    return _tree.unflatten(structure.children[0], apply(operation, tensors))


def _fits(result: Any, out: Any) -> bool:
    """Each of PyTorch's functions has its own rule for an `out` of another dtype or device."""
    if isinstance(result, Tensor):
        return isinstance(out, Tensor) and (out.dtype, out.device) == (result.dtype, result.device)
    is_as_long = isinstance(out, tuple | list) and len(out) == len(result)
    return is_as_long and all(map(_fits, result, out))


def _store(result: Any, out: Any) -> Any:
    """Subtracting zero copies by PyTorch's rules for resizing `out`."""
    if isinstance(result, Tensor):
        return torch.sub(result, 0, out=out)
    kind = getattr(torch.return_types, f"{type(result).__name__}_out")
    return kind(list(map(_store, result, out)))


def replacing(ours: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function of the same name and signature, which may raise `Unserved`.

    It need not look at `out`.
    """
    theirs = getattr(torch.linalg, ours.__name__)
    parameters = inspect.signature(ours).parameters.keys()

    @functools.wraps(ours)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            named = {_ALIASES.get(name, name): value for name, value in kwargs.items()}
            require(len(named) == len(kwargs) and named.keys() <= parameters)
            result, out = ours(*args, **named), named.get("out")
            require(out is None or _fits(result, out))
        except Unserved:
            pass
        else:
            return result if out is None else _store(result, out)
        return theirs(*args, **kwargs)

    call.__doc__ = f"`torch.linalg.{ours.__name__}`, computed by Lanewise."
    return opaque(call)
