"""lanewise.jax.wrap under each of JAX's transforms."""

import dataclasses
import importlib
from functools import partial

import numpy as np
import pytest

import lanewise as lw
from stand_ins import machine, run_python


@pytest.fixture(scope="module")
def wrap(jax):
    return importlib.import_module("lanewise.jax").wrap


def normal(*shape, dtype="float64"):
    real, imaginary = np.random.default_rng(len(shape)).standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if "complex" in dtype else real, dtype)


def assert_close(jax, ours, theirs):
    check = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-12, strict=True)
    jax.tree.map(check, ours, theirs)


def mixed(xp):
    """Not holomorphic, with a real input and a real result beside the others."""

    def f(a, x, scale):
        y = xp.linalg.solve(a @ xp.conj(a).mT + xp.eye(3, dtype=a.dtype), x) * scale
        return xp.sin(y) * xp.conj(y), xp.sum(xp.abs(y) ** 3)

    return f


@pytest.mark.parametrize(
    "dtype", [pytest.param("float64", marks=pytest.mark.thorough), "complex128"]
)
def test_check_grads_and_the_complex_convention(jax, wrap, dtype):
    from jax.test_util import check_grads

    inputs = normal(3, 3, dtype=dtype), normal(3, dtype=dtype), normal()
    check_grads(wrap(mixed(lw)), inputs, order=2, modes=("fwd", "rev"))

    def pulled_back(f):
        results, pull = jax.vjp(f, *inputs)
        return results, pull(results)

    assert_close(
        jax, pulled_back(wrap(mixed(lw))), jax.jit(lambda: pulled_back(mixed(jax.numpy)))()
    )


def test_transforms_nest_in_any_order(jax, wrap):
    def transformed(f):
        def pushed(a, x):
            return jax.vmap(lambda t: jax.jvp(partial(f, a), (x,), (t,))[1], 1)

        def through_a_loop(a, x):
            return jax.lax.scan(lambda x, _: (jax.checkpoint(f)(a, x), None), x, length=2)[0].sum()

        return jax.jit(
            lambda a, x: (
                jax.vmap(jax.hessian(f, 1), (2, None))(jax.numpy.dstack([a, a.T]), x),
                jax.linear_transpose(pushed(a, x), a)(a),
                jax.grad(through_a_loop, (0, 1))(a, x),
            )
        )

    inputs = normal(3, 3), normal(3)
    ours, theirs = wrap(lambda a, x: lw.sin(a @ x)), lambda a, x: jax.numpy.sin(a @ x)
    assert_close(jax, transformed(ours)(*inputs), transformed(theirs)(*inputs))


def test_vmap_makes_one_call(jax, wrap, runs):
    x, y = normal(5, 2), normal(4, 2)
    table = jax.vmap(jax.vmap(wrap(lambda x, y: lw.sin(x) * y), (None, 0)), (0, None))(x, y)
    assert_close(jax, table, np.sin(x)[:, None] * y)
    assert len(runs) == 1


@dataclasses.dataclass
class Model:
    weights: object
    name: str


def test_trees_constants_and_integers(jax, wrap):
    traces = []

    @wrap
    def f(model, data, *, power=2):
        traces.append((model.name, power))
        y = model.weights[data["indices"]] ** power
        return {"best": lw.argmax(y), "model": Model(y, None), "partial": data["partial"]}

    data = {"indices": lw.asarray([2, 0]), "partial": jax.tree_util.Partial(len, np.ones(2))}
    for power in [2, 2, 3]:
        result = f(Model(np.array([1.0, 2, 3]), "abc"), data, power=power)
    assert traces == [("abc", 2), ("abc", 3)]
    assert result["best"] == 0 and result["partial"]() == 2
    assert result["model"].weights.tolist() == [27, 1]
    gradient = jax.grad(lambda w: f(Model(w, "abc"), data)["model"].weights.sum())(np.ones(3))
    assert gradient.tolist() == [2, 0, 2]


