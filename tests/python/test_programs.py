"""export and load_program, as a user meets them."""

import collections
import concurrent.futures
import ctypes
import dataclasses
import gc
import multiprocessing
import os
import pickle
import resource
import signal
import sys
import typing

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from program_files import VERSION_1, File, bytes_of, reloaded
from symbolic_table import ROWS
from test_symbolic_namespace import SPECS, assert_alike, gradient_of, of_arrays

B = lw.Dim("b", max=100)
MATRICES, VECTOR = lw.Spec((B, 3, 3), lw.float64), lw.Spec((B,), lw.float64)
SAVED_ROWS = {f: name for name, rows in ROWS.items() if name != "pure_callback" for f in rows}


def assert_trees_close(found, wanted):
    lw.tree.map(lambda x, y: np.testing.assert_allclose(x, y, 1e-11, 1e-11), found, wanted)


@pytest.mark.parametrize("row", SAVED_ROWS, ids=list(SAVED_ROWS.values()))
def test_every_function_keeps_its_values_and_gradients(row, rng):
    f = of_arrays(row)
    program = reloaded(lw.export(f, SPECS))
    assert_alike(program, f, rng, [(0, 2), (2, 1), (5, 2), (5, 5)])
    assert_alike(gradient_of(program), gradient_of(f), rng, [(1, 1), (5, 2), (5, 5)])


def test_sizes_are_checked():
    program = lw.export(lambda a, v: a[:, 0, 0] + v, [MATRICES, VECTOR])
    assert program.input_specs == (MATRICES, VECTOR) and program.output_specs == VECTOR
    with pytest.raises(ValueError, match="size b is 101, but its maximum is 100"):
        program(np.ones((101, 3, 3)), np.ones(101))
    with pytest.raises(ValueError, match=r"input 1 must be float64 of shape \(b,\)"):
        program(np.ones((2, 3, 3)), np.ones(3))
    with pytest.raises(TypeError, match="input 0 must be float64"):
        program(np.ones((2, 3, 3), np.float32), np.ones(2))
    with pytest.raises(ValueError, match="takes 2 arrays, but is given 1"):
        program(np.ones(2))


def test_checks_and_warnings_are_saved():
    def f(a):
        lw.cond(a[0, 0, 0] > 0, lambda: lw.check(a[0, 1, 1] > 0, "größer als 0"), lambda: None)
        return lw.linalg.inv(a)

    program = reloaded(lw.export(f, [MATRICES]))
    program(-np.eye(3)[None])
    with pytest.raises(ValueError, match="check failed: größer als 0"):
        program(np.diag([1.0, -1, 1])[None])
    with pytest.warns(lw.LinAlgWarning, match="1 of 1 matrices"):
        program(np.zeros((1, 3, 3)))
    with pytest.raises(IndexError):
        program(np.zeros((0, 3, 3)))


@pytest.mark.parametrize("start", ["", "a"])
def test_a_long_message_may_be_cut_anywhere(start):
    program = lw.export(lambda x: lw.check(x.shape[0] < 9, start + "é" * 300), [VECTOR])
    with pytest.raises(ValueError, match="check failed"):
        reloaded(program)(np.ones(9))


def test_a_step_of_training_is_a_program(rng):
    def loss(params, indices, labels):
        bags = lw.ragged.lengths_sum(params["table"], indices, lw.asarray([1, 3]))
        return lw.nn.cross_entropy(lw.nn.gelu(lw.nn.layer_norm(bags)) @ params["w"], labels)

    trainer = lw.amp.Trainer(loss, lw.optim.adam(0.1), level="O2", dtype=lw.bfloat16)
    shapes = {"table": (5, 4), "w": (4, 3)}
    state = trainer.init({k: rng.standard_normal(v, np.float32) for k, v in shapes.items()})
    batch = np.array([4, 0, 1, 1]), np.array([2, 0])
    step = reloaded(lw.export(trainer.step, [state, *batch]))
    found, wanted = (
        step(step(state, *batch)[1], *batch),
        trainer.step(trainer.step(state, *batch)[1], *batch),
    )
    lw.tree.map(
        lambda x, y: np.testing.assert_allclose(x.tolist(), y.tolist(), 1e-5), found, wanted
    )
    with pytest.raises(IndexError, match="lengths_sum"):
        step(state, batch[0] + 1, batch[1])


