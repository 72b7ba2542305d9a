"""Where arrays live. A device is known by its name."""

from typing import TypeAlias

from . import _core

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


def check_device(operation: str, device: Device | None) -> None:
    """Refuse a device that does not exist. None means the default."""
    if device is not None and str(device) != CPU and str(device) not in devices():
        raise ValueError(
            f"{operation}: there is no device {device!r}; lw.devices() gives {devices()}"
        )
