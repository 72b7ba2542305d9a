"""The whole-array steps on a GPU, against the CPU. Most give the same bits.

A kernel is compiled once for each dtype that it computes in, so the dtypes here are few.
"""

import shutil
import sys

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from samples import DTYPES, assert_close, assert_same, random_array, scrambled

ORDERED = [name for name in DTYPES if not name.startswith("complex")]


@pytest.fixture
def both(gpu, rng):
    """A function that gives f's results on the GPU and on the CPU, for operands of any strides."""

    def run(f, *operands, scramble=True):
        arrays = [lw.asarray(scrambled(rng, x) if scramble else x) for x in operands]
        result = f(*(x.to_device(gpu) for x in arrays))
        assert result.device == gpu
        return np.asarray(result.to_device("cpu")), np.asarray(f(*arrays))

    return run


def assert_same_bits(actual, expected):
    assert_same(actual, expected)
    assert actual.tobytes() == expected.tobytes()


def awkward(rng, shape, dtype):
    """Many ties, and the ends of the dtype's range."""
    x = random_array(rng, shape, dtype)
    if x.dtype.kind == "f":
        special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, np.finfo(dtype).smallest_subnormal]
    else:
        special = [0, 1] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.where(rng.random(shape) < 0.3, rng.choice(np.array(special, dtype), shape), x)


def unmergeable(rng, core):
    """More batch axes than a kernel can walk."""
    return random_array(rng, (3,) * 5 + core, "float32")[:2, :2, :2, :2, :2]


# Reductions


@pytest.mark.parametrize("reduce", [lw.sum, lw.prod, lw.max, lw.min])
def test_reductions_fold_as_the_cpu_does(both, rng, reduce):
    for length in [1, 2, 3, 15, 16, 17, 255, 257, 4097]:
        for shape, axis in [((length,), 0), ((5, length), 1), ((2, length, 33), 1)]:
            x = 1 + random_array(rng, shape, "float32") / 64
            for scramble in [False, True]:
                assert_same_bits(*both(lambda y: reduce(y, axis=axis), x, scramble=scramble))  # noqa: B023


def test_reductions_of_several_axes_and_of_none(both, rng):
    x = random_array(rng, (20, 3, 300), "float32")
    assert_same_bits(*both(lambda y: lw.sum(y[:5], axis=(0, 2)), x))
    assert_same_bits(*both(lambda y: lw.sum(y.mT), x, scramble=False))
    assert_same_bits(*both(lambda y: lw.sum(lw.broadcast_to(y[0, :, :1], (3, 50)), axis=1), x))
    assert_same_bits(*both(lambda y: lw.sum(y, axis=-1), unmergeable(rng, (20,)), scramble=False))
    for reduce in [lw.sum, lw.prod]:
        assert_same(*both(lambda y: reduce(y[:, :0], axis=1), x))  # noqa: B023


def test_a_long_sum_is_pairwise(both):
    total, _ = both(lw.sum, np.full(3_000_000, 0.1, np.float32), scramble=False)
    assert_close(total, np.float32(3_000_000 * float(np.float32(0.1))), ulps=4)


def test_nan_wins_in_max_and_min_wherever_it_is(both, rng):
    x = random_array(rng, (41, 40), "float32")
    np.fill_diagonal(x, np.nan)
    for reduce in [lw.max, lw.min]:
        actual, expected = both(lambda y: reduce(y, axis=1), x)  # noqa: B023
        assert_same(actual, expected)
        assert np.isnan(actual).tolist() == [True] * 40 + [False]


def test_reductions_of_other_kinds(both, rng):
    flags = rng.random((50, 40)) < 0.02
    assert_same(*both(lambda y: lw.sum(y, axis=1), flags))
    assert_same(*both(lambda y: lw.any(y, axis=1), flags))
    assert_same(*both(lambda y: lw.all(y, axis=1), ~flags))
    z = random_array(rng, (3, 40), "complex64")
    assert_same(*both(lambda y: lw.sum(y, axis=1), z))
    assert_close(*both(lambda y: lw.prod(y, axis=1), z))


# Comparing


@pytest.mark.parametrize("dtype", ORDERED)
def test_sorting_is_stable_with_nan_last(both, rng, dtype):
    for shape in [(3, 1), (5, 31), (2, 32), (2, 2, 33), (3, 65), (1000,)]:
        x = awkward(rng, shape, dtype)
        for descending in [False, True]:
            for f in [lw.sort, lw.argsort]:
                assert_same_bits(*both(lambda y: f(y, descending=descending), x))  # noqa: B023


@pytest.mark.parametrize("dtype", ORDERED)
def test_the_first_extreme_is_found(both, rng, dtype):
    for shape in [(4, 1), (40, 32), (40, 33), (3, 1025)]:
        for x in [awkward(rng, shape, dtype), random_array(rng, shape, dtype)]:
            for f in [lw.argmax, lw.argmin]:
                assert_same(*both(lambda y: f(y, axis=1), x))  # noqa: B023


