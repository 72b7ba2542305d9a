#include "transforms/jvp.h"

#include "lanewise/derivatives.h"
#include "ops/ops.h"

static value in_no_graph;

static lw_array *pair_up(lw_scope *s, graph *trace, lw_array *primal, lw_array *tangent) {
    if (primal->is_literal) primal = lw_astype(s, primal, primal->dtype);
    lw_array *x = array_like(s, primal);
    if (!scope_ok(s)) return poison;
    trace_attach(x, trace, &in_no_graph);
    lw_retain(x->primal = primal);
    lw_retain(x->tangent = tangent);
    return x;
}

static dual_list split(lw_scope *s, const graph *trace, array_list arrays) {
    array_list both = list_new(s, 2 * (int64_t)arrays.count);
    dual_list parts = {list_head(both, arrays.count), list_tail(both, arrays.count)};
    for (int i = 0; i < parts.primals.count; i++) {
        lw_array *x = arrays.items[i];
        parts.primals.items[i] = belongs_to(x, trace) ? x->primal : x;
        parts.tangents.items[i] = belongs_to(x, trace) ? x->tangent : NULL;
    }
    return parts;
}

static bool has_inexact_result(array_list results) {
    for (int i = 0; i < results.count; i++)
        if (dtype_is(results.items[i]->dtype, KINDS_INEXACT)) return true;
    return false;
}

void fail_closed_over(lw_scope *s) {
    scope_fail(
        s, LW_ERROR_TYPE,
        "a function with a custom derivative, or its rule, closes over an array that is being "
        "differentiated; pass that array as an argument");
}

array_list jvp_by_rule(lw_scope *s, graph *trace, dual_rule rule, void *context,
                       array_list inputs) {
    dual_list given = split(s, trace, inputs);
    dual_list found = scope_ok(s) ? rule(s, given, context) : given;
    array_list results = list_copy(s, found.primals);
    for (int i = 0; i < results.count && scope_ok(s); i++) {
        lw_array *primal = results.items[i], *tangent = found.tangents.items[i];
        if (belongs_to(primal, trace) || (tangent && belongs_to(tangent, trace)))
            fail_closed_over(s);
        if (tangent && dtype_is(primal->dtype, KINDS_INEXACT))
            results.items[i] =
                pair_up(s, trace, primal, lw_broadcast_to(s, tangent, primal->rank, primal->shape));
    }
    return scope_ok(s) ? results : empty_list;
}

/* Until the results are known, the rule sees them as they were declared. */
static dual_list primitive_rule(lw_scope *s, dual_list operands, void *context) {
    call c = *(const call *)context;
    const primitive *p = c.primitive;
    array_list declared = list_view(result_count_of(p, c.attributes), c.results);
    dual_list results = {declared, list_new(s, declared.count)};
    c.operands = operands.primals.items;
    bool varies = has_inexact_result(declared);
    if (varies && !p->jvp) scope_fail(s, LW_ERROR_TYPE, "%s has no derivative", p->name);
    if (!varies || !(p->flags & JVP_GIVES_RESULTS))
        apply_into(s, p, c.attributes, c.operand_count, c.operands, c.results);
    if (varies && p->jvp && scope_ok(s))
        p->jvp(s, &c, operands.tangents.items, results.tangents.items);
    return results;
}

static void intercept(lw_scope *s, graph *trace, const call *c) {
    size_t mark = lw_scope_mark(s);
    array_list results =
        jvp_by_rule(s, trace, primitive_rule, (void *)c, list_view(c->operand_count, c->operands));
    list_store(s, results, c->results);
    lw_scope_rewind(s, mark, c->results, (size_t)results.count);
}

dual_list jvp_call(lw_scope *s, const char *transform, routine f, dual_list inputs) {
    array_list traced = list_copy(s, inputs.primals);
    graph *trace = trace_begin(s, transform, TRACE_DEPENDENTS, 0, NULL);
    if (trace) trace->intercept = intercept;
    for (int i = 0; i < traced.count && scope_ok(s); i++)
        if (inputs.tangents.items[i])
            traced.items[i] = pair_up(s, trace, traced.items[i], inputs.tangents.items[i]);
    array_list outputs = routine_run(s, f, traced);
    trace_for(s, transform, outputs.count, outputs.items);
    dual_list results = split(s, trace, outputs);
    trace_end(s, trace, 0, NULL);
    return scope_ok(s) ? results : (dual_list){empty_list, empty_list};
}

lw_array *outside_derivative(lw_array *x) {
    const graph *trace = innermost_interceptor();
    return trace && belongs_to(x, trace) ? x->primal : x;
}

lw_array *tangent_for(lw_scope *s, const char *what, int index, lw_array *given,
                      const lw_array *primal) {
    if (!given || !dtype_is(primal->dtype, KINDS_INEXACT)) return NULL;
    if (given->is_literal) given = lw_astype(s, given, primal->dtype);
    bool fits = given->dtype == primal->dtype && given->rank == primal->rank &&
                require_equal(s, what, given->rank, given->shape, primal->shape);
    if (!fits)
        scope_fail(s, given->dtype == primal->dtype ? LW_ERROR_VALUE : LW_ERROR_TYPE,
                   "%s %d is %s of shape %s, but must be %s of shape %s, like the array that it "
                   "belongs to",
                   what, index, lw_dtype_name(given->dtype), array_shape_phrase(given).chars,
                   lw_dtype_name(primal->dtype), array_shape_phrase(primal).chars);
    return given;
}

array_list instantiate(lw_scope *s, array_list tangents, array_list like) {
    array_list full = list_new(s, like.count);
    for (int i = 0; i < full.count; i++)
        full.items[i] = or_zeros(s, tangents.items[i], like.items[i]);
    return scope_ok(s) ? full : empty_list;
}

array_list jvp_checked(lw_scope *s, routine f, array_list primals, array_list tangents) {
    array_list checked = list_new(s, primals.count);
    for (int i = 0; i < checked.count; i++)
        checked.items[i] = tangent_for(s, "jvp: tangent", i, tangents.items[i], primals.items[i]);
    dual_list out = jvp_call(s, "jvp", f, (dual_list){primals, checked});
    return list_join(s, out.primals, instantiate(s, out.tangents, out.primals));
}

static array_list call_jvp(lw_scope *s, array_list inputs, void *self) {
    int count = inputs.count / 2;
    return jvp_checked(s, part_of(self, 0), list_head(inputs, count), list_tail(inputs, count));
}

lw_function *lw_jvp(lw_scope *s, lw_function *f) {
    if (!function_check(s, "jvp", f)) return poison_function;
    return function_derive(s, call_jvp, 2 * (int64_t)f->input_count, 2 * (int64_t)f->output_count,
                           (function_parts){{f}}, 0);
}
