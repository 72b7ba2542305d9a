"""Trees in .npz and .safetensors files."""

import dataclasses
from collections import OrderedDict, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core


class Moments(NamedTuple):
    mean: Any
    variance: Any


@dataclasses.dataclass(frozen=True)
class State:
    moments: Moments
    step: int
    spare: Any = None


class Box:
    def __init__(self, label, item):
        self.label, self.item = label, item


lw.tree.register(Box, lambda box: ([box.item], box.label), lambda label, items: Box(label, *items))


@pytest.fixture(params=["npz", "safetensors"])
def path(request, tmp_path):
    return tmp_path / f"tree.{request.param}"


def bits(leaf):
    if not isinstance(leaf, lw.Array):
        return type(leaf), repr(leaf)
    return leaf.__reduce__()[1]


def assert_same(got, expected):
    (leaves, structure), (wanted, wanted_structure) = map(lw.tree.flatten, (got, expected))
    assert structure == wanted_structure
    assert list(map(bits, leaves)) == list(map(bits, wanted))


X, Y = lw.arange(3), lw.ones((2, 2), dtype=lw.float16)


def test_plain_trees_come_back_as_they_were(path):
    every_half = np.arange(1 << 16, dtype="u2")
    halves = [_core.from_bits(every_half, dtype._code) for dtype in (lw.float16, lw.bfloat16)]
    numbers = [True, -(2**63), 2**64 - 1, -0.0, float("nan"), 0.1, 1 - 2j]
    for tree in [
        *(X, 3, None, [], (), {}, {"": X}, {"a.b": X}, {"arr_0": X}, {1: X, 2: Y}),
        {"z": halves, "a": (numbers, None, {'é\n"': [[], {}, (X,)]})},
    ]:
        lw.save(path, tree)
        assert_same(lw.load(path), tree)
        assert_same(lw.load(path, like=tree), tree)
    assert list(lw.load(path)) == ["z", "a"]


def test_random_trees_come_back(path, rng):
    def grow(depth):
        children = [grow(depth - 1) for _ in range(rng.integers(4) if depth else 0)]
        options = [children, tuple(children), dict(zip("cab", children, strict=False))]
        return [*options, *options, X, Y, None, 1.5][rng.integers(0 if depth else 6, 10)]

    for _ in range(20):
        tree = grow(4)
        lw.save(path, tree)
        assert_same(lw.load(path), tree)


def test_like_restores_classes(path):
    state = State(Moments(X, Y), 7)
    tree = [state, OrderedDict(b=X, a=Y), defaultdict(list, k=X), Box("label", Y)]
    lw.save(path, tree)
    assert_same(lw.load(path, like=lw.tree.map(lambda _: 0, tree)), tree)
    fields = {"moments": {"mean": X, "variance": Y}, "step": 7, "spare": None}
    assert_same(lw.load(path), [fields, {"b": X, "a": Y}, {"k": X}, [Y]])


def test_like_must_have_the_same_leaves(path):
    lw.save(path, State(Moments(X, Y), 7))
    for like, fault in [
        (State(Moments(0, 0), 0, 0), "the file lacks 'spare'"),
        (State(Moments(0, None), 0), "`like` lacks 'moments.variance'"),
        (State([0, 0], 0), "the file lacks 'moments.0', 'moments.1', and `like` lacks"),
        (X, "the file lacks 'arr_0'"),
    ]:
        with pytest.raises(ValueError, match=fault):
            lw.load(path, like=like)


@pytest.mark.parametrize("dtype", [lw.float16, lw.bfloat16])
def test_training_resumes_bit_for_bit(path, rng, dtype):
    def loss(params, x):
        return lw.mean((x @ params["w"] + params["b"]) ** 2)

    x, w = rng.normal(size=(2, 3, 3)).astype("f4")
    params = {"w": lw.asarray(w), "b": lw.zeros(3, dtype=lw.float32)}
    optimizer = lw.optim.adam(0.01)
    halves = lw.tree.map(lambda leaf: leaf.astype(dtype), params)
    stepped = optimizer.step(halves, halves, optimizer.init(halves))
    lw.save(path, stepped)
    assert_same(lw.load(path, like=(halves, optimizer.init(halves))), stepped)

    trainer = lw.amp.Trainer(loss, optimizer, level="O2", dtype=dtype)
    _, state = trainer.step(trainer.init(params), x)
    lw.save(path, state)
    resumed = lw.load(path, like=trainer.init(params))
    assert_same(resumed, state)
    assert_same(trainer.step(resumed, x), trainer.step(state, x))


