/* Simplifying is tracing again, with a look at each call before it is recorded. */
#include "base/checked.h"
#include "base/hash_table.h"
#include "compile/passes.h"
#include "compile/sameness.h"
#include "graph/dispatch.h"
#include "graph/trace.h"

/* A larger constant is kept only if it takes no more memory than those that it is made from. */
enum { SMALL_CONSTANT = 64 << 10 };

typedef struct {
    hash_table nodes, captures;
} seen;

static int64_t bytes_in_memory(const lw_array *x) {
    int64_t bytes = dtype_size(x->dtype);
    for (int i = 0; i < x->rank; i++)
        if (!x->data || x->strides[i] != 0) bytes = saturating_multiply(bytes, x->shape[i]);
    return bytes;
}

/* Loops and callbacks are left for the run, however constant they are. */
static bool is_worth_computing_now(const call *c) {
    const primitive *p = c->primitive;
    if (p->perform || attributes_are_symbolic(&p->attributes, c->attributes)) return false;
    int64_t before = 0, after = 0;
    for (int i = 0; i < c->operand_count; i++) {
        if (c->operands[i]->value) return false;
        before = saturating_add(before, bytes_in_memory(c->operands[i]));
    }
    for (int i = 0; i < p->result_count; i++)
        after = saturating_add(after, bytes_in_memory(c->results[i]));
    return p->view || after <= larger(before, SMALL_CONSTANT);
}

static bool holds_constant(const void *item, const void *key) {
    return constants_match(((const capture *)item)->array, key);
}

static value *value_for(lw_scope *s, graph *g, lw_array *x) {
    if (x->value) return x->value;
    hash_table *captures = &((seen *)g->context)->captures;
    uint64_t hash = constant_hash(x);
    capture *earlier = hash_table_find(captures, hash, holds_constant, x);
    if (earlier) return &earlier->value;
    value *added = graph_capture(s, g, x);
    if (added) hash_table_add(s, captures, hash, g->captures);
    return added;
}

static void record_once(lw_scope *s, graph *g, const call *c) {
    node *n = graph_append(s, g, c);
    for (int i = 0; n && i < c->operand_count; i++)
        n->operands[i] = value_for(s, g, c->operands[i]);
    if (!n || !scope_ok(s)) return;
    if (!n->has_effect) {
        hash_table *nodes = &((seen *)g->context)->nodes;
        uint64_t hash = node_hash(n);
        node *earlier = hash_table_find(nodes, hash, nodes_match, n);
        if (earlier) {
            graph_unlink(g, n);
            n = earlier;
        } else {
            hash_table_add(s, nodes, hash, n);
        }
    }
    for (int i = 0; i < n->result_count; i++) trace_attach(c->results[i], g, &n->results[i]);
}

static void intercept(lw_scope *s, graph *g, const call *c) {
    const primitive *p = c->primitive;
    if (is_worth_computing_now(c) || (p->can_inline && p->can_inline(c)))
        call_execute(s, c);
    else
        record_once(s, g, c);
}

graph *simplify(lw_scope *s, routine f, array_list like) {
    seen so_far = {0};
    array_list inputs = list_shells(s, like);
    graph *g = trace_begin(s, "jit", TRACE_EVERYTHING, inputs.count, inputs.items);
    if (g) {
        g->intercept = intercept;
        g->context = &so_far;
    }
    array_list outputs = routine_run(s, f, inputs);
    trace_end(s, g, outputs.count, outputs.items);
    hash_table_destroy(&so_far.nodes);
    hash_table_destroy(&so_far.captures);
    return scope_ok(s) ? g : NULL;
}
