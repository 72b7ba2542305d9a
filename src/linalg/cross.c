/* Cross products and diagonals. */
#include "linalg/system.h"
#include "ops/diagonal.h"

static void split_in_three(lw_scope *s, lw_array *x, int axis, lw_array **parts) {
    axis = axis_resolve(s, "cross", axis, x->rank);
    if (scope_ok(s) && !require(s, "cross", x->shape[axis], DIM_EQUAL, 3))
        scope_fail(s, LW_ERROR_VALUE, "cross: axis %d of the shape %s must have size 3", axis,
                   array_shape_phrase(x).chars);
    for (int i = 0; i < 3; i++) parts[i] = lw_squeeze(s, slice_axis(s, x, axis, i, 1, 1), 1, &axis);
}

lw_array *lw_cross(lw_scope *s, lw_array *x, lw_array *y, int axis) {
    if (!arrays_check(s, "cross", 2, (lw_array *[]){x, y})) return poison;
    lw_dtype dtype = common_dtype(2, (lw_array *[]){x, y});
    dtype_check(s, "cross", dtype, KINDS_NUMBER);
    lw_array *u[3], *v[3], *w[3];
    split_in_three(s, promote(s, "cross", x, dtype_computed(dtype)), axis, u);
    split_in_three(s, promote(s, "cross", y, dtype_computed(dtype)), axis, v);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        w[i] = lw_subtract(s, lw_multiply(s, u[j], v[k]), lw_multiply(s, u[k], v[j]));
    }
    return promote(s, "cross", lw_stack(s, 3, w, axis), dtype);
}

lw_array *lw_diagonal(lw_scope *s, lw_array *a, int64_t offset) {
    return matrix_check(s, "diagonal", a) ? diagonal_of(s, a, offset, -2, -1) : poison;
}
