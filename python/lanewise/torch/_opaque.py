"""Keeping `torch.compile` out of our Python. It records the operators that we call instead."""

import functools
import itertools
import weakref
from collections.abc import Callable
from typing import Any

import torch

_serials = itertools.count()
functions: weakref.WeakValueDictionary[str, Callable[..., Any]] = weakref.WeakValueDictionary()


def opaque(f: Callable[..., Any]) -> Callable[..., Any]:
    key = str(next(_serials))  # never that of a dead function, for which a graph may be cached
    functions[key] = f

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_dynamo_compiling():
            return f(*args, **kwargs)
        # The compiler takes seconds to load. It carries out an import as it traces it.
        from ._compiling import call_by_key

        return call_by_key(key, args, kwargs)

    return call
