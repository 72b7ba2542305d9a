"""`x.at[index].set(value)`."""

from dataclasses import dataclass
from typing import Any

from . import _core
from ._core import Array
from ._typing import ArrayLike


@dataclass(frozen=True, eq=False, slots=True)
class Part:
    """A part of an array. Each method returns a new array, and leaves that one as it is."""

    _array: Array
    _index: Any

    def set(self, value: ArrayLike, /) -> Array:
        """The array with this part replaced. Where an index repeats, the last value wins."""
        return _core.index_set(self._array, self._index, value)

    def add(self, value: ArrayLike, /) -> Array:
        """The array with `value` added to this part. Where an index repeats, each is added."""
        return _core.index_add(self._array, self._index, value)


@dataclass(frozen=True, eq=False, slots=True)
class At:
    """Index this to name a part of the array: `x.at[index].set(value)` or `.add(value)`."""

    _array: Array

    __iter__ = None  # or Python would iterate by __getitem__, without end

    def __getitem__(self, index: Any) -> Part:
        return Part(self._array, index)
