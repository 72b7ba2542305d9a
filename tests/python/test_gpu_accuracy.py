"""The tests of accuracy and of hard cases once more, with every matrix on a GPU."""

import functools

import pytest

import lanewise as lw
from test_accuracy import *  # noqa: F403
from test_systems_accuracy import (  # noqa: F401
    test_hard_families,
    test_hard_rectangles,
    test_least_squares_fits_diffusion_tensors,
)
from test_systems_accuracy import test_lapack_hard_matrices as test_hard_systems  # noqa: F401
from test_systems_accuracy import test_matrices_from_applications as test_real_systems  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:matrices of more than 64")
del TestALargeMatrix  # noqa: F821  (it would go back to the CPU)

FUNCTIONS = """cho_solve cholesky det eig eigh eigvals eigvalsh hessenberg inv lstsq lu lu_factor
lu_solve matmul qr schur slogdet solve solve_triangular svd svdvals"""


def moved(gpu, first):
    """Factors come as a tuple."""
    if isinstance(first, tuple):
        return moved(gpu, first[0]), *first[1:]
    return lw.asarray(first, device=gpu)


def run_on(gpu, f, first, *others, **options):
    result = f(moved(gpu, first), *others, **options)
    assert gpu in {leaf.block_until_ready().device for leaf in lw.tree.leaves(result)}
    return result


@pytest.fixture(autouse=True)
def lane_kernels(gpu, monkeypatch):
    for name in FUNCTIONS.split():
        monkeypatch.setattr(
            lw.linalg, name, functools.partial(run_on, gpu, getattr(lw.linalg, name))
        )
