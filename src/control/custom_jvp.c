/* A function with a derivative rule of the user's. The operands are the predicate, the arguments,
 * and what the function closed over. The rule stays a function, and is called only when a
 * derivative is taken, since it usually calls its own function. */
#include "control/autocast_bodies.h"

typedef struct {
    graph *body;
    lw_function *rule; /* (predicate, primals..., tangents...) -> (results..., tangents...) */
    int64_t argument_count;
} custom_attributes;

extern const primitive custom_jvp_primitive;

static graph *body_of(const void *attributes) {
    return ((const custom_attributes *)attributes)->body;
}
static int custom_result_count(const void *attributes) { return body_of(attributes)->output_count; }
static int custom_core_rank(const void *attributes, int operand) {
    return body_of(attributes)->inputs[operand]->rank;
}

static void custom_shape(lw_scope *s, call *c) {
    const graph *body = body_of(c->attributes);
    dim_bindings bindings = graph_match(s, body, c->operands);
    for (int i = 0; i < body->output_count && scope_ok(s); i++)
        declare_like(s, c, i, body->outputs[i], &bindings, NULL);
}

static void custom_perform(lw_scope *s, const call *c) {
    list_store(s, graph_run(s, operands_of(c), body_of(c->attributes)), c->results);
}

/* Nothing is differentiated after it is compiled, so the rule is not needed then. */
static bool custom_can_inline(const call *c) {
    (void)c;
    return true;
}

static array_list trace_and_apply(lw_scope *s, routine f, lw_function *rule, int64_t argument_count,
                                  array_list operands) {
    graph *body = trace_body(s, "custom_jvp", f, operands);
    array_list captured = close_bodies(s, 1, &body);
    return apply_to_list(s, &custom_jvp_primitive, &(custom_attributes){body, rule, argument_count},
                         list_join(s, operands, captured));
}

static array_list run_guarded_rule(lw_scope *s, array_list inputs, void *self) {
    return with_effect_predicate(s, first_of(inputs), part_of(self, 0), list_tail(inputs, 1));
}

static array_list run_mapped_rule(lw_scope *s, array_list inputs, void *self) {
    const bool *mapped = ((const lw_function *)self)->settings;
    return map_leading_axis(s, part_of(self, 0), inputs, mapped, NULL);
}

static void custom_batch(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    const custom_attributes *custom = n->attributes;
    int64_t count = custom->argument_count;
    lw_dim size;
    bool *batched = batched_operands(s, n, operands, &size);
    if (!batched) return;
    lw_function *rule = function_derive(s, run_mapped_rule, -1, -1,
                                        (function_parts){{custom->rule}}, 1 + 2 * (size_t)count);
    if (!scope_ok(s)) return;
    bool *mapped = rule->settings, has_batch = false;
    for (int i = 0; i <= count; i++) has_batch |= batched[i];
    /* If the batch came only through the closure, the rule still needs something to map over. */
    if (!has_batch) {
        operands[0] = repeat_for_batch(s, operands[0], size);
        batched[0] = true;
    }
    mapped[0] = batched[0];
    for (int i = 1; i <= count; i++) mapped[i] = mapped[count + i] = batched[i];
    routine body = {run_mapped_body,
                    &(mapped_body){routine_of_graph(custom->body), empty_list, batched, NULL}};
    list_store(s, trace_and_apply(s, body, rule, count, list_view(n->operand_count, operands)),
               results);
}

typedef struct {
    lw_function *rule;
    lw_array *predicate;
} rule_call;

static dual_list run_rule(lw_scope *s, dual_list inputs, void *context) {
    const rule_call *r = context;
    array_list given =
        list_join(s, inputs.primals, instantiate(s, inputs.tangents, inputs.primals));
    array_list both = list_copy(
        s, routine_run(s, routine_of(r->rule), list_join(s, LIST_OF(r->predicate), given)));
    if (both.count % 2 != 0) {
        scope_fail(s, LW_ERROR_VALUE, "custom_jvp: the rule must give one tangent for each result");
        both = empty_list;
    }
    dual_list out = {list_head(both, both.count / 2), list_tail(both, both.count / 2)};
    for (int i = 0; i < out.primals.count; i++) {
        lw_array *primal = out.primals.items[i] =
            lw_astype(s, out.primals.items[i], out.primals.items[i]->dtype);
        out.tangents.items[i] =
            tangent_for(s, "custom_jvp: the rule's tangent", i, out.tangents.items[i], primal);
    }
    return out;
}

