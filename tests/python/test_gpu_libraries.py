"""cuBLAS, cuSOLVER and MAGMA, as stand-ins over the stand-in driver, which runs no kernels."""

import ctypes.util
import shutil

import pytest

import stand_ins

FILES = {"cublas": "libcublas.so.12", "cusolver": "libcusolver.so.11", "magma": "libmagma.so.2"}

# The stand-ins print each routine's name.
PRELUDE = """
import warnings
sys.stdout.reconfigure(line_buffering=True)
warnings.showwarning = lambda message, *_: print("warning:", message)
rng = np.random.default_rng(0)
DTYPES = ["float32", "float64", "complex64", "complex128"]

def random(shape, dtype="float64"):
    x = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return (x if "complex" in dtype else x.real).astype(dtype)

def unitary(n, dtype):
    '''Its eigenvectors are well conditioned, so two methods can be held to the same ones.'''
    return np.linalg.qr(random((n, n), dtype))[0]

def sent(x):
    return lw.asarray(x).to_device("cuda:0")

def agree(name, x, **options):
    '''The status, the values, their order and the phases are those of the CPU.'''
    f = lambda x: lw.tree.leaves(getattr(lw.linalg, name)(x, with_status=True, **options))
    for actual, expected in zip(f(sent(x)), f(x), strict=True):
        assert actual.device == "cuda:0"
        actual, expected = np.asarray(actual.to_device("cpu")), np.asarray(expected)
        scale = abs(np.nan_to_num(expected)).max() * np.finfo(x.dtype).eps
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e4 * scale, strict=True)
"""


@pytest.fixture
def machine(tmp_path):
    """A function that runs a program where CUDA 12 has the given libraries beside it."""
    headers = stand_ins.cuda_headers()
    lapack = ctypes.util.find_library("openblas") or ctypes.util.find_library("lapack")
    if not (headers / "cusolverDn.h").exists() or not lapack:
        stand_ins.lacking("cusolverDn.h" if lapack else "LAPACK")

    def run(program, *names, flags=(), like_pip=False, **settings):
        toolkit = tmp_path / "cuda_nvrtc" / "lib"
        toolkit.mkdir(parents=True, exist_ok=True)
        shutil.copy(stand_ins.nvrtc("12.4"), toolkit)
        flags = f"-I{headers}", f'-DLAPACK_FILE="{lapack}"', "-Wl,--no-as-needed", *flags
        for name in names:
            folder = tmp_path / name / "lib" if like_pip else toolkit
            folder.mkdir(parents=True, exist_ok=True)
            built = stand_ins.build("libraries.c", "libraries.so", *flags, stand_ins.driver())
            shutil.copy(built, folder / FILES[name])
        environment = stand_ins.machine(toolkit / "libnvrtc.so.12", **settings)
        ending = "\nassert number('contexts_entered').value == 0"
        return stand_ins.run_python(PRELUDE + program + ending, environment)

    return run


def test_decompositions_by_cusolver_have_our_order_phases_and_status(machine):
    program = """
for dtype in DTYPES:
    x = random((3, 65, 65), dtype)
    x[1, 2, 3] = np.nan
    x[2] *= np.finfo(dtype).tiny ** 0.7
    agree("eig", x[:2]), agree("eigvals", x[2].T)
    agree("eigh", x[:2] + x[:2].mT.conj()), agree("eigvalsh", x[2], UPLO="U")
    agree("svd", x[:2]), agree("svdvals", x[2])
    agree("svd", x[0, :20], full_matrices=False), agree("svd", x[0, :, :64])
"""
    calls = ["Xgeev"] * 3 + ["Xsyevd"] * 3 + ["Xgesvd"] * 5
    assert machine(program, "cusolver", "magma", like_pip=True) == ["cusolverDnCreate", *calls * 4]


def test_magma_has_eig_where_cusolver_is_too_old(machine):
    program = """
for dtype in DTYPES:
    agree("eig", unitary(65, dtype)), agree("eigvals", random((70, 70), dtype))
agree("svd", random((65, 65)))
"""
    printed = machine(program, "cusolver", "magma", flags=("-DWITHOUT_XGEEV",))
    assert printed == ["cusolverDnCreate", "magma_init", *["magma_geev"] * 8, "Xgesvd"]


