"""Backward errors of decompositions, in the 1-norm and in units of n * eps.

Each function takes a batch and its factors, works in a wider type, and returns for each matrix the
largest of its ratios. A ratio of 0 / 0 is 0, and NaN in a factor gives NaN.
"""

import numpy as np


def _widen(x):
    x = np.asarray(x)
    wide = np.float64 if np.finfo(x.dtype).bits == 32 else np.longdouble
    return x.astype(np.promote_types(x.dtype, wide))


def _norm(x):
    return np.abs(x).sum(axis=-2).max(axis=-1, initial=0)


def _ratio(residual, size, n, dtype):
    error = _norm(residual)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = error / size / (n * np.finfo(dtype).eps)
    return np.where(error == 0, 0, ratio).astype(np.float64)


def _orthogonality(q, dtype):
    return _ratio(np.eye(q.shape[-1]) - q.conj().mT @ q, 1, q.shape[-2], dtype)


def eig(a, values, vectors):
    wide, w, v = map(_widen, (a, values, vectors))
    return _ratio(wide @ v - v * w[..., None, :], _norm(wide) * _norm(v), a.shape[-1], a.dtype)


def eigh(a, values, vectors):
    wide, w, v = map(_widen, (a, values, vectors))
    residual = wide - (v * w[..., None, :]) @ v.conj().mT
    return np.maximum(
        _ratio(residual, _norm(wide), max(a.shape[-2:]), a.dtype), _orthogonality(v, a.dtype)
    )


def svd(a, left, values, right):
    wide, u, s, vh = map(_widen, (a, left, values, right))
    k = s.shape[-1]
    residual = wide - (u[..., :k] * s[..., None, :]) @ vh[..., :k, :]
    bases = np.maximum(_orthogonality(u, a.dtype), _orthogonality(vh.conj().mT, a.dtype))
    return np.maximum(_ratio(residual, _norm(wide), max(a.shape[-2:]), a.dtype), bases)


def schur(a, form, basis):
    wide, t, z = map(_widen, (a, form, basis))
    residual = wide - z @ t @ z.conj().mT
    return np.maximum(
        _ratio(residual, _norm(wide), a.shape[-1], a.dtype), _orthogonality(z, a.dtype)
    )


hessenberg = schur


def solve(a, b, x):
    a, b, wide = map(_widen, (a, b, x))
    return _ratio(b - a @ wide, _norm(a) * _norm(wide), a.shape[-1], x.dtype)
