#include "graph/function.h"

#include "array/array.h"
#include "base/memory.h"

lw_function *const poison_function = &(lw_function){0};

static void destroy(object *self) {
    lw_function *f = (lw_function *)self;
    if (f->release) f->release(f->user);
    memory_free(f);
}

lw_function *lw_function_new(lw_scope *s, lw_callback callback, int input_count, int output_count,
                             void *user, void (*release)(void *user)) {
    if (!callback) scope_fail(s, LW_ERROR_VALUE, "lw_function_new: the callback is NULL");
    if (input_count < 0 || output_count < 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "lw_function_new: a function cannot have %d inputs and %d outputs", input_count,
                   output_count);
    lw_function *f = memory_allocate(s, sizeof *f);
    if (!f) {
        if (release) release(user);
        return poison_function;
    }
    *f = (lw_function){.callback = callback, input_count, output_count, user, release};
    object_init(&f->header, destroy);
    return scope_adopt(s, &f->header) ? f : poison_function;
}

int lw_function_input_count(const lw_function *f) { return f ? f->input_count : 0; }
int lw_function_output_count(const lw_function *f) { return f ? f->output_count : 0; }

bool function_check(lw_scope *s, const char *operation, const lw_function *f) {
    if (!f || f == poison_function)
        scope_fail(s, LW_ERROR_VALUE, "%s: the function is %s", operation,
                   f ? "the result of a call that failed" : "NULL");
    return scope_ok(s);
}

static void check_counts(lw_scope *s, const lw_function *f, int input_count, int output_count) {
    if (input_count != f->input_count || output_count != f->output_count)
        scope_fail(
            s, LW_ERROR_VALUE,
            "lw_call: the function has %d inputs and %d outputs, but is called with %d and %d",
            f->input_count, f->output_count, input_count, output_count);
}

/* The callback writes to a list of its own, so that `outputs` may overlap `inputs`. */
void lw_call(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs,
             int output_count, lw_array **outputs) {
    if (output_count > 0 && !outputs) {
        scope_fail(s, LW_ERROR_VALUE, "lw_call: the list of outputs is NULL");
        return;
    }
    size_t mark = lw_scope_mark(s);
    if (function_check(s, "lw_call", f)) check_counts(s, f, input_count, output_count);
    arrays_check(s, "lw_call", input_count, inputs);
    lw_array **made = scope_allocate(s, output_count, sizeof(lw_array *));
    if (made && scope_continues(s)) f->callback(s, inputs, made, f->user);
    for (int i = 0; i < output_count && scope_ok(s); i++) {
        if (!made[i])
            scope_fail(s, LW_ERROR_VALUE, "lw_call: the callback did not set output %d", i);
        array_check(s, "lw_call", outputs[i] = made[i]);
    }
    lw_scope_rewind(s, mark, outputs, scope_ok(s) ? (size_t)output_count : 0);
    for (int i = 0; i < output_count && !scope_ok(s); i++) outputs[i] = poison;
}
