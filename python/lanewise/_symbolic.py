"""Sizes that are known only when a function runs. `Dim` itself is in the extension."""

import builtins
import math
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NoReturn, SupportsIndex, TypeAlias

from . import _core
from ._core import Array, Dim
from ._typing import ArrayLike

__all__ = ["Dim", "check", "dim_from", "sym_max", "sym_min", "sym_sum"]

Size: TypeAlias = int | Dim

# In the order of lw_relation in C: the sign, the function of arrays, and the opposite's position.
_RELATIONS = (
    ("<", _core.less, 5),
    ("<=", _core.less_equal, 4),
    ("==", _core.equal, 3),
    ("!=", _core.not_equal, 2),
    (">", _core.greater, 1),
    (">=", _core.greater_equal, 0),
)


def _range_of(size: Dim) -> str:
    low, high = size.bounds
    return f"{size} is in [{'-inf' if low is None else low}, {'inf' if high is None else high}]"


class Comparison:
    """A relation between sizes that their bounds leave open. Among arrays it is a traced bool."""

    __slots__ = ("_left", "_relation", "_right")
    __array_ufunc__ = None

    def __init__(self, left: Dim, relation: int, right: Size) -> None:
        self._left, self._relation, self._right = left, relation, right

    def __repr__(self) -> str:
        return f"{self._left} {_RELATIONS[self._relation][0]} {self._right}"

    def __bool__(self) -> NoReturn:
        ranges = " and ".join(_range_of(d) for d in (self._left, self._right) if isinstance(d, Dim))
        raise TypeError(
            f"cannot tell whether {self} while tracing, since {ranges}. Give the sizes tighter "
            "bounds, assert it with lw.check, or choose with lw.cond, lw.sym_min or lw.sym_max"
        )

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        self.__bool__()

    def _as_array(self) -> Array:
        return _RELATIONS[self._relation][1](self._left, self._right)

    def __invert__(self) -> "Comparison":
        return Comparison(self._left, _RELATIONS[self._relation][2], self._right)

    def __and__(self, other: ArrayLike) -> Array:
        return _core.logical_and(self, other)

    def __or__(self, other: ArrayLike) -> Array:
        return _core.logical_or(self, other)

    def __eq__(self, other: Any) -> Array:  # type: ignore[override]
        return _core.equal(self, other)

    def __ne__(self, other: Any) -> Array:  # type: ignore[override]
        return _core.not_equal(self, other)

    __rand__, __ror__ = __and__, __or__
    __hash__ = None  # type: ignore[assignment]


def sym_sum(terms: Iterable[SupportsIndex], /) -> Size:
    """The sum of sizes and integers, as one expression with like terms merged."""
    return _core.sym_sum(tuple(terms))


def sym_min(first: SupportsIndex, /, *others: SupportsIndex) -> Size:
    """The least of some sizes, also where their bounds do not tell which that is."""
    return reduce(_core.sym_min, others, sym_sum([first]))


def sym_max(first: SupportsIndex, /, *others: SupportsIndex) -> Size:
    """The greatest of some sizes, also where their bounds do not tell which that is."""
    return reduce(_core.sym_max, others, sym_sum([first]))


def dim_from(x: ArrayLike, /, min: Size = 0, max: Size | None = None) -> Size:
    """An integer scalar as a size: a new `Dim` if it is traced, and else an int.

    A value outside the bounds is an error when it runs. Under `vmap` all items must share it.
    """
    low = builtins.max(min.bounds[0] or 0, 0) if isinstance(min, Dim) else min
    size = _core.dim_from(x, low, max.bounds[1] if isinstance(max, Dim) else max)
    if isinstance(min, Dim):
        check(size >= min, "dim_from has a minimum")
    if isinstance(max, Dim):
        check(size <= max, "dim_from has a maximum")
    return size


def check(condition: ArrayLike, message: str = "") -> None:
    """Raise `ValueError` when the function runs, unless the condition holds.

    It is a comparison of sizes, which costs nothing if their bounds prove it, or bools that must
    all be true. A branch that an item does not take raises nothing for it.
    """
    if not isinstance(message, str):
        raise TypeError(f"check: the message must be a str, not {type(message).__name__}")
    if isinstance(condition, Comparison):
        _core.check_dims(condition._left, condition._relation, condition._right, message)
    else:
        _core.check(condition, message)


# Pickling


def _linear(constant: int, *pairs: Size) -> Size:
    return sym_sum([constant, *map(operator.mul, pairs[::2], pairs[1::2])])


def _product(*factors: Any) -> Any:
    return math.prod(factors)


_BUILDERS: dict[str, Callable[..., Size]] = {
    "sum": _linear,
    "product": _product,
    "quotient": operator.floordiv,
    "remainder": operator.mod,
    "min": sym_min,
    "max": sym_max,
}


def _reduce(size: Dim) -> tuple[Callable[..., Size], tuple[Any, ...]]:
    kind, operands = _core.dim_parts(size)
    if kind != "symbol":
        return _BUILDERS[kind], operands
    if "#" in operands[0]:
        raise TypeError(f"size {size} comes from dim_from, and means nothing outside its trace")
    return Dim, (*operands, *size.bounds)


Dim.__reduce__ = _reduce  # type: ignore[method-assign,assignment]
