/* Extending arrays past their edges, one axis after another. */
#include "lanewise/extras.h"
#include "ops/ops.h"
#include "ops/unchanged.h"

/* The elements of an axis that stand at these positions outside it. A reflection repeats after
 * going there and back. */
static lw_array *folded(lw_scope *s, lw_array *positions, lw_dim length, lw_pad_mode mode) {
    lw_array *size = size_value(s, length, LW_INT64), *one = lw_int(s, 1);
    if (mode == LW_PAD_WRAP) return lw_remainder(s, positions, size);
    lw_array *last = lw_subtract(s, size, one);
    if (mode == LW_PAD_EDGE) return lw_clip(s, positions, lw_int(s, 0), last);
    lw_array *mirror = lw_add(s, last, mode == LW_PAD_REFLECT ? last : size);
    lw_array *phase =
        lw_remainder(s, positions, mode == LW_PAD_REFLECT ? mirror : lw_add(s, mirror, one));
    return lw_minimum(s, phase, lw_subtract(s, mirror, phase));
}

static lw_array *copied_margin(lw_scope *s, lw_array *x, int axis, lw_dim start, lw_dim width,
                               lw_pad_mode mode) {
    if (!require(s, "pad", dim_min(s, width, 1), DIM_AT_MOST, x->shape[axis]))
        scope_fail(s, LW_ERROR_VALUE,
                   "pad: axis %d is empty, so it has nothing to repeat; use the mode 'constant'",
                   axis);
    lw_array *positions = lw_add(s, iota(s, width), size_value(s, start, LW_INT64));
    return lw_take(s, x, folded(s, positions, x->shape[axis], mode), axis);
}

static lw_array *constant_margin(lw_scope *s, const lw_array *x, int axis, lw_dim width,
                                 lw_array *value) {
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, x->rank, x->shape);
    shape[axis] = width;
    return lw_broadcast_to(s, value, x->rank, shape);
}

/* A pair for each axis. */
static lw_array *constants(lw_scope *s, const lw_array *x, lw_array *values) {
    if (!values) values = lw_int(s, 0);
    if (!array_check(s, "pad", values)) return poison;
    lw_dim pairs[LW_MAX_RANK] = {x->rank, 2};
    int rank = 2;
    if (!broadcast_into(s, "pad", &rank, pairs, values->rank, values->shape) || rank > 2 ||
        pairs[0] != x->rank)
        scope_fail(s, LW_ERROR_VALUE,
                   "pad: constants of shape %s do not suit shape %s; give one, a pair, or a pair "
                   "for each axis",
                   array_shape_phrase(values).chars, array_shape_phrase(x).chars);
    return lw_broadcast_to(s, promote(s, "pad", values, x->dtype), 2, pairs);
}

static void check_widths(lw_scope *s, const lw_array *x, int axis_count, const lw_dim *widths) {
    if (axis_count != x->rank || (axis_count > 0 && !widths))
        scope_fail(s, LW_ERROR_VALUE, "pad: shape %s needs widths for each of its axes",
                   array_shape_phrase(x).chars);
    for (int i = 0; widths && i < axis_count && scope_ok(s); i++)
        if (!require(s, "pad", 0, DIM_AT_MOST, widths[i]))
            scope_fail(s, LW_ERROR_VALUE,
                       "pad: the widths %s include a negative one; crop by slicing",
                       shape_phrase(axis_count, widths).chars);
}

lw_array *lw_pad(lw_scope *s, lw_array *x, int axis_count, const lw_dim *before,
                 const lw_dim *after, lw_pad_mode mode, lw_array *values) {
    if (!array_check(s, "pad", x)) return poison;
    check_widths(s, x, axis_count, before);
    check_widths(s, x, axis_count, after);
    if ((unsigned)mode > LW_PAD_WRAP)
        scope_fail(s, LW_ERROR_VALUE, "pad: %d is not a mode", (int)mode);
    if (mode == LW_PAD_CONSTANT)
        values = constants(s, x, values);
    else if (values)
        scope_fail(s, LW_ERROR_VALUE, "pad: only the mode 'constant' takes values; leave them out");

    for (int axis = 0; axis < axis_count && scope_ok(s); axis++) {
        lw_dim widths[] = {before[axis], after[axis]};
        lw_dim starts[] = {dim_subtract(s, 0, before[axis]), x->shape[axis]};
        if (widths[0] == 0 && widths[1] == 0) continue;
        lw_array *margins[2];
        for (int side = 0; side < 2; side++)
            margins[side] =
                mode == LW_PAD_CONSTANT
                    ? constant_margin(s, x, axis, widths[side],
                                      lw_select(s, lw_select(s, values, 0, axis), 0, side))
                    : copied_margin(s, x, axis, starts[side], widths[side], mode);
        x = lw_concat(s, 3, (lw_array *[]){margins[0], x, margins[1]}, axis);
    }
    return unchanged(s, x);
}
