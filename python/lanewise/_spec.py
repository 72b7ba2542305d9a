"""Descriptions of arrays."""

import operator
from collections.abc import Sequence
from typing import Any

from . import _core, _dtypes
from ._dtypes import DTypeLike
from ._typing import Shape


def _are_alike(a: object, b: object) -> bool:
    """Whether two sizes are sure to be equal, and so written that they hash alike."""
    return hash(a) == hash(b) and (a == b) is True


class Spec:
    """The shape and dtype of an array, without its values. A size may be a `Dim`."""

    __module__ = "lanewise"
    __slots__ = ("_dtype", "_shape")

    def __init__(self, shape: Shape, dtype: DTypeLike) -> None:
        sizes: Any = shape if isinstance(shape, Sequence) else [shape]
        self._shape: tuple[Any, ...] = tuple(
            size if isinstance(size, _core.Dim) else operator.index(size) for size in sizes
        )
        self._dtype = _dtypes.resolve(dtype)
        if any((size < 0) is True for size in self._shape):
            raise ValueError(f"Spec: shape {self._shape} has a negative size")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> _dtypes.DType:
        return self._dtype

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Spec)
            and (len(self.shape), self.dtype) == (len(other.shape), other.dtype)
            and all(_are_alike(a, b) for a, b in zip(self.shape, other.shape, strict=True))
        )

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"Spec({self.shape}, {self.dtype!r})"


def encode(leaves: Sequence[Any]) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Specs, or arrays that stand for their own, as the extension takes them."""
    described = (x if isinstance(x, Spec) else _core.asarray(x, None) for x in leaves)
    return tuple((x.dtype._code, x.shape) for x in described)
