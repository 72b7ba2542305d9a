/* Roots, exponentials and logarithms. */
#include <math.h>

#include "ops/elementwise.h"

static lw_array *sqrt_slope(lw_scope *s, point at) {
    return lw_divide(s, lw_float(s, 0.5), at.result);
}
const primitive sqrt_primitive = {STEEP("sqrt", 1, OP_SQRT, KINDS_INEXACT, sqrt_slope)};
lw_array *lw_sqrt(lw_scope *s, lw_array *x) { return unary(s, &sqrt_primitive, x); }

static lw_array *exp_slope(lw_scope *s, point at) { return array_hold(s, at.result); }
const primitive exp_primitive = {STEEP("exp", 1, OP_EXP, KINDS_INEXACT, exp_slope)};
lw_array *lw_exp(lw_scope *s, lw_array *x) { return unary(s, &exp_primitive, x); }

static lw_array *expm1_slope(lw_scope *s, point at) { return lw_exp(s, at.x); }
const primitive expm1_primitive = {STEEP("expm1", 1, OP_EXPM1, KINDS_INEXACT, expm1_slope)};
lw_array *lw_expm1(lw_scope *s, lw_array *x) { return unary(s, &expm1_primitive, x); }

static lw_array *log_slope(lw_scope *s, point at) { return lw_reciprocal(s, at.x); }
const primitive log_primitive = {STEEP("log", 1, OP_LOG, KINDS_INEXACT, log_slope)};
lw_array *lw_log(lw_scope *s, lw_array *x) { return unary(s, &log_primitive, x); }

static lw_array *log1p_slope(lw_scope *s, point at) { return lw_reciprocal(s, one_plus(s, at.x)); }
const primitive log1p_primitive = {STEEP("log1p", 1, OP_LOG1P, KINDS_INEXACT, log1p_slope)};
lw_array *lw_log1p(lw_scope *s, lw_array *x) { return unary(s, &log1p_primitive, x); }

static lw_array *log2_slope(lw_scope *s, point at) {
    return lw_divide(s, lw_float(s, M_LOG2E), at.x);
}
const primitive log2_primitive = {STEEP("log2", 1, OP_LOG2, KINDS_INEXACT, log2_slope)};
lw_array *lw_log2(lw_scope *s, lw_array *x) { return unary(s, &log2_primitive, x); }

static lw_array *log10_slope(lw_scope *s, point at) {
    return lw_divide(s, lw_float(s, M_LOG10E), at.x);
}
const primitive log10_primitive = {STEEP("log10", 1, OP_LOG10, KINDS_INEXACT, log10_slope)};
lw_array *lw_log10(lw_scope *s, lw_array *x) { return unary(s, &log10_primitive, x); }

/* Each operand's share of the sum, from their difference: the result may have rounded that away. */
static lw_array *logaddexp_slope(lw_scope *s, point at) {
    lw_array *own = at.along_y ? at.y : at.x, *other = at.along_y ? at.x : at.y;
    lw_array *are_one_infinity = lw_logical_and(s, lw_isinf(s, own), lw_equal(s, own, other));
    lw_array *lead = lw_where(s, are_one_infinity, lw_int(s, 0), lw_subtract(s, other, own));
    return lw_exp(s, lw_negative(s, lw_logaddexp(s, lead, lw_int(s, 0))));
}
const primitive logaddexp_primitive = {
    STEEP("logaddexp", 2, OP_LOGADDEXP, KIND_FLOAT, logaddexp_slope)};
lw_array *lw_logaddexp(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &logaddexp_primitive, x, y);
}
