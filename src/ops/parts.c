/* Magnitudes, signs, and the parts of complex numbers. */
#include "ops/elementwise.h"
#include "ops/placement.h"
#include "ops/unchanged.h"

/* The part of a step that lies along a direction of unit length. */
static lw_array *component_along(lw_scope *s, lw_array *step, lw_array *direction) {
    return lw_real(s, lw_multiply(s, step, lw_conj(s, direction)));
}

static void abs_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    out[0] = component_along(s, t[0], lw_sign(s, c->operands[0]));
}

const primitive abs_primitive = {ELEMENTWISE("abs", 1, OP_ABS, KINDS_NUMBER, GIVES_REAL_PART),
                                 .jvp = abs_jvp};
lw_array *lw_abs(lw_scope *s, lw_array *x) { return unary(s, &abs_primitive, x); }

/* Only a complex sign can turn, by the part of the step that lies across it. */
static void sign_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *x = c->operands[0], *direction = c->results[0];
    if (!dtype_is(x->dtype, KIND_COMPLEX)) return;
    lw_array *across =
        lw_subtract(s, t[0], lw_multiply(s, component_along(s, t[0], direction), direction));
    out[0] = lw_where(s, x, lw_divide(s, across, unless_zero(s, lw_abs(s, x))), lw_int(s, 0));
}

const primitive sign_primitive = {ELEMENTWISE("sign", 1, OP_SIGN, KINDS_NUMBER, GIVES_SAME),
                                  .jvp = sign_jvp};
lw_array *lw_sign(lw_scope *s, lw_array *x) { return unary(s, &sign_primitive, x); }

static lw_array *copysign_slope(lw_scope *s, point at) {
    return at.along_y ? NULL
                      : lw_copysign(s, lw_int(s, 1),
                                    lw_multiply(s, lw_copysign(s, lw_int(s, 1), at.x), at.y));
}
const primitive copysign_primitive = {
    SMOOTH("copysign", 2, OP_COPYSIGN, KIND_FLOAT, copysign_slope)};
lw_array *lw_copysign(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &copysign_primitive, x, y);
}

static lw_array *hypot_slope(lw_scope *s, point at) {
    return lw_divide(s, at.along_y ? at.y : at.x, unless_zero(s, at.result));
}
const primitive hypot_primitive = {STEEP("hypot", 2, OP_HYPOT, KIND_FLOAT, hypot_slope)};
lw_array *lw_hypot(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &hypot_primitive, x, y);
}

static void conj_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    (void)c;
    out[0] = lw_conj(s, g[0]);
}

const primitive conj_primitive = {ELEMENTWISE("conj", 1, OP_CONJ, KIND_COMPLEX, GIVES_SAME),
                                  .jvp = linear_jvp, .transpose = conj_transpose};
lw_array *lw_conj(lw_scope *s, lw_array *x) {
    if (!array_check(s, "conj", x)) return poison;
    return dtype_is(x->dtype, KIND_COMPLEX) ? unary(s, &conj_primitive, x) : unchanged(s, x);
}

static void real_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    out[0] = lw_astype(s, g[0], c->operands[0]->dtype);
}

const primitive real_primitive = {ELEMENTWISE("real", 1, OP_REAL, KIND_COMPLEX, GIVES_REAL_PART),
                                  .jvp = linear_jvp, .transpose = real_transpose};
lw_array *lw_real(lw_scope *s, lw_array *x) {
    if (!array_check(s, "real", x)) return poison;
    return dtype_is(x->dtype, KIND_COMPLEX) ? unary(s, &real_primitive, x) : array_hold(s, x);
}

static void imag_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    (void)c;
    out[0] = lw_multiply(s, g[0], lw_complex(s, 0, 1));
}

const primitive imag_primitive = {ELEMENTWISE("imag", 1, OP_IMAG, KIND_COMPLEX, GIVES_REAL_PART),
                                  .jvp = linear_jvp, .transpose = imag_transpose};
lw_array *lw_imag(lw_scope *s, lw_array *x) {
    if (!array_check(s, "imag", x)) return poison;
    if (dtype_is(x->dtype, KIND_COMPLEX)) return unary(s, &imag_primitive, x);
    return beside(s, lw_zeros(s, x->dtype, x->rank, x->shape), x);
}
