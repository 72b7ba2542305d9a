"""Getting data in and out: Python objects, NumPy, buffers and DLPack."""

import array
import gc
import hashlib
import math
import pickle
import sys
import weakref

import numpy as np
import pytest

import lanewise as lw
from samples import DTYPES, assert_same, random_array, scrambled


@pytest.mark.parametrize("dtype", DTYPES)
def test_memory_is_shared_both_ways(rng, dtype):
    x = scrambled(rng, random_array(rng, (4, 5), dtype))
    for ours in [lw.asarray(x), lw.asarray(x, copy=False), lw.from_dlpack(x)]:
        assert ours.dtype == dtype
        back = np.asarray(ours)
        assert_same(back, x)
        assert np.shares_memory(back, x)
        assert not back.flags.writeable
        assert_same(np.from_dlpack(ours), x)
    plain = np.ascontiguousarray(x)
    assert np.shares_memory(np.from_dlpack(lw.asarray(plain)), plain)
    assert not np.from_dlpack(lw.asarray(plain)).flags.writeable
    assert not np.shares_memory(np.from_dlpack(lw.asarray(plain), copy=True), plain)


def test_a_write_to_the_original_shows_unless_it_was_copied():
    x = np.zeros(3)
    shared, copied = lw.asarray(x), lw.asarray(x, copy=True)
    x[0] = 1
    assert (shared.tolist(), copied.tolist()) == ([1, 0, 0], [0, 0, 0])


@pytest.mark.parametrize("dtype", [d for d in DTYPES if np.dtype(d).itemsize > 1])
def test_swapped_and_unaligned_memory_is_copied(rng, dtype):
    x = random_array(rng, (3, 4), dtype)
    record = np.zeros((3, 4), [("pad", "u1"), ("value", dtype)])
    record["value"] = x
    for awkward in [x.astype(x.dtype.newbyteorder()).T.copy().T, record["value"]]:
        assert_same(lw.asarray(awkward), x)
        with pytest.raises(ValueError, match="copy=False"):
            lw.asarray(awkward, copy=False)


@pytest.mark.parametrize(
    "source",
    [
        True,
        3,
        2**63,
        2.5,
        1j,
        [],
        [[], []],
        [True, False],
        [[1, 2], (3, 4)],
        [1, 2.5, True],
        [1, 2j],
        [np.ones(2, np.float32), np.zeros(2, np.float32)],
        [[1, 2], np.array([3, 4])],
        np.float32(2),
        np.array(7),
        range(3),
        array.array("h", [1, 2]),
    ],
    ids=repr,
)
def test_python_objects_convert_as_in_numpy(source):
    assert_same(lw.asarray(source), np.asarray(source))


def test_lists_go_straight_to_the_dtype_asked_for():
    assert lw.asarray([1, 2**64 - 1], dtype=lw.uint64).tolist() == [1, 2**64 - 1]
    assert lw.asarray([0j, 2j], dtype=bool).tolist() == [False, True]
    assert lw.asarray(10**30, dtype="float32").item() == float(np.float32(1e30))


def test_one_dtype_is_chosen_over_all_the_leaves_of_a_list():
    def rotation(c, s):
        return lw.asarray([[c, -s, 0], [s, c, 0], [0, 0, 1]])

    expected = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]], np.float32)
    c, s = np.float32([0.6, 0.8])
    assert_same(rotation(c, lw.asarray(s)), expected)
    assert_same(lw.vmap(rotation)(c[None], s[None]), expected[None])
    assert_same(lw.asarray([[0.5, 1j], np.ones(2, "f4")]), np.complex64([[0.5, 1j], [1, 1]]))
    assert_same(lw.asarray([1, 2**63 + 1]), np.array([1, 2**63 + 1], np.uint64))


def test_pytorchs_lazy_signs_are_resolved(torch):
    conjugate = torch.tensor([1 + 2j]).conj()
    for tensor in [conjugate, conjugate.imag]:
        assert lw.asarray(tensor).tolist() == lw.from_dlpack(tensor).tolist() == tensor.tolist()
        with pytest.raises(ValueError, match="copy=False"):
            lw.from_dlpack(tensor, copy=False)


def test_borrowed_memory_lives_as_long_as_it_is_used():
    for convert in [lw.asarray, lw.from_dlpack]:
        x = np.arange(4.0)
        alive = weakref.ref(x)
        view = np.from_dlpack(convert(x)[1:])
        del x
        gc.collect()
        assert alive() is not None
        assert view.tolist() == [1, 2, 3]
        del view
        assert alive() is None


