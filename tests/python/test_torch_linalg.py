"""lanewise.torch.linalg against torch.linalg."""

import importlib
import math

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")

DTYPES = ["float32", "float64", "complex64", "complex128"]
SQUARE, TALL, WIDE = (2, 3, 3), (2, 4, 3), (2, 3, 4)


@pytest.fixture(scope="module")
def ours(torch):
    return importlib.import_module("lanewise.torch").linalg


def make(torch, shape, dtype="float64"):
    """Well conditioned, and with a positive definite matrix in each triangle."""
    generator = torch.Generator().manual_seed(math.prod(shape))
    x = torch.randn(shape, dtype=getattr(torch, dtype), generator=generator)
    if len(shape) > 1:
        diagonal = x.diagonal(0, -2, -1)
        diagonal.copy_(diagonal.real + 3 + 3 * torch.arange(diagonal.shape[-1]))
    return x


def hermitian_part(a):
    # A lazy conjugate would fail an assertion in gradcheck's own vmap.
    return (a + (a.real - 1j * a.imag if a.is_complex() else a).transpose(-1, -2)) / 2


def in_order(values, vectors=None):
    """By real part plus a little of the imaginary part, and with no phase."""
    order = (values.real + 0.1 * values.imag).argsort()
    if vectors is None:
        return values.gather(-1, order)
    return values.gather(-1, order), vectors.abs().take_along_dim(order[..., None, :], -1)


def without_phases(name, result):
    match name:
        case "eigh":
            return result[0], result[1].abs()
        case "svd":
            return result[0].abs(), result[1], result[2].abs()
        case "eig":
            return in_order(*result)
        case "eigvals":
            return (in_order(result),)
    return tuple(result) if isinstance(result, tuple) else (result,)


CASES = [
    ("cholesky", [SQUARE], {}),
    ("cholesky", [SQUARE], {"upper": True}),
    ("cholesky_ex", [SQUARE], {"upper": True}),
    ("cond", [TALL], {}),
    ("cond", [SQUARE], {"p": -2}),
    ("det", [SQUARE], {}),
    ("eig", [SQUARE], {}),
    ("eigh", [SQUARE], {}),
    ("eigh", [SQUARE], {"UPLO": "U"}),
    ("eigvals", [SQUARE], {}),
    ("eigvalsh", [SQUARE], {"UPLO": "u"}),
    ("inv", [SQUARE], {}),
    ("inv_ex", [SQUARE], {}),
    ("lstsq", [TALL, (2, 4)], {}),
    ("lstsq", [TALL, (1, 4, 2)], {"driver": "gels"}),
    ("lstsq", [WIDE, (2, 3, 2)], {"rcond": 1e-3}),
    ("lu", [TALL], {}),
    ("lu_factor", [WIDE], {}),
    ("lu_factor_ex", [SQUARE], {}),
    ("matrix_exp", [SQUARE], {}),
    ("matrix_norm", [TALL], {"ord": "nuc", "dim": (2, 0), "keepdim": True}),
    ("matrix_power", [SQUARE], {"n": -2}),
    ("matrix_rank", [TALL], {}),
    ("matrix_rank", [SQUARE], {"atol": 5.0, "hermitian": True}),
    ("matrix_rank", [SQUARE], {"rtol": 0.8}),
    ("norm", [(4, 3)], {"ord": -2}),
    ("pinv", [WIDE], {}),
    ("pinv", [SQUARE], {"hermitian": True, "atol": 1e-3}),
    ("qr", [TALL], {}),
    ("qr", [WIDE], {"mode": "complete"}),
    ("slogdet", [SQUARE], {}),
    ("solve", [SQUARE, (2, 3)], {}),
    ("solve", [(3, 3), WIDE], {}),
    ("solve", [SQUARE, (4, 3)], {"left": False}),
    ("solve_ex", [SQUARE, (3,)], {}),
    ("solve_triangular", [SQUARE, WIDE], {"upper": True}),
    ("solve_triangular", [SQUARE, TALL], {"upper": False, "left": False, "unitriangular": True}),
    ("svd", [SQUARE], {}),
    ("svd", [TALL], {"full_matrices": False}),
    ("svdvals", [WIDE], {}),
]
IDS = [f"{name}-{i}" for i, (name, _, _) in enumerate(CASES)]


