"""The libraries that we are measured against, each with its own arrays and way to call."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

import lanewise as lw

# Given a library's namespace, the function to time.
Work = Callable[[ModuleType], Callable[..., Any]]


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    namespace: ModuleType
    convert: Callable[[Any], Any]
    compile: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda f: f

    def prepare(self, work: Work, *inputs: Any) -> Callable[[], Any]:
        """A call that does the work on this library's own copies of the inputs."""
        return partial(self.compile(work(self.namespace)), *map(self.convert, inputs))


def _torch() -> Library:
    import torch

    return Library("PyTorch", torch.__version__, torch, torch.tensor)


def _jax() -> Library:
    import jax

    jax.config.update("jax_enable_x64", True)

    def compile_and_wait(f: Callable[..., Any]) -> Callable[..., Any]:
        compiled = jax.jit(f)
        return lambda *args: jax.block_until_ready(compiled(*args))

    return Library("JAX", jax.__version__, jax.numpy, jax.numpy.array, compile_and_wait)


OURS = Library("Lanewise", lw.__version__, lw, partial(lw.asarray, copy=True))
NUMPY = Library("NumPy", np.__version__, np, np.array)
PEERS = [NUMPY] + [
    load()
    for module, load in [("jax", _jax), ("torch", _torch)]
    if importlib.util.find_spec(module)
]
