"""`torch.linalg`, with its decompositions and solvers computed by Lanewise.

Signatures, defaults, result types and errors are PyTorch's, and so are the names not defined here.
"""

from typing import Any

import torch

from ._singular_values import *  # noqa: F403
from ._spectral import *  # noqa: F403
from ._systems import *  # noqa: F403

__all__ = [name for name in dir(torch.linalg) if not name.startswith("_")]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(torch.linalg, name)


def __dir__() -> list[str]:
    return __all__
