"""Saved programs over trees. The format, the compiler and the checks are in C."""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _core, _dtypes, _spec, _tree
from ._core import Array
from ._flat import (
    ARRAY_TYPES,
    NUMBER_TYPES,
    FlatFunction,
    Leaves,
    flatten,
    leaves_like,
    require_function,
)
from ._program_trees import describe, leaf_paths, outline, structure_of
from ._spec import Spec
from ._tree import LEAF, Structure
from ._typing import FilePath, Tree

__all__ = ["export", "load_program"]

# The names, the arrays and the groups of some weights.
_Weights: TypeAlias = tuple[tuple[str, ...], Leaves, tuple[str | None, ...]]


def _flat_tuple(count: int) -> Structure:
    return Structure(tuple, None, (LEAF,) * count)


def _read_trees(text: str, input_count: int, output_count: int) -> tuple[Any, Structure, Structure]:
    """The outline of the arguments, their structure, and that of the result."""
    try:
        trees = json.loads(text) or {  # C exports no trees
            "inputs": describe(_flat_tuple(input_count)),
            "outputs": describe(LEAF if output_count == 1 else _flat_tuple(output_count)),
        }
        arguments, result = structure_of(trees["inputs"]), structure_of(trees["outputs"])
        found = arguments.kind, _tree.leaf_count(arguments), _tree.leaf_count(result)
        if found != (tuple, input_count, output_count):
            raise ValueError("they do not have a leaf for each array")
        return outline(trees["inputs"]), arguments, result
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"load_program: the program's trees are corrupt: {error!r}") from None


class Program:
    """A traced function with its weights, from `export` or `load_program`.

    Call it with the arguments by position. It is compiled once for all sizes, at the first call.
    Transforms take it like any function, any thread may call it, and it pickles.
    """

    __slots__ = ("__weakref__", "_arguments", "_handle", "_outline", "_result", "_takes_arrays")

    def __init__(self, handle: object) -> None:
        inputs, outputs, trees, _ = _core.program_signature(handle)
        self._handle = handle
        self._outline, self._arguments, self._result = _read_trees(trees, len(inputs), len(outputs))
        self._takes_arrays = self._arguments == _flat_tuple(len(inputs))

    def __call__(self, /, *args: Any) -> Any:
        if not (self._takes_arrays and ARRAY_TYPES.issuperset(map(type, args))):
            args, structure = flatten(args)
            if structure != self._arguments and outline(describe(structure)) != self._outline:
                what = "the arguments of a program and its specs"
                _tree.require_same(what, structure, self._arguments)
        outputs = _core.run_program(self._handle, args)
        return outputs[0] if self._result is LEAF else _tree.unflatten(self._result, outputs)

    def _specs(self, side: int, structure: Structure) -> Tree:
        described: Any = _core.program_signature(self._handle)[side]
        specs = [Spec(shape, _dtypes.resolve(dtype)) for dtype, shape in described]
        return _tree.unflatten(structure, specs)

    @property
    def input_specs(self) -> Tree:
        """A tuple with a `Spec`, or a tree of them, for each argument."""
        return self._specs(0, self._arguments)

    @property
    def output_specs(self) -> Tree:
        """The result, with a `Spec` in place of each array."""
        return self._specs(1, self._result)

    @property
    def weights(self) -> dict[str, Array]:
        """The weights by name, in the order of the file. They share the program's memory."""
        return {name: array for name, array, _ in _core.program_weights(self._handle)}

    @property
    def groups(self) -> dict[str, list[str]]:
        """The names of the weights in each group, in the order of the file."""
        groups: dict[str, list[str]] = {name: [] for name in _core.program_groups(self._handle)}
        for name, _, group in _core.program_weights(self._handle):
            if group is not None:
                groups[group].append(name)
        return groups

    def save(self, path: FilePath) -> None:
        """Write a `.lw` file. It appears whole, or else an old one stays as it was."""
        _core.save_program(self._handle, os.fsencode(path))

    def verify(self) -> int:
        """Check every array against its checksum, and run the samples. Returns their number.

        An output that differs from the stored one by more than rounding raises ValueError.
        """
        _core.verify_program(self._handle)
        return _core.program_signature(self._handle)[3]

    def __reduce__(self) -> tuple[Callable[[bytes], "Program"], tuple[bytes]]:
        return restore, (_core.program_to_bytes(self._handle),)

    def __repr__(self) -> str:
        return f"<program from {self.input_specs!r} to {self.output_specs!r}>"


def restore(data: bytes) -> Program:
    """What a pickle calls with the bytes of a file, so this name can never change."""
    return Program(_core.program_from_bytes(data))


def load_program(path: FilePath) -> Program:
    """The program in a `.lw` file. Its weights are mapped, not copied.

    While they are in use the file may be replaced or removed, but not written in place.
    """
    return Program(_core.load_program(os.fsencode(path)))


