"""Checks that every rank of a job runs, for any number of ranks. test_dist_ranks.py starts them.

Each rank can make every rank's data, and so knows what one process would get from all of it.
"""

import gc
import sys
import threading
from itertools import pairwise

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise import dist

CHECKS = {}


def check(f):
    CHECKS[f.__name__] = f
    return f


def refused(kind, text, f, *args):
    try:
        f(*args)
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no error about {text!r}")


def of_each_rank(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal((dist.size(), *shape))


def uneven_splits(total):
    """This rank's slice of a batch: with unequal shares, and then with an empty one."""
    for inner in ([1, 4], [0, 2], [total, total]):
        ends = [0, *inner[: dist.size() - 1], total]
        yield slice(*list(pairwise(ends))[dist.rank()])


def close(found, wanted, tolerance=1e-12):
    lw.tree.map(
        lambda x, y: assert_allclose(x, y, rtol=tolerance, atol=tolerance, strict=True),
        lw.tree.map(np.asarray, found),
        lw.tree.map(np.asarray, wanted),
    )


def plain_and_jitted(f):
    return f, lw.jit(f)


# Collectives


@check
def reductions_follow_numpy():
    xs = of_each_rank(3, 4)
    for op in ("sum", "mean", "min", "max"):
        for f in plain_and_jitted(lambda x, op=op: dist.all_reduce({"x": x.T}, op)):
            close(f(xs[dist.rank()]), {"x": getattr(np, op)(xs, axis=0).T})
    n = dist.size()
    assert dist.all_reduce(dist.rank() + 1) == n * (n + 1) // 2
    assert dist.all_reduce(dist.rank(), "mean") == (n - 1) / 2
    assert dist.all_reduce(np.zeros((0, 2))).shape == (0, 2)
    assert dist.all_reduce(dist.rank() == 0, "max")
    assert dist.all_reduce(dist.rank() == 0, "min") == (n == 1)
    for op in ("min", "max", "sum"):
        assert lw.isnan(dist.all_reduce(np.nan if dist.rank() == n - 1 else 1.0, op))


@check
def every_dtype_travels():
    n, rank = dist.size(), dist.rank()
    for name in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]:
        limits = np.iinfo(name)
        xs = np.array([[limits.max - r, limits.min + r, r] for r in range(n)], name)
        assert_array_equal(dist.all_reduce(xs[rank]), xs.sum(0, dtype=name), strict=True)
        assert_array_equal(dist.all_reduce(xs[rank], "max"), xs.max(0), strict=True)
        assert_array_equal(dist.all_gather(xs[rank]), xs.ravel(), strict=True)
    for name in ("complex64", "complex128"):
        zs = (of_each_rank(3) + 1j * of_each_rank(3, seed=1)).astype(name)
        close(dist.all_reduce(zs[rank]), zs.sum(0), 8 * np.finfo(name).eps)
        assert_array_equal(dist.broadcast(zs[rank], n - 1), zs[-1], strict=True)
    assert_array_equal(dist.all_gather(np.array([rank == 1])), np.arange(n) == 1, strict=True)


@check
def half_precision_is_summed_in_float32():
    n, rank = dist.size(), dist.rank()
    for dtype, last_integer in ((lw.float16, 2048), (lw.bfloat16, 256)):
        total = dist.all_reduce(lw.asarray(1 if rank else last_integer, dtype=dtype))
        assert total.dtype == dtype
        assert float(total) == last_integer + (2 if n == 3 else 0)
    large = lw.asarray([60000], dtype=lw.float16)
    for mean in (dist.all_reduce(large, "mean"), dist.average_gradients(large, 1000)):
        assert_array_equal(mean, large, strict=True)


@check
def shares_may_be_uneven_or_empty():
    whole = np.arange(42.0).reshape(2, 7, 3)
    for f in plain_and_jitted(lambda x: dist.all_gather(x, axis=-2)):
        for own in uneven_splits(7):
            assert_array_equal(f(whole[:, own]), whole, strict=True)
        assert f(whole[:, :0]).shape == (2, 0, 3)


