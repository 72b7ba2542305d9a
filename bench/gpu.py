"""Measure Lanewise on a GPU, beside its own CPU path and every peer that can use that GPU.

Exits with 1 if a goal is missed.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

import lanewise as lw
from problems import check, make_inputs
from report import Row, figure, print_table, verdict
from timing import best_times

# Else JAX takes most of the memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

OURS, OUR_CPU = "Lanewise", "Lanewise, CPU"
SMALL_BATCHES = range(1, 10)
FEW = [
    ("eig", 4, "float64"),
    ("eigh", 3, "float32"),
    ("svd", 3, "float32"),
    ("matmul", 10, "float32"),
]
MANY = [
    ("svd", 3, "float32", 100_000),
    ("svd", 8, "float32", 100_000),
    ("svd", 32, "float32", 10_000),
    ("eigh", 3, "float32", 100_000),
    ("eigh", 10, "float64", 100_000),
    ("eigh", 32, "float64", 10_000),
    ("eig", 4, "float64", 100_000),
    ("eig", 8, "float32", 100_000),
    ("eig", 16, "float64", 100_000),
    ("matmul", 10, "float32", 100_000),
]
COPY_BOUND = ("svd", 3, "float32", 100_000)
EIG_SPEEDUP, COPIES = 100, 3
# Peers take the matrices of eig one at a time, so they get this many, and the time is scaled up.
PEER_EIG_BATCH = 200


@dataclass(frozen=True)
class Contender:
    name: str
    version: str
    namespace: ModuleType
    convert: Callable[[Any], Any]
    wait: Callable[[Any], object]
    compile: Callable[[Any], Any] = lambda f: f

    def prepare(self, name: str, inputs: list[Any]) -> Callable[[], Any]:
        """A call on inputs that are on the device already, which returns when the work is done."""
        f = self.compile(
            getattr(self.namespace if name == "matmul" else self.namespace.linalg, name)
        )
        arrays = [self.convert(x) for x in inputs]

        def call() -> Any:
            result = f(*arrays)
            self.wait(result)
            return result

        return call


def _wait(result: Any) -> None:
    """A device has one queue, so any one array will do."""
    (result[0] if isinstance(result, tuple) else result).block_until_ready()


def _ours(name: str, device: str) -> Contender:
    return Contender(name, lw.__version__, lw, partial(lw.asarray, device=device), _wait)


def _torch(ordinal: int) -> Contender:
    import torch

    torch.cuda.init()
    convert = partial(torch.tensor, device=f"cuda:{ordinal}")
    return Contender(
        "PyTorch", torch.__version__, torch, convert, lambda _: torch.cuda.synchronize(ordinal)
    )


def _jax(ordinal: int) -> Contender:
    import jax

    jax.config.update("jax_enable_x64", True)
    convert = partial(jax.device_put, device=jax.devices("gpu")[ordinal])
    return Contender("JAX", jax.__version__, jax.numpy, convert, jax.block_until_ready, jax.jit)


def _cupy(ordinal: int) -> Contender:
    import cupy

    card = cupy.cuda.Device(ordinal)
    card.use()
    return Contender("CuPy", cupy.__version__, cupy, cupy.asarray, lambda _: card.synchronize())


def _one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"


def find_peers(device: str) -> Iterator[Contender]:
    kind, _, ordinal = device.partition(":")
    if kind != "cuda":
        print("No peer runs on OpenCL.")
        return
    for module, load in [("torch", _torch), ("jax", _jax), ("cupy", _cupy)]:
        if not importlib.util.find_spec(module):
            print(f"{module} is not installed.")
            continue
        try:
            yield load(int(ordinal))
        except Exception as error:  # each has its own way to say that it was built without CUDA
            print(f"{module} cannot use {device} ({_one_line(error)}).")


def describe(device: str) -> str:
    doctor = [sys.executable, "-m", "lanewise", "doctor", "--json"]
    report = json.loads(subprocess.run(doctor, stdout=subprocess.PIPE).stdout)
    card = next(each for each in report["devices"] if each["name"] == device)
    return f"{card['model']} ({card['version']})"


@dataclass
class Session:
    device: str
    peers: list[Contender]
    time: Callable[[dict[str, Callable[[], Any]]], dict[str, float]]
    refusals: set[str] = field(default_factory=set)

    def measure(self, name: str, n: int, dtype: str, count: int) -> dict[str, float]:
        """The seconds that a call takes, for each contender that can make it."""
        inputs = make_inputs(name, count, n, dtype)
        calls = {
            label: _ours(label, device).prepare(name, inputs)
            for label, device in [(OURS, self.device), (OUR_CPU, "cpu")]
        }
        check(name, inputs, lw.tree.map(lambda x: x.to_device("cpu"), calls[OURS]()))
        given = min(count, PEER_EIG_BATCH) if name == "eig" else count
        for peer in self.peers:
            try:
                call = peer.prepare(name, [x[:given] for x in inputs])
                call()
                calls[peer.name] = call
            except Exception as error:
                self.refusals.add(f"{peer.name} has no {name} here ({_one_line(error)}).")
        return {
            label: seconds * (1 if label in (OURS, OUR_CPU) else count / given)
            for label, seconds in self.time(calls).items()
        }

    def print_times(self, title: str, cases: list[Any]) -> dict[Any, dict[str, float]]:
        labels = [*(peer.name for peer in self.peers), OUR_CPU, OURS]
        measured = {}

        def row(case: Any) -> Row:
            times = measured[case] = self.measure(*case)
            return [
                *map(str, case),
                *(figure(times[x] * 1e6) if x in times else "" for x in labels),
            ]

        header = ["function", "n", "dtype", "batch", *labels]
        print_table(f"{title}: microseconds a call", header, map(row, cases))
        return measured

    def svd_over_copy(self, n: int, dtype: str, count: int) -> float:
        """The copy is one call, of as many elements as the input and the three outputs have."""
        svd = _ours(OURS, self.device).prepare("svd", make_inputs("svd", count, n, dtype))
        memory = lw.asarray(np.ones(count * (3 * n * n + n), dtype), device=self.device)
        times = self.time(
            {"svd": svd, "copy": lambda: lw.asarray(memory, copy=True).block_until_ready()}
        )
        return times["svd"] / times["copy"]


def eig_goals(measured: dict[Any, dict[str, float]]) -> Iterator[Row]:
    for (name, n, dtype, count), times in measured.items():
        if name != "eig":
            continue
        label = f"eig of {count} {n}×{n} {dtype}: the fastest peer's time over ours"
        peers = [seconds for who, seconds in times.items() if who not in (OURS, OUR_CPU)]
        if peers:
            ratio = min(peers) / times[OURS]
            yield [label, figure(ratio), f"≥ {EIG_SPEEDUP}", verdict(ratio >= EIG_SPEEDUP)]
        else:
            yield [label, "", f"≥ {EIG_SPEEDUP}", "no peer"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default=os.environ.get("LANEWISE_TEST_DEVICE"))
    parser.add_argument(
        "--quick", action="store_true", help="only see that it works: judge nothing"
    )
    options = parser.parse_args()
    device = options.device or next(iter(lw.devices()[1:]), None)
    if not device:
        parser.error("there is no GPU; `lanewise doctor` says why")

    print(f"{device}: {describe(device)}. The CPU path has {lw.get_num_threads()} threads.")
    few = [(*case, count) for case in FEW for count in SMALL_BATCHES]
    many, bound, time = MANY, COPY_BOUND, partial(best_times, seconds=1.0)
    if options.quick:
        bound = ("svd", 3, "float32", 300)
        few, many = [("svd", 3, "float32", 1)], [bound, ("eig", 4, "float64", 300)]
        time = partial(best_times, seconds=0.0, settle=0.0)
    session = Session(device, list(find_peers(device)), time)
    print(", ".join(f"{x.name} {x.version}" for x in [_ours(OURS, device), *session.peers]) + ".")

    session.print_times("Small batches", few)
    measured = session.print_times("Large batches", many)
    scaling = f"\nPeers' times for eig are scaled from {PEER_EIG_BATCH} matrices."
    print(scaling, *sorted(session.refusals), sep="\n")

    ratio = session.svd_over_copy(*bound[1:])
    label = f"svd of {bound[3]} 3×3 float32: our time over that of copying its inputs and outputs"
    goals = [*eig_goals(measured), [label, figure(ratio), f"≤ {COPIES}", verdict(ratio <= COPIES)]]
    passed = print_table("Goals", ["ratio", "measured", "goal", ""], goals)
    return 0 if passed or options.quick else 1


if __name__ == "__main__":
    raise SystemExit(main())
