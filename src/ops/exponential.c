/* Roots, exponentials and logarithms. */
#include "ops/elementwise.h"

const primitive sqrt_primitive = {ELEMENTWISE("sqrt", 1, OP_SQRT, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_sqrt(lw_scope *s, lw_array *x) { return unary(s, &sqrt_primitive, x); }

const primitive exp_primitive = {ELEMENTWISE("exp", 1, OP_EXP, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_exp(lw_scope *s, lw_array *x) { return unary(s, &exp_primitive, x); }

const primitive expm1_primitive = {ELEMENTWISE("expm1", 1, OP_EXPM1, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_expm1(lw_scope *s, lw_array *x) { return unary(s, &expm1_primitive, x); }

const primitive log_primitive = {ELEMENTWISE("log", 1, OP_LOG, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_log(lw_scope *s, lw_array *x) { return unary(s, &log_primitive, x); }

const primitive log1p_primitive = {ELEMENTWISE("log1p", 1, OP_LOG1P, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_log1p(lw_scope *s, lw_array *x) { return unary(s, &log1p_primitive, x); }

const primitive log2_primitive = {ELEMENTWISE("log2", 1, OP_LOG2, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_log2(lw_scope *s, lw_array *x) { return unary(s, &log2_primitive, x); }

const primitive log10_primitive = {ELEMENTWISE("log10", 1, OP_LOG10, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_log10(lw_scope *s, lw_array *x) { return unary(s, &log10_primitive, x); }

const primitive logaddexp_primitive = {
    ELEMENTWISE("logaddexp", 2, OP_LOGADDEXP, KIND_FLOAT, GIVES_SAME)};
lw_array *lw_logaddexp(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &logaddexp_primitive, x, y);
}
