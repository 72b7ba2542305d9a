"""What every transformed function has in common."""

import inspect
import operator
import pkgutil
import sys
import types
from collections.abc import Callable
from typing import Any, SupportsIndex, cast

_FORWARDED = frozenset({"__name__", "__qualname__", "__annotations__"})


class Decorator:
    """Stands for the function in `__wrapped__`, and binds as a method."""

    __slots__ = ()

    def __get__(self, instance: object, _: type | None = None) -> Any:
        return self if instance is None else types.MethodType(cast(Any, self), instance)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """One that has taken its function's name is pickled by it, as that function cannot be."""
        inner = inspect.unwrap(cast(Any, self))
        try:
            module, name = inner.__module__, inner.__qualname__
            has_the_name = operator.attrgetter(name)(sys.modules[module]) is self
        except (AttributeError, KeyError):
            has_the_name = False
        if has_the_name:
            return pkgutil.resolve_name, (f"{module}:{name}",)
        return super().__reduce_ex__(protocol)


class _Doc:
    """An instance's docstring is that of the function that it wraps."""

    def __get__(self, instance: "Transformed | None", _: type) -> str | None:
        return None if instance is None else instance.__wrapped__.__doc__


class Transformed(Decorator):
    """Looks like the function that it wraps.

    It does so lazily, because `functools.wraps` costs as much as a small vmapped call.
    """

    __slots__ = ("__weakref__", "__wrapped__")
    __wrapped__: Callable[..., Any]

    def __init_subclass__(cls) -> None:
        cls.__doc__ = _Doc()  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        if name not in _FORWARDED:
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__.strip('_').lower()} of {self.__wrapped__!r}>"
