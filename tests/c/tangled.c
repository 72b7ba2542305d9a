#include "tangled.h"

#include <math.h>

#define CALLBACK(name)                                                                             \
    static void name(lw_scope *s, lw_array *const *in, lw_array **out,                             \
                     __attribute__((unused)) void *user)

static lw_function *function(lw_scope *s, lw_callback callback, int inputs, int outputs) {
    return lw_function_new(s, callback, inputs, outputs, NULL, NULL);
}

/* The sine comes from the C library, by a callback with a rule for forward mode. */

CALLBACK(sine_of_value) { out[0] = lw_float(s, sin(*(const double *)lw_array_data(in[0]))); }

CALLBACK(sine_rule);

static lw_array *sine(lw_scope *s, lw_array *x) {
    lw_function *plain =
        lw_pure_callback(s, function(s, sine_of_value, 1, 1), &(lw_spec){LW_FLOAT64}, false);
    lw_call(s, lw_custom_jvp(s, plain, function(s, sine_rule, 2, 2)), 1, &x, 1, &x);
    return x;
}

CALLBACK(sine_rule) {
    out[0] = sine(s, in[0]);
    out[1] = lw_multiply(s, lw_cos(s, in[0]), in[1]);
}

/* The exponential has a rule for reverse mode. */

CALLBACK(exponential) { out[0] = lw_exp(s, in[0]); }
CALLBACK(exponential_forward) { out[0] = out[1] = lw_exp(s, in[0]); }
CALLBACK(exponential_backward) { out[0] = lw_multiply(s, in[0], in[1]); }

CALLBACK(if_positive) { out[0] = lw_multiply(s, sine(s, in[0]), in[1]); }

CALLBACK(if_not) {
    lw_function *f =
        lw_custom_vjp(s, function(s, exponential, 1, 1), function(s, exponential_forward, 1, 2),
                      function(s, exponential_backward, 2, 1));
    lw_call(s, f, 1, (lw_array *[]){lw_multiply(s, in[0], in[1])}, 1, out);
}

CALLBACK(step) {
    lw_function *choice = lw_cond(s, function(s, if_positive, 2, 1), function(s, if_not, 2, 1));
    lw_call(s, choice, 3, (lw_array *[]){lw_greater(s, in[1], lw_int(s, 0)), in[0], in[1]}, 1, out);
}

CALLBACK(square) { out[0] = lw_square(s, in[1]); }

CALLBACK(loss) {
    lw_array *h = lw_float(s, 1);
    lw_call(s, lw_scan(s, function(s, step, 2, 1), 1, NULL), 2, (lw_array *[]){h, in[0]}, 1, &h);
    lw_function *squarings = lw_checkpoint(s, lw_fori_loop(s, function(s, square, 2, 1)));
    lw_call(s, squarings, 3, (lw_array *[]){lw_int(s, 0), lw_int(s, 2), h}, 1, out);
}

lw_function *tangled_loss(lw_scope *s) { return function(s, loss, 1, 1); }

CALLBACK(is_above_one) {
    out[0] = lw_greater(s, lw_max(s, in[0], LW_ALL_AXES, NULL, false), lw_int(s, 1));
}
CALLBACK(halve) { out[0] = lw_divide(s, in[0], lw_int(s, 2)); }

lw_function *halving_loop(lw_scope *s) {
    return lw_while_loop(s, function(s, is_above_one, 1, 1), function(s, halve, 1, 1));
}
