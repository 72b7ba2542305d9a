"""Making arrays, and changing their dtype."""

from typing import Any, Literal, SupportsIndex

import numpy as np

from . import _core, _dtypes, _foreign
from ._core import Array
from ._devices import CPU, Device, check_device, placed
from ._dtypes import DType, DTypeLike, code_of
from ._typing import ArrayLike, Shape, SupportsDLPack

__all__ = [
    "arange",
    "asarray",
    "astype",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "result_type",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]

_DTYPE_LIKE = (DType, np.dtype, type, str)


def _with_copy_rule(
    name: str, source: object, result: Array, device: Device | None, copy: bool | None
) -> Array:
    if device is not None and result.device != str(device):
        check_device(name, device)
        if copy is False:
            raise ValueError(f"{name}: copy=False, but the array is on {result.device}")
        return placed(result, device)
    if copy:
        return _core.copy(result)
    if isinstance(source, Array) and source.dtype is result.dtype:
        return result if _core.is_traced_number(source) else source
    if copy is False and not _core.is_borrowed(result):
        raise ValueError(
            f"{name}: copy=False, but the memory of this {type(source).__name__} cannot be "
            f"shared as {result.dtype}"
        )
    return result


def asarray(
    obj: ArrayLike,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of numbers, nested lists, or any object with the buffer protocol or DLPack.

    Memory is shared where it can be, and never written; a write by its owner shows through.
    `copy=True` always copies, and `copy=False` raises rather than copy.
    """
    result = _core.asarray(obj, None if dtype is None else code_of(dtype))
    return _with_copy_rule("asarray", obj, result, device, copy)


def from_dlpack(
    x: SupportsDLPack, /, *, device: Device | None = None, copy: bool | None = None
) -> Array:
    """An array that shares the memory of another library's, through DLPack."""
    if not hasattr(x, "__dlpack__"):
        raise TypeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__; try asarray")
    return _with_copy_rule("from_dlpack", None, _foreign.import_dlpack(x), device, copy)


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Device | None = None
) -> Array:
    """`x` in another dtype. Floats become integers toward zero, and saturate."""
    check_device("astype", device)
    result = asarray(x, dtype=_dtypes.resolve(dtype), device=device)
    return _core.copy(result) if copy and (result is x or _core.is_borrowed(result)) else result


def dtype_of(x: ArrayLike | DTypeLike) -> DType:
    """The dtype that `x` names, or has."""
    return _dtypes.resolve(x) if isinstance(x, _DTYPE_LIKE) else asarray(x).dtype


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> DType:
    """The dtype that an operation on these arrays, dtypes and Python numbers would give."""
    if not arrays_and_dtypes:
        raise TypeError("result_type: needs at least one array or dtype")
    operands: tuple[Any, ...] = tuple(
        _core.asarray(False, code_of(x)) if isinstance(x, _DTYPE_LIKE) else x
        for x in arrays_and_dtypes
    )
    return _dtypes.ALL[_core.result_type(operands)]


def _filled(name: str, code: int, shape: Shape, value: ArrayLike, device: Device | None) -> Array:
    """Only the one value travels to a GPU."""
    check_device(name, device)
    if device is not None and str(device) != CPU:
        value = placed(_core.full(code, _core.asarray(value, None).shape, value), device)
    return placed(_core.full(code, shape, value), device)


def full(
    shape: Shape,
    fill_value: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    """An array that has `fill_value` everywhere."""
    return _filled("full", code_of(dtype, result_type(fill_value)), shape, fill_value, device)


def zeros(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    """An array of zeros, float64 by default."""
    code = code_of(dtype)
    return _core.zeros(code, shape) if device is None else _filled("zeros", code, shape, 0, device)


def ones(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    """An array of ones, float64 by default."""
    code = code_of(dtype)
    return _core.ones(code, shape) if device is None else _filled("ones", code, shape, 1, device)


def empty(shape: Shape, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    """An array of unspecified values, float64 by default."""
    code = code_of(dtype)
    return _core.empty(code, shape) if device is None else _filled("empty", code, shape, 0, device)


def _like(
    name: str, x: ArrayLike, dtype: DTypeLike | None, device: Device | None
) -> dict[str, Any]:
    check_device(name, device)
    x = asarray(x)
    if device is None and x.device != CPU:
        device = x.device
    return {"shape": x.shape, "dtype": x.dtype if dtype is None else dtype, "device": device}


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    """`full` with the shape of `x`, and by default its dtype."""
    return full(fill_value=fill_value, **_like("full_like", x, dtype, device))


def zeros_like(
    x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array:
    """`zeros` with the shape of `x`, and by default its dtype."""
    return zeros(**_like("zeros_like", x, dtype, device))


def ones_like(
    x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array:
    """`ones` with the shape of `x`, and by default its dtype."""
    return ones(**_like("ones_like", x, dtype, device))


def empty_like(
    x: ArrayLike, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array:
    """`empty` with the shape of `x`, and by default its dtype."""
    return empty(**_like("empty_like", x, dtype, device))


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    """A matrix with ones on the diagonal `k` places above the main one."""
    check_device("eye", device)
    return placed(
        _core.eye(code_of(dtype), n_rows, n_rows if n_cols is None else n_cols, k), device
    )


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array:
    """Numbers from `start` by `step`, short of `stop`. With one argument, from 0 to that."""
    check_device("arange", device)
    if stop is None:
        start, stop = 0, start
    default = result_type(start, stop, step)
    if default is not _dtypes.uint64:
        default = result_type(default, _dtypes.int64)
    return placed(_core.arange(code_of(dtype, default), start, stop, step), device)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    /,
    num: SupportsIndex,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced numbers from one scalar to another, rounded down for integers."""
    check_device("linspace", device)
    default = result_type(start, stop, 0.0)
    return placed(_core.linspace(code_of(dtype, default), start, stop, num, endpoint), device)


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Coordinate arrays, of which the i-th runs through the i-th vector along axis i.

    With "xy", the first two axes are swapped.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    return _core.meshgrid(arrays, indexing == "xy")


def tril(x: ArrayLike, /, *, k: int = 0) -> Array:
    """The matrices with zeros above the diagonal `k`."""
    return _core.tril(x, k)


def triu(x: ArrayLike, /, *, k: int = 0) -> Array:
    """The matrices with zeros below the diagonal `k`."""
    return _core.triu(x, k)
