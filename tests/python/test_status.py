"""How failures are reported, and what the decompositions accept."""

import warnings

import numpy as np
import pytest

import lanewise as lw
from samples import assert_same, scrambled

DECOMPOSITIONS = [
    getattr(lw.linalg, name) for name in ["eigh", "eigvalsh", "eig", "eigvals", "svd", "svdvals"]
]
SIMILARITIES = [lw.linalg.hessenberg, lw.linalg.schur]


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def spoiled(shape, *where):
    a = np.tile(np.eye(3), (*shape, 1, 1))
    for index in where:
        a[index][0, 0] = np.nan
    return a


@pytest.mark.parametrize("f", DECOMPOSITIONS + SIMILARITIES)
def test_one_warning_has_the_count_the_index_and_the_cause(f):
    a = spoiled((4, 5), (1, 2), (3, 0))
    for version in [f, lw.vmap(f), lw.vmap(lw.vmap(f, chunk_size=2), chunk_size=3)]:
        with pytest.warns(lw.LinAlgWarning) as caught:
            version(a)
        (warning,) = caught
        assert str(warning.message).startswith(
            f"{f.__name__}: 2 of 20 matrices failed. The first, at index (1, 2), is NOT_FINITE"
        )
        assert warning.filename == __file__


def test_a_warning_is_given_even_if_the_result_is_unused():
    with pytest.warns(lw.LinAlgWarning, match="at index 1,"):
        lw.vmap(lambda a: (lw.linalg.svd(a), a)[1])(spoiled((2,), 1))


def test_a_warning_can_be_an_error():
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(lw.LinAlgWarning, match="the matrix is"),
    ):
        lw.linalg.eig(spoiled((), ()))


@pytest.mark.parametrize("f", DECOMPOSITIONS + SIMILARITIES)
def test_asking_for_the_status_silences_the_warning(f):
    _, status = lw.vmap(lambda a: f(a, with_status=True))(spoiled((3,), 1))
    assert_same(status, np.array([0, lw.linalg.Status.NOT_FINITE, 0], np.int32))


@pytest.mark.parametrize("f", DECOMPOSITIONS + SIMILARITIES)
def test_any_layout_gives_the_same_bits(isa, rng, f):
    for dtype in [np.float32, np.float64]:
        a = rng.standard_normal((5, 21, 4, 4)).astype(dtype)
        a += a.mT
        for _ in range(10):
            for ours, expected in zip(parts(f(scrambled(rng, a))), parts(f(a)), strict=True):
                assert_same(ours, expected)


@pytest.mark.parametrize(
    ("given", "used"), [("int32", "float64"), ("bool", "float64"), ("float16", "float32")]
)
def test_other_dtypes_are_computed_in_floats(given, used):
    a = np.array([[1, 1], [1, 0]])
    assert_same(lw.linalg.eigvalsh(a.astype(given)), lw.linalg.eigvalsh(a.astype(used)))


@pytest.mark.parametrize("f", DECOMPOSITIONS)
@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)])
def test_empty_input_under_vmap(f, shape):
    a = np.zeros(shape)
    expected = [part.shape for part in parts(getattr(np.linalg, f.__name__)(a))]
    assert [part.shape for part in parts(lw.vmap(f)(a))] == expected
