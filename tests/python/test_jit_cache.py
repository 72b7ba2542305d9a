"""What jit's cache tells apart, and what it keeps alive."""

import dataclasses
import enum
import gc
import weakref
from collections import OrderedDict, defaultdict

import numpy as np
import pytest

import lanewise as lw


class Letter(enum.StrEnum):
    A = "a"


@dataclasses.dataclass(frozen=True)
class Settings:
    rate: object


class Tagged:
    def __init__(self, tag, x):
        self.tag, self.x = tag, x


lw.tree.register(Tagged, lambda t: ([t.x], t.tag), lambda tag, leaves: Tagged(tag, *leaves))

EQUAL_BUT_DIFFERENT = [
    (1, True, 1.0, np.int8(1)),
    (0.0, -0.0, np.float32(0.0), np.float32(-0.0)),
    ("a", Letter.A),
    ((1, "a"), (True, "a")),
    (frozenset([1]), frozenset([True])),
    (Settings(1), Settings(True)),
]


@pytest.mark.parametrize("keys", EQUAL_BUT_DIFFERENT, ids=repr)
@pytest.mark.parametrize(
    ("wrap", "key_of"),
    [
        (lambda key: {key: 1.0}, lambda tree: next(iter(tree))),
        (lambda key: OrderedDict({key: 1.0}), lambda tree: next(iter(tree))),
        (lambda key: [defaultdict(int, {key: 1.0})], lambda tree: next(iter(tree[0]))),
        (lambda key: {"inner": Tagged(key, 1.0)}, lambda tree: tree["inner"].tag),
    ],
    ids=["dict", "OrderedDict", "defaultdict", "registered"],
)
def test_equal_keys_of_different_types_are_traced_apart(keys, wrap, key_of):
    traces = []
    same = lw.jit(lambda tree: traces.append(None) or tree)
    assert [repr(key_of(same(wrap(key)))) for key in 2 * keys] == 2 * list(map(repr, keys))
    assert len(traces) == len(keys)


@pytest.mark.parametrize("values", EQUAL_BUT_DIFFERENT, ids=repr)
def test_so_are_static_arguments(values):
    seen = []
    f = lw.jit(seen.append, static_argnums=0)
    for value in 2 * values:
        f(value)
    assert list(map(repr, seen)) == list(map(repr, values))


class Model:
    """Its callbacks and rules refer to it, and it holds its own jitted functions."""

    def __init__(self):
        self.scale = 3.0
        self.with_jvp = lw.custom_jvp(self.with_callback)
        self.with_jvp.defjvp(lambda xs, dxs: (self.with_jvp(*xs), self.scale * dxs[0]))
        self.with_vjp = lw.custom_vjp(self.with_callback)
        self.with_vjp.defvjp(lambda x: (self.with_vjp(x), None), lambda _, g: (self.scale * g,))

    def with_callback(self, x):
        return lw.pure_callback(lambda x: self.scale * x, x, x)

    def in_a_loop(self, x):
        return lw.fori_loop(0, 1, lambda _, x: self.with_jvp(x), x)

    def shared_by_two_caches(self, x):
        self.inner = lw.jit(self.in_a_loop)
        return self.inner(x)

    def mapped(self, x):
        return lw.vmap(self.with_vjp)(x[None])[0]


KINDS = ["with_callback", "with_jvp", "with_vjp", "in_a_loop", "shared_by_two_caches", "mapped"]


@pytest.fixture
def young_heap():
    """Hides the objects that exist already, so that a collection takes no time."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.parametrize("kind", KINDS)
def test_a_cycle_through_the_cache_is_collected(kind, young_heap):
    model = Model()
    model.f = lw.jit(getattr(model, kind))
    for x in (lw.ones(2), lw.ones(3), np.ones(1), lw.ones(2)):
        gc.collect()
        assert set(model.f(x).tolist()) == {3}
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def test_a_cycle_through_the_structure_of_a_result_is_collected(young_heap):
    model = Model()
    model.f = lw.jit(lambda xs, model=model: Tagged(model, xs[0]))
    assert model.f([1.0]).tag is model
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("holder", ["pullback", "jit"])
def test_what_another_graph_holds_is_not_collected(holder, young_heap):
    model, x = Model(), lw.ones(2)
    model.f = lw.jit(model.in_a_loop)
    model.f(x)
    alive = weakref.ref(model)
    if holder == "pullback":
        use = lw.vjp(model.f, x)[1]
    else:
        use = lw.jit(lambda x: (alive().f(x),))
        use(x)
    del model
    gc.collect()
    assert use(x)[0].tolist() == [3, 3]
    del use
    gc.collect()
    assert alive() is None


def test_an_evicted_program_is_freed_at_once():
    callbacks = weakref.WeakSet()

    def f(x):
        callbacks.add(callback := lambda x: x)
        return lw.pure_callback(callback, x, x)

    compiled = lw.jit(f)
    for size in range(80):
        compiled(lw.ones(size))
    assert len(callbacks) == 64
    del compiled
    assert not callbacks
