"""lanewise.torch.wrap under each of PyTorch's transforms."""

import dataclasses
import importlib
from typing import NamedTuple

import numpy as np
import pytest

import lanewise as lw

# PyTorch's forward mode and its compiler use parts of PyTorch that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")


@pytest.fixture(scope="module")
def wrap(torch):
    return importlib.import_module("lanewise.torch").wrap


@pytest.fixture
def normal(torch):
    generator = torch.Generator().manual_seed(7)
    return lambda *shape, dtype="float64": torch.randn(
        shape, dtype=getattr(torch, dtype), generator=generator
    )


def mixed(xp):
    """Not holomorphic, with a real input and a real result beside the others, and an integer."""

    def f(a, x, scale):
        y = xp.linalg.solve(a @ xp.conj(a).mT + xp.eye(3, dtype=a.dtype), x) * scale
        return xp.sin(y) * xp.conj(y), xp.sum(xp.abs(y) ** 3), xp.argmax(xp.abs(y))

    return f


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_gradcheck_and_gradgradcheck(torch, wrap, normal, dtype):
    inputs = normal(3, 3, dtype=dtype), normal(3, dtype=dtype), normal()
    inputs = [x.requires_grad_() for x in inputs]
    f = wrap(mixed(lw))
    torch.testing.assert_close(f(*inputs), mixed(torch)(*inputs))
    common = {"check_batched_grad": True, "fast_mode": True}
    assert torch.autograd.gradcheck(
        f, inputs, check_forward_ad=True, check_batched_forward_grad=True, **common
    )
    assert torch.autograd.gradgradcheck(f, inputs, check_fwd_over_rev=True, **common)


@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_function_transforms_nest(torch, wrap, normal, outer, inner):
    def hessians(f):
        second = getattr(torch.func, outer)(getattr(torch.func, inner)(f, 1), 1)
        return torch.vmap(second, (2, None, 0))

    def plain(xp):
        return lambda a, x, scale: xp.sum(xp.sin(a @ x * scale) ** 3)

    inputs = normal(3, 3, 4), normal(3), normal(4)
    expected = hessians(plain(torch))(*inputs)
    assert expected.abs().min() > 0
    torch.testing.assert_close(hessians(wrap(plain(lw)))(*inputs), expected)


def test_each_vmap_makes_one_call(torch, wrap, normal, runs):
    f, x, y = wrap(lambda x, y: lw.sin(x) * y), normal(5, 2), normal(4, 2)
    table = torch.vmap(torch.vmap(f, (None, 0)), (0, None))(x, y)
    torch.testing.assert_close(table, x.sin()[:, None] * y)
    assert len(runs) == 1
    jacobian = torch.autograd.functional.jacobian(lambda x: f(x, x), x, vectorize=True)
    assert len(runs) == 3
    torch.testing.assert_close(jacobian, torch.func.jacrev(lambda x: x.sin() * x)(x))


class Pair(NamedTuple):
    first: object
    second: object


@dataclasses.dataclass
class Model:
    weights: object
    name: str


def test_trees_and_constants(torch, wrap, normal):
    traces = []

    @wrap
    def f(model, data, *, power=2):
        traces.append((model.name, power, type(power)))
        y = model.weights * data["x"][0] ** power + data["shift"]
        return {"pair": Pair(y, None), "model": Model(-y, None), "count": len(model.name)}

    weights, x = normal(3).requires_grad_(), normal(3)
    for power in [2, 2, 2.0, 3]:
        result = f(Model(weights, "abc"), {"x": [x], "shift": np.ones(3)}, power=power)
    assert traces == [("abc", 2, int), ("abc", 2, float), ("abc", 3, int)]
    assert type(result["pair"]) is Pair and result["pair"].second is None and result["count"] == 3
    torch.testing.assert_close(result["pair"].first, weights * x**3 + 1)
    result["model"].weights.sum().backward()
    torch.testing.assert_close(weights.grad, -(x**3))


