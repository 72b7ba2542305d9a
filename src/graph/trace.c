#include "graph/trace.h"

#include <string.h>

#include "array/foreign.h"
#include "array/frozen.h"
#include "base/memory.h"

static _Thread_local graph *innermost;

/* Far beyond any sensible nesting, and well within a small thread's stack. */
enum { DEEPEST_NESTING = 128 };

static void free_token(object *token) { memory_free(token); }

static object *new_token(lw_scope *s, const char *transform) {
    int depth = 0;
    for (const graph *g = innermost; g; g = g->outer) depth++;
    if (depth >= DEEPEST_NESTING)
        scope_fail(
            s, LW_ERROR_VALUE,
            "%s: transforms are nested more than %d deep. Both branches of a cond are traced, so "
            "recursion through one never ends; use a loop",
            transform, DEEPEST_NESTING);
    trace_token *token = memory_allocate(s, sizeof *token);
    if (!token) return NULL;
    object_init(&token->header, free_token);
    token->transform = transform;
    token->fate = NULL;
    return &token->header;
}

graph *trace_begin(lw_scope *s, const char *transform, trace_mode mode, int input_count,
                   lw_array *const *inputs) {
    graph *g = graph_new(s);
    if (g) graph_set_inputs(s, g, input_count, inputs);
    if (g) g->token = new_token(s, transform);
    if (!g || !scope_ok(s)) return NULL;
    for (int i = 0; i < input_count; i++) trace_attach(inputs[i], g, g->inputs[i]);
    g->transform = transform;
    g->mode = mode;
    g->outer = innermost;
    object_retain(&g->header); /* the stack's own, in case the function rewinds the scope */
    return innermost = g;
}

bool is_tracing(void) { return innermost != NULL; }

bool is_within(const char *transform) {
    const graph *g = innermost;
    while (g && strcmp(g->transform, transform) != 0) g = g->outer;
    return g != NULL;
}

const graph *innermost_interceptor(void) {
    const graph *g = innermost;
    while (g && !g->intercept) g = g->outer;
    return g;
}

lw_array *effect_predicate(void) {
    for (const graph *g = innermost; g; g = g->outer)
        if (g->active) return g->active;
    return always_true;
}

void trace_attach_to_nothing(lw_array *x, trace_token *token) {
    static value in_no_graph;
    x->owner = &token->header;
    x->value = &in_no_graph;
    x->data = NULL;
}

static void check_not_escaped(lw_scope *s, const char *operation, const lw_array *x) {
    for (const graph *g = innermost; g; g = g->outer)
        if (belongs_to(x, g)) return;
    array_tell_fate(s, operation, x);
    scope_fail(s, LW_ERROR_VALUE,
               "%s: a traced %s array of shape %s has escaped from %s: it is used after its "
               "function returned, or on another thread. Return it from the function instead of "
               "storing it; to use it in a custom rule, pass it as an argument",
               operation, lw_dtype_name(x->dtype), array_shape_phrase(x).chars,
               ((const trace_token *)x->owner)->transform);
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

/* A graph runs after its function has returned. By then the function may have reused a small buffer
 * that it lent us, or left the stack frame that held it. Copying large ones would cost too much. */
static bool may_change(const lw_array *x) {
    enum { LARGEST_SNAPSHOT = 64 << 10 };
    return !x->value && !x->device && buffer_may_change(x->owner) &&
           array_bytes(x) <= LARGEST_SNAPSHOT;
}

static value *value_in(lw_scope *s, graph *g, lw_array *x) {
    if (belongs_to(x, g)) return x->value;
    return graph_capture(s, g, may_change(x) ? array_snapshot(s, x) : x);
}

void trace_record(lw_scope *s, graph *g, const call *c) {
    node *added = graph_append(s, g, c);
    if (!added) return;
    for (int i = 0; i < c->operand_count; i++) added->operands[i] = value_in(s, g, c->operands[i]);
    for (int i = 0; i < added->result_count; i++)
        trace_attach(c->results[i], g, &added->results[i]);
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

graph *trace_routine(lw_scope *s, const char *transform, trace_mode mode, routine f,
                     array_list like) {
    array_list inputs = list_shells(s, like);
    graph *g = trace_begin(s, transform, mode, inputs.count, inputs.items);
    array_list outputs = routine_run(s, f, inputs);
    trace_end(s, g, outputs.count, outputs.items);
    return scope_ok(s) ? g : NULL;
}

/* A trace with no inputs records nothing. */
array_list with_effect_predicate(lw_scope *s, lw_array *predicate, routine f, array_list inputs) {
    graph *g = trace_begin(s, "a custom rule", TRACE_DEPENDENTS, 0, NULL);
    if (g) g->active = predicate;
    array_list outputs = routine_run(s, f, inputs);
    trace_end(s, g, 0, NULL);
    return outputs;
}
