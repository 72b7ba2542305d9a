"""`jax.numpy.roots`, computed by Lanewise."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import concrete_or_error

from .. import _polynomials
from ._replacing import inexact, is_backend_ours, quietly


def _roots_with_gaps(p: Any) -> jax.Array:
    expected = jax.eval_shape(lambda: jnp.roots(p, strip_zeros=False))
    if expected.size == 0 or not is_backend_ours():
        return jnp.roots(p, strip_zeros=False)
    return quietly(_polynomials.roots, *inexact(p)).astype(expected.dtype)


_padded_roots = jax.jit(_roots_with_gaps)
_leading_zeros = jax.jit(lambda p: jnp.sum(jnp.cumsum(p != 0) == 0))


def roots(p: Any, *, strip_zeros: bool = True) -> jax.Array:
    """The roots of one polynomial, whose coefficients come highest power first.

    Under `jax.jit` or `jax.vmap`, pass `strip_zeros=False`. The roots that leading zeros take away
    are then NaN, and come last.
    """
    padded = _padded_roots(p)
    if not strip_zeros or padded.size == 0:
        return padded
    missing = concrete_or_error(
        int, _leading_zeros(p), "To use roots under jit or vmap, pass strip_zeros=False."
    )
    return padded[: max(padded.size - missing, 0)]
