"""Every transform."""

from ._control import checkpoint, cond, fori_loop, pure_callback, scan, while_loop
from ._custom import custom_jvp, custom_vjp
from ._derivatives import grad, hessian, jacfwd, jacrev, jvp, stop_gradient, value_and_grad, vjp
from ._graph import make_graph
from ._spec import Spec
from ._vmap import vmap

__all__ = [
    "Spec",
    "checkpoint",
    "cond",
    "custom_jvp",
    "custom_vjp",
    "fori_loop",
    "grad",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "make_graph",
    "pure_callback",
    "scan",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "vmap",
    "while_loop",
]