@check
def a_rank_that_traces_again_stays_in_step():
    f = lw.jit(lambda x: dist.all_gather(x).mean())
    for length in (1, 2, 3):
        x = np.full(length, 1.0) if dist.rank() == 0 else np.zeros(2)
        close(f(x), length / (length + 2 * (dist.size() - 1)))


@check
def collectives_keep_their_order_and_are_never_dropped():
    xs = of_each_rank(3)

    def f(x):
        unused, first, same = (dist.all_reduce(x) for _ in range(3))
        del unused
        return dist.broadcast(2 * x), first + same, dist.all_reduce(lw.ones(2)), dist.barrier()

    # Only rank 0 compiles, and the others see each call that it makes.
    found = (f if dist.rank() else lw.jit(f))(lw.asarray(xs[dist.rank()]))
    close(found, (2 * xs[0], 2 * xs.sum(0), np.full(2, float(dist.size())), None))


@check
def collectives_work_under_vmap_and_in_loops():
    xs, rank = of_each_rank(5, 7), dist.rank()
    close(lw.vmap(dist.all_reduce, 1)(xs[rank]), xs.sum(0).T)
    close(lw.vmap(lambda x: dist.all_reduce(x, "max"))(xs[rank]), xs.max(0))
    close(lw.vmap(dist.broadcast)(xs[rank]), xs[0])
    for f in plain_and_jitted(lw.vmap(dist.all_gather)):
        for own in uneven_splits(7):
            close(f(xs[0][:, own]), xs[0])

    def running_total(x):
        return lw.scan(lambda c, row: (c + dist.all_reduce(row**2), None), lw.zeros(7), x)[0]

    close(running_total(xs[rank]), (xs**2).sum((0, 1)))
    close(lw.grad(lambda x: running_total(x).sum())(xs[rank]), 2 * dist.size() * xs[rank])


@check
def derivatives_are_those_of_the_sum_of_all_losses():
    n, rank = dist.size(), dist.rank()
    xs, weights, directions = (of_each_rank(4, seed=seed) for seed in range(3))
    pairs = [
        (dist.all_reduce, lambda x: x.sum(0)),
        (lambda x: dist.all_reduce(x, "mean"), lambda x: x.mean(0)),
        (lambda x: dist.all_reduce(x, "max"), lambda x: x.max(0)),
        (lambda x: dist.broadcast(dist.all_reduce(x) * x, n - 1), lambda x: x.sum(0) * x[-1]),
        (lambda x: dist.all_gather(x)[-4:], lambda x: x[-1]),
        (
            lambda x: dist.average_gradients([x, x, 1.0], rank + 1)[1],
            lambda x: (np.arange(1.0, n + 1) / (n * (n + 1) / 2)) @ x,
        ),
    ]
    for spread, joined in pairs:

        def own_loss(x, spread=spread):
            return (weights[rank] * lw.sin(spread(x))).sum()

        def total_loss(x, joined=joined):
            return (weights * lw.sin(joined(x))).sum()

        gradient, curvature = lw.jvp(lw.grad(total_loss), (xs,), (directions,))
        for f in plain_and_jitted(lw.grad(own_loss)):
            close(f(xs[rank]), gradient[rank])
        close(lw.jvp(lw.grad(own_loss), (xs[rank],), (directions[rank],))[1], curvature[rank])
        close(lw.vmap(lw.grad(own_loss))(xs[rank, None]), gradient[rank, None])
        close(lw.grad(lambda x: lw.vmap(own_loss)(x).sum())(xs[rank, None]), gradient[rank, None])


@check
def an_uneven_gather_has_a_gradient():
    whole, weights = np.arange(14.0).reshape(2, 7), of_each_rank(2, 7)
    loss = lambda x: (weights[dist.rank()] * dist.all_gather(x, 1) ** 2).sum()  # noqa: E731
    for f in plain_and_jitted(lw.grad(loss)):
        for own in uneven_splits(7):
            close(f(whole[:, own]), (2 * weights.sum(0) * whole)[:, own])