def test_transforms_take_a_program(rng):
    def f(a):
        return lw.sum(lw.linalg.vector_norm(lw.linalg.polar(a)[1] @ lw.linalg.pinv(a), axis=-1))

    program, a = reloaded(lw.export(f, [MATRICES])), rng.standard_normal((4, 2, 3, 3))
    for transform in [
        lw.vmap,
        lambda g: lw.jit(lw.vmap(lw.grad(g))),
        lambda g: lambda a: lw.hessian(g)(a[0]),
        lambda g: lambda a: lw.scan(lambda _, x: (None, g(x)), None, a)[1],
        lambda g: reloaded(lw.export(lw.vmap(lw.grad(g)), [a])),
    ]:
        np.testing.assert_allclose(transform(program)(a), transform(f)(a), 1e-8, 1e-8)


def test_a_number_among_the_weights_widens_nothing():
    def f(w, x):
        return (x * w["scale"] + w["bias"]).reshape(w["rows"], -1)

    x = np.ones(4, np.float32)
    program = reloaded(lw.export(f, [x], weights={"bias": x, "rows": 2, "scale": 0.5}))
    assert (program(x).dtype, program(x).tolist()) == (lw.float32, [[1.5, 1.5]] * 2)
    assert program.weights["scale"] == 0.5


def test_a_program_runs_where_its_inputs_are(gpu):
    program = reloaded(lw.export(lambda w, x: x * w, [VECTOR], weights=np.array(3.0)))
    found = program(lw.asarray([1.0, 2.0], device=gpu))
    assert (found.device, found.tolist()) == (gpu, [3, 6])


# Custom rules, each of which differs from the true derivative, so that losing it would show


@lw.custom_jvp
def steep(x):
    return lw.sin(x)


steep.defjvp(lambda p, t: (steep(*p), 3 * steep(*p) * t[0]))


@lw.custom_vjp
def swapped(x, y):
    return x * y


swapped.defvjp(lambda x, y: (swapped(x, y), x), lambda x, g: (swapped(x, g), None))


@pytest.mark.parametrize("f", [steep, lambda x: swapped(x, x + 1)], ids=["jvp", "vjp"])
def test_custom_rules_are_saved_to_the_second_order(f, rng):
    x = rng.standard_normal(3).astype(np.float32)
    spec = lw.Spec((B,), lw.float32)

    def slope(g):
        return lw.grad(lambda x: lw.sum(g(x) ** 2))

    for inner in (f, lw.vmap(f), lw.checkpoint(f)):
        program = reloaded(lw.export(inner, [spec]))
        for transform in (slope, lw.jacfwd, lambda g: slope(slope(g))):
            np.testing.assert_allclose(transform(program)(x), transform(inner)(x), 1e-5)
        with pytest.raises(TypeError, match=r"lacks this derivative.* up to order 2"):
            slope(slope(slope(program)))(x)
    forward = reloaded(lw.export(lw.jacfwd(f), [spec]))
    np.testing.assert_allclose(forward(x), lw.jacfwd(f)(x), 1e-5)


