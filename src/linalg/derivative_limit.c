#include "linalg/derivative_limit.h"

#include "control/control.h"

typedef struct {
    int order;
    const char *message;
} limit;

static array_list identity(lw_scope *s, array_list inputs, void *context) {
    (void)context;
    return list_copy(s, inputs);
}

static array_list count_derivative(lw_scope *s, array_list inputs, void *self) {
    const limit *left = ((const lw_function *)self)->settings;
    if (left->order == 0) scope_fail(s, LW_ERROR_TYPE, "%s", left->message);
    lw_array *x = limit_derivatives(s, inputs.items[0], left->order - 1, left->message);
    return list_copy(s, LIST_OF(x, inputs.items[1]));
}

lw_array *limit_derivatives(lw_scope *s, lw_array *x, int order, const char *message) {
    lw_function *rule =
        function_derive(s, count_derivative, -1, -1, (function_parts){{0}}, sizeof(limit));
    if (!scope_ok(s)) return poison;
    *(limit *)rule->settings = (limit){order, message};
    return first_of(call_custom_jvp(s, (routine){identity}, rule, LIST_OF(x)));
}
