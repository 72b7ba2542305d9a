"""Where arrays live. A device is known by its name."""

import re
from typing import TypeAlias

from . import _core
from ._core import Array

Device: TypeAlias = str

CPU = "cpu"
_GPU_KINDS = ("cuda", "opencl")
_NAME = re.compile(rf"{CPU}|({'|'.join(_GPU_KINDS)})(:[0-9]+)?")


def device_count(kind: str) -> int:
    """How many devices there are of a kind: "cpu", "cuda" or "opencl".

    A driver that is missing counts none. One that is there but unusable also gives one warning.
    """
    if kind != CPU and kind not in _GPU_KINDS:
        raise ValueError(f"device_count: the kind must be 'cpu', 'cuda' or 'opencl', not {kind!r}")
    return _core.device_count(kind)


def devices() -> tuple[Device, ...]:
    """The devices that can hold arrays, beginning with "cpu"."""
    return CPU, *(f"{kind}:{i}" for kind in _GPU_KINDS for i in range(device_count(kind)))


def placed(x: Array, device: Device | None) -> Array:
    """`x` on that device, or wherever it is for None."""
    return x if device is None or x.device == str(device) else _core.to_device(x, str(device))


def check_device(operation: str, device: Device | None) -> None:
    """Refuse what is not the name of a device. None means the default."""
    if device is not None and not _NAME.fullmatch(str(device)):
        raise ValueError(
            f"{operation}: there is no device {device!r}; lw.devices() gives {devices()}"
        )
