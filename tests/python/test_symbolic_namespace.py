"""Every public function, traced once with symbolic sizes, does what it does eagerly."""

import numpy as np
import pytest

import lanewise as lw
from symbolic_table import REFUSED, ROWS, WITHOUT_SIZES, function

N, M = lw.Dim("n"), lw.Dim("m")
SPECS = [lw.Spec(shape, lw.float64) for shape in [(N, M), (N,), (N, N)]]
FEWER_SIZES = [(0, 2), (1, 1), (2, 0), (5, 2), (5, 5)]
SIZES = [*FEWER_SIZES, (0, 0), (1, 5), (2, 1)]
EVERY_ROW = {f: name for name, rows in ROWS.items() for f in rows}
SHARED_SHAPES = {f: name for f, name in EVERY_ROW.items() if name != "dim_from"}
each_row = pytest.mark.parametrize("row", EVERY_ROW, ids=list(EVERY_ROW.values()))


def of_arrays(row):
    return lambda x, v, a: row(x=x, v=v, a=a, n=x.shape[0], m=x.shape[1])


def draw(rng, n, m, batch):
    return [lw.asarray(rng.standard_normal(batch + shape)) for shape in [(n, m), (n,), (n, n)]]


def assert_alike(traced, eager, rng, sizes, batch=()):
    """Where eager code has no answer, as for the maximum of nothing, neither has the graph."""
    answers = 0
    for n, m in sizes:
        arguments = draw(rng, n, m, batch)
        try:
            wanted = lw.tree.leaves(eager(*arguments))
        except (ValueError, IndexError) as error:
            with pytest.raises(type(error)):
                traced(*arguments)
            continue
        answers += 1
        for ours, theirs in zip(lw.tree.leaves(traced(*arguments)), wanted, strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), (n, m)
            tolerance = 1e-6 if ours.dtype == lw.float32 else 1e-11
            if np.asarray(ours).tobytes() != np.asarray(theirs).tobytes():
                assert ours.dtype != lw.bool and not lw.isdtype(ours.dtype, "integral"), (n, m)
                np.testing.assert_allclose(
                    ours, theirs, rtol=tolerance, atol=tolerance, err_msg=f"{n, m}"
                )
    assert answers >= 2


def test_the_table_has_every_function():
    names = [
        *lw.__all__,
        *(f"{m}.{name}" for m in ("linalg", "random") for name in getattr(lw, m).__all__),
    ]
    functions = {
        name for name in names if callable(function(name)) and not isinstance(function(name), type)
    }
    assert functions - {*ROWS, *REFUSED, *WITHOUT_SIZES.split()} == set()


@each_row
def test_values(row, rng):
    traces = []

    def counted(*arrays):
        traces.append(None)
        return of_arrays(row)(*arrays)

    assert_alike(lw.jit(counted, specs=SPECS), of_arrays(row), rng, SIZES)
    assert len(traces) == 1


def gradient_of(f):
    def loss(*arrays):
        results = [
            y
            for y in lw.tree.leaves(f(*arrays))
            if lw.isdtype(y.dtype, ("real floating", "complex floating"))
        ]
        return sum((lw.sum(lw.sin(lw.real(y))) for y in results), 0 * lw.sum(arrays[0]))

    return lw.grad(loss, (0, 1, 2))


@each_row
def test_gradients(row, rng):
    """Both with the derivative traced, and of the graph as it runs."""
    f = of_arrays(row)
    assert_alike(lw.jit(gradient_of(f), specs=SPECS), gradient_of(f), rng, FEWER_SIZES)
    assert_alike(gradient_of(lw.jit(f, specs=SPECS)), gradient_of(f), rng, FEWER_SIZES)


@pytest.mark.parametrize("row", SHARED_SHAPES, ids=list(SHARED_SHAPES.values()))
def test_batches(row, rng):
    """With a symbolic batch, of the graph as it runs, and as the body of a loop."""
    f, b = of_arrays(row), lw.Dim("b")
    specs = [lw.Spec((b, *spec.shape), spec.dtype) for spec in SPECS]

    def looped(*arrays):
        return lw.scan(lambda _, item: (None, f(*item)), None, arrays)[1]

    for traced in [
        lw.jit(lw.vmap(f), specs=specs),
        lw.vmap(lw.jit(f, specs=SPECS)),
        lw.jit(looped, specs=specs),
    ]:
        assert_alike(traced, lw.vmap(f), rng, FEWER_SIZES, batch=(2,))


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_traced_says_why(name):
    row, message = REFUSED[name]
    with pytest.raises((TypeError, ValueError), match=message):
        lw.make_graph(of_arrays(row))(*SPECS)
