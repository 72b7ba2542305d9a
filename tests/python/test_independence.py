"""Up to n = 16, the bits of a result depend on nothing but its own matrix.

Results are compared as bytes, so the signs of zeros and the payloads of NaNs count.
"""

import functools

import numpy as np
import pytest

import lanewise as lw
from families import mixed_batch

pytestmark = pytest.mark.usefixtures("isa")

SQUARES = ((2, 2), (3, 3), (4, 4), (7, 7), (16, 16))
CASES = [
    *((name, shape, {}) for name in ("eigh", "svd", "eig", "matmul") for shape in SQUARES),
    *((name, (6, 6), {}) for name in ("eigvalsh", "svdvals", "eigvals")),
    *((name, (6, 6), {"max_sweeps": 8}) for name in ("eigh", "svd", "eig")),
    ("schur", (9, 9), {}),
    ("hessenberg", (6, 6), {"calc_q": True}),
    ("svd", (3, 8), {}),
    ("svd", (9, 4), {"full_matrices": False}),
    ("eig", (9, 9), {"balance": False}),
]


def result_bytes(name, options, a):
    """One row of bytes for each matrix, with all of its results and its status."""
    if name == "matmul":
        parts = [lw.matmul(a, -np.sign(a))]
    else:
        result, status = getattr(lw.linalg, name)(a, with_status=True, **options)
        parts = [*result, status] if isinstance(result, tuple) else [result, status]
    return np.hstack(
        [np.ascontiguousarray(part).reshape(len(a), -1).view(np.uint8) for part in parts]
    )


@functools.cache
def matrices(shape, dtype, symmetric):
    """Sparse, tied and graded ones among them. Negating half gives those negative zeros."""
    a, _ = mixed_batch(shape, dtype, each=3, symmetric=symmetric, seed=1)
    a[::2] = -a[::2]
    return a


COMPLEX_CASES = [
    *((name, (n, n), {}) for name in ("eigh", "svd", "eig", "schur") for n in (2, 5)),
    ("eigvals", (16, 16), {}),
    ("eig", (6, 6), {"max_sweeps": 12}),
    ("svd", (3, 6), {}),
    ("hessenberg", (4, 4), {"calc_q": True}),
]


@pytest.fixture(
    params=[
        *((*case, dtype) for case in CASES for dtype in ("float32", "float64")),
        *((*case, dtype) for case in COMPLEX_CASES for dtype in ("complex64", "complex128")),
    ],
    ids=lambda case: "-".join(map(str, filter(None, case))),
)
def case(request):
    """A function from a batch to the bytes of its results, and a batch for it."""
    name, shape, options, dtype = request.param
    batch = matrices(shape, dtype, name in ("eigh", "eigvalsh"))
    return functools.partial(result_bytes, name, options), batch


def test_alone_as_in_a_batch(case):
    run, a = case
    np.testing.assert_array_equal(np.vstack([run(one[None]) for one in a]), run(a))


def test_at_any_position_and_beside_any_neighbours(case):
    run, a = case
    picks = np.random.default_rng(0).integers(len(a), size=5 * len(a) + 1)
    np.testing.assert_array_equal(run(a[picks]), run(a)[picks])


def test_beside_non_finite_neighbours(case):
    run, a = case
    spoiled = np.repeat(a, 2, axis=0)
    spoiled[1::4, 0, 0] = -np.nan
    spoiled[3::4, -1, -1] = np.inf
    results = run(spoiled)
    np.testing.assert_array_equal(results[::2], run(a))
    np.testing.assert_array_equal(results[1::2], run(spoiled[1::2]))


def test_on_any_number_of_threads(case, threads):
    run, a = case
    batch = np.tile(a, (1 + 100_000 // a.size, 1, 1))
    threads(1)
    expected = run(batch)
    for count in (2, 5):
        threads(count)
        np.testing.assert_array_equal(run(batch), expected)
