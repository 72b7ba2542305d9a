"""The Python side of DLPack: its devices and its streams."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._core import Array

_TYPES = {"cpu": 1, "cuda": 2, "opencl": 4}
_CPU, _CUDA_MANAGED = (1, 0), 13
_DEFAULT_STREAM, _NO_STREAM = 1, -1


def device_of(x: Array) -> tuple[int, int]:
    from . import _core  # which imports this module

    kind, _, ordinal = _core.device_of(x).partition(":")
    return _TYPES[kind], int(ordinal or 0)


def export(
    x: Array,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """A capsule. On a CUDA device, the consumer's `stream` is made to wait for our queued work."""
    from . import _core

    target = device_of(x) if dl_device is None else tuple(dl_device)
    if target not in (_CPU, device_of(x)):
        raise BufferError(f"__dlpack__: cannot export to device {dl_device}")
    if target[0] == _TYPES["opencl"]:
        raise BufferError(
            f"__dlpack__: memory on {x.device} cannot be shared; use x.to_device('cpu') first"
        )
    if target == _CPU and stream is not None:
        raise ValueError("__dlpack__: an array on the CPU takes no stream")
    stream = _DEFAULT_STREAM if stream is None else operator.index(stream)
    if stream <= 0 and stream != _NO_STREAM:
        raise ValueError(f"__dlpack__: {stream} is no CUDA stream; the default one is 1")
    is_versioned = max_version is not None and max_version[0] >= 1
    return _core.to_capsule(x, is_versioned, copy, stream, target == _CPU)


def request(x: Any) -> object:
    """Another library's capsule. On a CUDA device, it makes our stream wait for its queued work."""
    from . import _core

    kind, ordinal = x.__dlpack_device__() if hasattr(x, "__dlpack_device__") else _CPU
    is_cuda = kind in (_TYPES["cuda"], _CUDA_MANAGED)
    options = {"stream": _core.cuda_stream(ordinal)} if is_cuda else {}
    try:
        return x.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # a producer from before DLPack 1
        return x.__dlpack__(**options)
