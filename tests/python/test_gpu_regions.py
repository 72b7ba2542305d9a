"""Lane kernels and fused regions on a GPU, against the CPU."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from lanewise import _core
from samples import random_array
from test_fusion import STEPS, layer_norm, normal, softmax

MANY = 1 << 14  # from here on, a lane kernel is compiled for its size
la = lw.linalg


def assert_matches(got, wanted, exact=True):
    """A GPU fuses multiply-adds, and has the bits of a CPU that does."""
    exact = exact and _core.get_isa() in {"avx2", "avx512", "neon"}
    for a, b in zip(lw.tree.leaves(got), lw.tree.leaves(wanted), strict=True):
        assert a.device != "cpu"
        found, expected = np.asarray(a.to_device("cpu")), np.asarray(b)
        if exact or expected.dtype.kind not in "fc":
            np.testing.assert_array_equal(found, expected, strict=True)
        else:
            bound = 1000 * np.finfo(expected.dtype).eps
            np.testing.assert_allclose(found, expected, bound, bound, strict=True)


def check(gpu, f, *arrays, exact=True):
    got = f(*(lw.asarray(x).to_device(gpu) for x in arrays))
    assert_matches(got, f(*map(lw.asarray, arrays)), exact)


def hermitian(a):
    return a @ a.mT.conj() + np.eye(a.shape[-1], dtype=a.dtype)


# One type each: the accuracy table takes them all.
LANE_KERNELS = {
    "cholesky": ("complex64", lambda a: la.cholesky(a, with_status=True)),
    "det": ("float32", la.det),
    "eig": ("float32", lambda a: la.eig(a, with_status=True)),
    "eigh": ("complex128", lambda a: la.eigh(a, with_status=True)),
    "expm": ("float32", la.expm),
    "hessenberg": ("float64", lambda a: la.hessenberg(a, calc_q=True)),
    "logm": ("complex64", la.logm),
    "lu": ("float64", la.lu_factor),
    "qr": ("complex64", la.qr),
    "roots": (
        "float64",
        lambda a: lw.roots(lw.concat([lw.ones((*a.shape[:-2], 1)), la.diagonal(a)], axis=-1)),
    ),
    "schur": ("float64", la.schur),
    "solve": ("float32", lambda a: la.solve(a.mT, a[0, 0, :, :2])),
    "sqrtm": ("complex64", la.sqrtm),
    "substitute": ("float64", lambda a: la.lu_solve(la.lu_factor(a), lw.ones(a.shape))),
    "svd": ("float32", lambda a: la.svd(a[..., 1:, ::-1])),
}


def check_lane_kernel(gpu, rng, kernel, shape, exact):
    dtype, f = LANE_KERNELS[kernel]
    a = random_array(rng, shape, dtype)
    a = hermitian(a) if kernel in {"cholesky", "eigh"} else a
    a[1, 2] = np.nan
    check(gpu, f, a, exact=exact)


@pytest.mark.filterwarnings("ignore::lanewise.LinAlgWarning")
@pytest.mark.parametrize("kernel", LANE_KERNELS)
def test_one_lane_kernel_serves_every_size(gpu, rng, kernel):
    exact = kernel not in {"logm", "sqrtm"}  # those have other steps too
    for n in [0, 1, 2, 5, 17]:
        check_lane_kernel(gpu, rng, kernel, (3, 25, n, n), exact)


@pytest.mark.parametrize(("f", "shape"), [(la.eigh, (3, 3)), (la.svd, (4, 4)), (la.det, (7, 7))])
def test_a_kernel_for_one_size_has_the_same_bits(gpu, rng, f, shape):
    a = random_array(rng, (MANY + 5, *shape), "float32")
    a = hermitian(a) if f is la.eigh else a
    a[::7, 1:, 0] = a[::7, 0, 1:] = 0  # so that some matrices have split from the start
    check(gpu, f, a)


def test_thin_matrices_may_be_long(gpu, rng):
    a = rng.random((40, 100, 3), np.float32)
    check(gpu, la.svdvals, a, exact=False)
    check(gpu, lambda a: la.solve(a[:, :3] + 3 * np.eye(3, dtype="f4"), a.mT), a, exact=False)


def test_a_function_of_small_matrices(gpu, rng):
    check(gpu, lw.jit(lw.vmap(normal)), rng.random((100, 16, 3), np.float32))


@pytest.mark.parametrize("n", [2, 20])
def test_lane_kernels_of_several_types_share_a_kernel(gpu, rng, n):
    @lw.jit
    def f(a):
        return la.det(a * 1j) + la.det(a) + la.det(a.astype(lw.float64))

    a = rng.random((70, n, n), np.float32)
    assert len(f.explain(a).regions) == 1
    check(gpu, f, a)


@pytest.mark.parametrize("length", [301, 20_001])
def test_long_rows(gpu, rng, length):
    x, (scale, bias) = rng.random((5, length), np.float32), rng.random((2, length), np.float32)
    check(gpu, lw.jit(layer_norm), x, scale, bias)
    if length < 1000:
        check(gpu, lw.jit(softmax), x, exact=False)


def test_more_arrays_than_a_kernel_has_parameters(gpu, rng):
    f = lw.jit(lambda *xs: [x + 1 for x in (sum(xs), sum(xs) * 2)])
    arrays = rng.random((140, 9), np.float32)
    assert f.explain(*arrays).ops == ["region"]
    check(gpu, f, *arrays)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_program(gpu, seed):
    rng = np.random.default_rng(seed)
    batch, core = [(5, 7), (45,), (20, 1)][seed % 3], [(2, 3), (70, 4), (3, 3), (16, 3)][seed % 4]
    inputs = [rng.uniform(-1, 1, shape).astype(np.float32) for shape in [batch + core, core]]
    steps = [
        step
        for step in STEPS
        if not {"tanh", "abs", "cumulative_sum", "eigh"} & {*step.__code__.co_names}
    ]

    def program(*values):
        choices, values = np.random.default_rng(seed), [*values, lw.flip(values[0], axis=0)]
        for _ in range(8):
            x, y = (values[-min(choices.geometric(0.4), len(values))] for _ in range(2))
            values.append(steps[choices.integers(len(steps))](x, y, choices))
        return values[-2:]

    check(gpu, lw.jit(program), *inputs, exact=False)


def run_apart(command, script, **environment):
    done = subprocess.run(
        [*command, sys.executable, "-c", "import numpy as np, lanewise as lw\n" + script],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_batch_is_cut_into_chunks(gpu):
    """With a gigabyte of memory, this takes two chunks."""
    script = f"""
