"""Arrays on a GPU, as users see them. In CI the GPU is PoCL."""

import gc
import json
import pickle
import warnings

import numpy as np
import pytest

import lanewise as lw
from calculus import assert_trees_close
from lanewise import _core


def test_the_cpu_is_always_there():
    assert (lw.devices()[0], lw.device_count("cpu"), lw.ones(2).device) == ("cpu", 1, "cpu")
    assert len(lw.devices()) == 1 + lw.device_count("cuda") + lw.device_count("opencl")
    with pytest.raises(ValueError, match="'cuda' or 'opencl', not 'tpu'"):
        lw.device_count("tpu")


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.T,
        lambda x: x[::-1, 1:],
        lambda x: x[::3, ::4],
        lambda x: x[2, 3],
        lambda x: x[:0],
        lambda x: np.broadcast_to(x[0], (3, 9)) if isinstance(x, np.ndarray) else x[0] + x[:3] * 0,
    ],
)
def test_any_view_goes_there_and_back(gpu, view):
    x = np.arange(63.0).reshape(7, 9)
    for moved in [lw.asarray(view(x), device=gpu), view(lw.asarray(x, device=gpu))]:
        assert moved.device == gpu
        assert moved.block_until_ready() is moved
        np.testing.assert_array_equal(moved, view(x), strict=True)
        assert moved.to_device("cpu").device == "cpu"


def test_creation(gpu):
    x = lw.arange(3.0, device=gpu)
    made = {
        (0, 1, 2): [
            x,
            lw.linspace(0, 2, 3, device=gpu),
            lw.astype(np.arange(3), float, device=gpu),
        ],
        (0, 0, 0): [lw.zeros(3, device=gpu), lw.zeros_like(x)],
        (1, 1, 1): [lw.ones(3, device=gpu), lw.ones_like(x), lw.full_like(x, 1)],
        (0, 1, 0): [lw.eye(3, device=gpu)[1], lw.full(3, [0.0, 1, 0], device=gpu)],
    }
    for values, arrays in made.items():
        assert [(y.device, tuple(y.tolist())) for y in arrays] == [(gpu, values)] * len(arrays)
    assert lw.zeros_like(x, device="cpu").device == "cpu"


def test_reading_values(gpu):
    x = lw.asarray([1.5, -2], device=gpu)
    assert repr(x) == f"Array([ 1.5, -2. ], dtype=float64, device={gpu!r})"
    assert (float(x[0]), bool(x[1] < 0), x.tolist()) == (1.5, True, [1.5, -2])
    assert pickle.loads(pickle.dumps(x)).tolist() == [1.5, -2]
    for share in [np.asarray, lambda x, copy: lw.asarray(x, device="cpu", copy=copy)]:
        with pytest.raises(ValueError, match=f"copy=False, but the array is on {gpu}"):
            share(x, copy=False)


def test_arrays_on_the_cpu_join_those_on_the_gpu(gpu):
    result = np.arange(3.0) * lw.ones(3, device=gpu) + 1
    assert (result.device, result.tolist()) == (gpu, [1, 2, 3])


def assigned(x):
    x[1:3] = 7
    x[x < 1] = -1
    x += 1
    return x.at[np.array([0, 0, 4])].add(x[1])


