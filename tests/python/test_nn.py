"""Layers and losses: worked values, PyTorch as the reference, extremes, transforms and fusion."""

import collections
import json

import numpy as np
import pytest
import scipy.special

import lanewise as lw
from calculus import assert_trees_close, check_derivatives, check_vmap
from lanewise import nn

INF = np.inf
ACTIVATIONS = {
    "relu": nn.relu,
    "sigmoid": nn.sigmoid,
    "silu": nn.swish,
    "gelu": nn.gelu,
    "gelu_tanh": lambda x: nn.gelu(x, "tanh"),
}
# Each takes a matrix with five columns, and two vectors of five.
LAYERS = {name: lambda x, g, b, f=f: f(x * g + b) for name, f in ACTIVATIONS.items()} | {
    "softmax": lambda x, g, b: nn.softmax(x * g),
    "log_softmax": lambda x, g, b: nn.log_softmax(x * g, 0),
    "logsumexp": lambda x, g, b: nn.logsumexp(x * g, 0),
    "labels": lambda x, g, b: nn.cross_entropy(x * g, lw.argmax(x + b, axis=1), reduction="sum"),
    "probabilities": lambda x, g, b: nn.cross_entropy(
        x, nn.softmax(x * g), label_smoothing=0.1, reduction="none"
    ),
    "layer_norm": nn.layer_norm,
    "training": lambda x, g, b: nn.batch_norm(x, g, b, None, training=True)[0],
    "sync": lambda x, g, b: nn.batch_norm(x, g, b, None, training=True, sync=True)[0],
    "inference": lambda x, g, b: nn.batch_norm(x, g, b, (b, g * g + 1), training=False)[0],
    "quantized": lambda x, g, b: nn.dequantize(
        nn.quantize(x, 0.25, 3, lw.int8), g * g + 1, 3, g.dtype
    ),
}
each_layer = pytest.mark.parametrize("f", LAYERS.values(), ids=list(LAYERS))


def draw(rng, rows=4, dtype=np.float64):
    return [lw.asarray(rng.standard_normal(s)).astype(dtype) for s in [(rows, 5), (5,), (5,)]]


def random_shape(rng, least_rank=1):
    return tuple(rng.integers(2, 7, rng.integers(least_rank, 5)).tolist())


def follows(torch, rng, ours, theirs, *args):
    """The values agree, and so do the gradients for a random cotangent."""
    tensors = [torch.tensor(x, requires_grad=True) for x in args]
    wanted = theirs(*tensors)
    cotangent = rng.standard_normal(wanted.shape)
    gradients = torch.autograd.grad(wanted, tensors, torch.tensor(cotangent))
    got, pull = lw.vjp(ours, *args)
    assert_trees_close(got, wanted.detach().numpy(), 1e-10)
    assert_trees_close(list(pull(cotangent)), [g.numpy() for g in gradients], 1e-9)


# Worked values


def test_layer_norm_of_one_two_three():
    np.testing.assert_allclose(nn.layer_norm([1, 2, 3]), [-1.224736, 0, 1.224736], atol=1e-6)
    far = nn.layer_norm(np.float32([1, 2, 3]) + 1e6)  # where the mean of the squares would cancel
    np.testing.assert_allclose(far, [-1.224736, 0, 1.224736], atol=1e-6)


@pytest.mark.parametrize("sync", [False, True])
def test_batch_norm_updates_with_the_unbiased_variance(sync):
    y, running = nn.batch_norm([[1], [3]], None, None, ([0], [1]), training=True, sync=sync)
    np.testing.assert_allclose(y, [[-0.999995], [0.999995]], atol=1e-6)
    np.testing.assert_allclose(running, [[0.2], [1.1]])


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize(("rows", "mean"), [(0, 0.5), (1, 0.75)])
def test_too_few_values_leave_the_running_variance(rows, mean, sync):
    def loss(x):
        y, running = nn.batch_norm(x, 2.0, 1.0, ([0.5], [7.0]), training=True, sync=sync)
        return lw.sum(y), running

    f = lw.value_and_grad(loss, has_aux=True)
    for run in (f, lw.jit(f, specs=[lw.Spec((lw.Dim("n"), 1), lw.float64)])):
        (total, running), gradient = run(np.full((rows, 1), 3.0))
        np.testing.assert_allclose(running, [[mean], [7]])
        assert total == rows and gradient.tolist() == [[0]] * rows


