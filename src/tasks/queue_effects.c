/* enqueue and dequeue. The operands are the predicate and what is written, and the results are the
 * flag and what is read. The node's function is never called: its parts are the queue and the note
 * of each record. */
#include "control/opaque.h"
#include "devices/devices.h"
#include "graph/trace.h"
#include "tasks/queue.h"

enum { QUEUE, NOTE };

static void *part(const call *c, int which) {
    return ((const opaque_attributes *)c->attributes)->function->parts.items[which];
}

/* vmap runs what does not depend on the item once, and early. So even there the order would be
 * lost. */
static void effect_shape(lw_scope *s, call *c) {
    if (is_within("vmap") || c->batch_rank > 0)
        scope_fail(s, LW_ERROR_TYPE,
                   "%s: a queue cannot be used under vmap, whose items have no order. Make the "
                   "whole batch one record, outside vmap, or loop with scan",
                   c->primitive->name);
    opaque_shape(s, c);
    for (int i = 0; i < opaque_result_count(c->attributes) && scope_ok(s); i++)
        c->results[i]->device = NULL;
}

/* The flag is made first, so that nothing can fail once a record has moved. Checks that are in line
 * for a device come before this in the order of effects. */
static bool is_due(lw_scope *s, const call *c) {
    array_allocate(s, c->results[0]);
    if (scope_ok(s)) *c->results[0]->data = false;
    finish_work(s, c->device);
    return is_true(s, c->operands[0]);
}

static void enqueue_perform(lw_scope *s, const call *c) {
    if (!is_due(s, c)) return;
    array_list arrays = list_copy(s, list_tail(operands_of(c), 1));
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] = with_own_memory(s, "enqueue", arrays.items[i]);
    if (queue_put(s, "enqueue", part(c, QUEUE), arrays, part(c, NOTE), LW_FOREVER) == LW_DONE)
        *c->results[0]->data = true;
}

static lw_array *as_promised(lw_scope *s, int index, lw_array *x, const lw_array *spec) {
    if (!x) {
        scope_fail(s, LW_ERROR_TYPE, "dequeue: leaf %d of the record is not an array; use get",
                   index);
        return poison;
    }
    if (x->is_literal) {
        lw_dtype dtype = dtype_promote_literal(spec->dtype, x->dtype);
        x = lw_astype(s, promote(s, "dequeue", x, dtype), dtype);
    }
    require_alike(s, "dequeue", "array %d has the spec %s, but in the record it is %s", index, spec,
                  x);
    return array_hold(s, on_host(s, x));
}

static void read_results(lw_scope *s, const record *r, void *context) {
    const array_list *results = context;
    if (r->count != results->count)
        scope_fail(s, LW_ERROR_VALUE, "dequeue: there are %d specs, but the record has %d arrays",
                   results->count, r->count);
    for (int i = 0; i < r->count && scope_ok(s); i++)
        results->items[i] = as_promised(s, i, r->arrays[i], results->items[i]);
}

static void dequeue_perform(lw_scope *s, const call *c) {
    array_list results = list_tail(list_view(opaque_result_count(c->attributes), c->results), 1);
    if (is_due(s, c) && queue_take(s, "dequeue", part(c, QUEUE), 1, LW_FOREVER, read_results,
                                   &results) == LW_DONE) {
        *c->results[0]->data = true;
        return;
    }
    for (int i = 0; i < results.count; i++) results.items[i] = zeros_view(s, results.items[i]);
}

#define QUEUE_EFFECT(text)                                                                         \
    .name = (text), .operand_count = ANY_COUNT, .result_count = ANY_COUNT,                         \
    .result_count_of = opaque_result_count,                                                        \
    .flags = HAS_EFFECT | HAPPENS_ONCE | PERFORMS_ANYWHERE,                                        \
    .attributes = {sizeof(opaque_attributes), opaque_fields}, .core_rank_of = opaque_core_rank,    \
    .shape = effect_shape

const primitive enqueue_primitive = {QUEUE_EFFECT("enqueue"), .perform = enqueue_perform};
const primitive dequeue_primitive = {QUEUE_EFFECT("dequeue"), .perform = dequeue_perform,
                                     .jvp = constant_jvp};

static array_list apply_effect(lw_scope *s, const primitive *p, function_parts parts,
                               array_list written, array_list read) {
    if (!queue_check(s, p->name, parts.items[QUEUE])) return empty_list;
    return apply_opaque(s, p, function_derive(s, NULL, 0, 0, parts, 0), 0,
                        list_join(s, LIST_OF(effect_predicate()), written),
                        list_join(s, LIST_OF(always_true), read));
}

lw_array *call_enqueue(lw_scope *s, lw_queue *q, array_list arrays, object *note) {
    arrays = list_copy(s, arrays);
    for (int i = 0; i < arrays.count; i++)
        if (array_check(s, "enqueue", arrays.items[i])) /* a number gets a firm dtype */
            arrays.items[i] = lw_astype(s, arrays.items[i], arrays.items[i]->dtype);
    return first_of(
        apply_effect(s, &enqueue_primitive, (function_parts){{q, note}}, arrays, empty_list));
}

array_list call_dequeue(lw_scope *s, lw_queue *q, array_list like) {
    return apply_effect(s, &dequeue_primitive, (function_parts){{q}}, empty_list, like);
}

lw_array *lw_enqueue(lw_scope *s, lw_queue *q, int count, lw_array *const *arrays) {
    if (!record_list_check(s, "enqueue", count, arrays)) return poison;
    return call_enqueue(s, q, list_view(count, arrays), NULL);
}

lw_array *lw_dequeue(lw_scope *s, lw_queue *q, int count, const lw_spec *specs, lw_array **arrays) {
    if (!record_list_check(s, "dequeue", count, arrays)) return poison;
    array_list like =
        record_list_check(s, "dequeue", count, specs) ? list_new(s, count) : empty_list;
    for (int i = 0; i < like.count; i++)
        if (dtype_check(s, "dequeue", specs[i].dtype, KINDS_ALL) &&
            shape_check(s, "dequeue", specs[i].rank, specs[i].shape))
            like.items[i] = array_new(s, specs[i].dtype, specs[i].rank, specs[i].shape);
    array_list results = call_dequeue(s, q, like);
    for (int i = 0; i < count; i++) arrays[i] = scope_ok(s) ? results.items[1 + i] : poison;
    return first_of(results);
}
