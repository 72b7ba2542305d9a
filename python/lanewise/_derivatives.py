"""Derivatives of functions of trees. The transforms themselves are in C, and see flat tuples."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _tree, tree
from ._core import Array
from ._flat import FlatFunction, as_pair, call_shielded, flatten, leaves_like, require_function
from ._transformed import Transformed
from ._typing import Tree

Positions = int | Sequence[int]


def stop_gradient(x: Tree) -> Tree:
    """The same arrays, with a derivative of zero."""
    return tree.map(_core.stop_gradient, x)


class _WithoutAux:
    """A function that returns `(result, aux)`, as one that returns the result and keeps the aux."""

    def __init__(self, f: Callable[..., Any]) -> None:
        self._f = f
        self.aux: Tree = None

    def __call__(self, *args: Any) -> Tree:
        demand = "with has_aux=True the function must return a pair (result, aux)"
        result, aux = as_pair(demand, self._f(*args))
        self.aux = tree.map(lambda x: _core.outside_derivative(x) if type(x) is Array else x, aux)
        return result


def jvp(
    f: Callable[..., Any],
    primals: Sequence[Tree],
    tangents: Sequence[Tree],
    *,
    has_aux: bool = False,
) -> Any:
    """Forward mode: `(f(*primals), its derivative along tangents)`.

    `primals` and `tangents` are tuples with an entry for each argument, of the same structures,
    dtypes and shapes. With `has_aux`, `f` returns `(result, aux)`, and `aux` comes third.
    """
    require_function("jvp", f)
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError("jvp: primals and tangents must be tuples, as in jvp(f, (x,), (dx,))")
    leaves, structure = flatten(tuple(primals))
    steps = leaves_like("jvp: the primals and the tangents", tuple(tangents), structure)
    without_aux = _WithoutAux(f)
    flat = FlatFunction(without_aux if has_aux else f, structure)
    both = _core.jvp(flat, leaves, steps)
    half = len(both) // 2
    pair = flat.unflatten(both[:half]), flat.unflatten(both[half:])
    return (*pair, without_aux.aux) if has_aux else pair


def vjp(f: Callable[..., Any], *primals: Tree, has_aux: bool = False) -> Any:
    """Reverse mode: `(f(*primals), pullback)`.

    `pullback(cotangent)` takes a tree like the result, and returns a tuple with the cotangent of
    each argument. With `has_aux`, `f` returns `(result, aux)`, and `aux` comes third.
    """
    require_function("vjp", f)
    leaves, structure = flatten(primals)
    without_aux = _WithoutAux(f)
    flat = FlatFunction(without_aux if has_aux else f, structure)
    outputs, linear = _core.vjp(flat, leaves)
    result_structure = flat.result

    def pullback(cotangent: Tree) -> Tree:
        cotangents = leaves_like("vjp: the result and the cotangent", cotangent, result_structure)
        return _tree.unflatten(structure, _core.pull_back(linear, cotangents))

    pair = flat.unflatten(outputs), pullback
    return (*pair, without_aux.aux) if has_aux else pair


class _Derivative(Transformed):
    """A derivative by some of a function's positional arguments."""

    __slots__ = ("_argnums", "_has_aux", "_name")

    def __init__(self, name: str, f: Callable[..., Any], argnums: Positions, has_aux: bool) -> None:
        require_function(name, f)
        self.__wrapped__ = f
        self._name = name
        self._argnums = argnums
        self._has_aux = has_aux

    def __repr__(self) -> str:
        return f"<{self._name} of {self.__wrapped__!r}>"

    def _positions(self, count: int) -> list[int]:
        given = self._argnums if isinstance(self._argnums, Sequence) else [self._argnums]
        positions = [i % count for i in map(operator.index, given) if -count <= i < count]
        if len(set(positions)) != len(given):
            raise TypeError(
                f"{self._name}: argnums={self._argnums} must name different arguments, of the "
                f"{count} that were passed by position"
            )
        return positions

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        positions = self._positions(len(args))

        def of_chosen(*chosen: Tree) -> Any:
            replaced = dict(zip(positions, chosen, strict=True))
            return call_shielded(
                self.__wrapped__, [replaced.get(i, x) for i, x in enumerate(args)], kwargs
            )

        leaves, structure = flatten(tuple([args[i] for i in positions]))

        def like_arguments(derivatives: Sequence[Array]) -> Tree:
            trees = _tree.unflatten(structure, derivatives)
            return trees if isinstance(self._argnums, Sequence) else trees[0]

        without_aux = _WithoutAux(of_chosen)
        flat = FlatFunction(without_aux if self._has_aux else of_chosen, structure)
        if self._name.startswith("jac"):
            blocks = _core.jacobian(flat, leaves, self._name == "jacrev")
            rows = (
                blocks[i * len(leaves) :][: len(leaves)]
                for i in range(_tree.leaf_count(flat.result))
            )
            derivative = flat.unflatten([like_arguments(row) for row in rows])
        else:
            value, *gradients = _core.value_and_grad(lambda x: _only_loss(flat, x), leaves)
            derivative = like_arguments(gradients)
            if self._name == "value_and_grad":
                return ((value, without_aux.aux) if self._has_aux else value), derivative
        return (derivative, without_aux.aux) if self._has_aux else derivative


def _only_loss(flat: FlatFunction, leaves: Sequence[Array]) -> tuple[Any, ...]:
    outputs = flat(leaves)
    if flat.result is not _tree.LEAF:
        raise TypeError(
            f"grad: the function must return one scalar, but returned {flat.result!r}; to return "
            "(loss, other values), pass has_aux=True"
        )
    return outputs


def grad(
    f: Callable[..., Any], argnums: Positions = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the gradient of `f`, which returns a real scalar.

    The gradient has the structure of the argument `argnums`; a tuple of positions gives a tuple.
    For complex `z`, `z - rate * grad(f)(z)` descends. With `has_aux`, `f` returns `(loss, aux)`,
    and this returns `(gradient, aux)`.
    """
    return _Derivative("grad", f, argnums, has_aux)


def value_and_grad(
    f: Callable[..., Any], argnums: Positions = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Like `grad`, but the function returns `(what f returns, gradient)`."""
    return _Derivative("value_and_grad", f, argnums, has_aux)


def jacfwd(
    f: Callable[..., Any], argnums: Positions = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the Jacobian of `f` by forward mode, which suits few inputs.

    Each leaf of the result is replaced by a tree like the argument. A block has the axes of the
    result and then those of the argument.
    """
    return _Derivative("jacfwd", f, argnums, has_aux)


def jacrev(
    f: Callable[..., Any], argnums: Positions = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The same as `jacfwd`, by reverse mode, which suits few outputs."""
    return _Derivative("jacrev", f, argnums, has_aux)


def hessian(
    f: Callable[..., Any], argnums: Positions = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the second derivatives of `f`: `jacfwd` of `jacrev`."""
    return jacfwd(jacrev(f, argnums, has_aux), argnums, has_aux)
