"""The .lw format: what it promises, and what becomes of files that break it."""

import copy
import json
import random
import re
import signal
import struct
import time
import warnings
import zlib

import numpy as np
import pytest

import lanewise as lw
from conftest import ROOT
from lanewise import _core, _programs
from program_files import VERSION_1, File, bytes_of

N = lw.Dim("n")
VECTOR = lw.Spec((N,), lw.float64)

# The stored file

OFFSETS = np.array([0.5, -1.0, 2.0])


def stored_weights():
    mix = {"scale": np.float32([1, 2, 3]), "used": np.array([True, False, True])}
    return {"mix": mix | {"phase": np.array(1j)}, "table": np.arange(12.0).reshape(4, 3) / 4}


def stored_function(weights, a):
    """What tests/data/version_1.lw was exported from. That file must never be made anew."""
    lw.check(lw.isfinite(a), "the matrices are finite")

    def one(a):
        values = lw.linalg.eigvalsh(a + a.T, UPLO="L")
        total, _ = lw.scan(lambda x, row: (x / 2 + row * values, None), values, weights["table"])
        length = lw.linalg.vector_norm(total)
        _, halvings = lw.while_loop(lambda c: c[0] > 1, lambda c: (c[0] / 2, c[1] + 1), (length, 0))
        scaled = lw.where(weights["mix"]["used"], total * weights["mix"]["scale"], OFFSETS)
        return lw.cond(a[0, 0] > 0, lambda: scaled, lambda: -scaled), halvings

    mixed, halvings = lw.vmap(one)(a)
    turned = lw.imag(mixed * weights["mix"]["phase"])
    return {"mixed": turned, "halvings": halvings, "every_other": a[1::2, 0, 0]}


def in_numpy(a):
    weights = stored_weights()
    total = values = np.linalg.eigvalsh(a + a.mT)
    for row in weights["table"]:
        total = total / 2 + row * values
    scaled = np.where([True, False, True], total * [1, 2, 3], OFFSETS)
    halvings = np.maximum(np.ceil(np.log2(np.linalg.norm(total, axis=-1))), 0)
    mixed = np.where(a[:, :1, 0] > 0, scaled, -scaled)
    return {"mixed": mixed, "halvings": halvings, "every_other": a[1::2, 0, 0]}


def test_a_file_of_version_1_loads_for_good(rng):
    program = lw.load_program(VERSION_1)
    assert program.input_specs == (lw.Spec((lw.Dim("b", max=4096), 3, 3), lw.float64),)
    assert program.groups == {
        "preloaded": ["mix.phase", "mix.scale", "mix.used", "preloaded.1"],
        "embeddings": ["table"],
    }
    assert program.verify() == 2
    for batch in (0, 1, 50):
        a = rng.standard_normal((batch, 3, 3))
        found = program(a)
        for name, wanted in in_numpy(a).items():
            np.testing.assert_allclose(found[name], wanted, rtol=1e-12, atol=1e-12)
    step = 1e-6 * rng.standard_normal(a.shape)
    slope = lw.grad(lambda a: lw.sum(program(a)["mixed"]))(a)
    change = (in_numpy(a + step)["mixed"] - in_numpy(a - step)["mixed"]).sum() / 2
    assert float(lw.sum(slope * step)) == pytest.approx(change, rel=1e-6)


def test_the_stored_file_has_not_been_made_anew():
    assert zlib.crc32(VERSION_1.read_bytes()) == 0x2A64821C


# What is promised


def documented_operations():
    """{name: (version, its attributes with their forms)}, from the table in the manual."""
    page = (ROOT / "docs" / "program-format.md").read_text("utf-8")
    rows = re.findall(r"^\| (\d+|never) \| (.*?) \|(.*)\|$", page, re.MULTILINE)
    return {
        name: (0 if version == "never" else int(version), attributes.strip())
        for version, names, attributes in rows
        for name in re.findall(r"`(\w+)`", names)
    }


