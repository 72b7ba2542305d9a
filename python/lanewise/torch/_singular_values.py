"""What rests on singular values, with the signatures of `torch.linalg`."""

from typing import Any

import torch
from torch import Tensor, return_types

from . import _kernels
from ._replacing import ANY_FAILURE, compute, replacing, require, require_matrices
from ._spectral import svdvals
from ._systems import holds_vectors

__all__ = ["cond", "lstsq", "matrix_norm", "matrix_rank", "norm", "pinv"]

_SPECTRAL_ORDERS = {"nuc": torch.sum, 2: torch.amax, -2: torch.amin}


def _tolerances(a: Tensor, atol: Any, rtol: Any) -> tuple[Tensor, Tensor]:
    """By default `rtol` is epsilon times the longer side, unless `atol` is positive."""

    def real(value: Any) -> Tensor:
        require(not isinstance(value, Tensor) or not value.is_complex())
        return torch.as_tensor(value, dtype=a.dtype.to_real(), device=a.device).detach()

    absolute = real(0.0 if atol is None else atol)
    if rtol is not None:
        return absolute, real(rtol)
    usual = real(torch.finfo(a.dtype).eps * int(max(a.shape[-2:])))
    return absolute, usual if atol is None else torch.where(absolute > 0, 0.0, usual)


@replacing
def pinv(
    input: Tensor,
    rcond: Any = None,
    hermitian: bool = False,
    *,
    atol: Any = None,
    rtol: Any = None,
    out: Any = None,
) -> Any:
    require_matrices(input)
    require(rcond is None or (atol is None and rtol is None))
    absolute, relative = _tolerances(input, atol, rtol if rcond is None else rcond)
    tensors = [input, relative] if atol is None else [input, relative, absolute]
    return compute("pinv", _kernels.pinv, tensors, ANY_FAILURE, hermitian=hermitian)


@replacing
def matrix_rank(
    input: Tensor,
    tol: Any = None,
    hermitian: bool = False,
    *,
    atol: Any = None,
    rtol: Any = None,
    out: Any = None,
) -> Any:
    require_matrices(input)
    require(tol is None or (atol is None and rtol is None))
    limits = _tolerances(input, atol, rtol) if tol is None else _tolerances(input, tol, 0.0)
    tensors = [input.detach(), *limits]
    return compute("matrix_rank", _kernels.matrix_rank, tensors, ANY_FAILURE, hermitian=hermitian)


@replacing
def lstsq(
    input: Tensor,
    b: Tensor,
    rcond: float | None = None,
    *,
    driver: str | None = None,
    out: Any = None,
) -> Any:
    require_matrices(input, b)
    usual = "gelsy" if input.is_cpu else "gels"
    require(driver in (None, usual, "gels"))  # the others' shapes depend on the ranks
    is_vectors = holds_vectors(input, b)
    require(b.ndim == input.ndim - is_vectors)
    options = {"rcond": rcond, "is_vectors": is_vectors}
    x, residuals, rank = compute("lstsq", _kernels.lstsq, [input, b], ANY_FAILURE, **options)
    is_gels, is_tall = (driver or usual) == "gels", input.shape[-2] > input.shape[-1]
    return return_types.linalg_lstsq(
        (
            x,
            residuals if is_gels and is_tall else residuals.new_empty(0),
            rank.new_empty(0) if is_gels else rank,
            residuals.new_empty(0),
        )
    )


def _spectral_norm(a: Tensor, order: Any, axes: Any, keepdim: bool, dtype: Any) -> Tensor:
    require_matrices(a)
    require(order in _SPECTRAL_ORDERS and dtype in (None, a.dtype) and a.numel() > 0)
    require(isinstance(axes, tuple | list) and all(-a.ndim <= axis < a.ndim for axis in axes))
    pair = sorted({axis % a.ndim for axis in axes})
    require(len(pair) == len(axes) == 2)
    norms = _SPECTRAL_ORDERS[order](svdvals(a.movedim(pair, (-2, -1))), dim=-1)
    return norms.unsqueeze(pair[0]).unsqueeze(pair[1]) if keepdim else norms


@replacing
def matrix_norm(
    input: Tensor,
    ord: Any = "fro",
    dim: Any = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    return _spectral_norm(input, ord, dim, keepdim, dtype)


@replacing
def norm(
    input: Tensor,
    ord: Any = None,
    dim: Any = None,
    keepdim: bool = False,
    *,
    out: Any = None,
    dtype: Any = None,
) -> Any:
    require_matrices(input)
    axes = tuple(range(input.ndim)) if dim is None else dim
    return _spectral_norm(input, ord, axes, keepdim, dtype)


@replacing
def cond(input: Tensor, p: Any = None, *, out: Any = None) -> Any:
    require_matrices(input)
    require(p in (None, 2, -2) and input.numel() > 0)
    values = svdvals(input)
    return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
