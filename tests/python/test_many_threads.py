"""Many threads at work while the pool is resized, or the process forks or ends."""

import ctypes.util
import gc
import sys

import pytest

import lanewise as lw
from samples import assert_same
from test_runtime import run_python


def test_results_do_not_change_while_the_pool_does(rng, threads):
    batches = rng.standard_normal((3000, 4, 4))
    spec = lw.Spec((lw.Dim("b"), 4, 4), lw.float64)
    f = lw.jit(lambda a: lw.linalg.svdvals(a @ a), specs=[spec])
    expected = lw.linalg.svdvals(lw.matmul(batches, batches))

    def work(first):
        for size in range(first, 3000, 400):
            threads(1 + size % 7)
            assert_same(f(batches[:size]), expected[:size])

    with lw.TaskGroup() as group:
        for first in range(4):
            group.spawn(work, first)


def test_callbacks_outlive_evictions_and_collections():
    """Programs are dropped from the cache while other threads are inside their callbacks."""

    def double(x):
        gc.collect(0)
        return 2 * x

    inner = lw.jit(lambda x: lw.cond(x[0] > 0, lambda: lw.pure_callback(double, x, x), lambda: x))

    def work(first):
        outer = lw.jit(lambda x: inner(x) + 1)
        for size in range(first, first + 80):
            assert set(outer(lw.ones(size)).tolist()) == {3}

    with lw.TaskGroup() as group:
        for first in (1, 5, 50):
            group.spawn(work, first)


def test_fork_and_exit_while_threads_are_in_every_part():
    program = """
import itertools, signal, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)
a, q, serial = np.random.default_rng(0).random((3000, 5, 5)), lw.Queue(2), itertools.count(9)
shared = lw.jit(lambda x: lw.sum(x + 1))
expected = np.asarray(lw.linalg.svdvals(a))
WORK = [
    lambda: np.array_equal(lw.linalg.svdvals(a), expected),
    lambda: float(shared(lw.zeros(n := next(serial) % 99))) == n,
    lambda: (lw.Dim("d", max=(n := next(serial))) * 2).bounds == (0, 2 * n),
    lambda: float(lw.sum(lw.ones(10**5 + next(serial) % 9 * 10**4)[:7])) == 7,
]
def repeat(f):
    while True:
        f()
        time.sleep(0)
for f in [*WORK, lambda: q.put(a), q.get, lw.Queue(1).get]:
    threading.Thread(target=repeat, args=[f], daemon=True).start()
for _ in range(8):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        q.close()
        os._exit(not (all(f() for f in WORK) and all(np.array_equal(x, a) for x in q)))
    print(os.waitpid(child, 0)[1], end="")
"""
    assert run_python(program, LANEWISE_NUM_THREADS="3") == "0" * 8


@pytest.mark.skipif(sys.platform != "linux", reason="names a library as Linux does")
def test_exit_while_a_thread_is_in_the_systems_blas():
    """C's streams are flushed after OpenBLAS has freed its buffers. One that is stuck on a full
    pipe keeps the process alive then, and its reader tells whether it lived to write the rest."""
    if not ctypes.util.find_library("openblas"):
        pytest.skip("the system has no OpenBLAS")
    program = """
import ctypes, threading, time
a = lw.ones((4000, 4000), dtype=lw.float32)
a[:300] @ a[:, :300]
def work():
    while True:
        a @ a
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
libc, size = ctypes.CDLL(None), 200_000
libc.popen.restype = libc.malloc.restype = ctypes.c_void_p
stream = ctypes.c_void_p(libc.popen(b"head -c 1 >/dev/null; sleep 0.2; wc -c", b"w"))
libc.setvbuf(stream, ctypes.c_void_p(libc.malloc(2 * size)), 0, ctypes.c_size_t(2 * size))
libc.fputc(1, stream)
libc.fputs(b"x" * size, stream)
"""
    assert run_python(program, LANEWISE_LAPACK="libopenblas.so.0") == "200000"
