/* Transposing a linear graph, from its last node to its first. */
#include "devices/devices.h"
#include "graph/dispatch.h"
#include "lanewise/devices.h"
#include "ops/ops.h"
#include "transforms/vjp.h"

enum { NODES_PER_POLL = 64 };

typedef struct {
    lw_array *residual;  /* for a captured value; every other is linear */
    lw_array *cotangent; /* the sum so far, of which this holds a reference */
} entry;

static lw_array *on_device(lw_scope *s, lw_array *x, const device *d) {
    return x->device == d ? x : lw_to_device(s, x, device_name(d));
}

static void accumulate(lw_scope *s, entry *table, const value *v, lw_array *cotangent) {
    entry *e = &table[v->number];
    if (!cotangent || e->residual) return;
    lw_array *sum = e->cotangent, *term = sum_to_shape(s, cotangent, v->rank, v->shape);
    if (sum && sum->device && term->device && sum->device != term->device) {
        sum = on_device(s, sum, v->device);
        term = on_device(s, term, v->device);
    }
    sum = add_tangents(s, sum, term);
    lw_retain(sum);
    lw_release(e->cotangent);
    e->cotangent = sum;
}

/* Hands the value's cotangent to the scope. */
static lw_array *take(lw_scope *s, entry *table, const value *v) {
    lw_array *cotangent = table[v->number].cotangent;
    table[v->number].cotangent = NULL;
    return !cotangent || scope_adopt(s, &cotangent->header) ? cotangent : poison;
}

static bool is_reached(const entry *table, const node *n) {
    for (int i = 0; i < n->result_count; i++)
        if (table[n->results[i].number].cotangent) return true;
    return false;
}

static void transpose_node(lw_scope *s, entry *table, const node *n) {
    const primitive *p = n->primitive;
    if (!p->transpose) fail_not_linear(s, p);
    lw_array **lists = list_new(s, 2 * ((int64_t)n->operand_count + n->result_count)).items;
    if (!lists) return;
    lw_array **operands = lists, **cotangents = operands + n->operand_count;
    lw_array **results = cotangents + n->operand_count,
             **result_cotangents = results + n->result_count;
    for (int i = 0; i < n->operand_count; i++) {
        lw_array *residual = table[n->operands[i]->number].residual;
        operands[i] = residual ? residual : array_like_value(s, n->operands[i]);
    }
    for (int i = 0; i < n->result_count; i++) result_cotangents[i] = take(s, table, &n->results[i]);

    call c = {p, n->attributes, n->operand_count, operands, .results = results};
    if (call_infer(s, &c)) p->transpose(s, &c, result_cotangents, cotangents);
    for (int i = 0; i < n->operand_count && scope_ok(s); i++) {
        if (cotangents[i] && is_linear(cotangents[i])) fail_not_linear(s, p);
        accumulate(s, table, n->operands[i], cotangents[i]);
    }
}

/* Cotangents of a linear graph's inputs, from those of its outputs. NULL is zero in both. */
static array_list transpose_graph(lw_scope *s, const graph *linear, array_list cotangents) {
    if (!scope_ok(s)) return empty_list;
    array_list result = list_new(s, linear->input_count);
    entry *table = scope_allocate(s, linear->value_count, sizeof *table);
    if (!table) return empty_list;
    for (const capture *each = linear->captures; each; each = each->next)
        table[each->value.number].residual = each->array;
    for (int i = 0; i < linear->output_count; i++)
        accumulate(s, table, linear->outputs[i], cotangents.items[i]);

    size_t mark = lw_scope_mark(s);
    int64_t visited = 0;
    for (const node *n = linear->last; n && scope_ok(s); n = n->previous) {
        if (is_reached(table, n)) transpose_node(s, table, n);
        lw_scope_rewind(s, mark, NULL, 0);
        if (++visited % NODES_PER_POLL == 0) scope_poll(s);
    }
    for (int i = 0; i < result.count; i++) result.items[i] = take(s, table, linear->inputs[i]);
    for (int64_t i = 0; i < linear->value_count; i++) lw_release(table[i].cotangent);
    return scope_ok(s) ? result : empty_list;
}

array_list input_gradients(lw_scope *s, const graph *linear, array_list cotangents) {
    array_list found = transpose_graph(s, linear, cotangents);
    for (int i = 0; i < found.count; i++) {
        const value *input = linear->inputs[i];
        found.items[i] =
            on_device(s, or_zeros(s, found.items[i], array_like_value(s, input)), input->device);
    }
    return scope_ok(s) ? found : empty_list;
}

bool *linear_marks(lw_scope *s, array_list arrays, bool linear) {
    bool *marks = scope_allocate(s, arrays.count, sizeof *marks);
    for (int i = 0; marks && i < arrays.count; i++) marks[i] = is_linear(arrays.items[i]) == linear;
    return marks;
}

typedef struct {
    routine f;
    array_list inputs;
    const bool *linear;
} partly_known;

static array_list call_with_known(lw_scope *s, array_list unknown, void *context) {
    const partly_known *given = context;
    array_list inputs = list_copy(s, given->inputs);
    for (int i = 0, next = 0; i < inputs.count; i++)
        if (given->linear[i]) inputs.items[i] = unknown.items[next++];
    return routine_run(s, given->f, inputs);
}

/* Tracing it again leaves whatever depends only on the known inputs outside the linear graph. */
array_list transpose_routine(lw_scope *s, routine f, array_list inputs, array_list cotangents) {
    const bool *linear = linear_marks(s, inputs, true);
    routine of_unknown = {call_with_known, &(partly_known){f, inputs, linear}};
    graph *g = trace_routine(s, "vjp", TRACE_DEPENDENTS, of_unknown, list_pick(s, inputs, linear));
    return list_place(s, transpose_graph(s, g, cotangents), inputs.count, linear);
}
