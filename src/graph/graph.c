#include "graph/graph.h"

#include <string.h>

#include "base/memory.h"

static void destroy(object *self) {
    graph *g = (graph *)self;
    for (capture *each = g->captures; each; each = each->next) lw_release(each->array);
    arena_destroy(&g->memory);
    memory_free(g);
}

graph *graph_new(lw_scope *s) {
    graph *g = memory_allocate(s, sizeof *g);
    if (!g) return NULL;
    memset(g, 0, offsetof(graph, memory));
    object_init(&g->header, destroy);
    arena_init(&g->memory);
    return scope_adopt(s, &g->header) ? g : NULL;
}

static value value_like(lw_scope *s, graph *g, const lw_array *x) {
    const lw_dim *shape = arena_copy(s, &g->memory, x->shape, x->rank, sizeof *shape);
    return (value){x->dtype, x->rank, shape, g->value_count++};
}

static value *values_like(lw_scope *s, graph *g, int count, lw_array *const *like) {
    value *values = arena_allocate(s, &g->memory, count, sizeof *values);
    for (int i = 0; values && i < count; i++) values[i] = value_like(s, g, like[i]);
    return values;
}

void graph_set_inputs(lw_scope *s, graph *g, int count, lw_array *const *like) {
    g->inputs = values_like(s, g, count, like);
    g->input_count = scope_ok(s) ? count : 0;
}

value *graph_capture(lw_scope *s, graph *g, lw_array *x) {
    /* A loop tends to use the same few arrays again. Capturing one twice only costs memory. */
    enum { LOOK_BACK = 8 };
    capture *each = g->captures;
    for (int i = 0; each && i < LOOK_BACK; i++, each = each->next)
        if (each->array == x) return &each->value;

    value captured = value_like(s, g, x);
    capture *added = arena_allocate(s, &g->memory, 1, sizeof *added);
    if (!added) return NULL;
    lw_retain(x);
    *added = (capture){captured, x, g->captures};
    g->captures = added;
    return &added->value;
}

node *graph_append(lw_scope *s, graph *g, const call *c) {
    const primitive *p = c->primitive;
    node fresh = {.primitive = p,
                  .attributes = attributes_copy(s, &g->memory, &p->attributes, c->attributes, NULL),
                  .operand_count = c->operand_count,
                  .result_count = p->result_count,
                  .operands = arena_allocate(s, &g->memory, c->operand_count, sizeof(value *)),
                  .results = values_like(s, g, p->result_count, c->results),
                  .previous = g->last};
    node *added = arena_copy(s, &g->memory, &fresh, 1, sizeof fresh);
    if (!added) return NULL;
    *(g->last ? &g->last->next : &g->first) = added;
    return g->last = added;
}

void graph_unlink(graph *g, node *n) {
    *(n->previous ? &n->previous->next : &g->first) = n->next;
    *(n->next ? &n->next->previous : &g->last) = n->previous;
    n->previous = n->next = NULL;
}