def test_each_primitive_is_saved_as_the_manual_says():
    """A released row may never change. A new primitive needs a row, and a place in vocabulary.c."""
    ours = {
        name: (version, ", ".join(f"`{field}` {form}" for field, form in fields) if version else "")
        for name, version, fields in _core.saved_primitives()
    }
    assert ours == documented_operations()


def test_choices_and_dtypes_are_saved_by_name():
    def f(a, v):
        lw.check(v.shape[0] < 9, "short")
        _, slope = lw.jvp(lw.linalg.sqrtm, (a,), (a,))
        return lw.linalg.eigvalsh(slope, UPLO="U"), lw.astype(v[3], lw.bfloat16)

    file = File(bytes_of(lw.export(f, [lw.Spec((2, 2), lw.float32), VECTOR])))
    assert file.parts["program"] == 1
    assert file.nodes("eigvalsh")[0][2]["triangle"] == "upper"
    assert file.nodes("matrix_derivative")[0][2] == {"function": "sqrtm"}
    assert file.nodes("convert")[-1][2] == {"dtype": "bfloat16"}
    checks = {(each["relation"], each["status"]) for *_, each in file.nodes("check_sizes")}
    assert checks == {("<", "value"), ("<=", "index")}


def test_the_example_in_the_manual_is_what_export_writes():
    page = (ROOT / "docs" / "program-format.md").read_text("utf-8")
    shown = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    program = lw.export(lambda w, x: (w * x)[1:], [VECTOR], weights=np.array(2.0))
    parts = File(bytes_of(program)).parts
    assert shown == {f"lanewise.{name}": part for name, part in parts.items()}


def test_the_same_function_gives_the_same_bytes():
    def f(x):
        return lw.sum(x[2:]) + lw.linalg.vector_norm(lw.concat([x, x]))

    assert bytes_of(lw.export(f, [VECTOR])) == bytes_of(lw.export(f, [VECTOR]))


def test_the_safetensors_package_opens_it(peer):
    with peer("safetensors").safe_open(VERSION_1, "np") as file:
        groups = json.loads(file.metadata()["lanewise.groups"])
        assert [group["name"] for group in groups] == ["preloaded", "embeddings"]
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    np.testing.assert_array_equal(tensors["table"], stored_weights()["table"])
    np.testing.assert_array_equal(tensors["preloaded.1"], OFFSETS)
    np.testing.assert_array_equal(tensors["mix.phase"], [0, 1])


# Damage


def test_every_truncation_is_refused():
    data = VERSION_1.read_bytes()
    for length in [*range(0, len(data), 97), *range(len(data) - 40, len(data))]:
        with pytest.raises(ValueError, match=r"truncated|cut short|empty"):
            _programs.restore(data[:length])


def test_a_changed_byte_is_noticed_or_harmless(rng):
    data, harmless = VERSION_1.read_bytes(), 0
    whole = bytes_of(lw.load_program(VERSION_1))
    for position in rng.choice(len(data), 1500, replace=False):
        damaged = bytearray(data)
        damaged[position] ^= 1 << rng.integers(8)
        try:
            program = _programs.restore(bytes(damaged))
        except ValueError:
            continue
        harmless += 1  # it was padding
        assert bytes_of(program) == whole
    assert harmless < 30


def test_corruption_is_named(tmp_path):
    path, data = tmp_path / "damaged.lw", VERSION_1.read_bytes()
    table = stored_weights()["table"].tobytes()
    for old, new, cause in [
        (b"eigvalsh", b"svdvals ", "corrupt: its header does not match its checksum"),
        (table, table[::-1], 'corrupt: array "table" does not match its checksum'),
        (b"lanewise.sizes", b"lanewise.sizer", 'corrupt: its header lacks "lanewise.sizes"'),
        (b'"shape":[4,3]', b'"shape":[3,4]', 'array "table" does not have the program\'s dtype'),
        (b'"lanewise.program":"1"', b'"lanewise.program":"2"', "version 2 .* newer .* upgrade"),
    ]:
        assert old in data
        path.write_bytes(data.replace(old, new, 1))
        with pytest.raises(ValueError, match=f"load_program: .*damaged.lw.*{cause}"):
            lw.load_program(path)
    lw.save(tmp_path / "plain.safetensors", {"x": np.ones(2)})
    with pytest.raises(ValueError, match="holds arrays, but no program"):
        lw.load_program(tmp_path / "plain.safetensors")
    with pytest.raises(FileNotFoundError, match=r"missing\.lw"):
        lw.load_program(tmp_path / "missing.lw")


