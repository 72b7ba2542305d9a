"""Linear algebra on the last two axes; the others are a batch.

Integers are decomposed in float64, and half precision in float32. A matrix that fails gets NaN
results, and its neighbours are untouched. These options recur, the last two in iterations:

with_status: return `(result, status)`, with an int32 `Status` per matrix. Without it, failures give
    one `LinAlgWarning`.
tol: the relative size below which an entry is negligible; by default, the dtype's precision.
max_sweeps: the most sweeps that one matrix may take before it is `NO_CONVERGENCE`.

Vectors have unit length, and their first component within a factor 1 - sqrt(epsilon) of the largest
is real and positive.
"""

from . import _functions, _spectral, _standard, _systems
from ._calling import Status
from ._functions import *
from ._spectral import *
from ._standard import *
from ._systems import *

__all__ = ["Status"]
__all__ += _functions.__all__
__all__ += _spectral.__all__
__all__ += _standard.__all__
__all__ += _systems.__all__
