"""Hogwild."""

from typing import Any

from .. import _core
from .._core import Array
from .._typing import ArrayLike


class SharedTable:
    """Rows that any thread of any rank may read and add to, with no lock around a step.

    No addition is lost, but a reader may see a row with part of one. Making a table is a
    collective: it starts from rank 0's values, which are float32 or float64, and each rank stores
    a share of the rows. A table cannot be used inside `jit`; pass the rows in.
    """

    __slots__ = ("_dtype", "_shape", "_table")

    def __init__(self, values: ArrayLike) -> None:
        array = _core.asarray(values, None)
        self._table = _core.shared_table_new(array)
        self._shape, self._dtype = array.shape, array.dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        return self._shape

    @property
    def dtype(self) -> Any:
        return self._dtype

    def read(self, indices: ArrayLike | None = None) -> Array:
        """A copy of `table[indices]`, or of the whole table, on the CPU."""
        return _core.shared_table_read(self._table, indices)

    def add(self, indices: ArrayLike, rows: ArrayLike) -> None:
        """`table[indices] += rows`. Where an index repeats, each of its rows is added."""
        _core.shared_table_add(self._table, indices, rows)

    def __reduce__(self) -> Any:
        raise TypeError("a SharedTable cannot be copied or pickled; save table.read() instead")

    def __repr__(self) -> str:
        return f"SharedTable(shape={self._shape}, dtype={self._dtype})"
