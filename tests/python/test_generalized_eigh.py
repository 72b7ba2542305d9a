"""eigh(a, b): against SciPy and residuals, with its conventions and its failures."""

import numpy as np
import pytest
import scipy.linalg

import lanewise as lw
from families import mixed_batch
from lanewise.linalg import Status, eigh, eigvalsh
from samples import assert_same

every_dtype = pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])


def definite(rng, count, n, dtype):
    real, imag = rng.standard_normal((2, count, n, 2 * n))
    root = real + 1j * imag if np.dtype(dtype).kind == "c" else real
    return (root @ root.conj().mT / n + np.eye(n)).astype(dtype)


def norm(x):
    return np.linalg.norm(x, 1, axis=(-2, -1))


@every_dtype
@pytest.mark.parametrize("n", [1, 3, 9])
def test_residuals_on_hard_families(rng, n, dtype):
    a, _ = mixed_batch((n, n), dtype, each=2, symmetric=True)
    b = definite(rng, len(a), n, dtype)
    w, v = map(np.asarray, eigh(a, b))
    assert_same(eigvalsh(a, b), w)
    assert (np.diff(w) >= 0).all()
    assert_same(eigh(a[7], b[7]).eigenvectors, v[7])

    bound = 20 * n * np.finfo(dtype).eps
    a, b, v = (x.astype(np.clongdouble) for x in (a, b, v))
    assert (norm(a @ v - b @ v * w[:, None, :]) <= bound * norm(a) * norm(v)).all()
    assert (norm(v.conj().mT @ b @ v - np.eye(n)) <= bound).all()


@every_dtype
def test_it_is_scipy_but_for_the_phases(rng, dtype):
    a, b = definite(rng, 2, 5, dtype)
    w, v = scipy.linalg.eigh(a, b)
    anchors = v[np.abs(v).argmax(axis=0), range(5)]
    got = eigh(a, b=b)
    assert not np.asarray(got.eigenvectors)[np.abs(v).argmax(axis=0), range(5)].imag.any()
    for ours, expected in zip(got, (w, v * np.abs(anchors) / anchors), strict=True):
        np.testing.assert_allclose(ours, expected, atol=200 * np.finfo(dtype).eps, strict=True)


def test_batches_broadcast_and_dtypes_are_promoted(rng):
    a, b = definite(rng, 3, 2, "float32")[:, None], definite(rng, 4, 2, "complex128")
    expected = eigh(*np.broadcast_arrays(a.astype(complex), b))
    mapped = lw.vmap(lw.vmap(eigh, (None, 0)), (0, None))(a[:, 0], b)
    for got in eigh(a, b), mapped:
        assert_same(got.eigenvectors, expected.eigenvectors)
    assert eigvalsh([[2, 0], [0, 12]], [[1, 0], [0, 4]]).tolist() == [2, 3]


def test_the_triangle_applies_to_both(rng):
    a, b = definite(rng, 2, 4, "complex128")
    unread = np.triu(np.full((4, 4), np.nan), 1)
    np.testing.assert_allclose(eigvalsh(a + unread, b + unread, UPLO="L"), eigvalsh(a, b), 1e-14)


def test_one_status_and_one_warning():
    good, skew, nan = np.eye(2), [[2, 1], [0, 2]], np.full((2, 2), np.nan)
    cases = [
        (good, good, Status.OK),
        (good, [[1, 2], [2, 1]], Status.NOT_POSITIVE_DEFINITE),
        (skew, 0 * good, Status.NOT_POSITIVE_DEFINITE),
        (nan, skew, Status.NOT_FINITE),
        (good, nan, Status.NOT_FINITE),
        (skew, good, Status.NOT_HERMITIAN),
        (good, skew, Status.NOT_HERMITIAN),
    ]
    a, b, expected = map(np.array, zip(*cases, strict=True))
    results, status = eigh(a, b, with_status=True)
    assert status.tolist() == expected.tolist()
    for part in map(np.asarray, results):
        assert np.isnan(part[1:5]).all()
        assert np.isfinite(part[[0, 5, 6]]).all()
    with pytest.warns(lw.LinAlgWarning, match="eigh: 6 of 7 .* 1, is NOT_POSITIVE_DEF") as caught:
        eigh(a, b)
    assert len(caught) == 1


@pytest.mark.parametrize("shape", [(0, 3, 3), (4, 0, 0)])
def test_empty_input(shape):
    for f in eigh, lw.vmap(eigh):
        assert [x.shape for x in f(np.zeros(shape), np.zeros(shape))] == [shape[:2], shape]


@pytest.mark.parametrize(
    ("a", "b", "complaint"),
    [
        ((2, 2), (3, 3), "a and b must be of one size"),
        ((3, 3), (2, 3), "the last two axes must be square"),
        ((2, 2), (2,), "needs at least 2 axes"),
        ((2, 3, 3), (4, 3, 3), "the leading axes .* do not broadcast"),
    ],
)
def test_shapes_that_do_not_fit(a, b, complaint):
    with pytest.raises(ValueError, match=f"eigvalsh: {complaint}"):
        eigvalsh(np.ones(a), np.ones(b))
