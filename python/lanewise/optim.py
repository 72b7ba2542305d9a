"""Optimizers over trees of parameters. Where PyTorch has the same one, so are the results.

A `rate` is a number, an array with no axes, or any traceable function of the step.
"""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _core, _tree
from ._core import Array
from ._flat import flatten, leaves_like
from ._row_sparse import split_gradients
from ._tree import Structure
from ._typing import ArrayLike, Tree
from .schedules import _as_function, _for_core, _Origin, _Rate

__all__ = [
    "Optimizer",
    "State",
    "adagrad",
    "adam",
    "adamw",
    "ftrl",
    "partition",
    "radam",
    "rmsprop",
    "rowwise_adagrad",
    "sgd",
]


class State(NamedTuple):
    """What an optimizer remembers."""

    #: How many steps have been taken.
    step: Array
    #: For each kind of moment, a tree like the parameters, with None for those that lack it.
    moments: dict[str, Tree]


class _Layout(NamedTuple):
    """An optimizer, for parameters of one structure."""

    handle: object
    parameter_count: int
    state: Structure


def _layout(handle_for: Callable[[Structure], object], structure: Structure) -> _Layout:
    handle, count = handle_for(structure), _tree.leaf_count(structure)
    kinds: dict[str, list[int | None]] = {}
    for name, parameter in _core.optimizer_moments(handle, count):
        if name not in kinds:
            kinds[name] = [None] * count
        kinds[name][parameter] = parameter
    moments = {name: _tree.unflatten(structure, leaves) for name, leaves in kinds.items()}
    return _Layout(handle, count, flatten(State._make((0, moments)))[1])


class Optimizer:
    """What the functions of this module return. It holds no state, so any thread may use it."""

    __slots__ = ("_layout", "_origin")

    _layout: Callable[[Structure], _Layout]
    _origin: _Origin

    def __init__(self) -> None:
        raise TypeError("make an Optimizer with a function of lw.optim, such as sgd or adam")

    def init(self, params: Tree) -> State:
        """The state before the first step. Half-precision parameters get float32 moments."""
        leaves, structure = flatten(params)
        return self._state(structure, _core.optimizer_init(self._handle(structure), leaves))

    def step(
        self,
        params: Tree,
        grads: Tree,
        state: State,
        *,
        gradient_scale: ArrayLike | None = None,
        skip: ArrayLike | None = None,
    ) -> tuple[Tree, State]:
        """The next parameters and state, in one pass over memory. The arguments keep their values.

        grads: a tree like `params`. A `RowSparse` may stand for an array, and None for any part,
            which then stays as it is.
        gradient_scale: multiplies every gradient, once that is in full precision.
        skip: a bool, which may be traced. Where it is true, nothing changes, not even `state.step`.
        """
        leaves, structure = flatten(params)
        handle, count, state_structure = self._layout(structure)
        gradients = split_gradients("optim.step: the parameters and gradients", structure, grads)
        leaves += leaves_like("optim.step: what init gives and the state", state, state_structure)
        outputs = _core.optimizer_step(handle, leaves, *gradients, gradient_scale, skip)
        params = _tree.unflatten(structure, outputs[:count])
        return params, _tree.unflatten(state_structure, outputs[count:])

    def __reduce__(self) -> _Origin:
        return self._origin

    def _handle(self, structure: Structure) -> object:
        return self._layout(structure).handle

    def _state(self, structure: Structure, leaves: Sequence[Any]) -> State:
        state: State = _tree.unflatten(self._layout(structure).state, leaves)
        return state


def _from_handles(handle_for: Callable[[Structure], object], origin: _Origin) -> Optimizer:
    optimizer = object.__new__(Optimizer)
    optimizer._origin = origin
    optimizer._layout = functools.lru_cache(64)(functools.partial(_layout, handle_for))
    return optimizer


def _optimizer(make: Callable[..., object], rate: _Rate, *settings: float) -> Optimizer:
    rate = _as_function(rate)
    handle = make(_for_core(rate), *settings)
    return _from_handles(lambda _: handle, (_optimizer, (make, rate, *settings)))


def sgd(
    rate: _Rate, momentum: float = 0.0, nesterov: bool = False, *, weight_decay: float = 0.0
) -> Optimizer:
    """Keeps `b = momentum * b + g`, and steps along `b`, or with Nesterov `g + momentum * b`."""
    return _optimizer(_core.optimizer_sgd, rate, momentum, weight_decay, nesterov)


