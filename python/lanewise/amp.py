"""Training in mixed precision: `autocast`, loss scaling and master weights."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from . import _core, _dtypes, _tree, optim
from ._core import Array
from ._dtypes import DTypeLike
from ._flat import (
    ARRAY_TYPES,
    FlatFunction,
    Leaves,
    as_pair,
    flatten,
    leaves_like,
    require_function,
)
from ._jit import jit
from ._transformed import Transformed
from ._typing import ArrayLike, Tree

__all__ = ["LossScale", "LossScaleState", "State", "Trainer", "autocast"]

_LEVELS = ("O0", "O1", "O2", "O3")


class _Autocast(Transformed):
    __slots__ = ("_dtype",)

    def __init__(self, f: Callable[..., Tree], dtype: _dtypes.DType) -> None:
        self.__wrapped__ = f
        self._dtype = dtype

    def __call__(self, /, *args: Any, **kwargs: Any) -> Tree:
        leaves, structure = flatten((args, kwargs))
        places = [i for i, x in enumerate(leaves) if type(x) in ARRAY_TYPES]

        def with_arrays(*arrays: Array) -> Tree:
            traced = dict(zip(places, arrays, strict=True))
            args, kwargs = _tree.unflatten(
                structure, [traced.get(i, x) for i, x in enumerate(leaves)]
            )
            return self.__wrapped__(*args, **kwargs)

        arrays, signature = flatten(tuple(leaves[i] for i in places))
        flat = FlatFunction(with_arrays, signature)
        return flat.unflatten(_core.autocast(flat, arrays, self._dtype._code))


def autocast(f: Callable[..., Tree], dtype: DTypeLike = _dtypes.float16) -> Callable[..., Tree]:
    """`f` with its matrix products in `dtype`, which is float16 or bfloat16.

    Exponentials, logarithms, powers, reductions and decompositions run in float32, and the rest in
    the widest dtype of the operands. `f` is traced, with its arguments in float32. A `dtype` of
    float32 keeps `f` in full precision within another autocast.
    """
    require_function("autocast", f)
    resolved = _dtypes.resolve(dtype)
    if resolved not in (_dtypes.float16, _dtypes.bfloat16, _dtypes.float32):
        raise TypeError(f"autocast: the dtype must be float16, bfloat16 or float32, not {resolved}")
    return _Autocast(f, resolved)


class LossScaleState(NamedTuple):
    scale: Array
    #: The good steps since the scale changed, or minus the bad ones at its floor.
    streak: Array


@dataclasses.dataclass(frozen=True)
class LossScale:
    """How the factor on the loss moves, within [minimum, maximum].

    An overflow multiplies it by `backoff_factor`, and `growth_interval` good steps in a row by
    `growth_factor`. Give it to a `Trainer`, or call `init` and `update` in a loop of your own.
    """

    initial: float = 2.0**16
    _: dataclasses.KW_ONLY
    minimum: float = 1.0
    maximum: float = 2.0**24
    growth_factor: float = 2.0
    backoff_factor: float = 0.5
    growth_interval: int = 2000

    def __post_init__(self) -> None:
        self.init()  # which checks the figures

    def init(self) -> LossScaleState:
        return LossScaleState(*_core.loss_scale_init(dataclasses.astuple(self)))

    def update(self, state: LossScaleState, finite: ArrayLike) -> LossScaleState:
        """The state after a step whose gradients were `finite`, or were not."""
        scale, streak = state
        figures = dataclasses.astuple(self)
        return LossScaleState(*_core.loss_scale_update(figures, scale, streak, finite))


def _figures(given: LossScale | float | None) -> tuple[Any, ...] | None:
    if isinstance(given, LossScale):
        return dataclasses.astuple(given)
    if given is not None and not isinstance(given, SupportsFloat):
        raise TypeError(f"Trainer: loss_scale must be a LossScale, a number or None, not {given!r}")
    return None if given is None else _figures(LossScale(given, minimum=given, maximum=given))


class Totals(NamedTuple):
    """Sums over the batches since the last update, each weighted by its size."""

    loss: Array
    weight: Array
    batches: Array
    gradients: Tree
    #: That of the last update, to go back to if the next is skipped.
    model_state: Tree


class State(NamedTuple):
    """All that a run needs in order to go on. Its leaves are in the order that C has them in."""

    loss_scale: Array
    streak: Array
    #: How many updates have been skipped.
    skipped: Array
    #: The weights as the loss function sees them.
    params: Tree
    model_state: Tree
    #: In O2, the float32 weights that are updated, and of which `params` is a copy.
    masters: Tree
    optimizer: optim.State
    totals: Totals | None


class _Recipe(NamedTuple):
    loss_fn: Callable[..., Any]
    optimizer: optim.Optimizer
    keep_float32: Tree
    settings: tuple[Any, ...]

    def for_model(self, params: _tree.Structure, model_state: Leaves) -> tuple[Any, ...]:
        """The first arguments of the extension's init and step."""
        kept = _tree.spread_prefix("Trainer: keep_float32", self.keep_float32, params)
        for mark in kept:
            if not isinstance(mark, bool | np.bool_ | None):
                raise TypeError(f"Trainer: keep_float32 must hold booleans, but has {mark!r}")
        marks = tuple(map(bool, kept))
        return self.settings, self.optimizer._handle(params), marks, len(model_state)


