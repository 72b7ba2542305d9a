"""Roots of polynomials."""

from . import _core
from ._core import Array
from ._typing import ArrayLike
from .linalg._calling import WithStatus, decompose, only

__all__ = ["roots"]


def roots(
    p: ArrayLike, /, *, max_sweeps: int | None = None, with_status: bool = False
) -> Array | WithStatus:
    """The roots of polynomials whose coefficients are on the last axis, highest power first.

    They are complex, ascending by real part and then by imaginary part, and real coefficients give
    exact conjugate pairs. Roots missing through leading zeros are NaN and come last, with the
    status `OK` and the derivative 0. All zeros is `SINGULAR`. The options are those of `lw.linalg`.
    """
    return decompose(_core.roots, only, p, with_status, None, max_sweeps)
