"""Finding drivers and toolkits, and what a user is told. The C tests cover the stream and pool."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from lanewise import _core
from stand_ins import build, driver, machine, nvrtc, run_python

FIRST_USE = """
import warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(lw.device_count("cuda"), lw.device_count("cuda"), len(caught))
try:
    print(np.asarray(lw.arange(3).to_device("cuda:0")))
except lw.DeviceError as error:
    print(error)
print(np.asarray(lw.linalg.eigvalsh([[2.0, 1], [1, 2]])).round(9))
"""
WORKS, SILENT, WARNS = "1 1 0", "0 0 0", "0 0 1"


def first_use(environment, before=""):
    counts, outcome, on_the_cpu = run_python(before + FIRST_USE, environment)
    assert on_the_cpu == "[1. 3.]"
    return counts, outcome


@pytest.mark.parametrize(
    ("numbers", "variables", "counts", "words"),
    [
        ({"devices": 2}, {}, "2 2 0", ["[0 1 2]"]),
        ({}, {"LANEWISE_CUDA_DRIVER": "no-such.so"}, SILENT, ["there is no NVIDIA driver"]),
        ({"init_error": 100}, {}, SILENT, ["{driver} finds no GPU"]),
        (
            {"devices": 0},
            {"CUDA_VISIBLE_DEVICES": ""},
            SILENT,
            ['hidden by CUDA_VISIBLE_DEVICES=""'],
        ),
        ({"version": 10020}, {}, WARNS, ["{driver} is for CUDA 10.2", "11.0", "use opencl:0"]),
        ({"version_error": 34}, {}, WARNS, ["{driver} is the toolkit's stub", "LD_LIBRARY_PATH"]),
        ({"init_error": 803}, {}, WARNS, ["{driver} and its kernel module", "reboot"]),
        ({"init_error": 999}, {}, WARNS, ["{driver} fails", "CUDA_ERROR_UNKNOWN", "nvidia-smi"]),
        ({"context_error": 2}, {}, WORKS, ["Stand-in 0 fails to start", "what else uses the GPU"]),
        ({"architecture": 61}, {}, WORKS, ["sm_61", "nvidia-cuda-nvrtc-cu12", "sm_75 and later"]),
        ({"version": 12040}, {}, WORKS, ["nvidia-cuda-nvrtc-cu12", "needs a driver for CUDA 13"]),
        ({}, {"LANEWISE_CUDA_PATH": ""}, WORKS, ["no NVRTC was found", "install NVRTC 13"]),
    ],
)
def test_what_a_user_sees(numbers, variables, counts, words):
    seen, outcome = first_use(machine(**numbers) | variables)
    assert seen == counts
    for each in words:
        assert each.format(driver=driver()) in outcome


def test_running_out_of_memory_at_the_start_names_asan_if_it_is_there():
    sanitizer = build("void __asan_init(void) {}", "libsanitizer.so")
    load = f"ctypes.CDLL('{sanitizer}', ctypes.RTLD_GLOBAL)"
    counts, outcome = first_use(machine(init_error=2), load)
    assert counts == WARNS
    assert "ASan" in outcome
    assert "protect_shadow_gap=0" in outcome


def test_a_fork_is_blamed_if_another_library_had_started_the_driver():
    fork = """
ctypes.CDLL(os.environ["LANEWISE_CUDA_DRIVER"]).cuInit(0)
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    counts, outcome = first_use(machine(), fork)
    assert counts == WARNS
    assert "forked" in outcome
    assert '"spawn"' in outcome


def test_a_damaged_driver_is_named():
    incomplete = driver("-DLACKS_LAUNCH")
    unloadable = build("int absent(void); int cuInit(void) { return absent(); }", "libcuda.so.1")
    for library, symbol in [(incomplete, "symbol cuLaunchKernel"), (unloadable, "symbol: absent")]:
        counts, outcome = first_use(machine() | {"LANEWISE_CUDA_DRIVER": library})
        assert counts == WARNS
        assert str(library) in outcome
        assert f"undefined {symbol}" in outcome


def test_work_on_the_cpu_touches_no_driver():
    program = """
def is_loaded():
    maps = open("/proc/self/maps").read()
    return [name in maps for name in ("libcuda", "libnvrtc", "libOpenCL")]
f = lw.jit(lw.vmap(lw.grad(lambda a: lw.sum(lw.linalg.eigvalsh(a @ a.T)))))
np.from_dlpack(f(lw.ones((9, 3, 3), device="cpu")).to_device("cpu").block_until_ready())
print(is_loaded())
lw.arange(3).to_device("cuda:0")
print(is_loaded()[0])
"""
    environment = machine() | {"LANEWISE_OPENCL": None}
    assert run_python(program, environment) == ["[False, False, False]", "True"]


