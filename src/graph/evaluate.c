#include "graph/evaluate.h"

#include "base/checked.h"
#include "graph/data_sizes.h"
#include "graph/region_queue.h"
#include "graph/trace.h"

enum { NODES_PER_POLL = 64 };

/* It holds a reference for each use that is still to come. So a rule whose operand has only one
 * knows that nothing will read it again. */
typedef struct {
    lw_array *array;
    int64_t uses;
} binding;

static bool is_needed(const node *n, const binding *table, bool with_effects) {
    for (int i = 0; i < n->result_count; i++)
        if (table[n->results[i].number].uses > 0) return true;
    return n->has_effect && (with_effects || n->primitive == &dim_from_primitive);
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
    object_retain_many(&x->header, table[v->number].uses);
    table[v->number].array = x;
}

static void count_down(binding *table, const value *v) {
    binding *b = &table[v->number];
    b->uses--;
    lw_release(b->array);
}

static void interpret_nodes(lw_scope *s, const graph *g, binding *table, lw_array **operands,
                            node_rule rule, void *context, bool with_effects) {
    size_t mark = lw_scope_mark(s);
    int64_t visited = 0;
    for (const node *n = g->first; n && scope_ok(s); n = n->next) {
        if (!is_needed(n, table, with_effects)) continue;
        if (!with_effects) require_repeatable(s, n->primitive, n->attributes);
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

/* Some of a scope's references, from one mark to another. */
typedef struct {
    size_t begin, end;
} references;

static void give_up(lw_scope *s, references spare) {
    for (size_t i = spare.begin; i < spare.end; i++) {
        object *held = s->held[i];
        s->held[i] = NULL;
        object_release(held);
    }
}

static void interpret(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs,
                      node_rule rule, void *context, bool with_effects, references spare) {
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
        give_up(s, spare);
        interpret_nodes(s, g, table, operands, rule, context, with_effects);
        for (int i = 0; i < g->output_count && scope_ok(s); i++)
            outputs[i] = array_hold(s, table[g->outputs[i]->number].array);
        for (binding *b = table; b < table + g->value_count; b++)
            while (b->array && b->uses-- > 0) lw_release(b->array);
    }
    for (int i = 0; i < g->output_count && !scope_ok(s); i++) outputs[i] = poison;
    arena_destroy(&memory);
}

void graph_interpret(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs,
                     node_rule rule, void *context, bool with_effects) {
    interpret(s, g, inputs, outputs, rule, context, with_effects, (references){0});
}

/* Running */

typedef struct {
    dim_bindings bindings;
    void *kept; /* a reference to bindings that began at a node, and must outlast it */
} sizes_so_far;

/* Under a trace the size gets a new symbol, since one graph may be run into another many times. */
static void define_size(lw_scope *s, const node *n, lw_array *x, sizes_so_far *sizes) {
    lw_dim symbol = symbol_defined_by(n);
    bool is_first = !sizes->bindings.table;
    dim_bind(s, &sizes->bindings, symbol, clamped_size(s, x, dim_bounds(symbol)));
    if (is_first) lw_retain(sizes->kept = sizes->bindings.table);
}

static void apply_symbolic(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                           const dim_bindings *bindings) {
    const attribute_schema *schema = &n->primitive->attributes;
    arena memory;
    arena_init(&memory);
    const void *attributes = attributes_copy(s, &memory, schema, n->attributes, bindings);
    for (const field *f = schema->fields; scope_ok(s) && f->name && !is_tracing(); f++) {
        dim_list dims = dims_in(attributes, f);
        for (int i = 0; i < dims.count; i++)
            if (dim_is_symbolic(dims.items[i])) fail_without_value(s, dims.items[i]);
    }
    if (scope_ok(s)) apply_into(s, n->primitive, attributes, n->operand_count, operands, results);
    arena_destroy(&memory);
}

typedef struct {
    sizes_so_far sizes;
    region_queue queue;
} running;

static void apply_node(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                       void *context) {
    sizes_so_far *sizes = &((running *)context)->sizes;
    if (region_queue_offer(s, &((running *)context)->queue, n, operands, results)) return;
    if (!attributes_are_symbolic(&n->primitive->attributes, n->attributes))
        apply_into(s, n->primitive, n->attributes, n->operand_count, operands, results);
    else if (n->primitive == &dim_from_primitive)
        define_size(s, n, operands[1], sizes);
    else
        apply_symbolic(s, n, operands, results, &sizes->bindings);
}

static array_list run(lw_scope *s, const graph *g, array_list inputs, bool with_effects,
                      references spare) {
    if (inputs.count != g->input_count)
        scope_fail(s, LW_ERROR_VALUE, "a graph of %d inputs is given %d", g->input_count,
                   inputs.count);
    running state; /* no initialiser, which would clear the queue's arena */
    state.sizes = (sizes_so_far){graph_match(s, g, inputs.items)};
    region_queue_init(&state.queue);
    array_list outputs = list_new(s, g->output_count);
    if (scope_ok(s))
        interpret(s, g, inputs.items, outputs.items, apply_node, &state, with_effects, spare);
    region_queue_finish(s, &state.queue);
    lw_release(state.sizes.kept);
    return scope_ok(s) ? outputs : empty_list;
}

array_list graph_run(lw_scope *s, array_list inputs, void *g) {
    return run(s, g, inputs, true, (references){0});
}
array_list graph_rerun(lw_scope *s, array_list inputs, void *g) {
    return run(s, g, inputs, false, (references){0});
}

array_list graph_run_consuming(lw_scope *s, const graph *g, array_list inputs, size_t mark) {
    if (!scope_continues(s)) return empty_list;
    return run(s, g, inputs, true, (references){mark, lw_scope_mark(s)});
}
