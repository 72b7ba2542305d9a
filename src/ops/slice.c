/* Evenly spaced elements along one axis. */
#include <inttypes.h>

#include "base/checked.h"
#include "ops/ops.h"

/* No array is this long, so a longer step selects the same elements, and sums of steps fit. */
#define LONGEST_STEP (INT64_C(1) << 62)

typedef struct {
    int64_t core_rank; /* the sliced axis is the first of the core */
    lw_dim start, length;
    int64_t step;
} slice_attributes;

static int slice_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const slice_attributes *)attributes)->core_rank;
}

/* Composites clamp their slices, so what symbols leave open here needs no check of its own. An
 * empty slice passes these tests too. */
static bool may_be_inside(lw_scope *s, const slice_attributes *slice, lw_dim size) {
    lw_dim last =
        dim_add(s, slice->start, dim_multiply(s, dim_add(s, slice->length, -1), slice->step));
    lw_dim lowest = slice->step > 0 ? slice->start : last,
           highest = slice->step > 0 ? last : slice->start;
    return slice->step != 0 && dim_compare(s, 0, DIM_AT_MOST, slice->length) != NO &&
           dim_compare(s, 0, DIM_AT_MOST, lowest) != NO &&
           dim_compare(s, highest, DIM_AT_MOST, dim_add(s, size, -1)) != NO;
}

static void slice_shape(lw_scope *s, call *c) {
    const slice_attributes *slice = c->attributes;
    lw_dim shape[LW_MAX_RANK] = {0};
    shape_copy(shape, (int)slice->core_rank, core_shape(c, 0));
    if (slice->core_rank < 1 || !may_be_inside(s, slice, shape[0]))
        scope_fail(s, LW_ERROR_INDEX,
                   "slice: %s elements from %s by steps of %" PRId64 " leave axis %d of shape %s",
                   dim_phrase(slice->length).chars, dim_phrase(slice->start).chars, slice->step,
                   c->batch_rank, array_shape_phrase(c->operands[0]).chars);
    shape[0] = slice->length;
    declare_result(s, c, 0, c->operands[0]->dtype, (int)slice->core_rank, shape);
}

static bool slice_view(const call *c, const lw_array *x, lw_array *result) {
    const slice_attributes *slice = c->attributes;
    shape_copy(result->strides, x->rank, x->strides);
    result->data += slice->start * x->strides[c->batch_rank];
    if (slice->length > 1) result->strides[c->batch_rank] *= slice->step;
    return true;
}

static lw_array *zeros_along(lw_scope *s, const lw_array *like, int axis, lw_dim length) {
    lw_array *shell = array_new(s, like->dtype, like->rank, like->shape);
    if (scope_ok(s)) shell->shape[axis] = length;
    return zeros_view(s, shell);
}

/* `x` with step - 1 zeros after each element along the axis. */
static lw_array *spread_out(lw_scope *s, lw_array *x, int axis, int64_t step) {
    if (step == 1 || !scope_ok(s)) return x;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, x->rank, x->shape);
    shape[axis] = dim_multiply(s, shape[axis], step);
    lw_array *parts[2] = {insert_axes(s, x, axis + 1, 1)};
    parts[1] = zeros_along(s, parts[0], axis + 1, step - 1);
    return lw_reshape(s, lw_concat(s, 2, parts, axis + 1), x->rank, shape);
}

/* The cotangent goes where the elements came from, with zeros around it. A backward slice is a
 * forward one of the flipped axis. */
static void slice_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    const slice_attributes *slice = c->attributes;
    int axis = c->batch_rank;
    bool forward = slice->step > 0;
    lw_dim size = c->operands[0]->shape[axis];
    if (slice->length == 0) {
        /* Not NULL: a rank with an empty share must still reach the collectives before this. */
        out[0] = zeros_view(s, c->operands[0]);
        return;
    }
    int64_t step = slice->length == 1 ? 1 : forward ? slice->step : -slice->step;
    lw_dim before = forward ? slice->start : dim_subtract(s, dim_add(s, size, -1), slice->start);
    lw_dim room = dim_subtract(s, size, before);
    lw_dim used = dim_min(s, room, dim_multiply(s, slice->length, step));
    lw_array *parts[] = {zeros_along(s, g[0], axis, before),
                         slice_axis(s, spread_out(s, g[0], axis, step), axis, 0, used, 1),
                         zeros_along(s, g[0], axis, dim_subtract(s, room, used))};
    lw_array *whole = used == size ? parts[1] : lw_concat(s, 3, parts, axis);
    /* Symbols can hide that the three lengths add up. */
    whole = lw_reshape(s, whole, c->operands[0]->rank, c->operands[0]->shape);
    out[0] = forward ? whole : lw_flip(s, whole, 1, &axis);
}

