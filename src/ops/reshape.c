/* The same elements in the same order, in another shape. */
#include "ops/ops.h"

typedef struct {
    int64_t core_rank;
    dim_list shape; /* of the result's core */
} reshape_attributes;

static int reshape_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const reshape_attributes *)attributes)->core_rank;
}

static void fail_to_reshape(lw_scope *s, const lw_array *x, int rank, const lw_dim *shape) {
    scope_fail(s, LW_ERROR_VALUE, "reshape: shape %s, with %s elements, cannot become %s",
               array_shape_phrase(x).chars, dim_phrase(shape_size(s, x->rank, x->shape)).chars,
               shape_phrase(rank, shape).chars);
}

static void reshape_shape(lw_scope *s, call *c) {
    const reshape_attributes *to = c->attributes;
    if (!shape_check(s, "reshape", to->shape.count, to->shape.items)) return;
    declare_result(s, c, 0, c->operands[0]->dtype, to->shape.count, to->shape.items);
    lw_dim before = shape_size(s, (int)to->core_rank, core_shape(c, 0));
    lw_dim after = shape_size(s, to->shape.count, to->shape.items);
    if (scope_ok(s) && !require(s, "reshape", before, DIM_EQUAL, after))
        fail_to_reshape(s, c->operands[0], c->results[0]->rank, c->results[0]->shape);
}

/* Each new axis must lie within one evenly spaced run of the old ones. */
static bool reshape_view(const call *c, const lw_array *x, lw_array *result) {
    layout_axis storage[LW_MAX_RANK];
    int first = c->batch_rank;
    layout_axis *run =
        layout_of(storage, x->rank - first, x->shape + first, x->strides + first).axes;
    for (int i = result->rank - 1; i >= first; i--) {
        int64_t size = result->shape[i];
        if (size > 1 && run->size == 1) run++;
        if (run->size % size != 0) return false;
        result->strides[i] = run->stride;
        *run = (layout_axis){run->size / size, run->stride * size};
    }
    return true;
}

static void reshape_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    out[0] = lw_reshape(s, g[0], c->operands[0]->rank, c->operands[0]->shape);
}

const primitive reshape_primitive = {
    .name = "reshape",
    .operand_count = 1,
    .result_count = 1,
    .attributes = SCHEMA(reshape_attributes, FIELD(reshape_attributes, core_rank, FIELD_INTEGER),
                         FIELD(reshape_attributes, shape, FIELD_DIMS)),
    .flags = VIEW_MAY_COPY,
    .core_rank_of = reshape_core_rank,
    .shape = reshape_shape,
    .precision = PRECISION_WIDEST,
    .view = reshape_view,
    .jvp = linear_jvp,
    .transpose = reshape_transpose,
};

/* Leading axes that stay as they are become the batch, if the rest have the same size. They need
 * not: (0, 2) may become (0, 3). */
static int unchanged_axes(lw_scope *s, const lw_array *x, int rank, const lw_dim *shape) {
    int count = 0;
    while (count < rank && count < x->rank && shape[count] == x->shape[count]) count++;
    bool rest_matches = shape_size(s, rank - count, shape + count) ==
                        shape_size(s, x->rank - count, x->shape + count);
    return rest_matches ? count : 0;
}

static lw_array *reshape(lw_scope *s, lw_array *x, int rank, const lw_dim *shape) {
    if (!shape_check(s, "reshape", rank, shape)) return poison;
    if (shape_equal(rank, shape, x->rank, x->shape)) return array_hold(s, x);
    int kept = unchanged_axes(s, x, rank, shape);
    reshape_attributes to = {x->rank - kept, {rank - kept, shape + kept}};
    return apply(s, &reshape_primitive, &to, &x);
}

/* Cancelling equal sizes first keeps the quotient exact where a size is a sum of symbols. */
static lw_dim missing_size(lw_scope *s, const lw_array *x, int rank, const lw_dim *shape,
                           int axis) {
    lw_dim sizes[LW_MAX_RANK], divisor = 1;
    shape_copy(sizes, x->rank, x->shape);
    for (int i = 0; i < rank; i++) {
        if (i == axis) continue;
        int match = 0;
        while (match < x->rank && sizes[match] != shape[i]) match++;
        if (match < x->rank && shape[i] != 0)
            sizes[match] = 1;
        else
            divisor = dim_multiply(s, divisor, shape[i]);
    }
    lw_dim dividend = shape_size(s, x->rank, sizes);
    if (dim_is_symbolic(dividend) || dim_is_symbolic(divisor)
            ? divisor == 0
            : divisor <= 0 || dividend % divisor != 0)
        fail_to_reshape(s, x, rank, shape);
    return dim_divide(s, dividend, divisor);
}

