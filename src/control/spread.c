/* Finding which derivatives of a body are zero. */
#include "control/body.h"

typedef struct {
    graph *body;
    const bool *linear, *given;
    bool *found;
} probe;

static array_list inputs_like(lw_scope *s, const graph *g) {
    return scope_ok(s) ? arrays_like_values(s, g->input_count, g->inputs) : empty_list;
}

static array_list only_marked(lw_scope *s, array_list list, const bool *marks) {
    return list_place(s, list_pick(s, list, marks), list.count, marks);
}

/* The values do not matter, so each input serves as its own tangent. */
static array_list probe_tangents(lw_scope *s, array_list inputs, void *context) {
    const probe *p = context;
    dual_list out = jvp_call(s, "jvp", repeat_of_graph(p->body),
                             (dual_list){inputs, only_marked(s, inputs, p->given)});
    for (int i = 0; i < out.tangents.count; i++) p->found[i] = out.tangents.items[i] != NULL;
    return empty_list;
}

void spread_tangents(lw_scope *s, graph *body, const bool *inputs, bool *outputs) {
    trace_body(s, "jvp", (routine){probe_tangents, &(probe){body, NULL, inputs, outputs}},
               inputs_like(s, body));
}

static array_list probe_cotangents(lw_scope *s, array_list given, void *context) {
    const probe *p = context;
    array_list inputs = inputs_like(s, p->body);
    for (int i = 0; i < inputs.count; i++)
        if (!p->linear[i]) inputs.items[i] = given.items[i];
    array_list cotangents = only_marked(s, list_tail(given, inputs.count), p->given);
    array_list found = transpose_routine(s, repeat_of_graph(p->body), inputs, cotangents);
    for (int i = 0; i < found.count; i++) p->found[i] |= found.items[i] != NULL;
    return empty_list;
}

void spread_cotangents(lw_scope *s, graph *body, const bool *linear, const bool *outputs,
                       bool *inputs) {
    trace_body(s, "vjp", (routine){probe_cotangents, &(probe){body, linear, outputs, inputs}},
               list_join(s, inputs_like(s, body), outputs_like(s, body)));
}