@check
def ranks_that_disagree_all_get_an_error():
    if dist.size() == 1:
        return
    is_last = dist.rank() == dist.size() - 1
    x = np.zeros((3, 2) if is_last else (2, 3))
    last = f"rank {dist.size() - 1} calls"
    refused(
        ValueError, f"float64 (2, 3), but {last} all_reduce on float64 (3, 2)", dist.all_reduce, x
    )
    refused(ValueError, "disagree", dist.all_gather, x)
    refused(ValueError, "disagree", dist.average_gradients, [np.zeros(2), x])
    refused(ValueError, "other shapes", dist.average_gradients, [np.zeros(2)] * 40 + [x])
    refused(ValueError, "disagree", dist.SharedTable, x)
    refused(ValueError, "disagree", dist.vmap(lw.sin), np.zeros(4 + is_last))
    refused(ValueError, "float32", dist.all_reduce, np.zeros(2, "f4" if is_last else "f8"))
    refused(ValueError, "from root 1", dist.broadcast, 1.0, int(is_last))
    refused(ValueError, f"{last} broadcast", dist.broadcast if is_last else dist.all_reduce, 1.0)
    refused(ValueError, "negative", dist.average_gradients, 1.0, -1 if is_last else 5)
    assert dist.all_reduce(1) == dist.size()


# Training


@check
def averaged_gradients_are_those_of_the_joined_batch():
    rng = np.random.default_rng(1)
    x, y = rng.standard_normal((7, 4)), rng.standard_normal((7, 2))
    params = {"w": rng.standard_normal((4, 3)), "more": (rng.standard_normal((3, 2)), 0.5)}

    def loss(p, x, y):
        return ((lw.tanh(x @ p["w"]) @ p["more"][0] + p["more"][1] - y) ** 2).sum(1).mean()

    def averaged(p, x, y):
        return dist.average_gradients(lw.grad(loss)(p, x, y), weight=len(x))

    for f in plain_and_jitted(averaged):
        for own in uneven_splits(7):
            close(f(params, x[own], y[own]), lw.grad(loss)(params, x, y))


@check
def many_buckets_of_mixed_dtypes_are_averaged():
    n, rank = dist.size(), dist.rank()
    sizes = [(300_000,), (0, 3), *[(200, 250)] * 12, (), (7,)]
    names = ["float32", "float64", "float16", "complex64"]
    base = [
        (np.arange(np.prod(shape)) % (50 + i)).reshape(shape).astype(names[i % 4]).T
        for i, shape in enumerate(sizes)
    ]
    found = dist.average_gradients([x * (rank + 1) for x in base], weight=rank + 1)
    for average, x in zip(found, base, strict=True):
        assert (average.dtype, average.shape) == (lw.asarray(x).dtype, x.shape)
        error = np.abs(np.asarray(average) - x * np.float64((2 * n + 1) / 3))
        assert (error <= 8 * np.finfo(x.dtype).eps * np.abs(x)).all()
    assert_array_equal(dist.broadcast(found[0]), found[0])


@check
def weights_of_zero_cancel_and_overflows_reach_every_rank():
    n, rank = dist.size(), dist.rank()
    assert dist.average_gradients(np.nan if rank else 2.0, weight=rank == 0) == 2
    close(dist.average_gradients(float(rank), weight=0), (n - 1) / 2)
    assert lw.isinf(dist.average_gradients(np.inf if rank == n - 1 else 1.0))


@check
def sparse_gradients_are_averaged():
    rng = np.random.default_rng(2)
    indices, rows = rng.integers(0, 5, (7, 2)), rng.standard_normal((7, 2, 3))
    wanted = np.zeros((5, 3))
    np.add.at(wanted, indices, rows / 7)

    def averaged(indices, rows):
        tree = {"a": 1.0, "none": None, "table": lw.RowSparse(indices, rows), "z": 2.0}
        return dist.average_gradients(tree, weight=len(indices))

    for f in plain_and_jitted(averaged):
        for own in uneven_splits(7):
            found = f(indices[own], rows[own] / max(len(rows[own]), 1))
            dense = lw.zeros((5, 3)).at[found["table"].indices].add(found["table"].rows)
            close((found["a"], dense, found["z"]), (1.0, wanted, 2.0))