@pytest.mark.parametrize(
    ("slope", "reason"),
    [
        (lambda x: 1 if x > 0 else 2, "could not be traced .*TypeError.*is being traced"),
        (lambda x: 1 // 0, "ZeroDivisionError"),
        (lambda x: lw.pure_callback(np.cos, lw.Spec((), lw.float64), x), "pure_callback cannot"),
    ],
)
def test_a_rule_that_cannot_be_saved_spoils_only_derivatives(slope, reason):
    f = lw.custom_jvp(lambda x: 2 * x)
    f.defjvp(lambda p, t: (f(*p), slope(*p) * t[0]))
    program = reloaded(lw.export(f, [lw.Spec((), lw.float64)]))
    assert program(4.0) == 8
    with pytest.raises(TypeError, match=f"lacks this derivative.*{reason}"):
        lw.grad(program)(4.0)


def test_an_interrupt_within_a_rule_is_not_swallowed():
    def interrupt(*_):
        raise KeyboardInterrupt

    f = lw.custom_jvp(lw.sin)
    f.defjvp(interrupt)
    with pytest.raises(KeyboardInterrupt):
        lw.export(f, [VECTOR])


def test_what_needs_this_process_is_refused_by_name():
    def in_a_loop(x):
        return lw.fori_loop(0, 2, lambda _, x: lw.pure_callback(np.sin, VECTOR, x), x)

    queue = lw.Queue(1)
    for f, name in [
        (in_a_loop, "pure_callback"),
        (lambda x: lw.enqueue(queue, x), "enqueue"),
        (lambda x: lw.dequeue(queue, lw.Spec((), lw.int32)), "dequeue"),
        (lw.dist.all_reduce, "all_sum"),
        (lw.dist.all_gather, "all_gather"),
        (lw.dist.broadcast, "from_root"),
    ]:
        with pytest.raises(TypeError, match=f"{name} cannot be saved"):
            lw.export(f, [VECTOR])
    with pytest.raises(TypeError, match="closes over a traced array"):
        lw.jit(lambda y: lw.export(lambda x: x + y, [VECTOR])(y))(np.ones(1))


# Trees


class Pair(typing.NamedTuple):
    left: object
    right: object


@dataclasses.dataclass
class Box:
    item: object


def test_trees_go_in_and_come_out():
    def f(pair, table):
        ordered = collections.OrderedDict(z=table[2], a=None)
        return {"box": Box(pair.left), "rest": [ordered, (lw.linalg.eigh(pair.right),)]}

    program = reloaded(lw.export(f, [Pair(VECTOR, MATRICES), {2: lw.Spec((), lw.int32)}]))
    arguments = Pair(np.ones(1), np.eye(3)[None]), {2: 7}
    assert_trees_close(program(*arguments), f(*arguments))
    assert program(*arguments)["rest"][0]["z"].dtype == lw.int32
    assert program.input_specs[0] == Pair(VECTOR, MATRICES)
    twin = collections.namedtuple("Twin", "left right")
    assert_trees_close(program(twin(*arguments[0]), {2: 7}), f(*arguments))
    with pytest.raises(ValueError, match=r"at \[1\] .*keys \(3,\)"):
        program(arguments[0], {3: 7})


def test_a_class_that_is_not_loaded_has_a_stand_in():
    file = File(bytes_of(lw.export(Box, [VECTOR])))
    for module, name in [("antigravity", "Box"), ("builtins", "dict"), ("os", "system")]:
        file.parts["trees"]["outputs"] |= {"module": module, "name": name}
        found = pickle.loads(pickle.dumps(file.load()(np.ones(1))))
        assert isinstance(found, tuple) and found.item.tolist() == [1]
    assert "antigravity" not in sys.modules


# Weights


def model(weights, x):
    return lw.tanh(x @ weights["layers"][0]["w"] + weights["layers"][0]["b"]) @ weights["out"]


@pytest.fixture
def weights(rng):
    layer = {"w": rng.standard_normal((3, 200)).T.copy().T, "b": np.zeros(200)}
    return {"layers": [layer], "out": rng.standard_normal(200), "odd": np.int8([1, 2, 3])}


def test_groups_lie_in_the_order_given(weights, tmp_path, rng):
    table, x = rng.standard_normal((50, 3)), rng.standard_normal((4, 3, 3))

    def f(weights, x):
        return model(weights, x + table[7] + lw.sum(table, axis=0))

    groups = {"first": ["odd", weights["out"]], "none": [], "rows": [table], "last": ["layers.0.w"]}
    lw.export(f, [MATRICES], weights=weights, groups=groups).save(tmp_path / "f.lw")
    program, file = lw.load_program(tmp_path / "f.lw"), File((tmp_path / "f.lw").read_bytes())
    order = ["odd", "out", "rows.0", "layers.0.w", "layers.0.b"]
    assert list(program.weights) == order
    assert sorted(order, key=lambda name: file.header[name]["data_offsets"]) == order
    listed = {"first": order[:2], "none": [], "rows": ["rows.0"], "last": ["layers.0.w"]}
    assert list(program.groups.items()) == list(listed.items())
    assert file.parts["groups"] == [{"name": k, "weights": v} for k, v in listed.items()]
    assert {*order[1:]} < {*file.parts["graphs"][-1]["constants"]}
    assert_trees_close(program(x), f(weights, x))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": {"g": ["layer"]}}, "has 'layer', but the weights are"),
        ({"groups": {"g": ["layers"], "h": ["layers.0.b"]}}, "in the groups 'g' and 'h'"),
        ({"groups": {"g": [np.ones(5)]}}, 'does not use "g.0"'),
        ({"groups": {"": ["out"]}}, "group 0 has no name"),
        ({"groups": {"g\0": []}}, "null character"),
        ({"groups": {f"g{i}": [] for i in range(1025)}}, "more than 1024 groups"),
        ({"groups": {"g": "out"}}, "a list of names or arrays"),
        ({"samples": [np.ones((1, 3, 3))]}, "each sample must be a tuple"),
        ({"samples": [(np.ones((1, 3, 2)),)]}, r"must be float64 of shape \(b, 3, 3\)"),
        ({"weights": {"a.b": 1.0, "a": {"b": 2.0}}}, 'two arrays are named "a.b"'),
        ({"weights": {"lanewise": [1.0]}}, 'cannot be named "lanewise.0"'),
    ],
)
def test_wrong_options_are_named(weights, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        lw.export(model, [MATRICES], **{"weights": weights} | options)


def test_weights_of_every_dtype_are_read_once_at_export():
    names = [name for name in lw.__all__ if isinstance(getattr(lw, name), lw.DType)]
    weights = {name: lw.astype(lw.arange(3), getattr(lw, name)) for name in names}
    live, own = np.ones(100_000), lw.ones(2)
    program = lw.export(lambda w: (w, lw.sum(live) + own), [], weights=weights)
    live[:], own[0] = 2, 2
    found, total = reloaded(program)()
    assert len(names) == 15 and total.tolist() == [100_001] * 2
    for name in names:
        assert (found[name].dtype, found[name].tolist()) == (
            weights[name].dtype,
            weights[name].tolist(),
        )


def mapping_of(path):
    with open("/proc/self/maps") as maps:
        lines = [line for line in maps if str(path) in line]
    return range(*(int(end, 16) for end in lines[0].split()[0].split("-"))) if lines else None


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_weights_are_mapped_and_never_copied(tmp_path):
    path, table = tmp_path / "table.lw", np.arange(400_000.0).reshape(-1, 4)
    lw.export(lambda w, i: (w, w[i]), [lw.Spec((B,), lw.int64)], weights=table).save(path)
    descriptors = len(os.listdir("/proc/self/fd"))
    program = lw.load_program(path)
    assert len(os.listdir("/proc/self/fd")) == descriptors
    lw.export(lw.sin, [VECTOR]).save(path)  # replacing the file is safe
    for f in (program, lw.jit(program), lw.export(program, program.input_specs)):
        whole, rows = f(np.array([99_999]))
        assert np.asarray(whole).ctypes.data in mapping_of(path)
        assert rows.tolist() == [table[-1].tolist()]
    kept = program.weights["weights"]
    del program, f, whole, rows
    gc.collect()
    kept += 1  # on a copy
    assert kept[0, 0] == 1 and mapping_of(path) is None


# Samples


def test_verify_tells_rounding_from_a_change():
    def f(x):
        return {"smooth": lw.log(x) * 4.0, "count": lw.sum(x > 2)}

    samples = [(np.array([1.5, 0.0, -1.0, 2.0]),), (np.zeros(0),)]
    assert lw.export(f, [VECTOR]).verify() == 0
    data = bytes_of(lw.export(f, [VECTOR], samples=samples))
    for old, new, cause in [
        ("multiply", "multiply_nonzero", None),
        ("log", "log2", r'sample 0, output "smooth" differs by 1\.23, where 4\.13e-08 is allowed'),
        ("less", "less_equal", 'output "count" differs in 1 of its elements'),
    ]:
        file = File(data)
        file.nodes(old)[0][0] = new
        if cause is None:
            assert file.load().verify() == 2
            continue
        with pytest.raises(ValueError, match=cause):
            file.load().verify()


# Other threads and processes


def test_threads_share_the_first_call():
    program = lw.export(lambda x: lw.sum(lw.sin(x) ** 2), [VECTOR])
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        found = list(pool.map(program, [np.full(n, np.pi / 2) for n in range(20)]))
    np.testing.assert_allclose(found, range(20))


def call_each(programs, arguments):
    return [program(*arguments) for program in programs]


def test_pickles_work_in_a_new_process(rng):
    """Its sizes are made in another order, which the form of an expression may depend on."""
    arguments = [rng.standard_normal(shape) for shape in [(5, 2), (5,), (5, 5)]]
    programs, wanted = [], []
    for row in reversed(SAVED_ROWS):
        if SAVED_ROWS[row] in ("indexing", "scan", "while_loop", "vmap", "split", "linalg.pinv"):
            programs.append(lw.export(of_arrays(row), SPECS))
            wanted.append(programs[-1](*arguments))
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        found = pool.submit(call_each, programs, arguments).result()
    assert len(found) > 30
    assert_trees_close(found, wanted)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("is_killed", [False, True], ids=["full", "killed"])
def test_a_write_that_fails_leaves_the_old_file(tmp_path, is_killed):
    path = tmp_path / "f.lw"
    path.write_bytes(VERSION_1.read_bytes())
    large = lw.export(lambda w: w, [], weights=np.ones(100_000))
    child = os.fork()
    if child == 0:  # a file that grows too large ends it, or else the write fails
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
            large.save(path)
        except OSError:
            os._exit(7)
        finally:
            os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == (-signal.SIGXFSZ if is_killed else 7)
    assert path.read_bytes() == VERSION_1.read_bytes()
    assert is_killed or os.listdir(tmp_path) == ["f.lw"]


def test_a_c_program_gets_the_same_results(weights, tmp_path):
    example = stand_ins.ROOT / "build" / "release" / "tests" / "c" / "example_saved_program"
    if not example.exists():
        stand_ins.lacking("example; `make test` builds it")

    def f(weights, a):
        values, vectors = lw.linalg.eigh(a @ a.mT)
        return {"values": values, "score": model(weights, vectors[..., 0] * values)}

    program = lw.export(f, [MATRICES], weights=weights)
    program.save(tmp_path / "f.lw")
    ran = stand_ins.run([example, tmp_path / "f.lw"], {})
    lines = ran.stdout.splitlines()
    assert (ran.returncode, lines[0]) == (0, "input a: float64 [b] [3] [3]")
    printed = dict(line.split(" =") for line in lines if line.startswith("batch"))
    for batch in (1, 7, 100):
        a = ((np.arange(batch * 9) ** 2 % 23 - 11) / 8).reshape(batch, 3, 3)
        for name, wanted in f(weights, a).items():
            found = np.array(printed[f"batch {batch}, {name}"].split(), float).reshape(wanted.shape)
            np.testing.assert_array_equal(found, program(a)[name])
            np.testing.assert_allclose(found, wanted, rtol=1e-11, atol=1e-11)


def test_weights_have_the_names_that_save_gives_them(tmp_path):
    @dataclasses.dataclass
    class Turned:
        a: object
        b: object

    lw.tree.register(Turned, lambda x: ((x.b, x.a), None), lambda _, xs: Turned(*xs[::-1]))
    pair = collections.namedtuple("Pair", "w b")(np.full(2, 3.0), [None, np.full(2, 4.0)])
    weights = {"turned": Turned(np.zeros(2), np.ones(2)), "pair": pair}
    lw.save(tmp_path / "weights.npz", weights)
    found = lw.export(lambda w, x: x, [VECTOR], weights=weights).weights
    with np.load(tmp_path / "weights.npz") as saved:
        assert_trees_close(found, {name: saved[name] for name in saved if name in found})
    assert sorted(found) == ["pair.b.1", "pair.w", "turned.0", "turned.1"]


def test_a_library_that_writes_to_mapped_weights_changes_no_file(tmp_path):
    path = tmp_path / "f.lw"
    lw.export(lambda w, x: x + w, [np.ones(3)], weights=np.ones(3)).save(path)
    program = lw.load_program(path)
    weight = np.asarray(program.weights["weights"])
    ctypes.memset(weight.ctypes.data, 0, weight.nbytes)  # as PyTorch may, though it is read-only
    with pytest.raises(ValueError, match='"weights" has changed since the export'):
        program.save(path)
    assert not weight.any() and lw.load_program(path)(np.ones(3)).tolist() == [2, 2, 2]