@pytest.mark.parametrize(
    ("call", "names", "options", "words"),
    [
        ('"eig", x', [], {}, ["libcusolver.so.11 was not found", "libmagma.so.2 was not found"]),
        ('"eig", x', ["cusolver"], {"flags": ("-DWITHOUT_XGEEV",)}, ["no eig before 11.7.1"]),
        ('"svd", x', ["cusolver"], {"FAILING": "cusolverDnCreate", "STATUS": 1}, ["status 1"]),
        ('"eig", x, balance=False', ["cusolver"], {}, ["may balance"]),
        ('"svd", x, max_sweeps=9999', ["cusolver"], {}, ["cannot count sweeps"]),
        ('"svd", random((3, 1400))', ["cusolver"], {}, ["so thin"]),
    ],
)
def test_the_host_takes_over_with_one_warning_that_says_why(machine, call, names, options, words):
    """What the host sends back passes through a kernel, so here only the route can be checked."""
    program = f"""
def route(name, x, **options):
    getattr(lw.linalg, name)(sent(x), with_status=True, **options)
x = random((65, 65))
route({call}), route({call})
"""
    *before, warning = machine(program, *names, **options)
    assert set(before) <= {"cusolverDnCreate"}
    assert warning.startswith("warning:")
    for each in words:
        assert each in warning


def test_a_matrix_that_the_library_gives_up_on_is_done_by_our_own_kernel(machine):
    program = 'x = random((65, 65)); agree("eig", x), agree("eigh", x + x.T), agree("svd", x)'
    assert machine(program, "cusolver", INFO=3)[1:] == ["Xgeev", "Xsyevd", "Xgesvd"]


@pytest.mark.parametrize(
    ("name", "routine", "status", "error"),
    [
        ("cusolver", "Xgeev", 2, "MemoryError"),
        ("cusolver", "Xgeev", 7, "DeviceError cusolverDnXgeev failed with status 7"),
        ("magma", "magma_geev", -113, "MemoryError"),
        ("cublas", "gemm", 13, "DeviceError cublasGemmStridedBatchedEx failed with status 13"),
    ],
)
def test_a_failure_is_an_error_that_leaks_nothing(machine, name, routine, status, error):
    program = f"""
x = sent(random((3, 65, 65)))
before = lw._core.gpu_memory("cuda:0")[0]
try:
    x @ x if "{name}" == "cublas" else lw.linalg.eig(x, with_status=True)
except (MemoryError, lw.DeviceError) as error:
    print(type(error).__name__, error)
assert lw._core.gpu_memory("cuda:0")[0] == before
assert np.allclose(lw.linalg.eigvalsh(np.eye(70) @ lw.eye(70)), 1)
"""
    _, called, outcome = machine(program, name, FAILING=routine, STATUS=status)
    assert called == routine
    assert outcome.startswith(error)


def test_large_products_go_to_cublas_where_it_can_read_them(machine):
    program = """
for dtype in DTYPES:
    a, b = random((3, 70, 80), dtype), random((3, 80, 66), dtype)
    for f in [
        lambda a, b: a @ b,
        lambda a, b: b.mT @ a.mT,
        lambda a, b: a[0, 1:, 2:] @ a[:, :66, 2:].mT,
        lambda a, b: a @ b[1],
        lambda a, b: a[0] @ a.reshape(210, 80, 1),
    ]:
        expected = f(a, b)
        actual = f(sent(a), sent(b)).to_device("cpu")
        np.testing.assert_allclose(actual, expected, atol=1e3 * np.finfo(dtype).eps, strict=True)
assert number("launches").value == 0
a, b = sent(a), sent(b)
a[:, ::-1] @ b, a[:, :16, :16] @ b[0, :16, :16], a[0, :8] @ b[0]
assert number("launches").value == 3
"""
    assert machine(program, "cublas") == ["cublasCreate", *["gemm"] * 20]


def test_without_cublas_a_product_takes_our_own_kernel_in_silence(machine):
    program = "x = sent(random((70, 70))); x @ x; print(number('launches').value)"
    assert machine(program) == ["1"]
