/* The general eigenproblem. */
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/solve.h"

extern const primitive eig_primitive;

static void eig_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    lw_dtype dtype = dtype_complex(c->operands[0]->dtype);
    declare_result(s, c, 1, dtype, 1, &n);
    if (c->primitive->result_count > 2) declare_result(s, c, 2, dtype, 2, (lw_dim[]){n, n});
}

/* With M = V^-1 dA V, dw = diag(M) and dV = V (r(w[j] - w[i]) o M), less the multiple of each
 * vector that would change its length or its phase. A matrix whose V has no inverse has no
 * derivative, and is treated like one that failed. */
static void eig_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                    lw_array **result_tangents) {
    lw_dim n = core_shape(c, 0)[0];
    lw_array *factors[2];
    decomposition_factors(s, c, &eig_primitive, factors);
    lw_array *inverse = solve_system(s, factors[1], lw_eye(s, factors[1]->dtype, n, n, 0)).x;
    lw_array *sound = lw_all(s, lw_isfinite(s, inverse), 2, (int[]){-2, -1}, false);
    inverse = cleared(s, sound, 2, inverse);

    lw_array *v = cleared(s, sound, 2, factors[1]);
    lw_array *da_v = lw_matmul(s, tainted(s, sound, 2, tangents[0]), v);
    result_tangents[1] = tainted(s, sound, 1, column_products(s, adjoint(s, inverse), da_v));
    if (c->primitive != &eig_primitive) return;

    lw_array *w = cleared(s, sound, 1, factors[0]);
    lw_array *width = tie_width(s, w, size_value(s, n, LW_FLOAT64));
    lw_array *m = lw_matmul(s, inverse, da_v);
    lw_array *dv = lw_matmul(s, v, lw_multiply(s, reciprocal_gaps(s, w, width), m));
    lw_array *growth = as_row(s, lw_real(s, column_products(s, v, dv)));
    dv = lw_subtract(s, dv, lw_multiply(s, v, lw_add(s, growth, phase_drift(s, v, dv))));
    result_tangents[2] = tainted(s, sound, 2, dv);
}

const primitive eig_primitive = {DECOMPOSITION("eig", LANE_EIG, 2, eig_shape, eig_jvp)};
const primitive eigvals_primitive = {DECOMPOSITION("eigvals", LANE_EIG, 1, eig_shape, eig_jvp)};

lw_eig_result lw_eig(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *factors[2];
    decompose(s, &eig_primitive, a, false, options, factors);
    return (lw_eig_result){factors[0], factors[1]};
}

lw_array *lw_eigvals(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *values;
    decompose(s, &eigvals_primitive, a, false, options, &values);
    return values;
}
