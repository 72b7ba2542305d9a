"""Seeded families of matrices that are hard on a decomposition.

A family takes a generator, a size, and whether the result must be symmetric, and returns one
float64 matrix. Families that ignore the flag have their upper triangle mirrored.
"""

from functools import partial

import numpy as np


def _orthogonal(rng, n):
    return np.linalg.qr(rng.standard_normal((n, n)))[0]


def _with_spectrum(rng, values, symmetric):
    """The values are eigenvalues if symmetric, and otherwise by chance those or singular values."""
    left = _orthogonal(rng, len(values))
    right = left if symmetric or rng.random() < 0.5 else _orthogonal(rng, len(values))
    return (left * values) @ right.T


def _noise(rng, n):
    return 10 ** rng.uniform(-18, -3) * rng.standard_normal((n, n))


def dense(rng, n, symmetric):
    return rng.standard_normal((n, n))


def zero(rng, n, symmetric):
    return np.zeros((n, n))


def identity(rng, n, symmetric):
    return np.eye(n)


def sparse_integers(rng, n, symmetric):
    return rng.integers(-2, 3, (n, n)) * (rng.random((n, n)) < rng.uniform(0.1, 0.7)) * 1.0


def rank_deficient(rng, n, symmetric):
    shape = (n, rng.integers(1, max(n, 2)))
    factors = rng.standard_normal((2, *shape))
    left, right = np.round(2 * factors) if rng.random() < 0.5 else factors
    return left @ (left if symmetric else right).T


def repeated(rng, n, symmetric):
    return _with_spectrum(rng, rng.choice([-1.0, 0.0, 1.0, 2.0], n), symmetric)


def clustered(rng, n, symmetric):
    return _with_spectrum(rng, 1 + _noise(rng, n)[0], symmetric)


def geometric(rng, n, symmetric):
    return _with_spectrum(rng, np.logspace(0, -rng.uniform(1, 20), n), symmetric)


def graded_down(rng, n, symmetric):
    grades = np.logspace(0, -rng.uniform(1, 20), n)
    band = 1 if rng.random() < 0.5 else n
    return np.triu(np.tril(dense(rng, n, symmetric), band), -band) * np.outer(grades, grades)


def graded_up(rng, n, symmetric):
    return graded_down(rng, n, symmetric)[::-1, ::-1]


def wilkinson(rng, n, symmetric):
    return np.diag(np.abs(np.arange(n) - (n - 1) / 2)) + np.eye(n, k=1) + np.eye(n, k=-1)


def glued_wilkinson(rng, n, symmetric):
    size = rng.integers(2, max(n // 2, 2) + 1)
    a = np.kron(np.eye(-(-n // size)), wilkinson(rng, size, symmetric))[:n, :n]
    joints = np.arange(size, n, size)
    a[joints, joints - 1] = a[joints - 1, joints] = 10 ** rng.uniform(-16, -2)
    return a


def jordan(rng, n, symmetric):
    """As it is, transposed, or in a rotated basis."""
    a = rng.choice([0.0, 1.0, -3.0]) * np.eye(n) + np.eye(n, k=1)
    q = _orthogonal(rng, n)
    return (a, a.T, q @ a @ q.T)[rng.integers(3)]


def companion(rng, n, symmetric):
    roots = (rng.standard_normal(n), rng.integers(-2, 3, n), 10 ** rng.uniform(-3, 1, n))
    a = np.eye(n, k=-1)
    a[0] = -np.poly(roots[rng.integers(3)])[1:]
    return a


def permutation(rng, n, symmetric):
    order = np.roll(np.arange(n), 1) if rng.random() < 0.3 else rng.permutation(n)
    return np.eye(n)[order]


def noisy_permutation(rng, n, symmetric):
    return permutation(rng, n, symmetric) + _noise(rng, n)


def hadamard(rng, n, symmetric):
    """Sylvester's, cut down to size."""
    a = np.ones((1, 1))
    while len(a) < n:
        a = np.block([[a, a], [a, -a]])
    return a[:n, :n]


def skew(rng, n, symmetric):
    """A zero diagonal leaves an off-diagonal entry nothing to be small beside."""
    a = (dense, sparse_integers)[rng.integers(2)](rng, n, symmetric)
    return a - a.T


def coupled_oscillators(rng, n, symmetric):
    """Two pairs of eigenvalues so close that the usual shifts of the QR iteration miss both."""
    small = 10 ** rng.uniform(-15, 0)
    link = np.sqrt(small) * 10 ** rng.uniform(-5, 0)
    normal = [[0, 1, 0, 0], [-1, 0, small, 0], [0, -small, 0, 1], [0, 0, -1, 0]]
    lopsided = [[0, small, 0, link], [-1, 0, -link, 0], [0, -link, 0, 1], [0, 0, -small, 0]]
    return np.kron(np.eye(-(-n // 4)), (normal, lopsided)[rng.integers(2)])[:n, :n]


def badly_scaled(rng, n, symmetric):
    rows, columns = 10 ** rng.uniform(-15, 15, (2, n))
    return dense(rng, n, symmetric) * np.outer(rows, rows if symmetric else columns)


FAMILIES = (
    dense, zero, identity, sparse_integers, rank_deficient, repeated, clustered, geometric,
    graded_down, graded_up, wilkinson, glued_wilkinson, jordan, companion, permutation,
    noisy_permutation, hadamard, skew, coupled_oscillators, badly_scaled,
)  # fmt: skip


def _complex_member(family, rng, n, symmetric):
    """By chance a real one, one with other phases, or the two parts drawn on their own."""
    a = family(rng, n, symmetric)
    phases = np.exp(2j * np.pi * rng.random(n + 1))
    turned = a * np.outer(phases[:n], phases[:n].conj()) * (1 if symmetric else phases[n])
    return (a + 0j, turned, a + 1j * family(rng, n, symmetric))[rng.integers(3)]


def mixed_batch(shape, dtype, *, each, symmetric=False, seed=0):
    """Returns a shuffled batch of matrices, and the name of the family of each.

    It has `each` members of every family, all at three scales: with the largest entry near 1, near
    tiny / eps and near max * eps. A rectangular matrix is the corner of a square one.
    """
    rng = np.random.default_rng([seed, *shape])
    is_complex = np.dtype(dtype).kind == "c"
    draws = [partial(_complex_member, family) if is_complex else family for family in FAMILIES]
    members = np.array([draw(rng, max(shape), symmetric) for draw in draws for _ in range(each)])
    members = members[:, : shape[0], : shape[1]]
    if symmetric:
        upper = np.triu(members, 1)
        members = upper + upper.conj().mT + members.real * np.eye(*shape)
    _, exponents = np.frexp(np.abs(members).max(axis=(1, 2), keepdims=True))
    members = members * np.ldexp(1.0, -exponents)

    info = np.finfo(dtype)
    scales = (1.0, float(info.tiny / info.eps), float(info.max * info.eps))
    batch = np.concatenate([members * scale for scale in scales]).astype(dtype)
    names = np.tile(np.repeat([family.__name__ for family in FAMILIES], each), len(scales))
    order = rng.permutation(len(batch))
    return batch[order], names[order]
