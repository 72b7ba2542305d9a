/* Magnitudes, signs, and the parts of complex numbers. */
#include "ops/elementwise.h"

const primitive abs_primitive = {ELEMENTWISE("abs", 1, OP_ABS, KINDS_NUMBER, GIVES_REAL_PART)};
lw_array *lw_abs(lw_scope *s, lw_array *x) { return unary(s, &abs_primitive, x); }

const primitive sign_primitive = {ELEMENTWISE("sign", 1, OP_SIGN, KINDS_NUMBER, GIVES_SAME)};
lw_array *lw_sign(lw_scope *s, lw_array *x) { return unary(s, &sign_primitive, x); }

const primitive copysign_primitive = {
    ELEMENTWISE("copysign", 2, OP_COPYSIGN, KIND_FLOAT, GIVES_SAME)};
lw_array *lw_copysign(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &copysign_primitive, x, y);
}

const primitive hypot_primitive = {ELEMENTWISE("hypot", 2, OP_HYPOT, KIND_FLOAT, GIVES_SAME)};
lw_array *lw_hypot(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &hypot_primitive, x, y);
}

static lw_array *unless_real(lw_scope *s, const primitive *p, lw_array *x) {
    if (!array_check(s, p->name, x)) return poison;
    return dtype_is(x->dtype, KIND_COMPLEX) ? unary(s, p, x) : array_hold(s, x);
}

const primitive conj_primitive = {ELEMENTWISE("conj", 1, OP_CONJ, KIND_COMPLEX, GIVES_SAME)};
lw_array *lw_conj(lw_scope *s, lw_array *x) { return unless_real(s, &conj_primitive, x); }

const primitive real_primitive = {ELEMENTWISE("real", 1, OP_REAL, KIND_COMPLEX, GIVES_REAL_PART)};
lw_array *lw_real(lw_scope *s, lw_array *x) { return unless_real(s, &real_primitive, x); }

const primitive imag_primitive = {ELEMENTWISE("imag", 1, OP_IMAG, KIND_COMPLEX, GIVES_REAL_PART)};
lw_array *lw_imag(lw_scope *s, lw_array *x) {
    if (!array_check(s, "imag", x)) return poison;
    if (dtype_is(x->dtype, KIND_COMPLEX)) return unary(s, &imag_primitive, x);
    return lw_zeros(s, x->dtype, x->rank, x->shape);
}
