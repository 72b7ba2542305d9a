"""Scatters in compiled functions write where the table lies, and nobody can tell."""

import pickle
import threading

import numpy as np
import pytest

import lanewise as lw

ROWS, WIDTH = 4096, 8


def address(x):
    return np.asarray(x).ctypes.data


@pytest.fixture
def values(rng):
    return rng.standard_normal((ROWS, WIDTH))


def owned(values):
    return lw.asarray(values, copy=True)


def added(values, indices):
    values = values.copy()
    np.add.at(values, indices, 1.0)
    return values


def bump(table, indices):
    return table.at[indices].add(1.0)


@pytest.mark.parametrize("donated", [(), 0])
def test_a_loop_keeps_its_table_where_it_is(values, donated):
    step, table = lw.jit(bump, donate_argnums=donated), owned(values)
    home = address(table)
    for i in range(4):
        indices = np.array([i, 7, 7, -1])
        table, values = step(table, indices), added(values, indices)
        assert address(table) == home
    np.testing.assert_array_equal(table, values)


def write_and_read(x):
    x[0, 0] = x[0, 0]
    return x


@pytest.mark.parametrize(
    "read",
    [
        np.asarray,
        np.from_dlpack,
        memoryview,
        lambda x: x + 0,
        lambda x: x[:],
        lambda x: x.tolist(),
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: lw.asarray([x])[0],
        lambda x: lw.jit(lambda y: x + y)(0.0),
        lambda x: lw.grad(lambda y: lw.sum(x * y))(lw.ones(x.shape)),
        write_and_read,
    ],
)
def test_an_argument_that_was_borrowed_keeps_its_value(values, read):
    old, indices = owned(values), np.array([3, 3, 9])
    home = address(old)
    new = lw.jit(bump)(old, indices)
    indices[:] = 0
    assert address(new) == home
    new[3] = 5.0
    np.testing.assert_array_equal(read(old), values)
    assert float(new[3, 0]) == 5 and float(new[9, 0]) == values[9, 0] + 1


def test_any_version_may_be_kept_and_read_in_any_order(values, rng):
    step = lw.jit(bump)
    versions = [(owned(values), values)]
    for _ in range(60):
        table, truth = versions[rng.integers(len(versions))]
        indices = rng.integers(-20, 20, 5)
        versions.append((step(table, indices), added(truth, indices)))
        if rng.random() < 0.6:
            np.testing.assert_array_equal(*versions.pop(rng.integers(len(versions))))
    for table, truth in versions:
        np.testing.assert_array_equal(table, truth)


def test_a_result_that_is_dropped_gives_the_memory_back(values):
    table = owned(values)
    home = address(table)
    for _ in range(2):
        assert address(lw.jit(bump)(table, np.array([1]))) == home
    assert address(table) == home
    np.testing.assert_array_equal(table, values)


@pytest.mark.parametrize("donated", [(), 0])
@pytest.mark.parametrize("share", [np.asarray, lambda x: x[:], np.from_dlpack])
def test_memory_that_something_else_sees_is_not_written(values, share, donated):
    table = owned(values)
    view, before = share(table), values.copy()
    step = lw.jit(bump, donate_argnums=donated)
    for given in table, values:
        np.testing.assert_array_equal(step(given, np.array([1])), added(before, [1]))
    np.testing.assert_array_equal(view, before)
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("donated", [(), 0])
@pytest.mark.parametrize("other", [lambda t: t, lambda t: t * 2 + 1, lambda t: t.T, lw.sum])
def test_a_table_that_is_read_later_is_not_written(values, other, donated):
    f = lw.jit(lambda t, i: (bump(t, i), other(t)), donate_argnums=donated)
    new, rest = f(owned(values), np.array([2]))
    np.testing.assert_array_equal(new, added(values, [2]))
    np.testing.assert_array_equal(rest, other(owned(values)))


def test_an_error_after_the_update_leaves_the_argument_as_it_was(values):
    def fail(table, indices):
        table = bump(table, indices)
        lw.check(table[1, 0] > 100, "too small")
        return table

    table = owned(values)
    with pytest.raises(ValueError, match="too small"):
        lw.jit(fail)(table, np.array([1]))
    np.testing.assert_array_equal(table, values)


def test_threads_may_update_one_table_each_for_itself(values):
    table, step, results = owned(values), lw.jit(bump), []

    def work(seed):
        for indices in np.random.default_rng(seed).integers(0, ROWS, (30, 1000)):
            results.append(np.array_equal(step(table, indices), added(values, indices)))

    workers = [threading.Thread(target=work, args=(i,)) for i in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert results == [True] * 90
    np.testing.assert_array_equal(table, values)


def test_a_table_on_a_device_is_borrowed_and_rebuilt(values, gpu):
    values = values.astype(np.float32)
    old = lw.asarray(values, device=gpu)
    new = lw.jit(bump)(old, lw.asarray([1, 1, 5], device=gpu))
    np.testing.assert_array_equal(new.to_device("cpu"), added(values, [1, 1, 5]))
    np.testing.assert_array_equal(old.to_device("cpu"), values)


@pytest.mark.parametrize("count", [1, 3])
def test_regions_that_share_a_dispatch_give_what_they_would_alone(rng, threads, count):
    def f(arrays, matrices):
        firsts = [lw.tanh(x) * 2 + 1 for x in arrays]
        turned = [lw.reshape(x.T, (-1,)) for x in firsts]
        sums = [lw.sum(x * x, axis=-1) for x in firsts]
        return firsts, [x * 3 - 1 for x in turned], sums, lw.linalg.inv(matrices + 9) * 2

    threads(count)
    shapes = [(0, 3), (1, 1), (300, 70), (5, 7), (40, 2000), (20_000, 3), (300, 70), (300, 70)]
    arguments = [rng.standard_normal(shape) for shape in shapes], rng.standard_normal((500, 3, 3))
    arguments[0][-1] = np.asfortranarray(arguments[0][-1])
    compiled, eager = lw.jit(f)(*arguments), f(*arguments)
    for got, wanted in zip(lw.tree.leaves(compiled), lw.tree.leaves(eager), strict=True):
        np.testing.assert_array_equal(got, wanted)
