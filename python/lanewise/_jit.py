"""jit over trees and static arguments. The compiler and its cache are in C, and see flat tuples."""

import contextlib
import dataclasses
import functools
import inspect
import operator
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core, _spec, _tree
from ._flat import ARRAY_TYPES, FlatFunction, Leaves, flatten, leaves_like, require_function
from ._spec import Spec
from ._transformed import Transformed
from ._typing import FilePath, Tree

__all__ = ["jit", "profile"]

_CACHED_SIGNATURES = 64
_WITH_SIGNED_ZEROS = (float, complex, np.inexact)

# The position or the name of a static argument, what tells it from equal values, and its value.
_Static: TypeAlias = tuple[int | str, Hashable, Hashable]
# What the extension needs in order to trace: the function, the specs, and the donated leaves.
_Recipe: TypeAlias = tuple[FlatFunction, Any, tuple[int, ...]]


class Explanation:
    """What a function compiles to. It prints as text, whose form may change."""

    __slots__ = ("_text", "ops", "peak_bytes", "regions")

    def __init__(self, text: str, peak_bytes: int, nodes: list[tuple[str, str | None]]) -> None:
        self._text = text
        #: What runs, in order, without what is inside branches and loops: "region", or a primitive.
        self.ops = [name for name, _ in nodes]
        #: For each of those regions, the primitives that were fused into it.
        self.regions = [steps.split() for _, steps in nodes if steps is not None]
        #: The most that results and intermediate arrays take at once; None if a size has no bound.
        self.peak_bytes = None if peak_bytes < 0 else peak_bytes

    def __repr__(self) -> str:
        return self._text


class _Choice(NamedTuple):
    """Some of a function's parameters, however they are passed."""

    positions: frozenset[int]
    names: frozenset[str]

    def has_position(self, position: int, count: int) -> bool:
        return position in self.positions or position - count in self.positions


def _choose(
    option: str,
    f: Callable[..., Any],
    numbers: int | Iterable[int],
    names: str | Iterable[str] = (),
) -> _Choice:
    positions = set(map(operator.index, numbers if isinstance(numbers, Iterable) else [numbers]))
    named = {names} if isinstance(names, str) else set(names)
    try:
        parameters = list(inspect.signature(f).parameters.values()) if positions or named else []
    except (TypeError, ValueError):  # it has no signature, so each is taken at its word
        return _Choice(frozenset(positions), frozenset(named))

    kinds = {p.kind for p in parameters}
    by_position = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    if inspect.Parameter.VAR_POSITIONAL not in kinds:
        count = len(by_position)
        if outside := [i for i in positions if not -count <= i < count]:
            raise ValueError(f"jit: {option}nums has {outside[0]}, but the function takes {count}")
        positions = {i % count for i in positions}
    unknown = named - {p.name for p in parameters}
    if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
        raise ValueError(f"jit: {option}names has {min(unknown)!r}, which is not a parameter")
    for i, parameter in enumerate(by_position):
        if i in positions or parameter.name in named:
            positions.add(i)
            named.add(parameter.name)
    return _Choice(frozenset(positions), frozenset(named))


def distinction_of(value: Any) -> Any:
    """What equality overlooks, though a function may not: 1 is not 1.0, and 0.0 is not -0.0."""
    if isinstance(value, tuple):
        return type(value), *map(distinction_of, value)
    if isinstance(value, frozenset):
        return type(value), frozenset((x, distinction_of(x)) for x in value)
    if getattr(getattr(type(value), "__dataclass_params__", None), "eq", False):
        compared = (field for field in dataclasses.fields(value) if field.compare)
        return type(value), *(distinction_of(getattr(value, field.name)) for field in compared)
    return (type(value), repr(value)) if isinstance(value, _WITH_SIGNED_ZEROS) else type(value)


def _static(key: int | str, value: Any) -> _Static:
    try:
        hash(value)
    except TypeError:
        raise TypeError(
            f"jit: static argument {key!r} must be hashable, but is a {type(value).__name__}"
        ) from None
    return key, distinction_of(value), value


