"""Walks the whole registry: values, vmap, and both modes of derivative to second order."""

import re

import pytest

import lanewise as lw
from calculus import assert_trees_close, call, check_derivatives, check_vmap, leaves
from lanewise import _core
from primitive_table import NEEDS_SYMBOLS, ROWS, USE_A_QUEUE

HAS_JVP = dict(_core.primitives())
each_row = pytest.mark.parametrize("row", ROWS, ids=[row.primitive for row in ROWS])


def draw(row, rng):
    return leaves([argument(rng) for argument in row.arguments])


def test_every_primitive_has_a_row():
    assert {row.primitive for row in ROWS} | NEEDS_SYMBOLS | USE_A_QUEUE == set(HAS_JVP)


@each_row
def test_the_row_uses_its_primitive_which_has_its_rule(row, rng):
    text = str(lw.make_graph(row.f)(*draw(row, rng)))
    uses = re.findall(rf"^\s*(?:(%.*) = )?{row.primitive}\b", text, re.MULTILINE)
    assert uses
    if any(re.search("float|complex", results) for results in uses):
        assert HAS_JVP[row.primitive]


@each_row
def test_values(row, rng):
    args = draw(row, rng)
    assert_trees_close(call(row.f, *args), row.reference(*args))


@each_row
def test_vmap(row, rng):
    check_vmap(row.f, lambda: draw(row, rng))


@each_row
def test_derivatives(row, rng):
    check_derivatives(row.f, draw(row, rng), rng, reverse=row.reverse)


@each_row
def test_derivatives_of_vmap(row, rng):
    """The first argument is mapped, and the others are shared."""
    args = draw(row, rng)
    args[0] = leaves(lw.stack([args[0], draw(row, rng)[0], draw(row, rng)[0]]))[0]
    mapped = lw.vmap(row.f, (0,) + (None,) * (len(args) - 1))
    check_derivatives(mapped, args, rng, reverse=row.reverse)