def test_a_large_weight_is_checked_by_verify():
    data = bytearray(bytes_of(lw.export(lambda w: w[0], [], weights=np.ones(200_000))))
    data[-9] ^= 1
    program = _programs.restore(bytes(data))
    for each in (program, _programs.restore(bytes_of(program))):  # saving must not bless it
        with pytest.raises(ValueError, match='array "weights" does not match its checksum'):
            each.verify()


def with_graphs(graphs, sizes=()):
    """A program from one float64 vector to one array."""
    file = File(bytes_of(lw.export(lambda x: x, [VECTOR])))
    file.parts |= {"graphs": graphs, "sizes": [*file.parts["sizes"], *sizes]}
    return file


def graph(nodes, outputs, inputs=(["float64", [{"size": 0}]],)):
    return {"inputs": [["bool", []], *inputs], "constants": [], "nodes": nodes, "outputs": outputs}


def nest(depth, width):
    def calls(i):
        return [["checkpoint", [0, 0, 1], {"if_true": i, "if_false": None}]] * width

    return with_graphs([graph([], [1])] + [graph(calls(i), [2]) for i in range(depth)])


def refuses_quickly(load, cause):
    start = time.process_time()
    with pytest.raises(ValueError, match=cause):
        load()
    assert time.process_time() - start < 2


def test_a_header_past_the_limits_is_refused_quickly(tmp_path):
    np.testing.assert_array_equal(nest(64, 1).load()(np.arange(3.0)), [0, 1, 2])
    refuses_quickly(nest(65, 1).load, "nested more than 64 deep")
    refuses_quickly(nest(40, 2).load, "expand to more than 8388608 nodes")

    symbols = [["symbol", f"s{i}", 0, None] for i in range(20)]
    total = ["sum", *({"size": i} for i in range(21))]
    squares = [["product", {"size": i}, {"size": i}] for i in range(21, 40)]
    refuses_quickly(with_graphs([], [*symbols, total, *squares]).load, "terms")
    power = ["reshape", [1], {"core_rank": 1, "shape": [{"size": 21}] * 40}]
    refuses_quickly(with_graphs([graph([power], [2])], [*symbols, total]).load, "terms")

    file = with_graphs([])
    for _ in range(200):
        file.parts["graphs"] = [file.parts["graphs"]]
    refuses_quickly(file.load, "128")
    with open(tmp_path / "huge.lw", "wb") as huge:
        huge.write(struct.pack("<Q", 1 << 31) + b"{")
        huge.truncate(8 + (1 << 31))
    refuses_quickly(lambda: lw.load_program(tmp_path / "huge.lw"), "100000000|100 MB")


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (["fourier", [1]], 'version 1 has no operation "fourier"'),
        (["pure_callback", [0]], 'has no operation "pure_callback"'),
        (["add", [1]], "wrong number of operands"),
        (["add", [1, 2]], "the number of a value"),
        (["sin", [1], {"fast": True}], "attributes that are not its own"),
        (["sum", [1], {"core_rank": 1}], 'lacks its attribute "dtype"'),
        (["sum", [1], {"core_rank": -1, "dtype": "float64"}], "core_rank"),
        (["convert", [1], {"dtype": "float8"}], '"float8" is not a dtype'),
        (["matrix_derivative", [1, 1], {"function": "cosm"}], 'must be "expm" or'),
        (["iota", [], {"size": -0x5D1E5D1E00000000, "device": "cpu"}], "a size cannot be"),
        (["split", [1], {"core_rank": 1, "lengths": [-1]}], "negative size"),
        (["cond", [0, 0, 1], {"if_true": 0, "if_false": None}], "two branches"),
        (["cond", [0, 0, 1], {"if_true": 0, "if_false": 1}], "the number of a graph"),
        (["while_loop", [0, 1], {"test": 0, "body": 0}], "does not give one bool"),
        (["dim_from", [0, 1], {"symbol": 3}], "not a symbol"),
    ],
)
def test_a_wrong_node_is_named(node, cause):
    with pytest.raises(ValueError, match=f"node 0 of graph 1 is invalid: .*{cause}"):
        with_graphs([graph([], [1]), graph([node], [1])]).load()


