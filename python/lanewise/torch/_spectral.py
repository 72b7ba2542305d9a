"""Eigenvalues, singular values and the exponential, with the signatures of `torch.linalg`."""

from typing import Any

from torch import Tensor, return_types

from .. import linalg as ours
from ._kernels import of_triangle, plain
from ._replacing import ANY_FAILURE, compute, replacing, require, require_matrices

__all__ = ["eig", "eigh", "eigvals", "eigvalsh", "matrix_exp", "svd", "svdvals"]


def _decompose(name: str, a: Tensor, **options: Any) -> Any:
    require_matrices(a)
    return compute(name, plain, [a], ANY_FAILURE, function=getattr(ours, name), **options)


def _decompose_hermitian(name: str, a: Tensor, triangle: str) -> Any:
    require_matrices(a)
    require(triangle in ("L", "U", "l", "u"))
    function = getattr(ours, name)
    return compute(name, of_triangle, [a], ANY_FAILURE, function=function, UPLO=triangle.upper())


@replacing
def eig(input: Tensor, *, out: Any = None) -> Any:
    return return_types.linalg_eig(_decompose("eig", input))


@replacing
def eigvals(input: Tensor, *, out: Any = None) -> Any:
    return _decompose("eigvals", input)


@replacing
def eigh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Any:
    return return_types.linalg_eigh(_decompose_hermitian("eigh", input, UPLO))


@replacing
def eigvalsh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Any:
    return _decompose_hermitian("eigvalsh", input, UPLO)


@replacing
def svd(
    A: Tensor, full_matrices: bool = True, *, driver: str | None = None, out: Any = None
) -> Any:
    require(driver is None)
    return return_types.linalg_svd(_decompose("svd", A, full_matrices=full_matrices))


@replacing
def svdvals(A: Tensor, *, driver: str | None = None, out: Any = None) -> Any:
    require(driver is None)
    return _decompose("svdvals", A)


@replacing
def matrix_exp(input: Tensor) -> Any:
    require_matrices(input)
    return compute("matrix_exp", plain, [input], function=ours.expm)
