/* The memory of a run, from the lifetimes of its values. A buffer is made by the node that fills
 * it, and is freed after the last use of it or of any view of it. */
#include "compile/fused.h"
#include "compile/passes.h"

typedef struct lifetime {
    struct lifetime *viewed; /* the owner of the buffer, if the value is a view */
    int64_t uses, bytes;     /* of the value and all its views */
} lifetime;

static lifetime *owner_of(lifetime *lives, const value *v) {
    return lives[v->number].viewed ? lives[v->number].viewed : &lives[v->number];
}

static void count_uses(const graph *g, lifetime *lives) {
    for (const node *n = g->first; n; n = n->next) {
        for (int i = 0; i < n->operand_count; i++) owner_of(lives, n->operands[i])->uses++;
        if (n->primitive->view) lives[n->results->number].viewed = owner_of(lives, n->operands[0]);
    }
    for (int i = 0; i < g->output_count; i++) owner_of(lives, g->outputs[i])->uses++;
}

static int64_t most_bytes(const value *v) {
    int64_t bytes = dtype_size(v->dtype);
    for (int i = 0; i < v->rank; i++)
        bytes = saturating_multiply(bytes, larger(dim_bounds(v->shape[i]).high, 0));
    return bytes;
}

static bool may_allocate(const lifetime *lives, const node *n) {
    if (!n->primitive->view) return true;
    const value *operand = n->operands[0];
    int long_axes = 0;
    for (int i = operand_batch_rank(n, 0); i < operand->rank; i++)
        long_axes += operand->shape[i] != 1;
    return (n->primitive->flags & VIEW_MAY_COPY) && lives[operand->number].viewed && long_axes > 1;
}

/* Returns the most that any of its bodies needs. */
static int64_t plan_bodies(lw_scope *s, const node *n, memory_plan *plan) {
    int64_t peak = 0;
    for (const field *f = n->primitive->attributes.fields; f && f->name; f++) {
        if (!held_graph(n->attributes, f)) continue;
        memory_plan body = plan_memory(s, held_graph(n->attributes, f));
        plan->region_count += body.region_count;
        plan->buffer_count += body.buffer_count;
        peak = larger(peak, body.peak_bytes);
    }
    return peak;
}

memory_plan plan_memory(lw_scope *s, const graph *g) {
    memory_plan plan = {0};
    lifetime *lives = scope_allocate(s, g->value_count, sizeof *lives);
    if (!lives) return plan;
    count_uses(g, lives);
    int64_t held = 0;
    for (const node *n = g->first; n; n = n->next) {
        plan.region_count += is_fused(n);
        for (int i = 0; i < n->result_count && may_allocate(lives, n); i++) {
            lifetime *owner = owner_of(lives, &n->results[i]);
            owner->bytes = saturating_add(owner->bytes, most_bytes(&n->results[i]));
            held = saturating_add(held, most_bytes(&n->results[i]));
            plan.buffer_count++;
        }
        plan.peak_bytes = larger(plan.peak_bytes, saturating_add(held, plan_bodies(s, n, &plan)));
        for (int i = 0; i < n->operand_count; i++) {
            lifetime *used = owner_of(lives, n->operands[i]);
            if (--used->uses == 0) held -= used->bytes;
        }
        for (int i = 0; i < n->result_count && !n->primitive->view; i++)
            if (lives[n->results[i].number].uses == 0) held -= lives[n->results[i].number].bytes;
    }
    return plan;
}
