"""Aliases for annotations."""

import os
from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex, TypeAlias


class SupportsDLPack(Protocol):
    @property
    def __dlpack__(self) -> Any: ...


class SupportsArray(Protocol):
    @property
    def __array__(self) -> Any: ...


ArrayLike: TypeAlias = (
    SupportsDLPack | SupportsArray | SupportsIndex | complex | Sequence[Any] | memoryview
)
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | Sequence[int]
FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Tree: TypeAlias = Any
