/* Closing a body over the symbolic sizes around it. A graph learns sizes only from the shapes of
 * its inputs. So for each symbol that it uses and cannot read off an axis, it captures an array of
 * that length, which takes no memory. */
#include "control/body.h"
#include "graph/data_sizes.h"

static void note_plain_symbols(lw_scope *s, const value *v, dim_bindings *seen) {
    for (int axis = 0; axis < v->rank; axis++)
        if (dim_is_symbol(v->shape[axis])) dim_bind(s, seen, v->shape[axis], v->shape[axis]);
}

static void visit_all(lw_scope *s, dim_list dims, dim_bindings *seen, symbol_visitor visit,
                      void *context) {
    for (int i = 0; i < dims.count; i++)
        if (dim_is_symbolic(dims.items[i])) visit_symbols(s, dims.items[i], seen, visit, context);
}

static dim_list shape_of(const value *v) { return (dim_list){v->rank, v->shape}; }

static void capture_size(lw_scope *s, lw_dim symbol, void *g) {
    if (!is_tracing()) fail_without_value(s, symbol);
    graph_capture(s, g, lw_broadcast_to(s, always_true, 1, &symbol));
}

typedef struct {
    const graph *g;
    dim_bindings defined;
} local_sizes;

static void refuse_local_size(lw_scope *s, lw_dim symbol, void *context) {
    const local_sizes *local = context;
    if (dim_is_bound(&local->defined, symbol))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the shape of a result depends on size %s, which dim_from reads inside it. "
                   "Call dim_from "
                   "outside, or pad or reduce the result",
                   local->g->transform, dim_phrase(symbol).chars);
}

static void capture_sizes(lw_scope *s, graph *g) {
    dim_bindings seen = {0}, in_outputs = {0};
    local_sizes local = {g};
    const capture *captures = g->captures; /* new ones go before these */
    for (int i = 0; i < g->input_count; i++) note_plain_symbols(s, g->inputs[i], &seen);
    for (const capture *each = captures; each; each = each->next)
        note_plain_symbols(s, &each->value, &seen);

    for (int i = 0; i < g->input_count; i++)
        visit_all(s, shape_of(g->inputs[i]), &seen, capture_size, g);
    for (const capture *each = captures; each; each = each->next)
        visit_all(s, shape_of(&each->value), &seen, capture_size, g);
    for (const node *n = g->first; n; n = n->next) {
        if (n->primitive == &dim_from_primitive) {
            dim_bind(s, &seen, symbol_defined_by(n), 0);
            dim_bind(s, &local.defined, symbol_defined_by(n), 0);
        }
        for (const field *f = n->primitive->attributes.fields; f && f->name; f++)
            visit_all(s, dims_in(n->attributes, f), &seen, capture_size, g);
    }
    for (int i = 0; i < g->output_count; i++)
        visit_all(s, shape_of(g->outputs[i]), &in_outputs, refuse_local_size, &local);
}

array_list close_bodies(lw_scope *s, int count, graph *const *bodies) {
    for (int i = 0; i < count && scope_ok(s); i++) capture_sizes(s, bodies[i]);
    return graphs_close(s, count, bodies);
}
