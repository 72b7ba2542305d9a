"""lanewise.jax.linalg and lanewise.jax.roots against jax.numpy."""

import importlib
import inspect
import math
from functools import partial

import numpy as np
import pytest

DTYPES = ["float32", "float64", "complex64", "complex128"]
SQUARE, TALL, WIDE = (2, 3, 3), (2, 4, 3), (2, 3, 4)


@pytest.fixture(scope="module")
def bridge(jax):
    return importlib.import_module("lanewise.jax")


def make(shape, dtype="float64"):
    """Well conditioned, and with a positive definite matrix in each triangle."""
    real, imaginary = np.random.default_rng(math.prod(shape)).standard_normal((2, *shape))
    x = real + 1j * imaginary if "complex" in dtype else real
    if len(shape) > 1:
        i = np.arange(min(shape[-2:]))
        x[..., i, i] = real[..., i, i] + 3 + 3 * i
    return x.astype(dtype)


def invariants(name, result):
    """What depends on neither the order of eigenvalues nor the phases of vectors."""
    match name, isinstance(result, tuple):
        case "eigh", _:
            return result[0], abs(result[1])
        case "svd", True:
            return abs(result[0]), result[1], abs(result[2])
        case "eig", _:
            return (result[0][..., None, :] * abs(result[1])).sum(-1)
        case "eigvals", _:
            return (result**3).sum(-1)
    return result


CASES = [
    ("cholesky", [SQUARE], {"upper": True}),
    ("cholesky", [SQUARE], {"symmetrize_input": False}),
    ("cond", [TALL], {"p": -2}),
    ("cond", [SQUARE], {"p": 1}),
    ("det", [(2, 4, 4)], {}),
    ("eig", [SQUARE], {}),
    ("eigh", [SQUARE], {}),
    ("eigh", [SQUARE], {"UPLO": "U", "symmetrize_input": False}),
    ("eigvals", [SQUARE], {}),
    ("eigvalsh", [SQUARE], {"UPLO": "U"}),
    ("inv", [SQUARE], {}),
    ("lstsq", [(4, 3), (4,)], {}),
    ("matrix_norm", [TALL], {"ord": "nuc", "keepdims": True}),
    ("matrix_power", [SQUARE], {"n": -2}),
    ("matrix_rank", [SQUARE], {"rtol": 5.0, "hermitian": True}),
    ("norm", [TALL], {"ord": 2, "axis": (2, 0)}),
    ("pinv", [WIDE], {}),
    ("qr", [TALL], {}),
    ("slogdet", [SQUARE], {}),
    ("solve", [SQUARE, (3,)], {}),
    ("svd", [TALL], {"full_matrices": False}),
    ("svd", [SQUARE], {"hermitian": True, "compute_uv": False}),
    ("svdvals", [WIDE], {}),
]
IDS = [f"{name}-{i}" for i, (name, _, _) in enumerate(CASES)]


def value_and_gradient(jax, linalg, name, options, inputs, differentiates):
    def loss(*args):
        result = getattr(linalg, name)(*args, **options)
        parts = jax.tree.leaves(invariants(name, result))
        return sum(jax.numpy.log1p(abs(x + 0.5)).sum() for x in parts), (result, parts)

    # JAX has no derivative of these eigenvectors, and takes that of a triangle at another point.
    if not differentiates or name in ("eig", "matrix_rank") or "symmetrize_input" in options:
        result = getattr(linalg, name)(*inputs, **options)
        return (result, jax.tree.leaves(invariants(name, jax.tree.map(np.asarray, result)))), ()
    gradients, results = jax.jit(jax.grad(loss, range(len(inputs)), has_aux=True))(*inputs)
    return results, gradients


def compare(jax, bridge, name, shapes, options, dtype, differentiates=True):
    inputs = [make(shape, dtype) for shape in shapes]
    ((result, parts), gradients), ((expected, *wanted), wanted_gradients) = (
        value_and_gradient(jax, linalg, name, options, inputs, differentiates)
        for linalg in (bridge.linalg, jax.numpy.linalg)
    )
    assert jax.tree.map(jax.typeof, result) == jax.tree.map(jax.typeof, expected)
    assert type(result) is type(expected)
    for x, y in zip([*parts, *gradients], [*wanted[0], *wanted_gradients], strict=True):
        tolerance = 500 * np.finfo(dtype).eps * np.abs(y).max()
        np.testing.assert_allclose(x, y, rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize("case", range(len(CASES)), ids=IDS)
def test_values_and_gradients_are_the_hosts(jax, bridge, runs, case):
    """Each compilation is slow, so the cases take the dtypes in turn, and few have gradients."""
    differentiates = CASES[case][0] in ("cholesky", "eigh", "solve", "svdvals")
    compare(jax, bridge, *CASES[case], DTYPES[case % 4], differentiates)
    assert runs


@pytest.mark.thorough
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("name", "shapes", "options"), CASES, ids=IDS)
def test_every_case_in_every_dtype(jax, bridge, name, shapes, options, dtype):
    compare(jax, bridge, name, shapes, options, dtype)