def test_dtypes_with_and_without_x64(jax, wrap):
    f = wrap(lambda x: (x + x, lw.argmax(x), lw.ones(2)))
    assert [x.dtype for x in f(jax.numpy.ones(3, "bfloat16"))] == ["bfloat16", "int64", "float64"]
    with jax.enable_x64(False), jax.disable_jit():
        assert [x.dtype for x in f(np.ones(3))] == ["float32", "int32", "float32"]


def test_custom_rules_are_kept(jax, wrap):
    clip = lw.custom_vjp(lambda x: x)
    clip.defvjp(lambda x: (x, None), lambda _, g: (lw.clip(g, -1, 1),))
    _, pull = jax.vjp(wrap(clip), np.ones(2))
    assert pull(np.array([5, 0.5]))[0].tolist() == [1, 0.5]


def test_errors(jax, wrap):
    with pytest.raises(ValueError, match="do not broadcast"):
        wrap(lw.add)(np.ones(2), np.ones(3))
    with pytest.raises(Exception, match=r"IndexError.*out of range"):
        wrap(lambda x, i: x[i])(np.ones(3), np.int32(3)).block_until_ready()


def test_the_lowering_for_each_platform(jax, wrap):
    from lanewise._bridges.operation import Operation
    from lanewise.jax import _primitive

    traced = jax.jit(wrap(lw.linalg.eigvals)).trace(np.eye(3))
    assert "xla_buffer_python_gpu_callback" in traced.lower(lowering_platforms=("cuda",)).as_text()
    with pytest.warns(RuntimeWarning, match="copied to the CPU and back"):
        (sines,) = _primitive._by_way_of_the_cpu(np.ones(2), operation=Operation(lw.sin, "sin"))
    assert_close(jax, sines, np.sin(np.ones(2)))


def test_several_devices(jax):
    """A mesh of CPUs, and then XLA's call on a GPU, acted out on the stand-in driver."""
    program = """
import jax, types
from jax.sharding import PartitionSpec as P
from lanewise._bridges.operation import Operation
from lanewise.jax import _primitive, wrap

mesh = jax.make_mesh((2,), ("i",), (jax.sharding.AxisType.Auto,))
scaled = jax.shard_map(wrap(lw.multiply), mesh=mesh, in_specs=(P(), P("i")), out_specs=P("i"))
print(jax.jit(jax.grad(lambda w: scaled(w, np.arange(4.0)).sum()))(np.float32(1)))
explicit = jax.make_mesh((2,), ("i",), (jax.sharding.AxisType.Explicit,))
with jax.set_mesh(explicit):
    print(jax.jit(jax.grad(wrap(lw.prod)))(jax.device_put(np.array([2.0, 3]), P("i"))))

def ordering():
    names = {lw._core.cuda_stream(1): "ours", 0x7000: "xla"}
    return [names[number(name).value] for name in ("waiting_stream", "awaited_stream")]
def buffer(shape, dtype):
    x = lw.asarray(np.ones(shape, dtype)).to_device("cuda:1")
    return types.SimpleNamespace(__dlpack__=lambda: x.__dlpack__(stream=-1))
def spy(*args, run=lw._core.run_into):
    print(ordering(), number("launches").value)
    run(*args)

lw._core.run_into = spy
a, w, v = buffer((9, 3, 3), "f4"), buffer((9, 3), "c8"), buffer((9, 3, 3), "c8")
call = _primitive.InPlace(Operation(lambda a: lw.linalg.eig(a, with_status=True)[0], "eig"))
call(types.SimpleNamespace(stream=0x7000), [w, v], a)
print(ordering(), number("launches").value, number("host_waits").value)
try:
    call(types.SimpleNamespace(stream=0x7000), [v, w], a)
except ValueError:
    print(ordering())
"""
    assert run_python(program, machine(devices=2) | {"JAX_NUM_CPU_DEVICES": 2}) == [
        "6.0",
        "[3. 2.]",
        "['ours', 'xla'] 0",
        "['xla', 'ours'] 1 0",
        "['ours', 'xla'] 1",
        "['xla', 'ours']",
    ]
