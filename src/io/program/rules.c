#include "io/program/rules.h"

#include "base/checked.h"
#include "control/opaque.h"
#include "graph/evaluate.h"
#include "graph/trace.h"
#include "io/program/fields.h"

extern const primitive custom_linear_primitive;

bool has_backward_rule(const primitive *p) { return p == &custom_linear_primitive; }

/* Tracing */

/* Arrays without contents, like the inputs of the node's rule. */
static array_list inputs_of_rule(lw_scope *s, const node *n) {
    array_list operands = arrays_like_values(s, n->operand_count, n->operands);
    if (!has_backward_rule(n->primitive)) {
        int count = (int)integer_named(&(call){n->primitive, n->attributes}, "argument_count");
        operands = list_head(operands, 1 + count);
        return list_join(s, operands, list_shells(s, list_tail(operands, 1)));
    }
    int batch_rank = 0, count = (int)((const opaque_attributes *)n->attributes)->option;
    for (int i = 0; i < operands.count; i++) {
        batch_rank = (int)larger(batch_rank, operand_batch_rank(n, i));
        operands.items[i] = array_like_item(s, operands.items[i], operand_batch_rank(n, i));
    }
    array_list cotangents = list_new(s, n->result_count);
    for (int i = 0; i < cotangents.count && scope_ok(s); i++) {
        lw_array *result = array_like_value(s, &n->results[i]);
        cotangents.items[i] = scope_ok(s) ? array_like_item(s, result, batch_rank) : poison;
    }
    return list_join(s, list_head(operands, count), cotangents);
}

/* A rule learns sizes from its inputs alone. So a size such as n * m, where no input has an axis of
 * n or of m, becomes a symbol of its own. */
static void make_sizes_solvable(lw_scope *s, array_list inputs) {
    dim_bindings plain = {0}, renamed = {0};
    int made = 0;
    for (int i = 0; i < inputs.count; i++)
        for (const lw_dim *d = inputs.items[i]->shape, *end = d + inputs.items[i]->rank; d < end;
             d++)
            if (dim_is_symbol(*d)) dim_bind(s, &plain, *d, *d);
    for (int i = 0; i < inputs.count; i++)
        for (lw_dim *d = inputs.items[i]->shape, *end = d + inputs.items[i]->rank; d < end; d++) {
            if (!unbound_symbol(s, *d, &plain)) continue;
            dim_range range = {larger(dim_bounds(*d).low, 0), dim_bounds(*d).high};
            while (!dim_is_bound(&renamed, *d) && scope_ok(s)) {
                phrase name = {0};
                phrase_append(&name, "axis#%d", made++);
                lw_dim symbol = dim_symbol(s, name.chars, range);
                if (!dim_is_bound(&plain, symbol)) dim_bind(s, &renamed, *d, symbol);
            }
            *d = dim_substitute(s, *d, &renamed);
        }
}

graph *trace_rule(lw_scope *s, const node *n, const lw_function *rule) {
    array_list inputs = inputs_of_rule(s, n);
    make_sizes_solvable(s, inputs);
    graph *g = trace_begin(s, "export", TRACE_EVERYTHING, inputs.count, inputs.items);
    if (g) g->active = first_of(inputs)->rank == 0 ? first_of(inputs) : always_true;
    array_list given = has_backward_rule(n->primitive) ? list_tail(inputs, 1) : inputs;
    array_list outputs = routine_run(s, routine_of(rule), given);
    trace_end(s, g, outputs.count, outputs.items);
    return scope_ok(s) ? g : NULL;
}

/* Calling */

static bool could_be_literal(const graph *g, const lw_array *x) {
    if (x->rank > 0 || (dtype_size(dtype_real_part(x->dtype)) != 8 && x->dtype != LW_BOOL))
        return false;
    for (const capture *each = g->captures; each; each = each->next)
        if (each->array == x) return true;
    return false;
}

/* A rule may return a plain number, such as 0, which then takes the dtype that it is needed in. */
static array_list run_rule(lw_scope *s, array_list inputs, void *self) {
    graph *g = ((const lw_function *)self)->parts.items[0];
    array_list outputs = graph_run(s, inputs, g);
    for (int i = 0; i < outputs.count; i++) {
        const lw_array *x = outputs.items[i];
        if (could_be_literal(g, x)) outputs.items[i] = array_literal(s, x->dtype, x->data);
    }
    return outputs;
}

static array_list run_backward_rule(lw_scope *s, array_list inputs, void *self) {
    return run_rule(s, list_join(s, LIST_OF(effect_predicate()), inputs), self);
}

lw_function *rule_from_graph(lw_scope *s, const primitive *p, graph *g) {
    return function_derive(s, has_backward_rule(p) ? run_backward_rule : run_rule, -1, -1,
                           (function_parts){{g}}, 0);
}

static array_list tell_reason(lw_scope *s, array_list inputs, void *self) {
    (void)inputs;
    scope_fail(s, LW_ERROR_TYPE, "the saved program lacks this derivative: %s",
               (const char *)((const lw_function *)self)->settings);
    return empty_list;
}

lw_function *missing_rule(lw_scope *s, const char *reason) {
    size_t size = strlen(reason) + 1;
    lw_function *rule = function_derive(s, tell_reason, -1, -1, (function_parts){{0}}, size);
    if (scope_ok(s)) memcpy(rule->settings, reason, size);
    return rule;
}
