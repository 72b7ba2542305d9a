#include "graph/evaluate.h"

#include "base/checked.h"
#include "graph/sizes.h"

enum { NODES_PER_POLL = 64 };

typedef struct {
    lw_array *array; /* holds a reference */
    int64_t uses;    /* that are still to come */
} binding;

static bool is_needed(const node *n, const binding *table, bool with_effects) {
    for (int i = 0; i < n->result_count; i++)
        if (table[n->results[i].number].uses > 0) return true;
    return n->has_effect && with_effects;
}

/* Returns the most operands and results that a needed node has. */
static int64_t count_uses(const graph *g, binding *table, bool with_effects) {
    int64_t widest = 0;
    for (int i = 0; i < g->output_count; i++) table[g->outputs[i]->number].uses++;
    for (const node *n = g->last; n; n = n->previous) {
        if (!is_needed(n, table, with_effects)) continue;
        for (int i = 0; i < n->operand_count; i++) table[n->operands[i]->number].uses++;
        widest = larger(widest, (int64_t)n->operand_count + n->result_count);
    }
    return widest;
}

static void bind(binding *table, const value *v, lw_array *x) {
    if (table[v->number].uses == 0) return;
    lw_retain(x);
    table[v->number].array = x;
}

static void count_down(binding *table, const value *v) {
    binding *b = &table[v->number];
    if (--b->uses > 0) return;
    lw_release(b->array);
    b->array = NULL;
}

static void interpret_nodes(lw_scope *s, const graph *g, binding *table, lw_array **operands,
                            node_rule rule, void *context, bool with_effects) {
    size_t mark = lw_scope_mark(s);
    int64_t visited = 0;
    for (const node *n = g->first; n && scope_ok(s); n = n->next) {
        if (!is_needed(n, table, with_effects)) continue;
        lw_array **results = operands + n->operand_count;
        for (int i = 0; i < n->operand_count; i++)
            operands[i] = table[n->operands[i]->number].array;
        rule(s, n, operands, results, context);
        if (!scope_ok(s)) return;
        for (int i = 0; i < n->result_count; i++) bind(table, &n->results[i], results[i]);
        for (int i = 0; i < n->operand_count; i++) count_down(table, n->operands[i]);
        lw_scope_rewind(s, mark, NULL, 0);
        if (++visited % NODES_PER_POLL == 0) scope_poll(s);
    }
}

void graph_interpret(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs,
                     node_rule rule, void *context, bool with_effects) {
    arena memory;
    arena_init(&memory);
    binding *table = arena_allocate(s, &memory, g->value_count, sizeof *table);
    if (table) {
        for (int64_t i = 0; i < g->value_count; i++) table[i] = (binding){0};
        lw_array **operands =
            arena_allocate(s, &memory, count_uses(g, table, with_effects), sizeof(lw_array *));
        for (int i = 0; i < g->input_count; i++) bind(table, g->inputs[i], inputs[i]);
        for (capture *each = g->captures; each; each = each->next)
            bind(table, &each->value, each->array);
        interpret_nodes(s, g, table, operands, rule, context, with_effects);
        for (int i = 0; i < g->output_count && scope_ok(s); i++)
            outputs[i] = array_hold(s, table[g->outputs[i]->number].array);
        for (int64_t i = 0; i < g->value_count; i++) lw_release(table[i].array);
    }
    for (int i = 0; i < g->output_count && !scope_ok(s); i++) outputs[i] = poison;
    arena_destroy(&memory);
}

/* Running */

static void apply_node(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                       void *bindings) {
    const primitive *p = n->primitive;
    arena memory;
    arena_init(&memory);
    const void *attributes =
        attributes_are_symbolic(&p->attributes, n->attributes)
            ? attributes_copy(s, &memory, &p->attributes, n->attributes, bindings)
            : n->attributes;
    apply_into(s, p, attributes, n->operand_count, operands, results);
    arena_destroy(&memory);
}

static void bind_symbol(lw_scope *s, dim_bindings *bindings, lw_dim symbol, lw_dim size) {
    for (int i = 0; i < bindings->count; i++)
        if (bindings->symbols[i] == symbol) return;
    dim_range range = dim_bounds(symbol);
    phrase name = dim_phrase(symbol);
    bool high_enough = require(s, name.chars, range.low, DIM_AT_MOST, size);
    if (!high_enough || !require(s, name.chars, size, DIM_AT_MOST, range.high))
        scope_fail(s, LW_ERROR_VALUE, "size %s is %s, but its %s is %s", name.chars,
                   dim_phrase(size).chars, high_enough ? "maximum" : "minimum",
                   dim_phrase(high_enough ? range.high : range.low).chars);
    bindings->symbols[bindings->count] = symbol;
    bindings->values[bindings->count++] = size;
}

static dim_bindings bind_symbols(lw_scope *s, const graph *g, lw_array *const *inputs) {
    int64_t axis_count = 0;
    for (int i = 0; i < g->input_count; i++) axis_count += g->inputs[i]->rank;
    dim_bindings bindings = {0, scope_allocate(s, axis_count, sizeof(lw_dim)),
                             scope_allocate(s, axis_count, sizeof(lw_dim))};
    for (int i = 0; i < g->input_count && scope_ok(s); i++)
        for (int axis = 0; axis < smaller(g->inputs[i]->rank, inputs[i]->rank); axis++)
            if (dim_is_symbol(g->inputs[i]->shape[axis]))
                bind_symbol(s, &bindings, g->inputs[i]->shape[axis], inputs[i]->shape[axis]);
    return bindings;
}

static void check_input(lw_scope *s, int index, const value *wanted, const lw_array *x,
                        const dim_bindings *bindings) {
    bool fits = x->dtype == wanted->dtype && x->rank == wanted->rank;
    for (int axis = 0; fits && axis < x->rank; axis++)
        fits = require(s, "an input", dim_substitute(s, wanted->shape[axis], bindings), DIM_EQUAL,
                       x->shape[axis]);
    if (!fits)
        scope_fail(s, x->dtype == wanted->dtype ? LW_ERROR_VALUE : LW_ERROR_TYPE,
                   "input %d must be %s of shape %s, but is %s of shape %s", index,
                   lw_dtype_name(wanted->dtype), shape_phrase(wanted->rank, wanted->shape).chars,
                   lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
}

dim_bindings graph_match(lw_scope *s, const graph *g, lw_array *const *inputs) {
    dim_bindings bindings = bind_symbols(s, g, inputs);
    for (int i = 0; i < g->input_count && scope_ok(s); i++)
        check_input(s, i, g->inputs[i], inputs[i], &bindings);
    return bindings;
}

static array_list run(lw_scope *s, const graph *g, array_list inputs, bool with_effects) {
    if (inputs.count != g->input_count)
        scope_fail(s, LW_ERROR_VALUE, "a graph of %d inputs is given %d", g->input_count,
                   inputs.count);
    dim_bindings bindings = graph_match(s, g, inputs.items);
    array_list outputs = list_new(s, g->output_count);
    if (scope_ok(s))
        graph_interpret(s, g, inputs.items, outputs.items, apply_node, &bindings, with_effects);
    return scope_ok(s) ? outputs : empty_list;
}

array_list graph_run(lw_scope *s, array_list inputs, void *g) { return run(s, g, inputs, true); }
array_list graph_rerun(lw_scope *s, array_list inputs, void *g) { return run(s, g, inputs, false); }
