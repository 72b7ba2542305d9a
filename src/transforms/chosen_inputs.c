/* The C interface to the derivatives that are taken by some of a function's inputs. */
#include "base/options.h"
#include "lanewise/derivatives.h"
#include "transforms/vjp.h"

typedef enum { GRAD, VALUE_AND_GRAD, JACFWD, JACREV } derivative_kind;

typedef struct {
    derivative_kind kind;
    int count;
    int positions[];
} choice;

typedef struct {
    const lw_function *derivative;
    array_list inputs;
} held_inputs;

static array_list call_with_chosen(lw_scope *s, array_list chosen, void *context) {
    const held_inputs *held = context;
    const choice *by = held->derivative->settings;
    array_list inputs = list_copy(s, held->inputs);
    for (int i = 0; i < chosen.count && scope_ok(s); i++)
        inputs.items[by->positions[i]] = chosen.items[i];
    return routine_run(s, part_of(held->derivative, 0), inputs);
}

static array_list differentiate(lw_scope *s, array_list inputs, void *self) {
    const choice *by = ((const lw_function *)self)->settings;
    array_list chosen = list_new(s, by->count);
    for (int i = 0; i < chosen.count; i++) chosen.items[i] = inputs.items[by->positions[i]];
    routine f = {call_with_chosen, &(held_inputs){self, inputs}};
    if (by->kind == JACFWD || by->kind == JACREV) return jacobian(s, f, chosen, by->kind == JACREV);
    return list_tail(value_and_gradients(s, f, chosen), by->kind == GRAD);
}

static void check_positions(lw_scope *s, const char *name, const lw_function *f,
                            lw_derivative_options given) {
    if (!given.inputs || given.count > (size_t)f->input_count)
        scope_fail(s, LW_ERROR_VALUE, "%s: cannot choose %zu of a function's %d inputs%s", name,
                   given.count, f->input_count, given.inputs ? "" : " without a list of them");
    bool *seen = scope_allocate(s, f->input_count, sizeof *seen);
    for (size_t i = 0; i < given.count && scope_ok(s); i++) {
        int position = given.inputs[i];
        if (position < 0 || position >= f->input_count || seen[position])
            scope_fail(s, LW_ERROR_VALUE,
                       "%s: input %d is chosen twice, or is not one of the function's %d", name,
                       position, f->input_count);
        else
            seen[position] = true;
    }
}

static lw_function *derivative(lw_scope *s, const char *name, derivative_kind kind, lw_function *f,
                               const lw_derivative_options *options) {
    static const int first_alone[] = {0};
    lw_derivative_options given;
    options_read(s, name, options, &given, sizeof given);
    if (given.count == 0) given = (lw_derivative_options){.count = 1, first_alone};
    if (!function_check(s, name, f)) return poison_function;
    check_positions(s, name, f, given);
    if (!scope_ok(s)) return poison_function;
    int64_t count = (int64_t)given.count;
    int64_t output_count =
        kind >= JACFWD ? count * f->output_count : count + f->output_count - (kind == GRAD);
    lw_function *result =
        function_derive(s, differentiate, f->input_count, output_count, (function_parts){{f}},
                        sizeof(choice) + given.count * sizeof(int));
    if (!scope_ok(s)) return poison_function;
    choice *by = result->settings;
    *by = (choice){kind, (int)count};
    for (int i = 0; i < by->count; i++) by->positions[i] = given.inputs[i];
    return result;
}

lw_function *lw_grad(lw_scope *s, lw_function *f, const lw_derivative_options *options) {
    return derivative(s, "grad", GRAD, f, options);
}

lw_function *lw_value_and_grad(lw_scope *s, lw_function *f, const lw_derivative_options *options) {
    return derivative(s, "value_and_grad", VALUE_AND_GRAD, f, options);
}

lw_function *lw_jacfwd(lw_scope *s, lw_function *f, const lw_derivative_options *options) {
    return derivative(s, "jacfwd", JACFWD, f, options);
}

lw_function *lw_jacrev(lw_scope *s, lw_function *f, const lw_derivative_options *options) {
    return derivative(s, "jacrev", JACREV, f, options);
}

lw_function *lw_hessian(lw_scope *s, lw_function *f, const lw_derivative_options *options) {
    return lw_jacfwd(s, lw_jacrev(s, f, options), options);
}