@check
def batch_norm_merges_the_worked_values():
    x = np.array([[1.0], [2.0], [3.0], [10.0]])
    ends = [0, *[3, 4][: dist.size() - 1], 4]
    own = slice(ends[dist.rank()], ends[dist.rank() + 1])
    running = np.zeros(1), np.ones(1)
    y, running = lw.nn.batch_norm(x[own], 1, 0, running, training=True, momentum=1, sync=True)
    close(tuple(running), (np.array([4.0]), np.array([50 / 3])))
    close(y, (x[own] - 4) / np.sqrt(12.5 + 1e-5))


@check
def batch_norm_is_that_of_the_joined_batch():
    rng = np.random.default_rng(6)
    x, target = 100 + rng.standard_normal((7, 3, 2)), rng.standard_normal((7, 3, 2))
    params = {name: rng.uniform(1, 2, (2, 3)) for name in ("scale", "bias")}
    params["mix"] = rng.standard_normal((2, 2))
    running = np.full(3, 0.5), np.full(3, 2.0)

    def loss(p, x, target, sync):
        for i in range(2):
            x, moved = lw.nn.batch_norm(
                x @ p["mix"], p["scale"][i], p["bias"][i], running, training=True, sync=sync
            )
            x = lw.sin(x)
        return ((x - target) ** 2).sum() / max(len(x), 1), (x, moved)

    # Each rank's loss counts by its share, which must be inside the derivative: through the
    # moments, one rank's loss reaches the others' weights.
    def spread(p, x, target):
        def share(p, x):
            value, extras = loss(p, x, target, True)
            return value * len(x) / 7, extras

        (dp, dx), extras = lw.grad(share, argnums=(0, 1), has_aux=True)(p, x)
        return dist.all_reduce(dp), dx, *extras

    (dp, dx), (y, moved) = lw.grad(loss, argnums=(0, 1), has_aux=True)(params, x, target, False)
    for f in plain_and_jitted(spread):
        for own in uneven_splits(7):
            close(f(params, x[own], target[own]), (dp, dx[own], y[own], moved), 1e-9)


# vmap


@check
def split_eig_is_eig():
    for count in (7, 1, 0):
        a = np.random.default_rng(count).standard_normal((count, 4, 4))
        wanted = lw.vmap(lw.linalg.eig)(a)
        for f in plain_and_jitted(dist.vmap(lw.linalg.eig)):
            found = f(a)
            assert type(found) is type(wanted)
            lw.tree.map(lambda x, y: assert_array_equal(x, y, strict=True), found, wanted)


@check
def each_rank_works_on_its_share_alone():
    seen = []

    def note(x):
        seen.append(int(x))
        return x

    spec = lw.Spec((), lw.int64)
    dist.vmap(lambda x: lw.pure_callback(note, spec, x))(np.arange(7))
    assert 7 // dist.size() <= len(seen) <= 7 // dist.size() + 1
    assert_array_equal(dist.all_gather(np.array(seen)), np.arange(7))


@check
def split_vmap_has_the_options_and_gradients_of_vmap():
    rng = np.random.default_rng(3)

    def loss(vmap, a, shared, closed_over):
        def item(a, shared):
            values = lw.linalg.eigvalsh(a @ a.T + shared @ shared.T)
            return values * lw.exp(closed_over), shared**2, lw.sin(closed_over)

        parts = vmap(item, (2, None), (1, None, 0), chunk_size=2)(a, shared)
        return sum(lw.cos(part).sum() for part in parts), parts

    def both(vmap):
        return lw.value_and_grad(lambda xs: loss(vmap, *xs), has_aux=True)

    for count in (5, 1):
        xs = tuple(rng.standard_normal(shape) for shape in [(3, 3, count), (3, 3), (3,)])
        for f in plain_and_jitted(both(dist.vmap)):
            close(f(xs), both(lw.vmap)(xs), 1e-11)


