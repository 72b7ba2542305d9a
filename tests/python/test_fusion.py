"""What the compiler makes of a function. Fusing never changes a result's bits."""

import numpy as np
import pytest

import lanewise as lw
from memory import needs_peak_memory, peak_megabytes


def assert_same(got, wanted):
    for a, b in zip(lw.tree.leaves(got), lw.tree.leaves(wanted), strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


def explained(f, *args):
    """What `f` compiles to, once that has given the same as `f`."""
    compiled = lw.jit(f)
    assert_same(compiled(*args), f(*map(lw.asarray, args)))
    return compiled.explain(*args)


def normal(points):
    centred = points - lw.mean(points, axis=-2, keepdims=True)
    return lw.linalg.eigh(centred.mT @ centred).eigenvectors[..., 0]


def softmax(x):
    e = lw.exp(x - lw.max(x, axis=-1, keepdims=True))
    return e / lw.sum(e, axis=-1, keepdims=True)


def layer_norm(x, scale, bias):
    centred = x - lw.mean(x, axis=-1, keepdims=True)
    return (
        centred / lw.sqrt(lw.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * scale + bias
    )


def test_a_function_of_small_matrices_is_one_region(rng, isa):
    plan = explained(lw.vmap(normal), rng.random((1000, 16, 3), np.float32))
    assert len(plan.regions) == 1
    assert {"sum", "subtract", "matmul", "eigh", "slice"} <= set(plan.regions[0])
    assert plan.peak_bytes == 1000 * (3 + 1) * 4  # the normals and their statuses


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_gradient_fuses_with_its_function(rng, dtype):
    f = lw.vmap(lw.grad(lambda a: lw.sum((lw.linalg.svdvals(a @ a) - 1) ** 2)))
    a = rng.standard_normal((100, 3, 3)).astype(dtype)
    assert len(explained(f, a).regions) == 1


@pytest.mark.parametrize("f", [lambda a: a @ a, lambda a: lw.linalg.eigh(a @ a.mT), normal])
def test_vmap_compiles_to_what_batching_by_hand_does(rng, f):
    a = rng.random((500, 10, 10), np.float32)
    mapped, by_hand = explained(lw.vmap(f), a), explained(f, a)
    assert mapped.ops == by_hand.ops
    assert mapped.regions == by_hand.regions


@pytest.mark.parametrize("length", [1, 7, 100, 1024, 5001])
@pytest.mark.parametrize("order", ["C", "F"])
def test_long_rows_fuse(rng, length, order):
    x = np.asarray(rng.standard_normal((40, length), np.float32), order=order)
    scale, bias = rng.random((2, length), np.float32)
    for plan in [explained(softmax, x), explained(layer_norm, x, scale, bias)]:
        assert plan.ops == ["region"]
        assert plan.peak_bytes == x.nbytes


def test_a_large_product_stays_whole(rng):
    plan = explained(lambda x, w: lw.tanh(x @ w + 1) * 2, *rng.random((2, 100, 100)))
    assert plan.ops == ["matmul", "region"]


def test_constants_are_computed_once():
    plan = explained(lambda x: x + lw.exp(lw.eye(3) * 2).T @ lw.ones((3, 3)), np.ones((9, 3, 3)))
    assert (plan.ops, plan.regions) == (["region"], [["add"]])


def test_a_large_constant_is_not_kept():
    plan = explained(lambda x: lw.ones(100_000) * 3 + x, np.float64(1))
    assert plan.regions == [["convert", "multiply", "add"]]


def test_what_is_repeated_is_done_once_and_what_is_unused_never():
    def f(x):
        lw.sort(x)
        return lw.sin(x * 2) + lw.sin(x * 2) + lw.sin(x * 3)

    plan = explained(f, np.ones(5))
    assert plan.ops == ["region"]
    assert sorted(plan.regions[0]) == ["add", "add", "multiply", "multiply", "sin", "sin"]


def test_constants_that_only_look_alike_are_kept_apart():
    explained(lambda x: (1 / (x * 0.0), 1 / (x * -0.0), x + np.eye(2), x + np.eye(2)[::-1]), 1.0)


def test_a_custom_rule_and_a_batched_branch_fuse_with_their_surroundings(rng):
    smooth = lw.custom_jvp(lambda x: lw.logaddexp(x, 0))
    smooth.defjvp(lambda x, dx: (smooth(*x), dx[0] / (1 + lw.exp(-x[0]))))
    f = lw.vmap(lambda x: 2 * lw.cond(x[0] > 0, smooth, lw.sin, x + 1))
    assert explained(f, rng.standard_normal((50, 3))).ops == ["region"]


def test_the_body_of_a_loop_is_fused(rng):
    f = lw.vmap(lambda a: lw.fori_loop(0, 5, lambda _, x: lw.tanh(a @ x) / 2, a))
    assert "matmul tanh divide" in str(explained(f, rng.random((50, 3, 3))))


def test_a_symbolic_size_may_meet_a_fixed_one():
    f = lw.jit(lambda x: lw.sum(x * np.arange(3.0)), specs=[lw.Spec(lw.Dim("n"), lw.float64)])
    assert f(np.ones(3)) == 3
    with pytest.raises(ValueError, match="4"):
        f(np.ones(4))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_result_does_not_depend_on_its_place(rng, isa, dtype):
    x, y = lw.asarray((rng.standard_normal((2, 67, 2)) @ [1, 1j]).astype(dtype))
    for f in [lw.multiply, lw.divide, lambda x, y: lw.square(x) + abs(y)]:
        assert_same(f(x, y), lw.stack([f(*pair) for pair in zip(x, y, strict=True)]))


def test_a_long_chain_compiles_without_recursion():
    def chain(x):
        for _ in range(30_000):
            x = x + 1
        return x

    assert lw.jit(chain)(np.zeros(2)).tolist() == [30_000, 30_000]


def test_shared_operands_may_turn_out_to_be_batched(rng):
    """A body is compiled for one item, and a batch of conditions maps it when it runs."""

    def f(x, scale):
        scaled = lw.checkpoint(lambda x, scale: x * scale[None] + scale[::-1])
        return lw.cond(scale[0] > 0.5, scaled, lambda x, _: x, x, scale)

    explained(
        lw.vmap(lw.grad(lambda *a: lw.sum(f(*a) ** 2))),
        rng.random((70, 40, 3)),
        rng.random((70, 3)),
    )


@needs_peak_memory
def test_a_region_needs_only_its_results_and_a_fixed_scratch():
    setup = """
def normal(points):
    centred = points - lw.mean(points, axis=0)
    return lw.linalg.eigh(centred.T @ centred).eigenvectors[:, 0]
f, clouds = lw.jit(lw.vmap(normal)), np.random.default_rng(0).random((1 << 19, 16, 3), np.float32)
f(clouds[:1000])
"""
    results = 8  # megabytes, beside 96 of points
    assert results - 1 < peak_megabytes("f(clouds)", setup) < results + 5  # pages may be of 2


def test_the_peak_is_known_from_the_upper_bounds():
    def f(x):
        return lw.sum(lw.sort(lw.sort(x * 2) + 1, descending=True), axis=-1)

    def plan(most):
        return lw.jit(f, specs=[lw.Spec((lw.Dim("n", max=most), 2000), lw.float32)]).explain()

    assert plan(50).peak_bytes == 2 * 50 * 2000 * 4  # one array, and the one made from it
    assert plan(50).peak_bytes == lw.jit(f).explain(np.ones((50, 2000), np.float32)).peak_bytes
    assert plan(None).peak_bytes is None


@needs_peak_memory
def test_a_run_stays_within_the_peak_that_was_planned():
    setup = """
f = lw.jit(lambda x: lw.sum(lw.cumulative_sum(lw.cumulative_sum(x * 2, axis=1).T + 1, axis=1)))
x = np.ones((2048, 2048))
assert f.explain(x).peak_bytes == 64 << 20
"""
    assert 32 < peak_megabytes("f(x)", setup) < 64 + 6


# Random programs. A step takes two arrays whose shapes broadcast, and may change the shape.


def last_axis(x, rng):
    return int(rng.integers(-min(x.ndim, 2), 0))


def reduced(x, y, rng):
    reduction = [lw.sum, lw.max, lw.mean, lw.prod][rng.integers(4)]
    axes = (-2, -1) if rng.random() < 0.2 else last_axis(x, rng)
    x = x if reduction is not lw.max else lw.real(x)
    return reduction(x, axis=axes, keepdims=True)


def joined(x, y, rng):
    axis = last_axis(x, rng)
    x, y = lw.broadcast_arrays(x, y)
    both = lw.concat([x, y], axis=axis)
    return both[(..., slice(int(rng.integers(2)), None, 2)) + (slice(None),) * (-1 - axis)]


def projected(x, y, rng):
    gram = x.mT @ x
    if gram.shape[-1] > 8:
        return x
    return x @ lw.linalg.eigh(lw.nan_to_num(gram + gram.mT.conj())).eigenvectors


STEPS = [
    lambda x, y, rng: x + y,
    lambda x, y, rng: x * y - x,
    lambda x, y, rng: lw.tanh(x) * 0.5,
    lambda x, y, rng: lw.where(lw.real(x) > lw.real(y), x, 1),
    lambda x, y, rng: x + lw.sum(lw.real(y) > 0, axis=-1, keepdims=True).astype(lw.int8),
    lambda x, y, rng: lw.real(x).astype(lw.float16) * 3 + y,
    lambda x, y, rng: x * 1j,
    lambda x, y, rng: abs(x),
    lambda x, y, rng: lw.flip(x, axis=last_axis(x, rng)),
    lambda x, y, rng: x[..., -1:, :],
    lambda x, y, rng: x[..., :1],
    lambda x, y, rng: x.mT.reshape(x.shape),
    lambda x, y, rng: (x.mT * 2).mT,
    lambda x, y, rng: lw.broadcast_arrays(x, y)[0],
    lambda x, y, rng: x @ (x.mT @ x) / 9,
    lambda x, y, rng: x + lw.linalg.diagonal(x.mT @ x)[..., None, :],
    lambda x, y, rng: lw.cumulative_sum(x, axis=-1),
    lambda x, y, rng: lw.sum(x, axis=0, keepdims=True),
    reduced,
    reduced,
    joined,
    projected,
]
BATCHES = [(), (1,), (3,), (45,), (5, 7), (20, 1), (300,)]
CORES = [(1, 1), (2, 3), (3, 3), (4, 1), (1, 5), (16, 3), (70, 4)]


@pytest.mark.parametrize("seed", range(300))
def test_a_random_program_gives_the_same_bits(seed):
    rng = np.random.default_rng(seed)
    batch, core = BATCHES[rng.integers(len(BATCHES))], CORES[rng.integers(len(CORES))]
    dtype = [np.float32, np.float64][seed % 2]
    inputs = [
        rng.uniform(-1, 1, batch + core).astype(dtype),
        rng.uniform(-1, 1, (batch + core)[::-1]).astype(dtype).T,
        rng.uniform(-1, 1, core).astype(dtype),
        rng.uniform(-1, 1, (*batch[-1:], 1, 1)).astype(dtype),
    ]

    def program(*values):
        choices, values = np.random.default_rng(seed), list(values)
        for _ in range(choices.integers(2, 16)):
            x, y = (values[-min(choices.geometric(0.4), len(values))] for _ in range(2))
            values.append(STEPS[choices.integers(len(STEPS))](x, y, choices))
        return [values[-1], *(x for x in values if choices.random() < 0.2)]

    wanted = program(*map(lw.asarray, inputs))
    assert_same(lw.jit(program)(*inputs), wanted)
    donated = (lw.asarray(x, copy=True) for x in inputs)
    assert_same(lw.jit(program, donate_argnums=range(4))(*donated), wanted)
    if batch:
        size = lw.Dim("size")
        shapes = [(size, *x.shape[1:]) if x.ndim == len(batch) + 2 else x.shape for x in inputs]
        f = lw.jit(program, specs=[lw.Spec(shape, dtype) for shape in shapes])
        for count in {0, 1, batch[0]}:
            cut = [x[:count] if x.ndim == len(batch) + 2 else x for x in inputs]
            assert_same(f(*cut), program(*map(lw.asarray, cut)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [8, 24, 64, 72, 100, 200, 512, 1000, 1024])
def test_a_fused_sum_has_the_bits_of_a_plain_one(isa, rng, length, dtype):
    """Lengths that eight divides take three folds at a time."""
    x = rng.standard_normal((37, length)).astype(dtype)
    fused = lw.jit(lambda x: x - lw.sum(x, axis=-1, keepdims=True))
    assert len(fused.explain(x).regions) == 1
    sums = np.asarray(lw.sum(x, axis=-1, keepdims=True))
    np.testing.assert_array_equal(fused(x), x - sums)
    np.testing.assert_allclose(sums[:, 0], x.sum(-1, float), atol=length * np.finfo(dtype).eps)