def adam(
    rate: _Rate,
    betas: tuple[float, float] = (0.9, 0.999),
    eps: float = 1e-8,
    weight_decay: float = 0.0,
) -> Optimizer:
    """Steps by a running mean of the gradient, over the root of one of its square."""
    beta1, beta2 = betas
    return _optimizer(_core.optimizer_adam, rate, beta1, beta2, eps, weight_decay)


def adamw(
    rate: _Rate,
    betas: tuple[float, float] = (0.9, 0.999),
    eps: float = 1e-8,
    weight_decay: float = 0.01,
) -> Optimizer:
    """Adam whose decay shrinks the weights by `rate * weight_decay`, apart from the gradient."""
    beta1, beta2 = betas
    return _optimizer(_core.optimizer_adamw, rate, beta1, beta2, eps, weight_decay)


def radam(
    rate: _Rate,
    betas: tuple[float, float] = (0.9, 0.999),
    eps: float = 1e-8,
    weight_decay: float = 0.0,
) -> Optimizer:
    """Adam that trusts its mean square only as far as it has seen enough gradients."""
    beta1, beta2 = betas
    return _optimizer(_core.optimizer_radam, rate, beta1, beta2, eps, weight_decay)


def rmsprop(
    rate: _Rate,
    alpha: float = 0.99,
    eps: float = 1e-8,
    weight_decay: float = 0.0,
    momentum: float = 0.0,
    centered: bool = False,
) -> Optimizer:
    """Steps by the gradient over the root of its running mean square, or variance if `centered`."""
    return _optimizer(_core.optimizer_rmsprop, rate, alpha, eps, weight_decay, momentum, centered)


def adagrad(
    rate: _Rate, *, eps: float = 1e-10, weight_decay: float = 0.0, initial_sum: float = 0.0
) -> Optimizer:
    """Steps by the gradient over the root of the sum of all its squares so far."""
    return _optimizer(_core.optimizer_adagrad, rate, eps, weight_decay, initial_sum)


def rowwise_adagrad(
    rate: _Rate,
    *,
    eps: float = 1e-10,
    weight_decay: float = 0.0,
    initial_sum: float = 0.0,
    half_life: float | None = None,
) -> Optimizer:
    """Adagrad with one sum for each row, of the mean square of its gradient.

    With `half_life`, each row has a counter of its uses that halves in that many steps, and its
    weight decay is scaled by `half_life / counter`.
    """
    if half_life == 0:
        raise ValueError("optim.rowwise_adagrad: half_life must be above 0, or None")
    settings = eps, weight_decay, initial_sum, half_life or 0.0
    return _optimizer(_core.optimizer_rowwise_adagrad, rate, *settings)


def ftrl(rate: _Rate, *, beta: float = 1.0, l1: float = 0.0, l2: float = 0.0) -> Optimizer:
    """FTRL-Proximal, of McMahan et al. (2013), whose alpha is `rate`. `l1` makes exact zeros."""
    return _optimizer(_core.optimizer_ftrl, rate, beta, l1, l2)


def partition(
    optimizers: Mapping[Any, Optimizer | None] | Sequence[Optimizer | None], labels: Tree
) -> Optimizer:
    """Gives each parameter to `optimizers[label]`. None there freezes it.

    `labels` is a tree like the parameters, in which one label may stand for a whole subtree.
    """
    by_label: dict[Hashable, Optimizer | None] = dict(
        optimizers.items() if isinstance(optimizers, Mapping) else enumerate(optimizers)
    )
    for label, optimizer in by_label.items():
        if not isinstance(optimizer, Optimizer | None):
            raise TypeError(
                f"optim.partition: {label!r} must name an optimizer or None, "
                f"not a {type(optimizer).__name__}"
            )

    def handle_for(structure: Structure) -> object:
        spread = _tree.spread_prefix("optim.partition: labels", labels, structure)
        handles = {}
        for label in dict.fromkeys(spread):
            if label not in by_label:
                raise ValueError(
                    f"optim.partition: the label {label!r} has no optimizer; "
                    f"there are {list(by_label)}"
                )
            optimizer = by_label[label]
            handles[label] = optimizer and optimizer._handle(structure)
        return _core.optimizer_partition(tuple(handles[label] for label in spread))

    return _from_handles(handle_for, (partition, (by_label, labels)))
