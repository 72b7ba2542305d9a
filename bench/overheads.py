"""What calls cost when there is little to compute, and how the work scales."""

import compileall
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import first_call
import lanewise as lw
from peers import NUMPY, OURS, PEERS
from report import Row, figure, print_table, verdict
from timing import best_times

_rng = np.random.default_rng(0)


def _at_most(what: str, ours: float, theirs: float, whose: str, limit: float) -> Row:
    ratio = ours / theirs
    times = [f"{figure(ours * 1e6)} µs", f"{figure(theirs * 1e6)} µs, {whose}"]
    return [what, *times, figure(ratio), f"≤ {limit}", verdict(ratio <= limit)]


def _square(a: Any) -> Any:
    return a @ a


def _vmap_of_a_product() -> Iterator[Row]:
    for dtype in ["float32", "float64"]:
        a = _rng.standard_normal((4, 10, 10), dtype)
        ours = OURS.convert(a)
        np.testing.assert_allclose(lw.vmap(_square)(ours), a @ a, atol=1e-4)
        times = best_times(
            {"ours": lambda x=ours: lw.vmap(_square)(x), "theirs": partial(_square, a)}
        )
        yield _at_most(f"vmap of a @ a, 4×10×10 {dtype}", *times.values(), "NumPy by hand", 2)
    for count in [10_000, 100_000]:
        ours = OURS.convert(_rng.standard_normal((count, 10, 10), "float32"))
        contenders = {"vmap": lambda x=ours: lw.vmap(_square)(x), "by hand": partial(_square, ours)}
        times = best_times(contenders, seconds=10, settle=0)  # both use the same threads
        yield _at_most(
            f"vmap of a @ a, {count:,}×10×10 float32", *times.values(), "ours by hand", 1.05
        )


def _vmap_of_a_few_eigh() -> Iterator[Row]:
    """The batch from 1 to 9 at which we do worst."""
    for dtype in ["float32", "float64"]:
        trials = []
        for count in range(1, 10):
            a = _rng.standard_normal((count, 10, 10), dtype)
            a += a.mT
            calls = {peer.name: peer.prepare(lambda m: m.linalg.eigh, a) for peer in PEERS}
            ours = OURS.prepare(lambda _: lw.vmap(lw.linalg.eigh), a)
            np.testing.assert_allclose(ours().eigenvalues, np.linalg.eigvalsh(a), atol=1e-4)
            times = best_times({**calls, OURS.name: ours}, seconds=1.5)
            best = min(calls, key=times.__getitem__)
            trials.append(
                (times[OURS.name] / times[best], count, times[OURS.name], times[best], best)
            )
        _, count, *figures = max(trials)
        yield _at_most(f"vmap of eigh, 10×10 {dtype}, worst of 1 to 9 (at {count})", *figures, 1)


def _small_sum() -> Iterator[Row]:
    x = _rng.standard_normal(8)
    calls = {
        library.name: library.prepare(lambda _: lambda x: x + x, x) for library in [OURS, NUMPY]
    }
    np.testing.assert_array_equal(calls[OURS.name](), 2 * x)
    yield _at_most("x + x, 8 elements", *best_times(calls).values(), "NumPy", 2)


def _two_threads() -> Iterator[Row]:
    before = lw.get_num_threads()
    if before < 2:
        return
    a = OURS.convert(_rng.standard_normal((15_625, 8, 8), "float32"))
    symmetric = a + a.mT

    def on_threads(count: int, f: Any, x: Any) -> None:
        lw.set_num_threads(count)
        f(x)

    for f, x in [(lw.linalg.svd, a), (lw.linalg.eigh, symmetric), (lw.linalg.eig, a)]:
        two, one = best_times({str(n): partial(on_threads, n, f, x) for n in [2, 1]}).values()
        times = [f"{figure(two * 1e6)} µs", f"{figure(one * 1e6)} µs, one thread"]
        yield [
            f"two threads, {f.__name__} 8×8 float32",
            *times,
            figure(one / two),
            "≥ 1.8",
            verdict(one / two >= 1.8),
        ]
    lw.set_num_threads(before)


def _ctrl_c() -> Iterator[Row]:
    endless = lw.broadcast_to(_rng.standard_normal((16, 16)), (2_000_000, 16, 16))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sent, worst = 0.0, 0.0

    def interrupt() -> None:
        nonlocal sent
        sent = time.perf_counter()
        os.kill(os.getpid(), signal.SIGINT)

    for trial in range(5):
        threading.Timer(0.1 + 0.007 * trial, interrupt).start()
        try:
            lw.linalg.eigvals(endless)
        except KeyboardInterrupt:
            worst = max(worst, time.perf_counter() - sent)
    yield [
        "Ctrl-C takes effect, worst of 5",
        f"{figure(worst * 1e3)} ms",
        "",
        "",
        "≤ 100 ms",
        verdict(0 < worst <= 0.1),
    ]


def _import() -> Iterator[Row]:
    compileall.compile_dir(lw.__path__[0], quiet=1)  # as pip does, and did for NumPy
    commands = {m: [sys.executable, "-c", f"import {m}"] for m in ["lanewise", "numpy"]}
    times = best_times({m: partial(subprocess.check_call, c) for m, c in commands.items()})
    yield _at_most("starting Python and importing", *times.values(), "NumPy", 1.5)


def run() -> bool:
    groups = [
        _vmap_of_a_product,
        _vmap_of_a_few_eigh,
        _small_sum,
        first_call.rows,
        _two_threads,
        _ctrl_c,
        _import,
    ]
    header = ["what", "Lanewise", "against", "ratio", "goal", "verdict"]
    return print_table("Overheads", header, (row for group in groups for row in group()))
