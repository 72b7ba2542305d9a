#include "graph/function.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "base/memory.h"

lw_function *const poison_function = &(lw_function){0};

static void destroy(object *self) {
    lw_function *f = (lw_function *)self;
    for (int i = 0; i < COUNT_OF(f->parts.items); i++) lw_release(f->parts.items[i]);
    if (f->release) f->release(f->user);
    memory_free(f);
}

lw_function *function_derive(lw_scope *s, routine_body body, int64_t input_count,
                             int64_t output_count, function_parts parts, size_t settings_size) {
    if (input_count > INT32_MAX || output_count > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "a function has too many inputs or outputs");
    lw_function *f = memory_allocate(s, (int64_t)(sizeof *f + settings_size));
    if (!f) return poison_function;
    *f = (lw_function){.body = body,
                       (int)input_count,
                       (int)output_count,
                       parts,
                       .settings = memset(f + 1, 0, settings_size)};
    object_init(&f->header, destroy);
    for (int i = 0; i < COUNT_OF(parts.items); i++) lw_retain(parts.items[i]);
    return scope_adopt(s, &f->header) ? f : poison_function;
}

bool is_function(const object *x) { return x->destroy == destroy; }

static array_list run_callback(lw_scope *s, array_list inputs, void *self) {
    const lw_function *f = self;
    array_list outputs = list_new(s, f->output_count);
    if (scope_ok(s)) (*(lw_callback *)f->settings)(s, inputs.items, outputs.items, f->user);
    for (int i = 0; i < outputs.count; i++) {
        if (!outputs.items[i]) scope_fail(s, LW_ERROR_VALUE, "a callback did not set output %d", i);
        if (array_check(s, "a callback", outputs.items[i])) array_hold(s, outputs.items[i]);
    }
    return outputs;
}

lw_function *lw_function_new(lw_scope *s, lw_callback callback, int input_count, int output_count,
                             void *user, void (*release)(void *user)) {
    if (!callback) scope_fail(s, LW_ERROR_VALUE, "lw_function_new: the callback is NULL");
    if (input_count < 0 || output_count < 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "lw_function_new: a function cannot have %d inputs and %d outputs", input_count,
                   output_count);
    lw_function *f = function_derive(s, run_callback, input_count, output_count,
                                     (function_parts){{0}}, sizeof callback);
    if (!scope_ok(s)) {
        if (release) release(user);
        return poison_function;
    }
    *(lw_callback *)f->settings = callback;
    f->user = user;
    f->release = release;
    return f;
}

int lw_function_input_count(const lw_function *f) { return f ? f->input_count : 0; }
int lw_function_output_count(const lw_function *f) { return f ? f->output_count : 0; }

bool function_check(lw_scope *s, const char *operation, const lw_function *f) {
    if (!f || f == poison_function)
        scope_fail(s, LW_ERROR_VALUE, "%s: a function is %s", operation,
                   f ? "the result of a call that failed" : "NULL");
    return scope_ok(s);
}

bool function_check_counts(lw_scope *s, const char *operation, const char *role,
                           const lw_function *f, int64_t input_count, int64_t output_count) {
    if (function_check(s, operation, f) &&
        (input_count != f->input_count || output_count != f->output_count))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: %s has %d inputs and %d outputs, but is called with %" PRId64
                   " and %" PRId64,
                   operation, role, f->input_count, f->output_count, input_count, output_count);
    return scope_ok(s);
}

/* The function writes to a list of its own, so that `outputs` may overlap `inputs`. */
void lw_call(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs,
             int output_count, lw_array **outputs) {
    if (output_count > 0 && !outputs) {
        scope_fail(s, LW_ERROR_VALUE, "lw_call: the list of outputs is NULL");
        return;
    }
    size_t mark = lw_scope_mark(s);
    if (function_check_counts(s, "lw_call", "the function", f, input_count, output_count) &&
        arrays_check(s, "lw_call", input_count, inputs))
        list_store(s, list_copy(s, routine_run(s, routine_of(f), list_view(input_count, inputs))),
                   outputs);
    lw_scope_rewind(s, mark, outputs, scope_ok(s) ? (size_t)output_count : 0);
    for (int i = 0; i < output_count && !scope_ok(s); i++) outputs[i] = poison;
}
