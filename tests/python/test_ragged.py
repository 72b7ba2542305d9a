"""Ragged features: worked values, PyTorch as the reference, transforms, devices and errors."""

import itertools

import numpy as np
import pytest

import lanewise as lw
from calculus import assert_trees_close, check_derivatives, check_vmap
from lanewise import ragged
from test_nn import follows

TABLE = np.array([[1.0, 2], [3, 4], [5, 6]])


def bags(rng, rows, count, longest=6):
    lengths = rng.integers(0, longest, count)
    return rng.integers(0, rows, lengths.sum()), lengths


def in_order(table, indices, lengths, weights):
    """Each bag's terms, added one after another in the dtype of the weights."""
    sums = np.zeros((len(lengths), table.shape[1]), weights.dtype)
    np.add.at(sums, np.repeat(np.arange(len(lengths)), lengths), table[indices] * weights[:, None])
    return sums


def placed(device, *arrays):
    return [lw.asarray(x).to_device(device) for x in arrays]


def lists(results):
    return [x.tolist() for x in results]


# Sums of bags


def test_the_worked_bags():
    assert ragged.lengths_sum(TABLE, [0, 2, 1], [2, 0, 1]).tolist() == [[6, 8], [0, 0], [3, 4]]
    assert ragged.lengths_mean(TABLE, [0, 2, 1], [2, 0, 1]).tolist() == [[3, 4], [0, 0], [3, 4]]


def test_tables_of_any_rank_and_nothing_at_all():
    assert ragged.lengths_mean([1, 2, 4], np.uint8([2, 1, 0]), np.int32([2, 1])).tolist() == [3, 1]
    assert ragged.lengths_mean(np.ones((3, 2, 4)), [0, 1], [2]).tolist() == [[[1] * 4] * 2]
    assert ragged.lengths_sum(np.ones((0, 2)), [], [0, 0], []).tolist() == [[0, 0], [0, 0]]
    assert ragged.lengths_sum(TABLE, [], []).shape == (0, 2)
    assert ragged.lengths_sum(np.ones((3, 0)), [1], [1]).shape == (1, 0)
    gradient = lw.grad(lambda t: lw.sum(ragged.lengths_sum(t, [], [0])))(TABLE)
    assert gradient.tolist() == [[0, 0]] * 3


@pytest.mark.parametrize("mode", ["sum", "weighted", "mean"])
def test_bags_follow_pytorch(torch, rng, mode):
    def check(table, indices, lengths):
        def ours(table, *weights):
            f = ragged.lengths_mean if mode == "mean" else ragged.lengths_sum
            return f(table, indices, lengths, *weights)

        def theirs(table, weights=None):
            starts = torch.tensor(np.cumsum(lengths) - lengths)
            options = {"mode": mode.replace("weighted", "sum"), "per_sample_weights": weights}
            return torch.nn.functional.embedding_bag(
                torch.tensor(indices), table, starts, **options
            )

        weights = [rng.standard_normal(len(indices))] * (mode == "weighted")
        follows(torch, rng, ours, theirs, table, *weights)

    for _ in range(100):
        check(rng.standard_normal((9, rng.integers(1, 40))), *bags(rng, 9, rng.integers(1, 8)))


def exact_case(rng, dtype, width, count=9):
    table = lw.asarray(rng.standard_normal((30, width))).astype(dtype)
    wide = np.asarray(table.astype(lw.float64 if dtype == lw.float64 else lw.float32))
    indices, lengths = bags(rng, 30, count, 40)
    weights = rng.standard_normal(len(indices)).astype(wide.dtype)
    return (table, indices, lengths, weights), in_order(wide, indices, lengths, weights)


@pytest.mark.parametrize("dtype", [lw.float16, lw.bfloat16, lw.float32, lw.float64])
def test_every_width_has_the_bits_of_a_plain_loop(rng, isa, dtype):
    for width in [1, 3, 4, 7, 8, 15, 16, 17, 33, 48, 64, 100, 129]:
        args, wanted = exact_case(rng, dtype, width)
        np.testing.assert_array_equal(ragged.lengths_sum(*args), wanted, strict=True)


def test_threads_share_the_bags_of_many_items(rng, threads):
    threads(3)
    (table, *rest), wanted = exact_case(rng, lw.float32, 16, 1001)
    sums = lw.vmap(lambda t: ragged.lengths_sum(t, *rest))(lw.stack([table, table * 2, -table]))
    np.testing.assert_array_equal(sums, [wanted, wanted * 2, -wanted])


