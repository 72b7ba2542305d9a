/* The symmetric eigenproblem. */
#include "ops/decomposition.h"

static void eigh_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    declare_result(s, c, 1, dtype_real_part(dtype), 1, &n);
    if (c->primitive->result_count > 2) declare_result(s, c, 2, dtype, 2, (lw_dim[]){n, n});
}

const primitive eigh_primitive = {DECOMPOSITION("eigh", LANE_EIGH, 2, eigh_shape)};
const primitive eigvalsh_primitive = {DECOMPOSITION("eigvalsh", LANE_EIGVALSH, 1, eigh_shape)};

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