def test_a_loop_cannot_overrun_its_stack():
    """The body lacks the check that its two sizes are equal, and a derivative runs it as it is."""
    body = graph([["add", [1, 2]]], [3], [["int64", [{"size": i}]] for i in (0, 1)])
    attributes = {"state_count": 0, "sequence_count": 0, "length": 2, "reverse": False, "body": 0}
    nodes = [["iota", [], {"size": size, "device": "cpu"}] for size in (1, 500)]
    graphs = [body, graph([*nodes, ["scan", [0, 2, 3], attributes]], [4])]
    program = with_graphs(graphs, [["symbol", "m", 0, None]]).load()
    with pytest.raises(ValueError, match=r"shape \(500,\) does not fit a stack of shape \(2, 1\)"):
        lw.jvp(program, (np.ones(3),), (np.ones(3),))


def test_a_body_cannot_lie_about_its_results():
    """It defines anew the size that its result was declared with."""
    nodes = [
        ["size", [], {"size": 500}],
        ["dim_from", [0, 2], {"symbol": {"size": 0}}],
        ["iota", [], {"size": {"size": 0}, "device": "cpu"}],
    ]
    liar, three = graph(nodes, [3]), [["float64", [3]]]
    nodes = [
        ["checkpoint", [0, 0, 1], {"if_true": 0, "if_false": None}],
        ["negative", [2]],
        ["sum", [3], {"core_rank": 1, "dtype": "int64"}],
    ]
    with pytest.raises(ValueError, match=r"shape \(500,\) is not what was compiled for"):
        with_graphs([liar, graph(nodes, [4], three)]).load()(np.ones(3))


def test_a_rule_cannot_give_a_tangent_too_many():
    rule = graph([], [1, 2, 2], [["float64", [{"size": 0}]]] * 2)
    node = ["custom_jvp", [0, 1], {"argument_count": 1, "rule": 1, "body": 0}]
    program = with_graphs([graph([], [1]), rule, graph([node], [2])]).load()
    with pytest.raises(ValueError, match="one tangent for each result"):
        lw.jacrev(program)(np.ones(2))


def test_a_checkpoint_has_no_other_branch_to_take():
    nodes = [["less", [0, 0]], ["checkpoint", [2, 0, 1], {"if_true": 0, "if_false": None}]]
    program = with_graphs([graph([], [1]), graph(nodes, [3])]).load()
    np.testing.assert_array_equal(program(np.ones(2)), [1, 1])


def test_wrong_trees_are_refused():
    for trees in [
        {"inputs": "array", "outputs": "array"},
        {"inputs": {"kind": "tuple", "items": []}, "outputs": "array"},
        {"inputs": {"kind": "tuple", "items": ["array"]}, "outputs": {"kind": "dict", "items": []}},
        {"inputs": {"kind": "set", "items": ["array"]}, "outputs": "array"},
        [1],
    ]:
        file = with_graphs([graph([], [1])])
        file.parts["trees"] = trees
        with pytest.raises(ValueError, match="trees are corrupt"):
            file.load()


# Mutation beneath the checksum


@lw.custom_vjp
def reweighted(x):
    return x


reweighted.defvjp(lambda x: (x, x), lambda x, g: (g * lw.clip(x, -1, 1),))


def with_every_kind_of_body(a, v):
    count = lw.dim_from(lw.sum(v > 0), max=9)
    root = lw.linalg.hermitian_function(a @ a.mT, lambda w: lw.sqrt(w + lw.sum(v * v)))
    _, slope = lw.jvp(reweighted, (v,), (v,))
    steps = lw.scan(lambda c, row: (c + lw.sum(row), row * c), 1.0, lw.checkpoint(lw.sin)(root))
    parts = lw.split(lw.concat([v] * 10), [v.shape[0] * i for i in range(1, 10)])
    chosen = lw.cond(steps[0] > 0, lambda: a[:, 0], lambda: slope.at[lw.argsort(v)].add(parts[3]))
    grown = lw.while_loop(lambda x: lw.sum(x * x) < 9, lambda x: 2 * x + 1, lw.ones(3))
    return steps[1], chosen, grown, lw.sum(lw.arange(count))


