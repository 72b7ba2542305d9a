"""An `Operation` under PyTorch's autograd and its two kinds of vmap."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C._functorch import is_legacy_batchedtensor
from torch.autograd import forward_ad

from .._bridges.operation import Operation, pick, place
from ._operator import call


def _is_inexact(x: Tensor) -> bool:
    return bool(x.is_floating_point() or x.is_complex())


class Lanewise(torch.autograd.Function):  # type: ignore[misc]
    """Each rule applies another operation, and so can be transformed in its turn."""

    @staticmethod
    def forward(operation: Operation, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(call(operation, inputs))

    @staticmethod
    def setup_context(ctx: Any, args: tuple[Any, ...], results: tuple[Tensor, ...]) -> None:
        ctx.operation, *inputs = args
        ctx.is_inexact = tuple(map(_is_inexact, results))
        ctx.mark_non_differentiable(*(x for x in results if not _is_inexact(x)))
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        active, wanted = tuple(ctx.needs_input_grad[1:]), pick(cotangents, ctx.is_inexact)
        given = tuple(x is not None for x in wanted)
        if not any(given):
            return (None,) * (1 + len(active))
        pullback = ctx.operation.pullback(active, given, True)
        return None, *place(apply(pullback, [*ctx.saved_tensors, *pick(wanted, given)]), active)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        active = tuple(x is not None for x in tangents)
        pushforward = ctx.operation.pushforward(active)
        slopes = apply(pushforward, [*ctx.saved_tensors, *pick(tangents, active)])
        return tuple(place(slopes, ctx.is_inexact))

    @staticmethod
    def vmap(
        _: Any, axes: tuple[int | None, ...], operation: Operation, *inputs: Tensor
    ) -> tuple[tuple[Tensor, ...], int]:
        return tuple(apply(operation.batched(axes[1:]), inputs)), 0


def _apply_under_old_vmap(
    operation: Operation, inputs: Sequence[Tensor], level: int = 1
) -> Sequence[Tensor]:
    """`is_grads_batched` and `vectorize=True` use an older vmap, which asks no rule of ours.

    Its levels count from 1. Uncovering one that a tensor lacks makes an axis of the length given.
    """
    if not any(map(is_legacy_batchedtensor, inputs)):
        return apply(operation, inputs)
    uncovered = [torch._remove_batch_dim(x, level, 1, 0) for x in inputs]
    has_level = tuple(
        len(y) == len(torch._remove_batch_dim(x, level, 2, 0))
        for x, y in zip(inputs, uncovered, strict=True)
    )
    if not any(has_level):
        return _apply_under_old_vmap(operation, inputs, level + 1)
    batched = operation.batched(tuple(0 if has else None for has in has_level))
    inner = place(pick(uncovered, has_level), has_level, inputs)
    results = _apply_under_old_vmap(batched, inner, level + 1)
    return [torch._add_batch_dim(x, 0, level) for x in results]


def apply(operation: Operation, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """The leaves of the operation's result."""
    if any(map(is_legacy_batchedtensor, inputs)):
        return _apply_under_old_vmap(operation, inputs)
    is_transformed = (
        torch._C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or (torch.is_grad_enabled() and any(x.requires_grad for x in inputs))
    )
    # A `Function` costs as much as a small decomposition does.
    return Lanewise.apply(operation, *inputs) if is_transformed else call(operation, inputs)
