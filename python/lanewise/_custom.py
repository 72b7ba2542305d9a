"""Functions with derivative rules of the user's own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _tree
from ._flat import NUMBER_TYPES, Leaves, as_pair, flatten, leaves_like, require_function
from ._transformed import Decorator
from ._typing import Tree

_Rule = Callable[..., Any]


def _numbers_among(leaves: Leaves) -> dict[int, complex]:
    return {i: x for i, x in enumerate(leaves) if type(x) in NUMBER_TYPES}


def _with_numbers(leaves: Leaves, numbers: dict[int, complex]) -> Leaves:
    """Python numbers come back from C as arrays, which would widen whatever they meet."""
    return tuple(numbers.get(i, x) for i, x in enumerate(leaves))


class _Call:
    """One call's structures, and its arguments that are not differentiated.

    A graph may keep this for its rule, after the call has returned.
    """

    def __init__(self, fixed: dict[int, Any], arguments: _tree.Structure) -> None:
        self.fixed = fixed
        self.arguments = arguments
        self.result: _tree.Structure | None = None

    def all_arguments(self, leaves: Leaves) -> list[Any]:
        args = list(_tree.unflatten(self.arguments, leaves))
        for position, value in self.fixed.items():
            args.insert(position, value)
        return args

    def result_leaves(self, result: Tree) -> Leaves:
        self.result = self.result or flatten(result)[1]
        return leaves_like("the results of a function and of its custom rule", result, self.result)


class _Custom(Decorator):
    def __init__(self, fun: Callable[..., Tree], nondiff_argnums: Sequence[int] = ()) -> None:
        require_function(type(self).__name__, fun)
        functools.update_wrapper(self, fun)
        self._fun = fun
        self._nondiff_argnums = sorted(set(nondiff_argnums))
        self._rule: Callable[[_Call, Leaves, Leaves], Leaves] | None = None

    def _by_position(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """A rule gets every argument by position, defaults included."""
        try:
            signature = inspect.signature(self._fun)
        except ValueError:  # a built-in function that does not say
            signature = inspect.signature(lambda *args: None)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        if bound.kwargs:
            raise TypeError(
                f"{type(self).__name__}: the arguments {list(bound.kwargs)} must be positional"
            )
        return bound.args

    def __call__(self, /, *args: Any, **kwargs: Any) -> Tree:
        rule, name = self._rule, type(self).__name__
        if rule is None:
            raise TypeError(
                f"{name}: this function has no rule yet; give it one with def{name[-3:]}"
            )
        args = self._by_position(args, kwargs)
        if not all(0 <= i < len(args) for i in self._nondiff_argnums):
            raise TypeError(
                f"{name}: nondiff_argnums is {self._nondiff_argnums}, for {len(args)} arguments"
            )
        fixed = {i: args[i] for i in self._nondiff_argnums}
        if any(type(x) is _core.Array and _core.is_traced(x) for x in flatten(fixed)[0]):
            raise TypeError(
                f"{name}: a traced array is in nondiff_argnums; pass it as an ordinary argument"
            )
        leaves, structure = flatten(tuple(x for i, x in enumerate(args) if i not in fixed))
        call, count, numbers = _Call(fixed, structure), len(leaves), _numbers_among(leaves)
        zeros = {i: type(x)(0) for i, x in numbers.items()}
        outputs = _core.custom_jvp(
            lambda inputs: call.result_leaves(
                self._fun(*call.all_arguments(_with_numbers(inputs, numbers)))
            ),
            lambda both: rule(
                call, _with_numbers(both[:count], numbers), _with_numbers(both[count:], zeros)
            ),
            leaves,
        )
        return _tree.unflatten(call.result or _tree.LEAF, outputs)


class custom_jvp(_Custom):
    """A function whose derivative is given by a rule, which serves forward and reverse mode.

    The arguments in `nondiff_argnums` may be any objects, and are passed to the rule first.
    """

    __module__ = "lanewise"

    def defjvp(self, jvp: Callable[..., tuple[Tree, Tree]]) -> Callable[..., tuple[Tree, Tree]]:
        """Set the rule: `jvp(primals, tangents)` returns the result and its tangent.

        For reverse mode, it must be linear in the tangents.
        """
        require_function("defjvp", jvp)
        self._rule = functools.partial(_jvp_rule, jvp)
        return jvp


def _jvp_rule(jvp: _Rule, call: _Call, primals: Leaves, tangents: Leaves) -> Leaves:
    trees = (_tree.unflatten(call.arguments, leaves) for leaves in (primals, tangents))
    result, tangent = as_pair(
        "a jvp rule must return (result, tangent)", jvp(*call.fixed.values(), *trees)
    )
    return call.result_leaves(result) + call.result_leaves(tangent)


class custom_vjp(_Custom):
    """A function whose derivative is given by a rule for reverse mode.

    The arguments in `nondiff_argnums` may be any objects, and are passed to the backward rule
    first. Forward mode works too, if that rule can be traced.
    """

    __module__ = "lanewise"

    def defvjp(
        self, fwd: Callable[..., tuple[Tree, Tree]], bwd: Callable[..., Sequence[Tree]]
    ) -> None:
        """Set the rule: `fwd(*args)` returns the result and a tree of residuals.

        `bwd(residuals, cotangent)` returns a tuple with a cotangent, or None, for each argument.
        """
        require_function("defvjp", fwd, bwd)
        self._rule = functools.partial(_vjp_rule, fwd, bwd)


def _vjp_rule(fwd: _Rule, bwd: _Rule, call: _Call, primals: Leaves, tangents: Leaves) -> Leaves:
    result, saved = as_pair(
        "a forward rule must return (result, residuals)", fwd(*call.all_arguments(primals))
    )
    outputs = call.result_leaves(result)
    residuals, structure = flatten(saved)
    backward = functools.partial(_backward, bwd, call, structure, _numbers_among(residuals))
    return outputs + _core.custom_linear(backward, residuals, tangents, outputs)


def _backward(
    bwd: _Rule,
    call: _Call,
    residuals: _tree.Structure,
    numbers: dict[int, complex],
    leaves: Leaves,
) -> Leaves:
    count = _tree.leaf_count(residuals)
    cotangent = _tree.unflatten(call.result or _tree.LEAF, leaves[count:])
    found = bwd(
        *call.fixed.values(),
        _tree.unflatten(residuals, _with_numbers(leaves[:count], numbers)),
        cotangent,
    )
    if not isinstance(found, tuple | list) or len(found) != len(call.arguments.children):
        raise TypeError(
            "a backward rule must return a tuple with an entry for each of the "
            f"{len(call.arguments.children)} arguments, but returned {flatten(found)[1]!r}"
        )
    cotangents: list[Any] = []
    for entry, structure in zip(found, call.arguments.children, strict=True):
        what = "custom_vjp: an argument and its cotangent"
        cotangents += (
            [0] * _tree.leaf_count(structure)
            if entry is None
            else leaves_like(what, entry, structure)
        )
    return tuple(cotangents)