def test_results_are_the_callers_own(torch, wrap):
    constant = lw.arange(3.0)
    f = wrap(lambda x: (x, constant, lw.broadcast_to(x[0], (3,)), y := x[::-1] + 1, y))
    x = torch.tensor([1.0, 2, 3])
    for _ in range(2):
        results = [each.add_(10).tolist() for each in f(x)]
        assert results == [[11, 12, 13], [10, 11, 12], [11] * 3, [14, 13, 12], [14, 13, 12]]


def test_large_results_outlive_later_calls(torch, wrap):
    f, x = wrap(lambda x: (x + 1, x + 2)), torch.arange(300_000.0, requires_grad=True)
    first, second = f(x)
    f(-x)
    (first.mul_(3) + second).sum().backward()
    assert torch.equal(first, 3 * (x + 1)) and torch.equal(second, x + 2) and (x.grad == 4).all()


def test_any_strides_flags_and_dtypes(torch, wrap, normal):
    double = wrap(lambda x: x + x)
    z = normal(3, 4, dtype="complex64")
    views = [z.mH, z.conj().imag, z[1:, ::2], z[0].expand(2, 4), z[:0], z[0, 0]]
    others = [(4 * z.real).to(t) for t in (torch.bfloat16, torch.half, torch.int8, torch.bool)]
    for x in views + others:
        torch.testing.assert_close(double(x), x + x, rtol=0, atol=0)
    assert double(z.to("meta")).is_meta


def test_custom_rules_and_loops_are_kept(torch, wrap):
    clip = lw.custom_vjp(lambda x: x)
    clip.defvjp(lambda x: (x, None), lambda _, g: (lw.clip(g, -1, 1),))
    f = wrap(lambda x: lw.fori_loop(0, 3, lambda _, y: 2 * y, clip(x)))
    x = torch.ones(2, requires_grad=True)
    (f(x) * torch.tensor([1, 0.0625])).sum().backward()
    assert x.grad.tolist() == [1, 0.5]


def test_errors(torch, wrap):
    x = torch.ones(3)
    with pytest.raises(TypeError, match="needs a function"):
        wrap(3)
    with pytest.raises(TypeError, match="hashable constant, but one is a set"):
        wrap(lambda x, y: x)(x, {1})
    with pytest.raises(TypeError, match="no argument is a tensor"):
        wrap(lw.ones)(3)
    with pytest.raises(TypeError, match=r"no arrays of .*sparse"):
        wrap(lw.sin)(x.to_sparse())
    with pytest.raises(ValueError, match="shape depends on values"):
        wrap(lambda x: lw.ones(lw.dim_from(lw.sum(x > 0), max=3)))(x)
    with pytest.raises(IndexError):
        wrap(lambda x, i: x[i])(x, torch.tensor(3))
    with pytest.warns(lw.LinAlgWarning, match="SINGULAR"):
        wrap(lw.linalg.inv)(torch.zeros(2, 2))


def test_compile_has_one_graph_for_every_batch_size(torch, wrap, normal):
    from torch._dynamo.testing import CompileCounterWithBackend

    ours = importlib.import_module("lanewise.torch").linalg
    square = wrap(lambda x, ones, _, power: {"y": Pair(ones * x**power, None)})

    def loss(a, linalg, f):
        values = linalg.eigh(a).eigenvalues + torch.vmap(linalg.svdvals)(a)
        return f(values, np.ones(3), None, power=2)["y"].first.sum() + linalg.vector_norm(
            linalg.inv(a)
        )

    backend = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(lambda a: loss(a, ours, square), backend=backend, fullgraph=True)
    for count in [4, 5, 6]:
        a = normal(count, 3, 3).requires_grad_()
        value, expected = (
            compiled(a),
            loss(a, torch.linalg, lambda x, *_, power: {"y": Pair(x**power, None)}),
        )
        torch.testing.assert_close(value, expected)
        torch.testing.assert_close(*(torch.autograd.grad(y, a) for y in (value, expected)))
    assert backend.frame_count == 2  # the first size, and then all others
    with pytest.raises(torch.linalg.LinAlgError, match="singular"):
        compiled(torch.zeros(7, 3, 3, dtype=torch.float64, requires_grad=True))
