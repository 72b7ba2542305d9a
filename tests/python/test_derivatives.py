"""The interface of the derivative transforms, their conventions and their costs."""

import math
import re
from collections import namedtuple

import numpy as np
import pytest

import lanewise as lw
from calculus import assert_trees_close
from memory import needs_peak_memory, peak_megabytes
from samples import assert_close, assert_same

Layer = namedtuple("Layer", ["weights", "bias"])


def test_gradients_have_the_structure_of_their_arguments():
    def loss(params, x, *, scale):
        return scale * lw.sum(params["layer"].weights @ x + params["layer"].bias)

    params, x = {"layer": Layer(np.ones((2, 3)), 1.0), "unused": [np.ones(2), None]}, np.arange(3.0)
    value, (by_x, by_params) = lw.value_and_grad(loss, argnums=(-1, 0))(params, x, scale=2)
    assert (float(value), by_x.tolist()) == (16, [4, 4, 4])
    assert by_params["layer"].weights.tolist() == [[0, 2, 4]] * 2
    assert float(by_params["layer"].bias) == 4
    assert by_params["unused"][0].tolist() == [0, 0]
    assert by_params["unused"][1] is None


@pytest.mark.parametrize("transform", [lw.grad, lw.jacfwd, lw.jacrev, lw.hessian])
def test_aux_is_passed_through_and_still_differentiable_outside(transform):
    inner = transform(lambda x: (x**3, {"name": "cube", "square": x * x}), has_aux=True)
    derivative, aux = inner(2.0)
    assert (float(derivative), aux["name"], float(aux["square"])) == (12, "cube", 4)
    assert float(lw.grad(lambda x: inner(x)[1]["square"])(5.0)) == 10


def test_aux_of_jvp_and_vjp():
    def f(x):
        return 2 * x, x + 1

    assert [float(x) for x in lw.jvp(f, (1.0,), (3.0,), has_aux=True)] == [2, 6, 2]
    _, pullback, aux = lw.vjp(f, 1.0, has_aux=True)
    assert (float(pullback(1.0)[0]), float(pullback(5.0)[0]), float(aux)) == (2, 10, 2)


def test_any_order():
    f = lw.sin
    for order in range(1, 7):
        f = (lw.grad, lw.jacfwd)[order % 3 == 0](f)
        assert float(f(0.5)) == pytest.approx(math.sin(0.5 + order * math.pi / 2))


def test_nested_derivatives_do_not_confuse_their_perturbations():
    assert float(lw.grad(lambda x: x * lw.grad(lambda y: x + y)(1.0))(1.0)) == 1
    assert float(lw.jacfwd(lambda x: x * lw.jacfwd(lambda y: x * y)(1.0))(3.0)) == 6


@pytest.mark.parametrize("jacobian", [lw.jacfwd, lw.jacrev])
def test_jacobians_of_trees(jacobian):
    a, v = np.arange(6.0).reshape(2, 3), np.array([1.0, -1, 2])
    blocks = jacobian(lambda a, v: {"product": a @ v, "norm": v @ v}, argnums=(0, 1))(a, v)
    assert_same(blocks["product"][0], np.eye(2)[:, :, None] * v)
    assert_same(blocks["product"][1], a)
    assert_same(blocks["norm"][0], np.zeros((2, 3)))
    assert_same(blocks["norm"][1], 2 * v)


def test_hessian(rng):
    a, x = rng.standard_normal((4, 4)), rng.standard_normal(4)
    assert_trees_close(lw.hessian(lambda x: x @ a @ x)(x), a + a.T)


@pytest.mark.parametrize("jacobian", [lw.jacfwd, lw.jacrev])
def test_complex_jacobians(jacobian):
    z = 1 + 2j
    assert complex(jacobian(lambda z: z**3)(z)) == pytest.approx(3 * z**2)
    assert complex(jacobian(lambda z: z * lw.conj(z))(z)) == pytest.approx(z.conjugate())
    assert complex(jacobian(lambda z: lw.abs(z) ** 2)(z)) == pytest.approx(2 * z)
    assert complex(jacobian(lambda t: lw.exp(1j * t))(0.0)) == 1j


def test_a_step_against_a_complex_gradient_descends():
    def loss(z):
        return lw.abs(z * (1 + 1j) - 2) ** 2

    z = lw.asarray(3j)
    for _ in range(100):
        z = z - 0.1 * lw.grad(loss)(z)
    assert complex(z) == pytest.approx(1 - 1j)