def check_second_order(bridge, name, shapes, options, dtype):
    from jax.test_util import check_grads

    function = bridge.roots if name == "roots" else getattr(bridge.linalg, name)

    def f(a, *others):
        a = a + a.conj().mT if "symmetrize_input" in options else a
        result = function(a, *others, **options)
        return (*result[:2], result[3]) if name == "lstsq" else result

    check_grads(f, [make(shape, dtype) for shape in shapes], order=2, modes=("fwd", "rev"))


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [("eig", SQUARE, "float64"), ("svd", SQUARE, "complex128"), ("roots", (4,), "complex128")],
)
def test_check_grads(bridge, name, shape, dtype):
    check_second_order(bridge, name, [shape], {}, dtype)


@pytest.mark.thorough
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("case", [x for x in CASES if x[0] != "matrix_rank"], ids=lambda x: x[0])
def test_check_grads_of_every_case(bridge, case, dtype):
    check_second_order(bridge, *case, dtype)


def test_signatures_and_names_are_the_hosts(jax, bridge):
    def parameters(f):
        return [(p.name, p.kind, p.default) for p in inspect.signature(f).parameters.values()]

    host = jax.numpy.linalg
    for name, _, _ in CASES:
        assert parameters(getattr(bridge.linalg, name)) == parameters(getattr(host, name))
    assert parameters(bridge.roots) == parameters(jax.numpy.roots)
    assert bridge.linalg.tensorsolve is host.tensorsolve
    assert dir(bridge.linalg) == [name for name in dir(host) if not name.startswith("_")]


def test_integers_are_promoted_as_the_host_does(jax, bridge):
    a = np.array([[2, 1], [1, 3]], np.int32)
    assert bridge.linalg.eigvals(a).dtype == jax.numpy.linalg.eigvals(a).dtype == "complex64"


def test_bad_arguments_get_the_hosts_errors(jax, bridge):
    a = make(SQUARE)
    for name, args in [
        ("eigh", [a[:, :2]]),
        ("eigh", [a, "X"]),
        ("inv", [a.tolist()]),
        ("qr", [a, "economic"]),
        ("solve", [a, a[:, 0]]),
        ("lstsq", [a, a]),
    ]:
        with pytest.raises((TypeError, ValueError)) as expected:
            getattr(jax.numpy.linalg, name)(*args)
        with pytest.raises(expected.type) as raised:
            getattr(bridge.linalg, name)(*args)
        assert str(raised.value) == str(expected.value)


def test_a_failed_matrix_is_nan_and_can_be_masked(jax, bridge):
    def loss(a):
        factors = jax.vmap(bridge.linalg.cholesky)(a)
        return jax.numpy.where(jax.numpy.isnan(factors), 0, factors).sum(), factors

    gradient, factors = jax.jit(jax.grad(loss, has_aux=True))(np.array([[[4.0]], [[-1.0]]]))
    np.testing.assert_equal(np.ravel(factors), [2, np.nan])
    assert np.ravel(gradient).tolist() == [0.25, 0]


def test_a_backend_that_we_lack_goes_to_the_host(bridge, runs, monkeypatch):
    monkeypatch.setattr(bridge._replacing, "is_backend_ours", lambda: False)
    assert bridge.linalg.det(np.diag([1.0, 2, 3, 4, 5])) == pytest.approx(120)
    assert not runs


def test_roots(jax, bridge):
    batch = np.array([[0.0, 1, -7, 10], [1, -7, 14, -8], [0, 0, 0, 0]])
    found = jax.jit(jax.vmap(partial(bridge.roots, strip_zeros=False)))(batch)
    np.testing.assert_allclose(found, [[2, 5, np.nan], [1, 2, 4], [np.nan] * 3], rtol=1e-14)
    assert [len(bridge.roots(p)) for p in batch] == [2, 3, 0]
    np.testing.assert_allclose(bridge.roots(batch[0]), [2, 5], rtol=1e-14)
    with pytest.raises(jax.errors.ConcretizationTypeError, match="strip_zeros=False"):
        jax.jit(bridge.roots)(batch[0])
    with pytest.raises(ValueError, match="rank-1"):
        bridge.roots(batch)
