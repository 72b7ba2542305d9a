"""The one PyTorch operator that runs every `Operation`. It is what a compiled graph holds."""

import itertools
import math
import uuid
import warnings
import weakref
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import from_dlpack, to_dlpack

from .. import _core, _dtypes, _tree
from .._bridges.operation import Layout, Operation
from .._devices import device_count

_DTYPES = {dtype.name: getattr(torch, dtype.name) for dtype in _dtypes.ALL}
_SMALLEST_FROM_OUR_CACHE = 1 << 20  # bytes
_CPU = torch.device("cpu")
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}

# An operator's arguments are plain data, so it knows an operation by a key. PyTorch keeps compiled
# graphs on disk, and must not take another process's key for one of ours.
_PROCESS = uuid.uuid4().hex
_by_key: weakref.WeakValueDictionary[str, Operation] = weakref.WeakValueDictionary()
_compiled: set[Operation] = set()  # a graph holds only their keys


def is_device_ours(device: torch.device) -> bool:
    if device.type != "cuda":
        return bool(device.type == "cpu")
    return torch.version.hip is None and bool(device.index < device_count("cuda"))


def _layout(x: Tensor, shape: tuple[Any, ...]) -> Layout:
    if x.dtype not in _NAMES or x.layout != torch.strided:
        raise TypeError(f"wrap: Lanewise has no arrays of {x.dtype} in the layout {x.layout}")
    return Layout(_NAMES[x.dtype], shape)


def _trace_with_symbols(
    operation: Operation, inputs: Sequence[Tensor], fixed_axes: int
) -> tuple[Sequence[Layout], _tree.Structure] | None:
    """Trace with a `Dim` for each symbolic size but those of the last axes, if that serves."""
    dims: dict[str, _core.Dim] = {}
    sizes: dict[str, torch.SymInt] = {}

    def ours(size: Any, is_fixed: bool) -> Any:
        if is_fixed or not isinstance(size, torch.SymInt):
            return int(size)
        dim = dims.setdefault(str(size), _core.Dim(f"size_{len(dims)}"))
        sizes[str(dim)] = size
        return dim

    layouts = tuple(
        _layout(x, tuple(ours(n, x.ndim - i <= fixed_axes) for i, n in enumerate(x.shape)))
        for x in inputs
    )
    try:
        results, structure = operation.trace(layouts)
        return [
            Layout(dtype, tuple(n if isinstance(n, int) else sizes[str(n)] for n in shape))
            for dtype, shape in results
        ], structure
    except Exception:  # if the symbols were not its cause, it is raised again without them
        return None


def results_for(
    operation: Operation, inputs: Sequence[Tensor]
) -> tuple[Sequence[Layout], _tree.Structure]:
    """Under `torch.compile`, batch sizes stay symbolic where they can: `int` pins one down."""
    if any(type(n) is not int for x in inputs for n in x.shape):
        for fixed_axes in (0, 1, 2):
            if found := _trace_with_symbols(operation, inputs, fixed_axes):
                return found
    return operation.results_for(tuple(_layout(x, tuple(map(int, x.shape))) for x in inputs))


def _device_of(inputs: Sequence[Tensor]) -> torch.device:
    devices = {x.device for x in inputs if not x.is_cpu}
    if len(devices) > 1:
        raise RuntimeError(f"wrap: the tensors are on several devices: {devices}")
    return devices.pop() if devices else _CPU


def _allocate(layout: Layout, device: torch.device) -> Tensor:
    """On the CPU PyTorch keeps no large blocks, and fresh pages cost as much as a decomposition."""
    dtype, shape = _DTYPES[layout.dtype], layout.shape
    if math.prod(shape) * dtype.itemsize < _SMALLEST_FROM_OUR_CACHE or device != _CPU:
        return torch.empty(shape, dtype=dtype, device=device)
    return from_dlpack(_core.allocate(_dtypes.code_of(layout.dtype), shape).__dlpack__())


def _run(key: str, inputs: Sequence[Tensor]) -> list[Tensor]:
    device = _device_of(inputs)
    if not is_device_ours(device):
        warnings.warn(
            f"Lanewise cannot use {device}, so tensors are copied to the CPU and back",
            RuntimeWarning,
            stacklevel=1,
        )
        return [x.to(device) for x in _run(key, [x.cpu() for x in inputs])]
    operation = _find(key)
    layouts = tuple([_layout(x, tuple(x.shape)) for x in inputs])
    results = [_allocate(layout, device) for layout in operation.results_for(layouts)[0]]
    arrays = tuple(_core.from_capsule(to_dlpack(x)) for x in itertools.chain(inputs, results))
    operation.run(
        arrays[: len(inputs)],
        arrays[len(inputs) :],
        lambda: torch.cuda.current_stream(device).cuda_stream,
    )
    return results


def _run_without_values(key: str, inputs: Sequence[Tensor]) -> list[Tensor]:
    operation = _find(key)
    _compiled.add(operation)
    device, layouts = _device_of(inputs), results_for(operation, inputs)[0]
    return [torch.empty(shape, dtype=_DTYPES[dtype], device=device) for dtype, shape in layouts]


def _find(key: str) -> Operation:
    if key not in _by_key:
        raise RuntimeError("this graph calls a Lanewise function of another process; trace it here")
    return _by_key[key]


def call(operation: Operation, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Below autograd and vmap. PyTorch's dispatcher resolves lazy conjugates and zeros."""
    key = f"{operation} {_PROCESS} {id(operation)}"
    _by_key[key] = operation
    results: list[Tensor] = torch.ops.lanewise.call.default(key, inputs)
    return results


_library = torch.library.Library("lanewise", "DEF")
_library.define("call(str key, Tensor[] inputs) -> Tensor[]", tags=[torch.Tag.cudagraph_unsafe])
_library.impl("call", _run, "CompositeExplicitAutograd")
torch.library.register_fake("lanewise::call", _run_without_values, lib=_library)
