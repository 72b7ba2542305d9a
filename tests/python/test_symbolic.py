"""How symbolic sizes get their values, and what is checked when a function runs."""

import itertools

import numpy as np
import pytest

import lanewise as lw
from memory import needs_peak_memory, peak_megabytes

a, b, c = lw.Dim("a"), lw.Dim("b"), lw.Dim("c")
COUNT = lw.Spec((), lw.int64)


def vector(size, dtype=lw.float64):
    return lw.Spec((size,), dtype)


def on_vectors(f, *sizes):
    """A function of the vectors' lengths. Each counts from 1."""
    jitted = lw.jit(f, specs=[vector(size) for size in sizes])
    return lambda *lengths: jitted(*(np.arange(1.0, n + 1) for n in lengths))


def test_one_trace_serves_every_length():
    shapes = []

    def sum_of_squares(x):
        shapes.append(x.shape)
        return lw.sum(x * x)

    f = on_vectors(sum_of_squares, a)
    assert [f(n).item() for n in range(201)] == [n * (n + 1) * (2 * n + 1) / 6 for n in range(201)]
    assert shapes == [(a,)]


# Inputs


@pytest.mark.parametrize(
    ("sizes", "lengths"),
    [
        ((2 * a, b + 1), (6, 6)),
        ((a + b, a), (8, 3)),
        ((a * b, b + c, 3 * c - 1), (15, 7, 5)),
        ((10 - a, b + a // 2, a * a), (7, 6, 9)),
    ],
)
def test_symbols_are_solved_from_shapes(sizes, lengths):
    assert on_vectors(lambda *_: lw.asarray([a, b]), *sizes)(*lengths).tolist() == [3, 5]


@pytest.mark.parametrize(
    ("sizes", "lengths", "message"),
    [
        ((lw.Dim("n", max=4),), (5,), "size n is 5, but its maximum is 4"),
        ((lw.Dim("n", min=2),), (1,), "size n is 1, but its minimum is 2"),
        ((a + 1,), (0,), "size a is -1, but its minimum is 0"),
        ((2 * a,), (5,), r"\(2\*a,\), but is .* \(5,\).* would have 4 with a = 2"),
        ((a, a), (2, 3), "input 1 .* would have 2 with a = 2"),
        ((a + b,), (5,), "size [ab] cannot be solved from"),
        ((a // 2,), (5,), "size a cannot be solved from a//2"),
        ((a, a * b), (0, 1), "size b cannot be solved from"),
        (
            (a, 3),
            (1, 4),
            r"input 1 must be float64 of shape \(3,\), but is float64 of shape \(4,\)",
        ),
    ],
)
def test_an_input_that_does_not_fit(sizes, lengths, message):
    with pytest.raises(ValueError, match=message):
        on_vectors(lambda *xs: xs, *sizes)(*lengths)


def test_inputs_are_counted_alike_under_a_transform():
    f = lw.jit(lw.sum, specs=[vector(lw.Dim("n", max=1))])
    for call in [f, lw.grad(f), lw.jit(f)]:
        with pytest.raises(ValueError, match="input 0 must be"):
            call(np.ones(2))


def test_a_size_that_no_input_has():
    with pytest.raises(ValueError, match="size b has no value"):
        on_vectors(lambda x: lw.ones(b), a)(2)
    assert on_vectors(lambda x, y: y.reshape(-1, 1), a, a * b)(0, 0).shape == (0, 1)
    with pytest.raises(ValueError, match="size b has no value"):
        on_vectors(lambda x, y: y.reshape(a, b), a, a * b)(0, 0)
    with pytest.raises(ValueError, match="size b has no value"):
        lw.scan(lambda s, _: (s + b, None), 0, length=2)


def test_a_symbolic_size_of_1_does_not_stretch():
    add = on_vectors(lw.add, a, b)
    assert add(1, 1).tolist() == [2]
    for lengths in [(1, 3), (3, 1)]:
        with pytest.raises(ValueError, match="add needs a == b, but that would be"):
            add(*lengths)


def test_a_divisor_must_be_positive():
    with pytest.raises(ValueError, match="divided by b, which must be positive but is 0"):
        on_vectors(lambda *_: lw.ones(a // b), a, b)(4, 0)


def test_a_size_in_a_formula_widens_nothing():
    mean = lw.jit(lambda x: lw.sum(x) / x.shape[0], specs=[vector(a, lw.float32)])
    assert mean(np.float32([1, 2])).dtype == lw.float32
    shift = lw.jit(lambda x: np.int8([1]) + x.shape[0], specs=[vector(a)])
    assert (shift(np.ones(5)).dtype, shift(np.ones(5)).item()) == (lw.int8, 6)
    with pytest.raises(ValueError, match="add needs a <= 127, but that would be 300 <= 127"):
        shift(np.ones(300))


def test_shifted_slices_have_one_length():
    stencil = lw.make_graph(lambda x: x[2:] - 2 * x[1:-1] + x[:-2])(vector(a))
    assert "check_sizes" not in stencil.ops

    def shrink(x):
        for _ in range(300):
            x = x[1:]
        return x

    assert on_vectors(shrink, a)(302).tolist() == [301, 302]


def test_one_graph_runs_into_another_with_other_sizes():
    inner = lw.jit(lambda x: x.reshape(a, 2) * a, specs=[vector(2 * a)])
    outer = on_vectors(lambda x, y: (inner(lw.concat([x, x])), inner(y)), b, a)
    assert [y.tolist() for y in outer(1, 4)] == [[[1, 1]], [[2, 4], [6, 8]]]
    with pytest.raises(ValueError, match="where a = 3"):
        outer(1, 3)


def test_a_jitted_function_takes_whatever_sizes_its_caller_has():
    inner = lw.jit(lambda x, k: x * k + x.shape[0])
    outer = lw.jit(lambda x: inner(x[::2], x.shape[0]), specs=[vector(a, lw.float32)])
    found = outer(np.float32([1, 2, 3]))
    assert (found.tolist(), found.dtype) == ([5, 11], inner(np.float32([1]), 3).dtype)


# check


def test_a_proved_check_is_dropped():
    def f(x):
        lw.check(x.shape[0] % 4 < 4)
        lw.check(True)
        return x

    assert lw.make_graph(f)(vector(a)).ops == []


@pytest.mark.parametrize(
    ("condition", "holds", "fails", "message"),
    [
        (a <= 3, 3, 4, "a <= 3, but that would be 4 <= 3, where a = 4"),
        (a > 1, 2, 1, "a > 1, but that would be 1 > 1"),
        (~(a == 2), 3, 2, "a != 2, but that would be 2 != 2"),
        (a % 4 == 0, 8, 6, "a%4 == 0, but that would be 2 == 0, where a = 6"),
    ],
)
def test_a_failed_check_names_the_size(condition, holds, fails, message):
    f = on_vectors(lambda x: (lw.check(condition, "my words"), x)[1], a)
    assert f(holds).shape == (holds,)
    with pytest.raises(ValueError, match=f"check failed: my words; it needs {message}"):
        f(fails)


def checked_root(x):
    lw.check(x >= 0, "100% real")
    return lw.sqrt(x)


def test_a_check_of_values():
    values = np.array([4.0, 1.0, -1.0])
    for f in [
        checked_root,
        lw.vmap(checked_root),
        lw.vmap(lw.grad(checked_root)),
        lw.vmap(checked_root, chunk_size=2),
        lw.jit(lw.vmap(checked_root, chunk_size=2), specs=[vector(a)]),
    ]:
        f(values[:2])
        with pytest.raises(ValueError, match=r"check failed at index \(2,\): 100% real"):
            f(values)
    guarded = lw.vmap(lambda x: lw.cond(x >= 0, checked_root, lw.negative, x))
    assert guarded(values).tolist() == [2, 1, 1]
    with pytest.raises(ValueError, match=r"^check failed$"):
        lw.check(False)
    with pytest.raises(TypeError, match="check"):
        lw.check(values)


def test_a_draw_checks_traced_bounds():
    def draw(x, high):
        return lw.random.randint(lw.random.key(0), x.shape, lw.uint8, high=high)

    f = on_vectors(lambda x: draw(x, 64 * a), a)
    np.testing.assert_array_equal(f(4), draw(np.ones(4), 256))
    with pytest.raises(ValueError, match="a draw of uint8 needs low < high"):
        f(5)
    assert "check" not in lw.jit(lambda x: draw(x, 9)).explain(np.ones(4)).ops


# dim_from


def test_a_known_integer_is_its_own_size():
    assert type(lw.dim_from(lw.asarray(3, dtype=lw.uint8))) is int
    with pytest.raises(ValueError, match="the size is 3, but its maximum is 2"):
        lw.dim_from(3, max=2)
    with pytest.raises(TypeError, match="dim_from"):
        lw.dim_from(3.0)
    with pytest.raises(ValueError, match="needs a scalar"):
        lw.dim_from([3])


def head_norm(x, count):
    return lw.sum(x[: lw.dim_from(count, max=4)] ** 2)


def test_a_size_from_data():
    x, specs = np.arange(1.0, 6), [vector(a), COUNT]
    f = lw.jit(head_norm, specs=specs)
    assert [f(x, np.int64(k)).item() for k in (0, 1, 3)] == [0, 1, 14]
    with pytest.raises(ValueError, match=r"size n#\d+ is 5, but its maximum is 4"):
        f(x, np.int64(5))
    with pytest.raises(ValueError, match=r"size n#\d+ is -1, but its minimum is 0"):
        f(x, np.int64(-1))
    for gradient in [
        lw.grad(head_norm),
        lw.grad(f),
        lw.jit(lw.grad(head_norm), specs=specs),
        lw.jit(lw.grad(f), specs=specs),
        lw.jit(lw.grad(lw.checkpoint(head_norm)), specs=specs),
    ]:
        assert gradient(x, np.int64(2)).tolist() == [2, 4, 0, 0, 0]
    twice = lw.jit(lambda x, k: f(x, k) - f(x, k - 1), specs=specs)
    assert twice(x, np.int64(3)).item() == 9


def test_the_bounds_of_a_size_from_data_may_be_sizes():
    f = lw.jit(lambda x, k: lw.ones(lw.dim_from(k, min=a // 2, max=a)), specs=[vector(a), COUNT])
    assert f(np.ones(4), 2).shape == (2,)
    for count, message in [(1, "minimum; .* 1 >= 2"), (5, "maximum; .* 5 <= 4")]:
        with pytest.raises(ValueError, match=message):
            f(np.ones(4), count)


def test_items_must_share_a_size():
    xs = np.arange(6.0).reshape(2, 3)
    shared = lw.jit(lw.vmap(head_norm, (0, None)), specs=[lw.Spec((a, b), lw.float64), COUNT])
    assert shared(xs, np.int64(2)).tolist() == [1, 25]
    for f in [head_norm, lw.jit(head_norm, specs=[vector(a), COUNT]), lw.checkpoint(head_norm)]:
        with pytest.raises(ValueError, match="dim_from: under vmap"):
            lw.vmap(f)(xs, np.array([1, 2]))


def test_a_size_from_data_inside_a_body():
    def total(x, counts):
        return lw.scan(lambda s, k: (s + head_norm(x, k), None), 0.0, counts)[0]

    x, counts = lw.arange(1.0, 4), np.array([1, 0, 3, 2])
    for wrap in [lambda f: f, lambda f: lw.jit(f, specs=[vector(a), vector(b, lw.int64)])]:
        assert wrap(total)(x, counts).item() == 20
        assert wrap(lw.grad(total))(x, counts).tolist() == [6, 8, 6]
    with pytest.raises(ValueError, match="scan: the shape of a result depends on size n#"):
        lw.scan(lambda s, k: (s, lw.ones(lw.dim_from(k))), 0.0, counts)


def test_a_branch_that_no_item_takes_may_have_a_bad_size():
    def item(x, count):
        return lw.cond(x[0] > 0, head_norm, lambda x, _: x[0], x, count)

    f = lw.jit(lw.vmap(item, (0, None)), specs=[lw.Spec((a, 2), lw.float64), COUNT])
    assert f(-np.ones((2, 2)), np.int64(9)).tolist() == [-1, -1]
    assert f(np.array([[-1.0, 1], [2, 3]]), np.int64(2)).tolist() == [-1, 13]
    with pytest.raises(ValueError, match="is 9, but its maximum is 4"):
        f(np.array([[-1.0, 1], [2, 3]]), np.int64(9))


def test_a_size_from_data_counts_a_loop_that_has_a_gradient():
    def power(x, k):
        return lw.fori_loop(0, lw.dim_from(k), lambda _, y: y * x, 1.0)

    slope = lw.jit(lw.grad(power), specs=[lw.Spec((), lw.float64), COUNT])
    assert [slope(np.float64(2), np.int64(k)).item() for k in (0, 1, 5)] == [0, 1, 80]


def test_branches_and_states_must_agree_when_they_run():
    either = on_vectors(lambda x, y: lw.cond(lw.sum(x) > 3, lambda: x, lambda: -y), a, b)
    assert (either(2, 2).tolist(), either(3, 1).tolist()) == ([-1, -2], [1, 2, 3])
    with pytest.raises(ValueError, match="branch or a loop needs b == a, but that would be 3 == 2"):
        either(2, 3)


# Long splits and sums


def ragged(x, lengths):
    ends = itertools.accumulate(lw.dim_from(n) for n in lw.unstack(lengths))
    return lw.split(x, list(ends))


@pytest.mark.parametrize("count", [3, 200])
def test_splitting_by_traced_lengths(count, rng):
    lengths = rng.integers(0, 4, count)
    x, specs = rng.standard_normal(lengths.sum() + 2), [vector(a), vector(count, lw.int64)]
    split = lw.jit(ragged, specs=specs)
    parts = np.split(x, np.cumsum(lengths))
    for ours, theirs in zip(split(x, lengths), parts, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(ValueError, match="split needs"):
        split(x[:-3], lengths)

    def weighed(x, lengths):
        return lw.sum(lw.concat([i * part for i, part in enumerate(ragged(x, lengths)) if i != 1]))

    slopes = np.repeat(np.arange(count + 1) * (np.arange(count + 1) != 1), [*lengths, 2])
    np.testing.assert_array_equal(lw.jit(lw.grad(weighed), specs=specs)(x, lengths), slopes)
    np.testing.assert_array_equal(
        lw.vmap(split, (0, None))(np.stack([x, -x]), lengths)[-1], [x[-2:], -x[-2:]]
    )


@needs_peak_memory
def test_a_long_split_takes_linear_memory():
    """Its offsets as flat sums would take 800 MB."""
    program = """
import itertools
def f(x, lengths):
    ends = itertools.accumulate(map(lw.dim_from, lw.unstack(lengths)))
    return lw.sum(lw.concat(lw.split(x, list(ends))[::-1]))
lw.make_graph(lw.grad(f))(lw.Spec(lw.Dim("n"), lw.float64), lw.Spec(10_000, lw.int64))
"""
    assert peak_megabytes(program) < 150


def test_chunks_are_a_loop_in_a_graph():
    chunked = lw.vmap(lambda x: lw.sum(lw.outer(x, x)), chunk_size=4)
    graphs = [lw.make_graph(chunked)(lw.Spec((n, 3), lw.float64)) for n in (9, 100_001)]
    assert graphs[0].ops == graphs[1].ops
    assert "scan" in graphs[0].ops


@needs_peak_memory
def test_chunks_bound_the_memory_of_a_symbolic_batch():
    """All items at once would take 210 MB."""
    program = """
item = lambda x: lw.sum(lw.outer(x, x) @ x)
f = lw.jit(lw.vmap(item, chunk_size=16), specs=[lw.Spec((lw.Dim("b"), 256), lw.float64)])
assert f(np.ones((403, 256))).tolist() == [256 * 256] * 403
"""
    assert peak_megabytes(program) < 60


def test_chunks_in_a_graph_warn_once_for_the_whole_batch():
    matrices = np.tile(np.eye(2), (7, 1, 1))
    matrices[[3, 6]] = np.nan
    f = lw.jit(lw.vmap(lw.linalg.eigvalsh, chunk_size=2), specs=[lw.Spec((a, 2, 2), lw.float64)])
    with pytest.warns(lw.LinAlgWarning) as caught:
        f(matrices)
    with pytest.warns(lw.LinAlgWarning) as wanted:
        lw.linalg.eigvalsh(matrices)
    assert [str(w.message) for w in caught] == [str(w.message) for w in wanted]