@pytest.mark.parametrize("dtype", ORDERED)
def test_places_in_sorted_lists(both, rng, dtype):
    for length in [0, 1, 2, 100]:
        lists, values = np.sort(awkward(rng, (3, length), dtype)), awkward(rng, (3, 50), dtype)
        for side in ["left", "right"]:
            search = lw.vmap(lambda a, v: lw.searchsorted(a, v, side=side))  # noqa: B023
            assert_same(*both(search, lists, values))


def test_comparing_with_many_batch_axes(both, rng):
    x = unmergeable(rng, (40,))
    for f in [lw.sort, lambda y: lw.argmax(y, axis=-1)]:
        assert_same(*both(f, x, scramble=False))


def test_bfloat16_is_ordered(gpu):
    x = lw.asarray([1.0, np.nan, -np.inf, 3e38, np.inf, -2.0], dtype=lw.bfloat16).to_device(gpu)
    assert np.asarray(lw.argsort(x).to_device("cpu")).tolist() == [2, 5, 0, 3, 4, 1]


# Running totals


def test_running_sums(both, rng):
    for shape, axis in [((1,), 0), ((3, 64), 1), ((2, 65, 3), 1), ((2081,), 0), ((97, 2, 2), 0)]:
        running_sum = lambda y: lw.cumulative_sum(y, axis=axis)  # noqa: B023, E731
        assert_same(*both(running_sum, random_array(rng, shape, "int64"), scramble=False))
        x = random_array(rng, shape, "float32")
        actual, expected = both(running_sum, x)
        if shape[axis] <= 64:
            assert_same_bits(actual, expected)
        exact = np.cumsum(x, axis=axis, dtype=np.float64).astype(np.float32)
        assert_close(actual, exact, scale=float(abs(exact).max()))


def test_running_products(both, rng):
    odd = 2 * random_array(rng, (2, 2100), "int64") + 1
    assert_same(*both(lambda y: lw.cumulative_prod(y, axis=1), odd, scramble=False))
    x = 1 + random_array(rng, (200, 2), "float32") / 8
    x[3, 0], x[4:, 0] = 0, 1e30  # the product of any later chunk overflows
    assert_same_bits(*both(lambda y: lw.cumulative_prod(y, axis=0), x))


def test_the_recurrence_behind_the_derivative_of_a_product(both, rng):
    def slopes(x, directions):
        def slope(t):
            return lw.jvp(lambda y: lw.cumulative_prod(y, axis=0), [x], [t])[1]

        return lw.vmap(slope)(directions)

    x = 1 + random_array(rng, (100, 3), "float32") / 8
    assert_same(*both(slopes, x, random_array(rng, (2, 100, 3), "float32")))


# Moving elements


def test_joining(both, rng):
    parts = [random_array(rng, (3, length, 2), "float32") for length in [4, 0, 1, 130]]
    assert_same(*both(lambda *xs: lw.concat(xs, axis=1), *parts))
    with_shared = lw.vmap(lambda x, y: lw.concat([x, y]), in_axes=(0, None))
    assert_same(*both(with_shared, parts[0], parts[3][0]))


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64", "complex128"])
def test_gathering_and_setting_elements_of_each_size(both, rng, dtype):
    table, i = random_array(rng, (7, 3, 2), dtype), rng.integers(-7, 7, 50)
    assert_same(*both(lambda x, k: x[k], table, i))
    if dtype in ("float32", "complex128"):  # setting also compiles a copy
        updates = random_array(rng, (50, 3, 2), dtype)
        assert_same(*both(lambda x, k, v: x.at[k].set(v), table, i, updates))


def test_gathering_by_several_indices_and_in_batches(both, rng):
    table = random_array(rng, (4, 7, 5, 3), "float32")
    i, j = rng.integers(-7, 7, (4, 9)), rng.integers(-5, 5, (4, 9))
    assert_same(*both(lambda x, a, b: x[0, a[:, :1], b], table, i, j))
    assert_same(*both(lw.vmap(lambda x, a, b: x[a, b]), table, i, j))
    assert_same(*both(lambda x, a: x[:, a[:0]], table, i))
    assert_same(*both(lambda x, a: x[a], unmergeable(rng, (3,)), i % 2, scramble=False))


@pytest.mark.parametrize("mode", ["set", "add"])
def test_repeated_updates_happen_in_order(both, rng, mode):
    def update(x, a, b, values):
        return getattr(x.at[a, b], mode)(values)

    table = random_array(rng, (3, 4, 2, 5), "float32")
    for count in [0, 1, 2, 33, 700]:
        i, j = rng.integers(-4, 4, (3, count)), rng.integers(-2, 2, (3, count))
        values = random_array(rng, (3, count, 5), "float32")
        assert_same_bits(*both(lw.vmap(update), table, i, j, values))
        assert_same_bits(
            *both(lw.vmap(update, (None, 0, None, None)), table[0], i, j[0], values[0])
        )
        assert_same_bits(*both(lambda x, a: getattr(x.at[a], mode)(2.0), table[0], i))


