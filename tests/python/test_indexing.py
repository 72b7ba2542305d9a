"""x[...], assignment and .at, against NumPy."""

import operator
import subprocess
import sys

import numpy as np
import pytest

import lanewise as lw
from samples import DTYPES, INTEGERS, assert_close, assert_same, random_array, scrambled


def random_index(rng, shape):
    """Any mixture of items that NumPy accepts for this shape."""
    while True:
        items, axis = [], 0
        listed = tuple(rng.integers(0, 4, rng.integers(0, 3)))
        while axis < len(shape) and rng.random() < 0.85:
            size, kind = shape[axis], rng.integers(8)
            if kind == 0:
                items.append(rng.choice([None, None, None, True, False]))
                continue
            if kind == 1 and not any(item is ... for item in items):
                items.append(...)
                axis = rng.integers(axis, len(shape) + 1)
                continue
            if kind == 2:
                mask = rng.random(shape[axis : axis + rng.integers(1, 3)]) < 0.6
                items.append(scrambled(rng, mask))
                axis += mask.ndim
                continue
            if kind == 3 and size:
                items.append(int(rng.integers(-size, size)))
            elif kind in (4, 5) and size:
                own = [n if rng.random() < 0.8 else 1 for n in listed]
                indices = np.asarray(rng.integers(-size, size, own), rng.choice(INTEGERS[:4]))
                is_list = indices.size and rng.random() < 0.3
                items.append(indices.tolist() if is_list else scrambled(rng, indices))
            else:
                ends = [rng.choice([None, int(rng.integers(-6, 7))]) for _ in range(2)]
                items.append(slice(*ends, rng.choice([None, None, 2, -1, -2])))
            axis += 1
        try:
            np.empty(shape)[tuple(items)]
        except IndexError:
            continue
        return tuple(items)


def random_cases(seed, count, dtypes=DTYPES):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        shape = tuple(rng.choice([0, 1, 2, 3, 3, 4, 4, 5, 5], rng.integers(0, 5)))
        x = random_array(rng, shape, rng.choice(dtypes))
        index = random_index(rng, shape)
        part = x[index].shape
        own = [n if rng.random() < 0.7 else 1 for n in part[rng.integers(len(part) + 1) :]]
        yield rng, x, index, random_array(rng, own, x.dtype)


def assigned(x, index, value):
    """NumPy does not promise that the last of repeated indices wins, but one by one it does."""
    places = np.arange(x.size).reshape(x.shape)[index]
    flat = x.flatten()
    for place, number in zip(places.flat, np.broadcast_to(value, places.shape).flat, strict=True):
        flat[place] = number
    return flat.reshape(x.shape)


def added(x, index, value):
    places = np.arange(x.size).reshape(x.shape)[index]
    flat = x.flatten().astype("float32" if x.dtype == "float16" else x.dtype)
    np.add.at(flat, places.ravel(), np.broadcast_to(value, places.shape).ravel())
    return flat.reshape(x.shape).astype(x.dtype)


def address(x):
    return np.asarray(x).ctypes.data


def test_reading():
    for rng, x, index, _ in random_cases(0, 3000):
        assert_same(lw.asarray(scrambled(rng, x))[index], x[index])


def test_writing():
    for rng, x, index, value in random_cases(1, 1500):
        original, value = scrambled(rng, x), scrambled(rng, value)
        borrowed, owned = lw.asarray(original), lw.asarray(x.T, copy=True).T
        assert_same(borrowed.at[index].set(value), assigned(x, index, value))
        assert_same(borrowed.at[index].add(value), added(x, index, value))
        for target in borrowed, owned:
            target[index] = value
            assert_same(target, assigned(x, index, value))
        assert_same(original, x)


def test_traced_arrays_agree_with_a_loop():
    for rng, x, index, value in random_cases(2, 700):
        xs, values = (random_array(rng, (2, *a.shape), x.dtype) for a in (x, value))

        def f(x, value, index=index):
            read, summed = x[index], x.at[index].add(value)
            x = lw.asarray(x)[...]
            x[index] = value
            return read, x, summed

        for axes in (0, 0), (0, None), (None, 0):
            given = [a if axis == 0 else a[0] for a, axis in zip((xs, values), axes, strict=True)]
            results = lw.vmap(f, in_axes=axes)(*map(lw.asarray, given))
            a, b = xs[int(axes[0] == 0), ...], values[int(axes[1] == 0), ...]
            expected = a[index], assigned(a, index, b), added(a, index, b)
            for result, truth in zip(results, expected, strict=True):
                assert_same(result[1], truth)


