#include "graph/trace.h"

static _Thread_local graph *innermost;

static void attach(lw_array *x, graph *g, value *v) {
    x->owner = object_retain(&g->header);
    x->value = v;
}

graph *trace_begin(lw_scope *s, const char *transform, trace_mode mode, int input_count,
                   lw_array *const *inputs) {
    graph *g = graph_new(s);
    if (g) graph_set_inputs(s, g, input_count, inputs);
    if (!g || !scope_ok(s)) return NULL;
    for (int i = 0; i < input_count; i++) attach(inputs[i], g, &g->inputs[i]);
    g->transform = transform;
    g->mode = mode;
    g->outer = innermost;
    object_retain(&g->header); /* the stack's own, in case the function rewinds the scope */
    return innermost = g;
}

lw_array *effect_predicate(void) {
    for (const graph *g = innermost; g; g = g->outer)
        if (g->active) return g->active;
    return always_true;
}

static bool belongs_to(const lw_array *x, const graph *g) { return x->owner == &g->header; }

static void check_not_escaped(lw_scope *s, const char *operation, const lw_array *x) {
    for (const graph *g = innermost; g; g = g->outer)
        if (belongs_to(x, g)) return;
    scope_fail(s, LW_ERROR_VALUE,
               "%s: a traced %s array of shape %s has escaped from %s: it is used after its "
               "function returned, or on another thread. Return it from the function instead of "
               "storing it",
               operation, lw_dtype_name(x->dtype), array_shape_phrase(x).chars,
               ((const graph *)x->owner)->transform);
}

graph *trace_for(lw_scope *s, const char *operation, int count, lw_array *const *operands) {
    for (int i = 0; i < count; i++)
        if (operands[i]->value) check_not_escaped(s, operation, operands[i]);
    for (graph *g = innermost; g; g = g->outer) {
        if (g->mode == TRACE_EVERYTHING) return g;
        for (int i = 0; i < count; i++)
            if (belongs_to(operands[i], g)) return g;
    }
    return NULL;
}

static value *value_in(lw_scope *s, graph *g, lw_array *x) {
    return belongs_to(x, g) ? x->value : graph_capture(s, g, x);
}

void trace_record(lw_scope *s, graph *g, const call *c) {
    node *added = graph_append(s, g, c);
    if (!added) return;
    for (int i = 0; i < c->operand_count; i++) added->operands[i] = value_in(s, g, c->operands[i]);
    for (int i = 0; i < added->result_count; i++) attach(c->results[i], g, &added->results[i]);
    /* The function may catch the error and go on, so a half-made node must not stay. */
    if (!scope_ok(s)) graph_unlink(g, added);
}

static void set_outputs(lw_scope *s, graph *g, int count, lw_array *const *outputs) {
    if (!arrays_check(s, g->transform, count, outputs)) return;
    trace_for(s, g->transform, count, outputs);
    g->outputs = arena_allocate(s, &g->memory, count, sizeof(value *));
    for (int i = 0; i < count && scope_ok(s); i++) g->outputs[i] = value_in(s, g, outputs[i]);
    g->output_count = scope_ok(s) ? count : 0;
}

void trace_end(lw_scope *s, graph *g, int output_count, lw_array *const *outputs) {
    if (!g) return;
    set_outputs(s, g, output_count, outputs);
    /* Coroutines can end their traces out of order. */
    graph **link = &innermost;
    while (*link && *link != g) link = &(*link)->outer;
    if (*link) *link = g->outer;
    g->outer = NULL;
    scope_adopt(s, &g->header);
}
