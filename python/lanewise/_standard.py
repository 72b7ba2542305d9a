"""What the Array API standard lets a program ask about dtypes and about the namespace."""

from dataclasses import dataclass
from typing import TypeAlias

from . import _dtypes
from ._contractions import tensordot, vecdot
from ._creation import dtype_of, result_type
from ._devices import CPU, Device, check_device, devices
from ._dtypes import DType, DTypeLike
from ._typing import ArrayLike

__all__ = [
    "__array_api_version__",
    "__array_namespace_info__",
    "can_cast",
    "devices",
    "finfo",
    "iinfo",
    "isdtype",
    "tensordot",
    "vecdot",
]

__array_api_version__ = "2025.12"
API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__)

Kind: TypeAlias = DTypeLike | tuple[DTypeLike, ...]

# How the names of each kind's dtypes begin.
_KINDS = {
    "bool": ("bool",),
    "signed integer": ("int",),
    "unsigned integer": ("uint",),
    "integral": ("int", "uint"),
    "real floating": ("float", "bfloat"),
    "complex floating": ("complex",),
    "numeric": ("int", "uint", "float", "bfloat", "complex"),
}

# The bits after the binary point, and the largest exponent.
_FORMATS = {"float16": (10, 15), "bfloat16": (7, 127), "float32": (23, 127), "float64": (52, 1023)}
_PARTS = {"complex64": _dtypes.float32, "complex128": _dtypes.float64}


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Whether `dtype` is of a kind, or of any in a tuple.

    A kind is a dtype, "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" or "numeric".
    """
    dtype = _dtypes.resolve(dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return dtype is _dtypes.resolve(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: {kind!r} is not a kind; give a dtype or one of {list(_KINDS)}")
    return dtype.name.startswith(_KINDS[kind])


def can_cast(from_: ArrayLike | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion takes the first dtype to the second."""
    return result_type(dtype_of(from_), _dtypes.resolve(to)) == to


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point dtype. `eps` is the gap between 1 and the next number."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: ArrayLike | DTypeLike, /) -> FloatInfo:
    """The limits of a floating-point dtype or array. For a complex one, those of its parts."""
    dtype = dtype_of(type)
    dtype = _PARTS.get(dtype.name, dtype)
    if dtype.name not in _FORMATS:
        raise TypeError(f"finfo: {dtype} is not a floating-point dtype; for integers, use iinfo")
    fraction_bits, exponent = _FORMATS[dtype.name]
    eps = 2.0**-fraction_bits
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(8 * dtype.itemsize, eps, largest, -largest, 2.0 ** (1 - exponent), dtype)


def iinfo(type: ArrayLike | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype or array."""
    dtype = dtype_of(type)
    if not isdtype(dtype, "integral"):
        raise TypeError(f"iinfo: {dtype} is not an integer dtype; for floats, use finfo")
    bits = 8 * dtype.itemsize
    lowest = -(1 << bits - 1) if isdtype(dtype, "signed integer") else 0
    return IntegerInfo(bits, lowest + (1 << bits) - 1, lowest, dtype)


class NamespaceInfo:
    """What this namespace supports."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features. Shapes that depend on data work only outside `vmap`."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """Where new arrays go."""
        return CPU

    def devices(self) -> tuple[Device, ...]:
        """`lw.devices`."""
        return devices()

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        """The dtypes of Python's numbers, and of indices."""
        check_device("default_dtypes", device)
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(self, *, device: Device | None = None, kind: Kind | None = None) -> dict[str, DType]:
        """The standard's dtypes of a kind, by name. It does not allow half precision here."""
        check_device("dtypes", device)
        return {
            dtype.name: dtype
            for dtype in _dtypes.ALL
            if dtype not in (_dtypes.float16, _dtypes.bfloat16)
            and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> NamespaceInfo:
    """An object that describes the namespace's capabilities, devices and dtypes."""
    return NamespaceInfo()
