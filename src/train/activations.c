/* Activations. Each formula branches by `where` before anything can overflow, so that the ordinary
 * derivative rules never meet infinity times zero. */
#include <math.h>

#include "ops/elementwise.h"
#include "train/layer.h"

typedef lw_array *(*scalar_function)(lw_scope *s, lw_array *x);

static lw_array *times(lw_scope *s, double factor, lw_array *x) {
    return lw_multiply(s, lw_float(s, factor), x);
}

/* The complementary error function, which keeps its accuracy in the tail where 1 - erf is 0. */
static lw_array *erfc_slope(lw_scope *s, point at) {
    return times(s, -M_2_SQRTPI, lw_exp(s, lw_negative(s, lw_square(s, at.x))));
}
const primitive erfc_primitive = {STEEP("erfc", 1, OP_ERFC, KIND_FLOAT, erfc_slope)};

static lw_array *normal_distribution(lw_scope *s, lw_array *x) {
    return times(s, 0.5, unary(s, &erfc_primitive, times(s, -M_SQRT1_2, x)));
}

/* With e = exp(-|x|) it is e / (1 + e) on the left and 1 / (1 + e) on the right. Each formula holds
 * for every x, so derivatives at 0 are right, which those of abs would not be. */
static lw_array *logistic(lw_scope *s, lw_array *x) {
    lw_array *is_left = lw_less(s, x, lw_int(s, 0));
    lw_array *e = lw_exp(s, lw_where(s, is_left, x, lw_negative(s, x)));
    return lw_divide(s, lw_where(s, is_left, e, lw_int(s, 1)), one_plus(s, e));
}

/* (1 + tanh u) / 2 for u = sqrt(2 / pi) (x + 0.044715 x^3), as logistic(2u), which cannot cancel.
 */
static lw_array *approximate_distribution(lw_scope *s, lw_array *x) {
    lw_array *cubic = lw_multiply(s, x, one_plus(s, times(s, 0.044715, lw_square(s, x))));
    return logistic(s, times(s, M_SQRT2 * M_2_SQRTPI, cubic));
}

typedef struct {
    const char *name;
    scalar_function gate; /* it rises from 0 to 1 */
    bool multiplies;      /* the result is x times the gate */
} activation;

/* Beyond this, either way, every gate is exactly 0 or 1. */
enum { SATURATED = 1000 };

static lw_array *gated(lw_scope *s, scalar_function gate, lw_array *x) {
    lw_array *limit = lw_int(s, SATURATED);
    lw_array *near = lw_where(s, lw_greater(s, lw_abs(s, x), limit), lw_int(s, 0), x);
    return lw_where(s, lw_greater(s, x, limit), x, lw_multiply(s, near, gate(s, near)));
}

static array_list activate(lw_scope *s, array_list inputs, void *context) {
    const activation *a = context;
    lw_array *x = widened(s, inputs.items[0]);
    lw_array *y = a->multiplies ? gated(s, a->gate, x) : a->gate(s, x);
    return only_result(s, rounded_like(s, y, inputs.items[0]));
}

static lw_array *run_activation(lw_scope *s, activation a, lw_array *x) {
    if (!real_check(s, a.name, x)) return poison;
    return first_of(run_layer(s, (routine){activate, &a}, LIST_OF(x)));
}

lw_array *lw_sigmoid(lw_scope *s, lw_array *x) {
    return run_activation(s, (activation){"sigmoid", logistic, false}, x);
}

lw_array *lw_swish(lw_scope *s, lw_array *x) {
    return run_activation(s, (activation){"swish", logistic, true}, x);
}

lw_array *lw_gelu(lw_scope *s, lw_array *x, bool approximate) {
    scalar_function gate = approximate ? approximate_distribution : normal_distribution;
    return run_activation(s, (activation){"gelu", gate, true}, x);
}

/* NaN fails the comparison, and so passes through. */
static array_list rectify(lw_scope *s, array_list inputs, void *context) {
    (void)context;
    lw_array *x = inputs.items[0], *zero = lw_int(s, 0);
    return only_result(s, lw_where(s, lw_less_equal(s, x, zero), zero, x));
}

lw_array *lw_relu(lw_scope *s, lw_array *x) {
    if (!real_check(s, "relu", x)) return poison;
    return first_of(run_layer(s, (routine){rectify, NULL}, LIST_OF(x)));
}
