#include "control/body.h"

#include "base/checked.h"
#include "transforms/batching.h"

graph *trace_body(lw_scope *s, const char *transform, routine f, array_list like) {
    array_list inputs = list_shells(s, like);
    graph *g = trace_begin(s, transform, TRACE_EVERYTHING, inputs.count, inputs.items);
    /* A rule's body can have a batch of predicates, which only the nodes that it copies understand.
     */
    if (g) g->active = inputs.items[0]->rank == 0 ? inputs.items[0] : always_true;
    array_list outputs = list_copy(s, routine_run(s, f, inputs));
    for (int i = 0; i < outputs.count; i++)
        outputs.items[i] =
            lw_astype(s, outputs.items[i], outputs.items[i]->dtype); /* not a literal */
    trace_end(s, g, outputs.count, outputs.items);
    return scope_ok(s) ? g : NULL;
}

/* Two symbolic sizes may be equal though they are written differently. Any other mismatch is left
 * to the caller. */
static lw_array *with_sizes_of(lw_scope *s, lw_array *x, const lw_array *like) {
    if (x->rank != like->rank ||
        !require_equal(s, "the result of a branch or a loop", x->rank, x->shape, like->shape))
        return x;
    return lw_reshape(s, x, like->rank, like->shape);
}

array_list run_user_body(lw_scope *s, array_list inputs, void *context) {
    const user_body *body = context;
    array_list outputs =
        list_copy(s, routine_run(s, body->f, list_join(s, list_tail(inputs, 1), body->fixed)));
    for (int i = 0; i < outputs.count && i < body->like.count; i++) {
        lw_array *x = outputs.items[i];
        if (x->is_literal)
            outputs.items[i] =
                lw_astype(s, x, dtype_promote_literal(body->like.items[i]->dtype, x->dtype));
        else
            outputs.items[i] = with_sizes_of(s, x, body->like.items[i]);
    }
    return outputs;
}

array_list run_mapped_body(lw_scope *s, array_list inputs, void *context) {
    const mapped_body *body = context;
    return map_leading_axis(s, body->f, list_join(s, inputs, body->fixed), body->mapped,
                            body->mapped_outputs);
}

array_list outputs_like(lw_scope *s, const graph *g) {
    return scope_ok(s) ? arrays_like_values(s, g->output_count, g->outputs) : empty_list;
}

array_list apply_to_list(lw_scope *s, const primitive *p, const void *attributes,
                         array_list operands) {
    array_list results = scope_ok(s) ? list_new(s, result_count_of(p, attributes)) : empty_list;
    if (scope_ok(s)) apply_into(s, p, attributes, operands.count, operands.items, results.items);
    return scope_ok(s) ? results : empty_list;
}

array_list cores_of(lw_scope *s, const call *c) {
    array_list cores = list_new(s, c->operand_count);
    for (int i = 0; i < cores.count; i++)
        cores.items[i] = array_like_item(
            s, c->operands[i], c->operands[i]->rank - core_rank_of(c->primitive, c->attributes, i));
    return scope_ok(s) ? cores : empty_list;
}

array_list result_cores_of(lw_scope *s, const call *c) {
    array_list cores = list_new(s, result_count_of(c->primitive, c->attributes));
    for (int i = 0; i < cores.count; i++) {
        const lw_array *x = c->results[i];
        cores.items[i] = array_like_item(s, x, c->batch_rank);
    }
    return scope_ok(s) ? cores : empty_list;
}

void declare_like(lw_scope *s, call *c, int index, const value *output,
                  const dim_bindings *bindings, const lw_dim *length) {
    lw_dim shape[LW_MAX_RANK + 1];
    int rank = 0;
    if (length) shape[rank++] = *length;
    for (int i = 0; i < output->rank; i++)
        shape[rank++] = dim_substitute(s, output->shape[i], bindings);
    declare_result(s, c, index, output->dtype, rank, shape);
}

static phrase type_of(const lw_array *x) {
    phrase text = {0};
    phrase_append(&text, "%s of shape %s", lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
    return text;
}

bool require_alike(lw_scope *s, const char *transform, const char *format, int index,
                   const lw_array *a, const lw_array *b) {
    if (a->dtype == b->dtype && shape_equal(a->rank, a->shape, b->rank, b->shape))
        return scope_ok(s);
    phrase mismatch = {0};
    phrase_append(&mismatch, format, index, type_of(a).chars, type_of(b).chars);
    scope_fail(s, a->dtype == b->dtype ? LW_ERROR_VALUE : LW_ERROR_TYPE,
               "%s: %s; make them agree, with astype or broadcast_to", transform, mismatch.chars);
    return false;
}

lw_array *as_predicate(lw_scope *s, const char *transform, lw_array *x) {
    if (array_check(s, transform, x) && x->rank != 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the condition must be a scalar, but has shape %s; use any, all or where",
                   transform, array_shape_phrase(x).chars);
    return lw_astype(s, x, LW_BOOL);
}

bool *batched_operands(lw_scope *s, const node *n, lw_array *const *operands, lw_dim *size) {
    bool *batched = scope_allocate(s, n->operand_count, sizeof *batched);
    for (int i = 0; batched && i < n->operand_count; i++) {
        batched[i] = is_batched(operands[i], n->operands[i]);
        if (batched[i]) *size = operands[i]->shape[0];
    }
    return batched;
}

typedef struct {
    routine f;
    array_list cores;
} item_routine;

/* Peels off the first batch axis, and comes back here for the next. */
static array_list over_first_axis(lw_scope *s, array_list operands, void *context) {
    const item_routine *item = context;
    int64_t batch_rank = 0;
    for (int i = 0; i < operands.count; i++)
        batch_rank = larger(batch_rank, operands.items[i]->rank - item->cores.items[i]->rank);
    if (batch_rank == 0) return routine_run(s, item->f, operands);

    bool *mapped = scope_allocate(s, operands.count, sizeof *mapped);
    operands = list_copy(s, operands);
    lw_dim size = 1;
    for (int i = 0; i < operands.count; i++) {
        mapped[i] = operands.items[i]->rank - item->cores.items[i]->rank == batch_rank;
        if (mapped[i] && operands.items[i]->shape[0] != 1) size = operands.items[i]->shape[0];
    }
    for (int i = 0; i < operands.count; i++) {
        if (!mapped[i] || size == 1 || operands.items[i]->shape[0] != 1) continue;
        mapped[i] = false;
        operands.items[i] = lw_squeeze(s, operands.items[i], 1, (int[]){0});
    }
    return map_leading_axis(s, (routine){over_first_axis, context}, operands, mapped, NULL);
}

array_list over_batch(lw_scope *s, routine f, array_list operands, array_list cores) {
    return routine_run(s, (routine){over_first_axis, &(item_routine){f, cores}}, operands);
}
