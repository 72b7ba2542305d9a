"""Random inputs for each function of linear algebra, and checks of what it returns."""

from typing import Any

import numpy as np

CHECKED_ELEMENTS = 20_000  # from each end of a batch


def make_inputs(name: str, count: int, n: int, dtype: str) -> list[Any]:
    rng = np.random.default_rng(n)

    def normal(*core: int) -> Any:
        x = rng.standard_normal((count, *core))
        if np.dtype(dtype).kind == "c":
            x = x + 1j * rng.standard_normal(x.shape)
        return x.astype(dtype)

    if name == "roots":
        return [normal(n + 1)]
    a = normal(n, n)
    if name in ("matmul", "solve"):
        return [a, normal(n, n if name == "matmul" else 1)]
    if name in ("eigh", "eigvalsh"):
        return [a + a.conj().mT]
    if name == "cholesky":
        return [a @ a.conj().mT / n + np.eye(n, dtype=dtype)]
    return [a]


def _largest(x: Any) -> Any:
    return abs(x).reshape(len(x), -1).max(axis=1)


def _product_error(left: Any, right: Any, wanted: Any) -> Any:
    return _largest(left @ right - wanted) / _largest(abs(left) @ abs(right))


def _eigenpair_error(a: Any, values: Any, vectors: Any) -> Any:
    length_error = _largest(np.linalg.norm(vectors, axis=1) - 1)
    return _product_error(a, vectors, vectors * values[:, None]) + length_error


def _eigenvalue_error(a: Any, values: Any) -> Any:
    """Sums of their powers are traces. These hold however sensitive each eigenvalue is."""
    size = np.linalg.norm(a, axis=(1, 2))
    a, values = a / size[:, None, None], values / size[:, None]
    powers = [a, a @ a, a @ a @ a]
    return sum(
        abs((values**k).sum(axis=1) - np.trace(power, axis1=1, axis2=2)) / k
        for k, power in enumerate(powers, 1)
    )


def _qr_error(a: Any, q: Any, r: Any) -> Any:
    orthogonality = _largest(q.conj().mT @ q - np.eye(q.shape[-1]))
    return _product_error(q, np.triu(r), a) + orthogonality


def _slogdet_error(a: Any, sign: Any, logarithm: Any) -> Any:
    true = np.linalg.slogdet(a)
    error = abs(sign - true.sign) + abs(logarithm - true.logabsdet)
    return error / (np.linalg.cond(a, 1).real + abs(logarithm))


def _expm_error(a: Any, result: Any) -> Any:
    term = total = np.eye(a.shape[-1])
    for k in range(1, 60):
        term = term @ a / k
        total = total + term
    return _largest(result - total) / np.exp(np.linalg.norm(a, 2, axis=(1, 2)))


def _roots_error(coefficients: Any, roots: Any) -> Any:
    powers = roots[:, :, None] ** np.arange(roots.shape[1], -1, -1)
    terms = powers * coefficients[:, None]
    sum_error = abs(roots.sum(axis=1) + coefficients[:, 1] / coefficients[:, 0]) / _largest(roots)
    return _largest(terms.sum(axis=2) / abs(terms).sum(axis=2)) + sum_error


# From the inputs and the results, the relative error of each item.
ERRORS = {
    "cholesky": lambda a, factor: _product_error(np.tril(factor), factor.conj().mT, a),
    "eig": _eigenpair_error,
    "eigh": _eigenpair_error,
    "eigvals": _eigenvalue_error,
    "eigvalsh": _eigenvalue_error,
    "expm": _expm_error,
    "inv": lambda a, x: _product_error(a, x, np.eye(a.shape[-1])),
    "matmul": _product_error,
    "qr": _qr_error,
    "roots": _roots_error,
    "slogdet": _slogdet_error,
    "solve": lambda a, b, x: _product_error(a, x, b),
    "svd": lambda a, u, s, vh: _product_error(u * s[:, None], vh, a),
    "svdvals": lambda a, s: _eigenvalue_error(a.conj().mT @ a, s**2),
}


def check(name: str, inputs: list[Any], result: Any) -> None:
    first = inputs[0]
    count = min(len(first), 1 + CHECKED_ELEMENTS // first[0].size)
    chosen = np.unique(np.r_[:count, len(first) - count : len(first)])
    arrays = [*inputs, *(result if isinstance(result, tuple) else [result])]
    error = ERRORS[name](*(np.asarray(x)[chosen].astype(np.complex128) for x in arrays)).max()
    if not error < 20 * first.shape[-1] * np.finfo(first.dtype).eps:
        raise SystemExit(f"{name} of {first.shape} {first.dtype} is wrong by {error}")
