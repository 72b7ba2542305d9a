/* Arithmetic. */
#include "ops/elementwise.h"

const primitive add_primitive = {ELEMENTWISE("add", 2, OP_ADD, KINDS_ALL, GIVES_SAME)};
lw_array *lw_add(lw_scope *s, lw_array *x, lw_array *y) { return binary(s, &add_primitive, x, y); }

const primitive subtract_primitive = {
    ELEMENTWISE("subtract", 2, OP_SUBTRACT, KINDS_NUMBER, GIVES_SAME)};
lw_array *lw_subtract(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &subtract_primitive, x, y);
}

const primitive multiply_primitive = {
    ELEMENTWISE("multiply", 2, OP_MULTIPLY, KINDS_ALL, GIVES_SAME)};
lw_array *lw_multiply(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &multiply_primitive, x, y);
}

const primitive divide_primitive = {ELEMENTWISE("divide", 2, OP_DIVIDE, KINDS_INEXACT, GIVES_SAME)};
lw_array *lw_divide(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &divide_primitive, x, y);
}

const primitive negative_primitive = {
    ELEMENTWISE("negative", 1, OP_NEGATIVE, KINDS_NUMBER, GIVES_SAME)};
lw_array *lw_negative(lw_scope *s, lw_array *x) { return unary(s, &negative_primitive, x); }

const primitive pow_primitive = {ELEMENTWISE("pow", 2, OP_POW, KINDS_NUMBER, GIVES_SAME)};

static bool is_literal_two(lw_scope *s, lw_array *x) {
    double number = 0;
    if (x->is_literal && dtype_is(x->dtype, KINDS_REAL))
        read_scalar(s, "pow", x, LW_FLOAT64, &number);
    return number == 2;
}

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
    return valid ? array_hold(s, x) : poison;
}
