"""Elementwise functions, promotion and conversion, against NumPy."""

import itertools
import math
import operator

import numpy as np
import pytest

import lanewise as lw
from samples import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    assert_close,
    assert_same,
    random_array,
    scrambled,
)

REAL = INTEGERS + FLOATS
NUMBERS = REAL + COMPLEX

UNARY = {
    "abs negative positive sign square round real imag conj": NUMBERS,
    "floor ceil trunc": REAL,
    "reciprocal sqrt exp expm1 log log1p log2 log10": FLOATS + COMPLEX,
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh": FLOATS + COMPLEX,
    "isnan isinf isfinite logical_not": DTYPES,
    "signbit": FLOATS,
    "bitwise_invert": ["bool", *INTEGERS],
}
BINARY = {
    "add multiply equal not_equal logical_and logical_or logical_xor": DTYPES,
    "subtract": NUMBERS,
    "divide pow": FLOATS + COMPLEX,
    "floor_divide remainder": REAL,
    "maximum minimum less less_equal greater greater_equal": ["bool", *REAL],
    "atan2 hypot logaddexp copysign nextafter": FLOATS,
    "bitwise_and bitwise_or bitwise_xor": ["bool", *INTEGERS],
    "bitwise_left_shift bitwise_right_shift": INTEGERS,
}


def rows(table):
    return [
        pytest.param(name, dtypes, id=name)
        for names, dtypes in table.items()
        for name in names.split()
    ]


def edge_values(dtype):
    kind = np.dtype(dtype).kind
    if kind == "f":
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1.5, 2.5, 70, info.max, np.inf]
        return np.array([*sizes, *(-np.array(sizes)), np.nan], dtype)
    if kind in "iu":
        info = np.iinfo(dtype)
        return np.array(
            [0, 1, 2, 7, 64, info.max, info.min, info.max // 2, -1 if kind == "i" else 3], dtype
        )
    return np.array([0, 1], dtype)


def reference(name, *operands):
    with np.errstate(all="ignore"):
        return getattr(np, name)(*operands)


def cancellation_scale(name, dtype):
    """These have results near zero that are differences of numbers near 1."""
    return float(name == "logaddexp" or dtype in COMPLEX)


@pytest.mark.parametrize(("name", "dtypes"), rows(UNARY))
def test_unary(isa, rng, name, dtypes):
    for dtype in dtypes:
        x = random_array(rng, 203, dtype)
        if dtype not in COMPLEX:
            x = np.concatenate([x, edge_values(dtype)])
        assert_close(
            getattr(lw, name)(x), reference(name, x), scale=cancellation_scale(name, dtype)
        )


@pytest.mark.parametrize(("name", "dtypes"), rows(BINARY))
def test_binary(isa, rng, name, dtypes):
    for dtype in dtypes:
        x, y = random_array(rng, (2, 203), dtype)
        if dtype not in COMPLEX:
            edges = np.array(list(itertools.product(edge_values(dtype), repeat=2)), dtype)
            x, y = np.concatenate([x, edges[:, 0]]), np.concatenate([y, edges[:, 1]])
        expected = reference(name, x, y)
        if name == "floor_divide" and dtype in FLOATS:  # at infinities we follow the standard
            expected = np.where(
                np.isinf(x) | np.isinf(y), np.floor(reference("divide", x, y)), expected
            )
        ulps = 32 if name == "pow" and dtype in COMPLEX else 8
        assert_close(getattr(lw, name)(x, y), expected, ulps, cancellation_scale(name, dtype))


def test_integer_powers():
    base = np.array([-3, -1, 0, 1, 2, 5])[:, None]
    assert_same(lw.pow(base, np.arange(40)), base ** np.arange(40))
    assert lw.pow(base[:, 0], -3).tolist() == [0, -1, 0, 1, 0, 0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_powers_of_negative_numbers_and_zeros_keep_their_signs(isa, dtype):
    first_even = 2 / float(np.finfo(dtype).eps)  # from here on every number is
    near = [first_even / 4 + 0.5, first_even / 2 - 0.5, first_even / 2 + 1, first_even - 1]
    sizes = np.array([*range(1, 8), *near, first_even, first_even + 2], dtype)
    y = np.concatenate([sizes, -sizes, edge_values(dtype)])
    x = np.append(edge_values(dtype), np.array([-0.0, -3, -1.1], dtype))[:, None]
    with np.errstate(all="ignore"):
        expected = np.pow(x.astype(np.longdouble), y.astype(np.longdouble)).astype(dtype)
    found, is_number = np.asarray(lw.pow(x, y)), ~np.isnan(expected)
    assert_close(found, expected, ulps=2)
    assert_same(np.signbit(found[is_number]), np.signbit(expected[is_number]))


def test_complex_functions_keep_small_arguments():
    z = np.array([1e-20 + 1e-20j, -3e-18 + 1e-25j])
    assert_close(lw.expm1(z), z)
    assert_close(lw.log1p(z), z)
    assert complex(lw.asarray(1 + 1j) ** 2) == 2j
    assert complex(lw.asarray(1e300 + 1e300j) / (1e300 + 1e300j)) == 1


def test_a_result_does_not_depend_on_its_position(isa, rng):
    x = random_array(rng, 70, "float32")
    for start in range(1, 20):
        assert_same(lw.tanh(x[start:]), np.asarray(lw.tanh(x))[start:])


def test_broadcasting_in_any_layout(rng):
    for _ in range(300):
        shape = rng.choice([1, 2, 3, 17, 70], rng.integers(0, 4))
        shapes = [
            np.where(rng.random(len(shape)) < 0.3, 1, shape)[rng.integers(0, 2) :] for _ in range(3)
        ]
        dtype = rng.choice(DTYPES)
        condition, x, y = (
            scrambled(rng, random_array(rng, tuple(each), kind))
            for each, kind in zip(shapes, ["bool", dtype, dtype], strict=True)
        )
        assert_same(lw.where(condition, x, y), np.where(condition, x, y))


def test_large_arrays_on_threads(rng, threads):
    threads(3)
    x, y = random_array(rng, (1001, 700), "float32"), random_array(rng, 700, "float64")
    assert_same(lw.multiply(x, y), x * y)
    assert_same(lw.asarray(x.T) - 1, x.T - 1)


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "and_",
        "or_",
        "xor",
        "lshift",
        "rshift",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "pow",
    ],
)
def test_operators(name):
    op = getattr(operator, name)
    x, y = np.array([1, 5, 8]), np.array([3, 5, 2])
    for left, right in [(lw.asarray(x), y), (x, lw.asarray(y)), (x.tolist(), lw.asarray(y))]:
        result = op(left, right)
        assert isinstance(result, lw.Array)
        assert_same(result, op(x, y))
    assert_same(op(7, lw.asarray(y)), op(7, y))


