/* The general eigenproblem. */
#include "ops/decomposition.h"

static void eig_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    lw_dtype dtype = dtype_complex(c->operands[0]->dtype);
    declare_result(s, c, 1, dtype, 1, &n);
    if (c->primitive->result_count > 2) declare_result(s, c, 2, dtype, 2, (lw_dim[]){n, n});
}

const primitive eig_primitive = {DECOMPOSITION("eig", LANE_EIG, 2, eig_shape)};
const primitive eigvals_primitive = {DECOMPOSITION("eigvals", LANE_EIGVALS, 1, eig_shape)};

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