def test_the_complex_convention_is_pytorchs(torch):
    z = np.array([1 + 2j, -0.5 + 0.3j])

    def loss(xp, z):
        return xp.sum(xp.abs(xp.sin(z) * xp.conj(z) + 1j)) + xp.imag(z[0] / z[1])

    tensor = torch.tensor(z, requires_grad=True)
    loss(torch, tensor).backward()
    assert_trees_close(lw.grad(lambda z: loss(lw, z))(z), tensor.grad.numpy())


@pytest.mark.parametrize("dtype", [lw.float16, lw.bfloat16, lw.float32])
def test_gradients_keep_narrow_dtypes(dtype):
    def loss(x):
        return lw.mean(x @ x.T) + lw.max(x) + lw.prod(x) + lw.sum(lw.maximum(x, 1.5) / 2)

    gradient = lw.grad(loss)(lw.asarray([[1, 2]], dtype=dtype))
    assert (gradient.dtype, gradient.tolist()) == (dtype, [[4, 6.5]])


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (lw.abs, 0.0, 0),
        (lw.abs, 0j, 0),
        (lambda x: lw.hypot(x, x), 0.0, 0),
        (lambda x: x**0.0 + x**2.0 + x**3, 0.0, 0),
        (lambda y: 0.0**y, 2.0, 0),
        (lambda x: lw.maximum(x, 0), 0.0, 0.5),
        (lw.max, [1.0, 3, 3], [0, 0.5, 0.5]),
        (lw.prod, [2.0, 0, 5], [0, 10, 0]),
        (lambda x: lw.logaddexp(x, -lw.inf), 1000.0, 1),
        (lambda x: lw.logaddexp(x, x), np.float32(-1e9), 1),
        (lambda x: lw.logaddexp(x, x), -np.inf, 1),
        (lambda x: lw.hypot(x, 4e200), 3e200, 0.6),
        (lambda x: lw.where(x > 0, x, lw.inf), -1.0, 0),
    ],
)
def test_awkward_points(f, x, expected):
    x = np.asarray(x)
    assert_close(lw.grad(f)(x), np.asarray(expected, x.dtype))


def test_values_are_known_and_the_function_runs_once(capsys):
    def f(x):
        print(float(x), x)
        while x < 10:
            x = x * x
        return x if x else -x

    assert float(lw.grad(f)(2.0)) == 32
    assert capsys.readouterr().out == "2.0 2.0\n"
    assert lw.grad(lambda x: lw.sum(x[x > 0] ** 2))(np.array([-1.0, 3])).tolist() == [0, 6]


def test_a_reused_numpy_buffer_is_read_when_it_is_used():
    def f(x):
        basis, total = np.zeros(3), 0
        for i in range(3):
            basis[:] = np.arange(3) == i
            total = total + (i + 1) * (x @ basis)
        return total

    assert lw.grad(f)(np.zeros(3)).tolist() == [1, 2, 3]
    assert lw.vmap(f)(np.eye(3)).tolist() == [1, 2, 3]


def test_a_gradient_can_be_updated_in_place():
    gradient = lw.grad(lw.sum)(np.zeros(3))
    gradient[0] = 5
    assert gradient.tolist() == [5, 1, 1]


def test_a_chain_of_a_million_operations():
    def chain(x):
        for _ in range(500_000):
            x = -(x * 1.000001)
        return x

    assert float(lw.grad(chain)(1.0)) == pytest.approx(1.000001**500_000)


@needs_peak_memory
@pytest.mark.parametrize(
    "layer",
    [
        "lambda w, x: lw.tanh(x @ w)",
        "lambda w, x: lw.tanh(w @ x)",
        "lw.checkpoint(lambda w, x: lw.tanh(w @ x))",
        "lambda w, x: lw.scan(lambda h, _: (lw.tanh(w @ h), None), x, length=2)[0]",
        "lambda w, x: w[lw.argmax(x)] * x",
        "lambda w, x: lw.einsum('ij,j', w, x)",
    ],
)
def test_shared_weights_get_no_gradient_per_item(layer):
    """Batch × weights would be 1,000 MB. The batch and the weights are 2 MB and 1 MB."""
    program = f"""
w, xs = np.full((500, 500), 1e-3, np.float32), np.ones((1000, 500), np.float32)
gradient = lw.grad(lambda w: lw.sum(lw.vmap({layer}, (None, 0))(w, xs)))(w)
assert gradient.shape == w.shape and lw.max(gradient) > 0
"""
    assert peak_megabytes(program) < 100


