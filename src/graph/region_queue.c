#include "graph/region_queue.h"

#include <limits.h>

#include "devices/devices.h"
#include "graph/dispatch.h"
#include "graph/profile.h"
#include "graph/region_node.h"
#include "graph/trace.h"

/* Waiting may raise the peak of memory by no more than this. */
enum { MOST_DEAD_BYTES = 64 << 10 };

void region_queue_finish(lw_scope *s, region_queue *queue) {
    if (!queue->first) return;
    cpu_run_together(s, queue->first);
    for (const cpu_task *task = queue->first; task; task = task->next) {
        for (int i = 0; i < task->region->input_count; i++) lw_release(task->inputs[i]);
        for (int i = 0; i < task->region->output_count; i++) lw_release(task->outputs[i]);
    }
    hash_table_destroy(&queue->buffers);
    arena_destroy(&queue->memory);
    queue->first = NULL;
}

static uint64_t buffer_hash(const lw_array *x) { return hash_word(0, (uintptr_t)x->owner); }
static bool is_same(const void *item, const void *key) { return item == key; }

static bool is_in_use(const region_queue *queue, const lw_array *x) {
    return hash_table_find(&queue->buffers, buffer_hash(x), is_same, x->owner);
}

static void note_use(lw_scope *s, region_queue *queue, const lw_array *x) {
    hash_table_add(s, &queue->buffers, buffer_hash(x), x->owner);
}

static void append(lw_scope *s, region_queue *queue, const call *c) {
    const region *r = fused_region_of(c->attributes);
    if (!queue->first) {
        arena_init(&queue->memory);
        queue->buffers = (hash_table){0};
        queue->dead_bytes = 0;
    }
    cpu_task model = {
        r, arena_copy(s, &queue->memory, c->operands, r->input_count, sizeof(lw_array *)),
        arena_copy(s, &queue->memory, c->results, r->output_count, sizeof(lw_array *))};
    cpu_task *task = arena_copy(s, &queue->memory, &model, 1, sizeof model);
    if (!task) {
        if (!queue->first) arena_destroy(&queue->memory);
        return;
    }
    queue->last = *(queue->first ? &queue->last->next : &queue->first) = task;
    for (int i = 0; i < r->input_count; i++) {
        lw_array *x = c->operands[i];
        if (array_is_exclusive(x, 1))
            queue->dead_bytes += array_bytes(x);
        else if (x->rank > 0 && array_is_exclusive(x, LONG_MAX))
            note_use(s, queue, x); /* so that a later region can still write over it */
        lw_retain(x);
    }
    for (int i = 0; i < r->output_count; i++) {
        note_use(s, queue, c->results[i]);
        lw_retain(c->results[i]);
    }
}

static void take(lw_scope *s, region_queue *queue, const call *c) {
    for (int i = 0; i < fused_region_of(c->attributes)->output_count && scope_ok(s); i++) {
        if (fused_reuse_memory(c, i)) continue;
        if (queue->first && queue->dead_bytes > MOST_DEAD_BYTES) region_queue_finish(s, queue);
        device_allocate(s, c->results[i]);
    }
    if (scope_ok(s) && array_size(c->results[0]) > 0) append(s, queue, c);
}

/* A quick guess, which spares a lone region the cost of the queue. */
static bool may_get_company(const node *n) {
    const node *next = n->next;
    while (next && next->primitive->view) next = next->next;
    if (!next || !is_fused(next)) return false;
    for (int i = 0; i < next->operand_count; i++)
        for (int j = 0; j < n->result_count; j++)
            if (next->operands[i] == &n->results[j]) return false;
    return true;
}

static bool reads_nothing(const node *n, lw_array *const *operands) {
    return n->primitive->view && !operands[0]->value &&
           (!(n->primitive->flags & VIEW_MAY_COPY) || array_is_row_major(operands[0]));
}

bool region_queue_offer(lw_scope *s, region_queue *queue, const node *n, lw_array **operands,
                        lw_array **results) {
    if (!is_fused(n)) {
        if (queue->first && !reads_nothing(n, operands)) region_queue_finish(s, queue);
        return false;
    }
    bool can_wait = !profile_start(); /* which gives each region its own time */
    for (int i = 0; i < n->operand_count; i++) {
        can_wait &= !operands[i]->value && !operands[i]->device;
        if (queue->first && is_in_use(queue, operands[i])) region_queue_finish(s, queue);
    }
    if (!can_wait || !(queue->first || may_get_company(n)) || trace_for(s, "jit", 0, NULL)) {
        region_queue_finish(s, queue);
        return false;
    }
    call c = {n->primitive, n->attributes, n->operand_count, operands, results};
    if (scope_continues(s) && call_infer(s, &c)) take(s, queue, &c);
    return true;
}
