"""The types of elements."""

from __future__ import annotations

import builtins
from typing import Any, TypeAlias

import numpy as np


class DType:
    """The type of an array's elements. It equals the NumPy dtype of the same name."""

    __module__ = "lanewise"
    __slots__ = ("_code", "_hash", "itemsize", "name")

    _code: int
    _hash: int | None
    itemsize: int
    name: str

    def __init__(self) -> None:
        raise TypeError("there are no dtypes but the library's own, such as lw.float32")

    @property
    def dtype(self) -> np.dtype[Any]:
        """The same type in NumPy, which looks for it under this name."""
        if self is not bfloat16:
            return np.dtype(self.name)
        try:
            import ml_dtypes  # type: ignore[import-not-found,unused-ignore]
        except ImportError:
            raise TypeError(
                "NumPy has no bfloat16: convert with astype(lw.float32), or install ml_dtypes"
            ) from None
        registered: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return registered

    def __eq__(self, other: object) -> builtins.bool:
        is_swapped = isinstance(other, np.dtype) and not other.isnative
        return _find(other) is self and not is_swapped

    def __hash__(self) -> int:
        if self._hash is None:
            try:
                self._hash = hash(self.dtype)
            except TypeError:  # NumPy has nothing that this could equal
                self._hash = hash(self.name)
        return self._hash

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"lanewise.{self.name}"

    def __str__(self) -> str:
        return self.name


def _define(code: int, name: str, itemsize: int) -> DType:
    dtype = object.__new__(DType)
    dtype._code, dtype._hash, dtype.name, dtype.itemsize = code, None, name, itemsize
    return dtype


# The codes are those of lw_dtype in C.
ALL = (
    bool := _define(0, "bool", 1),
    int8 := _define(1, "int8", 1),
    int16 := _define(2, "int16", 2),
    int32 := _define(3, "int32", 4),
    int64 := _define(4, "int64", 8),
    uint8 := _define(5, "uint8", 1),
    uint16 := _define(6, "uint16", 2),
    uint32 := _define(7, "uint32", 4),
    uint64 := _define(8, "uint64", 8),
    float16 := _define(9, "float16", 2),
    bfloat16 := _define(10, "bfloat16", 2),
    float32 := _define(11, "float32", 4),
    float64 := _define(12, "float64", 8),
    complex64 := _define(13, "complex64", 8),
    complex128 := _define(14, "complex128", 16),
)
_BY_NAME = {dtype.name: dtype for dtype in ALL}

DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str


def _find(like: object) -> DType | None:
    if isinstance(like, DType):
        return like
    if isinstance(like, str) and like in _BY_NAME:
        return _BY_NAME[like]
    if isinstance(like, np.dtype | type | str):
        try:
            return _BY_NAME.get(np.dtype(like).name)
        except (TypeError, ValueError):
            pass
    return None


def resolve(like: DTypeLike) -> DType:
    """Our dtype for one of ours, one of NumPy's, a Python type or a name."""
    found = _find(like)
    if found is None:
        raise TypeError(f"{like!r} is not a dtype; Lanewise has {', '.join(_BY_NAME)}")
    return found


def code_of(like: DTypeLike | None, default: DType = float64) -> int:
    """The number that C knows the dtype by."""
    return (default if like is None else resolve(like))._code
