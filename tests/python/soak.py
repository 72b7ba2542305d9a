"""A million hard matrices of each type through each decomposition. It takes many minutes.

None may fail to converge. In each family, 99% of the backward errors must be below 20, and all
below 50.
"""

import argparse
from collections import defaultdict

import numpy as np

import backward_errors
from families import FAMILIES, mixed_batch
from lanewise.linalg import Status
from test_systems_accuracy import adjoint, attempt, gram, product_error, right_hand_sides

# Each size, and its share of the matrices. Small ones meet the most special cases in a given time.
SHARES = {2: 0.15, 3: 0.25, 4: 0.25, 5: 0.12, 6: 0.1, 8: 0.1, 11: 0.02, 16: 0.009, 32: 0.001}
SCALES = 3
BATCH_ELEMENTS = 200_000


def spectral(name, **options):
    def judge(a):
        *factors, status = attempt(name, a, **options)
        return getattr(backward_errors, name)(a, *factors), status != Status.OK

    return judge


def balanced_eig(a):
    """Balancing may spoil the residuals of hard matrices, so this asks only for convergence."""
    return np.zeros(len(a)), attempt("eigvals", a)[-1] != Status.OK


def qr(a):
    q, r, status = attempt("qr", a)
    orthogonality = backward_errors._orthogonality(q, a.dtype)
    return np.maximum(product_error(a, q, r), orthogonality), status != Status.OK


def lu(a):
    p, lower, upper, status = attempt("lu", a)
    return product_error(a, p.astype(a.dtype) @ lower, upper), status != Status.OK


def solve(a):
    b = right_hand_sides(a)
    x, status = attempt("solve", a, b)
    judged = np.isfinite(x).all(axis=(1, 2))
    errors = np.zeros(len(a))
    errors[judged] = backward_errors.solve(a[judged], b[judged], x[judged])
    return errors, ~np.isin(status, [Status.OK, Status.SINGULAR])


def cholesky(a):
    h = gram(a)
    factor, status = attempt("cholesky", h)
    ok = status == Status.OK
    errors = np.zeros(len(a))
    errors[ok] = product_error(h[ok], factor[ok], adjoint(factor[ok]))
    return errors, ~np.isin(status, [Status.OK, Status.NOT_POSITIVE_DEFINITE])


# Each judge gives every matrix's backward error, and whether it failed.
ON_SYMMETRIC = {"eigh": spectral("eigh")}
ON_ANY = {
    "svd": spectral("svd"),
    "eig": spectral("eig", balance=False),
    "eig, balanced": balanced_eig,
    "schur": spectral("schur"),
    "qr": qr,
    "lu": lu,
    "solve": solve,
    "cholesky": cholesky,
}


def batches(total, dtype, symmetric):
    for n, share in SHARES.items():
        left = int(np.ceil(total * share / (SCALES * len(FAMILIES))))
        most = max(1, BATCH_ELEMENTS // (n * n * SCALES * len(FAMILIES)))
        for start in range(0, left, most):
            each = min(most, left - start)
            yield mixed_batch((n, n), dtype, each=each, symmetric=symmetric, seed=1 + start)


def soak(judges, matrices):
    """For each judge, the errors, failures and families of all the matrices."""
    parts = defaultdict(list)
    for a, families in matrices:
        for name, judge in judges.items():
            parts[name].append((*judge(a), families))
    return {name: map(np.concatenate, zip(*rows, strict=True)) for name, rows in parts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument(
        "dtypes", nargs="*", default=["float32", "float64", "complex64", "complex128"]
    )
    arguments = parser.parse_args()
    print("| decomposition | dtype | matrices | failed | worst error | in | least share below 20 |")
    passed = True
    for dtype in arguments.dtypes:
        for judges in (ON_SYMMETRIC, ON_ANY):
            matrices = batches(arguments.count, dtype, judges is ON_SYMMETRIC)
            for name, (errors, failed, families) in soak(judges, matrices).items():
                share = min(np.mean(errors[families == f.__name__] < 20) for f in FAMILIES)
                worst = errors.argmax()
                row = (
                    name,
                    dtype,
                    len(errors),
                    failed.sum(),
                    f"{errors[worst]:.1f}",
                    families[worst],
                )
                print("|", " | ".join(map(str, row)), f"| {share:.5f} |", flush=True)
                passed &= not failed.any() and errors[worst] < 50 and share >= 0.99
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
