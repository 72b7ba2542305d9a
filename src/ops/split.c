/* Cutting an axis into parts. */
#include "lanewise/extras.h"
#include "ops/ops.h"

static void split_evenly(lw_scope *s, lw_array *x, int axis, int count, lw_array **parts) {
    lw_dim length = dim_divide(s, x->shape[axis], count);
    if (!require(s, "split", dim_multiply(s, length, count), DIM_EQUAL, x->shape[axis]))
        scope_fail(s, LW_ERROR_VALUE,
                   "split: axis %d of shape %s does not divide into %d equal parts; give the "
                   "positions of the cuts instead",
                   axis, array_shape_phrase(x).chars, count);
    for (int i = 0; i < count && scope_ok(s); i++)
        parts[i] = slice_axis(s, x, axis, dim_multiply(s, length, i), length, 1);
}

void lw_split(lw_scope *s, lw_array *x, int axis, int count, const lw_dim *positions,
              lw_array **parts) {
    if (count < 1) scope_fail(s, LW_ERROR_VALUE, "split: needs at least one part, not %d", count);
    if (!parts) {
        scope_fail(s, LW_ERROR_VALUE, "split: `parts` is NULL; give room for the results");
        return;
    }
    if (array_check(s, "split", x)) axis = axis_resolve(s, "split", axis, x->rank);
    if (scope_ok(s) && !positions) split_evenly(s, x, axis, count, parts);
    for (int i = 0; positions && i < count; i++)
        parts[i] = lw_slice(s, x, axis, i > 0 ? positions[i - 1] : LW_OPEN_END,
                            i < count - 1 ? positions[i] : LW_OPEN_END, 1);
    for (int i = 0; !scope_ok(s) && i < count; i++) parts[i] = poison;
}