def _step(recipe: _Recipe, state: State, *batch: Tree) -> tuple[Array, State]:
    model_state, model_structure = flatten(state.model_state)
    has_model_state = state.model_state is not None
    model = (state.params, state.model_state) if has_model_state else (state.params,)
    arguments = flatten((*model, *batch))[1]

    def loss(leaves: Leaves) -> Leaves:
        returned = recipe.loss_fn(*_tree.unflatten(arguments, leaves))
        if not has_model_state:
            return flatten(returned)[0]
        demand = "Trainer: the loss function must return (loss, model_state)"
        value, next_state = as_pair(demand, returned)
        what = "Trainer: the model state and the one that the loss function returns"
        return value, *leaves_like(what, next_state, model_structure)

    before, structure = flatten(state)
    model_facts = recipe.for_model(flatten(state.params)[1], model_state)
    value, *after = _core.trainer_step(*model_facts, loss, before, flatten(batch)[0])
    return value, _tree.unflatten(structure, after)


class Trainer:
    """Minimises `loss_fn(params, *batch)`, the mean loss of a batch, with an optimizer.

    level: "O0" is float32. "O1" has float32 weights and runs the loss under `autocast`. "O2" has
        weights and inputs in `dtype`, and updates float32 masters. "O3" has no masters.
    loss_scale: a `LossScale`, or a number for a fixed one. By default it is `LossScale()` for
        float16 in O1 and O2, and otherwise 1.
    keep_float32: a tree of booleans, for the weights that O2 and O3 leave in float32. One boolean
        may stand for a whole subtree.
    clip_norm: the largest norm of the whole gradient, after unscaling.
    accumulate: the number of steps whose gradients go into each update.
    distributed: whether the ranks of `lw.dist` train together, each on its own batches.
    """

    def __init__(
        self,
        loss_fn: Callable[..., Any],
        optimizer: optim.Optimizer,
        level: str = "O1",
        dtype: DTypeLike = _dtypes.float16,
        *,
        loss_scale: LossScale | float | None = None,
        keep_float32: Tree = None,
        clip_norm: float | None = None,
        accumulate: int = 1,
        distributed: bool = False,
    ) -> None:
        require_function("Trainer", loss_fn)
        if not isinstance(optimizer, optim.Optimizer):
            raise TypeError(f"Trainer: needs an optimizer of lw.optim, but got {optimizer!r}")
        if level not in _LEVELS:
            raise ValueError(
                f"Trainer: the level must be 'O0', 'O1', 'O2' or 'O3', which begin with the letter "
                f"O, and not {level!r}"
            )
        if clip_norm == 0:
            raise ValueError("Trainer: clip_norm must be positive, or None for no clipping")
        settings = (
            _LEVELS.index(level),
            _dtypes.code_of(dtype),
            _figures(loss_scale),
            clip_norm or 0.0,
            operator.index(accumulate),
            distributed,
        )
        _core.trainer_check(settings)
        self._recipe = _Recipe(loss_fn, optimizer, keep_float32, settings)
        self._compiled = jit(functools.partial(_step, self._recipe))

    def init(self, params: Tree, model_state: Tree = None) -> State:
        """The first state. When distributed, every rank gets that of rank 0.

        With a `model_state`, which is not trained, the loss function takes it after the parameters
        and returns `(loss, model_state)`.
        """
        weights, structure = flatten(params)
        others, model_structure = flatten(model_state)
        parts = _core.trainer_init(*self._recipe.for_model(structure, others), weights + others)
        scalars, weights, others, masters, moments, sums, gradients, earlier = parts
        like_params = functools.partial(_tree.unflatten, structure)
        like_model_state = functools.partial(_tree.unflatten, model_structure)
        totals = [*sums, like_params(gradients), like_model_state(earlier)] if sums else None
        trees = (
            like_params(weights),
            like_model_state(others),
            like_params(masters) if masters else None,
            self._recipe.optimizer._state(structure, moments),
            totals and Totals._make(totals),
        )
        return State._make([*scalars, *trees])

    def step(self, state: State, *batch: Tree) -> tuple[Array, State]:
        """The loss of the batch, unscaled, and the next state.

        It is compiled for each shape of batch. If the loss or a gradient is not finite, only the
        loss scale and the count of skipped updates change.
        """
        if not isinstance(state, State):
            raise TypeError(
                f"Trainer: the state must come from init, or from lw.load(path, like=state), but "
                f"is a {type(state).__name__}"
            )
        loss, state = self._compiled(state, *batch)
        return loss, state
