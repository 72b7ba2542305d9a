/* The QR factorisation, of an m x n matrix with k = min(m, n) reflectors. */
#include "lanewise/linear_systems.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/solve.h"
#include "ops/status.h"

extern const primitive qr_primitive;

static void qr_shape(lw_scope *s, call *c) {
    if (!decomposition_begin(s, c)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    lw_dim m = core_shape(c, 0)[0], n = core_shape(c, 0)[1];
    bool full = ((const decomposition_attributes *)c->attributes)->full_matrices;
    lw_dim inner = full ? m : dim_min(s, m, n);
    declare_result(s, c, 1, dtype, 2, (lw_dim[]){inner, n});
    if (c->primitive == &qr_primitive) declare_result(s, c, 2, dtype, 2, (lw_dim[]){m, inner});
}

/* The skew-Hermitian matrix that leaves of x an upper triangle with a real diagonal. */
static lw_array *skew_completion(lw_scope *s, lw_array *x) {
    lw_array *twice = lw_add(s, lw_tril(s, x, 0), lw_tril(s, x, -1));
    return lw_multiply(s, skew_from_lower(s, twice), lw_float(s, 0.5));
}

/* The tangent of the extra columns Q2 of a complete Q, given that of the first k, Q1.
 *
 * With E the first k columns of I, a product of k reflectors is I - W S^-1 W^H, for W = E - Q1 and
 * S = W^H E. So Q2 is the rest of I - W Y, where S Y = W^H. With T = Q2^H dQ1, it follows that
 * Q2^H dQ2 = T Y - Y^H T^H - Y^H Q1^H dQ1 Y. Where a reflector is the identity, S is singular and Q
 * jumps. That turn is then left out, which is still exact for whatever depends only on the span. */
static lw_array *extra_columns_tangent(lw_scope *s, lw_array *q, lw_array *dq, lw_dim m, lw_dim k) {
    lw_dim count = dim_subtract(s, m, k);
    lw_array *first = first_columns(s, q, k), *extra = slice_axis(s, q, q->rank - 1, k, count, 1);
    lw_array *wh = adjoint(s, lw_subtract(s, lw_eye(s, q->dtype, m, k, 0), first));
    lw_array *y =
        solve_system(s, first_columns(s, wh, k), slice_axis(s, wh, q->rank - 1, k, count, 1)).x;
    y = cleared(s, lw_all(s, lw_isfinite(s, y), 2, (int[]){-2, -1}, false), 2, y);

    lw_array *tilt = full_matmul(s, adjoint(s, extra), dq);
    lw_array *spin = full_matmul(s, adjoint(s, first), dq);
    lw_array *across = full_matmul(s, tilt, y);
    lw_array *turn = lw_subtract(s, across, adjoint(s, across));
    turn = lw_subtract(s, turn, full_matmul(s, adjoint(s, y), full_matmul(s, spin, y)));
    return lw_subtract(s, full_matmul(s, extra, turn), full_matmul(s, first, adjoint(s, tilt)));
}

/* In the first k columns, Q^H dA R^-1 = Q^H dQ + dR R^-1: a skew-Hermitian matrix and an upper
 * triangular one. A zero on the diagonal of R leaves no derivative. */
static void qr_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                   lw_array **result_tangents) {
    lw_dim m = core_shape(c, 0)[0], n = core_shape(c, 0)[1], k = dim_min(s, m, n);
    lw_array *factors[2];
    decomposition_factors(s, c, &qr_primitive, factors);
    lw_array *sound = has_regular_diagonal(s, factors[0]);
    lw_array *basis = cleared(s, sound, 2, factors[1]), *q = first_columns(s, basis, k);
    lw_array *r = or_identity(s, sound, first_rows(s, factors[0], k));
    lw_array *da = tainted(s, sound, 2, tangents[0]);
    lw_array *x =
        divide_by_triangle(s, first_columns(s, da, k), first_columns(s, r, k), upper_form);
    lw_array *inside = full_matmul(s, adjoint(s, q), x), *spin = skew_completion(s, inside);
    lw_array *dr = lw_subtract(s, full_matmul(s, adjoint(s, q), da), full_matmul(s, spin, r));
    dr = lw_triu(s, dr, 0);
    if (c->primitive == &qr_primitive) {
        lw_array *dq = lw_add(s, x, full_matmul(s, q, lw_subtract(s, spin, inside)));
        if (scope_ok(s) && basis->shape[basis->rank - 1] != k) {
            dq = lw_concat(s, 2, (lw_array *[]){dq, extra_columns_tangent(s, basis, dq, m, k)}, -1);
            dr = full_matmul(s, lw_eye(s, dr->dtype, m, k, 0), dr);
        }
        result_tangents[2] = tainted(s, sound, 2, dq);
    }
    result_tangents[1] = tainted(s, sound, 2, dr);
}

const primitive qr_primitive = {DECOMPOSITION("qr", LANE_QR, 2, qr_shape, qr_jvp)};
const primitive qr_r_primitive = {DECOMPOSITION("qr_r", LANE_QR, 1, qr_shape, qr_jvp)};

lw_qr_result lw_qr(lw_scope *s, lw_array *a, lw_qr_mode mode, const lw_linalg_options *options) {
    if ((unsigned)mode > LW_QR_R_ONLY)
        scope_fail(s, LW_ERROR_VALUE, "qr: %d is not an lw_qr_mode", (int)mode);
    /* Messages speak of qr, whichever primitive does the work. */
    bool r_alone = mode == LW_QR_R_ONLY && array_check(s, "qr", a) && a->rank >= 2;
    lw_array *status = poison, *factors[2] = {NULL, NULL};
    lw_linalg_options inner = divert_status(s, "qr", options, &status);
    decompose(s, r_alone ? &qr_r_primitive : &qr_primitive, a, mode == LW_QR_COMPLETE, &inner,
              factors);
    deliver_status(s, "qr", options, status);
    return (lw_qr_result){.r = factors[0], .q = factors[1]};
}
