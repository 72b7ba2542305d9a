/* Reordering axes. */
#include "ops/ops.h"

typedef struct {
    dim_list order; /* axis i of the result's core is axis order[i] of the operand's */
} permute_attributes;

static int permute_core_rank(const void *attributes, int operand) {
    (void)operand;
    return ((const permute_attributes *)attributes)->order.count;
}

static void permute_shape(lw_scope *s, call *c) {
    dim_list order = ((const permute_attributes *)c->attributes)->order;
    lw_dim shape[LW_MAX_RANK];
    axis_set seen = 0;
    for (int i = 0; i < order.count; i++) {
        int64_t axis = order.items[i];
        if (axis < 0 || axis >= order.count || axis_set_has(seen, (int)axis)) {
            scope_fail(s, LW_ERROR_VALUE, "permute: %s is not a permutation",
                       shape_phrase(order.count, order.items).chars);
            return;
        }
        seen |= (axis_set)1 << axis;
        shape[i] = core_shape(c, 0)[axis];
    }
    declare_result(s, c, 0, c->operands[0]->dtype, order.count, shape);
}

static bool permute_view(const call *c, const lw_array *x, lw_array *result) {
    dim_list order = ((const permute_attributes *)c->attributes)->order;
    for (int i = 0; i < order.count; i++)
        result->strides[c->batch_rank + i] = x->strides[c->batch_rank + order.items[i]];
    return true;
}

static void permute_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    dim_list order = ((const permute_attributes *)c->attributes)->order;
    int64_t inverse[LW_MAX_RANK];
    for (int i = 0; i < order.count; i++) inverse[order.items[i]] = i;
    out[0] = apply(s, c->primitive, &(permute_attributes){{order.count, inverse}}, g);
}

const primitive permute_primitive = {
    .name = "permute",
    .operand_count = 1,
    .result_count = 1,
    .attributes = SCHEMA(permute_attributes, FIELD(permute_attributes, order, FIELD_DIMS)),
    .core_rank_of = permute_core_rank,
    .shape = permute_shape,
    .precision = PRECISION_WIDEST,
    .view = permute_view,
    .jvp = linear_jvp,
    .transpose = permute_transpose,
};

/* `order` has every axis, counted from the front. Leading axes that stay become the batch. */
static lw_array *permute(lw_scope *s, lw_array *x, int64_t *order) {
    if (!scope_ok(s)) return poison;
    int kept = 0;
    while (kept < x->rank && order[kept] == kept) kept++;
    if (kept == x->rank) return array_hold(s, x);
    for (int i = kept; i < x->rank; i++) order[i] -= kept;
    return apply(s, &permute_primitive, &(permute_attributes){{x->rank - kept, order + kept}}, &x);
}

lw_array *lw_permute_dims(lw_scope *s, lw_array *x, int axis_count, const int *axes) {
    if (!array_check(s, "permute_dims", x)) return poison;
    if (axis_count != x->rank)
        scope_fail(s, LW_ERROR_VALUE, "permute_dims: shape %s needs %d axes in the order, not %d",
                   array_shape_phrase(x).chars, x->rank, axis_count);
    axes_resolve(s, "permute_dims", axis_count, axes, x->rank);
    if (!scope_ok(s)) return poison;
    int64_t order[LW_MAX_RANK];
    for (int i = 0; i < x->rank; i++) order[i] = axis_resolve(s, "permute_dims", axes[i], x->rank);
    return permute(s, x, order);
}

lw_array *lw_moveaxis(lw_scope *s, lw_array *x, int axis_count, const int *sources,
                      const int *destinations) {
    if (axis_count < 0) scope_fail(s, LW_ERROR_VALUE, "moveaxis: the axes must be listed");
    if (!array_check(s, "moveaxis", x)) return poison;
    axis_set moved = axes_resolve(s, "moveaxis", axis_count, sources, x->rank);
    axis_set filled = axes_resolve(s, "moveaxis", axis_count, destinations, x->rank);
    if (!scope_ok(s)) return poison;
    int64_t order[LW_MAX_RANK];
    for (int i = 0, next = 0; i < x->rank; i++) {
        while (next < x->rank && axis_set_has(moved, next)) next++;
        order[i] = axis_set_has(filled, i) ? 0 : next++;
    }
    for (int i = 0; i < axis_count; i++)
        order[axis_resolve(s, "moveaxis", destinations[i], x->rank)] =
            axis_resolve(s, "moveaxis", sources[i], x->rank);
    return permute(s, x, order);
}

lw_array *move_axis(lw_scope *s, lw_array *x, int source, int destination) {
    return source == destination ? array_hold(s, x) : lw_moveaxis(s, x, 1, &source, &destination);
}

lw_array *lw_matrix_transpose(lw_scope *s, lw_array *x) {
    if (array_check(s, "matrix_transpose", x) && x->rank < 2)
        scope_fail(s, LW_ERROR_VALUE,
                   "matrix_transpose: needs at least 2 axes, but the shape is %s",
                   array_shape_phrase(x).chars);
    return apply(s, &permute_primitive, &(permute_attributes){{2, (int64_t[]){1, 0}}}, &x);
}
