"""The standard's questions about dtypes, devices and the namespace; pickling and printing."""

import copy
import inspect
import pickle
import pickletools

import numpy as np
import pytest

import lanewise as lw
from samples import COMPLEX, DTYPES, FLOATS, INTEGERS, assert_same, random_array, scrambled

KINDS = [
    "bool",
    "signed integer",
    "unsigned integer",
    "integral",
    "real floating",
    "complex floating",
    "numeric",
]


@pytest.mark.parametrize("name", FLOATS + COMPLEX)
def test_finfo(name):
    ours, theirs = lw.finfo(lw.zeros(1, dtype=name)), np.finfo(name)
    assert ours == lw.finfo(name)
    assert (ours.bits, ours.dtype) == (theirs.bits, theirs.dtype)
    for field in ["eps", "max", "min", "smallest_normal"]:
        assert getattr(ours, field) == float(getattr(theirs, field))


def test_finfo_of_bfloat16():
    info = lw.finfo(lw.bfloat16)
    below = lw.asarray([1 + info.eps, lw.inf, info.smallest_normal], dtype=lw.bfloat16)
    subnormal = info.smallest_normal * (1 - info.eps)
    assert lw.nextafter(below, 0).tolist() == [1, info.max, subnormal]
    assert (info.bits, info.min, info.dtype) == (16, -info.max, lw.bfloat16)


@pytest.mark.parametrize("name", INTEGERS)
def test_iinfo(name):
    ours, theirs = lw.iinfo(name), np.iinfo(name)
    assert (ours.bits, ours.min, ours.max, ours.dtype) == (
        theirs.bits,
        theirs.min,
        theirs.max,
        name,
    )


@pytest.mark.parametrize("name", DTYPES)
def test_kinds_and_casts(name):
    dtype = getattr(lw, name)
    for kind in [*KINDS, np.float32, ("bool", np.int8)]:
        assert lw.isdtype(dtype, kind) == np.isdtype(np.dtype(name), kind)
    for other in DTYPES:
        assert lw.can_cast(lw.zeros(1, dtype=dtype), other) == np.can_cast(name, other)


def test_kinds_and_casts_of_bfloat16():
    assert [kind for kind in KINDS if lw.isdtype(lw.bfloat16, kind)] == ["real floating", "numeric"]
    assert [name for name in DTYPES if lw.can_cast(lw.bfloat16, name)] == FLOATS[1:] + COMPLEX


def test_equal_dtypes_hash_alike():
    table = {getattr(lw, name): name for name in [*DTYPES, "bfloat16"]}
    assert [table[np.dtype(name)] for name in DTYPES] == DTYPES
    assert table[lw.bfloat16] == "bfloat16"
    assert lw.float32 != np.dtype("f4").newbyteorder()


def test_the_namespace_describes_itself():
    x = lw.ones(2)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2025.12") is lw
    assert lw.__array_api_version__ == "2025.12"
    ours, theirs = lw.__array_namespace_info__(), np.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.default_dtypes() == theirs.default_dtypes()
    for kind in [None, *KINDS, ("bool", "integral")]:
        assert ours.dtypes(kind=kind) == theirs.dtypes(kind=kind)
    assert ours.devices() == lw.devices()
    assert lw.devices()[0] == ours.default_device() == x.device == "cpu"
    assert_same(x.to_device("cpu"), x)


def test_every_device_argument_is_checked():
    x = lw.ones(2)
    special = {"astype": (x, lw.int8), "full": (2, 1), "full_like": (x, 1), "linspace": (0, 1, 2)}
    functions = [getattr(lw, name) for name in lw.__all__]
    takers = [
        f
        for f in functions
        if inspect.isfunction(f) and "device" in inspect.signature(f).parameters
    ]
    assert len(takers) >= 14
    for f in takers:
        name = f.__name__
        arguments = special.get(name, (x,) if name.endswith(("like", "dlpack")) else (2,))
        assert f(*arguments, device=x.device).device == "cpu"
        with pytest.raises(ValueError, match=f"{name}: there is no device 'tape'"):
            f(*arguments, device="tape")


@pytest.mark.parametrize("name", [*DTYPES, "bfloat16"])
def test_pickles_and_copies(rng, name):
    for shape in [(), (0, 3), (3, 4)]:
        source = scrambled(rng, random_array(rng, shape, name.replace("bfloat", "float")))
        x = lw.asarray(source, dtype=name)
        expected = (x.dtype, shape, x.tolist())
        clones = [copy.copy(x), copy.deepcopy(x)]
        clones += [pickle.loads(pickle.dumps(x, p)) for p in range(pickle.HIGHEST_PROTOCOL + 1)]
        source[...] = 0
        for clone in clones:
            assert clone is not x
            assert (clone.dtype, clone.shape, clone.tolist()) == expected


def test_the_form_of_a_pickle_never_changes():
    stored = (
        b"\x80\x03clanewise._pickling\nrestore\n"
        b"X\x08\0\0\0bfloat16K\x02\x85C\x04\xc0\x3f\x00\xc0\x87R."
    )
    x = pickle.loads(stored)
    assert (x.dtype, x.tolist()) == (lw.bfloat16, [1.5, -2])
    assert pickletools.optimize(pickle.dumps(x, 3)) == stored


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (11,), (17,), (40,), (2, 2, 3), (50, 50)])
def test_printing_is_numpys(rng, shape):
    for name in ["int8", "float32", "complex64"]:
        x = random_array(rng, shape, name)
        assert repr(lw.asarray(x)) == repr(x).replace("array", "Array")
        assert str(lw.asarray(x)) == str(x)


def test_values_can_be_seen_but_not_exported_under_grad():
    def f(x):
        assert (repr(x), str(x), float(x)) == ("Array(3., dtype=float64)", "3.0", 3)
        for export in [np.asarray, np.from_dlpack, pickle.dumps]:
            with pytest.raises(TypeError, match="is being traced"):
                export(x)
        return copy.deepcopy(x) * x.to_device("cpu") if x > 0 else x

    assert lw.grad(f)(3.0) == 6


def test_a_mapped_array_prints_its_shape():
    printed = []
    lw.vmap(lambda x: printed.append(str(x)) or x)(lw.ones((2, 3)))
    assert printed == ["Array(traced, shape=(3,), dtype=float64)"]
