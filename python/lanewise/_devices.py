"""Where arrays live. A device is known by its name."""

from typing import TypeAlias

from . import _core
from ._core import Array

Device: TypeAlias = str

CPU = "cpu"
_GPU_KINDS = ("cuda", "opencl")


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


def check_device(device: Device | None) -> None:
    """Refuse a device that cannot be used. None means the default."""
    placed(_core.asarray((), None), device)
