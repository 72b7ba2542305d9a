"""What the tests of linear systems share."""

import numpy as np

from lanewise import linalg


def assert_exact(got, expected):
    """To 20 eps of the largest result."""
    got = np.asarray(got)
    assert got.shape == np.shape(expected)
    largest = np.nanmax(np.abs(expected))
    np.testing.assert_allclose(got, expected, rtol=0, atol=20 * np.finfo(got.dtype).eps * largest)


# Each takes square matrices and right-hand sides, and returns a result and a status.
FALLIBLE = {
    "solve": lambda a, b: linalg.solve(a, b, with_status=True),
    "solve_triangular": lambda a, b: linalg.solve_triangular(a, b, with_status=True),
    "cho_solve": lambda a, b: linalg.cho_solve((a, True), b, with_status=True),
    "lu_solve": lambda a, b: linalg.lu_solve(
        linalg.lu_factor(a, with_status=True)[0], b, with_status=True
    ),
    "lstsq": lambda a, b: linalg.lstsq(a, b, with_status=True),
    "matrix_power": lambda a, b: linalg.matrix_power(a, -3, with_status=True),
    "matrix_norm": lambda a, b: linalg.matrix_norm(a, ord=2, with_status=True),
    **{
        name: lambda a, b, name=name: getattr(linalg, name)(a, with_status=True)
        for name in [
            "inv",
            "cholesky",
            "lu",
            "lu_factor",
            "det",
            "slogdet",
            "qr",
            "pinv",
            "matrix_rank",
        ]
    },
}


def normal_arrays(rng, is_complex):
    """A function from a shape to a random array."""
    unit = 1j if is_complex else 0
    return lambda *shape: rng.standard_normal(shape) + unit * rng.standard_normal(shape)
