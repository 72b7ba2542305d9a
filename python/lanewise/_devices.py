"""Where arrays live. A device is known by its name."""

from typing import TypeAlias

Device: TypeAlias = str

CPU = "cpu"


def devices() -> tuple[Device, ...]:
    """The devices that can hold arrays."""
    return (CPU,)


def check_device(operation: str, device: Device | None) -> None:
    """Refuse a device that does not exist. None means the default."""
    if device is not None and str(device) not in devices():
        raise ValueError(
            f"{operation}: there is no device {device!r}; lw.devices() gives {devices()}"
        )
