/* Composites of slices along one axis. */
#include <inttypes.h>

#include "ops/unchanged.h"

void lw_unstack(lw_scope *s, lw_array *x, int axis, int64_t count, lw_array **results) {
    if (array_check(s, "unstack", x)) axis = axis_resolve(s, "unstack", axis, x->rank);
    if (scope_ok(s) && (count < 0 || (count > 0 && !results) ||
                        !require(s, "unstack", x->shape[axis], DIM_EQUAL, count)))
        scope_fail(s, LW_ERROR_VALUE, "unstack: axis %d of shape %s needs room for %s results",
                   axis, array_shape_phrase(x).chars, dim_phrase(x->shape[axis]).chars);
    for (int64_t i = 0; results && i < count; i++) results[i] = lw_select(s, x, axis, i);
}

static lw_array *roll_axis(lw_scope *s, lw_array *x, int axis, lw_dim shift) {
    if (!scope_ok(s)) return poison;
    lw_dim size = x->shape[axis], moved = dim_remainder(s, shift, dim_max(s, size, 1));
    if (moved == 0) return x;
    lw_dim kept = dim_subtract(s, size, moved);
    lw_array *parts[] = {slice_axis(s, x, axis, kept, moved, 1),
                         slice_axis(s, x, axis, 0, kept, 1)};
    return lw_concat(s, 2, parts, axis);
}

lw_array *lw_roll(lw_scope *s, lw_array *x, int axis_count, const int *axes, const lw_dim *shifts) {
    if (axis_count < LW_ALL_AXES || (axis_count > 0 && !axes) || (axis_count != 0 && !shifts))
        scope_fail(s, LW_ERROR_VALUE, "roll: no lists of %d axes and shifts were given",
                   axis_count);
    if (!array_check(s, "roll", x)) return poison;
    if (axis_count == LW_ALL_AXES) {
        lw_array *flat = lw_reshape(s, x, 1, (lw_dim[]){-1});
        x = lw_reshape(s, roll_axis(s, flat, 0, shifts[0]), x->rank, x->shape);
    }
    for (int i = 0; i < axis_count; i++)
        x = roll_axis(s, x, axis_resolve(s, "roll", axes[i], x->rank), shifts[i]);
    return unchanged(s, x);
}

/* What goes before or after `x`. A scalar stands for one slice. */
static lw_array *border(lw_scope *s, const lw_array *x, int axis, lw_array *given, lw_dtype dtype) {
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, x->rank, x->shape);
    shape[axis] = 1;
    bool fits = given->rank == 0 || given->rank == x->rank;
    for (int i = 0; fits && i < given->rank; i++)
        fits = i == axis || require(s, "diff", given->shape[i], DIM_EQUAL, shape[i]);
    if (!fits)
        scope_fail(s, LW_ERROR_VALUE, "diff: shapes %s and %s must agree except on axis %d",
                   array_shape_phrase(x).chars, array_shape_phrase(given).chars, axis);
    given = promote(s, "diff", given, dtype);
    return given->rank == 0 ? lw_broadcast_to(s, given, x->rank, shape) : given;
}

static lw_array *with_borders(lw_scope *s, lw_array *x, int axis, lw_array *before,
                              lw_array *after) {
    lw_array *parts[3];
    int count = 0;
    if (before) parts[count++] = before;
    parts[count++] = x;
    if (after) parts[count++] = after;
    if (count == 1 || !arrays_check(s, "diff", count, parts)) return x;
    lw_dtype dtype = common_dtype(count, parts);
    for (int i = 0; i < count; i++) parts[i] = border(s, x, axis, parts[i], dtype);
    return lw_concat(s, count, parts, axis);
}

lw_array *lw_diff(lw_scope *s, lw_array *x, int axis, int64_t order, lw_array *before,
                  lw_array *after) {
    if (order < 0)
        scope_fail(s, LW_ERROR_VALUE, "diff: the order must be at least 0, not %" PRId64, order);
    if (array_check(s, "diff", x)) axis = axis_resolve(s, "diff", axis, x->rank);
    if (!scope_ok(s)) return poison;
    x = with_borders(s, x, axis, before, after);
    size_t mark = lw_scope_mark(s);
    for (int64_t i = 0; i < order && scope_ok(s) && x->shape[axis] != 0; i++) {
        lw_dim length = dim_max(s, dim_add(s, x->shape[axis], -1), 0);
        lw_array *earlier = slice_axis(s, x, axis, 0, length, 1);
        lw_array *later = slice_axis(s, x, axis, dim_min(s, x->shape[axis], 1), length, 1);
        x = (x->dtype == LW_BOOL ? lw_not_equal : lw_subtract)(s, later, earlier);
        lw_scope_rewind(s, mark, &x, 1);
    }
    return unchanged(s, x);
}
