/* The C interface: each construct as a function that holds its parts. */
#include "base/checked.h"
#include "base/options.h"
#include "control/body.h"
#include "lanewise/control.h"

static const lw_function *part(const void *self, int index) {
    return ((const lw_function *)self)->parts.items[index];
}
static void *settings_of(const void *self) { return ((const lw_function *)self)->settings; }

static array_list run_cond(lw_scope *s, array_list inputs, void *self) {
    return call_cond(s, first_of(inputs), part_of(self, 0), part_of(self, 1), list_tail(inputs, 1));
}

lw_function *lw_cond(lw_scope *s, lw_function *if_true, lw_function *if_false) {
    if (!function_check(s, "cond", if_true) ||
        !function_check_counts(s, "cond", "the second branch", if_false, if_true->input_count,
                               if_true->output_count))
        return poison_function;
    return function_derive(s, run_cond, 1L + if_true->input_count, if_true->output_count,
                           (function_parts){{if_true, if_false}}, 0);
}

static array_list run_while_loop(lw_scope *s, array_list state, void *self) {
    return call_while_loop(s, part_of(self, 0), part_of(self, 1), state);
}

lw_function *lw_while_loop(lw_scope *s, lw_function *test, lw_function *body) {
    int count = lw_function_input_count(body);
    function_check_counts(s, "while_loop", "the body", body, count, count);
    function_check_counts(s, "while_loop", "the test", test, count, 1);
    return function_derive(s, run_while_loop, count, count, (function_parts){{test, body}}, 0);
}

static array_list run_fori_loop(lw_scope *s, array_list inputs, void *self) {
    return call_fori_loop(s, inputs.items[0], inputs.items[1], part_of(self, 0),
                          list_tail(inputs, 2));
}

lw_function *lw_fori_loop(lw_scope *s, lw_function *body) {
    int64_t count = lw_function_output_count(body);
    function_check_counts(s, "fori_loop", "the body", body, 1 + count, count);
    return function_derive(s, run_fori_loop, 2 + count, count, (function_parts){{body}}, 0);
}

typedef struct {
    lw_scan_options options;
    int state_count;
} scan_settings;

static array_list run_scan(lw_scope *s, array_list inputs, void *self) {
    const scan_settings *scan = settings_of(self);
    array_list sequences = list_tail(inputs, scan->state_count);
    bool has_length = sequences.count == 0 || scan->options.length != 0;
    return call_scan(s, part_of(self, 0), list_head(inputs, scan->state_count), sequences,
                     has_length ? &scan->options.length : NULL, scan->options.reverse);
}

lw_function *lw_scan(lw_scope *s, lw_function *body, int state_count,
                     const lw_scan_options *options) {
    scan_settings settings = {.state_count = state_count};
    options_read(s, "scan", options, &settings.options, sizeof settings.options);
    if (!function_check(s, "scan", body)) return poison_function;
    if (state_count < 0 || state_count > body->input_count || state_count > body->output_count)
        scope_fail(s, LW_ERROR_VALUE,
                   "scan: a body with %d inputs and %d outputs cannot have a state of %d",
                   body->input_count, body->output_count, state_count);
    lw_function *scan = function_derive(s, run_scan, body->input_count, body->output_count,
                                        (function_parts){{body}}, sizeof settings);
    if (scope_ok(s)) *(scan_settings *)scan->settings = settings;
    return scan;
}

static array_list run_checkpoint(lw_scope *s, array_list inputs, void *self) {
    return call_checkpoint(s, part_of(self, 0), inputs);
}

lw_function *lw_checkpoint(lw_scope *s, lw_function *f) {
    if (!function_check(s, "checkpoint", f)) return poison_function;
    return function_derive(s, run_checkpoint, f->input_count, f->output_count,
                           (function_parts){{f}}, 0);
}

static array_list run_custom_jvp(lw_scope *s, array_list inputs, void *self) {
    return call_custom_jvp(s, part_of(self, 0), (lw_function *)part(self, 1), inputs);
}

lw_function *lw_custom_jvp(lw_scope *s, lw_function *f, lw_function *rule) {
    if (!function_check(s, "custom_jvp", f)) return poison_function;
    function_check_counts(s, "custom_jvp", "the rule", rule, 2L * f->input_count,
                          2L * f->output_count);
    return function_derive(s, run_custom_jvp, f->input_count, f->output_count,
                           (function_parts){{f, rule}}, 0);
}

/* A custom_vjp is a custom_jvp with this rule. */
static array_list run_forward_and_defer(lw_scope *s, array_list inputs, void *self) {
    const lw_function *rule = self;
    array_list found = routine_run(s, part_of(self, 0), list_head(inputs, inputs.count / 2));
    array_list outputs = list_head(found, rule->output_count / 2),
               residuals = list_tail(found, outputs.count);
    return list_join(s, outputs,
                     call_custom_linear(s, (lw_function *)part(self, 1), residuals,
                                        list_tail(inputs, inputs.count / 2), outputs));
}

lw_function *lw_custom_vjp(lw_scope *s, lw_function *f, lw_function *forward,
                           lw_function *backward) {
    if (!function_check(s, "custom_vjp", f)) return poison_function;
    int64_t carried = larger(lw_function_output_count(forward), f->output_count);
    function_check_counts(s, "custom_vjp", "the forward function", forward, f->input_count,
                          carried);
    function_check_counts(s, "custom_vjp", "the backward function", backward, carried,
                          f->input_count);
    return lw_custom_jvp(s, f,
                         function_derive(s, run_forward_and_defer, 2L * f->input_count,
                                         2L * f->output_count,
                                         (function_parts){{forward, backward}}, 0));
}

typedef struct {
    bool vectorized;
    struct {
        lw_dtype dtype;
        int rank;
        lw_dim shape[LW_MAX_RANK];
    } results[];
} callback_settings;

static array_list run_pure_callback(lw_scope *s, array_list inputs, void *self) {
    const callback_settings *callback = settings_of(self);
    array_list results = list_new(s, part(self, 0)->output_count);
    for (int i = 0; i < results.count; i++)
        results.items[i] = array_new(s, callback->results[i].dtype, callback->results[i].rank,
                                     callback->results[i].shape);
    return call_pure_callback(s, (lw_function *)part(self, 0), results, inputs,
                              callback->vectorized);
}

lw_function *lw_pure_callback(lw_scope *s, lw_function *f, const lw_spec *results,
                              bool vectorized) {
    if (!function_check(s, "pure_callback", f)) return poison_function;
    if (!results && f->output_count > 0)
        scope_fail(s, LW_ERROR_VALUE, "pure_callback: the list of results is NULL");
    callback_settings *callback;
    lw_function *wrapped = function_derive(
        s, run_pure_callback, f->input_count, f->output_count, (function_parts){{f}},
        sizeof *callback + (size_t)f->output_count * sizeof *callback->results);
    if (!scope_ok(s)) return poison_function;
    callback = wrapped->settings;
    callback->vectorized = vectorized;
    for (int i = 0; i < f->output_count; i++) {
        if (!dtype_check(s, "pure_callback", results[i].dtype, KINDS_ALL) ||
            !shape_check(s, "pure_callback", results[i].rank, results[i].shape))
            return poison_function;
        callback->results[i].dtype = results[i].dtype;
        shape_copy(callback->results[i].shape, callback->results[i].rank = results[i].rank,
                   results[i].shape);
    }
    return wrapped;
}
