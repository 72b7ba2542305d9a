"""Every elementwise operation and conversion on a GPU, against the CPU, at the edges of a dtype."""

import itertools

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core
from samples import COMPLEX, DTYPES, random_array, scrambled
from test_elementwise import BINARY, UNARY, edge_values

ALL_DTYPES = [*DTYPES, "bfloat16"]
# The device's own library computes these, and OpenCL allows it up to 16 ulps.
ELEMENTARY = {"pow", "atan2", "hypot", "logaddexp", "exp", "expm1", "log", "log1p", "log2", "log10"}
ELEMENTARY |= {a + f + h for a in ["", "a"] for f in ["sin", "cos", "tan"] for h in ["", "h"]}


@pytest.fixture(autouse=True)
def plain_cpu():
    """The reference is the C library's functions, and complex products that are not fused."""
    before = _core.get_isa()
    _core.set_isa("scalar")
    yield
    _core.set_isa(before)


def stand_in(dtype):
    return "float32" if dtype == "bfloat16" else dtype


def edges(dtype):
    if dtype not in COMPLEX:
        return edge_values(stand_in(dtype))
    parts = edge_values(np.finfo(dtype).dtype)
    return np.array(list(itertools.product(parts, repeat=2))).view(dtype)[:, 0]


def values(rng, dtype):
    common = random_array(rng, 100, stand_in(dtype))
    if common.dtype.kind in "fc":
        common = np.concatenate([common, common * 1e-3, common * 30, common / abs(common)])
    return lw.astype(lw.asarray(np.concatenate([edges(dtype), common])), getattr(lw, dtype))


def parts(x):
    """As float64, with an axis for the parts of a complex number."""
    x = np.asarray(x.astype(lw.complex128))
    return np.stack([x.real, x.imag], axis=-1)


def assert_agree(name, got, wanted, operands, ulps=0, floor=0):
    """NaN, infinities and the signs of zeros are the same, and the rest is within `ulps`."""
    got = got.to_device("cpu")
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if not lw.isdtype(got.dtype, ("real floating", "complex floating")):
        wrong = np.asarray(got != wanted)
    else:
        a, b, info = parts(got), parts(wanted), lw.finfo(got.dtype)
        size = np.where(np.isfinite(b), abs(b), 0).max(axis=-1, keepdims=True)
        with np.errstate(all="ignore"):
            near = abs(a - b) <= ulps * float(info.eps) * (
                size + floor + float(info.smallest_normal)
            )
        # Beside a NaN, C leaves many signs open.
        open_sign = np.isnan(b).any(axis=-1, keepdims=True) & (abs(a) == abs(b))
        same_sign = (np.signbit(a) == np.signbit(b)) | (a != 0) | (b != 0)
        wrong = ~((near | (a == b)) & same_sign | open_sign | np.isnan(a) & np.isnan(b)).all(
            axis=-1
        )
    shown = [*lw.broadcast_arrays(*operands), got, wanted]
    assert not wrong.any(), f"{name}, {wrong.sum()} times: " + "; ".join(
        str([x[tuple(map(int, at))].tolist() for x in shown]) for at in np.argwhere(wrong)[:8]
    )


def check(gpu, name, *operands):
    f = getattr(lw, name)
    is_complex = lw.isdtype(operands[0].dtype, "complex floating")
    rounds = name in ELEMENTARY or (is_complex and name in {"abs", "sign", "sqrt"})
    cancels = name == "logaddexp" or (is_complex and name in {"expm1", "log1p"})
    ulps = (1 if lw.result_type(operands[0]) in {lw.float16, lw.bfloat16} else 16) * rounds
    got = f(*(x.to_device(gpu) for x in operands))
    assert_agree(name, got, f(*operands), operands, ulps, floor=cancels)


def names_for(table, dtype):
    return [
        name
        for names, dtypes in table.items()
        if stand_in(dtype) in dtypes
        for name in names.split()
    ]


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_unary(gpu, rng, dtype):
    x = values(rng, dtype)
    for name in names_for(UNARY, dtype):
        check(gpu, name, x)


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_binary(gpu, rng, dtype):
    x = values(rng, dtype)
    for name in names_for(BINARY, dtype):
        if name != "pow" or dtype not in COMPLEX:
            check(gpu, name, x[:, None], x[:: 7 if dtype in COMPLEX else 1])
    check(gpu, "where", lw.asarray(rng.random(x.shape) < 0.5), x, lw.flip(x))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_powers(gpu, rng, dtype):
    """A general power is only as good as its exponent times the logarithm."""
    x, y = map(lw.asarray, random_array(rng, (2, 500), dtype))
    assert_agree("pow", x.to_device(gpu) ** y, x**y, [x, y], ulps=32)
    x, whole = values(rng, dtype)[:, None], lw.asarray([0, 1, 2, -1, -3, 7], dtype=x.dtype)
    assert_agree("pow", x.to_device(gpu) ** whole, x**whole, [x, whole])
    special = lw.asarray([0, 1, np.inf, -np.inf, np.nan, complex(0, np.inf)], dtype=x.dtype)[
        :, None
    ]
    check(gpu, "pow", special, lw.asarray([0.5, -0.5, 1j, np.inf, np.nan], dtype=x.dtype))


@pytest.mark.parametrize("source", ALL_DTYPES)
def test_conversions(gpu, rng, source):
    x = values(rng, source)
    if source in {
        "int64",
        "uint64",
        "float32",
        "float64",
    }:  # at, and just past, ties of every format
        ties = [
            2**e + 2 ** (e - bits) + d for e in (30, 52) for bits in (8, 11, 24) for d in (-1, 0, 1)
        ]
        x = lw.concat([x, lw.asarray([*ties, 2049, 2051, 65519, 65520]).astype(x.dtype)])
    for name in COMPLEX if source in COMPLEX else ALL_DTYPES:
        dtype = getattr(lw, name)
        assert_agree(name, x.to_device(gpu).astype(dtype), x.astype(dtype), [x])


def test_random_bits_are_those_of_the_cpu(gpu):
    key = lw.random.key(7)
    wanted = lw.random.uniform(key, (1000,), dtype=lw.float32)
    assert_agree(
        "uniform",
        lw.random.uniform(key.to_device(gpu), (1000,), dtype=lw.float32),
        wanted,
        [wanted],
    )


@pytest.mark.parametrize(
    "shape", [(), (0, 3), (300,), (5, 1, 7), (2, 3, 2, 3), (2, 3, 2, 2, 3, 2, 2)]
)
def test_any_strides_and_numbers_from_the_host(gpu, rng, shape):
    x = random_array(rng, shape, "float32")
    order = tuple(map(int, rng.permutation(len(shape))))
    y = scrambled(rng, x.transpose(order))
    turned = lw.flip(lw.permute_dims(lw.asarray(x).to_device(gpu), order))
    np.testing.assert_array_equal((2.5 - turned * y).to_device("cpu"), 2.5 - np.flip(y) * y)
