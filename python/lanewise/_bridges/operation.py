"""A Lanewise function as one operation of a host framework.

A host's transforms ask for the operation's batched form or its derivative. Each of those is an
operation too, made by our own transform, so they nest to any depth and each is one compiled call.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from .. import _core, _dtypes, _tree
from .._core import Array
from .._derivatives import jvp, vjp
from .._flat import FlatFunction, Leaves, flatten
from .._typing import Tree
from .._vmap import vmap

Marks: TypeAlias = tuple[bool, ...]
Item = TypeVar("Item")

_CACHED_LAYOUTS = 256
_DEFAULT_STREAM = 1  # as DLPack names it; the hosts say 0


class Layout(NamedTuple):
    """An array's dtype, by the name that NumPy gives it, and its shape."""

    dtype: str
    shape: tuple[Any, ...]


def is_inexact(dtype: str) -> bool:
    return dtype.startswith(("float", "bfloat", "complex"))


def pick(items: Iterable[Item], marks: Marks) -> list[Item]:
    return list(itertools.compress(items, marks))


def place(picked: Iterable[Any], marks: Marks, others: Iterable[Any] | None = None) -> list[Any]:
    """The inverse of `pick`. Where there is no mark, it has the item of `others`, or None."""
    chosen = iter(picked)
    rest = itertools.repeat(None) if others is None else others
    return [next(chosen) if mark else other for mark, other in zip(marks, rest, strict=False)]


class Operation:
    """A function of arrays that returns a tree. A host sees the leaves.

    verify: is shown the results of each run, batched ones too, and may raise an error.
    """

    def __init__(
        self, f: Callable[..., Tree], name: str, verify: Callable[[Leaves], None] | None = None
    ) -> None:
        self._f = f
        self._name = name
        self._verify = verify
        self._programs = _core.program_cache()
        self._derived: dict[tuple[Any, ...], Operation] = {}
        #: For a pushforward: whose it is, and which of its inputs have tangents.
        self.origin: tuple[Operation, Marks] | None = None
        self.results_for = functools.lru_cache(_CACHED_LAYOUTS)(self.trace)

    def __repr__(self) -> str:
        return self._name

    def _recipe(self, inputs: Leaves) -> Callable[[], Any]:
        return lambda: (FlatFunction(self._f, flatten(inputs)[1]), None, ())

    def _call(self, inputs: Leaves) -> tuple[tuple[Array, ...], _tree.Structure]:
        return _core.run_compiled(self._programs, False, self._recipe(inputs), inputs)

    def trace(self, inputs: tuple[Layout, ...]) -> tuple[tuple[Layout, ...], _tree.Structure]:
        """The results' layouts and structure. `results_for` is the same, with a cache."""
        found = []

        def note(arrays: Leaves) -> Leaves:
            results, structure = self._call(arrays)
            found.append((tuple(Layout(x.dtype.name, x.shape) for x in results), structure))
            return ()

        _core.make_graph(note, tuple((_dtypes.code_of(dtype), shape) for dtype, shape in inputs))
        if _has_symbols(found[0][0]) and not _has_symbols(inputs):
            raise ValueError(
                f"wrap: {self} has a result whose shape depends on values, but the host must know "
                "it beforehand; pad it to a fixed size"
            )
        return found[0]

    def run(self, inputs: Leaves, results: Leaves, find_stream: Callable[[], int]) -> None:
        """Fill `results`, which are the host's memory, as `inputs` are.

        On a CUDA device the work is ordered as if it were queued on the host's stream: it follows
        what is there, and whatever is queued there later follows it. Nothing waits on the CPU.
        """
        if not results or not results[0].device.startswith("cuda"):
            _core.run_into(self._programs, False, self._recipe(inputs), inputs, results)
        else:
            theirs = find_stream() or _DEFAULT_STREAM
            ours = _core.cuda_stream(results[0].__dlpack_device__()[1])
            _core.order_streams(results[0], theirs, ours)
            try:
                _core.run_into(self._programs, False, self._recipe(inputs), inputs, results)
            finally:  # after an error, too, the host must not reuse memory that queued work needs
                _core.order_streams(results[0], ours, theirs)
        if self._verify:
            self._verify(results)

    def _derive(self, f: Callable[..., Tree], transform: str, *details: Any) -> "Operation":
        key = (transform, *details)
        if key not in self._derived:
            verify = self._verify if transform == "vmap" else None
            self._derived.setdefault(key, Operation(f, f"{transform}({self})", verify))
        return self._derived[key]

    def batched(self, axes: tuple[int | None, ...]) -> "Operation":
        """Mapped over these axes of the inputs. Every result has the new axis first."""
        return self._derive(vmap(lambda *items: self._call(items)[0], axes), "vmap", axes)

    def _of_active(self, inputs: Leaves, active: Marks) -> Callable[..., list[Array]]:
        """The inexact results, as a function of the active inputs."""

        def f(*values: Array) -> list[Array]:
            results = self._call(tuple(place(values, active, inputs)))[0]
            return [x for x in results if is_inexact(x.dtype.name)]

        return f

    def pushforward(self, active: Marks) -> "Operation":
        """From the inputs and the tangents of the active ones, to those of the inexact results."""

        def f(*args: Array) -> Tree:
            inputs, primals = args[: len(active)], pick(args, active)
            tangents = [
                t.astype(x.dtype) for t, x in zip(args[len(active) :], primals, strict=True)
            ]
            return jvp(self._of_active(inputs, active), primals, tangents)[1]

        derivative = self._derive(f, "jvp", active)
        derivative.origin = self, active
        return derivative

    def pullback(self, active: Marks, given: Marks, is_adjoint: bool) -> "Operation":
        """From the inputs and the cotangents of some inexact results, to those of the active ones.

        PyTorch applies the adjoint of the derivative, as we do. JAX applies its transpose, which is
        the adjoint between two conjugations.
        """

        def convert(cotangents: Sequence[Array]) -> list[Array]:
            return [x if is_adjoint else x.conj() for x in cotangents]

        def f(*args: Array) -> Tree:
            of_active = self._of_active(args[: len(active)], active)
            _, pull = vjp(lambda *values: pick(of_active(*values), given), *pick(args, active))
            return convert(pull(convert(args[len(active) :])))

        return self._derive(f, "vjp", active, given, is_adjoint)


def _has_symbols(layouts: Iterable[Layout]) -> bool:
    return any(isinstance(size, _core.Dim) for _, shape in layouts for size in shape)
