/* Circular and hyperbolic functions. */
#include "ops/elementwise.h"

static lw_array *sin_slope(lw_scope *s, point at) { return lw_cos(s, at.x); }
const primitive sin_primitive = {SMOOTH("sin", 1, OP_SIN, KINDS_INEXACT, sin_slope)};
lw_array *lw_sin(lw_scope *s, lw_array *x) { return unary(s, &sin_primitive, x); }

static lw_array *cos_slope(lw_scope *s, point at) { return lw_negative(s, lw_sin(s, at.x)); }
const primitive cos_primitive = {SMOOTH("cos", 1, OP_COS, KINDS_INEXACT, cos_slope)};
lw_array *lw_cos(lw_scope *s, lw_array *x) { return unary(s, &cos_primitive, x); }

static lw_array *tan_slope(lw_scope *s, point at) { return one_plus(s, lw_square(s, at.result)); }
const primitive tan_primitive = {STEEP("tan", 1, OP_TAN, KINDS_INEXACT, tan_slope)};
lw_array *lw_tan(lw_scope *s, lw_array *x) { return unary(s, &tan_primitive, x); }

static lw_array *asin_slope(lw_scope *s, point at) {
    return lw_reciprocal(
        s, lw_multiply(s, lw_sqrt(s, one_minus(s, at.x)), lw_sqrt(s, one_plus(s, at.x))));
}
const primitive asin_primitive = {SMOOTH("asin", 1, OP_ASIN, KINDS_INEXACT, asin_slope)};
lw_array *lw_asin(lw_scope *s, lw_array *x) { return unary(s, &asin_primitive, x); }

static lw_array *acos_slope(lw_scope *s, point at) { return lw_negative(s, asin_slope(s, at)); }
const primitive acos_primitive = {SMOOTH("acos", 1, OP_ACOS, KINDS_INEXACT, acos_slope)};
lw_array *lw_acos(lw_scope *s, lw_array *x) { return unary(s, &acos_primitive, x); }

static lw_array *atan_slope(lw_scope *s, point at) {
    return lw_reciprocal(s, one_plus(s, lw_square(s, at.x)));
}
const primitive atan_primitive = {SMOOTH("atan", 1, OP_ATAN, KINDS_INEXACT, atan_slope)};
lw_array *lw_atan(lw_scope *s, lw_array *x) { return unary(s, &atan_primitive, x); }

/* (y, -x) / r^2, and 0 at the origin. */
static lw_array *atan2_slope(lw_scope *s, point at) {
    lw_array *radius = unless_zero(s, lw_hypot(s, at.x, at.y));
    return lw_divide(s, lw_divide(s, at.along_y ? lw_negative(s, at.x) : at.y, radius), radius);
}
const primitive atan2_primitive = {SMOOTH("atan2", 2, OP_ATAN2, KIND_FLOAT, atan2_slope)};
lw_array *lw_atan2(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &atan2_primitive, x, y);
}

static lw_array *sinh_slope(lw_scope *s, point at) { return lw_cosh(s, at.x); }
const primitive sinh_primitive = {STEEP("sinh", 1, OP_SINH, KINDS_INEXACT, sinh_slope)};
lw_array *lw_sinh(lw_scope *s, lw_array *x) { return unary(s, &sinh_primitive, x); }

static lw_array *cosh_slope(lw_scope *s, point at) { return lw_sinh(s, at.x); }
const primitive cosh_primitive = {STEEP("cosh", 1, OP_COSH, KINDS_INEXACT, cosh_slope)};
lw_array *lw_cosh(lw_scope *s, lw_array *x) { return unary(s, &cosh_primitive, x); }

static lw_array *tanh_slope(lw_scope *s, point at) {
    return lw_multiply(s, one_minus(s, at.result), one_plus(s, at.result));
}
const primitive tanh_primitive = {SMOOTH("tanh", 1, OP_TANH, KINDS_INEXACT, tanh_slope)};
lw_array *lw_tanh(lw_scope *s, lw_array *x) { return unary(s, &tanh_primitive, x); }

static lw_array *asinh_slope(lw_scope *s, point at) {
    return lw_reciprocal(s, lw_cosh(s, at.result));
}
const primitive asinh_primitive = {STEEP("asinh", 1, OP_ASINH, KINDS_INEXACT, asinh_slope)};
lw_array *lw_asinh(lw_scope *s, lw_array *x) { return unary(s, &asinh_primitive, x); }

static lw_array *acosh_slope(lw_scope *s, point at) {
    return lw_reciprocal(s, lw_sinh(s, at.result));
}
const primitive acosh_primitive = {STEEP("acosh", 1, OP_ACOSH, KINDS_INEXACT, acosh_slope)};
lw_array *lw_acosh(lw_scope *s, lw_array *x) { return unary(s, &acosh_primitive, x); }

static lw_array *atanh_slope(lw_scope *s, point at) {
    return lw_reciprocal(s, lw_multiply(s, one_minus(s, at.x), one_plus(s, at.x)));
}
const primitive atanh_primitive = {STEEP("atanh", 1, OP_ATANH, KINDS_INEXACT, atanh_slope)};
lw_array *lw_atanh(lw_scope *s, lw_array *x) { return unary(s, &atanh_primitive, x); }