def test_other_objects_are_left_to_python():
    assert (lw.ones(2) == None) is False  # noqa: E711
    with pytest.raises(TypeError, match="unsupported operand"):
        lw.ones(2) + object()


def test_promotion_follows_numpy():
    for a, b in itertools.product(DTYPES, repeat=2):
        assert lw.result_type(a, b) == np.result_type(a, b), (a, b)
    for dtype, number in itertools.product(DTYPES, [True, 2, 2.0, 2j]):
        assert_same(lw.ones(2, dtype=dtype) * number, np.ones(2, dtype) * number)
    assert lw.result_type(lw.float16, lw.bfloat16) == lw.float32
    assert lw.result_type(lw.int8, lw.bfloat16) == lw.bfloat16


def test_only_python_numbers_are_weak():
    x = lw.ones(2, dtype=lw.float32)
    assert (x * np.float64(2)).dtype == (x * lw.asarray(2.0)).dtype == lw.float64
    assert (x * lw.positive(2.0)).dtype == lw.float64


def test_integers_become_float64_in_floating_functions():
    x = np.array([1, 4, 9], np.int8)
    assert_same(lw.sqrt(x), [1.0, 2.0, 3.0])
    assert_same(lw.divide(x, 1000), x / 1000.0)


def test_integers_compare_exactly():
    small = lw.asarray([0, 255], dtype=lw.uint8)
    assert (
        (small < 300).tolist() == (small > -1).tolist() == (small != 256).tolist() == [True, True]
    )
    signed, unsigned = np.array([2**62 + 1, -1, 5]), np.array([2**62, 2**64 - 1, 5], np.uint64)
    assert lw.greater(signed, unsigned).tolist() == [True, False, False]
    assert lw.equal(signed, unsigned).tolist() == [False, False, True]


def test_conversions(isa, rng):
    for source, target in itertools.product(DTYPES, repeat=2):
        if source in COMPLEX and target in REAL:
            continue
        x = random_array(rng, 77, source)
        if source in FLOATS and target in INTEGERS:
            x = abs(x) * 20
        assert_same(lw.astype(x, target), x.astype(target))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_floats_saturate_as_integers(isa, dtype):
    info = np.iinfo(dtype)
    for source in ["float32", "float64"]:
        x = np.array([np.nan, np.inf, -np.inf, 1e30, -1e30, 2.9, -0.9], source)
        assert lw.astype(x, dtype).tolist() == [0, info.max, info.min, info.max, info.min, 2, 0]


def test_float16_conversion_is_correctly_rounded(isa):
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        assert_same(lw.astype(every, lw.float32), every.astype(np.float32))
        positive = np.append(every[:0x7C00].astype(np.float64), 65536)
        ties = (positive[:-1] + positive[1:]) / 2
        for dtype in [np.float32, np.float64]:
            x = ties.astype(dtype)
            x = np.concatenate([x, -np.nextafter(x, dtype(0)), np.nextafter(x, dtype(np.inf))])
            assert_same(lw.astype(x, lw.float16), x.astype(np.float16))


