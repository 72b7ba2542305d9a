/* Cutting an axis into parts. */
#include "ops/split.h"

#include "lanewise/extras.h"
#include "lanewise/symbolic.h"

/* Slices would do, but N symbolic starts hold N^2 / 2 terms. So a long split is one node, which
 * holds the lengths, and adds them up when it runs. */
enum { MOST_SYMBOLIC_SLICES = 8 };

typedef struct {
    int64_t core_rank; /* the cut axis is the first of the core */
    dim_list lengths;
} split_attributes;

static int part_count(const void *attributes) {
    return ((const split_attributes *)attributes)->lengths.count;
}

static int split_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const split_attributes *)attributes)->core_rank;
}

static void split_shape(lw_scope *s, call *c) {
    const split_attributes *split = c->attributes;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, (int)split->core_rank, core_shape(c, 0));
    for (int i = 0; i < split->lengths.count; i++) {
        shape[0] = split->lengths.items[i];
        declare_result(s, c, i, c->operands[0]->dtype, (int)split->core_rank, shape);
    }
}

static void slice_in_turn(lw_scope *s, lw_array *x, int axis, dim_list lengths, lw_array **parts) {
    lw_dim start = 0;
    for (int i = 0; i < lengths.count; start = dim_add(s, start, lengths.items[i++]))
        parts[i] = slice_axis(s, x, axis, start, lengths.items[i], 1);
}

static void split_perform(lw_scope *s, const call *c) {
    slice_in_turn(s, c->operands[0], c->batch_rank,
                  ((const split_attributes *)c->attributes)->lengths, c->results);
}

static void split_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    array_list parts = list_new(s, part_count(c->attributes));
    for (int i = 0; i < parts.count; i++) parts.items[i] = or_zeros(s, g[i], c->results[i]);
    out[0] = lw_concat(s, parts.count, parts.items, c->batch_rank);
}

const primitive split_primitive = {
    .name = "split",
    .operand_count = 1,
    .result_count = ANY_COUNT,
    .result_count_of = part_count,
    .attributes = SCHEMA(split_attributes, FIELD(split_attributes, core_rank, FIELD_INTEGER),
                         FIELD(split_attributes, lengths, FIELD_DIMS)),
    .core_rank_of = split_core_rank,
    .shape = split_shape,
    .precision = PRECISION_WIDEST,
    .flags = PERFORMS_ANYWHERE,
    .perform = split_perform,
    .jvp = linear_jvp,
    .transpose = split_transpose,
};

void split_axis(lw_scope *s, lw_array *x, int axis, int count, const lw_dim *lengths,
                lw_array **parts) {
    if (count > MOST_SYMBOLIC_SLICES && shape_is_symbolic(count, lengths))
        apply_into(s, &split_primitive, &(split_attributes){x->rank - axis, {count, lengths}}, 1,
                   &x, parts);
    else
        slice_in_turn(s, x, axis, (dim_list){count, lengths}, parts);
}

/* Returns whether `parts` can be written. */
static bool check_arguments(lw_scope *s, const lw_array *x, int *axis, int count,
                            lw_array **parts) {
    if (count < 1) scope_fail(s, LW_ERROR_VALUE, "split: needs at least one part, not %d", count);
    if (!parts) scope_fail(s, LW_ERROR_VALUE, "split: `parts` is NULL; give room for the results");
    if (array_check(s, "split", x)) *axis = axis_resolve(s, "split", *axis, x->rank);
    return parts != NULL;
}

static void fail_to_add_up(lw_scope *s, const lw_array *x, int axis, lw_dim total) {
    scope_fail(s, LW_ERROR_VALUE,
               "split: the lengths add up to %s, which does not suit axis %d of shape %s",
               dim_phrase(total).chars, axis, array_shape_phrase(x).chars);
}

void split_with_rest(lw_scope *s, lw_array *x, int axis, int count, lw_dim *lengths,
                     lw_array **parts) {
    if (!check_arguments(s, x, &axis, count, parts) || !scope_ok(s)) return;
    lw_dim total = dim_sum(s, count - 1, lengths);
    if (!require(s, "split", total, DIM_AT_MOST, x->shape[axis])) fail_to_add_up(s, x, axis, total);
    lengths[count - 1] = dim_subtract(s, x->shape[axis], total);
    split_axis(s, x, axis, count, lengths, parts);
}

void lw_split_by_dims(lw_scope *s, lw_array *x, int axis, int count, const lw_dim *lengths,
                      lw_array **parts) {
    if (!check_arguments(s, x, &axis, count, parts)) return;
    lw_dim total = lw_dim_sum(s, count, lengths);
    for (int i = 0; i < count && scope_ok(s); i++)
        if (!require(s, "split", 0, DIM_AT_MOST, lengths[i]))
            scope_fail(s, LW_ERROR_VALUE, "split: length %d is negative: %s", i,
                       dim_phrase(lengths[i]).chars);
    if (scope_ok(s) && !require(s, "split", total, DIM_EQUAL, x->shape[axis]))
        fail_to_add_up(s, x, axis, total);
    if (scope_ok(s)) split_axis(s, x, axis, count, lengths, parts);
    for (int i = 0; !scope_ok(s) && i < count; i++) parts[i] = poison;
}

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
    if (!check_arguments(s, x, &axis, count, parts)) return;
    if (scope_ok(s) && !positions) split_evenly(s, x, axis, count, parts);
    for (int i = 0; positions && i < count; i++)
        parts[i] = lw_slice(s, x, axis, i > 0 ? positions[i - 1] : LW_OPEN_END,
                            i < count - 1 ? positions[i] : LW_OPEN_END, 1);
    for (int i = 0; !scope_ok(s) && i < count; i++) parts[i] = poison;
}