def check_strides(rng, device):
    args, wanted = exact_case(rng, lw.float16, 20)
    table, *vectors = placed(device, *args)
    across = lw.asarray(table.T, copy=True).T
    backward = lw.asarray(table[::-1], copy=True)[::-1]
    spaced = [lw.stack([v, v], axis=1)[:, 1] for v in vectors]
    for each in (across, backward):
        sums = ragged.lengths_sum(each, *spaced)
        assert sums.device == device
        np.testing.assert_array_equal(sums.to_device("cpu"), wanted, strict=True)


def test_any_strides(rng):
    check_strides(rng, "cpu")


def test_a_gpu_gives_the_same_bits(rng, gpu):
    check_strides(rng, gpu)
    assert ragged.lengths_sum(*placed(gpu, np.ones((0, 1), "e")), [], [0]).tolist() == [[0]]


def test_half_precision_accumulates_in_float32_both_ways():
    table, indices = np.full((1, 1), 1, np.float16), np.zeros(70_000, int)
    total = ragged.lengths_sum(table, indices, [70_000])
    assert (total.dtype, total.tolist()) == (lw.float32, [[70_000]])
    tiny = 2.0**-26  # which alone rounds to 0
    gradient = lw.grad(lambda t: lw.sum(ragged.lengths_sum(t, indices[:4096], [4096])) * tiny)(
        table
    )
    assert (gradient.dtype, gradient.tolist()) == (lw.float16, [[2.0**-14]])


def test_the_mean_under_transforms(rng):
    def draw():
        return [rng.standard_normal((4, 2)), rng.integers(0, 4, 6), rng.permutation([1, 0, 3, 2])]

    check_vmap(ragged.lengths_mean, draw)
    check_derivatives(ragged.lengths_mean, draw(), rng)


def test_a_shared_table_gets_one_gradient():
    def loss(table, indices):
        return lw.sum(lw.vmap(lambda i: ragged.lengths_sum(table, i, [1, 2]))(indices))

    table, indices = np.ones((1000, 8)), np.zeros((50, 3), int)
    assert lw.jit(lw.grad(loss)).explain(table, indices).peak_bytes < 3 * table.nbytes


def test_bags_of_symbolic_sizes(rng):
    f = lw.value_and_grad(lambda *xs: lw.sum(ragged.lengths_sum(*xs) ** 2), (0, 3))
    rows, width, n, count = map(lw.Dim, ["rows", "width", "n", "count"])
    shapes = [(rows, width), (n,), (count,), (n,)]
    dtypes = [lw.float64, lw.int64, lw.int64, lw.float64]
    compiled = lw.jit(f, specs=list(map(lw.Spec, shapes, dtypes)))
    for size in (0, 1, 7):
        indices, lengths = bags(rng, 5, size)
        args = rng.standard_normal((5, size + 1)), indices, lengths, rng.random(len(indices))
        assert_trees_close(compiled(*args), f(*args))


BAD_BAGS = [
    ([0, 3, 1], [2, 0, 1], IndexError, r"indices\[1\] is 3, which is out of range for 3 rows"),
    ([0, 2, -1], [2, 0, 1], IndexError, r"indices\[2\] is -1"),
    (np.uint64([2**63]), [1], IndexError, rf"indices\[0\] is {2**63}"),
    ([0, 2, 1], [2, -1, 2], ValueError, r"lengths\[1\] is -1"),
    ([0, 2, 1], [2, 2, 1], ValueError, r"add up to 5, but there are 3 indices \(lengths\[1\] is 2"),
    ([0, 2, 1], [2, 0], ValueError, r"add up to 2, but there are 3 indices \(lengths\[1\] is 0"),
    ([0, 2, 1], [2**63 - 1, 2**63 - 1, 5], ValueError, r"or more.*lengths\[0\]"),
]


def check_bad_bags(device):
    for (indices, lengths, error, text), f in itertools.product(
        BAD_BAGS, [ragged.lengths_sum, lw.jit(ragged.lengths_sum)]
    ):
        with pytest.raises(error, match=f"lengths_sum: .*{text}"):
            f(*placed(device, TABLE, indices, lengths))


def test_errors_give_the_position_and_the_value():
    check_bad_bags("cpu")
    with pytest.raises(IndexError, match=r"indices\[1, 0\] is 7"):
        lw.vmap(lambda i: ragged.lengths_sum(TABLE, i, [2]))(np.array([[0, 1], [7, 1]]))


def test_errors_give_them_on_a_gpu(gpu):
    check_bad_bags(gpu)


