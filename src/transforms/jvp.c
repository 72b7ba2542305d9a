#include "transforms/jvp.h"

#include "lanewise/derivatives.h"
#include "ops/ops.h"

static value in_no_graph;

static void pair_up(lw_array *x, graph *trace, lw_array *primal, lw_array *tangent) {
    x->owner = object_retain(&trace->header);
    x->value = &in_no_graph;
    lw_retain(x->primal = primal);
    lw_retain(x->tangent = tangent);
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

static bool has_inexact_result(const call *c, int result_count) {
    for (int i = 0; i < result_count; i++)
        if (dtype_is(c->results[i]->dtype, KINDS_INEXACT)) return true;
    return false;
}

static void run_rule(lw_scope *s, const call *c, dual_list operands, dual_list results) {
    const primitive *p = c->primitive;
    call known = *c;
    known.operands = operands.primals.items;
    known.results = results.primals.items;
    bool varies = has_inexact_result(c, results.primals.count);
    if (varies && !p->jvp) scope_fail(s, LW_ERROR_TYPE, "%s has no derivative", p->name);
    if (!varies || !(p->flags & JVP_GIVES_RESULTS))
        apply_into(s, p, c->attributes, c->operand_count, known.operands, known.results);
    if (varies && scope_ok(s)) p->jvp(s, &known, operands.tangents.items, results.tangents.items);
}

static void fail_closed_over(lw_scope *s, const call *c) {
    scope_fail(
        s, LW_ERROR_TYPE,
        "%s: its rule closes over an array that is being differentiated; pass that as an argument",
        c->primitive->name);
}

static void intercept(lw_scope *s, graph *trace, const call *c) {
    size_t mark = lw_scope_mark(s);
    int count = result_count_of(c->primitive, c->attributes);
    dual_list operands = split(s, trace, list_view(c->operand_count, c->operands));
    array_list both = list_new(s, 2 * (int64_t)count);
    dual_list results = {list_head(both, count), list_tail(both, count)};
    if (scope_ok(s)) run_rule(s, c, operands, results);
    for (int i = 0; i < count && scope_ok(s); i++) {
        lw_array *primal = results.primals.items[i], *tangent = results.tangents.items[i];
        if (belongs_to(primal, trace) || (tangent && belongs_to(tangent, trace)))
            fail_closed_over(s, c);
        if (tangent && dtype_is(primal->dtype, KINDS_INEXACT)) {
            tangent = lw_broadcast_to(s, tangent, primal->rank, primal->shape);
            pair_up(c->results[i], trace, primal, tangent);
        } else {
            c->results[i] = primal;
        }
    }
    if (scope_ok(s)) lw_scope_rewind(s, mark, c->results, (size_t)count);
}

dual_list jvp_call(lw_scope *s, const char *transform, routine f, dual_list inputs) {
    array_list traced = list_copy(s, inputs.primals);
    graph *trace = trace_begin(s, transform, TRACE_DEPENDENTS, 0, NULL);
    if (trace) trace->intercept = intercept;
    for (int i = 0; i < traced.count && scope_ok(s); i++) {
        lw_array *x = traced.items[i], *tangent = inputs.tangents.items[i];
        if (!tangent) continue;
        traced.items[i] = array_new(s, x->dtype, x->rank, x->shape);
        x = lw_astype(s, x, x->dtype); /* no longer a literal */
        if (scope_ok(s)) pair_up(traced.items[i], trace, x, tangent);
    }
    array_list outputs = routine_run(s, f, traced);
    trace_for(s, transform, outputs.count, outputs.items);
    dual_list results = split(s, trace, outputs);
    trace_end(s, trace, 0, NULL);
    return scope_ok(s) ? results : (dual_list){empty_list, empty_list};
}

lw_array *outside_derivative(lw_array *x) {
    return x->primal && trace_of(x) == innermost_interceptor() ? x->primal : x;
}

lw_array *tangent_for(lw_scope *s, const char *what, int index, lw_array *given,
                      const lw_array *primal) {
    if (!given || !dtype_is(primal->dtype, KINDS_INEXACT)) return NULL;
    if (given->is_literal) given = lw_astype(s, given, primal->dtype);
    bool fits = given->dtype == primal->dtype && given->rank == primal->rank;
    for (int i = 0; fits && i < given->rank; i++)
        fits = require(s, what, given->shape[i], DIM_EQUAL, primal->shape[i]);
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