def test_indices_out_of_range_are_passed_over_where_their_branch_is_not_taken(both, rng):
    def f(table, i, is_taken):
        return lw.cond(is_taken, lambda: table.at[i, i].add(1.0)[i], lambda: table[:2])

    i = np.array([[0, -3], [2**62, 1], [1, 1], [3, -(2**63)], [-4, 0]])
    is_taken = np.array([True, False, True, False, False])
    assert_same(*both(lw.vmap(f, (None, 0, 0)), random_array(rng, (3, 3), "float32"), i, is_taken))


# Products

PRODUCTS = [
    ((3, 3), (3, 3)),
    ((50, 2, 4), (50, 4, 3)),
    ((2, 0), (0, 3)),
    ((16, 4), (4, 16)),
    ((2, 33, 17), (2, 17, 31)),
    ((65, 256), (256, 32)),
    ((20, 257), (257, 17)),
    ((1, 5000), (5000, 1)),
    ((3, 600), (600, 2)),
    ((7, 5, 6), (6, 20)),  # rows that stack
    ((20, 6), (40, 6, 1)),  # columns that do
    ((2, 1, 20, 6), (2, 9, 6, 1)),
    ((3, 4, 5, 6), (3, 1, 6, 20)),
    ((2, 1, 2, 1, 2, 3, 4), (1, 2, 1, 2, 1, 4, 2)),
]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("scramble", [False, True])
def test_products(both, rng, dtype, scramble):
    for left, right in PRODUCTS:
        a, b = random_array(rng, left, dtype), random_array(rng, right, dtype)
        actual, _ = both(lw.matmul, a, b, scramble=scramble)
        exact = (a.astype(np.result_type(dtype, np.float64)) @ b).astype(dtype)
        assert_close(actual, exact, scale=2 * left[-1] ** 0.75)


def test_a_long_sum_in_a_product_with_many_entries(both, rng):
    """There are threads enough, so each adds up several chains itself. Small integers are exact."""
    for rows, columns in [(705, 705), (33_000, 1)]:
        a, b = (random_array(rng, shape, "int8") for shape in [(rows, 258), (258, columns)])
        assert_same(*both(lw.matmul, a.astype("float32"), b.astype("float32"), scramble=False))


def test_exact_products(both, rng):
    a, b = (awkward(rng, shape, "int8") for shape in [(2, 3, 300), (300, 4)])
    assert_same(*both(lw.matmul, a, b))


def test_infinities_stay_in_their_own_rows_and_columns(both, rng):
    a, b = random_array(rng, (17, 19), "float32"), random_array(rng, (19, 18), "float32")
    a[16, 18] = b[18, 17] = np.inf
    actual, expected = both(lw.matmul, a, b)
    assert_same(np.isfinite(actual), np.isfinite(expected))


EVERY_KERNEL = """
import numpy as np
import lanewise as lw

rng = np.random.default_rng(0)
x, i = rng.integers(-9, 9, (33, 70)).astype("float32"), rng.integers(-33, 33, 40)
for f in [
    lambda x, i: x[:17, :20] @ x[:, :20].T,
    lambda x, i: x[:2] @ x[:3].T,
    lambda x, i: lw.cumulative_sum(x[0]),
    lambda x, i: lw.argmax(x[0]),
    lambda x, i: lw.searchsorted(lw.sort(x[0]), x[1]),
    lambda x, i: x[:, :2].at[i].add(1.0)[i],
    lambda x, i: lw.sum(x[:, :2].at[i].set(1.0), axis=0),
    lambda x, i: x[i, i],
    lambda x, i: lw.ragged.lengths_sum(x[:, :3], i % 33, [7, 0, 33]),
]:
    result = f(lw.asarray(x, device="opencl:0"), lw.asarray(i, device="opencl:0"))
    assert np.array_equal(result.to_device("cpu"), f(lw.asarray(x), lw.asarray(i)))
"""


def test_no_races_and_no_stray_accesses(tmp_path):
    if not shutil.which("oclgrind"):
        stand_ins.lacking("Oclgrind")
    log = tmp_path / "log"
    unoptimised = ["--build-options", "-cl-opt-disable"]  # it lacks some of the intrinsics of LLVM
    command = ["oclgrind", "--data-races", "--uniform-writes", *unoptimised, "--log", log]
    exact_sizes = {"LANEWISE_GPU_POOL": 0, "LANEWISE_CACHE_DIR": ""}
    ran = stand_ins.run([*command, sys.executable, "-c", EVERY_KERNEL], exact_sizes)
    assert ran.returncode == 0, ran.stderr
    assert log.read_text() == ""