def test_calls_leak_no_references():
    x = np.ones((2, 3, 3))
    before = sys.getrefcount(x)
    lw.asarray(x).__dlpack__(max_version=(1, 0))
    lw.asarray(x).__dlpack__()
    lw.vmap(lambda a: lw.linalg.svd(a + x[0]))(x)
    with pytest.raises(ValueError, match="broadcast"):
        lw.vmap(lambda a: lw.add(a + x, [1, 2]))(x)
    lw.asarray([[x, x], (x, x)])
    for ragged in [[x, [1, x]], [[x], "text"]]:
        with pytest.raises((ValueError, TypeError), match=r"ragged|str"):
            lw.asarray(ragged)
    del ragged
    gc.collect()
    assert sys.getrefcount(x) == before


def test_a_producer_from_before_dlpack_1():
    class Old:
        def __dlpack__(self, stream=None):
            return lw.arange(3).__dlpack__()

    assert lw.add(Old(), 1).tolist() == [1, 2, 3]


def test_a_consumer_that_needs_contiguous_bytes():
    x = np.arange(6, dtype=np.int32).reshape(2, 3)
    assert hashlib.sha1(lw.asarray(x)).digest() == hashlib.sha1(x).digest()
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha1(lw.asarray(x).T)


def test_pytorch(torch):
    for dtype in [torch.bool, torch.int16, torch.bfloat16, torch.float32, torch.complex128]:
        tensor = torch.arange(6).reshape(2, 3).to(dtype).T
        ours = lw.asarray(tensor)
        assert f"torch.{ours.dtype}" == str(dtype)
        assert ours.tolist() == tensor.tolist()
        assert torch.from_dlpack(ours).data_ptr() == tensor.data_ptr()
    assert torch.from_dlpack(lw.arange(3)[::-1]).tolist() == [2, 1, 0]


def test_python_protocols():
    x = lw.asarray([[1.5, 2], [3, 4]], dtype=lw.float32)
    assert repr(x) == "Array([[1.5, 2. ],\n       [3. , 4. ]], dtype=float32)"
    assert str(x[1]) == "[3. 4.]"
    assert f"{x[0, 0]:.2f}" == "1.50"
    assert (len(x), x.size, x.ndim, [row.tolist() for row in x]) == (2, 4, 2, x.tolist())
    assert (float(x[0, 0]), int(x[0, 0]), complex(x[0, 0]), bool(x[0, 0])) == (1.5, 1, 1.5, True)
    assert "abc"[lw.asarray(1)] == "b"
    assert math.isclose(np.mean(x), 2.625)
    assert np.asarray(x.astype(lw.bfloat16), dtype=np.float32).tolist() == x.tolist()


def test_dtypes():
    assert lw.float32 == np.float32 == lw.zeros(1, dtype="f4").dtype
    assert lw.float32 != lw.float64
    assert np.zeros(1, lw.int16).dtype == np.int16
    assert pickle.loads(pickle.dumps(lw.bfloat16)) is lw.bfloat16


@pytest.mark.parametrize(
    "f",
    [
        lambda x: lw.repeat(x[:1], 3),
        lambda x: lw.pad(x, 0),
        lambda x: lw.polyval(x[:1], np.zeros(3, x.dtype)),
        lw.nan_to_num,
        lambda x: lw.random.key(x[0, ...]),
        lw.jit(lw.nan_to_num),
    ],
)
def test_a_later_write_does_not_show_in_a_result_that_needed_no_work(f):
    x = np.array([1, 2], np.uint64)
    result = f(x)
    before = result.tolist()
    x[:] = 9
    assert result.tolist() == before


@pytest.mark.parametrize(
    "use",
    [lw.asarray, lw.from_dlpack, lw.sum, lw.jit(lw.sin), lambda x: lw.asarray([x[0], x[1]])],
)
def test_a_mask_is_never_dropped(use):
    with pytest.raises(TypeError, match=r"masked elements.*filled"):
        use(np.ma.array([1.0, 2.0], mask=[False, True]))
    nothing_masked = np.ma.array([1.0, 2.0], mask=False)
    assert_same(use(nothing_masked), np.asarray(use(nothing_masked.data)))


def test_a_list_that_is_stored_goes_straight_to_the_arrays_dtype():
    x = lw.zeros(2, dtype=lw.int64)
    x[:] = [2**53 + 1, 1.0]
    assert x.tolist() == [2**53 + 1, 1]
    small = lw.zeros(2, dtype=lw.int8)
    for store in [
        lambda values: small.__setitem__(..., values),
        small.at[:].add,
        lambda values: lw.pad(small, 1, constant_values=values),
    ]:
        with pytest.raises(ValueError, match="300 does not fit in int8"):
            store([300, 1])


def test_membership_is_exact_between_signed_and_unsigned():
    unsigned = np.array([2**60, 2**60 + 1, 2**64 - 1], np.uint64)
    signed = np.array([2**60 + 1, -1, 2**60 + 2])
    assert lw.isin(unsigned, signed).tolist() == [False, True, False]
    assert lw.isin(signed, unsigned).tolist() == [True, False, False]
    assert 3 in lw.arange(6).reshape(2, 3)
    assert 6 not in lw.arange(6)
