"""The one JAX primitive that runs every `Operation`, with its rules and its lowering."""

import dataclasses
import functools
import warnings
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .. import _core
from .._bridges.operation import Layout, Operation, is_inexact, pick, place
from .._creation import empty

_PLATFORMS = ("cpu", "cuda")

call_p = Primitive("lanewise")
call_p.multiple_results = True


def results_for(operation: Operation, inputs: Sequence[Any]) -> Any:
    return operation.results_for(tuple(Layout(x.dtype.name, tuple(x.shape)) for x in inputs))


# Running


@dataclasses.dataclass(frozen=True)
class InPlace:
    """What XLA calls, on the CPU or on a CUDA device, with its own buffers."""

    operation: Operation

    def __call__(self, context: Any, results: Sequence[Any], *inputs: Any) -> None:
        # These buffers ignore DLPack's argument `stream`, so `run` orders the streams.
        arrays = tuple(_core.from_capsule(x.__dlpack__()) for x in (*inputs, *results))
        self.operation.run(arrays[: len(inputs)], arrays[len(inputs) :], lambda: context.stream)


def _run_on_copies(operation: Operation, *inputs: Any) -> list[Any]:
    results = tuple(empty(shape, dtype=dtype) for dtype, shape in results_for(operation, inputs)[0])
    operation.run(tuple(_core.asarray(x, None) for x in inputs), results, int)
    return [np.asarray(x) for x in results]


def _shapes(operation: Operation, inputs: Sequence[Any]) -> list[jax.ShapeDtypeStruct]:
    layouts = results_for(operation, inputs)[0]
    return [jax.ShapeDtypeStruct(shape, jax.numpy.dtype(dtype)) for dtype, shape in layouts]


def _in_place(*inputs: jax.Array, operation: Operation) -> Any:
    return buffer_callback(InPlace(operation), _shapes(operation, inputs))(*inputs)


def _by_way_of_the_cpu(*inputs: jax.Array, operation: Operation) -> Any:
    warnings.warn(
        "Lanewise cannot use this JAX device, so arrays are copied to the CPU and back",
        RuntimeWarning,
        stacklevel=1,
    )
    run = functools.partial(_run_on_copies, operation)
    return jax.pure_callback(run, _shapes(operation, inputs), *inputs)


@functools.lru_cache(256)
def _compiled(operation: Operation) -> Any:
    return jax.jit(functools.partial(call_p.bind, operation=operation))


def _eagerly(*inputs: jax.Array, operation: Operation) -> Any:
    with jax.disable_jit(False), jax.debug_nans(False), jax.debug_infs(False):
        return _compiled(operation)(*inputs)


# Rules


def _abstract(*inputs: Any, operation: Operation) -> list[Any]:
    """Within `shard_map`, results vary over the mesh as the inputs do."""
    shapes = _shapes(operation, inputs)
    if not inputs:
        return [jax.core.ShapedArray(x.shape, x.dtype) for x in shapes]
    whole = inputs[0].sharding.update(spec=jax.sharding.PartitionSpec())
    return [inputs[0].update(x.shape, x.dtype, False, sharding=whole) for x in shapes]


def _batch(
    inputs: Sequence[jax.Array], axes: Sequence[int | None], *, operation: Operation
) -> tuple[list[jax.Array], list[int]]:
    results = call_p.bind(*inputs, operation=operation.batched(tuple(axes)))
    return results, [0] * len(results)


def _jvp(
    inputs: Sequence[jax.Array], tangents: Sequence[Any], *, operation: Operation
) -> tuple[list[jax.Array], list[Any]]:
    """The tangents have a call of their own, so that JAX can set it aside and transpose it."""
    results = call_p.bind(*inputs, operation=operation)
    active = tuple(
        type(t) is not ad.Zero and is_inexact(x.dtype.name)
        for x, t in zip(inputs, tangents, strict=True)
    )
    zeros = [ad.Zero(jax.typeof(x).to_tangent_aval()) for x in results]
    if not any(active):
        return results, zeros
    slopes = call_p.bind(*inputs, *pick(tangents, active), operation=operation.pushforward(active))
    return results, place(slopes, tuple(is_inexact(x.dtype.name) for x in results), zeros)


def _transpose(cotangents: Sequence[Any], *inputs: Any, operation: Operation) -> list[Any]:
    linear = tuple(map(ad.is_undefined_primal, inputs))
    is_differentiable = [x.dtype != jax.dtypes.float0 for x in map(_type_of, cotangents)]
    cotangents = pick(cotangents, tuple(is_differentiable))
    given = tuple(type(x) is not ad.Zero for x in cotangents)
    if not any(given):
        return [None] * len(inputs)
    origin, active = operation.origin or (None, ())
    if origin and linear == (False,) * len(active) + (True,) * sum(active):
        pullback, at = origin.pullback(active, given, False), list(inputs[: len(active)])
    else:  # a linear map is its own derivative, at any point
        pullback = operation.pullback(linear, given, False)
        at = place((ad.zeros_like_aval(x.aval) for x in pick(inputs, linear)), linear, inputs)
    return place(call_p.bind(*at, *pick(cotangents, given), operation=pullback), linear)


def _type_of(cotangent: Any) -> Any:
    return cotangent.aval if type(cotangent) is ad.Zero else jax.typeof(cotangent)


call_p.def_impl(_eagerly)
call_p.def_abstract_eval(_abstract)
batching.primitive_batchers[call_p] = _batch
ad.primitive_jvps[call_p] = _jvp
ad.primitive_transposes[call_p] = _transpose
mlir.register_lowering(call_p, mlir.lower_fun(_by_way_of_the_cpu))
for _platform in _PLATFORMS:
    mlir.register_lowering(call_p, mlir.lower_fun(_in_place), platform=_platform)
