/* Circular and hyperbolic functions. */
#include "ops/elementwise.h"

const primitive sin_primitive = {ELEMENTWISE("sin", 1, OP_SIN, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_sin(lw_scope *s, lw_array *x) { return unary(s, &sin_primitive, x); }

const primitive cos_primitive = {ELEMENTWISE("cos", 1, OP_COS, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_cos(lw_scope *s, lw_array *x) { return unary(s, &cos_primitive, x); }

const primitive tan_primitive = {ELEMENTWISE("tan", 1, OP_TAN, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_tan(lw_scope *s, lw_array *x) { return unary(s, &tan_primitive, x); }

const primitive asin_primitive = {ELEMENTWISE("asin", 1, OP_ASIN, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_asin(lw_scope *s, lw_array *x) { return unary(s, &asin_primitive, x); }

const primitive acos_primitive = {ELEMENTWISE("acos", 1, OP_ACOS, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_acos(lw_scope *s, lw_array *x) { return unary(s, &acos_primitive, x); }

const primitive atan_primitive = {ELEMENTWISE("atan", 1, OP_ATAN, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_atan(lw_scope *s, lw_array *x) { return unary(s, &atan_primitive, x); }

const primitive atan2_primitive = {ELEMENTWISE("atan2", 2, OP_ATAN2, KIND_FLOAT, GIVES_SAME)};
lw_array *lw_atan2(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &atan2_primitive, x, y);
}

const primitive sinh_primitive = {ELEMENTWISE("sinh", 1, OP_SINH, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_sinh(lw_scope *s, lw_array *x) { return unary(s, &sinh_primitive, x); }

const primitive cosh_primitive = {ELEMENTWISE("cosh", 1, OP_COSH, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_cosh(lw_scope *s, lw_array *x) { return unary(s, &cosh_primitive, x); }

const primitive tanh_primitive = {ELEMENTWISE("tanh", 1, OP_TANH, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_tanh(lw_scope *s, lw_array *x) { return unary(s, &tanh_primitive, x); }

const primitive asinh_primitive = {ELEMENTWISE("asinh", 1, OP_ASINH, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_asinh(lw_scope *s, lw_array *x) { return unary(s, &asinh_primitive, x); }

const primitive acosh_primitive = {ELEMENTWISE("acosh", 1, OP_ACOSH, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_acosh(lw_scope *s, lw_array *x) { return unary(s, &acosh_primitive, x); }

const primitive atanh_primitive = {ELEMENTWISE("atanh", 1, OP_ATANH, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_atanh(lw_scope *s, lw_array *x) { return unary(s, &atanh_primitive, x); }
