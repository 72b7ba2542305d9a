"""Rates as traceable functions of the step `t`, which is the number of steps taken so far.

Each `rate` is a number or an array with no axes, and may be traced.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from . import _core
from ._core import Array
from ._typing import ArrayLike

__all__ = [
    "Schedule",
    "constant",
    "cosine",
    "cyclical",
    "exponential",
    "inverse",
    "join",
    "linear_warmup",
    "polynomial",
    "step",
]

_Function: TypeAlias = Callable[[Array], ArrayLike]
_Rate: TypeAlias = ArrayLike | _Function
# The call that makes the object again, which is what a pickle holds.
_Origin: TypeAlias = tuple[Callable[..., Any], tuple[Any, ...]]


class Schedule:
    """What the functions of this module return. Call it with a step, or an array of steps."""

    __slots__ = ("_capsule", "_origin")

    _capsule: object
    _origin: _Origin

    def __init__(self) -> None:
        raise TypeError("make a Schedule with a function of lw.schedules, such as cosine")

    def __call__(self, step: ArrayLike) -> Array:
        return _core.schedule_at(self._capsule, step)

    def __reduce__(self) -> _Origin:
        return self._origin


def _from_capsule(capsule: object, origin: _Origin) -> Schedule:
    schedule = object.__new__(Schedule)
    schedule._capsule, schedule._origin = capsule, origin
    return schedule


def _schedule(make: Callable[..., object], rate: ArrayLike, *settings: float) -> Schedule:
    """The rate that is kept for pickling must not follow a later `rate *= 2` of the caller's."""
    return _from_capsule(make(rate, *settings), (_schedule, (make, copy.deepcopy(rate), *settings)))


def _as_function(rate: _Rate) -> _Function:
    return rate if callable(rate) else constant(rate)


def _for_core(f: _Function) -> object:
    """A capsule, or a function of flat tuples."""
    return f._capsule if isinstance(f, Schedule) else lambda inputs: (f(inputs[0]),)


def constant(rate: ArrayLike) -> Schedule:
    """`rate`, at every step."""
    return _schedule(_core.schedule_constant, rate)


def step(rate: ArrayLike, steps: int, gamma: float = 0.1) -> Schedule:
    """`rate * gamma ** (t // steps)`."""
    return _schedule(_core.schedule_step, rate, steps, gamma)


def exponential(rate: ArrayLike, gamma: float) -> Schedule:
    """`rate * gamma ** t`."""
    return _schedule(_core.schedule_exponential, rate, gamma)


def inverse(rate: ArrayLike, gamma: float, power: float = 1.0) -> Schedule:
    """`rate / (1 + gamma * t) ** power`."""
    return _schedule(_core.schedule_inverse, rate, gamma, power)


def polynomial(rate: ArrayLike, steps: int, power: float = 1.0, *, end: float = 0.0) -> Schedule:
    """From `rate` to `end` as `(1 - t / steps) ** power`, and `end` from then on."""
    return _schedule(_core.schedule_polynomial, rate, steps, power, end)


def linear_warmup(rate: ArrayLike, steps: int, *, start: float = 0.0) -> Schedule:
    """A straight line from `start` to `rate`, and `rate` from then on."""
    return _schedule(_core.schedule_linear_warmup, rate, steps, start)


def cosine(
    rate: ArrayLike, steps: int, *, end: float = 0.0, restarts: bool = False, growth: int = 1
) -> Schedule:
    """Half a cosine from `rate` to `end`, and `end` from then on.

    With `restarts` it begins again, and each period is `growth` times as long as the last.
    """
    if growth < 1 or (growth > 1 and not restarts):
        raise ValueError(
            f"schedules.cosine: growth is {growth}, but must be 1, or more with restarts=True"
        )
    return _schedule(_core.schedule_cosine, rate, steps, end, growth if restarts else 0)


def cyclical(
    rate: ArrayLike,
    peak: float,
    steps_up: int,
    steps_down: int | None = None,
    *,
    decay: float = 1.0,
) -> Schedule:
    """Triangles from `rate` to `peak` and back, each `decay` times as high as the last."""
    steps_down = steps_up if steps_down is None else steps_down
    return _schedule(_core.schedule_cyclical, rate, peak, steps_up, steps_down, decay)


def join(schedules: Sequence[_Rate], boundaries: Sequence[int]) -> Schedule:
    """Schedule `i + 1` takes over at step `boundaries[i]`, and counts its own steps from there."""
    if len(boundaries) != len(schedules) - 1:
        raise ValueError(
            "schedules.join: needs one boundary between each two schedules, but has "
            f"{len(boundaries)} for {len(schedules)}"
        )
    parts, boundaries = tuple(map(_as_function, schedules)), tuple(boundaries)
    capsule = _core.schedule_join(tuple(map(_for_core, parts)), boundaries)
    return _from_capsule(capsule, (join, (parts, boundaries)))
