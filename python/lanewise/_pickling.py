"""Pickles of arrays.

A pickle is a call of `restore` in this module, so that name and the meaning of its arguments can
never change. They are built-in types, which depend neither on NumPy's version nor on the machine.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _dtypes
from ._core import Array
from ._dtypes import DType


def _carrier(dtype: DType) -> DType:
    """A dtype of the same size that NumPy has."""
    return _dtypes.uint16 if dtype is _dtypes.bfloat16 else dtype


def restore(dtype_name: str, shape: tuple[int, ...], data: bytes) -> Array:
    """The array whose elements are `data`: row-major and little-endian."""
    dtype = _dtypes.resolve(dtype_name)
    elements = np.frombuffer(data, _carrier(dtype).dtype.newbyteorder("<")).reshape(shape)
    return _core.copy(_core.from_bits(elements, dtype._code))


def reduce(x: Array) -> tuple[Callable[..., Array], tuple[Any, ...]]:
    """`Array.__reduce__`."""
    _core.require_untraced(x, "pickle")
    elements = np.asarray(_core.from_bits(x, _carrier(x.dtype)._code))
    data = elements.astype(elements.dtype.newbyteorder("<"), copy=False).tobytes()
    return restore, (x.dtype.name, x.shape, data)
