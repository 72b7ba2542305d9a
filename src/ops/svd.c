/* The singular value decomposition. */
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"

extern const primitive svd_primitive;

static void svd_shape(lw_scope *s, call *c) {
    if (!decomposition_begin(s, c)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    lw_dim m = core_shape(c, 0)[0], n = core_shape(c, 0)[1], k = dim_min(s, m, n);
    declare_result(s, c, 1, dtype_real_part(dtype), 1, &k);
    if (c->primitive->result_count == 2) return;
    bool full = ((const decomposition_attributes *)c->attributes)->full_matrices;
    declare_result(s, c, 2, dtype, 2, (lw_dim[]){m, full ? m : k});
    declare_result(s, c, 3, dtype, 2, (lw_dim[]){full ? n : k, n});
}

/* One side of the decomposition. For the left one, A V = U diag(s), and the right one is the same
 * for A^H. */
typedef struct {
    lw_array *basis;   /* U, with any extra columns */
    lw_array *vectors; /* its first k columns */
    lw_array *image;   /* dA V */
    lw_array *m;       /* U^H dA V */
} side;

static side side_of(lw_scope *s, lw_array *basis, lw_dim k) {
    return (side){.basis = basis, .vectors = slice_axis(s, basis, basis->rank - 1, 0, k, 1)};
}

/* The vectors turn among themselves by `spin`. On the longer side they also tilt out of their span,
 * by (I - U U^H) dA V r(s). Extra columns are any basis of what is left, so like tied vectors they
 * do not turn among themselves, and move just enough to stay orthogonal. */
static lw_array *basis_tangent(lw_scope *s, side u, lw_array *spin, lw_array *reciprocals) {
    lw_array *turn = full_matmul(s, u.vectors, spin);
    if (!scope_ok(s)) return poison;
    int last = u.basis->rank - 1;
    lw_dim k = u.vectors->shape[last], extra_count = dim_subtract(s, u.basis->shape[last], k);
    if (dim_compare(s, u.basis->shape[last - 1], DIM_AT_MOST, k) == YES) return turn;

    lw_array *outside = lw_subtract(s, u.image, full_matmul(s, u.vectors, u.m));
    lw_array *tilt = lw_multiply(s, outside, reciprocals), *du = lw_add(s, turn, tilt);
    if (extra_count == 0) return du;
    lw_array *extra = slice_axis(s, u.basis, last, k, extra_count, 1);
    lw_array *overlap = full_matmul(s, adjoint(s, tilt), extra);
    lw_array *d_extra = full_matmul(s, u.vectors, lw_negative(s, overlap));
    return lw_concat(s, 2, (lw_array *[]){du, d_extra}, -1);
}

/* The n of tie_width. Rounding errors grow like the square root of the longer side, and its whole
 * length would tie values that are far apart. */
static lw_array *effective_size(lw_scope *s, lw_dim m, lw_dim n) {
    return lw_maximum(s, size_value(s, dim_min(s, m, n), LW_FLOAT64),
                      lw_sqrt(s, size_value(s, dim_max(s, m, n), LW_FLOAT64)));
}

/* Takes out the change in the phases of the right vectors. Their partners on the left follow. */
static void keep_phases(lw_scope *s, side u, side v, lw_array **du, lw_array **dv) {
    lw_array *drift = phase_drift(s, v.basis, *dv);
    *dv = lw_subtract(s, *dv, lw_multiply(s, v.basis, drift));
    if (!scope_ok(s)) return;
    lw_array *partners = lw_eye(s, drift->dtype, drift->shape[drift->rank - 1],
                                u.basis->shape[u.basis->rank - 1], 0);
    *du = lw_subtract(s, *du, lw_multiply(s, u.basis, full_matmul(s, drift, partners)));
}

/* With M = U^H dA V, ds = Re diag(M). Within their spans dU = U (S + K) and dV = V (S - K), where
 * S = r(s[j] - s[i]) o herm(M) and K = r(s[j] + s[i]) o skew(M). Dividing by the two factors of
 * s[j]^2 - s[i]^2 in turn keeps K, and so U V^H, exact at a tie. */
static void svd_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                    lw_array **result_tangents) {
    lw_dim m = core_shape(c, 0)[0], n = core_shape(c, 0)[1], k = dim_min(s, m, n);
    lw_array *factors[3], *sound = decomposition_factors(s, c, &svd_primitive, factors);
    side u = side_of(s, cleared(s, sound, 2, factors[1]), k);
    side v = side_of(s, adjoint(s, cleared(s, sound, 2, factors[2])), k);
    lw_array *da = tainted(s, sound, 2, tangents[0]);
    u.image = full_matmul(s, da, v.vectors);
    result_tangents[1] = tainted(s, sound, 1, lw_real(s, column_products(s, u.vectors, u.image)));
    if (c->primitive != &svd_primitive) return;

    v.image = full_matmul(s, adjoint(s, da), u.vectors);
    u.m = full_matmul(s, adjoint(s, u.vectors), u.image);
    v.m = adjoint(s, u.m);
    lw_array *values = cleared(s, sound, 1, factors[0]), *row = as_row(s, values);
    lw_array *width = tie_width(s, values, effective_size(s, m, n));
    lw_array *sums = lw_add(s, row, as_column(s, values)), *hermitian = hermitian_part(s, u.m);
    lw_array *together = lw_multiply(s, reciprocal_gaps(s, values, width), hermitian);
    lw_array *apart =
        lw_multiply(s, reciprocal_beyond(s, sums, width), lw_subtract(s, u.m, hermitian));

    lw_array *reciprocals = reciprocal_beyond(s, row, width);
    lw_array *du = basis_tangent(s, u, lw_add(s, together, apart), reciprocals);
    lw_array *dv = basis_tangent(s, v, lw_subtract(s, together, apart), reciprocals);
    if (dtype_is(da->dtype, KIND_COMPLEX)) keep_phases(s, u, v, &du, &dv);
    result_tangents[2] = tainted(s, sound, 2, du);
    result_tangents[3] = tainted(s, sound, 2, adjoint(s, dv));
}

const primitive svd_primitive = {DECOMPOSITION("svd", LANE_SVD, 3, svd_shape, svd_jvp)};
const primitive svdvals_primitive = {DECOMPOSITION("svdvals", LANE_SVD, 1, svd_shape, svd_jvp)};

lw_svd_result lw_svd(lw_scope *s, lw_array *a, bool full_matrices,
                     const lw_linalg_options *options) {
    lw_array *factors[3];
    decompose(s, &svd_primitive, a, full_matrices, options, factors);
    return (lw_svd_result){.s = factors[0], .u = factors[1], .vh = factors[2]};
}

lw_array *lw_svdvals(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *values;
    decompose(s, &svdvals_primitive, a, false, options, &values);
    return values;
}
