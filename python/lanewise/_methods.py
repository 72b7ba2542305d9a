"""The methods of Array that are easier said in Python. Importing this adds them to the C type."""

import math
import operator
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from . import _core, _creation, _dlpack, _dtypes, _pickling, _reductions
from ._at import At
from ._core import Array
from ._devices import CPU, Device, check_device
from ._standard import API_VERSIONS
from ._typing import Axes, Shape


def _values(x: Array, operation: str) -> np.ndarray[Any, Any]:
    """The elements as NumPy sees them. bfloat16 comes as float32, which holds it exactly."""
    x = _core.require_values(x, operation)
    return np.asarray(x.astype(_dtypes.float32) if x.dtype is _dtypes.bfloat16 else x)


def _printable(x: Array) -> np.ndarray[Any, Any] | str:
    """The elements, or a word for why there are none."""
    try:
        return _values(x, "printing")
    except TypeError:  # it is being traced, and has no values
        return "traced"
    except ValueError:
        return "donated"


def _only_element(x: Array, operation: str) -> Any:
    values = _values(x, operation)
    if values.size != 1:
        hint = "; use lw.any or lw.all" if operation == "bool()" else ""
        raise ValueError(f"{operation} needs one element, but the shape is {x.shape}{hint}")
    return values.item()


def _transposed(x: Array) -> Array:
    return _core.permute_dims(x, range(x.ndim - 1, -1, -1))


class _Methods:
    # Above NumPy's, so that `numpy_array + x` comes to us.
    __array_priority__ = 100

    size = property(lambda x: math.prod(x.shape), doc="The number of elements.")
    device = property(_core.device_of, doc="The name of the device that holds the elements.")
    T = property(_transposed, doc="The array with its axes reversed.")
    mT = property(_core.matrix_transpose, doc="The array with its last two axes swapped.")
    real = property(_core.real, doc="The real part.")
    imag = property(_core.imag, doc="The imaginary part.")
    at = property(At, doc=At.__doc__)

    astype = _creation.astype
    __reduce__ = _pickling.reduce

    def __copy__(self: Any) -> Array:
        return _core.copy(self)

    def __deepcopy__(self: Any, memo: object) -> Array:
        return _core.copy(self)

    def to_device(self: Any, device: Device, /, *, stream: object = None) -> Array:
        """The array on one of `lw.devices()`. This can be traced and differentiated."""
        if stream is not None:
            raise ValueError("to_device: each device has one stream, so there is none to choose")
        check_device("to_device", device)
        return _core.to_device(self, str(device))

    def block_until_ready(self: Array) -> Array:  # type: ignore[misc]
        """The array itself, once all the work that is queued on its device is done."""
        _core.block_until_ready(self)
        return self

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"__array_namespace__: version {api_version!r} is not one of {API_VERSIONS}"
            )
        return sys.modules["lanewise"]

    def reshape(self: Any, *shape: Shape) -> Array:
        """`lw.reshape`, with the sizes in a tuple or one by one."""
        return _core.reshape(self, shape[0] if len(shape) == 1 else shape)  # type: ignore[arg-type]

    def conj(self: Any) -> Array:
        """`lw.conj`."""
        return _core.conj(self)

    def sum(self: Any, axis: Axes | None = None, **options: Any) -> Array:
        """`lw.sum`."""
        return _reductions.sum(self, axis=axis, **_without_numpy_defaults(options))

    def mean(self: Any, axis: Axes | None = None, **options: Any) -> Array:
        """`lw.mean`."""
        return _reductions.mean(self, axis=axis, **_without_numpy_defaults(options))

    def max(self: Any, axis: Axes | None = None, **options: Any) -> Array:
        """`lw.max`."""
        return _reductions.max(self, axis=axis, **_without_numpy_defaults(options))

    def min(self: Any, axis: Axes | None = None, **options: Any) -> Array:
        """`lw.min`."""
        return _reductions.min(self, axis=axis, **_without_numpy_defaults(options))

    def item(self: Any) -> Any:
        """The only element, as a Python number."""
        return _only_element(self, "item()")

    def tolist(self: Any) -> Any:
        """The elements, as nested lists of Python numbers."""
        return _values(self, "tolist()").tolist()

    def __bool__(self: Any) -> bool:
        return bool(_only_element(self, "bool()"))

    def __int__(self: Any) -> int:
        return int(_only_element(self, "int()"))

    def __float__(self: Any) -> float:
        return float(_only_element(self, "float()"))

    def __complex__(self: Any) -> complex:
        return complex(_only_element(self, "complex()"))

    def __index__(self: Any) -> int:
        return operator.index(_values(self, "using an array as an integer"))

    def __len__(self: Any) -> int:
        if self.ndim == 0:
            raise TypeError("an array with no axes has no length")
        return int(self.shape[0])

    def __contains__(self: Any, value: Any) -> bool:
        return bool(_reductions.any(self == value))

    def __iter__(self: Any) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self: Any) -> str:
        values = _printable(self)
        if isinstance(values, str):
            return f"Array({values}, shape={self.shape}, dtype={self.dtype})"
        options = np.get_printoptions()
        text = "Array(" + np.array2string(values, separator=", ", prefix="Array(", suffix=",") + ","
        hides_shape = self.size > options["threshold"] or (self.size == 0 and self.ndim > 1)
        facts = f"shape={self.shape}, " * hides_shape + f"dtype={self.dtype}"
        facts += ")" if self.device == CPU else f", device={self.device!r})"
        fits = len(text.rpartition("\n")[2]) + 1 + len(facts) <= options["linewidth"]
        gap = " " if fits else "\n      "
        return f"{text}{gap}{facts}"

    def __str__(self: Any) -> str:
        values = _printable(self)
        return repr(self) if isinstance(values, str) else str(values)

    def __format__(self: Any, spec: str) -> str:
        return format(_only_element(self, "format()"), spec) if spec else str(self)

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False and self.device != CPU:
            raise ValueError(f"conversion to NumPy: copy=False, but the array is on {self.device}")
        self = _core.on_host(self)
        if self.dtype is not _dtypes.bfloat16:
            shared = np.asarray(memoryview(self))
        elif dtype is None:
            bits = _core.from_bits(self, _dtypes.uint16._code)
            shared = np.asarray(bits).view(self.dtype.dtype)
        else:
            shared = _values(self, "conversion to NumPy")
        return np.array(shared, dtype=dtype, copy=copy)

    def __dlpack__(
        self: Any,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return _dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        return _dlpack.device_of(self)


def _without_numpy_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """`np.sum(x)` calls `x.sum(out=None)`, and `np.mean(x)` adds `dtype=None`."""
    return {name: value for name, value in options.items() if value is not None}


for _name, _member in vars(_Methods).items():
    if callable(_member) or isinstance(_member, property) or _name == "__array_priority__":
        setattr(Array, _name, _member)
