/* The singular value decomposition. */
#include "ops/decomposition.h"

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

const primitive svd_primitive = {DECOMPOSITION("svd", LANE_SVD, 3, svd_shape)};
const primitive svdvals_primitive = {DECOMPOSITION("svdvals", LANE_SVDVALS, 1, svd_shape)};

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