class Jit(Transformed):
    __slots__ = ("_caches", "_donated", "_plain", "_specs", "_static")

    def __init__(
        self, f: Callable[..., Any], static: _Choice, donated: _Choice, specs: Sequence[Tree] | None
    ) -> None:
        self.__wrapped__ = f
        self._static = static
        self._donated = donated
        self._specs = None if specs is None else tuple(specs)
        self._caches = functools.lru_cache(_CACHED_SIGNATURES)(lambda *_: _core.program_cache())
        # The cache for calls whose arguments are all plain arrays, which need no flattening.
        self._plain = _core.program_cache() if not any(static) and specs is None else None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._plain and not kwargs and ARRAY_TYPES.issuperset(map(type, args)):
            cache, leaves = self._plain, args
        else:
            leaves, arguments, static = self._take_apart(args, kwargs)
            odd = [(i, distinction_of(details)) for i, details in _core.odd_details(arguments)]
            cache = self._caches(arguments, static, *odd)
        outputs, structure = _core.run_compiled(
            cache, self._specs is not None, lambda: self._recipe(args, kwargs), leaves
        )
        return outputs[0] if structure is _tree.LEAF else _tree.unflatten(structure, outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Jit, (self.__wrapped__, self._static, self._donated, self._specs)

    def explain(self, /, *args: Any, **kwargs: Any) -> Explanation:
        """The regions, buffers and peak memory for these arguments, each an array or a `Spec`.

        A function that has `specs` and no static arguments needs none, and the answer holds for all
        sizes.
        """
        if self._specs is not None and not args:
            args = self._specs
        leaves = self._take_apart(args, kwargs)[0]
        like = [
            _core.placeholders(_spec.encode([x]))[0] if isinstance(x, Spec) else x for x in leaves
        ]
        return Explanation(*_core.explain(lambda: self._recipe(args, kwargs), tuple(like)))

    def _take_apart(
        self, args: Leaves, kwargs: dict[str, Any]
    ) -> tuple[Leaves, _tree.Structure, tuple[_Static, ...]]:
        """The leaves and the structure of the traced (args, kwargs), and the static arguments."""
        static: list[_Static] = []
        if any(self._static):
            taken = [i for i in range(len(args)) if self._static.has_position(i, len(args))]
            named = sorted(self._static.names.intersection(kwargs))
            static = [_static(i, args[i]) for i in taken] + [_static(k, kwargs[k]) for k in named]
            args = tuple(x for i, x in enumerate(args) if i not in taken)
            kwargs = {name: x for name, x in kwargs.items() if name not in named}
        return *flatten((args, kwargs)), tuple(static)

    def _recipe(self, args: Leaves, kwargs: dict[str, Any]) -> _Recipe:
        _, structure, static = self._take_apart(args, kwargs)

        def with_static(traced_args: Leaves, traced_kwargs: dict[str, Any]) -> Tree:
            all_args = list(traced_args)
            for key, _, value in static:
                if isinstance(key, int):
                    all_args.insert(key, value)
                else:
                    traced_kwargs[key] = value
            return self.__wrapped__(*all_args, **traced_kwargs)

        specs = None
        if self._specs is not None:
            what = "jit: the arguments, which must be passed by position, and the specs"
            specs = _spec.encode(leaves_like(what, (self._specs, {}), structure))
        return FlatFunction(with_static, structure), specs, self._donated_leaves(args, structure)

    def _donated_leaves(self, args: Leaves, structure: _tree.Structure) -> tuple[int, ...]:
        count, names = len(args), structure.children[1].details
        assert isinstance(names, tuple)
        traced = [i for i in range(count) if not self._static.has_position(i, count)]
        by_position = tuple(self._donated.has_position(i, count) for i in traced)
        by_name = {name: name in self._donated.names for name in names}
        marks = _tree.spread_prefix("jit", (by_position, by_name), structure)
        return tuple(i for i, is_donated in enumerate(marks) if is_donated)


def jit(
    f: Callable[..., Any],
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    specs: Sequence[Tree] | None = None,
) -> Jit:
    """`f`, traced and compiled at the first call for each set of dtypes and shapes.

    Arrays that `f` closes over are constants, read when it is traced. The result has `explain`.

    static_argnums, static_argnames: arguments that `f` sees as they are. They must be hashable, and
        each new value is traced anew.
    donate_argnums: arguments that the caller gives up, so that their memory can hold results.
    specs: a `Spec`, or a tree of them, for each argument that is not static. `f` is then traced
        once, for every value of the symbolic sizes in them.
    """
    require_function("jit", f)
    static = _choose("static_arg", f, static_argnums, static_argnames)
    donated = _choose("donate_arg", f, donate_argnums)
    if both := static.positions & donated.positions:
        raise ValueError(f"jit: argument {min(both)} cannot be both static and donated")
    if specs is not None and not isinstance(specs, list | tuple):
        raise TypeError("jit: specs must be a list, with an entry for each argument")
    return Jit(f, static, donated, specs)


@contextlib.contextmanager
def profile(path: FilePath) -> Iterator[None]:
    """Record the time of every operation within the block, as a trace that Perfetto opens."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("profile: the path has a null character")
    _core.profile_begin()
    try:
        yield
    finally:
        _core.profile_end(name)
