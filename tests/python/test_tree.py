"""lw.tree."""

import dataclasses
import re
from collections import OrderedDict, defaultdict, namedtuple

import numpy as np
import pytest

import lanewise as lw

Pair = namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True)
class Line:
    slope: object
    offset: object


NESTED = {"b": [1, (2, None)], "a": Pair(3, Line(4, OrderedDict(z=5, y=defaultdict(int, k=6))))}


def test_flatten_and_unflatten_are_inverses():
    leaves, structure = lw.tree.flatten(NESTED)
    assert leaves == lw.tree.leaves(NESTED) == [3, 4, 5, 6, 1, 2]
    assert lw.tree.unflatten(structure, iter(leaves)) == NESTED
    assert hash(structure) == hash(lw.tree.flatten(lw.tree.map(str, NESTED))[1])
    assert lw.tree.leaves(None) == []
    assert lw.tree.leaves("text") == ["text"]


def test_map():
    total = lw.tree.map(lambda a, b, c: a + b * c, NESTED, NESTED, NESTED)
    assert lw.tree.leaves(total) == [12, 20, 30, 42, 2, 6]
    assert isinstance(total["a"].right, Line)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ((1, 2), [1, 2], "at the root the first has tuple of length 2 and the second has list"),
        ([0, (1, 2)], [0, (1,)], "at [1] the first has tuple of length 2"),
        ({"w": {"a": 1}}, {"w": {"b": 1}}, "at ['w'] the first has dict with the keys ('a',)"),
        (Pair(1, Line(2, 3)), Pair(1, Line(2, None)), "at .right.offset the first has a leaf"),
        (defaultdict(int, k=1), defaultdict(int, k=[]), "at ['k'] the first has a leaf"),
    ],
)
def test_mismatched_trees(first, second, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        lw.tree.map(max, first, first, second)
    assert str(caught.value).startswith("tree.map: trees 1 and 3 must have the same tree structure")
    assert all(repr(lw.tree.flatten(tree)[1]) in str(caught.value) for tree in (first, second))


def test_unflatten_checks_its_arguments():
    leaves, structure = lw.tree.flatten((1, 2))
    for wrong in ([1], [1, 2, 3]):
        with pytest.raises(ValueError, match=f"takes 2 leaves, not {len(wrong)}"):
            lw.tree.unflatten(structure, wrong)
    with pytest.raises(TypeError, match="first argument must be a structure"):
        lw.tree.unflatten(leaves, structure)


def test_a_registered_class_passes_through_transforms():
    class Measured:
        def __init__(self, value, unit):
            self.value, self.unit = value, unit

    lengths = Measured(np.arange(3.0), "m")
    assert lw.tree.leaves(lengths) == [lengths]
    lw.tree.register(Measured, lambda m: ([m.value], m.unit), lambda unit, v: Measured(*v, unit))
    areas = lw.vmap(lambda m: Measured(m.value * m.value, m.unit + "2"))(lengths)
    assert (areas.value.tolist(), areas.unit) == ([0, 1, 4], "m2")
    with pytest.raises(ValueError, match=r"Measured\['m'\].*Measured\['m2'\]"):
        lw.tree.map(lw.add, lengths, areas)


def test_register_checks_its_arguments():
    with pytest.raises(ValueError, match="dict is a container already"):
        lw.tree.register(dict, list, list)
    with pytest.raises(TypeError, match="expected a class"):
        lw.tree.register(Line(1, 2), list, list)
    with pytest.raises(TypeError, match="must be functions"):
        lw.tree.register(Line, None, None)