def check_branch_not_taken(device):
    def f(is_valid, table, indices, lengths):
        def total(t):
            return lw.sum(ragged.lengths_sum(t, indices, lengths))

        return lw.cond(is_valid, total, lambda t: t[0, 0], table)

    indices, lengths = [[0, 2], [-5, 2**40], [1, 1]], [[1, 1], [2**40, -7], [-9, 9]]
    mapped = lw.vmap(lw.value_and_grad(f, 1), (0, None, 0, 0))
    values, gradients = mapped(*placed(device, [True, False, False], TABLE, indices, lengths))
    assert values.tolist() == [14, 1, 1]
    assert gradients[:, :, 1].tolist() == [[1, 0, 1], [0, 0, 0], [0, 0, 0]]


def test_a_branch_that_is_not_taken_raises_nothing_and_reads_nothing():
    check_branch_not_taken("cpu")


def test_nor_does_it_on_a_gpu(gpu):
    check_branch_not_taken(gpu)


# Splitting


def check_splitting(device):
    x, short, whole = placed(device, np.arange(1.0, 7), [1, 2], [2, 0, 4])
    for run in (lambda f: f, lw.jit):
        stretched = run(lambda x, n: ragged.split_by_lengths(x, n, scale=True))
        assert lists(stretched(x, short)) == [[1, 2], [3, 4, 5, 6]]
        parts = run(ragged.split_by_lengths)(x, whole)
        assert lists(parts) == [[1, 2], [], [3, 4, 5, 6]] and parts[0].device == device
        with pytest.raises(ValueError, match="add up to 4, which does not divide 6"):
            stretched(x, *placed(device, [1, 3]))
        with pytest.raises(ValueError, match="add up to 0, which does not divide 6"):
            stretched(x, *placed(device, [0, 0]))
        with pytest.raises(ValueError, match="add up to 3, but there are 6"):
            run(ragged.split_by_lengths)(x, short)
        with pytest.raises(ValueError, match=r"lengths\[1\] is -1"):
            run(ragged.split_by_lengths)(x, *placed(device, [7, -1]))


def test_splitting():
    check_splitting("cpu")
    assert ragged.split_by_lengths(np.ones(0), []) == []
    assert lists(ragged.split_by_lengths(np.ones(0), [0, 0], scale=True)) == [[], []]


def test_splitting_on_a_gpu(gpu):
    check_splitting(gpu)


def test_known_lengths_give_known_sizes_under_jit():
    def f(x):
        first, second = ragged.split_by_lengths(x, np.array([1, 2]), axis=1, scale=True)
        assert second.shape[1] == 2 * first.shape[1]
        return first, second

    for size in (6, lw.Dim("n")):
        compiled = lw.jit(f, specs=[lw.Spec((1, size), lw.int64)])
        assert lists(compiled(np.arange(6)[None])) == [[[0, 1]], [[2, 3, 4, 5]]]


@pytest.mark.parametrize("count", [3, 20])
def test_traced_lengths_under_grad_and_vmap(rng, count):
    def loss(x, lengths):
        return sum(i * lw.sum(part) for i, part in enumerate(ragged.split_by_lengths(x, lengths)))

    compiled = lw.jit(lw.vmap(lw.grad(loss), (0, None)))
    for lengths in rng.multinomial(30, np.ones(count) / count, 3):
        wanted = np.repeat(np.arange(count), lengths)
        np.testing.assert_array_equal(compiled(np.ones((2, 30)), lengths), [wanted] * 2)


# From dense features

DENSE = [[1.0, 2, 3], [4, 5, 6]], [[1, 0, 1], [0, 1, 0]], [11, 12, 13]


def check_from_dense(f, device):
    results = f(*placed(device, *DENSE))
    assert lists(results) == [[2, 1], [11, 13, 12], [1, 3, 5]]
    assert {x.device for x in results} == {device}


def test_from_dense():
    check_from_dense(ragged.from_dense, "cpu")
    check_from_dense(lw.jit(ragged.from_dense), "cpu")


def test_from_dense_on_a_gpu(gpu):
    check_from_dense(ragged.from_dense, gpu)


def test_from_dense_is_masking_for_every_size(rng):
    n, m = lw.Dim("n"), lw.Dim("m")
    specs = [lw.Spec((n, m, 2), lw.float64), lw.Spec((n, m), lw.bool), lw.Spec((m,), lw.int64)]
    compiled = lw.jit(ragged.from_dense, specs=specs)
    for shape, share in itertools.product([(0, 3), (2, 0), (1, 1), (9, 5)], [0, 0.5, 1]):
        values, present = rng.random((*shape, 2)), rng.random(shape) < share
        ids = rng.integers(0, 99, shape[1])
        wanted = present.sum(axis=1), ids[present.nonzero()[1]], values[present]
        for f in (ragged.from_dense, compiled):
            assert_trees_close(f(values, present, ids), wanted, 0)