def requantized_swish(q):
    return nn.quantize(nn.swish(nn.dequantize(q, 0.1, 128)), 0.05, 10)


def test_quantized_swish():
    for f in (requantized_swish, lw.jit(requantized_swish)):
        wanted = np.uint8([10, 10, 25, 255])
        np.testing.assert_array_equal(f(np.uint8([0, 128, 138, 255])), wanted, strict=True)


# PyTorch


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_follow_pytorch(torch, rng, name):
    functional = torch.nn.functional
    theirs = getattr(functional, name, lambda x: functional.gelu(x, approximate="tanh"))
    for _ in range(100):
        x = rng.standard_normal(9) * 10 ** rng.uniform(-3, 2)
        follows(torch, rng, ACTIVATIONS[name], theirs, np.append(x, 0))


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp"])
def test_softmax_and_its_kin_follow_pytorch(torch, rng, name):
    for _ in range(100):
        x = rng.standard_normal(random_shape(rng)) * 10 ** rng.uniform(-1, 3)
        axis = int(rng.integers(-x.ndim, x.ndim))
        ours, theirs = (lambda x, m=m, a=axis: getattr(m, name)(x, a) for m in (nn, torch))
        follows(torch, rng, ours, theirs, x)


def test_several_axes_at_once(rng):
    x = rng.standard_normal((3, 4, 5))
    for axis in [(0, 2), (-1, 1), None]:
        assert_trees_close(nn.softmax(x, axis), scipy.special.softmax(x, axis))
        for keep in (False, True):
            wanted = scipy.special.logsumexp(x, axis, keepdims=keep)
            assert_trees_close(nn.logsumexp(x, axis, keep), wanted)
    g = rng.standard_normal((3, 5))
    mean, variance = (f(x, (0, 2), keepdims=True) for f in (np.mean, np.var))
    wanted = (x - mean) / np.sqrt(variance + 1e-5) * g[:, None]
    assert_trees_close(nn.layer_norm(x, g, axis=(0, 2)), wanted)


