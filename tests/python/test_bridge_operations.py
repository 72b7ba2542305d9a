"""What the bridges share, which needs neither framework."""

import sys
from importlib import import_module

import numpy as np
import pytest

import lanewise as lw
from lanewise._bridges.operation import Layout, Operation
from memory import needs_peak_memory, peak_megabytes


@pytest.mark.parametrize("host", ["torch", "jax"])
def test_a_missing_framework_is_named(host, monkeypatch):
    monkeypatch.setitem(sys.modules, host, None)
    monkeypatch.delitem(sys.modules, f"lanewise.{host}", raising=False)
    with pytest.raises(ModuleNotFoundError, match=f"lanewise.{host} needs .*pip install {host}"):
        import_module(f"lanewise.{host}")


@needs_peak_memory
def test_a_decomposition_is_written_straight_into_the_hosts_memory():
    setup = """
from lanewise._bridges.operation import Operation
a, u, s, vh = (lw.asarray(np.ones((300_000, *core))) for core in [(3, 3), (3, 3), (3,), (3, 3)])
"""
    program = "Operation(lw.linalg.svd, 'svd').run((a,), (u, s, vh), int); assert s[-1, 0] > 2.9"
    assert peak_megabytes(program, setup) < 6  # the smallest result has 7.2


def test_results_on_a_device(gpu, rng):
    """At the start of a buffer they are made in place, and elsewhere they are copied."""
    operation = Operation(lambda x: (x * x, lw.sort(x)), "f")
    x = rng.standard_normal(8).astype("float32")
    assert operation.results_for((Layout("float32", (8,)),))[0] == (("float32", (8,)),) * 2
    for start in [0, 4]:
        buffers = [lw.asarray(np.zeros(12, "float32"), device=gpu) for _ in range(2)]
        results = tuple(each[start : start + 8] for each in buffers)
        operation.run((lw.asarray(x, device=gpu),), results, lambda: 0)
        for buffer, expected in zip(buffers, [x * x, np.sort(x)], strict=True):
            np.testing.assert_array_equal(buffer, np.pad(expected, (start, 4 - start)))


def test_sizes_may_depend_on_data_within_an_operation():
    operation = Operation(lambda x: lw.sum(lw.ones(lw.dim_from(lw.sum(x > 0)))), "count")
    result = np.zeros(())
    operation.run((lw.asarray([1, -1, 1]),), (lw.asarray(result),), lambda: 0)
    assert result == 2
