"""What the functions that can fail on a matrix have in common."""

import enum
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from .._core import Array

Triangle: TypeAlias = Literal["L", "U"] | None
# In a return type, beside the usual result: the pair that `with_status=True` gives.
WithStatus: TypeAlias = Any


class Status(enum.IntEnum):
    """What became of one matrix."""

    __module__ = "lanewise.linalg"

    OK = 0
    NOT_FINITE = 1
    NO_CONVERGENCE = 2
    SINGULAR = 3
    NOT_POSITIVE_DEFINITE = 4
    NOT_HERMITIAN = 5


def only(values: Array) -> Array:
    return values


def triangle_code(uplo: Triangle) -> int:
    if uplo not in (None, "L", "U"):
        raise ValueError(f"UPLO must be 'L', 'U' or None, not {uplo!r}")
    return (None, "L", "U").index(uplo)


def call(
    kernel: Callable[..., tuple[Array, ...]],
    result: Callable[..., Any],
    x: object,
    with_status: bool,
    *others: object,
) -> Any:
    """`result` of the kernel's arrays, and beside it the status if that is wanted."""
    arrays = kernel(x, with_status, *others)
    return (result(*arrays[:-1]), arrays[-1]) if with_status else result(*arrays)


def decompose(
    kernel: Callable[..., tuple[Array, ...]],
    result: Callable[..., Any],
    x: object,
    with_status: bool,
    tol: float | None,
    max_sweeps: int | None,
    *others: object,
) -> Any:
    """`call`, for a kernel that iterates."""
    if max_sweeps is not None and max_sweeps < 1:
        raise ValueError(f"{kernel.__name__}: max_sweeps must be at least 1, not {max_sweeps}")
    return call(kernel, result, x, with_status, tol or 0.0, max_sweeps or 0, *others)