def test_opencl_may_be_absent_or_damaged():
    program = FIRST_USE.replace('"cuda', '"opencl')
    counts, outcome, _ = run_python(program, machine())
    assert (counts, "there is no OpenCL library" in outcome) == (SILENT, True)
    counts, outcome, _ = run_python(program, machine() | {"LANEWISE_OPENCL": driver()})
    assert (counts, "lacks clGetPlatformIDs" in outcome) == (WARNS, True)


# Toolkits

LAUNCH = """
x = lw.asarray([1.0, 2.0]).to_device("cuda:0")
(x + x).block_until_ready()
assert number("launches").value == 1
used = {line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc.so" in line}
"""


@pytest.mark.parametrize(
    ("version", "architecture", "chosen", "is_ptx"),
    [
        (13000, 90, "13.0", 0),
        (12020, 90, "12.8", 0),  # a CUBIN does not mind the minor version
        (13000, 61, "12.8", 0),
        (12080, 37, "11.8", 0),
        (12080, 120, "12.8", 1),
        (12040, 120, "12.1", 1),  # PTX does
    ],
)
def test_the_choice_among_toolkits(version, architecture, chosen, is_ptx):
    toolkits = {
        "12.1": nvrtc("12.1", (50, 61, 90)),
        "13.0": nvrtc(),
        "11.8": nvrtc("11.8", (37, 61, 90)),
        "12.8": nvrtc("12.8", (50, 61, 90, 100)),
    }
    environment = machine(*toolkits.values(), version=version, architecture=architecture)
    printed = run_python(LAUNCH + "print(*used, number('is_ptx').value)", environment)
    assert printed == [f"{toolkits[chosen]} {is_ptx}"]


def test_the_real_nvrtc_gives_what_the_driver_is_handed():
    try:
        cubin = _core.nvrtc_compile('extern "C" __global__ void lanewise_kernel() {}', "sm_75")
    except lw.DeviceError as error:
        if "no NVRTC" not in str(error):
            raise
        stand_ins.lacking("NVRTC")
    assert cubin.startswith(b"\x7fELF")
    assert b"lanewise_kernel" in cubin
    with pytest.raises(lw.DeviceError, match=r'sm_90 with NVRTC.*"nonsense" is undefined'):
        _core.nvrtc_compile("nonsense x;", "sm_90")
    run_python(LAUNCH, machine() | {"LANEWISE_CUDA_PATH": None})


@pytest.mark.parametrize("vendor", ["CUDA", "OPENCL"])
def test_our_declarations_match_the_vendors(vendor):
    folder = stand_ins.cuda_headers() if vendor == "CUDA" else Path("/usr/include")
    if vendor == "OPENCL" and not (folder / "CL" / "cl.h").exists():
        stand_ins.lacking("CL/cl.h; apt-get install opencl-c-headers")
    check = stand_ins.ROOT / "tests" / "stand_ins" / "declarations.c"
    stand_ins.compile_c("-fsyntax-only", f"-DCHECK_{vendor}", f"-I{folder}", check)


# The cache on disk


def compilations(cache, **numbers):
    count = f"ctypes.c_long.in_dll(ctypes.CDLL('{nvrtc()}'), 'stand_in_compilations').value"
    return int(*run_python(f"{LAUNCH}print({count})", machine(**numbers) | cache))


def test_kernels_are_kept_on_disk_and_damage_is_repaired(tmp_path):
    cache = {"LANEWISE_CACHE_DIR": None, "XDG_CACHE_HOME": tmp_path / "new"}
    assert [compilations(cache), compilations(cache)] == [1, 0]
    (entry,) = (tmp_path / "new" / "lanewise" / "kernels").iterdir()
    sound = entry.read_bytes()
    for damaged in [sound[:-9], sound[:-9] + b"?" + sound[-8:], b"\xff" * len(sound)]:
        entry.write_bytes(damaged)
        assert compilations(cache) == 1
        assert entry.read_bytes() == sound
    assert [compilations(cache, architecture=80), compilations(cache, version=13010)] == [1, 1]