def test_from_dense_under_transforms(rng):
    def f(values):
        return ragged.from_dense(values, *DENSE[1:])[2] ** 2

    check_derivatives(lw.jit(f), [rng.random((2, 3))], rng)
    check_vmap(f, lambda: [rng.random((2, 3))])


# Counting


def check_counting(rng, device, f):
    wanted, last = np.zeros(6), np.zeros(6, int)
    state = placed(device, wanted.copy(), last.copy())
    for step in np.cumsum(rng.integers(0, 9, 20)):
        indices = rng.integers(0, 6, 4)
        state = f(*state, *placed(device, indices), int(step))
        for i in indices:
            wanted[i], last[i] = 1 + wanted[i] * 2 ** (-(step - last[i]) / 5), step
    assert_trees_close([x.to_device("cpu") for x in state], [wanted, last])


def count_with_half_life(*args):
    return ragged.count_rows(*args, half_life=5)


def test_counts_decay_and_repeats_add_up(rng):
    check_counting(rng, "cpu", count_with_half_life)
    check_counting(rng, "cpu", lw.jit(count_with_half_life))

    def draw():
        return [rng.random(4), rng.integers(0, 5, 4), rng.integers(0, 4, 3), rng.integers(5, 9, ())]

    check_vmap(count_with_half_life, draw)
    check_derivatives(count_with_half_life, draw(), rng)


def test_counting_on_a_gpu(rng, gpu):
    check_counting(rng, gpu, count_with_half_life)


def test_a_count_passes_the_end_of_float32_also_after_saving(tmp_path):
    state = ragged.count_rows(np.float32([2**24]), [0], [0], 1)
    assert state[0].dtype == lw.float64 and lists(state) == [[2**24 + 1], [1]]
    lw.save(tmp_path / "counts.npz", state)
    state = lw.load(tmp_path / "counts.npz", like=state)
    assert lists(ragged.count_rows(*state, [0, 0], 10**9)) == [[2**24 + 3], [10**9]]


def test_all_of_them_in_a_saved_program(tmp_path):
    def f(table, values, present):
        lengths, keys, weights = ragged.from_dense(values, present, np.array([0, 1, 2]))
        total = lw.value_and_grad(lambda t: lw.sum(ragged.lengths_sum(t, keys, lengths, weights)))
        counts = ragged.count_rows(np.ones(3), np.zeros(3, int), keys, 2, half_life=2)
        return total(table), counts, ragged.split_by_lengths(weights, lengths)

    specs = [lw.Spec(shape, lw.float64) for shape in [(lw.Dim("rows"), 2), (2, 3), (2, 3)]]
    lw.export(f, specs).save(tmp_path / "bags.lw")
    program, dense = lw.load_program(tmp_path / "bags.lw"), np.array(DENSE[:2])
    assert_trees_close(program(TABLE, *dense), f(TABLE, *dense))
    with pytest.raises(IndexError, match=r"indices\[1\] is 2, which is out of range for 2 rows"):
        program(TABLE[:2], *dense)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: ragged.lengths_sum(1.0, [0], [1]), ValueError, "no rows"),
        (lambda: ragged.lengths_sum(TABLE * 1j, [0], [1]), TypeError, "complex128"),
        (lambda: ragged.lengths_sum(TABLE, [[0]], [1]), ValueError, "indices must have one axis"),
        (lambda: ragged.lengths_sum(TABLE, [0], 1), ValueError, "lengths must have one axis"),
        (lambda: ragged.lengths_mean(TABLE, [0.0], [1]), TypeError, "mean: the indices must be"),
        (lambda: ragged.lengths_sum(TABLE, [0], [1], [1, 2]), ValueError, "weights have shape"),
        (lambda: ragged.split_by_lengths(TABLE, [1.5, 1.5]), TypeError, "must be integers"),
        (lambda: ragged.from_dense(*DENSE[:2], [1, 2]), ValueError, r"\(2, 3\) and \(2,\)"),
        (lambda: ragged.count_rows([0], [0], [1], 1), IndexError, r"indices\[0\] is 1"),
        (lambda: ragged.count_rows([0], [0, 0], [0], 1), ValueError, "of one shape"),
        (lambda: ragged.count_rows([0], [0], [0], 1, 0), ValueError, "must be positive"),
    ],
)
def test_other_errors(call, error, text):
    with pytest.raises(error, match=text):
        call()
