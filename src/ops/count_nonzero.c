#include "ops/ops.h"

lw_array *lw_count_nonzero(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                           bool keepdims) {
    if (array_check(s, "count_nonzero", x))
        axes_resolve(s, "count_nonzero", axis_count, axes, x->rank);
    return lw_sum(s, lw_astype(s, x, LW_BOOL), axis_count, axes, keepdims);
}