const primitive slice_primitive = {
    .name = "slice",
    .operand_count = 1,
    .result_count = 1,
    .attributes = SCHEMA(slice_attributes, FIELD(slice_attributes, core_rank, FIELD_INTEGER),
                         FIELD(slice_attributes, start, FIELD_DIM),
                         FIELD(slice_attributes, length, FIELD_DIM),
                         FIELD(slice_attributes, step, FIELD_INTEGER)),
    .core_rank_of = slice_core_rank,
    .shape = slice_shape,
    .precision = PRECISION_WIDEST,
    .view = slice_view,
    .jvp = linear_jvp,
    .transpose = slice_transpose,
};

lw_array *slice_axis(lw_scope *s, lw_array *x, int axis, lw_dim start, lw_dim length,
                     int64_t step) {
    if (!scope_ok(s)) return poison;
    if (start == 0 && step == 1 && length == x->shape[axis]) return array_hold(s, x);
    return apply(s, &slice_primitive, &(slice_attributes){x->rank - axis, start, length, step}, &x);
}

/* A negative position counts from the end. */
static lw_dim from_front(lw_scope *s, lw_dim position, lw_dim size) {
    if (dim_compare(s, 0, DIM_AT_MOST, position) == YES) return position;
    if (dim_bounds(position).high < 0) return dim_add(s, position, size);
    lw_dim one_if_negative = dim_min(s, dim_max(s, dim_multiply(s, position, -1), 0), 1);
    return dim_add(s, position, dim_multiply(s, one_if_negative, size));
}

lw_array *lw_slice(lw_scope *s, lw_array *x, int axis, lw_dim start, lw_dim stop, int64_t step) {
    if (step == 0) scope_fail(s, LW_ERROR_VALUE, "slice: the step cannot be zero");
    if (array_check(s, "slice", x)) axis = axis_resolve(s, "slice", axis, x->rank);
    if (!scope_ok(s)) return poison;
    step = clamp(step, -LONGEST_STEP, LONGEST_STEP);

    /* Going backward, the ends lie in [-1, size - 1] rather than [0, size]. */
    bool forward = step > 0;
    lw_dim size = x->shape[axis], low = forward ? 0 : -1, high = dim_add(s, size, low);
    lw_dim ends[] = {start, stop};
    for (int i = 0; i < 2; i++) {
        bool is_lower = forward == (i == 0);
        if (ends[i] == LW_OPEN_END) {
            ends[i] = is_lower ? low : high;
            continue;
        }
        /* An end that overshoots the other way only makes the span negative. Leaving it gives
         * x[2:], x[1:-1] and x[:-2] one symbolic length. */
        lw_dim end = from_front(s, ends[i], size);
        if (!dim_is_symbolic(end) && !dim_is_symbolic(size)) end = clamp(end, low, high);
        ends[i] = is_lower ? dim_max(s, end, low) : dim_min(s, end, high);
    }
    lw_dim span = dim_subtract(s, ends[forward], ends[!forward]);
    lw_dim first = forward ? dim_min(s, ends[0], high) : dim_max(s, ends[0], low);
    lw_dim steps = dim_divide(s, dim_add(s, span, -1), forward ? step : -step);
    return slice_axis(s, x, axis, first, dim_max(s, dim_add(s, steps, 1), 0), step);
}

lw_array *lw_select(lw_scope *s, lw_array *x, int axis, lw_dim position) {
    if (array_check(s, "select", x)) axis = axis_resolve(s, "select", axis, x->rank);
    if (!scope_ok(s)) return poison;
    lw_dim start = from_front(s, position, x->shape[axis]);
    if (!require_of_index(s, "an index", 0, DIM_AT_MOST, start) ||
        !require_of_index(s, "an index", start, DIM_AT_MOST, dim_add(s, x->shape[axis], -1)))
        scope_fail(s, LW_ERROR_INDEX, "index %s is out of range for axis %d, of size %s",
                   dim_phrase(position).chars, axis, dim_phrase(x->shape[axis]).chars);
    return lw_squeeze(s, slice_axis(s, x, axis, start, 1, 1), 1, &axis);
}

lw_array *lw_flip(lw_scope *s, lw_array *x, int axis_count, const int *axes) {
    if (!array_check(s, "flip", x)) return poison;
    axis_set flipped = axes_resolve(s, "flip", axis_count, axes, x->rank);
    for (int i = 0; i < x->rank; i++)
        if (axis_set_has(flipped, i)) x = lw_slice(s, x, i, LW_OPEN_END, LW_OPEN_END, -1);
    return array_hold(s, x);
}
