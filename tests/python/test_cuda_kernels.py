"""Every family of kernel, in every type, through NVIDIA's own compiler. Nothing here needs a GPU:
stand-ins take the launches, and the sources are saved."""

import ctypes
import functools
import itertools
import re

import pytest

import stand_ins
from samples import DTYPES

ARCHITECTURES = [75, 90]
OPTIONS = ["--std=c++17", "--device-as-default-execution-space", "--fmad=false"]

ON_DEVICE = """
import warnings
warnings.simplefilter("ignore")
la = lw.linalg
def ones(dtype, *shape):
    return lw.asarray(np.ones(shape)).astype(getattr(lw, dtype)).to_device("cuda:0")
"""

FAMILIES = {
    "lanes": """
for dtype in ["float32", "float64", "complex64", "complex128"]:
    a = ones(dtype, 2, 3, 3)
    for f in [la.cholesky, la.det, la.eig, la.eigh, la.expm, la.hessenberg, la.logm, la.lu_factor,
              la.qr, la.schur, la.inv, la.sqrtm, la.svd]:
        f(a, with_status=True)
    lw.roots(a, with_status=True), la.solve_triangular(a, a, with_status=True)
""",
    "elementwise": """
for dtype in DTYPES:
    x = ones(dtype, 3)
    lw.where(x == x, x, x), lw.exp(x)
""",
    "printed": """
def f(a):
    return la.det(a @ a * 1j) + lw.sum(a.mT.astype(lw.float64), axis=(-2, -1))
for n in [2, 13]:
    lw.jit(f)(ones("float32", 16, n, n))
for n in [300, 30_000]:
    lw.jit(lambda x: x - lw.max(x, axis=-1, keepdims=True))(ones("bfloat16", 16, n))
lw.jit(lambda *xs: sum(xs))(*(ones(dtype, 3) for dtype in 10 * DTYPES))
""",
    "whole arrays": """
for dtype in DTYPES:
    x, i = ones(dtype, 100, 100), ones("int64", 3)
    lw.sum(x), lw.cumulative_sum(x, axis=0), x @ x, x[:2, :2] @ x[:2, :2], x[i]
    x.at[i].set(x[0]), x.at[i].add(x[0]), lw.concat([x, x])
    if "complex" not in dtype:
        lw.max(x), lw.argmax(x), lw.sort(x), lw.argsort(x), lw.searchsorted(x[0], x[0])
    if "float" in dtype:
        lw.ragged.lengths_sum(x, i, [3])
lw.random.split(ones("uint64"), 5)
""",
}


@functools.cache
def real_nvrtc():
    root = stand_ins.cuda_headers().parent
    for library in [*root.glob("lib*/libnvrtc-builtins.so.*"), *root.glob("lib*/libnvrtc.so.*")]:
        found = ctypes.CDLL(str(library))
    return found


def compile_cuda(source, *options):
    """Returns the log."""
    nvrtc, program, size = real_nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    words = [word.encode() for word in [*OPTIONS, *options]]
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None)
    failure = nvrtc.nvrtcCompileProgram(program, len(words), (ctypes.c_char_p * len(words))(*words))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert not failure, log.value.decode()
    return log.value.decode()


def sources_of(program, folder):
    environment = stand_ins.machine() | {"LANEWISE_DUMP_KERNELS": folder}
    stand_ins.run_python(f"DTYPES = {[*DTYPES, 'bfloat16']}" + ON_DEVICE + program, environment)
    return [path.read_bytes() for path in sorted(folder.glob("*.cu"))]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_kernel_compiles(family, tmp_path):
    sources = sources_of(FAMILIES[family], tmp_path)
    assert len(sources) >= 5
    for source, number in itertools.product(sources, ARCHITECTURES):
        compile_cuda(source, f"--gpu-architecture=sm_{number}", "--Ofast-compile=max")
    if family == "lanes":
        listed = (stand_ins.ROOT / "src/kernels/lane_problem.h").read_text()
        compiled = re.findall(r"#define KERNEL (\w+)_text", b"".join(sources).decode())
        wanted = set(re.findall(r"X\(LANE_\w+, (\w+)\)", listed)) - {"matmul"}  # only ever fused
        assert set(compiled) == wanted
    if family == "whole arrays":
        for text in (stand_ins.ROOT / "src/kernels/gpu").glob("whole_*.h"):
            for entry in re.findall(rb"KERNEL_ENTRY.*", text.read_bytes()):
                assert any(entry in source for source in sources), text.name


@pytest.mark.parametrize("function", ["eigh", "svd"])
def test_small_decompositions_stay_in_registers(function, tmp_path):
    program = f"for n in [3, 4]: la.{function}(ones('float32', 1 << 14, n, n), with_status=True)"
    sources = [each for each in sources_of(program, tmp_path) if b"LOAD_STAGED(float32_t" in each]
    assert len(sources) == 2
    for source in sources:
        for number in ARCHITECTURES:
            log = compile_cuda(source, f"--gpu-architecture=sm_{number}", "--ptxas-options=-v")
            assert set(re.findall(r"(\d+) bytes stack frame", log)) == {"0"}


def test_single_precision_needs_no_doubles(tmp_path):
    program = """
for dtype in ["bfloat16", "complex64"]:
    lw.asin(ones("int32", 3).astype(getattr(lw, dtype)) + 1)
la.eig(ones("float32", 3, 3), with_status=True)
"""
    for source in sources_of(program, tmp_path):
        refusal = b"#define LACKS_FLOAT64\n#define double @\n"
        compile_cuda(refusal + source, "--gpu-architecture=compute_75", "--Ofast-compile=max")