@pytest.mark.parametrize("case", range(4))
def test_cross_entropy_follows_pytorch(torch, rng, case):
    def check(x, **options):
        def ours(x, labels):
            return nn.cross_entropy(x, labels, axis=1, **options)

        def theirs(x, labels):
            return torch.nn.functional.cross_entropy(x, torch.as_tensor(labels), **options)

        if case % 2:
            follows(torch, rng, ours, theirs, x, rng.random(x.shape))
            return
        labels = rng.integers(0, x.shape[1], x[:, 0].shape)
        if rng.random() < 0.5:
            labels.flat[0] = options["ignore_index"] = int(rng.choice([-100, 99]))
        follows(torch, rng, lambda x: ours(x, labels), lambda x: theirs(x, labels), x)

    for i in range(50):
        x = rng.standard_normal(random_shape(rng, 2)) * 5
        check(x, reduction=["mean", "sum", "none"][i % 3], label_smoothing=case // 2 * rng.random())


def test_layer_norm_follows_pytorch(torch, rng):
    for _ in range(100):
        x = rng.standard_normal(random_shape(rng)) * 3 + 10
        shape, eps = x.shape[rng.integers(x.ndim) :], 10 ** rng.uniform(-6, -1)
        follows(
            torch,
            rng,
            lambda *xs, s=shape, e=eps: nn.layer_norm(*xs, axis=tuple(range(-len(s), 0)), eps=e),
            lambda x, g, b, s=shape, e=eps: torch.nn.functional.layer_norm(x, s, g, b, e),
            x,
            *rng.standard_normal((2, *shape)),
        )


@pytest.mark.parametrize("sync", [False, True])
def test_batch_norm_follows_pytorch_over_a_hundred_steps(torch, rng, sync):
    running = [np.zeros(3), np.ones(3)]
    reference = [torch.tensor(x) for x in running]

    def step(training, axis, momentum):
        def ours(x, g, b):
            options = {"training": training, "axis": axis, "momentum": momentum, "sync": sync}
            return nn.batch_norm(x, g, b, running, **options)

        def theirs(x, g, b):
            x = x.movedim(axis, 1)
            y = torch.nn.functional.batch_norm(x, *reference, g, b, training, momentum)
            return y.movedim(1, axis)

        shape = list(random_shape(rng, 2))
        shape[axis] = 3
        args = rng.standard_normal(shape) * 2 + 5, *rng.standard_normal((2, 3))
        follows(torch, rng, lambda *xs: ours(*xs)[0], theirs, *args)
        return ours(*args)[1]

    for i in range(100):
        running = step(i % 5 < 4, int(rng.integers(-2, 2)), rng.choice([0, 0.1, 0.5]))
        assert_trees_close(running, [x.numpy() for x in reference], 1e-10)


@pytest.mark.filterwarnings("ignore:.*quantize")
def test_quantization_follows_pytorch(torch, rng):
    for i in range(100):
        dtype, theirs = [(lw.uint8, torch.quint8), (lw.int8, torch.qint8)][i % 2]
        scale, zero_point = float(rng.uniform(0.01, 0.1)), int(rng.integers(0, 100))
        x = (rng.standard_normal(200) * 4).astype(np.float32)
        wanted = torch.quantize_per_tensor(torch.tensor(x), scale, zero_point, theirs)
        q = nn.quantize(x, scale, zero_point, dtype)
        np.testing.assert_array_equal(q, wanted.int_repr().numpy(), strict=True)
        back = nn.dequantize(q, scale, zero_point)
        np.testing.assert_array_equal(back, wanted.dequantize().numpy(), strict=True)


def test_quantizing_saturates_rounds_to_even_and_takes_a_scale_for_each_channel():
    x = [-INF, -1e30, 0.5, 1.5, 2.5, 1e30, INF, np.nan]
    assert nn.quantize(x, 1, 1, lw.int8).tolist() == [-128, -128, 1, 3, 3, 127, 127, 0]
    assert nn.quantize([[4.0, 4], [8, 8]], [[1], [4]], [0, 10]).tolist() == [[4, 14], [2, 12]]
    assert nn.quantize(np.float32(3), 1, 2**30 + 1, lw.int32) == 2**30 + 4


# Extremes


@pytest.mark.parametrize("dtype", [lw.float16, lw.bfloat16, lw.float32, lw.float64])
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_and_their_derivatives_are_right_far_away(name, dtype):
    f, far = ACTIVATIONS[name], [900, 1001, 6e4, float(lw.finfo(dtype).max), INF]
    slope = lw.grad(f)
    orders = [f, slope, lw.grad(slope), lambda x: lw.jvp(slope, [x], [lw.ones_like(x)])[1]]
    right = lw.asarray(far, dtype=dtype)
    wanted = [[1] * 5, [0] * 5] if name == "sigmoid" else [right.tolist(), [1] * 5]
    assert [lw.vmap(g)(right).tolist() for g in orders] == [*wanted, [0] * 5, [0] * 5]
    assert [lw.vmap(g)(-right).tolist() for g in orders] == [[0] * 5] * 4
    assert lw.isnan(f(lw.asarray(np.nan, dtype=dtype)))


def test_tails_keep_their_relative_accuracy(isa):
    x = np.linspace(-30, 30, 121)
    for dtype, points, tolerance in [(np.float64, x, 1e-12), (np.float32, x * 0.25, 1e-5)]:
        given, expit = points.astype(dtype), scipy.special.expit
        np.testing.assert_allclose(nn.sigmoid(given), expit(points), rtol=tolerance)
        slopes = lw.vmap(lw.grad(nn.sigmoid))(given)
        np.testing.assert_allclose(slopes, expit(points) * expit(-points), rtol=tolerance)
        wanted = points * scipy.special.ndtr(points)
        np.testing.assert_allclose(nn.gelu(given), wanted, rtol=tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_exponential_underflows_gradually_and_then_to_zero(isa, dtype):
    least = np.finfo(dtype).smallest_subnormal
    x = np.array([-INF, np.nan, *np.log(least) + np.linspace(-4, 4, 33)], dtype)
    np.testing.assert_allclose(lw.exp(x), np.exp(x), rtol=0, atol=least)
    assert lw.exp(x)[0] == 0 and lw.exp(x)[18] == least


def test_derivatives_at_zero_are_those_of_the_smooth_function():
    slope = lw.grad(nn.sigmoid)
    assert [slope(0.0), lw.grad(slope)(0.0), lw.grad(lw.grad(slope))(0.0)] == [1 / 4, 0, -1 / 8]
    assert [lw.grad(nn.swish)(0.0), lw.grad(lw.grad(nn.swish))(0.0)] == [0.5, 0.5]


def test_logsumexp_of_infinite_rows():
    x = np.array([[-INF, -INF], [-INF, 3], [INF, 0], [1e308, 1e308]])
    assert nn.logsumexp(x, 1).tolist() == [-INF, 3, INF, 1e308]
    assert lw.vmap(lw.grad(nn.logsumexp))(x).tolist() == [[0, 0], [0, 1], [0, 0], [0.5, 0.5]]
    assert np.isfinite(lw.vmap(lw.hessian(nn.logsumexp))(x)).all()
    assert nn.logsumexp(np.zeros((2, 0)), 1).tolist() == [-INF, -INF]
    assert np.isnan(lw.grad(nn.logsumexp)(np.array([np.nan, 0]))).all()


@pytest.mark.parametrize("labels", [2, [0.0, 0, 1]])
def test_a_masked_class_has_no_loss_and_no_gradient(labels):
    loss, gradient = lw.value_and_grad(nn.cross_entropy)(np.array([-INF, 1e4, 1e4]), labels)
    assert_trees_close([loss, gradient], [np.log(2), np.array([0, 0.5, -0.5])])


@pytest.mark.parametrize("smoothing", [0, 0.5])
@pytest.mark.parametrize("padding", [-INF, INF, np.nan])
def test_an_ignored_example_has_no_gradient_whatever_its_logits(padding, smoothing):
    def loss(logits):
        return nn.cross_entropy(logits, [-1, 0], axis=0, ignore_index=-1, label_smoothing=smoothing)

    logits, slope = np.array([[padding, 0], [padding, 0]]), (1 - smoothing) / 2
    for f in lw.value_and_grad(loss), lw.jit(lw.value_and_grad(loss)):
        assert_trees_close(f(logits), (np.log(2), np.array([[0, -slope], [0, slope]])))
    assert np.isfinite(lw.hessian(loss)(logits)).all()


@pytest.mark.parametrize(("dtype", "unit"), [(lw.float16, 2**-11), (lw.bfloat16, 2**-8)])
def test_half_precision_is_rounded_once(rng, dtype, unit):
    """The squares pass the largest float16, and the sums are too long to be kept in it."""
    x = lw.asarray(rng.standard_normal((3, 3000)) * 300).astype(dtype)
    small, weights = x / 256, x[0] / 256
    cases = [
        (f, [small]) for f in [*ACTIVATIONS.values(), nn.softmax, nn.log_softmax, nn.logsumexp]
    ]
    cases += [(nn.layer_norm, [x, weights, weights.astype(lw.float32)])]
    cases += [(lambda x: nn.batch_norm(x, None, None, None, training=True, axis=0)[0], [x])]
    for f, args in cases:
        got, wanted = f(*args), f(*(a.astype(lw.float64) for a in args))
        assert got.dtype == dtype
        np.testing.assert_allclose(got.astype(lw.float64), wanted, rtol=unit * 1.01, atol=1e-6)
    assert nn.cross_entropy(x, [0, 1, 2]).dtype == lw.float32


def test_float16_conversions_are_exact_on_every_instruction_set(isa):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        wide = halves.astype(np.float32)
        ties = (wide[1:] + wide[:-1]) / 2
        near = np.concatenate(
            [ties, np.nextafter(ties, INF), np.nextafter(ties, -INF), [65520]], dtype="f"
        )
        np.testing.assert_array_equal(lw.astype(halves, lw.float32), wide)
        np.testing.assert_array_equal(lw.astype(near, lw.float16), near.astype(np.float16))


# Transforms


@each_layer
def test_derivatives_to_second_order(f, rng):
    args = draw(rng)
    if f is LAYERS["quantized"]:
        check_derivatives(lambda g: f(args[0], g, None), args[1:2], rng)
    else:
        check_derivatives(f, args, rng)


@each_layer
def test_vmap(f, rng):
    check_vmap(f, lambda: draw(rng))


def with_gradients(f):
    return lambda *args: (f(*args), lw.grad(lambda xs: lw.sum(lw.sin(f(*xs))))(args))


@each_layer
def test_symbolic_sizes(f, rng):
    n, m = lw.Dim("n"), lw.Dim("m", min=1)
    for width in (5, m):
        specs = [lw.Spec(shape, lw.float64) for shape in [(n, width), (width,), (width,)]]
        compiled = lw.jit(with_gradients(f), specs=specs)
        for rows in (0, 1, 20):
            args = draw(rng, rows)
            assert_trees_close(compiled(*args), with_gradients(f)(*args))


@each_layer
def test_in_a_saved_program(f, rng, tmp_path):
    specs = [lw.Spec(shape, lw.float64) for shape in [(lw.Dim("n"), 5), (5,), (5,)]]
    if f is LAYERS["sync"]:
        with pytest.raises(TypeError, match="depends on the process"):
            lw.export(f, specs)
        return
    lw.export(with_gradients(f), specs).save(tmp_path / "layer.lw")
    args = draw(rng)
    assert_trees_close(lw.load_program(tmp_path / "layer.lw")(*args), with_gradients(f)(*args))


@each_layer
def test_under_autocast(f, rng):
    x, g, b = draw(rng, dtype=lw.float32)
    x, w = lw.round(x * 8), lw.eye(5, dtype=lw.float32) * 16  # exact, with squares beyond float16
    got, wanted = lw.amp.autocast(lambda x: f(x @ w, g, b), lw.float16)(x), f(x @ w, g, b)
    assert lw.max(abs(got - wanted)) <= 2e-3 * lw.max(abs(wanted))


@each_layer
def test_a_large_eager_call_gives_what_jit_does(f, rng):
    args = draw(rng, 7000, lw.float32)
    np.testing.assert_array_equal(f(*args), lw.jit(f)(*args), strict=True)


@each_layer
def test_on_a_gpu(f, rng, gpu):
    args = draw(rng, dtype=lw.float32)
    got = with_gradients(f)(*(x.to_device(gpu) for x in args))
    assert got[0].device == gpu
    assert_trees_close(got, with_gradients(f)(*args), 2e-5)


def test_running_moments_keep_their_type_and_pass_no_derivative(rng):
    moments = collections.namedtuple("moments", ["mean", "variance"])
    start = moments(lw.zeros(5, dtype=lw.float32), lw.ones(5, dtype=lw.float32))

    def step(running, x):
        return nn.batch_norm(x, None, None, running, training=True)[::-1]

    batches = rng.standard_normal((3, 4, 5)).astype(np.float16)
    end, ys = lw.scan(step, start, batches)
    assert type(end) is moments and (end.mean.dtype, ys.dtype) == (lw.float32, lw.float16)
    assert not lw.any(lw.grad(lambda x: lw.sum(sum(step(start, x)[0])))(batches[0]))


# Fusion


def kernels_of(tmp_path, f, *args):
    """The results of a call, and the operations that it ran."""
    with lw.profile(tmp_path / "trace.json"):
        results = f(*args)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    return results, [event["name"] for event in events if event["ph"] == "X"]


def assert_one_kernel(tmp_path, f, args, device):
    """Fusing changes no bit, and a GPU differs only by its elementary functions."""
    compiled, placed = lw.jit(f), [x.to_device(device) for x in args]
    compiled(*placed)
    results, names = kernels_of(tmp_path, compiled, *placed)
    assert [name for name in names if name not in ("broadcast", "jit")] == ["region"]
    assert len(compiled.explain(*placed).regions) == 1
    for got, wanted in zip(lw.tree.leaves(results), lw.tree.leaves(f(*args)), strict=True):
        assert (got.device, got.dtype) == (device, wanted.dtype)
        np.testing.assert_array_equal(
            got.to_device("cpu").astype(lw.float64), wanted.astype(lw.float64)
        )


def keeps_both(x, g, b):
    y = nn.layer_norm(x)
    return y * g + b, y


AFFINE_NORMS = {
    "after": lambda x, g, b: nn.layer_norm(x) * g + b,
    "before": lambda x, g, b: b + g * nn.layer_norm(x),
    "within": nn.layer_norm,
    "also_returned": keeps_both,
}


def norm_inputs(rng, shape, dtype):
    return [lw.asarray(rng.standard_normal(s)).astype(dtype) for s in [shape, *[shape[-1:]] * 2]]


@pytest.mark.parametrize("dtype", [lw.float16, lw.bfloat16, lw.float32])
@pytest.mark.parametrize("form", AFFINE_NORMS)
def test_layer_norm_multiply_add_is_one_kernel(tmp_path, rng, form, dtype):
    for shape in [(1024,), (2, 8192), (100, 12), (32, 1024), (2, 16, 2000)]:
        assert_one_kernel(tmp_path, AFFINE_NORMS[form], norm_inputs(rng, shape, dtype), "cpu")


@pytest.mark.parametrize(
    ("form", "dtype"), [("after", lw.float32), ("before", lw.float16), ("within", lw.bfloat16)]
)
def test_it_is_one_kernel_on_a_gpu(tmp_path, rng, gpu, form, dtype):
    assert_one_kernel(tmp_path, AFFINE_NORMS[form], norm_inputs(rng, (20, 256), dtype), gpu)


def test_a_converted_weight_that_is_used_again_is_kept(rng):
    def f(x, g, b):
        wide = g.astype(lw.float32)
        return x * wide + b.astype(lw.float32), wide, b + 1

    args = [
        lw.asarray(rng.standard_normal((40, 300), np.float32)),
        *norm_inputs(rng, (300,), "e")[1:],
    ]
    assert_trees_close(lw.jit(f)(*args), f(*args), 0)


def any_chain(q, scale, zero_point):
    x = nn.dequantize(q, scale, zero_point)
    return nn.quantize(nn.relu(x * x - 3) + x, scale, zero_point, lw.int8), x


def quantized_cases():
    q = lw.astype(lw.arange(2560) % 256, lw.uint8).reshape((10, 256))
    return [(requantized_swish, [q]), (any_chain, [q, lw.asarray(0.1), lw.asarray(100)])]


def test_dequantize_chain_quantize_is_one_kernel(tmp_path):
    for f, args in quantized_cases():
        assert_one_kernel(tmp_path, f, args, "cpu")


def test_that_is_one_kernel_on_a_gpu(tmp_path, gpu):
    for f, args in quantized_cases():
        assert_one_kernel(tmp_path, f, args, gpu)


@pytest.mark.parametrize("f", [nn.layer_norm, nn.softmax, nn.log_softmax, nn.gelu])
def test_a_large_eager_call_is_one_kernel(tmp_path, f):
    _, names = kernels_of(tmp_path, f, lw.ones((64, 1024), dtype=lw.float32))
    assert names.count("region") == 1 and not {"sum", "exp", "subtract", "where"} & set(names)


# Errors

X = np.ones((2, 3))


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: nn.relu(X * 1j), TypeError, "relu.*complex128"),
        (lambda: nn.gelu(X, True), ValueError, "'none' or 'tanh', not True"),
        (lambda: nn.softmax(X, 2), (ValueError, IndexError), "softmax.*2"),
        (lambda: nn.cross_entropy(X, [0, 3]), IndexError, r"labels\[1\] is 3.* 3 classes"),
        (lambda: lw.jit(nn.cross_entropy)(X, np.array([-1, 0])), IndexError, r"labels\[0\] is -1"),
        (lambda: nn.cross_entropy(X, [0, 1, 2]), ValueError, r"shape \(3,\) do not suit"),
        (lambda: nn.cross_entropy(X, [0.0, 1.0]), ValueError, "float64 labels"),
        (lambda: nn.cross_entropy(X, [True, False]), TypeError, "integers, not bool"),
        (lambda: nn.cross_entropy(X, X, ignore_index=0), TypeError, "only integer labels"),
        (lambda: nn.cross_entropy(X, X, label_smoothing=2), ValueError, "from 0 to 1, not 2"),
        (lambda: nn.cross_entropy(X, X, reduction="all"), ValueError, "reduction must be"),
        (lambda: nn.layer_norm(X, [1, 2]), ValueError, r"scale has shape \(2,\).* needs \(3,\)"),
        (lambda: nn.layer_norm(X, eps=-1), ValueError, "eps must be"),
        (lambda: nn.batch_norm(X, 1, 0, None, training=False), ValueError, "needs the running"),
        (lambda: nn.batch_norm(X, 1, 0, X, training=True), TypeError, "running must be"),
        (lambda: nn.batch_norm(X, 1, 0, (0, X), training=True), ValueError, "running variance has"),
        (lambda: nn.batch_norm(X, 1, 0, None, training=True, momentum=2), ValueError, "momentum"),
        (lambda: nn.quantize(X, 0, 0), ValueError, "scale must be positive"),
        (lambda: nn.quantize(X, 1, 128, lw.int8), ValueError, "value of int8, not 128"),
        (lambda: nn.quantize(X, [1, 2], 0), ValueError, "does not broadcast"),
        (lambda: nn.quantize(X, 1, 0, lw.float32), TypeError, "quantize.*float32"),
        (lambda: nn.dequantize(X, 1, 0), TypeError, "dequantize.*float64"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call()