def test_bfloat16_rounds_to_nearest_even(isa):
    x = np.array([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40, 3.4e38, 1e300, np.nan, 2.0**-133])
    assert_same(
        lw.astype(x, lw.bfloat16).astype(lw.float64),
        [1, 1 + 2**-6, 1 + 2**-7, np.inf, np.inf, np.nan, 2.0**-133],
    )
    one = lw.ones((), dtype=lw.bfloat16)
    assert (one / 3).dtype == lw.bfloat16
    assert float(one / 3) == 171 / 512
    assert float(lw.nextafter(one, 2)) == 1 + 2**-7


def test_clip():
    x = np.array([-2.0, 0.5, 3.0, np.nan])
    assert_same(lw.clip(x, 0, 1), np.clip(x, 0, 1))
    assert_same(lw.clip(x, max=1), np.minimum(x, 1))
    assert_same(lw.clip(x), x)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_clip_keeps_an_exact_dtype(dtype):
    ends = (0, 1) if dtype == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    x = np.array([*ends, 0, 1, min(5, ends[1])], dtype)
    numbers = [-(10**20), -(2**63), -300, -1, 0, 2, 300, 2**64 - 1, 10**20, -2.5, 0.5, 1e300]
    for bound in [*numbers, np.int16(-300), np.uint64(2**63), np.float16(2.5), np.True_]:
        exact = bound.item() if isinstance(bound, np.generic) else bound
        low, high = (min(max(f(exact), ends[0]), ends[1]) for f in (math.ceil, math.floor))
        assert_same(lw.clip(x, bound), np.array([max(v, low) for v in x.tolist()], dtype))
        assert_same(lw.clip(x, max=bound), np.array([min(v, high) for v in x.tolist()], dtype))
    assert_same(lw.clip(x, lw.nan, lw.nan), x)


def test_clip_keeps_a_floating_dtype():
    assert_same(lw.clip(np.float32([-1, 3]), np.zeros(2), np.int64(2)), np.float32([0, 2]))


def test_integers_beyond_64_bits_join_floats_and_compare_exactly():
    assert_same(np.float32(10**20), lw.ones((), dtype=lw.float32) * 10**20)
    assert_same(lw.asarray([5]) / 10**20, [5e-20])
    assert_same(lw.asarray([0.5, 10**20]), [0.5, 1e20])
    assert_same(lw.full(1, 2**70, dtype=lw.float64), [2.0**70])
    assert_same(lw.astype(2**70, lw.float32), np.float32(2.0**70))
    assert lw.asarray(2**64 - 1) < 2**64
    assert lw.less(-(2**63) - 1, lw.asarray(-(2**63)))


def test_a_result_that_changes_nothing_does_not_show_later_writes():
    x = np.arange(3)
    results = [f(x) for f in (lw.floor, lw.ceil, lw.round, lw.trunc, lw.positive, lw.conj, lw.clip)]
    results += [lw.tile(x, 1), lw.roll(x, 3), lw.diff(x, n=0), *lw.meshgrid(x)]
    results += [lw.astype(x, x.dtype)]
    x += 1
    for result in results:
        assert result.tolist() == [0, 1, 2]


def test_signs_of_zeros_that_the_standard_fixes(isa):
    assert not np.signbit(np.asarray(lw.sign([-0.0, 0.0]))).any()
    assert not np.signbit(complex(lw.expm1(complex(-0.0, 0))).real)
    limits = np.asarray(lw.tanh([complex(lw.inf, 2), complex(-lw.inf, -2)]))
    assert (limits.tolist(), np.signbit(limits.imag).tolist()) == ([1, -1], [False, True])


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32"])
def test_division_of_integers_over_their_whole_range(rng, isa, dtype):
    info = np.iinfo(dtype)
    edges = np.array([info.min, info.min + 1, -1, 0, 1, info.max - 1, info.max]).astype(dtype)
    spread = rng.integers(info.min, info.max, 200, dtype) >> rng.integers(0, info.bits, 200, dtype)
    y = np.concatenate([edges, spread])
    with np.errstate(all="ignore"):
        assert_same(lw.floor_divide(y[:, None], y), y[:, None] // y)
        assert_same(lw.remainder(y[:, None], y), y[:, None] % y)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_modulus_neither_overflows_nor_underflows(rng, isa, dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp - 1)[:, None]
    parts = np.ldexp(rng.uniform(-1, 1, (len(exponents), 16)), exponents).astype(info.dtype)
    special = [np.inf, np.nan, np.nan, -np.inf, np.nan, 1, 0, -0.0, info.max, 1, 0, 3, 3, 0, 3, 4]
    parts = np.vstack([parts, np.array(special, info.dtype)])
    assert_close(lw.abs(parts.view(dtype)), np.hypot(parts[:, ::2], parts[:, 1::2]), ulps=2)
