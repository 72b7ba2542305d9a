#include "graph/graph.h"

#include <string.h>

#include "base/memory.h"

static void destroy(object *self) {
    graph *g = (graph *)self;
    for (capture *each = g->captures; each; each = each->next) lw_release(each->array);
    for (held_object *each = g->held; each; each = each->next) object_release(each->held);
    object_release(g->token);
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

bool is_graph(const object *x) { return x->destroy == destroy; }

static value value_like(lw_scope *s, graph *g, const lw_array *x) {
    const lw_dim *shape = arena_copy(s, &g->memory, x->shape, x->rank, sizeof *shape);
    return (value){x->dtype, x->rank, shape, x->device, g->value_count++};
}

static value *values_like(lw_scope *s, graph *g, int count, lw_array *const *like) {
    value *values = arena_allocate(s, &g->memory, count, sizeof *values);
    for (int i = 0; values && i < count; i++) values[i] = value_like(s, g, like[i]);
    return values;
}

void graph_set_inputs(lw_scope *s, graph *g, int count, lw_array *const *like) {
    value *values = values_like(s, g, count, like);
    g->inputs = arena_allocate(s, &g->memory, count, sizeof(value *));
    for (int i = 0; g->inputs && i < count; i++) g->inputs[i] = &values[i];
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

void graph_hold(lw_scope *s, graph *g, object *held) {
    held_object *added = arena_allocate(s, &g->memory, 1, sizeof *added);
    if (!added) return;
    *added = (held_object){object_retain(held), g->held};
    g->held = added;
}

/* Returns whether one of them is a graph with an effect. */
static bool hold_attributes(lw_scope *s, graph *g, const call *c) {
    bool has_effect = false;
    for (const field *f = c->primitive->attributes.fields; f && f->name; f++) {
        if (f->kind != FIELD_GRAPH && f->kind != FIELD_FUNCTION) continue;
        object *held;
        memcpy(&held, field_in(c->attributes, f), sizeof(object *));
        if (!held) continue;
        graph_hold(s, g, held);
        has_effect |= f->kind == FIELD_GRAPH && ((graph *)held)->has_effect;
    }
    return has_effect;
}

static bool happens_once(const primitive *p, const void *attributes) {
    for (const field *f = p->attributes.fields; f && f->name; f++) {
        const graph *body = held_graph(attributes, f);
        if (body && body->happens_once) return true;
    }
    return p->flags & HAPPENS_ONCE;
}

void require_repeatable(lw_scope *s, const primitive *p, const void *attributes) {
    if (happens_once(p, attributes))
        scope_fail(s, LW_ERROR_TYPE,
                   "%s: the derivative of a loop, a branch or a checkpoint runs its body again, "
                   "and would use a queue twice. Use the queue outside what is differentiated, or "
                   "put grad inside the loop",
                   p->name);
}

node *graph_append(lw_scope *s, graph *g, const call *c) {
    const primitive *p = c->primitive;
    int result_count = result_count_of(p, c->attributes);
    node fresh = {.primitive = p,
                  .attributes = attributes_copy(s, &g->memory, &p->attributes, c->attributes, NULL),
                  .operand_count = c->operand_count,
                  .result_count = result_count,
                  .has_effect = hold_attributes(s, g, c) || (p->flags & HAS_EFFECT),
                  .operands = arena_allocate(s, &g->memory, c->operand_count, sizeof(value *)),
                  .results = values_like(s, g, result_count, c->results)};
    node *added = arena_copy(s, &g->memory, &fresh, 1, sizeof fresh);
    if (!added) return NULL;
    g->has_effect |= added->has_effect;
    g->happens_once |= added->has_effect && happens_once(p, c->attributes);
    graph_link(g, added);
    return added;
}

void graph_link(graph *g, node *n) {
    n->previous = g->last;
    n->next = NULL;
    *(g->last ? &g->last->next : &g->first) = n;
    g->last = n;
}

void graph_unlink(graph *g, node *n) {
    *(n->previous ? &n->previous->next : &g->first) = n->next;
    *(n->next ? &n->next->previous : &g->last) = n->previous;
    n->previous = n->next = NULL;
}

array_list graphs_close(lw_scope *s, int count, graph *const *graphs) {
    int64_t total = 0;
    for (int k = 0; k < count && scope_ok(s); k++)
        for (capture *each = graphs[k]->captures; each; each = each->next) total++;
    array_list captured = list_new(s, total);
    for (int k = 0, next = 0; k < count && scope_ok(s); k++)
        for (capture *each = graphs[k]->captures; each; each = each->next)
            captured.items[next++] = array_hold(s, each->array);

    for (int k = 0, own = 0; k < count && scope_ok(s); k++) {
        graph *g = graphs[k];
        value **inputs = arena_allocate(s, &g->memory, g->input_count + total, sizeof(value *));
        if (!inputs) break;
        for (int i = 0; i < g->input_count; i++) inputs[i] = g->inputs[i];
        value **added = memset(inputs + g->input_count, 0, (size_t)total * sizeof(value *));
        for (; g->captures; g->captures = g->captures->next) {
            added[own++] = &g->captures->value;
            lw_release(g->captures->array);
        }
        for (int i = 0; i < captured.count; i++)
            if (!added[i]) added[i] = values_like(s, g, 1, &captured.items[i]);
        g->inputs = inputs;
        g->input_count += captured.count;
    }
    return scope_ok(s) ? captured : empty_list;
}

void graph_spread(lw_scope *s, graph *g, const bool *inputs, bool *outputs) {
    bool *marked = scope_allocate(s, g->value_count, sizeof *marked);
    if (!marked) return;
    for (int i = 0; i < g->input_count; i++) marked[g->inputs[i]->number] = inputs[i];
    for (const node *n = g->first; n; n = n->next) {
        bool reached = false;
        for (int i = 0; i < n->operand_count; i++) reached |= marked[n->operands[i]->number];
        for (const value *v = n->results; v < n->results + n->result_count; v++)
            marked[v->number] = reached;
    }
    for (int i = 0; i < g->output_count; i++) outputs[i] = marked[g->outputs[i]->number];
}
