"""The first call of a jitted gradient, in a process that has compiled nothing else.

As a program, it prints the seconds that the library named takes: at first, and for a new shape.
"""

import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

import lanewise as lw
from peers import OURS, PEERS
from report import Row, figure, verdict
from whole_functions import Tools, network_gradient, network_inputs

PROCESSES = 7


def _first_calls(name: str) -> Iterator[float]:
    library = next(library for library in [OURS, *PEERS] if library.name == name)
    gradient = network_gradient(Tools(library))
    f = lw.jit(gradient) if library is OURS else library.compile(gradient)
    x, y, *weights = network_inputs()
    for count in [256, 255]:
        inputs = [*map(library.convert, [x[:count], y[:count], *weights])]
        start = time.perf_counter()
        f(*inputs)
        yield time.perf_counter() - start


def _in_a_new_process(name: str) -> list[float]:
    return [*map(float, subprocess.check_output([sys.executable, __file__, name]).split())]


def rows() -> Iterator[Row]:
    if not any(peer.name == "JAX" for peer in PEERS):
        return
    labels = ["first call of the jitted network gradient", "the same for a new shape"]
    runs = [[_in_a_new_process(name) for name in (OURS.name, "JAX")] for _ in range(PROCESSES)]
    for label, ours, theirs in zip(labels, *np.min(runs, axis=0), strict=True):
        times = [f"{figure(ours * 1e6)} µs", f"{figure(theirs * 1e6)} µs, JAX"]
        yield [label, *times, figure(ours / theirs), "≤ 0.02", verdict(ours <= theirs / 50)]


if __name__ == "__main__":
    print(*_first_calls(sys.argv[1]))