static void custom_rule(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    const custom_attributes *custom = c->attributes;
    int count = (int)custom->argument_count;
    for (int i = 1 + count; i < c->operand_count; i++)
        if (t[i]) fail_closed_over(s);
    dual_list found =
        run_rule(s, (dual_list){list_view(count, c->operands + 1), list_view(count, t + 1)},
                 &(rule_call){custom->rule, c->operands[0]});
    if (found.primals.count != custom->body->output_count)
        scope_fail(s, LW_ERROR_VALUE, "custom_jvp: the function returns %d arrays, but its rule %d",
                   custom->body->output_count, found.primals.count);
    for (int i = 0; i < found.primals.count && scope_ok(s); i++)
        require_alike(s, "custom_jvp", "result %d is %s from the function and %s from its rule", i,
                      c->results[i], found.primals.items[i]);
    list_store(s, found.primals, c->results);
    list_store(s, found.tangents, out);
}

/* The rule of a linear function may apply that function to the tangents. */
static void custom_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    graph *body = body_of(c->attributes);
    list_store(s,
               transpose_routine(s, repeat_of_graph(body), operands_of(c),
                                 list_view(body->output_count, g)),
               out);
}

static void custom_autocast(lw_scope *s, caster *c, const node *n, lw_array **operands,
                            lw_array **results) {
    const custom_attributes *custom = n->attributes;
    body_use use = {{custom->body},
                    list_view(n->operand_count, operands),
                    .first_constant = 1 + (int)custom->argument_count};
    cast_bodies cast = autocast_bodies(s, c, use);
    custom_attributes attributes = {cast.bodies[0],
                                    autocast_jvp_rule(s, c, custom->rule, use, cast),
                                    custom->argument_count + cast.copy_count};
    list_store(s, apply_to_list(s, n->primitive, &attributes, cast.operands), results);
}

const primitive custom_jvp_primitive = {
    .name = "custom_jvp",
    .operand_count = ANY_COUNT,
    .result_count = ANY_COUNT,
    .result_count_of = custom_result_count,
    .flags = PERFORMS_ANYWHERE | JVP_GIVES_RESULTS,
    .attributes = SCHEMA(custom_attributes, FIELD(custom_attributes, argument_count, FIELD_INTEGER),
                         FIELD(custom_attributes, rule, FIELD_FUNCTION),
                         FIELD(custom_attributes, body, FIELD_GRAPH)),
    .core_rank_of = custom_core_rank,
    .shape = custom_shape,
    .perform = custom_perform,
    .can_inline = custom_can_inline,
    .batch = custom_batch,
    .autocast = custom_autocast,
    .jvp = custom_rule,
    .transpose = custom_transpose,
};

/* The function is traced only if something is recording. So under derivatives alone, it and its
 * rule see values. */
array_list call_custom_jvp(lw_scope *s, routine f, lw_function *rule, array_list inputs) {
    graph *trace = trace_for(s, "custom_jvp", inputs.count, inputs.items);
    if (!trace || inputs.count == 0) {
        array_list outputs = routine_run(s, f, inputs);
        for (int i = 0; i < outputs.count; i++)
            if (outputs.items[i]->tangent) fail_closed_over(s);
        return outputs;
    }
    rule = function_derive(s, run_guarded_rule, -1, -1, (function_parts){{rule}}, 0);
    if (trace->intercept)
        return jvp_by_rule(s, trace, run_rule, &(rule_call){rule, effect_predicate()}, inputs);
    routine body = {run_user_body, &(user_body){f}};
    return trace_and_apply(s, body, rule, inputs.count,
                           list_join(s, LIST_OF(effect_predicate()), inputs));
}