def test_other_libraries_see_leaves_by_their_paths(tmp_path, peer):
    tree, safetensors = {"layers": [Moments(X, Y)]}, peer("safetensors.numpy")
    lw.save(tmp_path / "a.safetensors", tree)
    flat = safetensors.load_file(tmp_path / "a.safetensors")
    assert sorted(flat) == ["layers.0.mean", "layers.0.variance"]
    np.savez(tmp_path / "a.npz", **flat)
    assert_same(lw.load(tmp_path / "a.npz", like=tree), tree)
    lw.save(tmp_path / "a.npz", Moments(X, Y))
    with np.load(tmp_path / "a.npz") as loaded:
        assert loaded.files == ["mean", "variance"]


@pytest.mark.parametrize("extension", ["npz", "safetensors"])
def test_version_1_is_read_for_good(extension):
    tree = lw.load(Path(__file__).parents[1] / "data" / f"tree_version_1.{extension}")
    assert list(tree) == ["layers", "pair", 7, "step", "rate"]
    weights = lw.asarray([[1.5, -2.0]], dtype=lw.bfloat16)
    pair = lw.asarray([1 + 2j, -3j]), lw.asarray([True, False, True])
    assert_same(list(tree.values()), [[{"w": weights}, None], pair, {}, 12, 0.25])


def test_arrays_leave_a_device_and_return_like_their_models(path, gpu):
    tree = {"there": lw.asarray([1, 2], device=gpu), "here": X}
    lw.save(path, tree)
    assert_same(lw.load(path), {"there": lw.asarray([1, 2]), "here": X})
    loaded = lw.load(path, like=tree)
    assert (loaded["there"].device, loaded["here"].device) == (gpu, "cpu")
    assert loaded["there"].tolist() == [1, 2]


def test_the_deepest_tree(path):
    tree = X
    for _ in range(60):
        tree = {"k": tree}
    lw.save(path, tree)
    assert_same(lw.load(path), tree)
    with pytest.raises(ValueError, match="limit of 60 levels"):
        lw.save(path, [tree])


def test_what_cannot_be_saved_is_named(path):
    for tree, error, cause in [
        ({"a": ["text"]}, TypeError, "at 'a.0': cannot make an array of a str"),
        ({(1, 2): X}, TypeError, "a string or an int"),
        ({"a": 2**64}, ValueError, "'a' does not fit in 64 bits"),
        ({"a.b": X, "a": {"b": Y}}, ValueError, "both be named 'a.b'"),
        ({"a\0": X}, ValueError, "null"),
    ]:
        with pytest.raises(error, match=cause):
            lw.save(path, tree)
    with pytest.raises(TypeError, match=r'"w".* is being traced'):
        lw.jit(lambda x: lw.save(path, {"w": x}))(X)
    with pytest.raises(ValueError, match="reserved"):
        lw.save(path.with_suffix(".safetensors"), {"__metadata__": X})
    assert list(path.parent.iterdir()) == []


def test_a_npy_file_holds_one_array(tmp_path):
    path = tmp_path / "a.npy"
    lw.save(path, [[1, 2], [3, 4]])
    assert_same(lw.load(path, like=X), lw.asarray([[1, 2], [3, 4]]))
    for tree in {"a": X}, (X, X), None:
        with pytest.raises(TypeError, match="holds one array"):
            lw.save(path, tree)


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.safetensors"])
def test_a_masked_array_is_refused(tmp_path, name):
    with pytest.raises(TypeError, match=r"save: at .*masked elements"):
        lw.save(tmp_path / name, np.ma.masked_invalid([1.0, np.nan]))
    assert not list(tmp_path.iterdir())
