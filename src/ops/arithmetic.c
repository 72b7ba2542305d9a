/* Arithmetic. */
#include "graph/graph.h"
#include "ops/elementwise.h"
#include "ops/unchanged.h"

static void add_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    (void)c;
    out[0] = add_tangents(s, t[0], t[1]);
}

static void add_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    (void)s, (void)c;
    out[0] = out[1] = g[0];
}

const primitive add_primitive = {ELEMENTWISE("add", 2, OP_ADD, KINDS_ALL, GIVES_SAME),
                                 .jvp = add_jvp, .transpose = add_transpose};
lw_array *lw_add(lw_scope *s, lw_array *x, lw_array *y) { return binary(s, &add_primitive, x, y); }

static void subtract_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    (void)c;
    out[0] = !t[1] ? t[0] : t[0] ? lw_subtract(s, t[0], t[1]) : lw_negative(s, t[1]);
}

static void subtract_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    out[0] = g[0];
    if (is_linear(c->operands[1])) out[1] = lw_negative(s, g[0]);
}

const primitive subtract_primitive = {
    ELEMENTWISE("subtract", 2, OP_SUBTRACT, KINDS_NUMBER, GIVES_SAME), .jvp = subtract_jvp,
    .transpose = subtract_transpose};
lw_array *lw_subtract(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &subtract_primitive, x, y);
}

static lw_array *multiply_slope(lw_scope *s, point at) {
    (void)s;
    return at.along_y ? at.x : at.y;
}

static void multiply_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    int linear = linear_factor(s, c);
    out[linear] = lw_multiply(s, g[0], conjugate(s, c->operands[1 - linear]));
}

/* A square is a power. */
static precision_class multiply_precision(const node *n) {
    return n->operands[0] == n->operands[1] ? PRECISION_FLOAT32 : PRECISION_WIDEST;
}

const primitive multiply_primitive = {SMOOTH("multiply", 2, OP_MULTIPLY, KINDS_ALL, multiply_slope),
                                      .precision_of = multiply_precision,
                                      .transpose = multiply_transpose};
lw_array *lw_multiply(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &multiply_primitive, x, y);
}

/* d(x / y) = (dx - (x / y) dy) / y */
static void divide_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *through_y = t[1] ? lw_multiply(s, t[1], lw_negative(s, c->results[0])) : NULL;
    out[0] = lw_divide(s, add_tangents(s, t[0], through_y), c->operands[1]);
}

static void divide_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    if (is_linear(c->operands[1])) fail_not_linear(s, c->primitive);
    out[0] = lw_divide(s, g[0], conjugate(s, c->operands[1]));
}

const primitive divide_primitive = {ELEMENTWISE("divide", 2, OP_DIVIDE, KINDS_INEXACT, GIVES_SAME),
                                    .jvp = divide_jvp, .transpose = divide_transpose};
lw_array *lw_divide(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &divide_primitive, x, y);
}

static void negative_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    (void)c;
    out[0] = lw_negative(s, g[0]);
}

const primitive negative_primitive = {
    ELEMENTWISE("negative", 1, OP_NEGATIVE, KINDS_NUMBER, GIVES_SAME), .jvp = linear_jvp,
    .transpose = negative_transpose};
lw_array *lw_negative(lw_scope *s, lw_array *x) { return unary(s, &negative_primitive, x); }

/* y x^(y - 1) and x^y log x, each of which is 0 where it would be 0 times infinity. */
static lw_array *pow_slope(lw_scope *s, point at) {
    if (at.along_y) return lw_multiply(s, at.result, lw_log(s, unless_zero(s, at.x)));
    lw_array *both_zero = lw_logical_not(s, lw_logical_or(s, at.x, at.y));
    lw_array *base = lw_where(s, both_zero, lw_int(s, 1), at.x);
    return lw_multiply(s, at.y, lw_pow(s, base, lw_subtract(s, at.y, lw_int(s, 1))));
}

const primitive pow_primitive = {STEEP("pow", 2, OP_POW, KINDS_NUMBER, pow_slope)};

static bool is_literal_two(lw_scope *s, lw_array *x) {
    double number = 0;
    if (x->is_literal && !x->value && dtype_is(x->dtype, KINDS_REAL))
        read_scalar(s, "pow", x, LW_FLOAT64, &number);
    return number == 2;
}

/* A square rounds only once. A cube by two products would be less accurate than pow. */
lw_array *lw_pow(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *operands[] = {x, y};
    if (!arrays_check(s, "pow", 2, operands)) return poison;
    if (is_literal_two(s, y)) return lw_square(s, lw_astype(s, x, common_dtype(2, operands)));
    return binary(s, &pow_primitive, x, y);
}

lw_array *lw_square(lw_scope *s, lw_array *x) {
    return array_check(s, "square", x) ? lw_multiply(s, x, x) : poison;
}

lw_array *lw_reciprocal(lw_scope *s, lw_array *x) {
    return array_check(s, "reciprocal", x) ? lw_divide(s, lw_int(s, 1), x) : poison;
}

lw_array *lw_positive(lw_scope *s, lw_array *x) {
    bool valid =
        array_check(s, "positive", x) && dtype_check(s, "positive", x->dtype, KINDS_NUMBER);
    return valid ? unchanged(s, x) : poison;
}
