"""lw.dist in one process. test_dist_ranks.py has several."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
import rank_checks
from lanewise import dist
from primitive_table import ROWS

COLLECTIVES = [
    *(lambda x, op=op: dist.all_reduce(x, op) for op in ("sum", "mean", "min", "max")),
    dist.all_gather,
    dist.broadcast,
    lambda x: dist.average_gradients(x, weight=7),
]


def sum_in_a_loop(x):
    return lw.fori_loop(0, 2, lambda _, x: dist.all_reduce(x), x)


def test_every_check_passes_without_mpi4py():
    program = """
import sys
sys.modules["mpi4py"] = None
import rank_checks
rank_checks.dist.init()
rank_checks.run_all()
"""
    folder = Path(__file__).parent
    done = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.append({str(folder)!r})" + program],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stdout.splitlines() == [f"{name} on 1" for name in rank_checks.CHECKS], done.stderr


@pytest.mark.parametrize("collective", COLLECTIVES)
@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_one_process_gets_the_identity(collective, dtype):
    x = np.array([[0.1, -0.0], [np.inf, np.nan]], dtype)
    wanted = x.tobytes()
    found = [collective(x), lw.jit(collective)(x.copy())]
    x[:] = 5  # a result is no view of borrowed memory
    assert [np.asarray(y).tobytes() for y in found] == [wanted] * 2


@pytest.mark.parametrize("variable", ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_one_of_several_processes_never_runs_alone_in_silence(monkeypatch, variable):
    monkeypatch.setenv(variable, "2")
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(ImportError, match=r"one of several.*pip install mpi4py mpich"):
        dist.init()
    for f in [*COLLECTIVES, dist.SharedTable, dist.vmap(lw.sin), lambda _: dist.rank()]:
        with pytest.raises(ValueError, match=r"one of 2 .* call lw\.dist\.init\(\) first"):
            f(np.ones(2))
    monkeypatch.setenv(variable, "1")
    dist.init()
    assert (dist.rank(), dist.size()) == (0, 1)


@pytest.mark.parametrize(
    ("f", "kind", "text"),
    [
        (lambda: dist.all_reduce(1, "product"), ValueError, "op must be one of"),
        (lambda: dist.all_reduce(True), TypeError, "all_reduce.*bool"),
        (lambda: dist.all_reduce(1j, "max"), TypeError, "all_reduce.*complex"),
        (lambda: dist.all_gather(1.0), ValueError, "a scalar has no axis"),
        (lambda: dist.all_gather(np.ones(2), 1), ValueError, "axis 1"),
        (lambda: dist.broadcast(1.0, 1), ValueError, "the root is 1, but the last rank is 0"),
        (lambda: dist.average_gradients(1), TypeError, "average_gradients.*int64"),
        (lambda: dist.average_gradients(1.0, np.ones(2)), ValueError, "must be a scalar"),
        (lambda: dist.average_gradients(1.0, -1), ValueError, "negative or not finite"),
        (lambda: dist.average_gradients(1.0, np.inf), ValueError, "negative or not finite"),
        (lambda: dist.average_gradients(lw.RowSparse([0], [1.0, 2])), ValueError, "do not go with"),
        (lambda: dist.average_gradients(lw.RowSparse([0.5], [1.0])), TypeError, "indices"),
        (lambda: dist.vmap(lw.sin, chunk_size=0), ValueError, "chunk_size"),
        (lambda: dist.vmap(dist.vmap(lw.sin))(np.ones((2, 2))), ValueError, "has other items"),
        (lambda: dist.vmap(dist.broadcast)(np.ones(2)), ValueError, "broadcast on its item"),
        (lambda: dist.vmap(sum_in_a_loop)(np.ones(2)), ValueError, "all_reduce on its item"),
        (lambda: dist.SharedTable([1, 2]), TypeError, "float32 or float64, not int64"),
        (lambda: dist.SharedTable(1.0), ValueError, "no rows"),
        (lambda: dist.SharedTable([1.0]).read([0.0]), IndexError, "must be integers"),
        (lambda: dist.SharedTable([1.0]).read(-2), IndexError, "index -2 is out of range"),
        (lambda: dist.SharedTable([1.0]).add([0], [1, 2]), ValueError, "broadcast"),
        (lambda: dist.SharedTable([1.0]).add([0], 1j), TypeError, "complex"),
        (lambda: copy.copy(dist.SharedTable([1.0])), TypeError, "save table.read"),
    ],
)
def test_bad_input_is_refused(f, kind, text):
    with pytest.raises(kind, match=text):
        f()


def test_a_split_batch_may_use_a_collective_on_what_its_items_share():
    f = lw.jit(lambda x, w: dist.vmap(lambda item: item * dist.all_reduce(w))(x))
    assert f(np.arange(2.0), 3.0).tolist() == [0, 3]


def test_an_empty_list_names_no_rows():
    table = dist.SharedTable(np.ones((3, 2)))
    table.add([], 5)
    assert table.read([]).shape == (0, 2)
    assert_array_equal(table.read(), np.ones((3, 2)))


def test_a_table_cannot_be_traced():
    table = dist.SharedTable(np.ones(3))
    for f in (
        lw.jit(lambda _: table.read(0)),
        lw.vmap(table.read),
        lw.jit(lambda i: table.add(i, 1)),
    ):
        with pytest.raises(TypeError, match="cannot be used inside jit"):
            f(np.arange(2))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_hogwild_with_one_worker_is_plain_sgd(dtype):
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((20, 3)).astype(dtype)
    table, optimizer = dist.SharedTable(weights), lw.optim.sgd(0.125)
    state = optimizer.init(weights)
    gradient = lw.grad(lambda rows: lw.prod(lw.sin(rows), axis=1).sum())
    for _ in range(30):
        indices = rng.choice(20, 6, replace=False)
        table.add(indices, -0.125 * gradient(table.read(indices)))
        dense = lw.grad(lambda w, i: lw.prod(lw.sin(w[i]), axis=1).sum())(weights, indices)
        weights, state = optimizer.step(weights, dense, state)
    assert_array_equal(table.read(), weights, strict=True)


def is_reached(f, *arguments):
    """Whether a cotangent comes back from the results to the first argument, if only of zeros."""
    reached = []

    @lw.custom_vjp
    def probe(x):
        return x

    probe.defvjp(lambda x: (x, None), lambda _, g: (reached.append(True) or g,))
    results, pull_back = lw.vjp(lambda x: f(probe(x), *arguments[1:]), arguments[0])
    pull_back(results)
    return bool(reached)


def test_an_empty_batch_has_the_same_backward_pass():
    """Else a rank with no share would miss the collectives in it."""
    rng = np.random.default_rng(0)
    for row in ROWS:
        batches = [np.asarray(draw(rng))[None] for draw in row.arguments]
        if row.reverse and batches and batches[0].dtype.kind in "fc":
            f = lw.vmap(row.f)
            assert is_reached(f, *(x[:0] for x in batches)) == is_reached(f, *batches), row
    for f in [
        lambda x: x[:0],
        lambda x: x[1:, ::-1],
        lambda x: x[np.arange(0)],
        lambda x: x.T @ x,
        lambda x: lw.concat([x, x]).sum(0),
        lambda x: lw.cumulative_sum(x, axis=0),
        lambda x: lw.scan(lambda total, row: (total + row, None), lw.zeros(3), x)[0],
        lambda x: lw.nn.cross_entropy(x, np.zeros(len(x), int), reduction="sum"),
        lambda x: lw.nn.layer_norm(x),
    ]:
        assert is_reached(f, np.zeros((0, 3)))
    assert not is_reached(lw.stop_gradient, np.zeros((0, 3)))


@pytest.mark.parametrize("transform", [lambda f: f, lw.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("starts_on_gpu", [False, True])
def test_an_input_that_several_devices_read_gets_its_gradient_on_its_own(
    gpu, starts_on_gpu, transform
):
    home = gpu if starts_on_gpu else "cpu"
    x = lw.asarray(np.float32([1, 2, 3])).to_device(home)
    weights = lw.asarray(np.float32([4, 5, 6])).to_device(gpu)

    def loss(x):
        on_cpu, on_gpu = x.to_device("cpu"), x.to_device(gpu)
        joined = x * weights  # from the CPU, x goes there unasked
        return (on_cpu * on_cpu).sum() + (on_gpu * weights + joined).sum()

    gradient = transform(lw.grad(loss))(x)
    assert str(gradient.device) == home
    assert_allclose(gradient.to_device("cpu"), [10, 14, 18])


TWO_GPUS = """
import lanewise as lw
first, second = lw.devices()[-2:]
if first == "cpu":
    raise SystemExit(77)
x = lw.asarray([1, 2, 3], dtype=lw.float32).to_device(second)

def pull_back(x):
    copies, backward = lw.vjp(lambda x: [x.to_device(first), x], x)
    return backward(copies)[0]

for gradient in pull_back(x), lw.jit(pull_back)(x):
    assert (gradient.device, gradient.tolist()) == (second, [2, 4, 6])
"""


def test_a_gradient_from_two_gpus_is_summed_on_that_of_its_input(gpu):
    two_of_pocl = {**os.environ, "POCL_DEVICES": "pthread pthread"}
    done = subprocess.run([sys.executable, "-c", TWO_GPUS], env=two_of_pocl, timeout=120)
    if done.returncode == 77:
        pytest.skip("there is one GPU, and no PoCL to stand in for another")
    assert done.returncode == 0
