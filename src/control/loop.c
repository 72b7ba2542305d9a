#include "control/loop.h"

#include "ops/literal.h"
#include "transforms/batching.h"

typedef struct {
    routine body;
    array_list state;
    bool *stays_a_number;
} loop_step;

static array_list step_with_numbers(lw_scope *s, array_list inputs, void *context) {
    const loop_step *step = context;
    inputs = list_copy(s, inputs);
    for (int i = 0; i < step->state.count && i < inputs.count; i++)
        if (step->state.items[i]->is_literal)
            inputs.items[i] = as_traced_number(s, inputs.items[i]);
    array_list outputs = routine_run(s, step->body, inputs);
    for (int i = 0; i < step->state.count && i < outputs.count; i++)
        step->stays_a_number[i] = outputs.items[i]->is_literal;
    return outputs;
}

graph *trace_loop_body(lw_scope *s, const char *transform, routine body, array_list *state,
                       array_list rest) {
    *state = list_copy(s, *state);
    loop_step step = {body, *state, scope_allocate(s, state->count, sizeof(bool))};
    graph *g = NULL;
    for (bool changed = true; changed && scope_ok(s);) {
        routine adapted = {run_user_body,
                           &(user_body){{step_with_numbers, &step}, empty_list, *state}};
        g = trace_body(s, transform, adapted,
                       list_join(s, list_join(s, LIST_OF(always_true), *state), rest));
        changed = false;
        for (int i = 0; g && i < state->count && i < g->output_count; i++) {
            lw_array *x = state->items[i];
            lw_dtype dtype = g->outputs[i]->dtype;
            if (!x->is_literal || (step.stays_a_number[i] && dtype == x->dtype) ||
                dtype != dtype_promote_literal(dtype, x->dtype))
                continue;
            state->items[i] = lw_astype(s, promote(s, transform, x, dtype), dtype);
            changed = true;
        }
    }
    for (int i = 0; i < state->count; i++)
        state->items[i] = lw_astype(s, state->items[i], state->items[i]->dtype);
    return scope_ok(s) ? g : NULL;
}

void require_steady_part(lw_scope *s, const char *transform, int index, const lw_array *before,
                         const lw_array *after) {
    require_alike(s, transform, "part %d of the state goes into the body as %s and comes out as %s",
                  index, before, after);
}

void require_steady_state(lw_scope *s, const call *c, const graph *body, int state_count) {
    const char *name = c->primitive->name;
    if (c->batch_rank > 0)
        scope_fail(s, LW_ERROR_VALUE, "%s: its operands have too many axes", name);
    if (body->output_count < state_count)
        scope_fail(s, LW_ERROR_VALUE, "%s: the state has %d arrays, but the body returns %d", name,
                   state_count, body->output_count);
    for (int i = 0; i < state_count && scope_ok(s); i++)
        require_steady_part(s, name, i, array_like_value(s, body->inputs[1 + i]),
                            array_like_value(s, body->outputs[i]));
}

bool *spread_through_loop(lw_scope *s, graph *body, int state_count, bool *inputs,
                          spread_rule rule) {
    bool *outputs = scope_allocate(s, body->output_count, sizeof *outputs);
    for (bool grew = true; grew && scope_ok(s);) {
        rule(s, body, inputs, outputs);
        grew = false;
        for (int i = 0; i < state_count; i++) {
            grew |= outputs[i] && !inputs[1 + i];
            outputs[i] = inputs[1 + i] |= outputs[i];
        }
    }
    return outputs;
}

array_list batched_state(lw_scope *s, const node *n, lw_array *const *operands, int state_count,
                         const bool *marks, lw_dim size) {
    array_list state = list_copy(s, list_view(state_count, operands + 1));
    for (int i = 0; i < state.count; i++)
        if (marks[1 + i] && !is_batched(state.items[i], n->operands[1 + i]))
            state.items[i] = repeat_for_batch(s, state.items[i], size);
    return state;
}

void finish_step(lw_scope *s, size_t mark, array_list outputs, array_list state) {
    list_store(s, list_head(outputs, state.count), state.items);
    if (scope_ok(s)) lw_scope_rewind(s, mark, state.items, (size_t)state.count);
    scope_poll(s);
}
