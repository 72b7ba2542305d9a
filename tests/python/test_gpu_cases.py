"""Inputs that break other libraries, on a GPU. test_gpu_accuracy.py has those that take one call of
a decomposition, and test_gpu_drivers.py those about drivers."""

import functools
import time

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from lanewise import _core

la = lw.linalg
NAN = np.nan


@pytest.fixture
def there(gpu):
    return functools.partial(lw.asarray, dtype=lw.float64, device=gpu)


@pytest.fixture
def check(gpu):
    def is_there_and_exact(got, expected):
        """To 20 eps of the largest result."""
        assert got.device == gpu
        assert got.shape == np.shape(expected)
        slack = 20 * lw.finfo(got.dtype).eps * np.nanmax(np.abs(expected))
        np.testing.assert_allclose(got, expected, rtol=0, atol=slack)

    return is_there_and_exact


def unit(n, i, j):
    return np.outer(np.eye(n)[i], np.eye(n)[j])


@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)], ids=str)
@pytest.mark.parametrize(
    "name",
    [
        "cholesky",
        "det",
        "eig",
        "eigh",
        "expm",
        "hessenberg",
        "inv",
        "logm",
        "lu",
        "pinv",
        "polar",
        "qr",
        "schur",
        "sqrtm",
        "svd",
    ],
)
def test_empty_input(there, gpu, name, shape):
    f = getattr(la, name)
    for transform in (lambda f: f, lw.vmap):
        got, wanted = (
            lw.tree.leaves(transform(f)(a)) for a in (there(np.ones(shape)), np.ones(shape))
        )
        assert [(x.device, x.shape, x.tolist()) for x in got] == [
            (gpu, x.shape, x.tolist()) for x in wanted
        ]


def test_the_determinant_of_nothing(there, check):
    check(la.det(there(np.ones((4, 0, 0)))), [1, 1, 1, 1])


def test_an_infinite_entry_does_not_hang_expm(there):
    a = 2 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1)
    a[1, 2] = np.inf
    result, status = la.expm(there(a), with_status=True)
    assert np.isnan(result).all()
    assert status == la.Status.NOT_FINITE


def test_one_singular_member(there, check):
    a = there([[[2, 0], [0, 4]], [[1, 2], [2, 4]], [[1, 1], [0, 1]]])
    x, status = la.solve(a, there([2, 4]), with_status=True)
    check(x, [[1, 1], [NAN, NAN], [-2, 4]])
    assert status.tolist() == [la.Status.OK, la.Status.SINGULAR, la.Status.OK]


@pytest.mark.parametrize(("dtype", "scale"), [(lw.float16, 100), (lw.float64, 1e200)])
def test_a_norm_does_not_overflow_on_the_way(there, check, dtype, scale):
    norm, gradient = lw.value_and_grad(la.norm)(there([3 * scale, 4 * scale], dtype=dtype))
    check(norm, 5 * scale)
    check(gradient, [0.6, 0.8])


def test_leading_zeros(there, check):
    check(lw.roots(there([[0, 1, -7, 10], [1, -7, 14, -8]])), [[2, 5, NAN], [1, 2, 4]])
    slope = lw.grad(lambda c: lw.sum(lw.roots(c)[:2].real))(there([0, 1, -7, 10]))
    check(slope, [-39, -7, -1, 0])


@pytest.mark.parametrize("dtype", [lw.float32, lw.float64])
@pytest.mark.parametrize(("rest", "roots"), [([1, -0.3], [0.3]), ([1, -7, 14, -8], [1, 2, 4])])
def test_a_tiny_leading_term(there, dtype, rest, roots):
    found = lw.roots(there([1e-16, *rest], dtype=dtype))
    np.testing.assert_allclose(found, [-1e16, *roots], rtol=50 * lw.finfo(dtype).eps)


def test_a_tie_elsewhere(there, check):
    def top(a):
        return la.eigh(a).eigenvectors[:, -1]

    a, direction = there(np.diag([2, 2, 7])), there(unit(3, 0, 2) + unit(3, 2, 0))
    check(lw.jvp(top, (a,), (direction,))[1], [0.2, 0, 0])
    check(lw.sum(lw.jacrev(top)(a) * direction, axis=(1, 2)), [0.2, 0, 0])


def test_a_tie_in_a_smooth_function(there, check):
    slope = lw.jvp(lambda a: la.polar(a)[0], (there(3 * np.eye(2)),), (there(unit(2, 0, 1)),))[1]
    check(slope, [[0, 1 / 6], [-1 / 6, 0]])


def test_the_gradient_of_a_singular_determinant(there, check):
    check(lw.grad(la.det)(there([[1, 2], [2, 4]])), [[4, -2], [-2, 1]])


