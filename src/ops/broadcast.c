/* Repeating an array without copying it. */
#include "ops/ops.h"

typedef struct {
    int64_t core_rank;
    dim_list shape; /* of the result's core, which has at least as many axes */
} broadcast_attributes;

static int broadcast_core_rank(const void *attributes, int operand) {
    (void)operand;
    return (int)((const broadcast_attributes *)attributes)->core_rank;
}

static void broadcast_shape(lw_scope *s, call *c) {
    const broadcast_attributes *to = c->attributes;
    if (!shape_check(s, "broadcast_to", to->shape.count, to->shape.items)) return;
    declare_result(s, c, 0, c->operands[0]->dtype, to->shape.count, to->shape.items);
    const lw_dim *from = core_shape(c, 0);
    int64_t added = to->shape.count - to->core_rank;
    bool fits = added >= 0;
    for (int i = 0; fits && i < to->core_rank; i++)
        fits = from[i] == 1 ||
               require(s, "broadcast_to", from[i], DIM_EQUAL, to->shape.items[added + i]);
    if (!fits && scope_ok(s))
        scope_fail(s, LW_ERROR_VALUE,
                   "broadcast_to: shape %s cannot become %s; only a size of 1 can stretch",
                   array_shape_phrase(c->operands[0]).chars,
                   array_shape_phrase(c->results[0]).chars);
}

static bool broadcast_view(const call *c, const lw_array *x, lw_array *result) {
    for (int i = c->batch_rank; i < result->rank; i++) {
        bool is_new = i < c->batch_rank + result->rank - x->rank;
        result->strides[i] = is_new ? 0 : broadcast_stride(x, 0, result->rank, i);
    }
    return true;
}

/* New axes lie after the batch, so they are not the leading ones that are summed anyway. */
static void broadcast_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    int added[LW_MAX_RANK], count = g[0]->rank - c->operands[0]->rank;
    for (int i = 0; i < count; i++) added[i] = c->batch_rank + i;
    out[0] = count > 0 ? lw_sum(s, g[0], count, added, false) : g[0];
}

const primitive broadcast_primitive = {
    .name = "broadcast",
    .operand_count = 1,
    .result_count = 1,
    .attributes =
        SCHEMA(broadcast_attributes, FIELD(broadcast_attributes, core_rank, FIELD_INTEGER),
               FIELD(broadcast_attributes, shape, FIELD_DIMS)),
    .core_rank_of = broadcast_core_rank,
    .shape = broadcast_shape,
    .precision = PRECISION_WIDEST,
    .view = broadcast_view,
    .jvp = linear_jvp,
    .transpose = broadcast_transpose,
};

lw_array *lw_broadcast_to(lw_scope *s, lw_array *x, int rank, const lw_dim *shape) {
    if (!array_check(s, "broadcast_to", x) || !shape_check(s, "broadcast_to", rank, shape))
        return poison;
    if (shape_equal(rank, shape, x->rank, x->shape)) return array_hold(s, x);
    int kept = 0;
    while (rank == x->rank && shape[kept] == x->shape[kept]) kept++;
    broadcast_attributes to = {x->rank - kept, {rank - kept, shape + kept}};
    return apply(s, &broadcast_primitive, &to, &x);
}

lw_array *with_batch(lw_scope *s, const call *c, int operand) {
    lw_dim shape[2 * LW_MAX_RANK];
    int core_rank = core_rank_of(c->primitive, c->attributes, operand);
    shape_copy(shape, c->batch_rank, c->batch);
    shape_copy(shape + c->batch_rank, core_rank, core_shape(c, operand));
    return lw_broadcast_to(s, c->operands[operand], c->batch_rank + core_rank, shape);
}
