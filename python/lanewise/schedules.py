"""Rates as traceable functions of the step `t`, which is the number of steps taken so far.

Each `rate` is a number or an array with no axes, and may be traced.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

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

_Rate: TypeAlias = ArrayLike | Callable[[Array], ArrayLike]


class Schedule:
    """What the functions of this module return. Call it with a step, or an array of steps."""

    __slots__ = ("_capsule",)

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __call__(self, step: ArrayLike) -> Array:
        return _core.schedule_at(self._capsule, step)


def _for_core(rate: _Rate) -> object:
    """A capsule, or a function of flat tuples."""
    if isinstance(rate, Schedule):
        return rate._capsule
    if callable(rate):
        return lambda inputs: (rate(inputs[0]),)
    return _core.schedule_constant(rate)


def constant(rate: ArrayLike) -> Schedule:
    """`rate`, at every step."""
    return Schedule(_core.schedule_constant(rate))


def step(rate: ArrayLike, steps: int, gamma: float = 0.1) -> Schedule:
    """`rate * gamma ** (t // steps)`."""
    return Schedule(_core.schedule_step(rate, steps, gamma))


def exponential(rate: ArrayLike, gamma: float) -> Schedule:
    """`rate * gamma ** t`."""
    return Schedule(_core.schedule_exponential(rate, gamma))


def inverse(rate: ArrayLike, gamma: float, power: float = 1.0) -> Schedule:
    """`rate / (1 + gamma * t) ** power`."""
    return Schedule(_core.schedule_inverse(rate, gamma, power))


def polynomial(rate: ArrayLike, steps: int, power: float = 1.0, *, end: float = 0.0) -> Schedule:
    """From `rate` to `end` as `(1 - t / steps) ** power`, and `end` from then on."""
    return Schedule(_core.schedule_polynomial(rate, steps, power, end))


def linear_warmup(rate: ArrayLike, steps: int, *, start: float = 0.0) -> Schedule:
    """A straight line from `start` to `rate`, and `rate` from then on."""
    return Schedule(_core.schedule_linear_warmup(rate, steps, start))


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
    return Schedule(_core.schedule_cosine(rate, steps, end, growth if restarts else 0))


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
    return Schedule(_core.schedule_cyclical(rate, peak, steps_up, steps_down, decay))


def join(schedules: Sequence[_Rate], boundaries: Sequence[int]) -> Schedule:
    """Schedule `i + 1` takes over at step `boundaries[i]`, and counts its own steps from there."""
    if len(boundaries) != len(schedules) - 1:
        raise ValueError(
            "schedules.join: needs one boundary between each two schedules, but has "
            f"{len(boundaries)} for {len(schedules)}"
        )
    return Schedule(_core.schedule_join(tuple(map(_for_core, schedules)), tuple(boundaries)))