def _assign_groups(
    names: Sequence[str], leaves: Leaves, groups: Mapping[str, Iterable[Any]]
) -> tuple[_Weights, _Weights]:
    """The weights that the function is given, and the grouped arrays that it closes over."""
    chosen: list[str | None] = [None] * len(names)
    captured: dict[int, tuple[str, Any, str]] = {}
    for group, members in groups.items():
        if not isinstance(group, str) or not isinstance(members, list | tuple):
            raise TypeError("export: groups must map each name to a list of names or arrays")
        for position, member in enumerate(members):
            if isinstance(member, str):
                found = [i for i, name in enumerate(names) if f"{name}.".startswith(f"{member}.")]
                if not found:
                    raise ValueError(
                        f"export: group {group!r} has {member!r}, but the weights are {names}"
                    )
            else:
                found = [i for i, leaf in enumerate(leaves) if leaf is member]
            for i in found:
                if chosen[i] not in (None, group):
                    raise ValueError(
                        f"export: weight {names[i]!r} is in the groups {chosen[i]!r} and {group!r}"
                    )
                chosen[i] = group
            entry = f"{group}.{position}", member, group
            if not found and captured.setdefault(id(member), entry)[2] != group:
                raise ValueError(f"export: an array of group {group!r} is in an earlier one too")
    columns: Any = tuple(zip(*captured.values(), strict=True)) or ((), (), ())
    return (tuple(names), leaves, tuple(chosen)), columns


def _parameter_names(f: Callable[..., Any], skipped: int, count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(f).parameters.values())
    except (TypeError, ValueError):  # it has no signature
        parameters = []
    named = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD][skipped:]
    return [named[i] if i < len(named) else f"input{i}" for i in range(count)]


def _distinct(names: Iterable[str], side: str) -> tuple[str, ...]:
    """Keys such as 1 and "1" have one path, and then positions must do."""
    names = tuple(names)
    is_usable = all(names) and len(set(names)) == len(names)
    return names if is_usable else tuple(f"{side}{i}" for i in range(len(names)))


def export(
    f: Callable[..., Tree],
    specs: Sequence[Tree],
    *,
    weights: Tree = None,
    groups: Mapping[str, Sequence[Any]] | None = None,
    samples: Iterable[Sequence[Tree]] = (),
) -> Program:
    """`f`, traced once into a program that can be saved, and then runs without Python.

    specs: a `Spec`, or a tree of them, for each argument. An array stands for its own.
    weights: a tree that `f` takes before those arguments. Its arrays are saved under their paths,
        such as "layers.0.bias". Arrays that `f` closes over are saved too.
    groups: for each group, in the order in which they are to lie in the file, a list of its
        members: paths of weights or of subtrees, or arrays, which `f` may close over.
    samples: tuples of arguments. They are saved with their results, for `verify`.
    """
    require_function("export", f)
    if not isinstance(specs, list | tuple):
        raise TypeError("export: specs must be a list, with an entry for each argument")
    leading = () if weights is None else (weights,)
    spec_leaves, arguments = flatten(tuple(specs))
    weight_leaves, weight_tree = flatten(weights)
    names = [path or "weights" for path in leaf_paths(weight_tree)]
    given, captured = _assign_groups(names, weight_leaves, groups or {})
    samples = list(samples)
    if not all(isinstance(sample, list | tuple) for sample in samples):
        raise TypeError("export: each sample must be a tuple, with an entry for each argument")
    what = "export: a sample and the specs"
    sample_leaves = [x for each in samples for x in leaves_like(what, tuple(each), arguments)]
    flat = FlatFunction(f, flatten((*leading, *specs))[1])

    def with_numbers(leaves: Leaves) -> Leaves:
        """A weight that is a Python number stays one, so that it widens nothing."""
        pairs = zip(weight_leaves, leaves, strict=False)
        kept = [own if type(own) in NUMBER_TYPES else x for own, x in pairs]
        return flat((*kept, *leaves[len(kept) :]))

    def names_and_trees() -> tuple[tuple[str, ...], tuple[str, ...], str]:
        parameters = zip(
            _parameter_names(f, len(leading), len(specs)), arguments.children, strict=True
        )
        inputs = [path for name, tree in parameters for path in leaf_paths(tree, (name,))]
        is_positional = flat.result.kind in (None, tuple, list)
        outputs = list(leaf_paths(flat.result))
        outputs = [f"output{path or 0}" for path in outputs] if is_positional else outputs
        trees = {"inputs": describe(arguments), "outputs": describe(flat.result)}
        text = json.dumps(trees, separators=(",", ":"), allow_nan=False)
        return _distinct(inputs, "input"), _distinct(outputs, "output"), text

    handle = _core.export_program(
        with_numbers,
        _spec.encode(spec_leaves),
        given,
        captured,
        tuple(groups or ()),
        tuple(sample_leaves),
        len(samples),
        names_and_trees,
    )
    return Program(handle)