@needs_peak_memory
def test_a_long_loop_of_eager_calls_holds_steady_memory():
    setup = """
x = lw.ones(4)
custom = lw.custom_vjp(lw.sin)
custom.defvjp(lambda x: (custom(x), x), lambda x, g: (g * lw.cos(x),))
def step(h, t):
    return lw.cond(t > 0, custom, lw.cos, h), None
def work(rounds):
    y = x
    for _ in range(rounds):
        y = lw.tanh(y[::-1] + np.ones(4)) * 0.5
        lw.vmap(lw.grad(lambda t: lw.scan(step, t, y)[0]))(y)
        lw.jvp(lw.exp, (y,), (x,))
work(500)
"""
    assert peak_megabytes("work(5000)", setup) < 1


@needs_peak_memory
def test_checkpoint_and_jvp_do_not_keep_intermediates():
    setup = """
x = lw.ones(250_000)
def ten_steps(x):
    for _ in range(10):
        x = lw.sin(x)
    return x
def loss(x, block):
    for _ in range(10):
        x = block(x)
    return lw.sum(x)
"""
    assert peak_megabytes("lw.grad(loss)(x, ten_steps)", setup) > 190
    assert peak_megabytes("lw.grad(loss)(x, lw.checkpoint(ten_steps))", setup) < 70
    assert peak_megabytes("lw.jvp(lambda x: loss(x, ten_steps), (x,), (x,))", setup) < 30


@pytest.mark.parametrize("transform", [lw.grad, lw.jacfwd, lw.make_graph])
def test_an_escaped_array_says_what_to_do(transform):
    kept = []
    transform(lambda x: kept.append(x * 2) or x)(1.0)
    with pytest.raises(ValueError, match=r"has escaped from .* Return it from the function"):
        kept[0] + 1


ERRORS = [
    ("lw.grad(lw.sin)(x)", ValueError, "scalar, but gave float64 of shape (3,); reduce it"),
    ("lw.grad(lw.sin)(1j)", TypeError, "real floating-point scalar, but gave complex128"),
    ("lw.grad(lw.sin)(1)", TypeError, "cannot differentiate by an array of dtype int64"),
    ("lw.grad(lambda x: (x, x))(1.0)", TypeError, "pass has_aux=True"),
    ("lw.grad(lw.sin, has_aux=True)(1.0)", TypeError, "must return a pair"),
    ("lw.grad(lw.sin, 1)(1.0)", TypeError, "argnums=1 must name different arguments, of the 1"),
    ("lw.grad(lw.add, (0, -2))(1.0, 1.0)", TypeError, "must name different arguments"),
    ("lw.grad(lambda x: np.sin(x))(1.0)", TypeError, "its derivative would be lost"),
    ("lw.jvp(lw.sin, x, x)", TypeError, "must be tuples"),
    (
        "lw.jvp(lw.sin, (x,), (x[:2],))",
        ValueError,
        "tangent 0 is float64 of shape (2,), but must be",
    ),
    ("lw.jvp(lw.sin, (x,), (x * 1j,))", TypeError, "tangent 0 is complex128"),
    ("lw.jvp(len, ({'a': x},), ({'b': x},))", ValueError, "jvp: the primals and the tangents"),
    ("lw.vjp(lw.sin, x)[1]([x])", ValueError, "vjp: the result and the cotangent"),
    ("lw.vjp(lw.sin, x)[1](1.0)", ValueError, "cotangent 0 is float64 of shape ()"),
    ("lw.vmap(lw.grad(lambda x: x if x > 0 else -x))(x)", TypeError, "use lw.where or lw.cond"),
]


@pytest.mark.parametrize(("code", "exception", "message"), ERRORS, ids=[row[0] for row in ERRORS])
def test_error(code, exception, message):
    with pytest.raises(exception, match=re.escape(message)):
        eval(code, {"lw": lw, "np": np, "x": np.ones(3)})


def test_make_graph():
    graph = lw.make_graph(lambda x, y: lw.sin(x) @ y["w"])(
        lw.Spec((2, 3), lw.float32), {"w": lw.ones((3, 1), dtype="f4")}
    )
    assert graph.ops == ["sin", "matmul"]
    assert "%3: float32(2, 1) = matmul %2, %1" in str(graph)
    assert 'n2 -> n3 [label="float32(2, 3)"]' in graph.to_dot()
    assert "cos" in lw.make_graph(lw.grad(lw.sin))(1.0).ops