def test_traced_indices():
    rng = np.random.default_rng(3)
    x = random_array(rng, (4, 5, 6), "float32")
    rows, lists = rng.integers(-4, 4, 7), rng.integers(-6, 6, (7, 3))

    def f(i, j):
        a = lw.asarray(x)
        return a[i], a[i, 1:, j], a[:, [i, 0]], a.at[i, :, j].set(1.0), a.at[..., j].add(2.0)

    results = lw.vmap(f)(rows, lists)
    for k, (i, j) in enumerate(zip(rows, lists, strict=True)):
        expected = x[i], x[i, 1:, j], x[:, [i, 0]]
        expected += assigned(x, (i, slice(None), j), 1), added(x, (..., j), np.float32(2))
        for result, truth in zip(results, expected, strict=True):
            assert_same(result[k], truth)


def test_a_traced_mask_can_be_assigned_one_value():
    x = np.random.default_rng(4).standard_normal((5, 4, 3))

    def f(x):
        y = +x
        y[y < 0] = 0
        y[1:][y[1:, 0] > 0] = 9  # a slice is an array of its own
        y[x[:, 0] > 0, 1:] = [7, 8]
        return y.at[x > 1].add(1)

    assert_same(lw.vmap(f)(x), np.stack([f(lw.asarray(item)) for item in x]))
    with pytest.raises(TypeError, match=r"mask.*depends on values.*lw\.where"):
        lw.vmap(lambda x: x[x > 0])(x)
    with pytest.raises(IndexError, match="dynamic_slice"):
        lw.vmap(lambda i: lw.asarray(x)[i : i + 2])(lw.arange(2))


@pytest.mark.parametrize("width", [(), (3,), (40,), (300,)])
def test_long_lists_keep_their_order_on_threads(width):
    rng = np.random.default_rng(5)
    x = random_array(rng, (200, *width), "float32")
    indices = rng.integers(-200, 200, 600_000 // int(np.prod(width)))
    values = random_array(rng, (len(indices), *width), "float32")
    assert_same(lw.asarray(x)[indices], x[indices])
    last = x.copy()
    places, firsts = np.unique(indices[::-1] % 200, return_index=True)
    last[places] = values[::-1][firsts]
    assert_same(lw.asarray(x).at[indices].set(values), last)
    sums = lw.asarray(x).at[indices].add(values)
    np.add.at(x, indices, values)
    assert_same(sums, x)


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ([0, 3], "index 3 is out of range for axis 0, of size 3"),
        ((None, 0, [-5]), "index -5 is out of range for axis 1, of size 4"),
        (np.array([2**64 - 1], "uint64"), "index 18446744073709551615 is out"),
        (np.array([-(2**63)]), "index -9223372036854775808 is out"),
        (([0, 1], [0, 1, 2]), r"shapes \(2,\) and \(3,\) do not broadcast"),
        ([True, False], r"mask of shape \(2,\) does not match axis 0, of size 3"),
        (np.ones((3, 4, 1), bool), "too many indices"),
        ((None,) * 200, "too many indices"),
        (1.0, "not a float"),
        ("a", "not a str"),
        ({}, "not a dict"),
        ([0, None], "not a list"),
        ([[0], [0, 1]], "not a list"),
        ([0.0], "integers, not float64"),
        (np.float32(1), "integers, not float32"),
        (lw.asarray(1.0), "integers, not float64"),
    ],
)
def test_wrong_indices(index, message):
    x = lw.zeros((3, 4))
    for attempt in (
        lambda: x[index],
        lambda: x.at[index].add(1),
        lambda: operator.setitem(x, index, 1),
    ):
        with pytest.raises(IndexError, match=message):
            attempt()
    assert_same(x, np.zeros((3, 4)))


def test_traced_indices_are_checked():
    for f in (lambda i: lw.zeros((2, 3))[:, i], lambda i: lw.zeros((2, 3)).at[0, i].set(1)[1]):
        with pytest.raises(IndexError, match="index 3 is out of range for axis 1, of size 3"):
            lw.vmap(f)(lw.arange(5))
    with pytest.raises(IndexError, match="index 0 is out of range for axis 0, of size 0"):
        lw.zeros(0)[[0]]
    assert lw.zeros(0)[[]].shape == (0,)


def test_a_branch_that_an_item_does_not_take_is_not_checked():
    table = lw.asarray([5, 6])

    def look_up(i, limit):
        return lw.cond(i < limit, lambda: table.at[i].add(10)[i], lambda: lw.asarray(-1))

    mapped = lw.vmap(look_up, in_axes=(0, None))
    assert mapped(lw.asarray([1, 2**62, 0, 2]), 2).tolist() == [16, -1, 15, -1]
    with pytest.raises(IndexError, match="index 2 is out of range"):
        mapped(lw.asarray([1, 2**62, 0, 2]), 3)


