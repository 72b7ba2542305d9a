/* Bits and truth values. */
#include "ops/elementwise.h"

const primitive bitwise_and_primitive = {
    ELEMENTWISE("bitwise_and", 2, OP_AND, KINDS_EXACT, GIVES_SAME)};
lw_array *lw_bitwise_and(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &bitwise_and_primitive, x, y);
}

const primitive bitwise_or_primitive = {
    ELEMENTWISE("bitwise_or", 2, OP_OR, KINDS_EXACT, GIVES_SAME)};
lw_array *lw_bitwise_or(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &bitwise_or_primitive, x, y);
}

const primitive bitwise_xor_primitive = {
    ELEMENTWISE("bitwise_xor", 2, OP_XOR, KINDS_EXACT, GIVES_SAME)};
lw_array *lw_bitwise_xor(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &bitwise_xor_primitive, x, y);
}

const primitive bitwise_left_shift_primitive = {
    ELEMENTWISE("bitwise_left_shift", 2, OP_LEFT_SHIFT, KINDS_INTEGER, GIVES_SAME)};
lw_array *lw_bitwise_left_shift(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &bitwise_left_shift_primitive, x, y);
}

const primitive bitwise_right_shift_primitive = {
    ELEMENTWISE("bitwise_right_shift", 2, OP_RIGHT_SHIFT, KINDS_INTEGER, GIVES_SAME)};
lw_array *lw_bitwise_right_shift(lw_scope *s, lw_array *x, lw_array *y) {
    return binary(s, &bitwise_right_shift_primitive, x, y);
}

const primitive bitwise_invert_primitive = {
    ELEMENTWISE("bitwise_invert", 1, OP_INVERT, KINDS_EXACT, GIVES_SAME)};
lw_array *lw_bitwise_invert(lw_scope *s, lw_array *x) {
    return unary(s, &bitwise_invert_primitive, x);
}

static lw_array *truth_of(lw_scope *s, lw_array *x) { return lw_astype(s, x, LW_BOOL); }

lw_array *lw_logical_and(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_bitwise_and(s, truth_of(s, x), truth_of(s, y));
}

lw_array *lw_logical_or(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_bitwise_or(s, truth_of(s, x), truth_of(s, y));
}

lw_array *lw_logical_xor(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_bitwise_xor(s, truth_of(s, x), truth_of(s, y));
}

lw_array *lw_logical_not(lw_scope *s, lw_array *x) { return lw_bitwise_invert(s, truth_of(s, x)); }
