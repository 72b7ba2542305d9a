/* autocast of a function: trace it, make a second graph of the first, and run that. The evaluator
 * then skips the views that turned out not to be needed, and frees each copy after its last use. */
#include "transforms/autocast.h"

#include "graph/evaluate.h"
#include "lanewise/amp.h"
#include "ops/ops.h"

/* Only the castable inputs are traced. The function sees the others as they are. */
typedef struct {
    routine f;
    array_list inputs;
    const bool *is_traced;
} first_trace;

static array_list run_on_castable(lw_scope *s, array_list traced, void *context) {
    const first_trace *t = context;
    array_list inputs = list_place(s, traced, t->inputs.count, t->is_traced);
    for (int i = 0; i < inputs.count; i++)
        if (!t->is_traced[i]) inputs.items[i] = t->inputs.items[i];
    return routine_run(s, t->f, inputs);
}

typedef struct {
    const graph *g;
    const autocast_plan *plan;
    const bool *has_copy; /* or NULL */
} second_trace;

/* (inputs..., their copies...) -> outputs */
static array_list run_pass(lw_scope *s, array_list given, void *context) {
    const second_trace *t = context;
    int count = t->g->input_count;
    array_list copies =
        t->has_copy ? list_place(s, list_tail(given, count), count, t->has_copy) : empty_list;
    array_list outputs = autocast_graph(s, t->plan->dtype, t->g, list_head(given, count), copies);
    for (int i = 0; t->plan->restores_dtypes && i < outputs.count; i++)
        outputs.items[i] = recast(s, outputs.items[i], t->g->outputs[i]->dtype);
    return outputs;
}

array_list autocast_routine(lw_scope *s, routine f, array_list inputs, autocast_plan plan) {
    bool *is_traced = scope_allocate(s, inputs.count, sizeof *is_traced);
    if (!scope_ok(s)) return empty_list;
    for (int i = 0; i < inputs.count; i++) is_traced[i] = is_castable(inputs.items[i]->dtype);
    routine traced = {run_on_castable, &(first_trace){f, inputs, is_traced}};
    second_trace second = {
        trace_routine(s, "autocast", TRACE_EVERYTHING, traced, list_pick(s, plan.like, is_traced)),
        &plan};

    array_list given = list_pick(s, inputs, is_traced);
    if (plan.copies.count > 0) {
        array_list copies = list_pick(s, plan.copies, is_traced);
        second.has_copy = list_marks(s, copies);
        given = list_join(s, given, list_pick(s, copies, second.has_copy));
    }
    graph *g = trace_routine(s, "autocast", TRACE_EVERYTHING, (routine){run_pass, &second}, given);
    return routine_run(s, (routine){graph_run, g}, given);
}

bool autocast_check(lw_scope *s, const char *operation, lw_dtype dtype) {
    if (dtype_check(s, operation, dtype, KINDS_ALL) && !is_castable(dtype))
        scope_fail(s, LW_ERROR_TYPE, "%s: the dtype must be float16, bfloat16 or float32, not %s",
                   operation, lw_dtype_name(dtype));
    return scope_ok(s);
}

/* In a trace, a float32 array may stand for one that an autocast around this one will make
 * narrower. A copy is a conversion, and so tells it to widen that again. */
static lw_array *firmly_float32(lw_scope *s, lw_array *x) {
    return x->value && x->dtype == LW_FLOAT32 ? lw_copy(s, x) : recast(s, x, LW_FLOAT32);
}

array_list call_autocast(lw_scope *s, routine f, array_list inputs, lw_dtype dtype) {
    if (!autocast_check(s, "autocast", dtype)) return empty_list;
    inputs = list_copy(s, inputs);
    array_list like = list_shells(s, inputs);
    for (int i = 0; i < like.count && scope_ok(s); i++) {
        like.items[i]->dtype = dtype_computed(like.items[i]->dtype);
        if (dtype == LW_FLOAT32) inputs.items[i] = firmly_float32(s, inputs.items[i]);
    }
    return autocast_routine(s, f, inputs, (autocast_plan){dtype, like});
}

static array_list run_autocast(lw_scope *s, array_list inputs, void *self) {
    const lw_dtype *dtype = ((const lw_function *)self)->settings;
    return call_autocast(s, part_of(self, 0), inputs, *dtype);
}

lw_function *lw_autocast(lw_scope *s, lw_function *f, lw_dtype dtype) {
    if (!function_check(s, "autocast", f) || !autocast_check(s, "autocast", dtype))
        return poison_function;
    lw_function *cast = function_derive(s, run_autocast, f->input_count, f->output_count,
                                        (function_parts){{f}}, sizeof dtype);
    if (scope_ok(s)) *(lw_dtype *)cast->settings = dtype;
    return cast;
}