def test_a_nonsymmetric_eigenvector(there, check):
    def weight(b):
        a = there(np.diag([1, 3])) + b * there(unit(2, 0, 1))
        return lw.abs(la.eig(a).eigenvectors[0, 1]) ** 2

    value, slope = lw.value_and_grad(weight)(there(1))
    check(value, 0.2)
    check(slope, 0.32)


def test_the_unread_triangle_has_no_gradient(there, check):
    gradient = lw.grad(lambda a: lw.sum(la.cholesky(a, UPLO="L")))(there([[9, 3], [3, 5]]))
    check(gradient, [[5 / 36, 0], [1 / 6, 1 / 4]])


def test_a_shared_right_hand_side_stays_a_matrix(there, check):
    b = np.array([[2, 4], [6, 8]])
    check(lw.vmap(la.solve, (0, None))(there([np.eye(2), 2 * np.eye(2)]), there(b)), [b, b / 2])


def test_a_decomposition_under_autocast_is_in_single_precision(there, check):
    eye, a = there(np.eye(2), dtype=lw.float32), there([[3, 1], [4, 2]], dtype=lw.float32)
    r = lw.amp.autocast(lambda eye, a: la.qr(eye @ a).R, lw.float16)(eye, a)
    assert r.dtype == lw.float32
    check(r * lw.sign(la.diagonal(r))[:, None], [[5, 2.2], [0, 0.4]])


def test_loops_under_vmap(there, gpu):
    def halvings(x):
        return lw.while_loop(lambda c: c[0] > 1, lambda c: (c[0] / 2, c[1] + 1), (x, 0))[1]

    counts = lw.vmap(halvings)(there([1, 8, 100]))
    assert (counts.device, counts.tolist()) == (gpu, [0, 3, 7])


def test_a_symbolic_length_is_traced_once(there, check):
    traces = []

    def sum_of_squares(x):
        traces.append(x)
        return lw.sum(x * x)

    f = lw.jit(sum_of_squares, specs=[lw.Spec((lw.Dim("n"),), lw.float64)])
    for n in range(1, 201):
        check(f(there(np.arange(1, n + 1))), n * (n + 1) * (2 * n + 1) / 6)
    assert len(traces) == 1


def test_chunks_bound_the_memory(gpu, check):
    n = 1024 if gpu.startswith("cuda") else 32  # PoCL would take half an hour over 10^10 products
    x = lw.ones((10_007, n), dtype=lw.float32, device=gpu)
    chunk_bytes = 64 * n * n * 4
    _core.limit_gpu_memory(gpu, _core.gpu_memory(gpu)[0] + 4 * chunk_bytes)
    try:
        sums = lw.vmap(lambda x: lw.sum(lw.outer(x, x)), chunk_size=64)(x)
        check(sums, np.full(10_007, n * n))
    finally:
        _core.limit_gpu_memory(gpu, -1)


def test_a_long_loop_does_not_run_far_ahead_of_the_device(gpu, check):
    """What is queued holds memory and outlives a Ctrl-C, so little of it may be left at the end."""
    x = lw.ones(20_000, dtype=lw.float32, device=gpu)
    iterate = lw.jit(lambda count, x: lw.fori_loop(0, count, lambda _, x: lw.cos(x), x))
    iterate(1, x).block_until_ready()
    start = time.perf_counter()
    fixed_point = iterate(3000, x)
    queued = time.perf_counter()
    fixed_point.block_until_ready()
    assert time.perf_counter() - queued < queued - start
    check(fixed_point, np.full(20_000, 0.7390851332151607))


INTERRUPT_AND_FORK = """
import signal, threading
a = np.random.default_rng(0).standard_normal((64, 16, 16))
there = lw.asarray(a, device=GPU)
first = np.asarray(lw.linalg.eigvals(there))
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job may ignore it
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    lw.fori_loop(0, 10**9, lambda i, x: x + lw.linalg.eigvals(there).real[0, 0], there[0, 0, 0])
except KeyboardInterrupt:
    print("interrupted")
print(np.array_equal(lw.linalg.eigvals(there), first), flush=True)
if os.fork() == 0:
    try:
        lw.linalg.eigvals(there)
    except lw.DeviceError as error:
        print("spawn" in str(error), lw.linalg.eigvals(a).device, flush=True)
    os._exit(0)
os.wait()
"""


def test_ctrl_c_and_then_a_fork(gpu):
    printed = stand_ins.run_python(f"GPU = {gpu!r}" + INTERRUPT_AND_FORK, {})
    assert printed == ["interrupted", "True", "True cpu"]
