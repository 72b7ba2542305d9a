/* The inverse. */
#include "kernels/linalg/system_variants.h"
#include "ops/containment.h"
#include "ops/elimination.h"

/* dX = -X dA X. An inverse that overflowed is treated like one that failed. */
static void inv_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                    lw_array **result_tangents) {
    lw_array *sound = lw_all(s, lw_isfinite(s, c->results[1]), 2, (int[]){-2, -1}, false);
    lw_array *x = cleared(s, sound, 2, c->results[1]);
    lw_array *x_da = full_matmul(s, x, tainted(s, sound, 2, tangents[0]));
    result_tangents[1] = tainted(s, sound, 2, full_matmul(s, x_da, lw_negative(s, x)));
}

const primitive inv_primitive = {
    ELIMINATION("inv", LANE_SOLVE, SOLVE_INVERSE, 1, square_result_shape, inv_jvp)};

lw_array *lw_inv(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *inverse;
    decompose(s, &inv_primitive, a, false, options, &inverse);
    return inverse;
}