lw_array *lw_reshape(lw_scope *s, lw_array *x, int rank, const lw_dim *shape) {
    if (!array_check(s, "reshape", x) || !rank_check(s, "reshape", rank)) return poison;
    lw_dim full[LW_MAX_RANK];
    int unknown = -1;
    for (int i = 0; shape && i < rank; i++) {
        full[i] = shape[i] == -1 && unknown < 0 ? 1 : shape[i];
        if (shape[i] == -1 && unknown >= 0)
            scope_fail(s, LW_ERROR_VALUE, "reshape: only one size of %s may be -1",
                       shape_phrase(rank, shape).chars);
        if (shape[i] == -1) unknown = i;
    }
    if (!shape_check(s, "reshape", rank, shape ? full : NULL)) return poison;
    if (unknown >= 0) full[unknown] = missing_size(s, x, rank, shape, unknown);
    return reshape(s, x, rank, full);
}

static lw_array *with_unit_axes(lw_scope *s, lw_array *x, int rank, axis_set added) {
    lw_dim shape[LW_MAX_RANK];
    if (!scope_ok(s)) return poison;
    for (int i = 0, from = 0; i < rank; i++)
        shape[i] = axis_set_has(added, i) ? 1 : x->shape[from++];
    return reshape(s, x, rank, shape);
}

lw_array *insert_axes(lw_scope *s, lw_array *x, int position, int count) {
    if (!rank_check(s, "expand_dims", (int64_t)x->rank + count)) return poison;
    axis_set added = 0;
    for (int i = 0; i < count; i++) added |= (axis_set)1 << (position + i);
    return with_unit_axes(s, x, x->rank + count, added);
}

lw_array *lw_expand_dims(lw_scope *s, lw_array *x, int axis_count, const int *axes) {
    if (axis_count < 0) scope_fail(s, LW_ERROR_VALUE, "expand_dims: the new axes must be listed");
    if (!array_check(s, "expand_dims", x) ||
        !rank_check(s, "expand_dims", (int64_t)x->rank + axis_count))
        return poison;
    int rank = x->rank + axis_count;
    /* The Array API standard makes this one an error of indexing. */
    for (int i = 0; axes && i < axis_count; i++)
        if (axes[i] < -rank || axes[i] >= rank)
            scope_fail(s, LW_ERROR_INDEX,
                       "expand_dims: axis %d is out of range for a result of rank %d", axes[i],
                       rank);
    return with_unit_axes(s, x, rank, axes_resolve(s, "expand_dims", axis_count, axes, rank));
}

lw_array *lw_squeeze(lw_scope *s, lw_array *x, int axis_count, const int *axes) {
    if (!array_check(s, "squeeze", x)) return poison;
    axis_set chosen = axes_resolve(s, "squeeze", axis_count, axes, x->rank);
    lw_dim shape[LW_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < x->rank; i++) {
        if (axis_count == LW_ALL_AXES && dim_compare(s, x->shape[i], DIM_EQUAL, 1) == UNKNOWN)
            scope_fail(
                s, LW_ERROR_VALUE,
                "squeeze: axis %d of shape %s may or may not have size 1; name the axes to remove",
                i, array_shape_phrase(x).chars);
        if (!axis_set_has(chosen, i) ||
            (axis_count == LW_ALL_AXES && dim_compare(s, x->shape[i], DIM_EQUAL, 1) == NO))
            shape[rank++] = x->shape[i];
        else if (!require(s, "squeeze", x->shape[i], DIM_EQUAL, 1))
            scope_fail(s, LW_ERROR_VALUE, "squeeze: axis %d of shape %s does not have size 1", i,
                       array_shape_phrase(x).chars);
    }
    return reshape(s, x, rank, shape);
}