def test_the_cache_need_not_be_writable(tmp_path):
    (tmp_path / "file").touch()
    assert compilations({"LANEWISE_CACHE_DIR": tmp_path / "file" / "cache"}) == 1


def test_the_oldest_entries_go_when_the_cache_is_full(tmp_path):
    (folder := tmp_path / "kernels").mkdir()
    files = [folder / "not ours", *(folder / f"{i:016x}.kernel" for i in range(4))]
    for day, file in enumerate(files, start=1):
        file.touch()
        os.truncate(file, 200 << 20)
        os.utime(file, (86400 * day, 86400 * day))
    compilations({"LANEWISE_CACHE_DIR": tmp_path, "LANEWISE_DUMP_KERNELS": tmp_path / "dump"})
    assert [file.exists() for file in files] == [True, False, False, True, True]
    (source,) = (tmp_path / "dump").glob("*.cu")
    assert "lanewise_kernel" in source.read_text()


# Sharing and waiting


def test_dlpack_orders_streams_and_never_waits():
    program = """
class Foreign:
    def __dlpack_device__(self):
        return x.__dlpack_device__()
    def __dlpack__(self, *, stream):
        print(stream == ours)
        return x.__dlpack__(stream=stream)

x = lw.asarray(np.arange(6.0).reshape(2, 3)).to_device("cuda:1").T
ours = lw._core.cuda_stream(1)
print(x.__dlpack_device__())
for stream in [0x7000, -1, None, 2]:
    x.__dlpack__(stream=stream, max_version=(1, 0))
    print(number("waiting_stream").value, number("awaited_stream").value == ours, end=", ")
y = lw.from_dlpack(Foreign())
print(y.device, number("allocations").value, number("host_waits").value)
print(np.asarray(y).ravel(), np.from_dlpack(x, device="cpu").ravel())
for options in [{"stream": 0}, {"dl_device": (1, 0), "copy": False}, {"dl_device": (2, 0)}]:
    try:
        x.__dlpack__(**options)
    except (ValueError, BufferError) as error:
        print(type(error).__name__, end=" ")
del x, y
print(lw._core.gpu_memory("cuda:1")[0], number("events").value)
"""
    assert run_python(program, machine(devices=2)) == [
        "(2, 1)",
        "28672 True, 28672 True, 1 True, 2 True, True",
        "cuda:1 1 0",
        "[0. 3. 1. 4. 2. 5.] [0. 3. 1. 4. 2. 5.]",
        "ValueError BufferError BufferError 0 0",
    ]


# The head of an unversioned capsule's tensor.
CAPSULES = """
class Tensor(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("device_type", ctypes.c_int)]
def tensor_in(capsule):
    pointer = ctypes.pythonapi.PyCapsule_GetPointer
    pointer.restype = ctypes.POINTER(Tensor)
    return pointer(ctypes.py_object(capsule), b"dltensor").contents
"""


def test_memory_that_was_exported_is_not_updated_in_place():
    """The consumer's stream may be reading after it has called the deleter."""
    program = """
def address(x):
    capsule = x.__dlpack__(stream=0x7000)
    return tensor_in(capsule).data
def assigned(x):
    x[3] = 1
    return x
def increased(x):
    x += 1
    return x
def updated(x):
    return x.at[np.array([3])].set(1.0)
for f in [assigned, increased, lw.jit(updated), lw.jit(updated, donate_argnums=0)]:
    x = lw.asarray(np.arange(100_000.0), device="cuda:0")
    print(address(x) == address(f(x)))
"""
    assert run_python(CAPSULES + program, machine()) == ["False"] * 4


def test_pinned_memory_is_on_the_cpu_and_needs_no_driver():
    program = """
class Pinned:
    def __dlpack_device__(self):
        return 3, 0
    def __dlpack__(self):
        capsule = values.__dlpack__()
        tensor_in(capsule).device_type = 3
        return capsule
values = np.arange(3)
x = lw.from_dlpack(Pinned())
print(x.device, x.tolist(), np.shares_memory(x, values))
"""
    environment = machine() | {"LANEWISE_CUDA_DRIVER": "no-such.so"}
    assert run_python(CAPSULES + program, environment) == ["cpu [0, 1, 2] True"]


