"""Lanewise: write the maths for one small matrix, run it on a million."""

from math import e, inf, nan, pi

from . import (
    _core,
    _creation,
    _elementwise,
    _extras,
    _files,
    _jit,
    _manipulation,
    _methods,
    _polynomials,
    _programs,
    _queues,
    _reductions,
    _searching,
    _standard,
    _symbolic,
    _tasks,
    _transforms,
    amp,
    dist,
    linalg,
    multi_tensor,
    nn,
    optim,
    ragged,
    random,
    schedules,
    tree,
)
from ._core import Array, get_num_threads, matmul, set_num_threads
from ._creation import *
from ._devices import device_count
from ._dtypes import (
    DType,
    bfloat16,
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._elementwise import *
from ._errors import Cancelled, DeviceError, LinAlgWarning, QueueClosed
from ._extras import *
from ._files import *
from ._jit import *
from ._manipulation import *
from ._polynomials import *
from ._programs import *
from ._queues import *
from ._reductions import *
from ._row_sparse import RowSparse
from ._searching import *
from ._standard import *
from ._symbolic import *
from ._tasks import *
from ._transforms import *

__version__ = _core.version
newaxis = None

__all__ = [
    "Array",
    "Cancelled",
    "DType",
    "DeviceError",
    "LinAlgWarning",
    "QueueClosed",
    "RowSparse",
    "amp",
    "bfloat16",
    "bool",
    "complex64",
    "complex128",
    "device_count",
    "dist",
    "e",
    "float16",
    "float32",
    "float64",
    "get_num_threads",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "linalg",
    "matmul",
    "multi_tensor",
    "nan",
    "newaxis",
    "nn",
    "optim",
    "pi",
    "ragged",
    "random",
    "schedules",
    "set_num_threads",
    "tree",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
__all__ += _creation.__all__
__all__ += _elementwise.__all__
__all__ += _extras.__all__
__all__ += _files.__all__
__all__ += _manipulation.__all__
__all__ += _reductions.__all__
__all__ += _jit.__all__
__all__ += _polynomials.__all__
__all__ += _programs.__all__
__all__ += _symbolic.__all__
__all__ += _searching.__all__
__all__ += _queues.__all__
__all__ += _standard.__all__
__all__ += _tasks.__all__
__all__ += _transforms.__all__