@pytest.mark.parametrize(("name", "shapes", "options"), CASES, ids=IDS)
def test_values_and_gradients_are_the_hosts(torch, ours, runs, name, shapes, options):
    for dtype in DTYPES:
        inputs = [make(torch, shape, dtype).requires_grad_() for shape in shapes]
        if name == "pinv" and "hermitian" in options:  # the host's gradient reads both triangles
            torch.testing.assert_close(*(f.pinv(*inputs, **options) for f in (ours, torch.linalg)))
            inputs = [hermitian_part(inputs[0])]
        outcomes = []
        for linalg in [ours, torch.linalg]:
            result = getattr(linalg, name)(*inputs, **options)
            parts = without_phases(name, result)
            wanted = [x.requires_grad for x in parts if x.numel()]
            loss = sum((x + 0.5).abs().log1p().sum() for x in parts if x.requires_grad)
            gradients = torch.autograd.grad(loss, inputs) if any(wanted) else ()
            if name.startswith("cholesky") and linalg is torch.linalg:
                # It leaves an imaginary diagonal, along which no Hermitian matrix can move.
                gradients = [hermitian_part(gradients[0])]
            outcomes.append((type(result), wanted, [*parts, *gradients]))
        assert outcomes[0][:2] == outcomes[1][:2]
        for x, y in zip(outcomes[0][2], outcomes[1][2], strict=True):
            scale = float(y.detach().abs().max()) if y.numel() else 0
            tolerance = 500 * torch.finfo(inputs[0].dtype).eps * scale
            torch.testing.assert_close(x, y, rtol=0, atol=tolerance)
    assert len(runs) >= (2 if name.startswith("lu") else 4)


@pytest.mark.parametrize(
    ("name", "shapes", "options", "dtype"),
    [
        pytest.param(
            *case, dtype, id=f"{IDS[i]}-{dtype}", marks=[pytest.mark.thorough] * (i % 3 != j)
        )
        for i, case in enumerate(CASES)
        for j, dtype in enumerate(["complex128", "float64"])
    ],
)
def test_gradcheck_and_gradgradcheck(torch, ours, name, shapes, options, dtype):
    reads_a_triangle = name.startswith(("chol", "eigh", "eigvalsh")) or "hermitian" in options

    def f(a, *others):
        a = hermitian_part(a) if reads_a_triangle else a
        result = getattr(ours, name)(a, *others, **options)
        result = result[1:] if name == "lu" else result
        return tuple(x for x in result if x.numel()) if isinstance(result, tuple) else result

    inputs = [make(torch, shape, dtype).requires_grad_() for shape in shapes]
    if name == "matrix_rank":
        assert not f(*inputs).requires_grad
        return
    common = {"fast_mode": True, "check_batched_grad": True, "check_undefined_grad": False}
    assert torch.autograd.gradcheck(
        f, inputs, check_forward_ad=True, check_batched_forward_grad=True, **common
    )
    assert torch.autograd.gradgradcheck(f, inputs, check_fwd_over_rev=True, **common)


@pytest.mark.parametrize(("name", "shapes", "options"), CASES, ids=IDS)
def test_vmap_and_empty_batches(torch, ours, runs, name, shapes, options):
    def f(linalg):
        return lambda *x: without_phases(name, getattr(linalg, name)(*x, **options))

    first, *others = (make(torch, shape) for shape in shapes)
    mapped = torch.vmap(f(ours), (0, *[None] * len(others)))(
        torch.stack([first, 2 * first]), *others
    )
    assert len(runs) == 1
    torch.testing.assert_close([x[1] for x in mapped], list(f(ours)(2 * first, *others)))
    if first.ndim == 3 and not others and "dim" not in options:
        torch.testing.assert_close(f(ours)(first[:0]), f(torch.linalg)(first[:0]))


@pytest.mark.parametrize("left", [True, False])
@pytest.mark.parametrize("adjoint", [True, False])
def test_lu_solve_takes_the_hosts_pivots(torch, ours, left, adjoint):
    factors, pivots = torch.linalg.lu_factor(make(torch, SQUARE, "complex128").flip(-1))
    b = make(torch, (3, 3), "complex128")
    x, y = (
        f.lu_solve(factors, pivots, b, left=left, adjoint=adjoint) for f in (ours, torch.linalg)
    )
    torch.testing.assert_close(x, y)
    torch.testing.assert_close(*(f.lu_factor(b.real.flip(0)) for f in (ours, torch.linalg)))


def test_info_is_the_hosts(torch, ours):
    a = torch.eye(5).repeat(7, 1, 1) + torch.ones(5, 5).triu(1) / 8
    for k in range(5):
        a[k + 1, k, k] = 0
    for name, args in [
        ("cholesky_ex", []),
        ("inv_ex", []),
        ("lu_factor_ex", []),
        ("solve_ex", [a]),
    ]:
        f = getattr(ours, name)
        torch.testing.assert_close(f(a, *args).info, getattr(torch.linalg, name)(a, *args).info)
        assert torch.vmap(f)(a, *args).info.tolist() == [0, 1, 2, 3, 4, 5, 0]
        with pytest.raises(torch.linalg.LinAlgError, match=r"\(Batch element 1\)"):
            f(a, *args, check_errors=True)


