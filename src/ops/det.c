/* Determinants. The gradient of one is the matrix of cofactors, which is a primitive of its own
 * since det(A) A^-T would not do for a singular matrix. */
#include "kernels/linalg/system_variants.h"
#include "lanewise/searching.h"
#include "ops/containment.h"
#include "ops/diagonal.h"
#include "ops/elimination.h"
#include "ops/perturbation.h"
#include "ops/status.h"
#include "ops/unchanged.h"

extern const primitive cofactors_primitive;

static void det_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    declare_result(s, c, 1, dtype, 0, NULL);
    if (c->primitive->result_count > 2) declare_result(s, c, 2, dtype_real_part(dtype), 0, NULL);
}

/* The sum of da o slopes. A slope that is NaN shows only where da is not zero. */
static lw_array *change_along(lw_scope *s, lw_array *da, lw_array *slopes) {
    return lw_sum(s, multiply_nonzero(s, da, slopes), 2, (int[]){-2, -1}, false);
}

static void det_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                    lw_array **result_tangents) {
    lw_array *cofactors[2];
    apply_into(s, &cofactors_primitive, c->attributes, 1, c->operands, cofactors);
    result_tangents[1] = change_along(s, tangents[0], cofactors[1]);
}

/* d log det = trace(A^-1 dA), whose imaginary part turns the sign. */
static void slogdet_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                        lw_array **result_tangents) {
    lw_array *status, *inverse = lw_inv(s, c->operands[0], STATUS_INTO(&status));
    lw_array *change = change_along(s, tangents[0], lw_matrix_transpose(s, inverse));
    result_tangents[2] = lw_real(s, change);
    if (!dtype_is(change->dtype, KIND_COMPLEX)) return;
    lw_array *turned = lw_multiply(s, c->results[1], lw_complex(s, 0, 1));
    result_tangents[1] = multiply_nonzero(s, lw_imag(s, change), turned);
}

/* Entry (i, j) is the product of all the values but those at i and at j. */
static lw_array *products_without_pairs(lw_scope *s, lw_array *values, lw_array *diagonal,
                                        lw_dim n) {
    lw_array *rows = lw_where(s, diagonal, lw_int(s, 1), as_row(s, values));
    lw_array *sides[2];
    for (int i = 0; i < 2; i++) {
        lw_array *running = lw_cumulative_prod(s, lw_flip(s, rows, i, (int[]){-1}), -1, true);
        sides[i] = lw_flip(s, slice_axis(s, running, running->rank - 1, 0, n, 1), i, (int[]){-1});
    }
    return lw_multiply(s, sides[0], sides[1]);
}

/* The cofactors of U S V^H are det(U V^H) conj(U) C V^T, where C are those of S. Along
 * M = U^H dA V, these change by -p[i][j] M[j][i] beside the diagonal, and by the sum of
 * p[i][j] M[j][j] over the other j on it. Nothing is divided, so this too holds at any rank. */
static void cofactors_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                          lw_array **result_tangents) {
    lw_dim n = core_shape(c, 0)[0];
    lw_array *status, *unused;
    lw_svd_result f = lw_svd(s, c->operands[0], false, STATUS_INTO(&status));
    lw_array *sound = status_is_ok(s, status), *diagonal = lw_eye(s, LW_BOOL, n, n, 0);
    lw_array *u = cleared(s, sound, 2, f.u), *vh = cleared(s, sound, 2, f.vh);
    lw_array *phase = lw_det(s, full_matmul(s, u, vh), STATUS_INTO(&unused));
    lw_array *p = products_without_pairs(s, cleared(s, sound, 1, f.s), diagonal, n);
    p = lw_multiply(s, lw_where(s, diagonal, lw_int(s, 0), p),
                    insert_axes(s, phase, phase->rank, 2));

    lw_array *da_v = full_matmul(s, tainted(s, sound, 2, tangents[0]), adjoint(s, vh));
    lw_array *m = full_matmul(s, adjoint(s, u), da_v);
    lw_array *on = full_matmul(s, p, as_column(s, diagonal_of(s, m, 0, -2, -1)));
    lw_array *beside = lw_multiply(s, lw_negative(s, p), lw_matrix_transpose(s, m));
    lw_array *dc = full_matmul(s, conjugate(s, u), lw_where(s, diagonal, on, beside));
    result_tangents[1] = tainted(s, sound, 2, full_matmul(s, dc, conjugate(s, vh)));
}

const primitive det_primitive = {ELIMINATION("det", LANE_DET, DET_VALUE, 1, det_shape, det_jvp)};
const primitive slogdet_primitive = {
    ELIMINATION("slogdet", LANE_DET, DET_LOGARITHM, 2, det_shape, slogdet_jvp)};
const primitive cofactors_primitive = {
    ELIMINATION("cofactors", LANE_DET, DET_COFACTORS, 1, square_result_shape, cofactors_jvp)};

lw_array *lw_det(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *determinant;
    decompose(s, &det_primitive, a, false, options, &determinant);
    return determinant;
}

lw_slogdet_result lw_slogdet(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *results[2];
    decompose(s, &slogdet_primitive, a, false, options, results);
    return (lw_slogdet_result){results[0], results[1]};
}
