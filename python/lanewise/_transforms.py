"""Every transform."""

from ._derivatives import grad, hessian, jacfwd, jacrev, jvp, stop_gradient, value_and_grad, vjp
from ._vmap import vmap

__all__ = [
    "grad",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "vmap",
]
