"""How one of our functions stands in for one of JAX's."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.extend.backend
import jax.numpy as jnp

from .._devices import device_count
from ._wrap import wrap


def is_backend_ours() -> bool:
    backend = jax.extend.backend.get_backend()
    is_cuda = backend.platform == "gpu" and "cuda" in backend.platform_version.lower()
    return backend.platform == "cpu" or (is_cuda and device_count("cuda") > 0)


def inexact(*arrays: Any) -> list[jax.Array]:
    """Promoted to one floating-point dtype, by JAX's rules."""
    dtype = jax.eval_shape(jnp.sqrt, jax.ShapeDtypeStruct((), jnp.result_type(*arrays))).dtype
    return [jnp.asarray(x, dtype) for x in arrays]


@wrap
def quietly(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """One of `lanewise.linalg`. In JAX a failed matrix is NaN, with no warning."""
    return function(*args, **options, with_status=True)[0]


def replacing(
    theirs: Callable[..., Any], *static: str
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorates a function of the same signature, which may return `NotImplemented`.

    JAX's function is traced first. That raises its errors, and shows its result's class and dtypes.
    """

    def decorate(ours: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(ours)
        def call(*args: Any, **kwargs: Any) -> Any:
            expected = jax.eval_shape(lambda: theirs(*args, **kwargs))
            result = ours(*args, **kwargs) if is_backend_ours() else NotImplemented
            if result is NotImplemented:
                return theirs(*args, **kwargs)
            models, definition = jax.tree.flatten(expected)
            pairs = zip(jax.tree.leaves(result), models, strict=True)
            return definition.unflatten(x.astype(y.dtype).reshape(y.shape) for x, y in pairs)

        call.__doc__ = f"`jax.numpy.linalg.{ours.__name__}`, computed by Lanewise."
        compiled: Callable[..., Any] = jax.jit(call, static_argnames=static)
        return compiled

    return decorate
