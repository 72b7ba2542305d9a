#include <inttypes.h>

#include "graph/dispatch.h"
#include "graph/trace.h"

static void fail_at(lw_scope *s, const value *v, const char *problem) {
    scope_fail(s, LW_ERROR_VALUE, "invalid graph: value %%%" PRId64 " %s", v->number, problem);
}

typedef struct {
    const value **by_number;
    int64_t count;
} definitions;

static bool has_entry(const definitions *defined, const value *v) {
    return v->number >= 0 && v->number < defined->count;
}

static void define(lw_scope *s, definitions *defined, const value *v) {
    if (has_entry(defined, v) && !defined->by_number[v->number])
        defined->by_number[v->number] = v;
    else
        fail_at(s, v, "does not have a number of its own");
}

static void use(lw_scope *s, const definitions *defined, const value *v) {
    if (!has_entry(defined, v) || defined->by_number[v->number] != v)
        fail_at(s, v, "is used before it is made");
}

static void check_against_shape_rule(lw_scope *s, const node *n) {
    const primitive *p = n->primitive;
    if (n->result_count != result_count_of(p, n->attributes) ||
        (p->operand_count != ANY_COUNT && n->operand_count != p->operand_count))
        scope_fail(s, LW_ERROR_VALUE, "invalid graph: %s has %d operands and %d results", p->name,
                   n->operand_count, n->result_count);
    lw_array **operands =
        scope_allocate(s, (int64_t)n->operand_count + n->result_count, sizeof(lw_array *));
    if (!operands) return;
    for (int i = 0; i < n->operand_count; i++) operands[i] = array_like_value(s, n->operands[i]);
    call c = {p, n->attributes, n->operand_count, operands, .results = operands + n->operand_count};
    if (!call_infer(s, &c)) return;
    for (int i = 0; i < n->result_count; i++) {
        const value *v = &n->results[i];
        if (v->dtype != c.results[i]->dtype ||
            !shape_equal(v->rank, v->shape, c.results[i]->rank, c.results[i]->shape))
            fail_at(s, v, "is not of the type that its primitive gives");
    }
}

void graph_verify(lw_scope *s, const graph *g) {
    size_t outer_mark = lw_scope_mark(s);
    definitions defined = {scope_allocate(s, g->value_count, sizeof(value *)), g->value_count};
    if (!defined.by_number) return;
    for (int i = 0; i < g->input_count; i++) define(s, &defined, g->inputs[i]);
    for (const capture *each = g->captures; each; each = each->next)
        define(s, &defined, &each->value);

    /* Shape rules may emit checks on sizes. This trace catches them, and is thrown away. */
    graph *checks = trace_begin(s, "the verifier", TRACE_EVERYTHING, 0, NULL);
    size_t mark = lw_scope_mark(s);
    for (const node *n = g->first; n && scope_ok(s); n = n->next) {
        for (int i = 0; i < n->operand_count; i++) use(s, &defined, n->operands[i]);
        for (int i = 0; i < n->result_count; i++) define(s, &defined, &n->results[i]);
        check_against_shape_rule(s, n);
        lw_scope_rewind(s, mark, NULL, 0);
    }
    trace_end(s, checks, 0, NULL);

    for (int i = 0; i < g->output_count; i++) use(s, &defined, g->outputs[i]);
    lw_scope_rewind(s, outer_mark, NULL, 0);
}
