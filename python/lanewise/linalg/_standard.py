"""The rest of the standard's linalg extension."""

from .._core import matmul
from .._manipulation import matrix_transpose

__all__ = ["matmul", "matrix_transpose"]