def test_wrong_values():
    x = lw.zeros((3, 4), dtype=lw.int8)
    with pytest.raises(ValueError, match=r"shape \(3,\) does not broadcast.*\(2, 4\)"):
        x[[0, 1]] = [1, 2, 3]
    with pytest.raises(ValueError, match="300 does not fit in int8"):
        x[0] = 300
    with pytest.raises(TypeError, match="imaginary"):
        x[0] = 1j
    with pytest.raises(TypeError, match="would be float64, but the array stays int8"):
        x.at[0].add(0.5)
    with pytest.raises(TypeError, match="/=: the result would be float64"):
        x /= 2
    with pytest.raises(ValueError, match=r"\+=: the result would have shape \(2, 3, 4\)"):
        x += lw.ones((2, 1, 1), dtype=lw.int8)
    with pytest.raises(TypeError, match="cannot delete"):
        del x[0]
    assert_same(x, np.zeros((3, 4), "int8"))


def test_a_change_is_seen_by_that_object_alone():
    watchers = [lambda x: x[:], lambda x: x.reshape(-1), np.asarray, np.from_dlpack, memoryview]
    for watch in watchers:
        for change in (lambda x: operator.setitem(x, 0, 5), lambda x: operator.iadd(x, 5)):
            x = lw.asarray([0, 1, 2])
            watcher = watch(x)
            change(x)
            assert (x[0], watcher.tolist()) == (5, [0, 1, 2])
    stretched = lw.broadcast_to(lw.zeros(2), (2, 2))
    stretched[0, 0] = 1
    assert stretched.tolist() == [[1, 0], [0, 0]]
    x = lw.asarray([2, 0, 1, 3])
    x[x] = x[::-1]
    x[1:] = x[:-1]
    x += x[::-1]
    assert x.tolist() == [4, 1, 1, 4]


@pytest.mark.parametrize("width", [(), (3,), (200,)])
def test_an_unshared_array_is_written_in_place(width):
    x = lw.zeros((5000, *width))
    start = address(x)
    for i in range(1, 20):
        x[i] = x[i - 1]
        x[i] += 1
        x[[0, -1]] = 0
        x[x > 99] = 0
        x *= 1
        assert address(x) == start
    assert_same(x[19], np.full(width, 19.0))


def test_a_transformed_function_leaves_its_arguments_alone():
    def f(x, y):
        x[0] = 9
        y += 1
        return lw.sum(x + y)

    x, y = lw.zeros((2, 2)), lw.zeros(2)
    lw.vmap(f, in_axes=(0, None))(x, y)
    lw.grad(f)(x, y)
    assert (x.tolist(), y.tolist()) == ([[0, 0], [0, 0]], [0, 0])


def test_keeping_a_small_part_does_not_force_a_copy():
    x = lw.ones((5000, 3))
    start, kept = address(x), x[7]
    x[7] = 2
    assert (address(x), kept.tolist()) == (start, [1, 1, 1])


OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"


@pytest.mark.parametrize("name", OPERATORS.split())
def test_operators_in_place(name):
    rng = np.random.default_rng(6)
    f = getattr(operator, f"i{name}")
    for first, second in [("int16",) * 2, ("int8", "int64"), ("float32",) * 2, ("float32", "f8")]:
        for shape in (70, 70), (0, 0):
            x, y = (rng.integers(1, 4, shape).astype(dtype) for dtype in (first, second))
            ours = lw.asarray(x.T, copy=True).T
            try:
                expected = f(x.copy(), y)
            except TypeError:
                with pytest.raises(TypeError):
                    f(ours, y)
                continue
            assert f(ours, y) is ours
            assert_close(ours, expected)
            assert_close(lw.vmap(f)(x[None], y[None])[0], expected)


def test_freeing_a_long_chain_of_borrowed_arrays():
    program = (
        "import numpy as np, weakref, lanewise as lw\n"
        "x = np.zeros(3); first = weakref.ref(x)\n"
        "for _ in range(100_000): x = lw.asarray(np.asarray(x))\n"
        "del x; assert first() is None"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("shape", [(0,), (0, 0), (1, 0), (0, 3)])
def test_an_empty_axis_of_a_mask_matches_any_size(shape):
    x, mask = lw.ones((1, 3)), np.ones(shape, bool)
    assert_same(x[mask], np.ones((1, 3))[mask])
    x[mask] = 2
    assert_same(x, np.ones((1, 3)))
