#include "compile/in_place.h"
#include "compile/passes.h"
#include "graph/evaluate.h"

static void compile_bodies(lw_scope *s, graph *g, const node *n) {
    for (const field *f = n->primitive->attributes.fields; f && f->name; f++) {
        graph *body = held_graph(n->attributes, f);
        if (!body) continue;
        size_t mark = lw_scope_mark(s);
        array_list like = arrays_like_values(s, body->input_count, body->inputs);
        body = compile(s, (routine){graph_run, body}, like, 0);
        if (body) graph_hold(s, g, &body->header);
        /* The attributes are this graph's own copy. */
        if (scope_ok(s)) *(graph **)field_in(n->attributes, f) = body;
        lw_scope_rewind(s, mark, NULL, 0);
    }
}

graph *compile(lw_scope *s, routine f, array_list like, int lenders) {
    graph *g = simplify(s, f, like);
    if (!g) return NULL;
    move_constants(s, g);
    fuse(s, g);
    share_repeated_regions(s, g);
    scatter_in_place(s, g, lenders);
    for (const node *n = g->first; n && scope_ok(s); n = n->next) compile_bodies(s, g, n);
    return scope_ok(s) ? g : NULL;
}
