"""The whole registry on a GPU: values, vmap, and both modes of derivative."""

import lanewise as lw
from calculus import assert_trees_close, call, check_derivatives, check_vmap
from test_registry import draw, each_row


def on(gpu, f):
    return lambda *args: f(*(lw.asarray(x).to_device(gpu) for x in args))


@each_row
def test_values(gpu, row, rng):
    args = draw(row, rng)
    results = call(on(gpu, row.f), *args)
    assert_trees_close(results, row.reference(*args))
    assert row.primitive == "to_device" or gpu in {x.device for x in lw.tree.leaves(results)}


@each_row
def test_vmap(gpu, row, rng):
    check_vmap(on(gpu, row.f), lambda: draw(row, rng))


@each_row
def test_derivatives(gpu, row, rng):
    check_derivatives(on(gpu, row.f), draw(row, rng), rng, reverse=row.reverse)
