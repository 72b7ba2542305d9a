/* The Hermitian eigenproblem. */
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"

extern const primitive eigh_primitive;

static void eigh_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    declare_result(s, c, 1, dtype_real_part(dtype), 1, &n);
    if (c->primitive->result_count > 2) declare_result(s, c, 2, dtype, 2, (lw_dim[]){n, n});
}

/* With M = V^H dA V, dw = diag(M) and dV = V (r(w[j] - w[i]) o M), which keeps unit lengths. */
static void eigh_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                     lw_array **result_tangents) {
    lw_array *factors[2], *sound = decomposition_factors(s, c, &eigh_primitive, factors);
    lw_array *v = cleared(s, sound, 2, factors[1]);
    int64_t triangle = ((const decomposition_attributes *)c->attributes)->triangle;
    lw_array *da_v =
        full_matmul(s, hermitian_read(s, tainted(s, sound, 2, tangents[0]), triangle), v);
    result_tangents[1] = tainted(s, sound, 1, lw_real(s, column_products(s, v, da_v)));
    if (c->primitive != &eigh_primitive) return;

    lw_array *w = cleared(s, sound, 1, factors[0]);
    lw_array *width = tie_width(s, w, size_value(s, core_shape(c, 0)[0], LW_FLOAT64));
    lw_array *m = full_matmul(s, adjoint(s, v), da_v);
    lw_array *dv = full_matmul(s, v, lw_multiply(s, reciprocal_gaps(s, w, width), m));
    if (dtype_is(v->dtype, KIND_COMPLEX))
        dv = lw_subtract(s, dv, lw_multiply(s, v, phase_drift(s, v, dv)));
    result_tangents[2] = tainted(s, sound, 2, dv);
}

const primitive eigh_primitive = {DECOMPOSITION("eigh", LANE_EIGH, 2, eigh_shape, eigh_jvp)};
const primitive eigvalsh_primitive = {
    DECOMPOSITION("eigvalsh", LANE_EIGH, 1, eigh_shape, eigh_jvp)};

lw_eig_result lw_eigh(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *factors[2];
    decompose(s, &eigh_primitive, a, false, options, factors);
    return (lw_eig_result){factors[0], factors[1]};
}

lw_array *lw_eigvalsh(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *values;
    decompose(s, &eigvalsh_primitive, a, false, options, &values);
    return values;
}
