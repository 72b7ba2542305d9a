#include "transforms/vjp.h"

#include "lanewise/derivatives.h"
#include "ops/ops.h"

typedef struct {
    const char *transform;
    routine f;
    array_list primals, outputs;
} linearization;

static array_list tangent_map(lw_scope *s, array_list tangents, void *context) {
    linearization *at = context;
    for (int i = 0; i < tangents.count; i++)
        if (!dtype_is(tangents.items[i]->dtype, KINDS_INEXACT)) tangents.items[i] = NULL;
    dual_list out = jvp_call(s, at->transform, at->f, (dual_list){at->primals, tangents});
    at->outputs = out.primals;
    return instantiate(s, out.tangents, out.primals);
}

array_list linearize(lw_scope *s, const char *transform, routine f, array_list primals,
                     graph **linear) {
    linearization at = {transform, f, primals};
    *linear = trace_routine(s, transform, TRACE_DEPENDENTS, (routine){tangent_map, &at}, primals);
    return *linear ? at.outputs : empty_list;
}

static array_list pull_back(lw_scope *s, array_list cotangents, void *self) {
    const graph *linear = ((const lw_function *)self)->parts.items[0];
    array_list checked = list_new(s, cotangents.count);
    for (int i = 0; i < checked.count; i++)
        checked.items[i] = tangent_for(s, "vjp: cotangent", i, cotangents.items[i],
                                       array_like_value(s, linear->outputs[i]));
    return input_gradients(s, linear, checked);
}

lw_function *pullback_of(lw_scope *s, graph *linear) {
    if (!scope_ok(s)) return poison_function;
    return function_derive(s, pull_back, linear->output_count, linear->input_count,
                           (function_parts){{linear}}, 0);
}

lw_function *lw_vjp(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs,
                    int output_count, lw_array **outputs) {
    if (output_count > 0 && !outputs) {
        scope_fail(s, LW_ERROR_VALUE, "vjp: the list of outputs is NULL");
        return poison_function;
    }
    graph *linear = NULL;
    if (function_check_counts(s, "vjp", "the function", f, input_count, output_count) &&
        arrays_check(s, "vjp", input_count, inputs))
        list_store(s, linearize(s, "vjp", routine_of(f), list_view(input_count, inputs), &linear),
                   outputs);
    lw_function *pullback = pullback_of(s, linear);
    for (int i = 0; i < output_count && !scope_ok(s); i++) outputs[i] = poison;
    return pullback;
}

/* Gradients */

bool require_inexact(lw_scope *s, const char *transform, array_list inputs) {
    for (int i = 0; i < inputs.count; i++)
        if (!dtype_is(inputs.items[i]->dtype, KINDS_INEXACT))
            scope_fail(
                s, LW_ERROR_TYPE,
                "%s: cannot differentiate by an array of dtype %s; convert it to a floating-point "
                "dtype, or leave it out of the chosen arguments",
                transform, lw_dtype_name(inputs.items[i]->dtype));
    return scope_ok(s);
}

static void require_real_scalar(lw_scope *s, const lw_array *loss) {
    if (loss->rank != 0 || !dtype_is(loss->dtype, KIND_FLOAT))
        scope_fail(
            s, loss->rank != 0 ? LW_ERROR_VALUE : LW_ERROR_TYPE,
            "grad: the function must return a real floating-point scalar, but gave %s of shape "
            "%s; reduce it with sum or mean, or use jacrev or vjp",
            lw_dtype_name(loss->dtype), array_shape_phrase(loss).chars);
}

array_list value_and_gradients(lw_scope *s, routine f, array_list inputs) {
    require_inexact(s, "grad", inputs);
    graph *linear;
    array_list outputs = linearize(s, "grad", f, inputs, &linear);
    if (outputs.count == 0) scope_fail(s, LW_ERROR_VALUE, "grad: the function returns nothing");
    require_real_scalar(s, first_of(outputs));
    array_list seeds = list_new(s, outputs.count);
    if (scope_ok(s)) seeds.items[0] = lw_astype(s, lw_int(s, 1), outputs.items[0]->dtype);
    array_list gradients = input_gradients(s, linear, seeds);
    return list_join(s, list_join(s, list_head(outputs, 1), gradients), list_tail(outputs, 1));
}