def places_in(tree):
    keys = tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ()
    for key in keys:
        yield tree, key
        yield from places_in(tree[key])


def mutate(random_state, places):
    """Mostly to what could stand in that place, so that the change gets past the parser."""
    parent, key = random_state.choice(places)
    old = parent[key]
    alike = [p[k] for p, k in random_state.sample(places, 60) if type(p[k]) is type(old)]
    choices = [*alike[:4], random_state.choice([None, [], 0, -1, 64, 65, 1 << 31, 1 << 62])]
    if isinstance(old, int):
        choices += [not old] * 5 if isinstance(old, bool) else [old - 1, old + 1, {"size": 0}]
    elif isinstance(old, list) and old:
        choices += [old[1:], old[:-1], old[::-1], [*old, old[-1]]]
    parent[key] = copy.deepcopy(random_state.choice(choices))
    return parent, key, old


class OutOfTime(BaseException):
    pass


@pytest.fixture
def within():
    """A changed loop may never end. It must then obey Ctrl-C, for which this stands."""

    def give_up(*_):
        raise OutOfTime

    def run_within(seconds, f):
        try:
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
                f()
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except (ValueError, TypeError, IndexError, MemoryError, OutOfTime):
            return False
        return True

    before = signal.signal(signal.SIGVTALRM, give_up)
    yield run_within
    signal.signal(signal.SIGVTALRM, before)


def test_a_mutated_program_gives_results_or_errors(within, rng, seed=0, rounds=400):
    specs = [lw.Spec((N, N), lw.float64), VECTOR]
    file = File(bytes_of(lw.export(with_every_kind_of_body, specs)))
    places = [*places_in(file.parts["graphs"]), *places_in(file.parts["sizes"])]
    random_state, loaded, ran = random.Random(seed), 0, 0
    a, v = rng.standard_normal((2, 3, 3)), rng.standard_normal((2, 3))
    for _ in range(rounds):
        parent, key, old = mutate(random_state, places)
        try:
            program = file.load()
        except ValueError:
            continue
        finally:
            parent[key] = old
        loaded += 1
        with warnings.catch_warnings(action="ignore"):
            ran += within(0.05, lambda: program(a[0], v[0]))  # noqa: B023
            within(0.05, lambda: lw.jvp(program, (a[0], v[0]), (a[1], v[1])))  # noqa: B023
            within(0.05, lambda: lw.vmap(program, (0, None))(a, v[0]))  # noqa: B023
    assert rounds / 20 < ran < loaded < rounds * 0.9


@pytest.mark.parametrize(
    "node",
    [
        ["report_status", [3, 4], {"operation": ""}],
        ["check_range", [3, 5], {"name": "", "min": 1, "max": 1}],
        ["check_indices", [3, 5], {"operation": "", "axis": 0, "size": 1, "length": 1}],
        ["check", [3, 3], {"message": ""}],
        ["warn", [3, 3], {"message": ""}],
        ["sum", [3], {"core_rank": 1, "dtype": "int64"}],
        ["argmax", [3]],
    ],
    ids=lambda node: node[0],
)
def test_work_on_an_endless_view_can_be_stopped(within, node):
    nodes = [
        ["less", [0, 0]],
        ["broadcast", [2], {"core_rank": 0, "shape": [1 << 50]}],
        ["convert", [0], {"dtype": "int32"}],
        ["size", [], {"size": 7}],
    ]
    output = 6 if node[0] in ("sum", "argmax") else 1
    program, start = with_graphs([graph([*nodes, node], [output])]).load(), time.process_time()
    within(0.02, lambda: program(np.ones(1)))
    assert time.process_time() - start < 2