scales = lw.asarray(np.arange(1.0, 15_001)[:, None, None] * np.eye(2, dtype=complex))
x = lw.linalg.solve_triangular(scales.to_device("{gpu}"), lw.ones((2, 64), dtype=lw.complex128))
np.testing.assert_allclose(np.asarray(x.to_device("cpu"))[:, 1, -1], 1 / np.arange(1, 15_001))
"""
    run_apart([], script, POCL_MEMORY_LIMIT="1")


def run_under_oclgrind(script):
    """It reports races and stray accesses on stderr."""
    if not shutil.which("oclgrind"):
        stand_ins.lacking("Oclgrind")
    run_apart(
        ["oclgrind", "--data-races", "--uniform-writes", "--build-options", "-cl-opt-disable"],
        script,
        LANEWISE_CACHE_DIR="",
        LANEWISE_GPU_POOL="0",
    )


@pytest.mark.parametrize("sizes", [[4], pytest.param([1, 2, 9], marks=pytest.mark.thorough)])
def test_every_lane_kernel_is_clean_under_oclgrind(sizes):
    run_under_oclgrind(f"""
import sys, warnings
sys.path.append({os.path.dirname(__file__)!r})
from test_gpu_regions import LANE_KERNELS, check_lane_kernel
warnings.simplefilter("ignore", lw.LinAlgWarning)
for kernel in LANE_KERNELS:
    for n in {sizes}:
        check_lane_kernel("opencl:0", np.random.default_rng(0), kernel, (2, 3, n, n), exact=False)
""")


def test_printed_kernels_are_clean_under_oclgrind():
    script = """
def centred(x):
    return lw.flip(x, axis=-1) - lw.max(x * x, axis=-1, keepdims=True)
def dets(a):
    return lw.linalg.det(a.mT) + lw.linalg.det(a.astype(lw.float64))
cases = [(lambda x: x + 1, (3, 5)), (lw.linalg.det, (35, 3, 3)), (lw.jit(dets), (35, 3, 3)),
         (lw.jit(dets), (3, 13, 13)), (lw.jit(centred), (70, 37)), (lw.jit(centred), (3, 301)),
         (lw.jit(centred), (2, 3001))]
for f, shape in cases:
    x = lw.asarray(np.random.default_rng(0).random(shape, np.float32))
    np.testing.assert_allclose(f(x.to_device("opencl:0")).to_device("cpu"), f(x), 1e-3, 1e-5)
"""
    run_under_oclgrind(script)


@pytest.mark.thorough
def test_decompositions_in_private_memory_are_clean_under_oclgrind():
    run_under_oclgrind("""
@lw.jit
def spectra(a):
    return lw.linalg.svd(a).S + lw.linalg.eigvalsh(a + a.mT) + abs(lw.linalg.eigvals(a))
a = lw.asarray(np.random.default_rng(0).random((3, 4, 4), np.float32))
np.testing.assert_allclose(spectra(a.to_device("opencl:0")), spectra(a), 1e-3, 1e-5)
""")
