"""Lanewise functions as JAX's."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from .. import _core, _tree
from .._bridges.arguments import Signature, Trees, operation_of, take_apart
from .._flat import require_function
from .._transformed import Transformed
from .._typing import Tree
from ._primitive import call_p, results_for

_TREES = Trees(jax.tree.flatten, jax.tree.unflatten)
_ARRAY_TYPES = (jax.Array, np.ndarray, np.number, np.bool_, _core.Array)
_WITHOUT_X64 = {
    "int64": "int32",
    "uint64": "uint32",
    "float64": "float32",
    "complex128": "complex64",
}


@dataclasses.dataclass(frozen=True)
class _Skeleton:
    """The structure of the results, which may have containers that JAX does not know."""

    structure: _tree.Structure


jax.tree_util.register_static(_Skeleton)


def _gathered(x: jax.Array) -> jax.Array:
    """XLA cannot split our call. Where shardings are part of types, JAX must be told so."""
    sharding = jax.typeof(x).sharding
    whole = sharding.update(spec=jax.sharding.PartitionSpec())
    return jax.reshard(x, whole) if any(sharding.spec) else x


def _varying_alike(arrays: list[jax.Array]) -> list[jax.Array]:
    """Within `shard_map`, a primitive's inputs must all vary over the same axes of the mesh."""
    varying = [jax.typeof(x).manual_axis_type.varying for x in arrays]
    every = frozenset().union(*varying)
    return [
        x if own == every else jax.lax.pcast(x, tuple(every - own), to="varying")
        for x, own in zip(arrays, varying, strict=True)
    ]


def _compile(f: Callable[..., Tree]) -> Any:
    def call(signature: Signature, *arrays: jax.Array) -> Tree:
        # Derivatives may be traced on a thread of XLA's, which does not see this one's settings.
        narrow = {} if jax.config.jax_enable_x64 else _WITHOUT_X64

        def canonical(result: Any) -> _core.Array:
            x = _core.asarray(result, None)
            return x.astype(narrow.get(x.dtype.name, x.dtype))

        operation = operation_of(f, _TREES, signature, canonical)
        leaves = call_p.bind(*_varying_alike([_gathered(x) for x in arrays]), operation=operation)
        return leaves, _Skeleton(results_for(operation, arrays)[1])

    call.__name__ = getattr(f, "__name__", "lanewise")
    return jax.jit(call, static_argnums=0)


class _Wrap(Transformed):
    __slots__ = ("_compiled",)

    def __init__(self, f: Callable[..., Tree]) -> None:
        self.__wrapped__ = f
        self._compiled = _compile(f)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        arrays, signature = take_apart(_TREES, args, kwargs, _ARRAY_TYPES)
        inputs = (np.asarray(x) if type(x) is _core.Array else x for x in arrays)
        leaves, skeleton = self._compiled(signature, *inputs)
        return _tree.unflatten(skeleton.structure, leaves)

    def __reduce__(self) -> tuple[Any, ...]:
        return wrap, (self.__wrapped__,)


def wrap(f: Callable[..., Tree]) -> Callable[..., Any]:
    """`f`, a function of Lanewise arrays, as a function of JAX's, for any of JAX's transforms.

    Arguments and results may be trees. `f` is traced as by `lanewise.jit`, and sees the leaves that
    are not arrays as they are: those must be hashable, and each new value is traced anew.
    """
    require_function("wrap", f)
    return _Wrap(f)
