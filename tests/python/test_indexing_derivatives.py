"""Derivatives of indexing, sorting and running totals, against differences and closed forms."""

import numpy as np
import pytest

import lanewise as lw
from samples import assert_same, random_array

ROWS, COLUMNS = np.array([[2, 0], [2, -1]]), np.array([1, 1])
MASK = np.arange(12).reshape(3, 4) % 5 < 2


def changed(x, y):
    x = +x
    x[1] = y * x[0]
    x[:, ::2] *= y[:2]
    x[MASK] = y[0]
    x -= x[::-1]
    return x


FUNCTIONS = {
    "rows": lambda x, y: x[ROWS] * y,
    "columns": lambda x, y: x[:, ROWS],
    "elements": lambda x, y: x[ROWS, COLUMNS],
    "mask": lambda x, y: x[MASK],
    "along": lambda x, y: lw.take_along_axis(x[:1], ROWS, axis=1),
    "block": lambda x, y: lw.dynamic_slice(x, (1, -3), (2, 2)),
    "set rows": lambda x, y: x.at[ROWS].set(y * ROWS[..., None] + [[[0], [1]], [[2], [3]]] * y),
    "set elements": lambda x, y: x.at[ROWS, COLUMNS].set(y.reshape(2, 2)),
    "set columns": lambda x, y: x.at[:, ROWS].set(y.reshape(2, 2)),
    "set constant": lambda x, y: x.at[ROWS].set(1.0),
    "add": lambda x, y: x.at[ROWS, COLUMNS].add(y.reshape(2, 2)),
    "add to constant": lambda x, y: lw.ones(3, dtype=y.dtype).at[ROWS.ravel()].add(y),
    "changed": changed,
    "sort": lambda x, y: lw.sort(x, axis=0, descending=True),
    "repeat": lambda x, y: lw.repeat(x, [2, 0, 3], axis=0),
    "sums": lambda x, y: lw.cumulative_sum(x, axis=0, include_initial=True),
    "products": lambda x, y: lw.cumulative_prod(x * y, axis=1) + lw.cumulative_prod(x, axis=0),
}


def check_first_order(rng, f, primals):
    tangents = tuple(random_array(rng, p.shape, p.dtype) for p in primals)
    value, tangent = map(np.asarray, lw.jvp(f, primals, tangents))
    ahead, behind = (
        np.asarray(f(*(lw.asarray(p + h * t) for p, t in zip(primals, tangents, strict=True))))
        for h in (1e-6, -1e-6)
    )
    np.testing.assert_allclose(tangent, (ahead - behind) / 2e-6, rtol=1e-5, atol=1e-6)
    cotangent = random_array(rng, value.shape, value.dtype)
    pulled = lw.vjp(f, *primals)[1](cotangent)
    backward = sum(np.vdot(np.asarray(g), t).real for g, t in zip(pulled, tangents, strict=True))
    np.testing.assert_allclose(backward, np.vdot(cotangent, tangent).real, rtol=1e-10)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_to_second_order_and_under_vmap(name, dtype):
    rng = np.random.default_rng(0)
    f = FUNCTIONS[name]
    x, y = random_array(rng, (2, 3, 4), dtype), random_array(rng, (2, 4), dtype)
    gradient = lw.grad(lambda x, y: lw.sum(lw.abs(f(x, y) + 3) ** 2), argnums=(0, 1))
    check_first_order(rng, f, (x[0], y[0]))
    check_first_order(rng, lambda x, y: lw.add(*gradient(x, y)), (x[0], y[0]))
    check_first_order(rng, lw.vmap(f, in_axes=(0, None)), (x, y[0]))
    check_first_order(rng, lw.vmap(f, in_axes=(None, 0)), (x[0], y))


def test_indices_that_differ_by_item():
    rng = np.random.default_rng(1)
    indices = rng.integers(-3, 3, (6, 4))

    def f(x, y):
        return lw.vmap(lambda i: x.at[i, 1].set(y)[i[:2]] + x[:, i].sum())(indices)

    check_first_order(rng, f, (rng.standard_normal((3, 4)), rng.standard_normal(4)))


def test_products_are_right_at_zeros():
    def last(x):
        return lw.cumulative_prod(x)[-1]

    assert lw.grad(last)(lw.asarray([2.0, 0.0, 3.0])).tolist() == [0, 6, 0]
    assert lw.hessian(last)(lw.asarray([0.0, 0.0, 3.0])).tolist() == [[0, 3, 0], [3, 0, 0], [0] * 3]


def test_shapes_may_depend_on_data_under_grad():
    def f(x):
        return lw.sum(x[x > 0] ** 2) + lw.sum(lw.unique_values(x)) + x[lw.nonzero(x)][0]

    assert lw.grad(f)(lw.asarray([0.0, 3.0, -1.0, 3.0])).tolist() == [1, 8, 1, 6]


def test_half_precision_gradients_accumulate_in_float32():
    gradient = lw.grad(lambda x: lw.sum(x[np.zeros(4096, int)]))(lw.ones(2, dtype=lw.float16))
    assert_same(gradient, np.array([4096, 0], "float16"))


def test_a_shared_table_gets_one_gradient():
    """One for each item would take 640 GB."""
    indices = np.arange(100_000)[:, None] // [1, 2]

    def loss(table):
        return lw.sum(lw.vmap(lambda i: lw.sum(table[i]))(indices))

    gradient = lw.grad(loss)(lw.zeros((100_000, 8)))
    assert_same(gradient[:, 3], np.bincount(indices.ravel()).astype(float))
