"""Arrays of other libraries. The extension reads numbers, lists and buffers itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _dlpack, _dtypes

if TYPE_CHECKING:
    from ._core import Array


def _is_lazily_signed(x: Any) -> bool:
    """PyTorch negates and conjugates by setting a flag, which DLPack does not carry."""
    return hasattr(x, "resolve_neg") and bool(x.is_neg() or x.is_conj())


def has_masked_elements(x: object) -> bool:
    """`numpy.ma` takes time to import, so it is asked only about subclasses of `ndarray`."""
    return type(x) is not np.ndarray and isinstance(x, np.ndarray) and np.ma.is_masked(x)


def _refuse_mask(x: object) -> None:
    if has_masked_elements(x):
        raise TypeError(
            "cannot make an array of one with masked elements, since the mask would be lost: give "
            "x.filled(value), or x.data and x.mask apart"
        )


def import_dlpack(x: Any) -> Array:
    """Share the memory of an object that has `__dlpack__`."""
    from . import _core  # which imports this module

    _refuse_mask(x)
    if _is_lazily_signed(x):
        return _core.copy(import_dlpack(x.resolve_conj().resolve_neg()))
    return _core.from_capsule(_dlpack.request(x))


def adapt(x: Any) -> Array:
    """Make an array of an object that gave no usable buffer, or of a subclass of `ndarray`."""
    from . import _core, _symbolic

    if isinstance(x, _symbolic.Comparison):
        return x._as_array()
    if not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__"):
        return import_dlpack(x)
    if not hasattr(x, "__array__") and not isinstance(x, range):
        raise TypeError(
            f"cannot make an array of a {type(x).__name__}: give numbers, nested lists, or an "
            "object with the buffer protocol or DLPack"
        )
    x = np.asanyarray(x)
    _refuse_mask(x)
    x = np.asarray(x)
    dtype = _dtypes.resolve(x.dtype)
    if dtype is _dtypes.bfloat16:
        return _core.from_bits(x.view(np.uint16), dtype._code)
    return _core.asarray(memoryview(x), None)  # type: ignore[arg-type,unused-ignore]
