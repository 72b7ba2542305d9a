"""Descriptions of arrays."""

import operator
from collections.abc import Sequence
from typing import Any

from . import _core, _dtypes
from ._dtypes import DTypeLike
from ._typing import Shape


class Spec:
    """The shape and dtype of an array, without its values."""

    __module__ = "lanewise"
    __slots__ = ("_dtype", "_shape")

    def __init__(self, shape: Shape, dtype: DTypeLike) -> None:
        self._shape = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        self._dtype = _dtypes.resolve(dtype)
        if any(size < 0 for size in self._shape):
            raise ValueError(f"Spec: shape {self._shape} has a negative size")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> _dtypes.DType:
        return self._dtype

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and (self.shape, self.dtype) == (other.shape, other.dtype)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return f"Spec({self.shape}, {self.dtype!r})"


def encode(leaves: Sequence[Any]) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Specs, or arrays that stand for their own, as the extension takes them."""
    described = (x if isinstance(x, Spec) else _core.asarray(x, None) for x in leaves)
    return tuple((x.dtype._code, x.shape) for x in described)
