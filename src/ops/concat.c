/* Joining arrays. */
#include "ops/split.h"

typedef struct {
    int64_t core_rank; /* the joined axis is the first of the core */
} concat_attributes;

static int concat_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const concat_attributes *)attributes)->core_rank;
}

static void fail_to_join(lw_scope *s, lw_array *const *arrays, int index, int axis) {
    scope_fail(s, LW_ERROR_VALUE,
               "concat: arrays 0 and %d have shapes %s and %s, which must agree except on axis %d",
               index, array_shape_phrase(arrays[0]).chars, array_shape_phrase(arrays[index]).chars,
               axis);
}

static void concat_shape(lw_scope *s, call *c) {
    int core_rank = concat_core_rank(c->attributes, 0);
    if (core_rank < 1 || c->operand_count < 1) {
        scope_fail(s, LW_ERROR_VALUE, "concat: there is nothing to join");
        return;
    }
    lw_dim *lengths = scope_allocate(s, c->operand_count, sizeof *lengths), shape[LW_MAX_RANK];
    if (!lengths || !require_dtypes(s, c, 0, KINDS_ALL)) return;
    shape_copy(shape, core_rank, core_shape(c, 0));
    for (int i = 0; i < c->operand_count; i++) {
        lengths[i] = core_shape(c, i)[0];
        if (!require_equal(s, "concat", core_rank - 1, shape + 1, core_shape(c, i) + 1))
            fail_to_join(s, c->operands, i, c->batch_rank);
    }
    shape[0] = dim_sum(s, c->operand_count, lengths);
    declare_result(s, c, 0, c->operands[0]->dtype, core_rank, shape);
}

static void concat_lower(lw_scope *s, const call *c, region *r) {
    region_step joining = {.kind = STEP_CONCAT, .input_count = c->operand_count, .output_count = 1};
    region_add(s, r, joining, r->inputs, r->outputs);
}

static void concat_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    lw_dim *lengths = scope_allocate(s, c->operand_count, sizeof *lengths);
    if (!lengths) return;
    for (int i = 0; i < c->operand_count; i++) lengths[i] = core_shape(c, i)[0];
    split_axis(s, g[0], c->batch_rank, c->operand_count, lengths, out);
    for (int i = 0; i < c->operand_count; i++)
        if (!is_linear(c->operands[i])) out[i] = NULL;
}

const primitive concat_primitive = {
    .name = "concat",
    .operand_count = ANY_COUNT,
    .result_count = 1,
    .attributes = SCHEMA(concat_attributes, FIELD(concat_attributes, core_rank, FIELD_INTEGER)),
    .core_rank_of = concat_core_rank,
    .shape = concat_shape,
    .precision = PRECISION_WIDEST,
    .lower = concat_lower,
    .jvp = linear_jvp,
    .transpose = concat_transpose,
};

/* The operands in their common dtype, in a list that belongs to the scope; or NULL. */
static lw_array **promote_all(lw_scope *s, const char *operation, int count,
                              lw_array *const *arrays) {
    if (count < 1) scope_fail(s, LW_ERROR_VALUE, "%s: needs at least one array", operation);
    if (!arrays_check(s, operation, count, arrays)) return NULL;
    lw_dtype dtype = common_dtype(count, arrays);
    lw_array **promoted = scope_allocate(s, count, sizeof(lw_array *));
    for (int i = 0; promoted && i < count; i++)
        promoted[i] = promote(s, operation, arrays[i], dtype);
    return scope_ok(s) ? promoted : NULL;
}

static lw_array *join(lw_scope *s, int count, lw_array **parts, int axis) {
    lw_array *result;
    apply_into(s, &concat_primitive, &(concat_attributes){parts[0]->rank - axis}, count, parts,
               &result);
    return result;
}

lw_array *lw_concat(lw_scope *s, int count, lw_array *const *arrays, int axis) {
    lw_array **parts = promote_all(s, "concat", count, arrays);
    if (!parts) return poison;
    axis = axis_resolve(s, "concat", axis, parts[0]->rank);
    /* The primitive would let the leading axes broadcast, which is for vmap and not for users. */
    for (int i = 1; i < count && scope_ok(s); i++)
        if (parts[i]->rank != parts[0]->rank ||
            !require_equal(s, "concat", axis, parts[0]->shape, parts[i]->shape))
            fail_to_join(s, parts, i, axis);
    return join(s, count, parts, axis);
}

lw_array *lw_stack(lw_scope *s, int count, lw_array *const *arrays, int axis) {
    lw_array **parts = promote_all(s, "stack", count, arrays);
    if (!parts) return poison;
    const lw_array *first = arrays[0];
    axis = axis_resolve(s, "stack", axis, first->rank + 1);
    for (int i = 0; i < count && scope_ok(s); i++) {
        if (parts[i]->rank != first->rank ||
            !require_equal(s, "stack", first->rank, first->shape, parts[i]->shape))
            scope_fail(s, LW_ERROR_VALUE, "stack: arrays 0 and %d have different shapes, %s and %s",
                       i, array_shape_phrase(first).chars, array_shape_phrase(parts[i]).chars);
        parts[i] = insert_axes(s, parts[i], axis, 1);
    }
    return join(s, count, parts, axis);
}