@pytest.mark.parametrize(
    ("names", "entry", "words"),
    [
        ("cholesky", 0.0, "not positive-definite"),
        ("inv lu_factor", 0.0, "singular"),
        ("cholesky eig eigvals eigh eigvalsh svd svdvals pinv matrix_rank", math.nan, "non-finite"),
    ],
)
def test_a_failed_matrix_raises(torch, ours, names, entry, words):
    a = make(torch, (4, 3, 3))
    a[2] = entry
    for name in names.split():
        for f in [getattr(ours, name), torch.vmap(getattr(ours, name))]:
            with pytest.raises(torch.linalg.LinAlgError, match=rf"{name}: .*element 2.*{words}"):
                f(a)


def test_nan_passes_through_where_the_host_lets_it(torch, ours):
    a = torch.full((3, 3), math.nan)
    assert all(x.isnan().all() for x in [ours.inv(a), ours.det(a), ours.solve(a, a), ours.qr(a).R])


def test_bad_arguments_get_the_hosts_errors(torch, ours):
    a = make(torch, SQUARE)
    for name, args, options in [
        ("eigh", [a[:, :2]], {}),
        ("eigh", [a, "X"], {}),
        ("svd", [a[0, 0]], {}),
        ("svd", [a], {"driver": "gesvd"}),
        ("inv", [a.long()], {}),
        ("det", [a.numpy()], {}),
        ("qr", [a, "raw"], {}),
        ("solve", [a, a.float()], {}),
        ("solve", [a, a[:, :2, :2]], {}),
        ("solve", [a, a[0, 0]], {"left": False}),
        ("matrix_norm", [a, 2, (1, 1)], {}),
        ("eigvals", [a], {"out": torch.empty(0)}),
        ("inv", [a.clone().requires_grad_()], {"out": a.clone()}),
    ]:
        with pytest.raises((RuntimeError, TypeError)) as expected:
            getattr(torch.linalg, name)(*args, **options)
        with pytest.raises(expected.type):
            getattr(ours, name)(*args, **options)


def test_numpys_names_for_parameters(torch, ours, runs):
    a = make(torch, SQUARE)
    for name, options in [
        ("norm", {"x": a, "axis": 1}),
        ("norm", {"input": a, "ord": 2, "axis": (1, 2), "keepdims": True}),
        ("eigvalsh", {"a": a}),
    ]:
        torch.testing.assert_close(*(getattr(f, name)(**options) for f in (ours, torch.linalg)))
    assert len(runs) == 2
    with pytest.raises(TypeError):
        ours.norm(a, dim=1, axis=2)


def test_the_determinant_of_a_singular_matrix_has_its_gradient(torch, ours):
    a = torch.tensor([[1.0, 2], [2, 4]], requires_grad=True)
    torch.testing.assert_close(torch.autograd.grad(ours.det(a), a)[0], a.new([[4, -2], [-2, 1]]))


def test_out(torch, ours):
    a = make(torch, TALL)
    out = a.new_empty(0), a.new_empty(2, 3, 3).mT
    result = ours.qr(a, out=out)
    assert type(result) is type(torch.linalg.qr(a, out=(a.new_empty(0), a.new_empty(0))))
    assert result.Q is out[0] and result.R is out[1]
    torch.testing.assert_close(out, tuple(torch.linalg.qr(a)))
    square = a[:, :3].clone()
    assert ours.inv(square, out=square) is square
    torch.testing.assert_close(square, torch.linalg.inv(a[:, :3]))


@pytest.mark.parametrize(("name", "shapes", "options"), CASES, ids=IDS)
def test_an_out_of_another_dtype_is_the_hosts_to_judge(torch, ours, name, shapes, options):
    narrower = {torch.float64: torch.float32, torch.complex128: torch.complex64}
    inputs = [make(torch, shape) for shape in shapes]
    usual = getattr(torch.linalg, name)(*inputs, **options)

    def outcome(linalg):
        parts = usual if isinstance(usual, tuple) else [usual]
        out = tuple(torch.empty(0, dtype=narrower.get(x.dtype, x.dtype)) for x in parts)
        try:
            getattr(linalg, name)(*inputs, **options, out=out if len(out) > 1 else out[0])
        except (RuntimeError, TypeError) as error:
            return str(error)
        return [x.tolist() for x in out]

    assert outcome(ours) == outcome(torch.linalg)


def test_what_we_lack_goes_to_the_host(torch, ours, runs):
    assert ours.ldl_factor is torch.linalg.ldl_factor
    assert ours.LinAlgError is torch.linalg.LinAlgError
    assert dir(ours) == [name for name in dir(torch.linalg) if not name.startswith("_")]
    a = make(torch, SQUARE)
    assert ours.svd(a.to("meta")).U.is_meta
    assert torch.equal(ours.norm(a), torch.linalg.norm(a))
    assert ours.lstsq(a, a, driver="gelsd").singular_values.shape == (2, 3)
    assert not runs
    with pytest.raises(AttributeError, match="no attribute 'eigs'"):
        _ = ours.eigs