@check
def split_vmap_takes_a_symbolic_batch():
    f = lw.jit(
        lw.grad(lambda x: dist.vmap(lw.sin)(x).sum()), specs=(lw.Spec((lw.Dim("n"),), lw.float64),)
    )
    for count in (0, 1, 8):
        x = np.arange(float(count))
        close(f(x), np.cos(x))


# Hogwild


@check
def a_table_starts_from_rank_0_and_follows_numpy():
    for dtype, shape in (("float32", (7, 3)), ("float64", (2,)), ("float64", (5, 2, 2))):
        values = np.round(8 * of_each_rank(*shape)).astype(dtype)
        table, wanted = dist.SharedTable(values[dist.rank()]), values[0].copy()
        indices = np.random.default_rng(4).integers(-shape[0], shape[0], (dist.size(), 3, 2))
        assert_array_equal(table.read(indices), wanted[indices], strict=True)
        assert table.read(indices[:0]).shape == wanted[indices[:0]].shape
        dist.barrier()
        rows = np.round(8 * of_each_rank(3, 2, *shape[1:], seed=5))
        table.add(indices[dist.rank()], rows[dist.rank()])
        np.add.at(wanted, indices, rows)
        refused(IndexError, f"index {shape[0]} is out of range", table.add, [0, shape[0]], 1)
        dist.barrier()
        assert_array_equal(table.read(), wanted, strict=True)
    assert dist.SharedTable(np.zeros((0, 3))).read().shape == (0, 3)
    assert dist.SharedTable(np.zeros((3, 0))).read([1]).shape == (1, 0)


@check
def a_table_lasts_while_any_rank_holds_it():
    table = dist.SharedTable(np.arange(6.0))
    if dist.rank() > 0:
        del table
        gc.collect()
    other = dist.SharedTable(np.ones(6))
    if dist.rank() == 0:
        assert_array_equal(table.read(), np.arange(6.0))
    assert_array_equal(other.read(), np.ones(6))


@check
def no_addition_is_lost_among_threads_and_ranks():
    table = dist.SharedTable(np.zeros((6, 4096), "float32"))

    def work():
        for _ in range(25):
            table.add(np.arange(6), 1)

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    dist.barrier()
    assert_array_equal(table.read(), 75 * dist.size())


def device_arrays_pass_through_the_host(device):
    """Rank 0 is on the device, and the others on the CPU."""
    xs, rank = of_each_rank(2, 3).astype("float32"), dist.rank()
    x = lw.asarray(xs[rank]).to_device("cpu" if rank else device)
    found = [dist.all_reduce(x), dist.all_gather(x), dist.broadcast(x)]
    assert all(y.device == x.device for y in found)
    close([y.to_device("cpu") for y in found], [xs.sum(0), xs.reshape(-1, 3), xs[0]], 1e-6)

    # Gradients go by device, so here all ranks must place them alike.
    mixed = [xs[rank], x.to_device(device), 2 * xs[rank]]
    found = dist.average_gradients(mixed, weight=2)
    assert [str(y.device) for y in found] == ["cpu", device, "cpu"]
    close([y.to_device("cpu") for y in found], [xs.mean(0), xs.mean(0), 2 * xs.mean(0)], 1e-6)

    table = dist.SharedTable(x)
    table.add([0, 1], x)
    dist.barrier()
    close(table.read(), xs[0] + xs.sum(0), 1e-6)
    sys.stdout.write(f"{device} on rank {rank}\n")


def run_all():
    for name, run in CHECKS.items():
        run()
        dist.barrier()
        if dist.rank() == 0:
            print(f"{name} on {dist.size()}", flush=True)


if __name__ == "__main__":
    dist.init()
    dist.init()
    if sys.argv[1:]:
        device_arrays_pass_through_the_host(sys.argv[1])
    else:
        run_all()
