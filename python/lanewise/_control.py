"""Branches and loops over trees, and calls out of a traced function."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core, _spec, _tree
from ._flat import (
    FlatFunction,
    Leaves,
    as_pair,
    call_shielded,
    flatten,
    leaves_like,
    require_function,
)
from ._transformed import Transformed
from ._typing import ArrayLike, Tree


def cond(
    pred: ArrayLike, true_fun: Callable[..., Tree], false_fun: Callable[..., Tree], *operands: Tree
) -> Tree:
    """`true_fun(*operands)` if the scalar `pred` holds, and else `false_fun(*operands)`.

    Both must return the same structure, dtypes and shapes. Under `vmap` each item takes its own
    branch, and the other raises nothing for it. If `pred` is not traced, only one branch is called.
    """
    require_function("cond", true_fun, false_fun)
    leaves, arguments = flatten(operands)  # each branch gets containers of its own
    structures: list[_tree.Structure] = []

    def branch(f: Callable[..., Tree]) -> Callable[[Leaves], Leaves]:
        def flat(_: Leaves) -> Leaves:
            outputs, structure = flatten(call_shielded(f, _tree.unflatten(arguments, leaves), {}))
            structures.append(structure)
            _tree.require_same("cond: the results of the two branches", structures[0], structure)
            return outputs

        return flat

    outputs = _core.cond(pred, branch(true_fun), branch(false_fun))
    return _tree.unflatten(structures[0], outputs)


def _next_state(loop: str, state: Tree, structure: _tree.Structure) -> Leaves:
    return leaves_like(
        f"{loop}: the initial state and the one that the body returns", state, structure
    )


def while_loop(
    cond_fun: Callable[[Tree], ArrayLike], body_fun: Callable[[Tree], Tree], init_val: Tree
) -> Tree:
    """Replace the state by `body_fun(state)` for as long as `cond_fun(state)` holds.

    The state keeps its structure, dtypes and shapes. Under `vmap` each item stops in its own time.
    It has derivatives in forward mode only; for `grad`, use `scan`.
    """
    require_function("while_loop", cond_fun, body_fun)
    state, structure = flatten(init_val)

    def test(leaves: Leaves) -> Leaves:
        return flatten(cond_fun(_tree.unflatten(structure, leaves)))[0]

    def body(leaves: Leaves) -> Leaves:
        return _next_state("while_loop", body_fun(_tree.unflatten(structure, leaves)), structure)

    return _tree.unflatten(structure, _core.while_loop(test, body, state))


def fori_loop(
    lower: ArrayLike, upper: ArrayLike, body_fun: Callable[[Any, Tree], Tree], init_val: Tree
) -> Tree:
    """Replace the state by `body_fun(i, state)` for `i` in `range(lower, upper)`.

    With bounds that are integers or sizes it is a `scan`, and otherwise a `while_loop`.
    """
    require_function("fori_loop", body_fun)
    state, structure = flatten(init_val)

    def body(leaves: Leaves) -> Leaves:
        return _next_state(
            "fori_loop", body_fun(leaves[0], _tree.unflatten(structure, leaves[1:])), structure
        )

    return _tree.unflatten(structure, _core.fori_loop(lower, upper, body, state))


def scan(
    f: Callable[[Tree, Tree], tuple[Tree, Tree]],
    init: Tree,
    xs: Tree = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Tree, Tree]:
    """Run `state, y = f(state, x)` for each `x` along the first axis of `xs`.

    Returns the last state and the stacked `y`. Without `xs`, give the `length`. With `reverse` it
    goes from the last element to the first, and each `y` still lies at the position of its `x`.
    """
    require_function("scan", f)
    state, structure = flatten(init)
    sequences, element_structure = flatten(xs)
    stacked_structure = _tree.LEAF

    def body(leaves: Leaves) -> Leaves:
        nonlocal stacked_structure
        pair = f(
            _tree.unflatten(structure, leaves[: len(state)]),
            _tree.unflatten(element_structure, leaves[len(state) :]),
        )
        demand = "scan: the function must return a pair (state, y), where y may be None"
        next_state, y = as_pair(demand, pair)
        outputs, stacked_structure = flatten(y)
        return _next_state("scan", next_state, structure) + outputs

    results = _core.scan(body, state, sequences, length, reverse)
    last, stacked = results[: len(state)], results[len(state) :]
    return _tree.unflatten(structure, last), _tree.unflatten(stacked_structure, stacked)


class _Checkpoint(Transformed):
    __slots__ = ()

    def __init__(self, f: Callable[..., Tree]) -> None:
        self.__wrapped__ = f

    def __call__(self, /, *args: Any, **kwargs: Any) -> Tree:
        flat = FlatFunction(lambda: call_shielded(self.__wrapped__, args, kwargs), flatten(())[1])
        return flat.unflatten(_core.checkpoint(flat))


def checkpoint(f: Callable[..., Tree]) -> Callable[..., Tree]:
    """`f`, but reverse mode keeps only its inputs, and computes the rest again."""
    require_function("checkpoint", f)
    return _Checkpoint(f)


def _for_callback(x: _core.Array) -> Any:
    return x if x.dtype.name == "bfloat16" else np.asarray(x)


def pure_callback(
    f: Callable[..., Tree], result_specs: Tree, *args: Tree, vectorized: bool = False
) -> Tree:
    """Call `f` on the values of `args`, as read-only NumPy arrays, even from a traced function.

    `result_specs` is a tree of `Spec`, or of arrays, with the shapes and dtypes that `f` returns.
    `f` may be called any number of times, and has no derivative but a custom one. Under `vmap` it
    is called for each item; or, if `vectorized`, once, with the batch axes before those of every
    argument and result. NumPy has no bfloat16, so such an argument stays a Lanewise array.
    """
    require_function("pure_callback", f)
    leaves, structure = flatten(args)
    specs, result_structure = flatten(result_specs)

    def flat(values: Sequence[_core.Array]) -> Leaves:
        result = f(*_tree.unflatten(structure, map(_for_callback, values)))
        return leaves_like(
            "pure_callback: result_specs and the function's result", result, result_structure
        )

    return _tree.unflatten(
        result_structure, _core.pure_callback(flat, _spec.encode(specs), leaves, vectorized)
    )