def test_other_threads_and_ctrl_c_get_through_a_wait():
    program = """
import signal, threading, time
number("is_stalled").value = True
x = lw.arange(3).to_device("cuda:0")
def interrupt_the_wait():
    while not number("events").value:
        time.sleep(0.001)
    signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt_the_wait, daemon=True).start()
try:
    x.block_until_ready()
except KeyboardInterrupt:
    number("is_stalled").value = False
    print(np.asarray(x))
"""
    assert run_python(program, machine()) == ["[0 1 2]"]


def test_idle_memory_makes_way_for_a_kernel():
    program = """
x = lw.asarray([1.0, 2.0], device="cuda:0")
def try_to_add():
    try:
        x + x
    except MemoryError as error:
        print(str(error).partition(";")[0])
for _ in ["loading", "launching"]:
    large = lw.asarray(np.arange(100_000.0), device="cuda:0")
    try_to_add()
    del large
    try_to_add()
    print(number("launches").value)
"""
    assert run_python(program, machine(capacity=1 << 20, kernel_bytes=1 << 19)) == [
        "out of memory on cuda:0 while loading a kernel",
        "1",
        "out of memory on cuda:0 while launching a kernel",
        "2",
    ]


def test_what_suits_a_thread_is_one_launch():
    program = """
import warnings
warnings.simplefilter("error")
def ones(*shape):
    return lw.ones((50, *shape), device="cuda:0")
for f, *arrays in [
    (lw.jit(lambda a, b: a @ b + 1), ones(100, 2), ones(2, 2)),
    (lambda a, b: lw.linalg.solve(a, b, with_status=True), ones(3, 3), ones(3, 100)),
    (lambda a: lw.linalg.svdvals(a, with_status=True), ones(256, 16)),
    (lambda a: lw.roots(a, with_status=True), ones(65)),
]:
    number("launches").value = number("host_waits").value = 0
    f(*arrays)
    print(number("launches").value, number("host_waits").value)
"""
    assert run_python(program, machine()) == ["1 0"] * 4


# On a device that computes


def test_a_process_may_end_with_work_queued(gpu, tmp_path):
    """PoCL compiles for a size of group at the first launch, on a thread of its own. The sleep is
    a library that is slow to unload, and gives that thread the time to crash."""
    program = f"""
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(500_000), None)
lw.jit(lambda x: x + x + x)(lw.asarray([1, 2], device="{gpu}"))
"""
    settings = {"POCL_WORK_GROUP_SPECIALIZATION": 1, "POCL_CACHE_DIR": tmp_path}
    assert run_python(program, settings | {"LANEWISE_CACHE_DIR": ""}) == []


def test_work_goes_on_after_a_memory_error(gpu):
    values = np.arange(1 << 18, dtype=np.float32)
    x = lw.asarray(values).to_device(gpu)
    _core.limit_gpu_memory(gpu, _core.gpu_memory(gpu)[0] + 3 * values.nbytes)
    try:
        held = [x + x for _ in range(3)]
        with pytest.raises(MemoryError, match=f"out of memory on {gpu}"):
            x + x
        held.pop()
        np.testing.assert_array_equal(x + x, 2 * values)
    finally:
        _core.limit_gpu_memory(gpu, -1)


def test_threads_share_a_kernel(gpu):
    def double(k):
        x = lw.asarray(np.full(100 + k, k, np.float32)).to_device(gpu)
        return np.array_equal(x + x, np.full(100 + k, 2 * k))

    assert double(0)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(double, range(200)))


def test_a_stored_binary_computes_the_same(gpu, tmp_path):
    """PoCL optimises here, as it does for users. With barriers, it gets this kernel wrong."""
    program = f"""
a = np.random.default_rng(0).standard_normal((1 << 14, 3, 3), np.float32)
values, _ = lw.linalg.svdvals(lw.asarray(a, device="{gpu}"), with_status=True)
np.testing.assert_allclose(values, np.linalg.svdvals(a), rtol=0, atol=1e-5)
"""
    inodes = []
    for _ in range(2):
        run_python(program, {"LANEWISE_CACHE_DIR": tmp_path, "POCL_EXTRA_BUILD_FLAGS": None})
        inodes += [entry.stat().st_ino for entry in (tmp_path / "kernels").iterdir()]
    assert inodes == inodes[:1] * 2


def test_opencl_memory_is_exported_only_by_a_copy(gpu):
    x = lw.asarray([1, 2, 3]).to_device(gpu)
    assert np.from_dlpack(x, device="cpu").tolist() == [1, 2, 3]
    if gpu.startswith("opencl"):
        with pytest.raises(BufferError, match="cannot be shared"):
            x.__dlpack__()