@pytest.mark.parametrize(
    "f",
    [
        assigned,
        lambda x: x[x > 1],
        lambda x: lw.nonzero(x),
        lambda x: (lw.imag(x), lw.polyval(x[:0], 2.0), lw.linalg.matrix_power(x[None, :1], 0)),
        lambda x: lw.isin(x.astype(lw.int8), 300),
        lambda x: lw.unique_counts(x // 2),
        lambda x: lw.repeat(x, x.astype(lw.int64)),
        lambda x: lw.isin(x.astype(lw.int64), x.astype(lw.int64)[::2]),
        lambda x: lw.scan(lambda total, y: (total + y, total), x[0], x),
        lambda x: lw.while_loop(lambda y: y[1] < 9, lambda y: 2 * y, x),
        lambda x: lw.cond(x[1] > 0, lw.negative, lw.square, x),
        lambda x: lw.vmap(lambda y: y * y, chunk_size=2)(x),
        lambda x: lw.pure_callback(np.cbrt, x, x * x) + x,
    ],
)
def test_what_needs_the_host_too(gpu, f):
    wanted = f(lw.arange(5.0))
    got = f(lw.arange(5.0, device=gpu))
    assert {part.device for part in lw.tree.leaves(got)} == {gpu}
    assert_trees_close(got, wanted)


def test_a_callback_works_within_a_compiled_program(gpu):
    f = lw.jit(lw.vmap(lambda x: lw.pure_callback(np.cbrt, x, x * x * x) + x))
    result = f(lw.arange(4.0, device=gpu))
    assert result.device == gpu
    assert_trees_close(result, 2 * np.arange(4.0))


def test_an_index_out_of_range_is_an_error(gpu):
    with pytest.raises(IndexError, match="index 5 is out of range"):
        lw.ones(3, device=gpu)[lw.asarray([1, 5], device=gpu)]


@pytest.mark.parametrize("transform", [lambda f: f, lw.jit, lambda f: lw.jit(lw.vmap(f))])
def test_a_gradient_comes_back_to_where_its_argument_is(gpu, transform):
    x = np.arange(3.0)
    for here, there in [("cpu", gpu), (gpu, "cpu")]:
        loss = transform(lw.grad(lambda x, there=there: lw.sum(x.to_device(there) ** 2)))
        gradient = loss(lw.asarray(x, device=here))
        assert (gradient.device, gradient.tolist()) == (here, [0, 2, 4])


def test_a_failed_matrix_is_reported_at_the_next_wait(gpu):
    a = lw.asarray(np.ones((3, 2, 2)) * [[[1]], [[np.nan]], [[1]]], device=gpu)
    with warnings.catch_warnings(action="error"):
        values = lw.linalg.eigvalsh(a)
    with pytest.warns(lw.LinAlgWarning, match="1 of 3 matrices.*index 1") as seen:
        values.block_until_ready()
        assert np.isnan(values).tolist() == [[False] * 2, [True] * 2, [False] * 2]
    assert len(seen) == 1


def test_a_loss_on_roots_never_leaves_the_device(gpu, rng, tmp_path):
    def loss(coefficients):
        return lw.sum(lw.abs(lw.roots(coefficients)) ** 2)

    f, coefficients = lw.jit(lw.vmap(lw.grad(loss))), rng.uniform(1, 2, (200, 5))
    there = lw.asarray(coefficients, device=gpu)
    with lw.profile(tmp_path / "trace.json"):
        gradients = f(there)
    with lw.profile(tmp_path / "reading.json"):
        assert_trees_close(gradients, f(coefficients), 1e-10)

    def events(name):
        return json.loads((tmp_path / name).read_text())["traceEvents"]

    assert "to_host" not in {event["name"] for event in events("trace.json")}
    assert "to_host" in {event["name"] for event in events("reading.json")}
    regions = [event["args"] for event in events("trace.json") if event["name"] == "region"]
    assert any("roots" in region["detail"] for region in regions)
    assert all(f"on {gpu}" in region["operands"] for region in regions)


@pytest.mark.filterwarnings("ignore:matrices of more than 64 rows")
def test_a_large_matrix_still_works(gpu, rng):
    a = rng.standard_normal((2, 70, 70))
    values = lw.linalg.svdvals(lw.asarray(a, device=gpu))
    assert values.device == gpu
    assert_trees_close(values, np.linalg.svdvals(a))


@pytest.mark.parametrize("is_returned", [False, True])
def test_a_constant_is_moved_once_if_only_the_gpu_reads_it(gpu, is_returned):
    ramp, x = lw.arange(1024.0), lw.ones(1024, device=gpu)
    f = lw.jit(lambda x: (x + ramp, ramp if is_returned else None))
    gc.collect()
    before = _core.gpu_memory(gpu)[0]
    for _ in range(2):
        assert f(x)[0].tolist() == list(range(1, 1025))
    assert _core.gpu_memory(gpu)[0] - before == (0 if is_returned else 8 * 1024)
    assert not is_returned or f(x)[1].device == "cpu"


def test_eigs_runs_there(gpu):
    diagonal = lw.arange(1.0, 41, device=gpu)
    values = lw.linalg.eigs(lambda x: diagonal * x, lw.ones(40, device=gpu), 2, basis_size=12)[0]
    assert values.device == gpu
    assert_trees_close(values, np.array([40, 39], complex))


def test_random_numbers_are_made_there(gpu, tmp_path):
    key = lw.random.key(7)
    with lw.profile(tmp_path / "trace.json"):
        drawn = lw.random.uniform(key.to_device(gpu), (300,))
    assert (drawn.device, drawn.tolist()) == (gpu, lw.random.uniform(key, (300,)).tolist())
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    counted = [
        e["args"]["operands"] for e in events if "300" in e.get("args", {}).get("operands", "")
    ]
    assert counted
    assert all(operands.count("300") <= operands.count(gpu) for operands in counted)
