"""Every transform."""

from ._vmap import vmap

__all__ = ["vmap"]
