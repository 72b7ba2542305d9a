"""Finding LAPACK, and sharing a process with it."""

import _thread
import ctypes.util
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core
from test_runtime import run_python

SYSTEM_LIBRARY = ctypes.util.find_library("openblas") or ctypes.util.find_library("lapack")
needs_system_library = pytest.mark.skipif(not SYSTEM_LIBRARY, reason="the system has no LAPACK")

# T(100), whose eigenvalues are known.
LARGE_WORK = """
t = 2 * np.eye(100) - np.eye(100, k=1) - np.eye(100, k=-1)
exact = 2 - 2 * np.cos(np.arange(1, 101) * np.pi / 101)
def is_right(count=1):
    squares = lw.linalg.eigvalsh(lw.broadcast_to(lw.matmul(t, t), (count, 100, 100)))
    return np.allclose(squares, exact**2, rtol=0, atol=1e-12)
"""
REPORT = "print(is_right(), lw._core.lapack_provider()['origin'])"


def test_scipy_is_imported_at_first_need():
    pytest.importorskip("scipy")
    program = """
import sys
lw.linalg.eigh(np.ones((50, 16, 16)) @ lw.ones((16, 16)))
print("scipy" in sys.modules)
"""
    assert run_python(program + LARGE_WORK + REPORT).split() == ["False", "True", "SciPy"]


@needs_system_library
def test_a_named_library_comes_first():
    printed = run_python(LARGE_WORK + REPORT, LANEWISE_LAPACK=SYSTEM_LIBRARY)
    assert printed == "True LANEWISE_LAPACK"


@needs_system_library
def test_ctrl_c_in_the_import_ends_the_call_and_a_broken_scipy_is_passed_over():
    program = """
import sys
class Refusal:
    errors = [ImportError("it is broken"), KeyboardInterrupt()]
    def find_spec(self, name, *_):
        if name == "scipy":
            raise self.errors.pop()
sys.meta_path.insert(0, Refusal())
try:
    is_right()
except KeyboardInterrupt:
    print(lw._core.lapack_provider()["passed_over"])
"""
    assert run_python(LARGE_WORK + program + REPORT) == "SciPy: it is broken\nTrue system"


def test_a_wrong_library_is_an_error():
    program = """
for os.environ["LANEWISE_LAPACK"] in ["/no/such/liblapack.so", lw._core.__file__]:
    try:
        is_right()
    except ValueError as error:
        print(error)
"""
    missing, unfit = run_python(LARGE_WORK + program).splitlines()
    assert missing.startswith('LANEWISE_LAPACK: cannot use "/no/such/liblapack.so"')
    assert "lacks the routine sgemm" in unfit


def test_without_a_provider_things_work_after_one_warning():
    program = "import warnings; warnings.simplefilter('always'); is_right()\n"
    printed = run_python(LARGE_WORK + program + REPORT, LANEWISE_LAPACK="none")
    assert printed.count("RuntimeWarning: large matrices run without LAPACK") == 1
    assert 'LANEWISE_LAPACK is "none"' in printed and printed.endswith("True None")


def test_calls_from_many_threads_leave_the_thread_count_as_it_was(rng, threads):
    threads(3)
    before = _core.lapack_provider()["threads"]
    batches = [rng.standard_normal((count, 90, 90)) for count in [1, 5, 2, 1, 7, 3]]
    with ThreadPoolExecutor(4) as pool:
        for values, a in zip(pool.map(lw.linalg.svdvals, batches), batches, strict=True):
            assert np.allclose(values, np.linalg.svdvals(a))
    assert _core.lapack_provider()["threads"] == before


def test_ctrl_c_stops_a_long_product():
    before = _core.lapack_provider()["threads"]
    a = lw.broadcast_to(lw.ones((32, 200_000), dtype=lw.float32), (5000, 32, 200_000))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.process_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, _thread.interrupt_main).start()
            a @ a.mT
    finally:
        signal.signal(signal.SIGINT, handler)
    assert time.process_time() - start < 2 and _core.lapack_provider()["threads"] == before


def test_fork_and_exit_while_another_thread_is_in_lapack():
    program = """
import threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)
count = lambda: lw._core.lapack_provider()["threads"]
before = count()
def work():
    while True:
        is_right(20)
threading.Thread(target=work, daemon=True).start()
for _ in range(3):
    time.sleep(0.02)
    child = os.fork()
    if child == 0:
        os._exit(0 if count() == before and is_right(1) and is_right(4) else 1)
    print(os.waitpid(child, 0)[1])
"""
    assert run_python(LARGE_WORK + program, LANEWISE_NUM_THREADS="2").split() == ["0"] * 3
