"""Threads, fork, Ctrl-C and the environment."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core
from samples import assert_same


def run_python(program, **environment):
    """What a fresh interpreter prints, on both streams."""
    inherited = {name: value for name, value in os.environ.items() if "LANEWISE" not in name}
    finished = subprocess.run(
        [sys.executable, "-c", "import os, numpy as np, lanewise as lw\n" + program],
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    return finished.stdout.strip()


def test_calls_from_many_threads(rng, threads):
    threads(3)
    batches = rng.standard_normal((8, 3000, 6, 6))
    f = lw.vmap(lambda a: lw.linalg.svdvals(a @ a))
    with ThreadPoolExecutor(4) as pool:
        for result, batch in zip(pool.map(f, batches), batches, strict=True):
            assert_same(result, f(batch))


def test_the_gil_is_released_during_long_work(rng):
    a = lw.asarray(rng.standard_normal((20_000, 16, 16)))
    started, finished = threading.Event(), threading.Event()

    def work():
        started.set()
        lw.linalg.eig(a)
        finished.set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that only giving up the GIL lets this thread run
    try:
        thread = threading.Thread(target=work)
        thread.start()
        started.wait()
        ran_meanwhile = not finished.is_set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile


def test_fork_after_threaded_work():
    program = """
import warnings
warnings.simplefilter("ignore", DeprecationWarning)
a = np.random.default_rng(0).standard_normal((20_000, 8, 8))
a += a.mT
before = np.asarray(lw.linalg.eigh(a).eigenvectors)
child = os.fork()
same = np.array_equal(lw.linalg.eigh(a).eigenvectors, before)
if child == 0:
    has_helpers = not os.path.isdir("/proc/self/task") or len(os.listdir("/proc/self/task")) == 3
    os._exit(0 if same and has_helpers else 1)
print(same, os.waitpid(child, 0)[1])
"""
    assert run_python(program, LANEWISE_NUM_THREADS="3") == "True 0"


@pytest.mark.parametrize(
    "endless",
    [
        "lw.linalg.eigvals(lw.broadcast_to(matrix(16), (2_000_000, 16, 16)))",
        "lw.linalg.svd(matrix(2500), max_sweeps=10**6)",  # which keeps it from LAPACK
        "lw.sum(lw.broadcast_to(1.0, (10**11,)))",
        "lw.vmap(lw.linalg.svdvals, chunk_size=1)(lw.broadcast_to(matrix(8), (2_000_000, 8, 8)))",
    ],
)
def test_ctrl_c_stops_long_work(endless):
    """The work takes many seconds, so an interrupt that waited for it would be far too late."""
    program = f"""
import signal, threading, time
matrix = lambda n: np.random.default_rng(0).standard_normal((n, n))
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
start = time.process_time()
try:
    {endless}
except KeyboardInterrupt:
    print(time.process_time() - start < 2, lw.linalg.eigvalsh([[2, 0], [0, 1]]).tolist())
"""
    assert run_python(program, LANEWISE_NUM_THREADS="2") == "True [1.0, 2.0]"


def test_exit_while_another_thread_works():
    program = """
import threading, time
def work():
    while True:
        lw.linalg.eigvals(np.ones((50_000, 8, 8)))
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
print("done")
"""
    assert run_python(program) == "done"


def test_the_thread_count_comes_from_the_environment():
    show = "print(lw.get_num_threads())"
    assert run_python(show, LANEWISE_NUM_THREADS="5") == "5"
    assert "RuntimeWarning: LANEWISE_NUM_THREADS=many is ignored" in run_python(
        show, LANEWISE_NUM_THREADS="many"
    )


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_the_default_thread_count_respects_affinity():
    program = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(lw.get_num_threads())"
    assert run_python(program) == "1"


def test_the_instruction_set_can_be_forced():
    show = "print(lw._core.get_isa())"
    assert run_python(show) == _core.available_isas()[0]
    assert run_python(show, LANEWISE_ISA="scalar") == "scalar"
    assert 'ValueError: LANEWISE_ISA: "mmx" is not' in run_python("lw.ones(3)", LANEWISE_ISA="mmx")


def test_threads_that_assign_to_one_array_lose_nothing():
    x = lw.zeros((16, 300_000))

    def write(row):
        x[row] = row
        for _ in range(5):
            x[row] += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(16)))
    assert x[:, 0].tolist() == x[:, -1].tolist() == list(range(5, 21))


def test_a_view_never_sees_another_threads_write():
    x, enough = lw.zeros(2_000_000), threading.Event()

    def keep_adding(x):
        while not enough.is_set():
            x += 1

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_adding, x)
        views = []
        for _ in range(8):
            time.sleep(0.01)
            view = np.asarray(x[:])
            views.append((view, view[0], view[-1]))
        enough.set()
    assert all(first == last == view[-1] for view, first, last in views)
    assert float(x[-1]) > 0
