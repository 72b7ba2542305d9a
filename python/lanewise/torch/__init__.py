"""Lanewise inside PyTorch: `wrap` for your own functions, and `linalg` for `torch.linalg`."""

from .._bridges import missing_host

try:
    import torch as _host
except ModuleNotFoundError as error:
    raise missing_host("torch", "PyTorch") from error

from . import linalg
from ._wrap import wrap

__all__ = ["linalg", "wrap"]
