"""Lanewise inside JAX: `wrap` for your own functions, and `linalg` for `jax.numpy.linalg`."""

from .._bridges import missing_host

try:
    import jax as _host
except ModuleNotFoundError as error:
    raise missing_host("jax", "JAX") from error

from . import linalg
from ._roots import roots
from ._wrap import wrap

__all__ = ["linalg", "roots", "wrap"]
